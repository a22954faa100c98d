"""Reading a table's times: seconds, h:mm:ss, Unix time or dates."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note
from vizbench.files.numbers import number_in
from vizbench.files.tables import Table
from vizbench.tracks.axis import EPOCH, MAX_SECONDS, SECOND, Clock, to_ticks
from vizbench.tracks.edges import Ticks

UNIX_TIME_ABOVE = 5e8
"""Seconds. No recording lasts 15 years, so larger numbers count from 1970."""
UNITS = {r"ms|msecs?|millis(econds)?": 1e-3, r"min|mins|minutes": 60.0}
ELAPSED = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
DATE = re.compile(r"\d{1,4}([-/.])\w+\1\d{1,4}|\d{1,2} [A-Za-z]{3,} \d{4}|[A-Za-z]{3,} \d+, \d{4}")
TIME_OF_DAY = re.compile(
    r"(?:[T,\s]+(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([AP]M)?\s*(?:Z|UTC|GMT)?"
    r"(?:([-+]\d\d):?(\d\d)?)?)?",
    re.IGNORECASE,
)
DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
NUMERAL = re.compile(r"[-+−]?[.,]?\d([\d.,]|['\s](?=\d{3}))*([eE][-+]?\d+)?")


def is_time(cell: str) -> bool:
    return bool(NUMERAL.fullmatch(cell) or ELAPSED.fullmatch(cell) or _split_date(cell))


def seconds_in(cell: str) -> float:
    """A number or h:mm:ss as it stands, and NaN for anything else."""
    return number_in(_in_seconds([cell])[0])


def read_times(table: Table, columns: Sequence[str]) -> tuple[list[Ticks], Clock]:
    """Columns that are written the same way, as ticks."""
    if table.lines and _split_date(table.columns[columns[0]][0]):
        return _timestamps(table, columns), "timestamps"
    converted = {name: _in_seconds(table.columns[name]) for name in columns}
    plain = replace(table, columns=table.columns | converted)
    ticks = []
    for name in columns:
        seconds = np.array(plain.numbers(name, columns)) * _unit(table.titles.get(name, ""))
        if len(huge := np.flatnonzero(np.abs(seconds) > MAX_SECONDS)):
            raise _fault(table, name, huge[0], "is too large. Give seconds, or name the unit (ms)")
        ticks.append(to_ticks(seconds))
    if len(ticks) == 2 and _look_like_days(*ticks):
        note(f"{table.name}: times are read as seconds. If they are dates, format them as dates.")
    is_unix = table.lines and ticks[0].min() > UNIX_TIME_ABOVE * SECOND
    return ticks, "timestamps" if is_unix else "seconds"


def _look_like_days(starts: Ticks, ends: Ticks) -> bool:
    """A spreadsheet's dates, saved as plain numbers, are days since 1900."""
    plausible = (starts > 36_500 * SECOND) & (starts < 55_000 * SECOND) & (ends - starts < SECOND)
    return len(starts) > 0 and bool(plausible.all())


def _fault(table: Table, column: str, row: int, fault: str) -> VizbenchError:
    cell = table.columns[column][row]
    return table.mistake(row, f"{column} {cell!r} {fault}.")


def _unit(title: str) -> float:
    last_word = (re.findall(r"[A-Z]?[a-z]+|[A-Z]+", title) or [""])[-1].lower()
    if re.search(r"ss\.ms", title.lower()):  # ELAN's "ss.msec" is seconds with a fraction
        return 1.0
    return next((size for names, size in UNITS.items() if re.fullmatch(names, last_word)), 1.0)


def _in_seconds(cells: list[str]) -> list[str]:
    def convert(cell: str) -> str:
        if not (found := ELAPSED.fullmatch(cell)):
            return re.sub(r"(?<=\d)\s*s(ec)?$", "", cell)
        hours, minutes, seconds = (float((n or "0").replace(",", ".")) for n in found.groups())
        return f"{hours * 3600 + minutes * 60 + seconds:.9f}"

    text = "".join(cells)
    return list(map(convert, cells)) if ":" in text or "s" in text else cells


def _split_date(cell: str) -> tuple[str, re.Match[str]] | None:
    date = DATE.match(cell)
    time = date and TIME_OF_DAY.fullmatch(cell, date.end())
    return (date[0], time) if date and time else None


def _timestamps(table: Table, columns: Sequence[str]) -> list[Ticks]:
    cells = [cell for name in columns for cell in table.columns[name]]

    def fault(at: int, what: str) -> VizbenchError:
        column, row = divmod(at, len(table.lines))
        advice = "Write times like 2024-03-31 14:05:09"
        return _fault(table, columns[column], row, f"{what}. {advice}")

    try:
        moments = list(map(datetime.fromisoformat, cells))
    except ValueError:
        try:
            moments = _spelled_moments(cells)
        except _BadCell as bad:
            raise fault(*bad.args) from None
    zoned = [moment.tzinfo is not None for moment in moments]
    if (not zoned[0]) in zoned:
        raise fault(zoned.index(not zoned[0]), "and the first time do not both have a time zone")
    epoch = EPOCH.replace(tzinfo=UTC) if zoned[0] else EPOCH
    microsecond = timedelta(microseconds=1)
    micros = np.array([(moment - epoch) // microsecond for moment in moments], np.int64)
    if len(far := np.flatnonzero(np.abs(micros) > MAX_SECONDS * 10**6)):
        raise fault(far[0], "is not between 1841 and 2099")
    return np.split(micros * 1000, len(columns))


class _BadCell(Exception):
    """Holds the cell's place and its fault."""


def _spelled_moments(cells: Sequence[str]) -> list[datetime]:
    parts = []
    for at, cell in enumerate(cells):
        if not (split := _split_date(cell)):
            raise _BadCell(at, "is not a date and time, as the first one is")
        parts.append(split)
    days = _days([date for date, _ in parts])
    moments = []
    for at, (date, time) in enumerate(parts):
        hour, minute, second = (float((n or "0").replace(",", ".")) for n in time.groups()[:3])
        if hour > 24 or minute >= 60 or second >= 61:
            raise _BadCell(at, "is no time of day")
        if time[4]:
            hour = hour % 12 + 12 * (time[4].upper() == "PM")
        moment = days[date] + timedelta(hours=hour, minutes=minute, seconds=second)
        zone = datetime.strptime(time[5] + (time[6] or "00"), "%z").tzinfo if time[5] else None
        in_utc = re.search("Z|UTC|GMT", time[0], re.IGNORECASE)
        moments.append(moment.replace(tzinfo=zone or (UTC if in_utc else None)))
    return moments


def _days(dates: list[str]) -> dict[str, datetime]:
    """Read dates by the one format that fits them all."""
    readings: dict[str, dict[str, datetime]] = {form: {} for form in DATE_FORMATS}
    for date in dict.fromkeys(dates):
        for form, days in readings.items():
            with suppress(ValueError):
                days[date] = datetime.strptime(date, form)
        readings = {form: days for form, days in readings.items() if date in days}
        if not readings:
            raise _BadCell(dates.index(date), "is not a date in the form of the others")
    first, *others = readings.values()
    for date, day in first.items():
        if any(other[date] != day for other in others):
            raise _BadCell(dates.index(date), "may have its day or its month first")
    return first
