"""A study plan: what `plan.json` holds, and the pictures that go with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from vizbench.core.arguments import PathLike
from vizbench.core.labels import Label
from vizbench.store.dataset_manifest import SafeName, TaskInfo
from vizbench.store.manifests import Manifest

Value = bool | int | float | str | None


class Condition(BaseModel):
    name: str
    merged: list[str]
    """The values, or ranges of values, that it is made of."""
    errors: dict[str, float]
    """The models' mean error on its test items, by technique."""
    winners: list[str]
    """Each as "a beats b"."""
    reason: str
    trials: int = 0


class Factor(BaseModel):
    parameter: str
    conditions: list[Condition]
    """Empty if the parameter is not kept."""
    reason: str


class Trial(BaseModel):
    id: SafeName
    label: Label
    parameters: dict[str, Value]
    conditions: dict[str, str] = {}
    set: int = 0
    """Within subjects, a participant sees each set of trials with another technique."""


class PlanManifest(Manifest):
    FILE = "plan.json"
    KIND = "study-plan"

    task: TaskInfo
    instances_digest: str
    seed: int
    legends: dict[SafeName, str]
    """By technique."""
    factors: list[Factor]
    hypotheses: list[str]
    cautions: list[str]
    trials: list[Trial]
    practice: dict[SafeName, list[Trial]]
    """Validation instances to take practice trials from, different ones for each technique."""

    def picture_names(self) -> Iterator[str]:
        for technique in self.legends:
            for trial in (*self.trials, *self.practice[technique]):
                yield picture_name(technique, trial.id)


def picture_name(technique: str, instance_id: str) -> str:
    return f"pictures/{technique}/{instance_id}.png"


@dataclass(frozen=True)
class Plan:
    """All that an export needs, so a plan outlives its comparison."""

    manifest: PlanManifest
    pictures: dict[str, bytes]

    @classmethod
    def open(cls, path: PathLike) -> Self:
        folder = Path(path).parent if Path(path).is_file() else Path(path)
        manifest = PlanManifest.read(folder)
        pictures = {name: (folder / name).read_bytes() for name in manifest.picture_names()}
        return cls(manifest, pictures)

    @property
    def techniques(self) -> list[str]:
        return list(self.manifest.legends)

    def __repr__(self) -> str:
        plan = self.manifest
        lines = [
            f"{len(plan.trials)} trials of {plan.task.name}: {', '.join(self.techniques)}.",
            "",
        ]
        for factor in plan.factors:
            lines.append(f"{factor.parameter}: {factor.reason}")
            lines += [f"  {c.name} ({c.trials} trials): {c.reason}" for c in factor.conditions]
        lines += ["", "Hypotheses about people, suggested by the models:"]
        lines += [f"  H{number}. {text}" for number, text in enumerate(plan.hypotheses, start=1)]
        return "\n".join([*lines, *[""] * bool(plan.cautions), *plan.cautions])
