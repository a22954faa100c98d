"""Tracks and their algebra, after Cavallo and Demiralp's Track Xplorer."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_64

from vizbench.core.errors import VizbenchError, unknown
from vizbench.tracks import edges as sets
from vizbench.tracks.axis import SECOND, Axis, joined, to_ticks
from vizbench.tracks.blocks import SCORE, Blocks
from vizbench.tracks.edges import Mask, Odometer, Ticks
from vizbench.tracks.syntax import Condition, holds, parse_condition

Kind = Literal["classifier", "label", "protocol", "derived", "metric"]
DEFAULT_THRESHOLD = 0.5
BUILT_IN_ATTRIBUTES = ("duration", "start", "end", "recording")


def as_id(text: str) -> str:
    """The text in a form that a command can name without quotes."""
    return re.sub(r"[^\w.@-]+", "_", text).strip("_-") or "track"


@dataclass(frozen=True, eq=False, repr=False)
class Track:
    """Events on an axis. Tracks never change; every operation gives a new one.

    >>> a, b = Track.of([(0, 4), (6, 8)]), Track.of([(3, 5)])
    >>> (a ^ b).intervals()
    [(0.0, 3.0), (4.0, 5.0), (6.0, 8.0)]
    >>> (a // b).intervals()
    [(6.0, 8.0)]
    """

    axis: Axis
    blocks: Blocks
    id: str = "track"
    name: str = ""
    """The class that it detects, or how it was derived."""
    kind: Kind = "derived"
    cutoff: float = DEFAULT_THRESHOLD
    """Blocks with a lower score take no part in events."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Where it comes from: file, author, version, commit, parameters."""
    filling: Ticks | None = None
    """A metric's numerator. The events are its containers, the denominator."""
    value: float | None = None

    @classmethod
    def of(
        cls,
        intervals: ArrayLike,
        *,
        id: str = "track",
        duration: float | None = None,
        **attributes: Sequence[Any] | NDArray,
    ) -> "Track":
        """A track of (start, end) pairs in seconds, with a value of each attribute for each pair.

        The attribute `score` makes it a classifier's. Its axis runs from 0 to `duration`, by
        default to the last end.
        """
        pairs = to_ticks(intervals)
        if pairs.size and pairs.shape[1:] != (2,):
            raise VizbenchError("Give intervals as (start, end) pairs.")
        starts, ends = pairs.reshape(-1, 2).T
        if len(backwards := np.flatnonzero(ends < starts)):
            raise VizbenchError(f"The interval at index {backwards[0]} ends before it starts.")
        columns = {name: attribute_column(name, values) for name, values in attributes.items()}
        if short := [name for name, column in columns.items() if column.shape != starts.shape]:
            raise VizbenchError(
                f"{short[0]} needs a value for each of the {len(starts)} intervals."
            )
        axis = Axis.single(starts.min(initial=0), ends.max(initial=0))
        blocks = Blocks.tidied(starts + axis.shifts[0], ends + axis.shifts[0], columns)
        track = cls(axis, blocks, as_id(id), id, "classifier" if SCORE in columns else "label")
        if duration is None:
            return track
        return track.on(Axis.single(axis.starts[0], max(0, int(to_ticks(duration)))))

    @property
    def scored(self) -> bool:
        return self.blocks.scores is not None

    @cached_property
    def active(self) -> Blocks:
        """The blocks that reach the threshold."""
        scores = self.blocks.scores
        return self.blocks if scores is None else self.blocks.take(scores >= self.cutoff)

    @cached_property
    def edges(self) -> Ticks:
        blocks = self.blocks  # not `active`, which would copy every attribute too
        rows = (
            slice(None) if blocks.scores is None else np.flatnonzero(blocks.scores >= self.cutoff)
        )
        return sets.cover(blocks.starts[rows], blocks.ends[rows])

    @cached_property
    def events(self) -> Blocks:
        """Scored windows in time that touch are one event. Any other block is one by itself."""
        return Blocks.of_edges(self.edges) if self._joins_windows else self.active

    @property
    def _joins_windows(self) -> bool:
        return self.scored and self.axis.clock != "items"

    @cached_property
    def digest(self) -> str:
        """Of the blocks' times and scores. It is the same on a longer axis or at any threshold."""
        starts, ends, scores = self.blocks.starts, self.blocks.ends, self.blocks.scores
        shifts = self.axis.shifts[self.axis.recording_at(starts)]
        times = np.concatenate([starts - shifts, ends - shifts]).tobytes()
        return xxh3_64(times + (b"" if scores is None else scores.tobytes())).hexdigest()

    @cached_property
    def odometer(self) -> Odometer:
        return Odometer(self.edges)

    @cached_property
    def filling_odometer(self) -> Odometer | None:
        return None if self.filling is None else Odometer(self.filling)

    @property
    def duration(self) -> float:
        """The seconds, or items, that the events cover."""
        return sets.length(self.edges) / SECOND

    @property
    def fillings(self) -> "Track":
        """The filled parts of a metric's containers."""
        if self.filling is None:
            raise VizbenchError(f"{self.id} has no fillings: it is not a metric's track.")
        return Track(self.axis, Blocks.covering(self.filling, self.axis))

    def intervals(self, recording: str | None = None) -> list[tuple[float, float]]:
        """The time covered in one recording, as pairs of seconds on that recording's clock."""
        if recording is None and len(self.axis.names) > 1:
            raise VizbenchError(f"Name a recording, as in intervals({self.axis.names[0]!r}).")
        place = 0 if recording is None else self.axis.numbers_of([recording])[0]
        if place < 0:
            raise unknown("recording", str(recording), self.axis.names)
        inside = self.edges[self.axis.recording_at(self.edges) == place]
        ticks = (inside - self.axis.shifts[self.axis.recording_at(inside)]).tolist()
        return [(a / SECOND, b / SECOND) for a, b in zip(ticks[::2], ticks[1::2], strict=True)]

    def on(self, axis: Axis) -> "Track":
        """The same track on another axis, without what falls outside it."""
        if axis is self.axis:
            return self
        if axis == self.axis:
            return replace(self, axis=axis)
        filling = None if self.filling is None else self.fillings.on(axis).edges
        return replace(self, axis=axis, blocks=self._moved(axis), filling=filling)

    def _moved(self, axis: Axis) -> Blocks:
        places = axis.numbers_of(self.axis.names)
        blocks = self.blocks.take(places[self.axis.recording_at(self.blocks.starts)] >= 0)
        old = self.axis.recording_at(blocks.starts)
        new = places[old]
        starts, ends = (
            np.clip(ticks - self.axis.shifts[old], axis.starts[new], axis.ends[new])
            + axis.shifts[new]
            for ticks in (blocks.starts, blocks.ends)
        )
        return Blocks(starts, ends, blocks.attributes).take(ends > starts)

    def _combine(self, other: "Track", table: int) -> "Track":
        a, b = aligned([self, other])
        return Track(a.axis, Blocks.covering(sets.combine(a.edges, b.edges, table), a.axis))

    def union(self, other: "Track") -> "Track":
        return self._combine(other, sets.UNION)

    def intersection(self, other: "Track") -> "Track":
        return self._combine(other, sets.INTERSECTION)

    def subtract(self, other: "Track") -> "Track":
        return self._combine(other, sets.SUBTRACTION)

    def errors(self, other: "Track") -> "Track":
        """Where exactly one of the two has an event."""
        return self._combine(other, sets.EXCLUSIVE_OR)

    def negate(self) -> "Track":
        """The rest of every recording."""
        rest = sets.combine(self.axis.edges, self.edges, sets.SUBTRACTION)
        return Track(self.axis, Blocks.covering(rest, self.axis))

    def match(self, other: "Track") -> "Track":
        """The whole events that `other` overlaps somewhere."""
        a, b = aligned([self, other])
        return a._keeping(a._by_block(a.hit_by(b)))

    def unmatched(self, other: "Track") -> "Track":
        """The whole events that `other` does not overlap at all: the command language's `~`."""
        a, b = aligned([self, other])
        return a._keeping(a._by_block(~a.hit_by(b)))

    __or__, __and__, __sub__, __xor__ = union, intersection, subtract, errors
    __invert__, __floordiv__ = negate, unmatched

    def threshold(self, cutoff: float) -> "Track":
        """The same scores, with events where they are at least `cutoff`."""
        if not self.scored:
            raise VizbenchError(f"{self.id} has no scores to threshold. Choose a track that has.")
        if not math.isfinite(cutoff):
            raise VizbenchError(f"The threshold must be a number, not {cutoff}.")
        return replace(self, cutoff=float(cutoff))

    def filter(self, condition: str | Condition) -> "Track":
        """The blocks whose attributes meet a condition such as `angle>60&duration>2`."""
        parsed = parse_condition(condition) if isinstance(condition, str) else condition
        return self._keeping(holds(parsed, self._attribute))

    def hit_by(self, other: "Track") -> Mask:
        """For each event, whether `other`, which is on the same axis, overlaps it."""
        return sets.overlapping(self.events.starts, self.events.ends, other.edges)

    @property
    def attribute_names(self) -> list[str]:
        return list(dict.fromkeys([*self.blocks.attributes, *BUILT_IN_ATTRIBUTES]))

    def _attribute(self, asked: str) -> NDArray:
        name = {known.lower(): known for known in self.attribute_names}.get(asked.lower())
        if name is None:
            raise unknown(f"attribute of {self.id}", asked, self.attribute_names)
        if name in self.active.attributes:
            return self.active.attributes[name]
        starts, ends = self.events.starts, self.events.ends
        if name == "duration":
            return self._by_block((ends - starts) / SECOND)
        places = self.axis.recording_at(starts)
        if name == "recording":
            return self._by_block(np.array(self.axis.names, object)[places])
        ticks = (starts if name == "start" else ends) - self.axis.shifts[places]
        return self._by_block(ticks / SECOND)

    def _by_block(self, by_event: NDArray) -> NDArray:
        if not self._joins_windows:
            return by_event
        first_blocks = np.searchsorted(self.active.starts, self.events.starts)
        return np.repeat(by_event, np.diff(first_blocks, append=len(self.active)))

    def _keeping(self, which: Mask) -> "Track":
        return Track(self.axis, self.active.take(which), cutoff=self.cutoff)

    def __eq__(self, other: object) -> bool:
        """Tracks are equal when they cover the same time."""
        if not isinstance(other, Track):
            return NotImplemented
        a, b = aligned([self, other])
        return np.array_equal(a.edges, b.edges)

    def __len__(self) -> int:
        return len(self.events)

    @property
    def summary(self) -> str:
        if self.axis.clock == "items":
            return f"{self.duration:,.0f} of {self.axis.extent // SECOND:,} items"
        return f"{len(self):,} event{'s' * (len(self) != 1)}, {round(self.duration, 3):,} s"

    def __repr__(self) -> str:
        return f"Track({self.id!r}: {self.summary})"


def aligned(tracks: Iterable[Track]) -> list[Track]:
    """The tracks on one axis that holds them all."""
    listed = list(tracks)
    if all(track.axis is listed[0].axis for track in listed):
        return listed
    axis = joined([track.axis for track in listed])
    return [track.on(axis) for track in listed]


def attribute_column(name: str, values: Sequence[Any] | NDArray) -> NDArray:
    array = np.asarray(values)
    numeric = array.dtype.kind in "biuf"
    if name == SCORE and not (numeric and np.isfinite(array).all()):
        raise VizbenchError("Every score must be a finite number.")
    return array.astype(np.float64) if numeric else array.astype(np.str_).astype(object)
