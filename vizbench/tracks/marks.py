"""Tables with one row for an event's start and another for its stop, as BORIS writes them."""

import re
from dataclasses import replace

from vizbench.files.tables import Table
from vizbench.tracks.columns import ROLES
from vizbench.tracks.headerless import SAMPLED_ROWS

OPENING, CLOSING, INSTANT = {"start", "begin", "onset"}, {"stop", "end", "offset"}, {"point"}
WHOSE = re.compile(r"label|recording|source|author|subject|modifier.*")
"""The columns in which an event's two rows agree."""


def paired(table: Table) -> Table:
    """With a row for each event if a column marks starts and stops, and else as it is."""
    column = _marking_column(table)
    if column is None:
        return table
    times, marks = table.columns["time"], map(str.lower, table.columns[column])
    whose = [cells for name, cells in table.columns.items() if WHOSE.fullmatch(name)]
    ends: dict[int, str] = {}
    open_rows: dict[tuple[str, ...], int] = {}
    for row, mark in enumerate(marks):
        event = tuple(cells[row] for cells in whose)
        if mark in INSTANT:
            ends[row] = times[row]
        elif mark in CLOSING and event in open_rows:
            ends[open_rows.pop(event)] = times[row]
        elif mark in CLOSING:
            raise table.mistake(row, "this stop has no start above it. Add one, or remove the row.")
        elif mark not in OPENING:
            raise table.mistake(row, f"{mark!r} is neither START, STOP nor POINT. Correct it.")
        elif open_rows.setdefault(event, row) != row:
            raise table.mistake(open_rows[event], "this event starts again before it stops.")
    if open_rows:
        raise table.mistake(min(open_rows.values()), "this event never stops. Add its stop.")
    columns = {name: cells for name, cells in table.columns.items() if name not in ("time", column)}
    columns |= {"start": times, "end": [ends.get(row, "") for row in range(len(times))]}
    titles = table.titles | dict.fromkeys(("start", "end"), table.titles.get("time", ""))
    events = replace(table, columns=columns, titles=titles)
    return events.where([row in ends for row in range(len(times))])


def _marking_column(table: Table) -> str | None:
    if "time" not in table.columns or table.columns.keys() & {"end", "duration"}:
        return None
    marks = OPENING | CLOSING | INSTANT
    for column, cells in table.columns.items():
        # Most, so that a slip in one cell is named by its line.
        top = cells[:SAMPLED_ROWS]
        if column not in ROLES and 2 * sum(cell.lower() in marks for cell in top) > len(top):
            return column
    return None
