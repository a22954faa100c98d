"""A stack of tracks that commands act on. The viewer shows one; scripts can drive one too."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from vizbench.core.errors import VizbenchError, first_few, unknown
from vizbench.tracks.axis import to_ticks
from vizbench.tracks.edges import nearest
from vizbench.tracks.expressions import USAGE, compared, cutoff_of, misuse
from vizbench.tracks.metrics import By, roc
from vizbench.tracks.rows import COLOR, Derivation, Row, restored_rows
from vizbench.tracks.syntax import Call, parse_command
from vizbench.tracks.track import Track, as_id
from vizbench.tracks.track_set import TrackSet, find, find_one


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
    wants_help: bool = False


class Workspace:
    """Tracks in order, each shown or hidden, and the command language that works on them.

    >>> space = Workspace([Track.of([(0, 4)], id="A"), Track.of([(3, 6)], id="B")])
    >>> space.run("errors A B").track.intervals()
    [(0.0, 3.0), (4.0, 6.0)]
    """

    def __init__(self, tracks: Iterable[Track]) -> None:
        given = tracks if isinstance(tracks, TrackSet) else TrackSet(tracks)
        self.axis = given.axis
        self.rows = restored_rows(given)
        self._keys = count(len(self.rows))

    @property
    def tracks(self) -> TrackSet:
        """All tracks in order, with their looks and derivations in their details, ready to save."""
        return TrackSet([row.saved() for row in self.rows], self.axis)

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
            if call.lower() == "help":
                return Outcome(f"Commands: {', '.join(USAGE)}.", wants_help=True)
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
            "help": _help,
        }
        if call.verb == "threshold" and all(isinstance(word, str) for word in call.operands):
            return self._threshold(call)
        return actions[call.verb](call) if call.verb in actions else self._derive(command)

    def _named(self, call: Call, words: Sequence[Call | str]) -> list[Row]:
        if not words or not all(isinstance(word, str) for word in call.operands):
            raise misuse(call.verb)
        return list(dict.fromkeys(row for word in words for row in self.resolve(str(word))))

    def _derive(self, command: str) -> Outcome:
        derivation = Derivation.of(command, self.resolve)
        taken, verb = {row.track.id for row in self.rows}, derivation.step.verb
        id = next(free for n in count(1) if (free := f"{verb}_{n}") not in taken)
        row = Row(next(self._keys), derivation.track(id), derivation=derivation)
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
        if users := [row for row in kept if set(row.inputs) & set(rows)]:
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
            if user.derivation and row in user.inputs:
                user.track = replace(user.track, name=str(user.derivation.step))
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
        names = [str(word) for word in call.operands[:-1] if "%" not in str(word)]
        exact = {row for name in names for row in self.resolve(name)}
        fitting = [row for row in named if row.track.scored or row in exact] or named
        # A pattern that moves a derived track's inputs leaves that track to follow them.
        rows = [row for row in fitting if row in exact or not row.ancestors() & set(fitting)]
        followers = self.set_threshold(rows, cutoff)
        message = f"The threshold of {_ids(rows)} is {cutoff:g}."
        if pinned := [row for row in followers if row.own_threshold is not None]:
            message += f" {_ids(pinned)} keep{'s its' if len(pinned) == 1 else ' their'} own."
        return Outcome(message, rows[0].track)

    def set_threshold(self, rows: Sequence[Row], cutoff: float) -> list[Row]:
        """Move thresholds, and bring what is derived from those rows up to date. Gives the latter.

        A derived row among `rows` keeps `cutoff` as its own when its inputs move later.
        """
        moved = {row: row.track.threshold(cutoff) for row in rows}
        for row, track in moved.items():
            row.track, row.own_threshold = track, cutoff if row.derivation else None
            row.revision += 1
        stale = [row for row in self.rows if row.ancestors() & moved.keys()]
        for row in sorted(stale, key=lambda row: len(row.ancestors())):
            row.recompute()
        return [row for row in stale if row not in moved]

    def reference_for(self, row: Row) -> Row | None:
        """The labels of the one class that a track detects, or that it is derived from."""
        sources = [own.track for own in (row, *row.ancestors()) if not own.derivation]
        classes = {track.name.casefold() for track in sources if track.kind != "protocol"}
        labels = (own for own in self.rows if own.track.kind == "label" and own is not row)
        return next((own for own in labels if {own.track.name.casefold()} == classes), None)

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


def _help(call: Call) -> Outcome:
    if (verb := str(call.operands[0]).lower()) not in USAGE:
        raise unknown("command", verb, USAGE)
    return Outcome(USAGE[verb])


def _event_near(track: Track, low: int, high: int) -> tuple[int, int] | None:
    """Of the events that reach into the window, the nearest to its middle."""
    shown = track.blocks.skyline if track.kind == "protocol" else None
    starts, ends = shown[:2] if shown else (track.edges[::2], track.edges[1::2])
    place = nearest(starts, ends, (low + high) // 2, (high - low) // 2)
    return None if place is None else (int(starts[place]), int(ends[place]))


def _summary(track: Track) -> str:
    if track.kind == "metric":
        return f"{track.name} = {'0 out of 0' if track.value is None else f'{track.value:.4f}'}"
    return f"{track.id}: {track.summary}"


def _ids(rows: Sequence[Row]) -> str:
    return first_few([row.track.id for row in rows])
