"""What the table tasks share: their columns, made-up rows, and a user's rows by split.

In every instance the value that is asked about comes first, then the other number or the time, then
the category. So an answer can be recomputed without knowing what a user's columns are called.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError
from vizbench.core.frames import MARK, DataTable, Frame, occurrences
from vizbench.core.streams import Bits, chosen, keyed_bits, permutation
from vizbench.tasks.spans import Span, values

CHARTS = ("points", "bars", "lines", "areas", "parallel", "radar", "pie", "donut")
CATEGORIES = np.array(
    "Ash Beech Cedar Date Elm Fir Gum Hazel Ivy Juniper Kapok Lime Maple Nutmeg Oak Pine Quince "  # noqa: SIM905
    "Rowan Spruce Teak".split()
)
FULL_SCALE = 100.0
"""Made-up values lie between 0 and this."""
MOST_ROWS = 2000
SPLIT_TURNS = np.array(["test", "validation", "train", "train", "train"])
"""Held-out splits get a fifth of a user's rows each, as a tenth of a small file is too few."""

Rows = NDArray[np.int64]
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Roles:
    """Which column plays which part."""

    value: str = "value"
    other: str | None = "other"
    category: str | None = "category"
    time: str | None = None


@dataclass(frozen=True)
class UserData:
    """The table given with --data."""

    name: str
    table: DataTable
    roles: Roles
    seed: int

    @property
    def values(self) -> Numbers:
        return self.table[self.roles.value]

    def range_of(self, name: str | None) -> tuple[float, float] | None:
        if name is None or self.table[name].dtype.kind == "M":
            return None
        return float(np.nanmin(self.table[name])), float(np.nanmax(self.table[name]))

    def splits(self, kinds: NDArray | None = None) -> dict[str, Rows]:
        """Each split's own rows. Three rows of one of `kinds` are enough to reach every split."""
        kinds = np.zeros(self.table.n_rows) if kinds is None else kinds
        home = dealt_splits(kinds, self.seed)
        return {str(split): np.flatnonzero(home == split) for split in np.unique(SPLIT_TURNS)}

    def too_small(self, lack: str) -> VizbenchError:
        return VizbenchError(f"{self.name} does not suit this task: {lack}.")


def dealt_splits(kinds: NDArray, seed: int) -> NDArray[np.str_]:
    """A split for each thing, at random, in the same proportions within each kind."""
    shuffled = permutation(keyed_bits("row-splits", seed), len(kinds))
    turns = np.empty(len(kinds), np.int64)
    turns[shuffled] = occurrences(kinds[shuffled])
    return SPLIT_TURNS[turns % len(SPLIT_TURNS)]


def chart_options(
    data: UserData | None = None, both_ranges: bool = False, **changes: Any
) -> dict[str, dict[str, Any]]:
    """What every built-in chart is told: the columns, and axes that all pictures share."""
    roles = data.roles if data else Roles()
    options = {role: getattr(roles, role) or "none" for role in ("value", "other", "category")}
    for role in ("value", "other"):
        ends = data.range_of(getattr(roles, role)) if data else (0, FULL_SCALE)
        # The whole range of a skewed second column would crowd most instances into a corner.
        if ends and (role == "value" or not data or both_ranges):
            options[f"{role}_range"] = f"{ends[0]:.12g},{ends[1]:.12g}"
    options = {name: value for name, value in (options | changes).items() if value is not None}
    return {chart: dict(options) for chart in CHARTS}


def with_roles(data: UserData, **changes: str | None) -> UserData:
    """The data with these roles, its columns in the order that the answers rely on."""
    roles = replace(data.roles, **changes)  # type: ignore[arg-type]
    first = [name for name in (roles.value, roles.other, roles.category) if name]
    table = DataTable({name: data.table[name] for name in (*first, *data.table)})
    return replace(data, table=table, roles=roles)


def made_up(value: Numbers, other: Numbers | None, category: Rows | None) -> DataTable:
    table = DataTable(value=value.clip(0, FULL_SCALE).round(2))
    if other is not None:
        table["other"] = other.clip(0, FULL_SCALE).round(2)
    if category is not None:
        table["category"] = CATEGORIES[category]
    return table


def marked(table: DataTable, *rows: int) -> DataTable:
    """The table with its `mark` column, in which these rows are A, B and so on."""
    marks = np.full(table.n_rows, "")
    marks[list(rows)] = list("AB"[: len(rows)])
    return DataTable(table | {MARK: marks})


def numbers_of(frame: Frame, place: int = 0) -> Numbers:
    return list(DataTable.of(frame).values())[place].astype(np.float64)


def row_marked(table: DataTable, letter: str) -> int:
    return int(np.flatnonzero(table[MARK] == letter)[0])


def some_of(bits: Bits, rows: Rows, count: int) -> Rows:
    return rows[chosen(bits, len(rows), count)]


def shown_at_most(wanted: range, supply: int) -> range:
    """The row counts asked for, lowered so that many different instances can be had."""
    most = max(supply * 2 // 3, 2)
    return range(min(wanted[0], most), min(wanted[-1], most) + 1)


def counts(name: str, span: Span, fewest: int, most: int = MOST_ROWS) -> range:
    found = values(span)
    if found[0] < fewest or found[-1] > most:
        raise VizbenchError(f"{name}={span} must lie within {fewest}-{most}.")
    return found
