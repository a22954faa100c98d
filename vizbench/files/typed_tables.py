"""A user's table with any columns, each as numbers, dates or text."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.frames import DataTable
from vizbench.execution.progress import note
from vizbench.files.tables import BLANKS, Table, read_any_table

SIGNS = "$€£¥% \u00a0"
TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
NUMBER_WITH_UNIT = re.compile(r"[-+−]?(?!\d+\.\d+\.\d+$)\d[\d.,]*( \S{1,4})?")
ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?)?Z?")
DATES = ("%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%b %d, %Y", "%b %d %Y")
CLOCKS = ("", " %H:%M", " %H:%M:%S")


def read_typed_table(path: PathLike) -> tuple[DataTable, Table]:
    """The columns under their titles, and the cells that they were read from."""
    text = read_any_table(path)
    last = [cells[-1] for cells in text.columns.values() if cells and cells[-1]]
    first_column = next(iter(text.columns.values()), [])
    if last and TOTAL.fullmatch(last[0]) and last[0] not in first_column[:-1]:
        note(f"{text.place(-1)} is taken for a row of totals, and left out.")
        text = text.where([line != text.lines[-1] for line in text.lines])
    return DataTable({text.titles[column]: _typed(text, column) for column in text.columns}), text


def is_mostly_numbers(texts: NDArray) -> bool:
    written = [cell.strip(SIGNS) for cell in texts[:1000].tolist() if cell]
    return sum(bool(NUMBER_WITH_UNIT.fullmatch(cell)) for cell in written) > 0.9 * len(written)


def first_slip(text: Table, title: str) -> str:
    """Why the column under this title was not read as numbers."""
    try:
        for column in (column for column in text.columns if text.titles[column] == title):
            _numbers(text, column)
    except VizbenchError as error:
        return str(error)
    return f"{text.name}: {title} is not a column of numbers."


def _typed(text: Table, column: str) -> NDArray:
    with suppress(VizbenchError):
        return _numbers(text, column)
    cells = text.columns[column]
    if (times := _times(text, column)) is not None:
        return times
    texts = [unicodedata.normalize("NFC", cell) or None for cell in cells]  # NA may be Namibia
    return np.array(texts, object if None in texts else str)


def _numbers(text: Table, column: str) -> NDArray:
    bare = [cell.strip(SIGNS) for cell in text.columns[column]]
    filled = [cell.lower() not in BLANKS for cell in bare]
    numbers = np.full(len(bare), np.nan)
    numbers[filled] = replace(text, columns={column: bare}).where(filled).numbers(column)
    whole = (numbers == numbers.round()).all() and (np.abs(numbers) < 2**53).all()
    return numbers.astype(np.int64) if whole else numbers


def _times(text: Table, column: str) -> NDArray | None:
    cells = text.columns[column]
    written = {cell for cell in cells if cell.lower() not in BLANKS}
    readings = []
    with suppress(ValueError):
        if all(map(ISO_DATE.fullmatch, written)):
            readings.append({cell: np.datetime64(cell.rstrip("Z"), "ms") for cell in written})
    for form in (date + clock for date in DATES for clock in CLOCKS):
        with suppress(ValueError):
            readings.append({c: np.datetime64(datetime.strptime(c, form), "ms") for c in written})
    if len(readings) > 1:
        note(
            f"{text.name}: in {text.titles[column]}, day and month cannot be told apart, so it is "
            "read as text. Write dates as 2024-01-31."
        )
    if len(readings) != 1:
        return None
    return np.array([readings[0].get(cell, "NaT") for cell in cells], "M8[ms]")
