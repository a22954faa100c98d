"""Telling what the columns of an annotation file are."""

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.execution.progress import note
from vizbench.files.delimited import plain_title
from vizbench.files.tables import BLANKS, Named, Table, check_named, read_roles, titles_in
from vizbench.tracks.bundle import is_bundle
from vizbench.tracks.headerless import named_by_place
from vizbench.tracks.times import NUMERAL, is_time

UNIT = r"[(\[]?(in)?(s|secs?|seconds|ms|msecs?|millis|milliseconds|mins?|minutes|utc)?[)\]]?"
TIME = rf"(time|timestamp|datetime|date)?({UNIT}|ssmsec|hh:mm:ss(ms)?)"
CLASS_TITLES = (
    "class(name)?|activity|behaviou?r|annotation|category|species|commonname|(call|sound|song)type"
)
ROLES = {
    "start": [f"(event)?(start|onset|begin){TIME}", "from|tmin|tstart|t0"],
    "end": [f"(event)?(end|offset|stop|finish){TIME}", "to|tmax|tend|t1"],
    "time": [f"(time|timestamp|datetime){UNIT}", "t|seconds"],
    "duration": [f"(duration|length){TIME}"],
    "label": ["(event|class)?label", CLASS_TITLES, "event(type|name)?"],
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
NO_CLASS = re.compile(
    r"selection|view|channel|(begin|end)(file|path|date|clocktime|hour).*|filepath"
    r"|.*\((s|ms|hz|khz|db.*|u|bits|samples|frames)\)"
    r"|id|index|row|frame|fold|notes?|comments?|remarks?"
)
"""Titles of bookkeeping, Raven's among them, and of measurements with their unit."""


def read_columns(path: PathLike, predictions: bool = False, named: Named | None = None) -> Table:
    """The file's table, with its columns under the names in `ROLES` where they have a role.

    A table with both a label and a prediction column gives the one that is asked for. `named`
    holds the titles that the user gave for some roles.
    """
    named = named or {}
    table = read_roles(path, ROLES, TELLING, named)
    if not table.titles and not table.lines:
        if not predictions:
            raise VizbenchError(f"{table.name} is empty. With no events, it still needs a header.")
        return replace(table, columns={"start": [], "end": []})
    table = _without_total(table if table.titles else named_by_place(table, named))
    if "prediction" in table.columns and (predictions or "label" not in table.columns):
        table.columns["label"] = table.columns["prediction"]
    elif "label" in table.titles:
        table = _with_one_label(table, titles_in(named.get("label", ())))
    for role in {"label", "recording"} & table.columns.keys():
        # macOS spells accents in two code points where other systems use one.
        composed = {cell: unicodedata.normalize("NFC", cell) for cell in set(table.columns[role])}
        table.columns[role] = [composed[cell] for cell in table.columns[role]]
    return table


def check_columns(sources: Iterable[object], named: Named | None) -> None:
    """Refuse a title in `named` that none of the tables among `sources` has."""
    paths = (Path(source) for source in sources if isinstance(source, str | os.PathLike))
    tables = (path for path in paths if not path.is_dir() and not is_bundle(path))
    check_named(tables, ROLES, TELLING, named or {})


def _with_one_label(table: Table, named: list[str]) -> Table:
    """Of several columns that are titled like a class, only one may be filled."""
    chosen = plain_title(table.titles["label"])
    if chosen in map(plain_title, named) or not re.fullmatch(CLASS_TITLES, chosen):
        return table
    rivals = [
        column
        for column, title in table.titles.items()
        if re.fullmatch(CLASS_TITLES, plain_title(title)) and any(table.columns[column])
    ]
    if len({tuple(table.columns[column]) for column in rivals}) > 1:
        raise which_label(table, rivals)
    if rivals and "label" not in rivals:
        table.columns["label"] = table.columns.pop(rivals[0])
        table.titles["label"] = table.titles.pop(rivals[0])
    return table


def which_label(table: Table, candidates: list[str]) -> VizbenchError:
    titles = [table.titles[column] for column in candidates]
    return VizbenchError(
        f"Which column of {table.name} holds the classes: {first_few(titles)}? Name it, as in "
        f'--column "label={titles[0]}", or give --column label= if none does.'
    )


def may_hold_classes(table: Table, column: str) -> bool:
    return not NO_CLASS.fullmatch(plain_title(table.titles.get(column, column)))


def _without_total(table: Table) -> Table:
    last = {column: cells[-1] for column, cells in table.columns.items() if cells}
    words = [cell for cell in last.values() if cell and not is_time(cell)]
    is_total = len(words) == 1 and TOTAL.fullmatch(words[0])
    if is_total and sum(cells.count(words[0]) for cells in table.columns.values()) == 1:
        note(f"{table.place(-1)}: the row of totals is skipped.")
        return table.where([line != table.lines[-1] for line in table.lines])
    return table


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
    alone = replace(table, columns={column: cells}).where(present) if not all(present) else table
    values = np.full(len(cells), np.nan)
    try:
        values[present] = alone.numbers(column)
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
