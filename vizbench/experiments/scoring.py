"""An observer's results beside people's: which pairs it orders rightly, and how far off it is."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from vizbench.analysis.results import Results
from vizbench.analysis.track_record import relative_gap
from vizbench.analysis.verdicts import conclude
from vizbench.core.metrics import ERRORS
from vizbench.experiments.studies import Experiment, Pair, Study

Row = dict[str, Any]
PROBES = ("ink", "thumbnail")
CONVENTIONAL = "conventional"
BASELINES = (*PROBES, CONVENTIONAL)
JND_PER_SPREAD = 0.954
"""Two estimates with normal noise are ordered rightly 3 times in 4 when this far apart."""
FEWEST_RANKED = 3
RELIABLE_CEILING = 0.5
"""People who agree less with each other have no ranking to be matched."""


@dataclass(frozen=True)
class Showing:
    """How one observer or baseline did in one experiment. Everything is by design."""

    errors: Mapping[str, float]
    """On the task's main metric, by which `compare` ranks. More is worse."""
    levels: Mapping[str, float] = field(default_factory=dict)
    """In people's own measure, where the answers can be put into it."""
    verdicts: Mapping[Pair, str | None] | None = None
    """The winner that `compare` names. None for a baseline, which gives no verdicts."""
    learned: Sequence[str] = ()

    @classmethod
    def of(cls, experiment: Experiment, results: Results) -> Self:
        designs, (model,) = list(experiment.conditions), results.models
        runs = [run for design in designs for run in results.groups[model, design]]
        own = Results(runs, results.datasets, results.audit)
        levels = {design: _level(experiment, own, model, design) for design in designs}
        return cls(
            {design: float(own.errors(model, design).mean()) for design in designs},
            {design: level for design, level in levels.items() if level is not None},
            {(verdict.a, verdict.b): verdict.winner for verdict in conclude(own).verdicts},
            own.contests[model].learned,
        )

    @classmethod
    def of_baselines(
        cls, study: Study, experiment: Experiment, results: Results
    ) -> dict[str, Self]:
        """The audit's probes have already tried ink alone and a thumbnail."""
        designs, is_error = experiment.conditions, results.task.metric in ERRORS
        scores = {(probe.source, probe.technique): probe.score for probe in results.audit.probes}
        found = {
            name: cls({d: scores[name, d] if is_error else 1 - scores[name, d] for d in designs})  # type: ignore[index]
            for name in PROBES
        }
        usual = cls({design: float(design not in study.conventional) for design in designs})
        return found | ({CONVENTIONAL: usual} if study.conventional else {})


def _level(experiment: Experiment, results: Results, model: str, design: str) -> float | None:
    measure, labels = experiment.measure, results.task.labels
    if measure == "log_jnd":
        return log_jnd(results.labels, results.column(model, design, "prediction"))
    if measure == "error_rate" and results.task.metric == "accuracy":
        return float(results.errors(model, design).mean())
    if measure in labels.metrics:
        return float(results.scores(model, design, measure).mean())
    return None


def log_jnd(truths: NDArray, estimates: NDArray) -> float:
    """The difference at which a staircase would settle, from replicates × items of estimates.

    It is at most the range of the truths, as a staircase's would be.
    """
    widest, found = np.ptp(truths), []
    for row in estimates:
        slope, offset = np.polyfit(truths, row, 1)
        spread = max(np.std(row - slope * truths - offset), 1e-6 * widest)
        found.append(min(JND_PER_SPREAD * spread / slope, widest) if slope > 0 else widest)
    return float(np.log(found).mean())


def condition_rows(experiment: Experiment, showing: Showing) -> Iterator[Row]:
    for design, condition in experiment.conditions.items():
        yield {
            "design": design,
            "measure": experiment.measure,
            "people": condition.mean,
            "se": condition.se,
            "participants": condition.participants,
            "level": showing.levels.get(design),
            "error": showing.errors[design],
            "learned": None if showing.verdicts is None else design in showing.learned,
        }


def pair_rows(experiment: Experiment, showing: Showing) -> Iterator[Row]:
    for (a, b), people in experiment.winners().items():
        gap = relative_gap(showing.errors[a], showing.errors[b])
        yield {
            "a": a,
            "b": b,
            "people": people,
            "leans_to": min(a, b, key=showing.errors.__getitem__) if gap else None,
            "gap": gap,
            "verdict": showing.verdicts[a, b] if showing.verdicts else None,
            "learned": None if showing.verdicts is None else {a, b} <= set(showing.learned),
        }


def study_row(study: Study, shown: Sequence[tuple[Experiment, Showing]]) -> Row:
    """A contrast in which the observer leans neither way counts half, as a coin's toss would."""
    pairs = [row for experiment, showing in shown for row in pair_rows(experiment, showing)]
    contrasts = [row for row in pairs if row["people"]]
    ties = [row for row in pairs if not row["people"]]
    right = sum(row["leans_to"] == row["people"] if row["leans_to"] else 0.5 for row in contrasts)
    named = sum(row["verdict"] == row["people"] for row in contrasts)
    gives_verdicts = shown[0][1].verdicts is not None
    rankings = [
        [(experiment.difficulty(design), error) for design, error in showing.errors.items()]
        for experiment, showing in shown
    ]
    if study.pooled:
        rankings = [[point for ranking in rankings for point in ranking]]
    ratios = [
        _error_ratio(e, design, level) for e, s in shown for design, level in s.levels.items()
    ]
    known = [ratio for ratio in ratios if ratio is not None]
    return {
        "contrasts": len(contrasts),
        "right": int(right) if right == int(right) else right,
        "named": named if gives_verdicts else None,
        "spearman": _mean([_spearman(one) for one in rankings if len(one) >= FEWEST_RANKED]),
        "ceiling": study.ceiling,
        "ties": len(ties),
        "invented": sum(bool(row["verdict"]) for row in ties) if gives_verdicts else None,
        "error_ratio": float(np.median(known)) if known else None,
    }


def _spearman(points: Sequence[tuple[float, float]]) -> float:
    """Whoever ranks all alike has no correlation."""
    return float(stats.spearmanr(points).statistic) if np.ptp(points, axis=0).all() else 0.0


def _error_ratio(experiment: Experiment, design: str, level: float) -> float | None:
    people, measure = experiment.difficulty(design), experiment.measure
    if measure in ("log_error", "log_jnd"):
        return float((2 if measure == "log_error" else math.e) ** (level - people))
    return (1 - level if measure == "accuracy" else level) / people if people else None


def overall_row(rows: Sequence[Row]) -> Row:
    """Of one model's studies, each of which weighs the same."""
    ranked = [r for r in rows if r["spearman"] is not None]
    reliable = [r for r in ranked if r["ceiling"] is None or r["ceiling"] >= RELIABLE_CEILING]
    ratios = [r["error_ratio"] for r in rows if r["error_ratio"] is not None]
    return {
        "right": _share(rows, "right", "contrasts"),
        "named": _share(rows, "named", "contrasts"),
        "spearman": _mean([r["spearman"] for r in reliable]),
        "of_ceiling": _mean([r["spearman"] / r["ceiling"] for r in reliable if r["ceiling"]]),
        "invented": _share(rows, "invented", "ties"),
        "error_ratio": float(np.median(ratios)) if ratios else None,
    }


def _share(rows: Sequence[Row], part: str, whole: str) -> float | None:
    return _mean([row[part] / row[whole] for row in rows if row[whole] and row[part] is not None])


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
