"""The columns of annotation files without a header: Audacity's, sed_eval's and ELAN's."""

import math
import re
from dataclasses import replace

from vizbench.core.errors import VizbenchError
from vizbench.files.delimited import is_placeholder
from vizbench.files.tables import Named, Table, titles_in
from vizbench.tracks.times import is_time, seconds_in

# W is a column of words and T one of times.
USUAL = re.compile(r"(?P<recording>W?)W?(?P<start>T)(?P<end>T)((?P<label>W)((?P<score>T)|W*))?")
ELAN_SPELLINGS = 4
"""Of each time: h:mm:ss.f, seconds, milliseconds and frames, in that order."""
SAMPLED_ROWS = 200


def named_by_place(table: Table, named: Named) -> Table:
    """The numbered columns under their roles. Those that `named` gives by number come first."""
    # Audacity puts a label's frequencies on a row of their own, behind a backslash.
    table = table.where([cell != "\\" for cell in table.columns["1"]])
    first = [cells[0] for cells in table.columns.values() if cells]
    # Two columns that start with 0 and 1 are more likely an event than a header.
    if is_placeholder(first) and first != ["0", "1"]:
        kept = dict(list(table.columns.items())[not first[0] :])  # pandas' row numbers
        table = replace(table, columns=kept).where([row > 0 for row in range(len(table.lines))])
    given = {
        role: table.columns[title]
        for role, titles in named.items()
        for title in titles_in(titles)
        if title in table.columns
    }
    if given.keys() & {"start", "time"}:
        return replace(table, columns=given)
    found = _from_elan(table) or _usual(table)
    return replace(found, columns=found.columns | given).where(_from_first_event(found))


def _usual(table: Table) -> Table:
    columns = [cells for cells in table.columns.values() if any(cells)]
    layout = USUAL.fullmatch("".join("T" if _mostly_times(cells) else "W" for cells in columns))
    if not layout or not any(is_time(cells[0]) or not cells[0] for cells in columns):
        first = ", ".join(cells[0] for cells in columns)[:80]
        raise VizbenchError(
            f"{table.name} needs a header with the columns start and end, and if it has them "
            f"label, score and recording; its first line holds {first!r}. Or name them by title "
            "or number, as in --column start=2."
        )
    roles = (role for role, kind in layout.groupdict().items() if kind)
    return replace(table, columns={role: columns[layout.start(role)] for role in roles})


def _from_first_event(table: Table) -> list[bool]:
    """Lines above the first event are titles, unless they name a recording without events."""
    first = next(row for row, cell in enumerate(table.columns["end"]) if cell)
    return [row >= first or "recording" in table.columns for row in range(len(table.lines))]


def _mostly_times(cells: list[str]) -> bool:
    """Not all, so that a slip in one cell is later named by its line."""
    sample = [cell for cell in cells[:SAMPLED_ROWS] if cell]
    return 2 * sum(map(is_time, sample)) >= len(sample) > 0


def _from_elan(table: Table) -> Table | None:
    """ELAN writes tier, participant, begin, end, maybe the duration, annotation and maybe file.

    Each time comes in one or more spellings. A reading counts only if they all agree.
    """
    columns = list(table.columns.values())
    start = next((at for at, cells in enumerate(columns) if _mostly_times(cells)), len(columns))
    for spellings in range(ELAN_SPELLINGS, 0, -1):
        for count in (3, 2):
            stop = start + count * spellings
            times = [columns[at : at + spellings] for at in range(start, stop, spellings)]
            if start > 2 or stop >= len(columns) or not _agree(times):
                continue
            # Two plain times are ELAN's only between a blank participant and words.
            is_marked = start == 2 and not any(columns[1]) and not _mostly_times(columns[stop])
            if count * spellings == 2 and not is_marked:
                continue
            found = {"start": times[0][0], "end": times[1][0], "label": columns[stop]}
            if start:
                is_tier = not re.search(r"\.\w{3,4}$", columns[0][-1])
                found["source" if is_tier else "recording"] = columns[0]
            files = (cells for cells in columns[stop + 1 :] if cells[-1].endswith(".eaf"))
            if recordings := next(files, None):
                found["recording"] = recordings
            # Its seconds always have a fraction.
            in_ms = start == 2 and all(map(str.isdigit, filter(None, found["end"])))
            titles = {"start": "start (ms)", "end": "end (ms)"} if in_ms else {}
            return replace(table, columns=found, titles=titles)
    return None


def _agree(times: list[list[list[str]]]) -> bool:
    """Whether each time's second spelling repeats its first, and the duration fits."""
    rows = [row for row, cell in enumerate(times[1][0][:SAMPLED_ROWS]) if cell]
    for row in rows:
        values = [[seconds_in(cells[row]) for cells in time[:2]] for time in times]
        for first, *others in values:
            if not all(_close(first, other) or _close(first, other / 1000) for other in others):
                return False
        begin, end, *duration = (time[0] for time in values)
        if math.isnan(end - begin) or not all(_close(end - begin, span) for span in duration):
            return False
    return bool(rows)


def _close(a: float, b: float) -> bool:
    return abs(a - b) < 0.002
