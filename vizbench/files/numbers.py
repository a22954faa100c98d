"""Numbers as people write them, with either decimal mark."""

import math
import re
from collections.abc import Iterable, Sequence

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
AMBIGUOUS_NUMBER = re.compile(r"[-+−]?[1-9]\d{0,2}[,.]\d{3}")
GROUPED_NUMBER = re.compile(r"[-+−]?\d{1,3}([,.'\s])\d{3}(\1\d{3})*(?!\1)[,.]\d+")
GROUPED_WHOLE = re.compile(r"[-+−]?[1-9]\d{0,2}(?=['\s]|[,.]\d{3}[,.])([,.'\s])\d{3}(\1\d{3})*")
ENDS_IN_FRACTION = r"[-+−]?(\d[\d{other}'\s]*)?[{mark}]\d+([eE][-+]?\d+)?"


def number_in(cell: str) -> float:
    """With its last point or comma as the decimal mark. NaN if the cell is no finite number."""
    grouped = GROUPED_NUMBER.fullmatch(cell) or GROUPED_WHOLE.fullmatch(cell)
    digits = cell.replace(grouped[1], "") if grouped else cell
    try:
        value = float(digits.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def shows_decimal_mark(mark: str, columns: Iterable[Sequence[str]]) -> bool:
    """Whether some cell, as 0,5 or 1.234,5 do for the comma, can be read in that way only."""
    fraction = re.compile(ENDS_IN_FRACTION.format(mark=mark, other=".,".replace(mark, "")))
    return any(
        fraction.fullmatch(cell) and not AMBIGUOUS_NUMBER.fullmatch(cell)
        for cells in columns
        if mark in "".join(cells)
        for cell in cells
    )


def looks_grouped(cells: Sequence[str]) -> bool:
    """Whether the column mixes whole numbers with ones like 1.200, as thousands points would.

    A program that writes 1.200 for 1.2 also writes 87.000 for 87.
    """
    wholes = [cell for cell in cells if cell.lstrip("-−").isdigit() and cell.strip("0")]
    if not wholes:
        return False
    padded = any(cell.endswith("0") and "." in cell for cell in cells)
    return padded or any(len(cell.lstrip("-−")) == 3 for cell in wholes)
