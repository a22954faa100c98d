"""The table given with --data, and which of its columns play which part."""

import hashlib
import os
import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.frames import MARK, DataTable, Frame, is_frame
from vizbench.core.paths import portable_path
from vizbench.core.specs import join_spec, split_spec
from vizbench.execution.progress import note
from vizbench.files.tables import Table
from vizbench.files.typed_tables import first_slip, is_mostly_numbers, read_typed_table
from vizbench.store.columns import fields_of
from vizbench.store.dataset_manifest import GraphSource
from vizbench.store.digests import content_bytes
from vizbench.tasks.tabular import Roles, UserData, with_roles

DataLike = PathLike | Frame
FEWEST_ROWS = 30
MANY_VALUES = 20
ROLE_KINDS = {"value": "iuf", "other": "iuf", "category": "biufUO", "time": "iufM"}
WANTED = {"time": "numbers or dates such as 2024-01-31", "category": "text or numbers"}
TIME_NAME = re.compile(r"year|time|date|day|week|month|step|epoch", re.IGNORECASE)
IDENTIFIER_NAME = re.compile(r"(.*[\W_])?id|index|unnamed.*", re.IGNORECASE)


def read_data(source: DataLike, seed: int) -> tuple[UserData, GraphSource]:
    """Read `cars.csv`, `cars.csv:value=mpg,other=weight,category=origin` or a data frame."""
    text: Table | None = None
    asked: dict[str, str] = {}
    if is_frame(source):
        name = file = "data-frame"
        table = DataTable.of(source)
    else:
        path, asked = _split_source(os.fspath(source))
        name, file = path.name, portable_path(path)
        table, text = read_typed_table(path)
    if MARK in table:
        note(f"The column {MARK} of {name} is called {MARK}_, as {MARK} names the marked rows.")
        table = DataTable({f"{n}_" if n == MARK else n: values for n, values in table.items()})
        asked = {role: f"{MARK}_" if n == MARK else n for role, n in asked.items()}
    roles = _roles(name, table, asked, text)
    table = _complete_rows(name, table, roles)
    if text and roles.category:
        text.mention_lookalikes(table[roles.category].tolist(), "categories")
    playing = {role: column for role, column in asdict(roles).items() if column}
    choice = ",".join(f"{role}={column}" for role, column in playing.items())
    note(
        f"Taking {name}:{choice}. Give --data in that form to choose other columns. The dataset "
        "holds every column of the rows that it shows."
    )
    data = with_roles(UserData(name, table, roles, seed))
    digest = hashlib.sha256(repr(playing).encode() + content_bytes(fields_of(data.table)))
    return data, GraphSource(file=join_spec(file, asked), digest=digest.hexdigest())


def _split_source(source: str) -> tuple[Path, dict[str, str]]:
    match = re.fullmatch(r"(.+?):(\w+=.*)", source)
    if match is None or Path(source).is_file():
        return Path(source).expanduser(), {}
    return Path(match[1]).expanduser(), split_spec(f"roles:{match[2]}")[1]


def _roles(name: str, table: DataTable, asked: dict[str, str], text: Table | None) -> Roles:
    chosen: dict[str, str | None] = {}
    for role, title in asked.items():
        if role not in ROLE_KINDS:
            raise unknown("role of a column", role, ROLE_KINDS)
        column = title if title in table else {n.lower(): n for n in table}.get(title.lower())
        if column is None and (title != "none" or role == "value"):
            raise unknown(f"column of {name}", title, table)
        if column and table[column].dtype.kind not in ROLE_KINDS[role]:
            if text and role in ("value", "other"):
                raise VizbenchError(first_slip(text, column))
            raise VizbenchError(f"{role}={title} needs a column of {WANTED.get(role, 'numbers')}.")
        if column and column in chosen.values():
            raise VizbenchError(f"{column} cannot play two parts. Choose another column as {role}.")
        chosen[role] = column
    for role, candidates in _candidates(table).items():
        chosen.setdefault(role, next((c for c in candidates if c not in chosen.values()), None))
    for column in table.names_of("UO"):
        # One slip in a column of numbers must not silently make the task about another column.
        if text and column not in asked.values() and is_mostly_numbers(table[column]):
            if "value" not in asked:
                raise VizbenchError(
                    f"{first_slip(text, column)} Correct it, or name a value=COLUMN."
                )
            note(f"{first_slip(text, column)} The column is read as text.")
    if not chosen["value"]:
        raise VizbenchError(f"{name} has no column of numbers that vary, so nothing to ask about.")
    return Roles(**chosen)  # type: ignore[arg-type]


def _candidates(table: DataTable) -> dict[str, list[str]]:
    """The columns that could play each part, the likeliest first."""
    variety = {n: len(set(table[n][_filled(table[n])].tolist())) for n in table}
    full = [n for n in table if variety[n] > 1 and _filled(table[n]).mean() >= 0.5]
    numbers = [n for n in table.names_of("iuf") if n in full]
    clocks = [n for n in numbers if TIME_NAME.fullmatch(n) and table[n].dtype.kind != "f"]
    unlikely = {n: n in clocks or bool(IDENTIFIER_NAME.fullmatch(n)) for n in numbers}
    measures = sorted(numbers, key=lambda n: (unlikely[n], variety[n] < MANY_VALUES))
    repeating = [n for n in table.names_of("bUO") if n in full and variety[n] <= table.n_rows / 8]
    return {
        "value": measures,
        "time": [n for n in table.names_of("M") if n in full] + clocks,
        "other": [n for n in measures if not unlikely[n]],
        "category": sorted(repeating, key=lambda n: variety[n] > MANY_VALUES),
    }


def _filled(values: NDArray) -> NDArray[np.bool_]:
    if values.dtype.kind in "UO":
        return np.array([bool(value and value.strip()) for value in values.tolist()], bool)
    return np.isfinite(values)


def _complete_rows(name: str, table: DataTable, roles: Roles) -> DataTable:
    """The rows in which every part is filled, with the category as text on one line."""
    playing = [column for column in asdict(roles).values() if column]
    complete = np.logical_and.reduce([_filled(table[column]) for column in playing])
    if not complete.all():
        note(f"{(~complete).sum():,} rows of {name} lack {' or '.join(playing)}, and are left out.")
    table = table.take(np.flatnonzero(complete))
    if table.n_rows < FEWEST_ROWS:
        raise VizbenchError(
            f"{name} has {table.n_rows} complete rows. It needs {FEWEST_ROWS}, so that each split "
            "has rows of its own."
        )
    if np.ptp(table[roles.value]) == 0:
        raise VizbenchError(f"{roles.value} is the same in every row. Choose another value=COLUMN.")
    if roles.category:
        cells = table[roles.category].tolist()
        texts = [f"{c:.15g}" if isinstance(c, float) else " ".join(str(c).split()) for c in cells]
        table[roles.category] = np.array(texts)
    return table
