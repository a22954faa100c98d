"""A stack of tracks that commands act on. The viewer shows one; scripts can drive one too."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from vizbench.core.errors import VizbenchError, first_few
from vizbench.tracks.axis import to_ticks
from vizbench.tracks.edges import nearest
from vizbench.tracks.expressions import USAGE, Step, bind, compared, cutoff_of, misuse
from vizbench.tracks.metrics import By, roc
from vizbench.tracks.syntax import Call, parse_command
from vizbench.tracks.track import Kind, Track, as_id
from vizbench.tracks.track_set import TrackSet, find, find_one

COLOR = re.compile(r"#[0-9a-fA-F]{6}")


@dataclass(eq=False)
class Row:
    key: int
    """Stays the same through renaming and reordering. Later rows have higher keys."""
    track: Track
    visible: bool = True
    color: str | None = None
    step: Step | None = None
    revision: int = 0
    """Rises whenever the track's events change."""


@dataclass(frozen=True)
class Cursor:
    """A moment on the axis, in seconds, and the row on which it was chosen."""

    time: float
    tolerance: float = 0.5
    key: int | None = None


@dataclass(frozen=True)
class Outcome:
    message: str
    track: Track | None = None
    """What an expression gave."""
    curve: tuple[int, int, By] | None = None
    """The rows whose ROC curve was asked for."""


class Workspace:
    """Tracks in order, each shown or hidden, and the command language that works on them.

    >>> space = Workspace([Track.of([(0, 4)], id="A"), Track.of([(3, 6)], id="B")])
    >>> space.run("errors A B").track.intervals()
    [(0.0, 3.0), (4.0, 6.0)]
    """

    def __init__(self, tracks: Iterable[Track]) -> None:
        given = tracks if isinstance(tracks, TrackSet) else TrackSet(tracks)
        self.axis = given.axis
        self._keys = count()
        self.rows = [
            Row(next(self._keys), t, not t.details.get("hidden"), _saved_color(t)) for t in given
        ]

    @property
    def tracks(self) -> TrackSet:
        """All tracks in order, with their looks in their details, ready to save."""
        dressed = []
        for row in self.rows:
            looks = {"color": row.color, "hidden": not row.visible or None}
            details = {k: v for k, v in {**row.track.details, **looks}.items() if v is not None}
            dressed.append(replace(row.track, details=details))
        return TrackSet(dressed, self.axis)

    def row(self, key: int) -> Row:
        for row in self.rows:
            if row.key == key:
                return row
        raise VizbenchError("That track has been removed. Reload the page.")

    def resolve(self, name: str) -> list[Row]:
        """The rows that a position, an id, a class or a pattern stands for."""
        if re.fullmatch(r"[0-9]{1,9}", name):
            visible = [row for row in self.rows if row.visible]
            if not 1 <= int(name) <= len(visible):
                raise VizbenchError(f"There is no track {name}; {len(visible)} are shown.")
            return [visible[int(name) - 1]]
        tracks = [row.track for row in self.rows]
        places = find(name, tracks) if "%" in name else [find_one(name, tracks)]
        return [self.rows[place] for place in places]

    def run(self, command: str, cursor: Cursor | None = None) -> Outcome:
        """Carry out one command. One that fails changes nothing."""
        call = parse_command(command)
        if isinstance(call, str):
            if call.lower() == "order":
                return self.order_at(cursor)
            if call.lower() in USAGE:
                raise misuse(call.lower())
            rows = self.resolve(call)
            return Outcome(first_few([repr(row.track) for row in rows], 3), rows[0].track)
        actions: dict[str, Callable[[Call], Outcome]] = {
            "show": self._show,
            "hide": self._show,
            "remove": self._remove,
            "rename": self._rename,
            "color": self._color,
            "order": self._order,
            "roc": self._roc,
        }
        if call.verb == "threshold" and all(isinstance(word, str) for word in call.operands):
            return self._threshold(call)
        return actions.get(call.verb, self._derive)(call)

    def _named(self, call: Call, words: Sequence[Call | str]) -> list[Row]:
        if not words or not all(isinstance(word, str) for word in call.operands):
            raise misuse(call.verb)
        return list(dict.fromkeys(row for word in words for row in self.resolve(str(word))))

    def _derive(self, call: Call) -> Outcome:
        step = bind(call, self.resolve)
        taken = {row.track.id for row in self.rows}
        id = next(free for n in count(1) if (free := f"{call.verb}_{n}") not in taken)
        row = Row(next(self._keys), _computed(step, id), step=step)
        self.rows.append(row)  # last, so that the others keep their positions
        return Outcome(_summary(row.track), row.track)

    def _show(self, call: Call) -> Outcome:
        rows = self._named(call, call.operands)
        for row in rows:
            row.visible = call.verb == "show"
        return Outcome(f"{'Showing' if call.verb == 'show' else 'Hid'} {_ids(rows)}.")

    def _remove(self, call: Call) -> Outcome:
        rows = self._named(call, call.operands)
        if read := [row for row in rows if row.track.kind not in ("derived", "metric")]:
            raise VizbenchError(f"Only derived tracks can be removed. Hide {_ids(read)} instead.")
        kept = [row for row in self.rows if row not in rows]
        if users := [row for row in kept if row.step and set(row.step.leaves()) & set(rows)]:
            raise VizbenchError(f"{_ids(users)} is built on it. Remove both, or hide it instead.")
        self.rows = kept
        return Outcome(f"Removed {_ids(rows)}.")

    def _rename(self, call: Call) -> Outcome:
        (row, *others), name = self._named(call, call.operands[:-1]), as_id(str(call.operands[-1]))
        if others:
            raise misuse("rename", "Rename one track at a time. ")
        if name.isdigit() or name.lower() in USAGE:
            raise VizbenchError(f"{name} would be read as a position or a command. Choose another.")
        if any(other.track.id == name for other in self.rows if other is not row):
            raise VizbenchError(f"There is already a track {name}. Choose another name.")
        old, row.track = row.track.id, replace(row.track, id=name)
        for user in self.rows:
            if user.step and row in user.step.leaves():
                user.track = replace(user.track, name=str(user.step))
        return Outcome(f"{old} is now {name}.")

    def _color(self, call: Call) -> Outcome:
        rows, color = self._named(call, call.operands[:-1]), str(call.operands[-1])
        if not COLOR.fullmatch(color):
            raise misuse("color")
        for row in rows:
            row.color = color
        return Outcome(f"Coloured {_ids(rows)}.")

    def _threshold(self, call: Call) -> Outcome:
        cutoff, named = cutoff_of(call), self._named(call, call.operands[:-1])
        by_pattern = any("%" in str(word) for word in call.operands)
        rows = [row for row in named if row.track.scored or not by_pattern] or named
        self.set_threshold(rows, cutoff)
        return Outcome(f"The threshold of {_ids(rows)} is {cutoff:g}.", rows[0].track)

    def set_threshold(self, rows: Sequence[Row], cutoff: float) -> None:
        """Move thresholds, and bring everything derived from those rows up to date."""
        changed = {row: row.track.threshold(cutoff) for row in rows}
        for row, track in changed.items():
            row.track = track
        for row in sorted(self.rows, key=lambda row: row.key):
            if row.step and row not in changed and changed.keys() & set(row.step.leaves()):
                changed[row] = row.track = _computed(row.step, row.track.id)
        for row in changed:
            row.revision += 1

    def _roc(self, call: Call) -> Outcome:
        (predicted, reference), by = compared(call, self.resolve)
        message = f"AUC {roc(predicted.track, reference.track, by).auc:.4f}"
        if isinstance(predicted, Row) and isinstance(reference, Row):
            return Outcome(message, curve=(predicted.key, reference.key, by))
        return Outcome(message)

    def _order(self, call: Call) -> Outcome:
        rows = self._named(call, call.operands)
        self._lift(rows)
        return Outcome(f"On top: {_ids(rows)}.")

    def _lift(self, rows: list[Row]) -> None:
        """The others keep their order, so that earlier tracks of interest come next."""
        for row in rows:
            row.visible = True
        lifted = set(rows)
        self.rows = rows + [row for row in self.rows if row not in lifted]

    def move(self, row: Row, before: Row | None) -> None:
        if row is not before:
            self.rows.remove(row)
            self.rows.insert(self.rows.index(before) if before else len(self.rows), row)

    def order_at(self, cursor: Cursor | None) -> Outcome:
        """Lift the tracks with an event at the cursor, those that match it best first.

        The match is the Jaccard index with the chosen row's event, or else with the median event.
        """
        if cursor is None:
            raise VizbenchError("Click a moment first, or name the tracks: order A B")
        window = to_ticks([cursor.time - cursor.tolerance, cursor.time + cursor.tolerance])
        events = {row: e for row in self.rows if (e := _event_near(row.track, *window.tolist()))}
        if not events:
            return Outcome("No track has an event at the cursor.")
        chosen = [event for row, event in events.items() if row.key == cursor.key]
        start, end = np.median(chosen or list(events.values()), axis=0)

        def rank(row: Row) -> tuple[bool, float]:
            low, high = events[row]
            match = (min(end, high) - max(start, low)) / (max(end, high) - min(start, low))
            return row.key != cursor.key, -match

        rows = sorted(events, key=rank)
        self._lift(rows)
        return Outcome(f"At the cursor: {_ids(rows)}.")


def _saved_color(track: Track) -> str | None:
    color = str(track.details.get("color"))
    return color if COLOR.fullmatch(color) else None


def _event_near(track: Track, low: int, high: int) -> tuple[int, int] | None:
    """Of the events that reach into the window, the nearest to its middle."""
    shown = track.blocks.skyline if track.kind == "protocol" else None
    starts, ends = shown[:2] if shown else (track.edges[::2], track.edges[1::2])
    place = nearest(starts, ends, (low + high) // 2, (high - low) // 2)
    return None if place is None else (int(starts[place]), int(ends[place]))


def _computed(step: Step, id: str) -> Track:
    track = step.track
    kind: Kind = "metric" if track.filling is not None else "derived"
    return replace(track, id=id, name=str(step), kind=kind, details={})


def _summary(track: Track) -> str:
    if track.kind == "metric":
        return f"{track.name} = {'0 out of 0' if track.value is None else f'{track.value:.4f}'}"
    return f"{track.id}: {track.summary}"


def _ids(rows: Sequence[Row]) -> str:
    return first_few([row.track.id for row in rows])
