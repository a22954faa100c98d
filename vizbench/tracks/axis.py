"""The line that tracks share: recordings laid end to end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vizbench.core.errors import VizbenchError, first_few
from vizbench.tracks.edges import Ticks

Clock = Literal["seconds", "timestamps", "items"]
SECOND = 10**9
"""Ticks in a second, or in a test item."""
MAX_YEARS = 130
MAX_SECONDS = MAX_YEARS * 365 * 86_400  # twice this still fits 64 bits of ticks
EPOCH = datetime(1970, 1, 1)
UNNAMED = ""


def to_ticks(seconds: ArrayLike) -> Ticks:
    values = np.asarray(seconds, np.float64)
    if not np.all(np.abs(values) <= MAX_SECONDS):
        raise VizbenchError(f"Times must be numbers of seconds, within {MAX_YEARS} years of 0.")
    whole = np.floor(values)
    # Past a few days, a float's nanoseconds are rounding noise.
    step = np.where(np.abs(values) < 2**20, 1, 1000)
    fraction = np.rint((values - whole) * (SECOND // step)).astype(np.int64) * step
    return whole.astype(np.int64) * SECOND + fraction


@dataclass(frozen=True, eq=False)
class Axis:
    """Recordings in order of name, each with its first and last tick on its own clock."""

    names: tuple[str, ...]
    starts: Ticks
    ends: Ticks
    clock: Clock = "seconds"
    parameters: Mapping[str, NDArray] = field(default_factory=dict)
    """Of test items, a value for each. Whatever is derived from their tracks keeps these."""

    def __post_init__(self) -> None:
        if (self.ends / SECOND - self.starts / SECOND).sum() > MAX_SECONDS:
            raise VizbenchError(
                f"The recordings last over {MAX_YEARS} years in all. Give times in seconds."
            )

    @classmethod
    def single(cls, start: int, end: int, name: str = UNNAMED, clock: Clock = "seconds") -> "Axis":
        return cls((name,), np.array([start], np.int64), np.array([end], np.int64), clock)

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Axis)
            and (self.clock, self.names) == (other.clock, other.names)
            and np.array_equal(self.starts, other.starts)
            and np.array_equal(self.ends, other.ends)
        )

    @cached_property
    def lengths(self) -> Ticks:
        return self.ends - self.starts

    @cached_property
    def offsets(self) -> Ticks:
        """Where each recording begins. A spare tick after each keeps their events from merging."""
        return np.cumsum(self.lengths + 1) - self.lengths - 1

    @cached_property
    def shifts(self) -> Ticks:
        """From a recording's own clock to the axis."""
        return self.offsets - self.starts

    @cached_property
    def edges(self) -> Ticks:
        return np.column_stack([self.offsets, self.offsets + self.lengths])[
            self.lengths > 0
        ].ravel()

    @property
    def extent(self) -> int:
        return int(self.edges[-1]) if len(self.edges) else 0

    def recording_at(self, positions: ArrayLike) -> Ticks:
        return np.maximum(np.searchsorted(self.offsets, positions, "right") - 1, 0)

    def numbers_of(self, names: Sequence[str]) -> Ticks:
        """Each name's place on this axis, or -1. A sole recording also answers to no name."""
        places = {name: place for place, name in enumerate(self.names)}
        if len(self.names) == 1:
            places[UNNAMED] = 0
        return np.array([places.get(name, -1) for name in names], np.int64)

    def padded(self, segment: int) -> "Axis":
        """With every recording made up to a whole number of segments."""
        ends = self.starts - (-self.lengths // segment) * segment
        return replace(self, ends=ends, parameters={})

    def describe(self, tick: int) -> str:
        """A tick of a recording's own clock, for people."""
        if self.clock == "timestamps":
            moment = EPOCH + timedelta(microseconds=tick // 1000)
            return moment.isoformat(" ", "milliseconds")
        return f"{tick / SECOND:.3f} s"


def joined(axes: Sequence[Axis]) -> Axis:
    """The shortest axis that holds all these."""
    distinct = list({id(axis): axis for axis in axes if axis.names}.values()) or [axes[0]]
    if all(axis == distinct[0] for axis in distinct):
        return max(distinct, key=lambda axis: len(axis.parameters))
    clocks = sorted({axis.clock for axis in distinct if axis.extent}) or [distinct[0].clock]
    names = sorted({name for axis in distinct for name in axis.names} - {UNNAMED}) or [UNNAMED]
    if len(clocks) > 1:
        raise VizbenchError(
            f"Some tracks count {clocks[0]} and others {clocks[1]}. Use one kind of axis at a time."
        )
    if clocks == ["items"]:
        raise VizbenchError(f"Tracks over {' and '.join(names)} cannot share an axis.")
    if len(names) > 1 and any(UNNAMED in axis.names and axis.extent for axis in distinct):
        raise VizbenchError(
            f"Some tracks name no recording, and others name {first_few(names, 3)}. "
            "Give every file a recording column."
        )
    spans: dict[str, tuple[int, int]] = {}
    for axis in distinct:
        for name, start, end in zip(axis.names, axis.starts, axis.ends, strict=True):
            if start < end:
                low, high = spans.get(name or names[0], (start, end))
                spans[name or names[0]] = min(low, start), max(high, end)
    starts, ends = np.array([spans.get(name, (0, 0)) for name in names], np.int64).T
    return Axis(tuple(names), starts, ends, clocks[0])
