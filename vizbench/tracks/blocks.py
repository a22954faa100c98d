"""A track's raw material: intervals with attributes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizbench.tracks.axis import SECOND, Axis
from vizbench.tracks.edges import Ticks, overlapping, paint, run_openers

SCORE, PREDICTION = "score", "prediction"


class Skyline(NamedTuple):
    """Intervals that do not overlap, each showing one block."""

    starts: Ticks
    ends: Ticks
    block: Ticks
    scores: NDArray[np.float64] | None


@dataclass(frozen=True, eq=False)
class Blocks:
    """Intervals of some length, sorted by start. They may overlap, as sliding windows do.

    An attribute is an array of floats (NaN where there is none) or of `str` objects.
    """

    starts: Ticks
    ends: Ticks
    attributes: Mapping[str, NDArray] = field(default_factory=dict)

    @classmethod
    def of_edges(cls, edges: Ticks) -> "Blocks":
        return cls(edges[::2], edges[1::2])

    @classmethod
    def covering(cls, edges: Ticks, axis: Axis) -> "Blocks":
        """Neighbouring test items have nothing to do with each other, so each is a block."""
        if axis.clock != "items":
            return cls.of_edges(edges)
        starts = np.arange(0, axis.extent, SECOND)
        items = cls(starts, starts + SECOND, axis.parameters)
        return items.take(overlapping(items.starts, items.ends, edges))

    @classmethod
    def tidied(cls, starts: Ticks, ends: Ticks, attributes: Mapping[str, NDArray]) -> "Blocks":
        """Sort intervals, drop empty ones, and merge neighbours whose attributes are all equal."""
        order = np.argsort(starts, kind="stable")
        rows = cls(starts, ends, attributes).take(order[(ends > starts)[order]])
        if not len(rows):
            return rows
        like = np.ones(len(rows), np.bool_)
        for values in rows.attributes.values():
            after, before = values[1:], values[:-1]
            like[1:] &= (after == before) | ((after != after) & (before != before))
        first = np.flatnonzero(run_openers(rows.starts, rows.ends, like))
        kept = rows.take(first)
        return cls(kept.starts, np.maximum.reduceat(rows.ends, first), kept.attributes)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def scores(self) -> NDArray[np.float64] | None:
        return self.attributes.get(SCORE)

    def take(self, which: NDArray) -> "Blocks":
        rows = np.flatnonzero(which) if which.dtype == np.bool_ else which
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        return Blocks(self.starts[rows], self.ends[rows], attributes)

    @cached_property
    def score_range(self) -> tuple[float, float]:
        """0 to 1, or wider if the scores are."""
        scores = np.empty(0) if self.scores is None else self.scores
        return float(scores.min(initial=0)), float(scores.max(initial=1))

    @cached_property
    def skyline(self) -> Skyline:
        """At each moment, the block with the highest score, or else the one that began last."""
        starts, ends, scores = self.starts, self.ends, self.scores
        if np.all(starts[1:] >= ends[:-1]):
            compact = np.ascontiguousarray  # or searchsorted copies them at every call
            return Skyline(compact(starts), compact(ends), np.arange(len(self)), scores)
        cuts = np.sort(np.concatenate([starts, ends]), kind="stable")
        cuts = cuts[np.concatenate([[True], cuts[1:] > cuts[:-1]])]
        order = np.arange(len(self)) if scores is None else np.argsort(scores, kind="stable")
        first, stop = np.searchsorted(cuts, starts), np.searchsorted(cuts, ends)
        owners = paint(first, stop, order[::-1].copy(), len(cuts) - 1)
        changes = np.flatnonzero(np.diff(owners, prepend=-2, append=-2))
        shown = owners[changes[:-1]] >= 0
        opens, closes = changes[:-1][shown], changes[1:][shown]
        block = owners[opens]
        return Skyline(cuts[opens], cuts[closes], block, None if scores is None else scores[block])
