"""Whether a noisy series rises or falls."""

from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from vizbench.core.frames import DataTable, Frame, occurrences
from vizbench.core.streams import below, bits_from, normals, uniforms
from vizbench.core.task import SPLIT_TENTHS, Parameters, Slot, Task
from vizbench.tasks import tabular
from vizbench.tasks.spans import Span, pick
from vizbench.tasks.tabular import FULL_SCALE, Numbers, Rows, UserData

QUESTION = "Is the overall trend of {} over {} rising or falling?"
SHORTEST_STRETCH = 8
STRETCHES_WANTED = 10
SUBSETS_TRIED = 8


def trend(rows: Span = "12-40", change: Span = "2-25", noise: Span = "5-15") -> Task:
    """Does a series rise or fall?"""
    sizes = tabular.counts("rows", rows, 4)
    changes, noises = tabular.counts("change", change, 1, 60), tabular.counts("noise", noise, 0, 20)

    def sample(rng: np.random.Generator, label: str) -> DataTable:
        bits = bits_from(rng)
        steps = np.arange(1, pick(bits, sizes) + 1)
        _, scatter = _fit(steps.astype(float), pick(bits, noises) * normals(bits, len(steps)))
        line = pick(bits, changes) * ((steps - 1) / (len(steps) - 1) - 0.5)
        values = uniforms(bits, 1, 40.0, 60.0) + line + scatter
        table = DataTable(tabular.made_up(values, None, None) | {"time": steps})
        return _running(table, label)

    def from_data(given: UserData) -> Task:
        data = _with_time(given)
        stretches = _stretches(data, sizes[-1])

        def sample(rng: np.random.Generator, label: str, slot: Slot) -> DataTable:
            bits, supply = bits_from(rng), stretches[slot.split]
            wanted, tried = pick(bits, changes), []
            for _ in range(SUBSETS_TRIED):
                stretch = supply[below(bits, len(supply))]
                n_rows = pick(bits, tabular.shown_at_most(sizes, len(stretch)))
                kept = np.sort(tabular.some_of(bits, np.arange(len(stretch)), n_rows))
                tried.append(data.table.take(stretch[kept]))
            nearest = min(tried, key=lambda table: abs(float(_describe(table)["change"]) - wanted))
            return _running(nearest, label)

        return replace(
            task,
            question=QUESTION.format(data.roles.value, data.roles.other),
            sample=sample,
            parameters=_describe,
            technique_options=_chart_options(data, value_range=None, other=data.roles.other),
        )

    task = Task(
        question=QUESTION.format("value", "time"),
        labels=("rising", "falling"),
        sample=sample,
        answer=_direction,
        parameters=partial(_describe, extent=FULL_SCALE),
        techniques=("lines", "points", "bars", "areas"),
        sensitive_to="the mark, the range of the axis, the picture's shape",
        from_data=from_data,
        model="glance",
        technique_options=_chart_options(None, other="time"),
    )
    return task


def _chart_options(data: UserData | None, **changes: Any) -> dict[str, dict[str, object]]:
    options = tabular.chart_options(data, category="none", other_range=None, **changes)
    for chart in ("bars", "lines", "areas", "radar"):
        options[chart]["x"] = "other"
    return options


def _fit(times: Numbers, values: Numbers) -> tuple[float, Numbers]:
    """How much the least-squares line rises from the first time to the last, and the residuals."""
    times, values = (times - fmean(times)) / np.ptp(times), values - fmean(values)
    rise = fmean(times * values) / fmean(times * times)
    return rise, values - rise * times


def _direction(frame: Frame) -> str:
    table = DataTable.of(frame)
    values = tabular.numbers_of(table)
    rise, _ = _fit(tabular.numbers_of(table, 1), values)
    if abs(rise) <= 1e-9 * np.abs(values).max():
        return "level"
    return "rising" if rise > 0 else "falling"


def _describe(table: DataTable, extent: float | None = None) -> Parameters:
    values = tabular.numbers_of(table)
    rise, residuals = _fit(tabular.numbers_of(table, 1), values)
    percent = 100 / (extent or float(np.ptp(values)) or 1)
    noise = float(np.sqrt(fmean(residuals * residuals)))
    described = {"change": round(abs(rise) * percent, 1), "noise": round(noise * percent, 1)}
    return {"n_rows": table.n_rows, **described}


def _running(table: DataTable, label: str) -> DataTable:
    """The series, mirrored in time if it runs against `label`."""
    if _direction(table) != label:
        name, times = list(table.items())[1]
        table = table.take(np.arange(table.n_rows)[::-1])
        table[name] = times[0] + (times[-1] - times[::-1])
    return tabular.marked(table)


def _with_time(data: UserData) -> UserData:
    """The data with its time in the place of the other number: the row's number, if it has none."""
    if data.roles.time:
        return tabular.with_roles(data, other=data.roles.time)
    column = "row" + "_" * ("row" in data.table)
    table = DataTable(data.table | {column: np.arange(1, data.table.n_rows + 1)})
    return tabular.with_roles(replace(data, table=table), other=column)


def _stretches(data: UserData, most_shown: int) -> dict[str, list[Rows]]:
    """Each split's own stretches of time. A category's rows are a series, as are repeated times."""
    times = data.table[str(data.roles.other)]
    series = np.zeros(len(times), np.int64)
    if data.roles.category:
        series = np.unique(data.table[data.roles.category], return_inverse=True)[1]
    repeat = occurrences(series * len(times) + np.unique(times, return_inverse=True)[1])
    order = np.lexsort((times, repeat, series))
    starts = np.flatnonzero(np.diff((series * len(times) + repeat)[order])) + 1
    length = max(min(len(times) // STRETCHES_WANTED, most_shown * 3 // 2), SHORTEST_STRETCH)
    found = [
        stretch
        for rows in np.split(order, starts)
        if len(rows) >= SHORTEST_STRETCH
        for stretch in np.array_split(rows, max(len(rows) // length, 1))
    ]
    if len(found) < len(SPLIT_TENTHS):
        raise data.too_small(
            f"it needs three series or stretches of {SHORTEST_STRETCH} different times. Add rows, "
            "or choose other columns with time=COLUMN and category=COLUMN"
        )
    homes = tabular.dealt_splits(np.zeros(len(found)), data.seed)
    return {s: [found[place] for place in np.flatnonzero(homes == s)] for s in SPLIT_TENTHS}
