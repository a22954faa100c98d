"""The official suite: the data, model, recipe and seeds on which leaderboard entries compete."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from vizbench.core.errors import unknown
from vizbench.core.labels import Label, Labels
from vizbench.files.writing import write_text
from vizbench.store.dataset_manifest import SafeName
from vizbench.store.manifests import Manifest
from vizbench.store.run import ModelChoice, Recipe

OFFICIAL = "official:"
SHORT_TRACK = 60
"""How many of each task's first test items make the Models board's short track."""
PACKAGED = Path(__file__).with_name("official")


class OfficialTechnique(BaseModel):
    spec: str
    digest: str


class SuiteTask(BaseModel):
    name: SafeName
    spec: str
    question: str
    family: str
    """Tasks of one family have the same kind of instance, so one technique can draw them all."""
    edition: str
    size: int
    seed: int
    pixels: int
    labels: Labels
    metric: str
    first_rows_digest: str
    instances_digest: str
    techniques: dict[SafeName, OfficialTechnique]
    channels: int
    """What the official pictures need. Grey pictures meet a network with this many too."""
    model: ModelChoice
    recipe: Recipe
    seeds: list[int]

    @property
    def specs(self) -> dict[str, str]:
        return {config: technique.spec for config, technique in self.techniques.items()}

    def config_of(self, technique: str) -> str:
        named = {spec: config for config, spec in self.specs.items()} | {c: c for c in self.specs}
        if technique not in named:
            raise unknown(f"official technique of {self.name}", technique, self.specs)
        return named[technique]

    def config_with(self, images_digest: str) -> str | None:
        return next((c for c, t in self.techniques.items() if t.digest == images_digest), None)


class SuiteManifest(Manifest):
    FILE = "suite.json"
    KIND = "suite"

    version: int
    tasks: dict[SafeName, SuiteTask]


@dataclass(frozen=True)
class Suite:
    """`suite.json`, and each task's test labels, which let scores be checked without any data."""

    path: Path
    manifest: SuiteManifest

    @classmethod
    def open(cls) -> Self:
        return cls(suite_folder(), SuiteManifest.read(suite_folder()))

    def task(self, name: str) -> SuiteTask:
        if name not in self.manifest.tasks:
            raise unknown("official task", name, self.manifest.tasks)
        return self.manifest.tasks[name]

    @cached_property
    def test_labels(self) -> dict[str, NDArray]:
        return {
            name: np.array(json.loads(_labels_file(self.path, name).read_bytes()))
            for name in self.manifest.tasks
        }

    def write(self, test_labels: dict[str, list[Label]]) -> None:
        for name, labels in test_labels.items():
            write_text(
                _labels_file(self.path, name), json.dumps(labels, separators=(",", ":")) + "\n"
            )
        self.manifest.write(self.path)
        for file in self.path.glob("*.labels.json"):
            if file.name.removesuffix(".labels.json") not in self.manifest.tasks:
                file.unlink()


def _labels_file(folder: Path, task: str) -> Path:
    return folder / f"{task}.labels.json"


def suite_folder() -> Path:
    """A course or a lab can run a board of its own on another suite."""
    return Path(os.environ.get("VIZBENCH_SUITE") or PACKAGED)


def home_folder() -> Path:
    """Where official datasets are kept, and the records of reruns."""
    return Path(os.environ.get("VIZBENCH_HOME") or Path.home() / ".vizbench")


def official_task(name: object) -> SuiteTask | None:
    """The task that `official:TASK` selects, or None for any other name."""
    if isinstance(name, str) and name.startswith(OFFICIAL):
        return Suite.open().task(name.removeprefix(OFFICIAL))
    return None
