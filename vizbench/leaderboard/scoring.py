"""Scoring an entry's answers against the official labels."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError
from vizbench.core.labels import Label, Labels
from vizbench.core.metrics import METRICS_BY_KIND
from vizbench.core.scoring import LARGEST_ANSWER, Answered
from vizbench.leaderboard.entries import PREDICTIONS
from vizbench.store.suite import SuiteTask


class Scored(NamedTuple):
    seeds: list[str]
    items: NDArray
    """The main metric, seeds × items."""
    seed_scores: dict[str, list[float]]
    unreadable: int

    @property
    def means(self) -> dict[str, float]:
        return {metric: float(np.mean(scores)) for metric, scores in self.seed_scores.items()}


def score_file(
    content: bytes, task: SuiteTask, labels: NDArray, most_seeds: int, items: int | None = None
) -> Scored:
    """Score a predictions file that answers all `labels`: on those, or on the first `items`."""
    try:
        stored = json.loads(content)
    except (ValueError, RecursionError):
        stored = None
    if not (isinstance(stored, dict) and 0 < len(stored) <= most_seeds):
        raise VizbenchError(f"{PREDICTIONS} must hold a list of answers for each seed")
    rows = [_checked(row, task.labels, len(labels)) for row in stored.values()]
    answers = [Answered.of(task.labels, labels[:items], row[:items]) for row in rows]
    by_metric = {
        metric: np.stack([one.item_scores(metric) for one in answers])
        for metric in METRICS_BY_KIND[task.labels.kind]
    }
    means = {metric: scores.mean(axis=1).tolist() for metric, scores in by_metric.items()}
    unreadable = sum(int((~one.given).sum()) for one in answers)
    return Scored(list(stored), by_metric[task.metric], means, unreadable)


def _checked(row: object, declared: Labels, n_items: int) -> list[Label | None]:
    if not isinstance(row, list) or len(row) != n_items:
        found = len(row) if isinstance(row, list) else 0
        raise VizbenchError(f"{PREDICTIONS} has {found:,} answers for the {n_items:,} test items")
    if set(map(type, row)) <= {int, float, str, type(None)}:
        said = set(row) - {None}
        if declared.kind == "nominal" and said <= set(declared.values):
            return row
        numbers = (not isinstance(one, str) and abs(one) <= LARGEST_ANSWER for one in said)
        if declared.kind != "nominal" and all(numbers):
            return row
    raise VizbenchError(f"{PREDICTIONS} holds something that is neither an answer nor null")
