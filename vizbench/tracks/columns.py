"""Telling what the columns of an annotation file are."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.execution.progress import note
from vizbench.files.tables import BLANKS, Table, read_roles
from vizbench.tracks.times import NUMERAL, is_time

UNIT = r"[(\[]?(in)?(s|secs?|seconds|ms|msecs?|millis|milliseconds|mins?|minutes|utc)?[)\]]?"
TIME = rf"(time|timestamp|datetime|date)?({UNIT}|ssmsec|hh:mm:ss(ms)?)"
ROLES = {
    "start": [f"(event)?(start|onset|begin){TIME}", "from|tmin|tstart|t0"],
    "end": [f"(event)?(end|offset|stop|finish){TIME}", "to|tmax|tend|t1"],
    "time": [f"(time|timestamp|datetime){UNIT}", "t|seconds"],
    "duration": [f"(duration|length){TIME}"],
    "label": [
        "(event|class)?label",
        "class(name)?|activity|behaviou?r|annotation|category",
        "event(type|name)?|species",
    ],
    "prediction": ["prediction|predicted(label|class)?|ypred"],
    "score": [r"\W*score\W*", "probability|proba?|confidence|conf"],
    "recording": [
        "recording(id|name)?",
        "(audio|video|begin)?file(name|id|path)?",
        "observationid|(clip|video|session)(id|name)?",
        "(subject|participant|patient|trial)(id)?",
    ],
    "source": ["classifier|model|track|tier"],
    "author": ["author|annotator|rater"],
    "version": ["version"],
}
TELLING = ("start", "end", "time", "duration")
TOTAL = re.compile(r"(grand )?total:?", re.IGNORECASE)
MISSING = BLANKS | {"none", "-"}
# W is a column of words and T one of times, as in Audacity's and sed_eval's files.
HEADERLESS = re.compile(
    r"(?P<recording>W?)W?(?P<start>T)(?P<end>T)((?P<label>W)((?P<score>T)|W*))?"
)


def read_columns(path: PathLike, predictions: bool = False) -> Table:
    """The file's table, with its columns under the names in `ROLES` where they have a role.

    A table with both a label and a prediction column gives the one that is asked for.
    """
    table = read_roles(path, ROLES, TELLING)
    table = _without_total(table if table.titles else _named_by_layout(table))
    if "prediction" in table.columns and (predictions or "label" not in table.columns):
        table.columns["label"] = table.columns["prediction"]
    for role in {"label", "recording"} & table.columns.keys():
        # macOS spells accents in two code points where other systems use one.
        composed = {cell: unicodedata.normalize("NFC", cell) for cell in set(table.columns[role])}
        table.columns[role] = [composed[cell] for cell in table.columns[role]]
    return table


def _without_total(table: Table) -> Table:
    last = {column: cells[-1] for column, cells in table.columns.items() if cells}
    words = [cell for cell in last.values() if cell and not is_time(cell)]
    is_total = len(words) == 1 and TOTAL.fullmatch(words[0])
    if is_total and sum(cells.count(words[0]) for cells in table.columns.values()) == 1:
        note(f"{table.place(-1)}: the row of totals is skipped.")
        return table.where([line != table.lines[-1] for line in table.lines])
    return table


def _named_by_layout(table: Table) -> Table:
    if not table.lines:
        raise VizbenchError(f"{table.name} is empty. With no events, it still needs a header.")
    # Audacity puts a label's frequencies on a row of their own, behind a backslash.
    table = table.where([cell != "\\" for cell in table.columns["1"]])
    columns = [cells for cells in table.columns.values() if any(cells)]
    shape = "".join("T" if _mostly_times(cells) else "W" for cells in columns)
    layout = HEADERLESS.fullmatch(shape)
    if not layout or not any(is_time(cells[0]) or not cells[0] for cells in columns):
        first = ", ".join(cells[0] for cells in columns)[:80]
        raise VizbenchError(
            f"{table.name} needs a header with the columns start and end, and if it has them "
            f"label, score and recording; its first line holds {first!r}."
        )
    named = {role: columns[layout.start(role)] for role, kind in layout.groupdict().items() if kind}
    first_event = next(row for row, cell in enumerate(named["end"]) if cell)
    # Lines above the first event are titles, unless they name a recording without events.
    keep = [row >= first_event or "recording" in named for row in range(len(table.lines))]
    return replace(table, columns=named).where(keep)


def _mostly_times(cells: list[str]) -> bool:
    """Not all, so that a slip in one cell is later named by its line."""
    sample = [cell for cell in cells[:200] if cell]
    return 2 * sum(map(is_time, sample)) >= len(sample) > 0


def missing_column(table: Table, column: str, fix: str) -> VizbenchError:
    found = first_few(list(table.titles.values() or table.columns), 8)
    return VizbenchError(f"{table.name} has no column {column!r}, only {found}. {fix}.")


def filled(table: Table, column: str) -> list[bool]:
    return [cell.lower() not in MISSING for cell in table.columns[column]]


def values_of(table: Table, column: str) -> NDArray:
    """Floats, with NaN for blanks, if all else in the column is a number. Otherwise its text."""
    cells = table.columns[column]
    written = [cell for cell in set(cells) if cell.lower() not in MISSING]
    if not written or not all(map(NUMERAL.fullmatch, written)):
        return np.array(cells, object)
    present = filled(table, column)
    alone = replace(table, columns={column: cells})
    values = np.full(len(cells), np.nan)
    try:
        values[present] = (alone if all(present) else alone.where(present)).numbers(column)
    except VizbenchError:  # say 1.2.3, or 1,234: a side column must not cost the whole file
        return np.array(cells, object)
    return values


def attribute_name(title: str) -> str:
    name = re.sub(r"\W+", "_", title.lower()).strip("_") or "column"
    return f"other_{name}" if name in ROLES else name


def other_recording_columns(table: Table) -> list[str]:
    """Columns that split a recording's rows and are named like a recording column themselves."""
    names = table.columns.get("recording", [])
    return [
        table.titles[column]
        for column, cells in table.columns.items()
        if re.fullmatch("|".join(ROLES["recording"]), re.sub(r"[\W_]", "", column))
        and names
        and len(set(zip(names, cells, strict=True))) > len(set(names))
    ]
