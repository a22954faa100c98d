"""Which technique wins, and what a reader should know before believing it."""

from typing import Any

from numpy.typing import NDArray

from vizbench.analysis.intervals import ALPHA, Interval, interval, seeds_needed
from vizbench.analysis.results import Results
from vizbench.core.metrics import (
    LEARNED_ABOVE,
    gain,
    limits,
    skill_metric,
    title,
)
from vizbench.store.comparison import Status, Verdict

CEILING = 0.995


def judge(results: Results) -> list[Verdict]:
    """A verdict per model and pair. The intervals hold jointly (Bonferroni)."""
    return [_verdict(results, *pair, ALPHA / len(results.pairs)) for pair in results.pairs]


def winner_of(metric: str, a: str, b: str, difference: Interval) -> str | None:
    if not difference.excludes_zero:
        return None
    return a if gain(metric, difference.mean) > 0 else b


def _verdict(results: Results, model: str, a: str, b: str, alpha: float) -> Verdict:
    metric = results.task.metric
    scores_a, scores_b = results.paired_scores(model, a, b)
    difference = interval(scores_a, scores_b, alpha)
    winner = winner_of(metric, a, b, difference)
    status: Status = "decided" if winner else "undecided"
    if not (has_learned(results, model, a) or has_learned(results, model, b)):
        status, winner = "neither-learned", None
    elif not winner and _at_ceiling(results, model, a) and _at_ceiling(results, model, b):
        status = "both-at-ceiling"
    return Verdict(
        model=model,
        metric=metric,
        a=a,
        b=b,
        difference=difference.mean,
        low=difference.low,
        high=difference.high,
        winner=winner,
        status=status,
        score_a=scores_a.mean(),
        score_b=scores_b.mean(),
        seeds=len(scores_a),
        seeds_needed=seeds_needed(scores_a, scores_b, alpha) if status == "undecided" else None,
        cautions=[caution for name in (a, b) for caution in cautions(results, model, name)],
    )


def has_learned(results: Results, model: str, technique: str) -> bool:
    skill = results.scores(model, technique, skill_metric(results.task.metric))
    return bool(skill.mean() > LEARNED_ABOVE)


def _at_ceiling(results: Results, model: str, technique: str) -> bool:
    metric = "r2" if results.task.labels.kind == "real" else "accuracy"
    return bool(results.scores(model, technique, metric).mean() >= CEILING)


def cautions(results: Results, model: str, technique: str) -> list[str]:
    found = []
    runs, audit, metric = results.groups[model, technique], results.audit, results.task.metric
    if failed := ", ".join(str(run.manifest.seed) for run in runs if not run.learned):
        skill = title(skill_metric(metric))
        found.append(
            f"On {technique}, {model} failed to learn ({skill} ≤ {LEARNED_ABOVE}) with seed "
            f"{failed}."
        )
    blind = audit.probe("parameters") or audit.probe("chance")
    bounds = [value for value in interval(results.scores(model, technique)) if value is not None]
    if blind and min(gain(metric, value) for value in bounds) <= gain(metric, blind.score):
        found.append(
            f"On {technique}, {model} is not shown to have read the picture: {blind.source} alone "
            f"can give {title(metric)} {blind.score:.3g}."
        )
    return found + audit.shortcuts(technique)


def metric_rows(results: Results) -> list[dict[str, Any]]:
    """Every metric of every model and technique, with its 95% interval and each seed's score."""
    return [
        {"model": model, "technique": technique, "metric": metric}
        | _summary(metric, results.scores(model, technique, metric))
        for model, technique in results.groups
        for metric in results.task.labels.metrics
    ]


def _summary(metric: str, scores: NDArray) -> dict[str, Any]:
    bounded = interval(scores).within(*limits(metric))._asdict()
    return bounded | {"seeds": scores.mean(axis=1).tolist()}
