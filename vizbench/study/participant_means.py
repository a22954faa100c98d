"""Responses reduced to one mean for each participant and condition, the unit of every analysis."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from vizbench.analysis.conditions import Conditions
from vizbench.analysis.intervals import Interval, Sample, interval

MOST_NUMBERS = 8
N_RANGES = 5


def conditions_of(values: NDArray) -> Conditions:
    """Fewer than for models, since a participant answers few trials."""
    return Conditions.of(values, MOST_NUMBERS, N_RANGES)


class Grouping(NamedTuple):
    names: list[str]
    codes: NDArray[np.intp]
    """Each response's place in `names`, or −1."""

    @classmethod
    def by_name(cls, values: NDArray, order_by: NDArray | None = None) -> Self:
        """In order of appearance, or of the numbers that the names stand for."""
        names, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
        order = np.argsort(firsts if order_by is None else order_by[firsts], kind="stable")
        return cls(names[order].tolist(), np.argsort(order)[codes])

    @classmethod
    def by_conditions(cls, conditions: Conditions, values: NDArray) -> Self:
        masks = np.array(list(conditions.masks(values).values()))
        return cls(conditions.names, np.where(masks.any(axis=0), masks.argmax(axis=0), -1))

    def among(self, keep: NDArray[np.bool_]) -> "Grouping":
        return Grouping(self.names, np.where(keep, self.codes, -1))


@dataclass(frozen=True)
class Means:
    names: list[str]
    matrix: NDArray[np.float64]
    """Participants × conditions, with NaN where a participant has no response."""

    @classmethod
    def of(cls, participants: Grouping, conditions: Grouping, values: NDArray) -> Self:
        """Conditions that nobody answered are left out."""
        shape = len(participants.names), len(conditions.names)
        usable = (conditions.codes >= 0) & np.isfinite(values)
        cells = participants.codes[usable] * shape[1] + conditions.codes[usable]
        sums, counts = (
            np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
            for weights in (values[usable], None)
        )
        seen = np.flatnonzero(counts.any(axis=0))
        # Rounded, so that means which differ only by the order of summing tie in a rank test.
        matrix = np.round(ratio(sums, counts), 12)[:, seen]
        return cls([conditions.names[place] for place in seen], matrix)

    @property
    def samples(self) -> dict[str, NDArray]:
        return {n: c[~np.isnan(c)] for n, c in zip(self.names, self.matrix.T, strict=True)}

    @property
    def overall(self) -> dict[str, float]:
        return {name: float(sample.mean()) for name, sample in self.samples.items()}


def ratio(above: NDArray, below: NDArray) -> NDArray[np.float64]:
    """NaN where `below` is zero."""
    return np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below != 0)


def mean_interval(sample: NDArray, lowest: float = -np.inf, highest: float = np.inf) -> Interval:
    """Over participants' means, cut to what the measure can be."""
    return interval(Sample(sample[None])).within(lowest, highest)


def spearman(a: NDArray, b: NDArray) -> NDArray[np.float64]:
    """Along the last axis, over the places where both have a value. NaN if either is constant."""
    absent = np.isnan(a) | np.isnan(b)
    middle = (np.sum(~absent, axis=-1, keepdims=True) + 1) / 2
    x, y = (
        np.where(absent, 0, stats.rankdata(np.where(absent, np.inf, v).round(12), axis=-1) - middle)
        for v in (a, b)
    )
    return ratio((x * y).sum(axis=-1), np.sqrt((x * x).sum(axis=-1) * (y * y).sum(axis=-1)))


def or_none(value: float | NDArray) -> float | None:
    """JSON has no NaN."""
    return None if np.isnan(value) else float(value)
