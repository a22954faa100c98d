"""Tracks from tables of intervals or of sliding-window scores."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.execution.progress import note
from vizbench.files.tables import Named, Table, titles_in
from vizbench.tracks.axis import SECOND, UNNAMED, Axis, Clock, to_ticks
from vizbench.tracks.blocks import SCORE, Blocks
from vizbench.tracks.columns import (
    MISSING,
    ROLES,
    attribute_name,
    may_hold_classes,
    missing_column,
    other_recording_columns,
    read_columns,
    values_of,
    which_label,
)
from vizbench.tracks.edges import Ticks
from vizbench.tracks.marks import paired
from vizbench.tracks.times import read_times
from vizbench.tracks.track import Kind, Track, as_id
from vizbench.tracks.track_set import TrackSet

MAX_TRACKS = 2000
UNLABELLED = "event"
RAVEN_OFFSET = "file offset (s)"
GROUPING = ("label", "source", "author", "version")


@dataclass(frozen=True)
class Reading:
    """How to turn a table's rows into blocks. Times are in seconds."""

    window: float | None = None
    """The length of rows that have no end. By default the usual step between their times."""
    gap: float = 0.0
    """Predictions of a class that are no further apart are joined."""
    score_step: float = 0.0
    """Scores are rounded down to multiples of this, so that similar neighbours merge."""
    columns: Named | None = None
    """The titles of columns that go by other names, such as {"label": "Call"}."""
    scoring: bool = False
    """Whether classes will be paired by name, so that a doubt about their column is an error."""

    def __post_init__(self) -> None:
        for name in ("window", "gap", "score_step"):
            value = getattr(self, name)
            if value is not None and not (0 <= value < math.inf and (value or name != "window")):
                raise VizbenchError(f"--{name.replace('_', '-')} must be above 0, not {value:g}.")


AS_WRITTEN = Reading()


def read_file(path: PathLike, kind: Kind | None = None, how: Reading = AS_WRITTEN) -> TrackSet:
    """A track for each class in the file, or a single one if `kind` is "protocol"."""
    whole = read_columns(path, kind == "classifier", how.columns)
    table = paired(_event_rows(whole))
    if how.scoring and "" not in titles_in((how.columns or {}).get("label", ())):
        _check_no_label_is_missed(table)
    names = _recordings(whole, table)
    if kind != "protocol":
        _mention_slips(table)
    places = _recording_places(table, names)
    starts, ends, clock = _intervals(table, places, how.window)
    axis = _axis(names, places, starts, ends, clock)
    starts, ends = starts + axis.shifts[places], ends + axis.shifts[places]
    if kind == "protocol":
        _check_protocol(table, starts, ends)
    # An instant lasts one tick within its recording, so that it still marks an event and a segment.
    instants = (starts == ends) & (axis.lengths[places] > 0)
    starts -= instants & (starts == (axis.offsets + axis.lengths)[places])
    ends = np.where(instants, starts + 1, ends)
    stem, tracks = PurePath(path).stem, []
    for group, rows, attributes in _groups(table, kind):
        if SCORE in attributes and how.score_step:
            steps = np.floor(np.round(attributes[SCORE] / how.score_step, 9))
            attributes[SCORE] = np.round(steps * how.score_step, 12)
        blocks = Blocks.tidied(starts[rows], ends[rows], attributes)
        label = group.pop("label", None)
        origin = ".".join(({"source": stem} | group).values())
        tracks.append(
            Track(
                axis,
                _bridged(blocks, axis, how.gap) if how.gap else blocks,
                id=as_id(f"{label}@{origin}" if label else origin),
                name=label or (stem if kind == "protocol" else UNLABELLED),
                kind=kind or ("classifier" if SCORE in attributes else "label"),
                details={"file": table.name, **group},
            )
        )
    return TrackSet(tracks, axis)


def _event_rows(table: Table) -> Table:
    """Without the rows that only name a recording, as DCASE's do for silent ones."""
    if not {"start", "time"} & table.columns.keys():
        raise missing_column(table, "start", "Add it, or name it with --column start=TITLE")
    told = [table.columns[c] for c in ("start", "end", "time", "label") if c in table.columns]
    if all(told[0]):
        return table
    return table.where([any(cells) for cells in zip(*told, strict=True)])


def _check_no_label_is_missed(table: Table) -> None:
    """Without a label column, any column of words or of whole numbers could be the one."""
    if "label" in table.columns:
        return
    others = {c: v for c, v in _other_columns(table).items() if may_hold_classes(table, c)}
    has_classes = bool(_class_columns(table, others))
    candidates = [
        column
        for column, values in others.items()
        if values.dtype == object or not (has_classes or np.nansum(values % 1))
    ]
    if candidates:
        raise which_label(table, candidates)


def _recordings(whole: Table, events: Table) -> tuple[str, ...]:
    if "recording" not in whole.columns:
        return (UNNAMED,)
    # A lone cell is a silent recording if it looks like the others, and else a title or a remark.
    suffixes = {PurePath(name).suffix for name in set(events.columns["recording"])}
    names = set(whole.columns["recording"])
    return tuple(sorted(n for n in names if not suffixes or PurePath(n).suffix in suffixes))


def _mention_slips(table: Table) -> None:
    """Say what may be a mistake, but take it as written: S and s can be two phonemes."""
    for title in other_recording_columns(table):
        note(
            f"{table.name}: recordings are told apart by {table.titles['recording']} alone, "
            f"not by {title}. If both matter, join them in one column."
        )
    labels = table.columns.get("label", [])
    if "" in labels and any(labels):
        place = table.place(labels.index(""))
        note(f"{place}: rows without a label form the class {UNLABELLED!r}.")
    table.mention_lookalikes(labels, "classes")


def _recording_places(table: Table, names: tuple[str, ...]) -> Ticks:
    cells = table.columns.get("recording")
    if cells is None:
        return np.zeros(len(table.lines), np.int64)
    if len(names) > 1 and UNNAMED in names:
        place = table.place(cells.index(UNNAMED)) if UNNAMED in cells else table.name
        raise VizbenchError(f"{place}: the recording is blank. Name it on every row.")
    places = {name: place for place, name in enumerate(names)}
    return np.array([places[cell] for cell in cells], np.int64)


def _intervals(table: Table, places: Ticks, window: float | None) -> tuple[Ticks, Ticks, Clock]:
    start = "start" if "start" in table.columns else "time"
    if "end" in table.columns:
        (starts, ends), clock = read_times(table, [start, "end"])
    else:
        (starts,), clock = read_times(table, [start])
        ends = starts + _lengths(table, starts, places, window)
    if len(backwards := np.flatnonzero(ends < starts)):
        row = backwards[0]
        early = (starts[row] - ends[row]) / SECOND
        raise table.mistake(
            row,
            f"the end is {early:g} s before the start, "
            f"{table.columns[start][row]}. Correct or swap them.",
        )
    if RAVEN_OFFSET in table.columns and "recording" in table.columns and clock == "seconds":
        # Raven's times run on from one sound file into the next.
        (offsets,), _ = read_times(table, [RAVEN_OFFSET])
        starts, ends = offsets, offsets + ends - starts
    return starts, ends, clock


def _lengths(table: Table, starts: Ticks, places: Ticks, window: float | None) -> Ticks:
    if "duration" in table.columns:
        return read_times(table, ["duration"])[0][0]
    if window:
        return to_ticks(window)
    order = np.lexsort([starts, places])
    steps = np.diff(starts[order])
    same_recording = np.diff(places[order]) == 0
    usual = np.sort(steps[(steps > 0) & same_recording])
    if "start" in table.columns or (len(starts) and not len(usual)):
        raise missing_column(table, "end", "Add it, or give the rows' length with --window")
    if not len(starts):
        return starts
    # A frame reaches the next one, so that jitter leaves no cracks, but not across a break.
    step = usual[(len(usual) - 1) // 2]
    onward = np.append(np.where(same_recording, steps, 2 * step), 2 * step)
    moves = np.flatnonzero(onward)
    onward = onward[moves[np.searchsorted(moves, np.arange(len(onward)))]]
    lengths = np.empty_like(starts)
    lengths[order] = np.where(onward <= 1.5 * step, onward, step)
    return lengths


def _axis(names: tuple[str, ...], places: Ticks, starts: Ticks, ends: Ticks, clock: Clock) -> Axis:
    first, last = np.zeros((2, len(names)), np.int64)
    if clock == "timestamps":
        first[places] = last[places] = starts
    np.minimum.at(first, places, starts)
    np.maximum.at(last, places, ends)
    return Axis(names, first, last, clock)


def _groups(
    table: Table, kind: Kind | None
) -> Iterator[tuple[dict[str, str], NDArray, dict[str, NDArray]]]:
    """Each track's label and origin, its rows, and their attributes."""
    others = _other_columns(table)
    classes = {} if kind == "protocol" else _class_columns(table, others)
    attributes = {attribute_name(c): values for c, values in others.items() if c not in classes}
    if kind == "protocol":
        labels = table.columns.get("label", [UNLABELLED] * len(table.lines))
        yield {}, np.arange(len(labels)), {"label": np.array(labels, object), **attributes}
        return
    if SCORE in table.columns and any(cell.lower() not in MISSING for cell in table.columns[SCORE]):
        attributes = {SCORE: np.array(table.numbers(SCORE)), **attributes}
    roles = [role for role in GROUPING if any(table.columns.get(role, []))]
    members = defaultdict(list)
    keys = zip(*(table.columns[role] for role in roles), strict=True)
    for row, key in enumerate(keys if roles else [()] * len(table.lines)):
        members[key].append(row)
    if len(members) * max(1, len(classes)) > MAX_TRACKS:
        raise VizbenchError(
            f"{table.name} has more than {MAX_TRACKS:,} classes. "
            "If its labels are free text, open it with --protocol."
        )
    for key, listed in sorted(members.items()):
        group = {role: cell for role, cell in zip(roles, key, strict=True) if cell}
        rows = np.array(listed)
        own = {name: values[rows] for name, values in attributes.items()}
        for column, scores in classes.items():
            labelled = group | {"label": table.titles[column]}
            scored = ~np.isnan(scores[rows])
            kept = {name: values[scored] for name, values in own.items()}
            yield labelled, rows[scored], {SCORE: scores[rows][scored], **kept}
        if not classes:
            yield group, rows, own


def _other_columns(table: Table) -> dict[str, NDArray]:
    return {
        column: values_of(table, column)
        for column in table.columns
        if column not in ROLES and any(table.columns[column])
    }


def _class_columns(table: Table, others: dict[str, NDArray]) -> dict[str, NDArray]:
    """In a table with neither labels nor scores, the columns that stay within 0 to 1."""
    from_raven = table.columns.keys() >= {"selection", "view"}
    if from_raven or {"label", SCORE} & table.columns.keys():
        return {}
    return {
        column: values
        for column, values in others.items()
        if may_hold_classes(table, column)
        and values.dtype != object
        and 0 <= np.nanmin(values) <= np.nanmax(values) <= 1
    }


def _check_protocol(table: Table, starts: Ticks, ends: Ticks) -> None:
    order = np.lexsort([ends, starts])
    order = order[(ends > starts)[order]]
    if len(clashes := np.flatnonzero(starts[order][1:] < ends[order][:-1])):
        one, other = (table.lines[row] for row in order[clashes[0] : clashes[0] + 2])
        raise VizbenchError(
            f"{table.name}: lines {one} and {other} overlap, which a protocol's steps cannot. "
            "Correct them, or open the file without --protocol."
        )


def _bridged(blocks: Blocks, axis: Axis, gap: float) -> Blocks:
    following = blocks.starts[1:]
    reach = np.maximum.accumulate(blocks.ends)[:-1]
    close = (following > reach) & (following - reach <= to_ticks(gap))
    close &= np.diff(axis.recording_at(blocks.starts)) == 0
    ends = blocks.ends.copy()
    # The block that reaches furthest is the one to lengthen; it need not be the last to start.
    ends[np.searchsorted(reach, reach[close])] = following[close]
    return Blocks.tidied(blocks.starts, ends, blocks.attributes)


def with_durations(axis: Axis, durations: PathLike | float) -> Axis:
    """The axis with its recordings' true lengths: one number for all, or a table of them."""
    if isinstance(durations, int | float):
        if not durations > 0:
            raise VizbenchError(f"--durations must be above 0, not {durations:g}.")
        return replace(axis, ends=axis.starts + to_ticks(durations))
    table = read_columns(durations)
    for column in ("recording", "duration"):
        if column not in table.columns:
            raise missing_column(table, column, "Durations need a recording and a duration")
    lengths: dict[str, int] = {}
    ticks = read_times(table, ["duration"])[0][0].tolist()
    for row, (name, length) in enumerate(zip(table.columns["recording"], ticks, strict=True)):
        if length < 0 or lengths.setdefault(name, length) != length:
            raise table.mistake(row, f"{name} needs one duration, and not a negative one.")
    if axis.names == (UNNAMED,) and len(lengths) == 1:
        axis = replace(axis, names=tuple(lengths))
    if absent := [name or "an unnamed recording" for name in axis.names if name not in lengths]:
        raise VizbenchError(f"{table.name} gives no duration for {first_few(absent, 3)}. Add it.")
    names = tuple(sorted(lengths))
    known = dict(zip(axis.names, axis.starts.tolist(), strict=True))
    starts = np.array([known.get(name, 0) for name in names], np.int64)
    return Axis(names, starts, starts + np.array([lengths[n] for n in names], np.int64), axis.clock)
