"""A comparison folder: runs that differ only in technique and seed, and the ranking they give."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from vizbench.core.arguments import PathLike
from vizbench.core.metrics import gain
from vizbench.core.ranks import shared_ranks
from vizbench.store.audit_record import Audit
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, DatasetManifest, Design, Drawing, SafeName
from vizbench.store.hub import HubName
from vizbench.store.manifests import Manifest
from vizbench.store.run import ModelChoice, Recipe, Run
from vizbench.store.verdicts import Conclusion, Setting, Standing, Verdict

REPORT, PAPER = "report.html", "paper"


class ComparisonManifest(Manifest):
    FILE = "comparison.json"
    KIND = "comparison"
    FORMAT = 2

    dataset: Design
    dataset_path: str | None
    source: str | None = None
    """`official:TASK` or `owner/name@commit`, if the instances came from there."""
    techniques: dict[SafeName, Drawing]
    models: dict[SafeName, ModelChoice]
    recipes: dict[str, Recipe]
    """Of the models that are trained."""
    seeds: dict[str, list[int]]
    """By model."""
    digests: dict[str, str]
    versions: dict[str, str]
    rankings: dict[str, list[Standing]]
    verdicts: list[Verdict]
    baseline: str | None
    sweep: list[Setting]
    audit: Audit

    @classmethod
    def migrated(cls, stored: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 1 had only pairs, each tested at the same level."""
        count = len(stored["verdicts"])
        verdicts = [
            verdict
            | {"seeds_a": verdict["seeds"], "seeds_b": verdict["seeds"]}
            | {"confidence": 1 - 0.05 / count, "corrected_for": f"{count} pairs" * (count > 1)}
            for verdict in stored["verdicts"]
        ]
        return stored | {
            "seeds": dict.fromkeys(stored["models"], stored["seeds"]),
            "rankings": {model: _ranking_of_pairs(model, verdicts) for model in stored["models"]},
            "verdicts": verdicts,
            "baseline": None,
            "sweep": [],
        }


def _ranking_of_pairs(model: str, stored: list[dict[str, Any]]) -> list[dict[str, Any]]:
    verdicts = [Verdict(**verdict) for verdict in stored if verdict["model"] == model]
    scores = {v.a: v.score_a for v in verdicts} | {v.b: v.score_b for v in verdicts}
    failed = {name for v in verdicts if v.status == "neither-learned" for name in (v.a, v.b)}
    order = sorted(scores, key=lambda n: (n in failed, -gain(verdicts[0].metric, scores[n])))
    wins = {(v.winner, v.loser) for v in verdicts if v.winner and v.loser}
    ranks = shared_ranks([name for name in order if name not in failed], wins)
    return [
        {"technique": name, "rank": ranks.get(name), "score": scores[name]}
        | {"low": None, "high": None, "model": model, "metric": verdicts[0].metric}
        | {"status": "not-learned" if name in failed else "ranked"}
        for name in order
    ]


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
        return "\n".join([str(self.conclusion), *failures, f"Report: {self.report}"])

    def _repr_html_(self) -> str:
        folder, pictures = self.path / (self.manifest.dataset_path or ""), {}
        if DatasetManifest.is_in(folder):
            dataset = Dataset.open(folder)
            drawn = dataset.digests.items() & self.manifest.digests.items()
            pictures = {c: dataset.pngs(c, "test", 1)[0] for c, _ in drawn if c != INSTANCES}
        return self.conclusion.html(pictures, self.manifest.audit.failures)

    @property
    def conclusion(self) -> Conclusion:
        stored = self.manifest
        return Conclusion(stored.rankings, stored.verdicts, stored.baseline, stored.sweep)

    @property
    def ranking(self) -> list[Standing]:
        """A row for each technique, best first, by the first model."""
        return self.conclusion.ranking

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
            for seed in stored.seeds[model]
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
