"""An entry: one technique's or model's answers on one official task, and where they came from."""

import hashlib
import io
import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from vizbench.core.labels import Label
from vizbench.core.pixels import Pixels, as_rgb
from vizbench.core.specs import folder_name
from vizbench.store import png
from vizbench.store.audit_record import Audit
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import Drawing, SafeName
from vizbench.store.manifests import Manifest
from vizbench.store.run import Hardware, ModelChoice, Recipe, RunSettings
from vizbench.store.suite import OFFICIAL, SuiteTask

BOARDS = ("visualizations", "models")
PREDICTIONS, SAMPLES, SOURCE = "predictions.json", "samples.png", "source"
REFERENCE = "(reference model)"
"""The name under which the official techniques' entries also stand on the Models board."""
N_SAMPLES = 4
LONGEST = {"name": 60, "author": 100, "notes": 500}
Board = Literal["visualizations", "models"]
Answers = Mapping[int, Sequence[Label | None]]
"""By seed, in the test split's order. None is an answer that could not be read."""


class Training(BaseModel):
    model: ModelChoice
    recipe: Recipe | None
    """None for an observer that is no network, as is `hardware`."""
    channels: Literal[1, 3]
    hardware: Hardware | None
    model_version: str = ""
    description: str = ""
    """How an observer that is no network answers. A language model's holds its prompt."""

    def settings(self, task: SuiteTask, instances: str, images: str, seed: int) -> RunSettings:
        return RunSettings(
            instances_digest=instances,
            images_digest=images,
            metric=task.metric,
            model=self.model,
            model_version="",
            recipe=self.recipe,
            seed=seed,
            channels=self.channels,
        )


class EntryManifest(Manifest):
    FILE = "entry.json"
    KIND = "entry"
    FORMAT = 2
    # An unknown key, such as "reproduced", is refused rather than ignored.
    model_config = ConfigDict(extra="forbid")

    suite_version: int
    board: Board
    name: Annotated[str, StringConstraints(min_length=1, max_length=LONGEST["name"])]
    author: Annotated[str, StringConstraints(max_length=LONGEST["author"])]
    notes: Annotated[str, StringConstraints(max_length=LONGEST["notes"])]
    task: SafeName
    instances_digest: str
    technique: SafeName
    drawing: Drawing
    images_digest: str
    picture_channels: Literal[1, 3]
    package: str | None
    """`name==version` of the package that holds the technique, if one does."""
    setting: Literal["trained", "zero-shot"]
    items: int | None = None
    """On the short track, how many of the first test items it answers."""
    training: Training | None
    """None for predictions that were made outside vizbench."""
    versions: dict[str, str]
    audit: Audit
    scores: dict[str, float] = Field(default_factory=dict)
    """Means over the seeds."""
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of every other file, so that this one's digest stands for the whole entry."""

    @classmethod
    def migrated(cls, stored: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 2 only adds observers without a recipe, and the short track."""
        return stored

    @property
    def place(self) -> str:
        """The entry's folder in a board."""
        last = self.task if self.board == "visualizations" else f"{self.task}--{self.technique}"
        track = "--short" if self.items else ""
        return f"{self.board}/{folder_name(self.name, {}).lower()}/{last}{track}"

    @property
    def source_file(self) -> str | None:
        if self.drawing.origin != "file":
            return None
        return f"{SOURCE}/{self.drawing.reference.rpartition(':')[0]}"

    @property
    def why_not_rerunnable(self) -> str | None:
        if self.drawing.origin == "images":
            return "its pictures came from a folder"
        return None if self.training else "its predictions were made outside vizbench"

    def spec_at(self, folder: str) -> str:
        """The technique, as a command names it when the entry is in `folder`."""
        return f"{folder}/{SOURCE}/{self.drawing.spec}" if self.source_file else self.drawing.spec

    @property
    def command(self) -> str:
        """What repeats the entry from the repository's root, or else scores it again."""
        folder = f"leaderboard/{self.place}"
        if self.why_not_rerunnable or not self.training:
            return shlex.join(["vizbench", "leaderboard", "check", folder])
        spec = self.spec_at(folder)
        technique = spec if spec == self.technique else f"{self.technique}={spec}"
        words = ["vizbench", "compare", OFFICIAL + self.task, "-t", technique]
        if self.board == "models":
            model, recipe = self.training.model, self.training.recipe
            words += ["--model", model.spec]
            words += ["--recipe", recipe.name, "--epochs", f"{recipe.epochs}"] if recipe else []
            words += ["--items", str(self.items)] if self.items else []
        return shlex.join([*words, "--out", f"out/{self.task}-{self.technique}"])


@dataclass(frozen=True)
class Entry:
    """An entry that has passed its check, with the scores that were recomputed for it."""

    path: Path
    manifest: EntryManifest
    task: SuiteTask
    digest: str
    items: np.ndarray
    """The main metric, seeds × test items."""
    seed_scores: dict[str, list[float]]
    unreadable: int
    shortened: "Entry | None" = None
    """The same answers scored on the short track, if they are on all items of official pictures."""


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def predictions_file(answers: Answers) -> bytes:
    """A line per seed. Ids are left out: they would be nine tenths of the file."""

    def brief(answer: Label | None) -> Label | None:
        if isinstance(answer, float):
            return int(answer) if answer.is_integer() else answer
        return answer

    lines = [
        f'"{seed}":{json.dumps([brief(answer) for answer in row], separators=(",", ":"))}'
        for seed, row in answers.items()
    ]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def picture_strip(pictures: Sequence[Pixels]) -> Pixels:
    colour = any(picture.ndim == 3 for picture in pictures)
    return np.hstack([as_rgb(picture) if colour else picture for picture in pictures])


def samples_file(dataset: Dataset, config: str) -> bytes:
    """The first test pictures side by side. The submitter has no say in which."""
    strip = picture_strip([png.decode(p) for p in dataset.pngs(config, "test", N_SAMPLES)])
    file = io.BytesIO()
    Image.fromarray(strip).save(file, "PNG", optimize=True)
    return file.getvalue()
