"""From anyone's answers to scores, by the one rule for answers that cannot be read.

Such an answer is wrong, and for a quantity it is as far off as a label can be. Otherwise keeping
quiet on hard items would pay.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vizbench.core.labels import Label, Labels
from vizbench.core.metrics import ERRORS, item_scores

SHARES = ("accuracy", "percent10", "delta10")
LARGEST_ANSWER = 1e12
"""Beyond this, a number is taken for no answer. Its square must stay finite."""
LEARNED_ABOVE = 0.3


def has_learned(skill: float | NDArray | Sequence[float]) -> bool:
    """The one test of learning: whether the mean R² or MCC of one or more runs is high enough."""
    return bool(np.mean(skill) > LEARNED_ABOVE)


def farthest_labels(labels: NDArray, low: float, high: float) -> NDArray:
    return np.where(labels - low > high - labels, low, high)


@dataclass(frozen=True)
class Answered:
    """One set of answers beside the right ones."""

    labels: NDArray
    predictions: NDArray
    """With a wrong answer in the place of each missing one."""
    given: NDArray[np.bool_]

    @classmethod
    def of(cls, declared: Labels, labels: NDArray, answers: Sequence[Label | None]) -> Self:
        if None not in answers:
            return cls(labels, np.array(answers), np.ones(len(labels), bool))
        if declared.is_quantity:
            low, high = (declared.stored(declared.values[end]) for end in (0, -1))
            wrong = farthest_labels(labels, low, high).tolist()  # type: ignore[arg-type]
        else:
            wrong = ["" if declared.kind == "nominal" else -1] * len(labels)
        filled = [bad if said is None else said for said, bad in zip(answers, wrong, strict=True)]
        return cls(labels, np.array(filled), np.array([said is not None for said in answers]))

    @property
    def said(self) -> list[Label | None]:
        pairs = zip(self.predictions.tolist(), self.given, strict=True)
        return [answer if given else None for answer, given in pairs]

    def item_scores(self, metric: str) -> NDArray[np.float64]:
        scores = item_scores(metric, self.labels, self.predictions)
        return scores * self.given if metric in SHARES else scores

    def item_errors(self, metric: str) -> NDArray[np.float64]:
        return self.item_scores(metric) if metric in ERRORS else 1 - self.item_scores(metric)

    def scores(self, metrics: Sequence[str]) -> dict[str, float]:
        return {metric: float(self.item_scores(metric).mean()) for metric in metrics}
