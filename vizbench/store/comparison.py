"""A comparison folder: runs that differ only in technique and seed, and their verdicts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from vizbench.core.arguments import PathLike
from vizbench.core.metrics import title
from vizbench.store.audit_record import Audit
from vizbench.store.dataset_manifest import Design, Drawing, SafeName
from vizbench.store.hub import HubName
from vizbench.store.manifests import Manifest
from vizbench.store.run import ModelChoice, Recipe, Run

Status = Literal["decided", "undecided", "neither-learned", "both-at-ceiling"]
REPORT = "report.html"


class Verdict(BaseModel):
    model: str
    metric: str
    a: str
    b: str
    difference: float
    """a − b."""
    low: float | None
    high: float | None
    """None with a single seed, which shows nothing of the noise."""
    winner: str | None
    status: Status
    score_a: float
    score_b: float
    seeds: int
    seeds_needed: int | None = None
    """For an undecided verdict, how many seeds would likely settle it, if any number would."""
    cautions: list[str] = []

    @property
    def headline(self) -> str:
        if self.winner:
            return f"{self.winner} beats {self.b if self.winner == self.a else self.a}"
        return {
            "undecided": f"Undecided between {self.a} and {self.b}",
            "neither-learned": f"No verdict: the model learned neither {self.a} nor {self.b}",
            "both-at-ceiling": f"No verdict: {self.a} and {self.b} are both solved",
        }[self.status]

    @property
    def evidence(self) -> str:
        scores = (
            f"{title(self.metric)} {self.score_a:.3g} for {self.a}, {self.score_b:.3g} for {self.b}"
        )
        interval = "" if self.low is None else f", 95% interval {self.low:.3g} to {self.high:.3g}"
        seeds = f"{self.seeds} seed{'s' * (self.seeds > 1)}"
        return f"{scores}; difference {self.difference:.3g}{interval} ({self.model}, {seeds})."

    @property
    def advice(self) -> str:
        if self.status == "undecided" and self.low is None:
            return "One seed cannot tell a difference from training noise. Use --seeds 3."
        if self.status == "undecided" and self.seeds_needed:
            return (
                f"If the difference is as large as it looks, about {self.seeds_needed} seeds would "
                f"settle it: --seeds {self.seeds_needed} trains only the new ones."
            )
        return {
            "decided": "",
            "undecided": "More seeds are unlikely to settle it at this --size.",
            "neither-learned": "Try a larger --size, more --epochs or another --model.",
            "both-at-ceiling": "Make the task harder, or see the report's loss and learning speed.",
        }[self.status]

    def __str__(self) -> str:
        return describe_verdicts([self])


def describe_verdicts(verdicts: Sequence[Verdict]) -> str:
    """Cautions come last and once, since one technique's belong to each of its pairs."""
    parts = ["\n  ".join(filter(None, [f"{v.headline}.", v.evidence, v.advice])) for v in verdicts]
    cautions = dict.fromkeys(caution for verdict in verdicts for caution in verdict.cautions)
    return "\n".join([*parts, *cautions]) or "One technique gives no verdict; add another with -t."


class ComparisonManifest(Manifest):
    FILE = "comparison.json"
    KIND = "comparison"

    dataset: Design
    dataset_path: str | None
    source: str | None = None
    """`official:TASK` or `owner/name@commit`, if the instances came from there."""
    techniques: dict[SafeName, Drawing]
    models: dict[SafeName, ModelChoice]
    recipes: dict[str, Recipe]
    """By model: a recipe may set its learning rate for the model."""
    seeds: list[int]
    digests: dict[str, str]
    versions: dict[str, str]
    verdicts: list[Verdict]
    audit: Audit


@dataclass(frozen=True)
class Comparison:
    """A finished comparison. It can be passed wherever a path can."""

    path: Path
    manifest: ComparisonManifest

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        return cls(Path(folder), ComparisonManifest.read(Path(folder)))

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        failures = [f"Audit failed: {failure}" for failure in self.manifest.audit.failures]
        return "\n".join([describe_verdicts(self.verdicts), *failures, f"Report: {self.report}"])

    @property
    def verdicts(self) -> list[Verdict]:
        return self.manifest.verdicts

    @property
    def report(self) -> Path:
        return self.path / REPORT

    @property
    def runs(self) -> list[Run]:
        stored = self.manifest
        return [
            Run.open(run_folder(self.path, technique, model, seed))
            for model in stored.models
            for technique in stored.techniques
            for seed in stored.seeds
        ]


def run_folder(comparison: Path, technique: str, model: str, seed: int) -> Path:
    return comparison / "runs" / technique / model / str(seed)


def relative_path(target: Path, start: Path) -> str | None:
    """How to find `target` from `start`. What came from the hub goes by `owner/name@commit`."""
    if on_hub := HubName.of_snapshot(target):
        return str(on_hub)
    try:
        return Path(os.path.relpath(target.resolve(), start.resolve())).as_posix()
    except ValueError:  # on different Windows drives
        return None
