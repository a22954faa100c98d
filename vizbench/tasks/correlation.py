"""How strongly two columns are correlated (after Harrison et al.)."""

from dataclasses import replace

import numpy as np
from numba import njit

from vizbench.core.errors import VizbenchError
from vizbench.core.frames import DataTable, Frame
from vizbench.core.labels import Labels
from vizbench.core.streams import Bits, bits_from, normals
from vizbench.core.task import Slot, Task
from vizbench.tasks import tabular
from vizbench.tasks.spans import Span, pick
from vizbench.tasks.tabular import FULL_SCALE, Numbers, UserData

QUESTION = "What is the correlation between {} and {}, from -1 to 1?"
STRONGEST = 0.98
BISECTIONS = 10
SUBSETS_TRIED = 200


def correlation(rows: Span = "50-100", low: float = -0.95, high: float = 0.95) -> Task:
    """What is the correlation between two columns?"""
    sizes = tabular.counts("rows", rows, 10)
    if not -STRONGEST <= low <= high - 0.1 <= STRONGEST - 0.1:
        raise VizbenchError(f"low and high must lie within ±{STRONGEST}, at least 0.1 apart.")

    def sample(rng: np.random.Generator, label: float) -> DataTable:
        bits = bits_from(rng)
        n_rows = pick(bits, sizes)
        value, other = (FULL_SCALE * (0.5 + 0.2 * normals(bits, n_rows)) for _ in range(2))
        return tabular.marked(tabular.made_up(value, _paired(bits, value, other, label), None))

    def from_data(data: UserData) -> Task:
        if not (other := data.roles.other):
            raise data.too_small("it needs two columns of numbers")
        splits = data.splits()
        shown = tabular.shown_at_most(sizes, min(map(len, splits.values())))
        # Skewed columns cannot reach every correlation, however they are paired.
        limits = np.array([_limits(data.values[r], data.table[other][r]) for r in splits.values()])
        ends = (
            max(low, round(0.9 * limits[:, 0].max(), 2)),
            min(high, round(0.9 * limits[:, 1].min(), 2)),
        )
        if ends[1] - ends[0] < 0.1:
            raise data.too_small(f"{data.roles.value} and {other} cannot reach those correlations")

        def sample(rng: np.random.Generator, label: float, slot: Slot) -> DataTable:
            bits = bits_from(rng)
            n_rows = pick(bits, shown)  # kept through the retries, or it would tell the label
            for _ in range(SUBSETS_TRIED):
                table = data.table.take(tabular.some_of(bits, splits[slot.split], n_rows))
                table[other] = _paired(bits, table[data.roles.value], table[other], label)
                if abs(_correlation(table) - label) < (ends[1] - ends[0]) / 20:
                    break
            return tabular.marked(table)

        return replace(
            task,
            question=QUESTION.format(data.roles.value, other),
            labels=Labels.real(*map(float, ends)),
            sample=sample,
            technique_options=_chart_options(data),
        )

    task = Task(
        question=QUESTION.format("value", "other"),
        labels=Labels.real(low, high),
        sample=sample,
        answer=_correlation,
        parameters=lambda table: {"n_rows": table.n_rows},
        techniques=("points", "parallel", "lines", "lines:sort=true", "bars:stacked=true", "radar"),
        sensitive_to="the kind of chart, the sign of the correlation, the order of the rows",
        from_data=from_data,
        model="glance",
        technique_options=_chart_options(None),
    )
    return task


def _chart_options(data: UserData | None) -> dict[str, dict[str, object]]:
    options = tabular.chart_options(data, both_ranges=True, category="none")
    for chart in ("bars", "lines", "areas", "radar", "pie", "donut"):
        options[chart]["series"] = "columns"
    return options


def _correlation(frame: Frame) -> float:
    table = DataTable.of(frame)
    return round(_pearson(tabular.numbers_of(table), tabular.numbers_of(table, 1)), 4)


def _limits(first: Numbers, second: Numbers) -> tuple[float, float]:
    first, second = np.sort(first).astype(float), np.sort(second).astype(float)
    return _pearson(first, second[::-1].copy()), _pearson(first, second)


def _paired(bits: Bits, values: Numbers, others: Numbers, aim: float) -> Numbers:
    """`others`, reordered to correlate with `values` as nearly to `aim` as a search gets.

    They take the ranks of a normal variable, as in Iman and Conover's method. So each column keeps
    its distribution, and neither tells the answer alone.
    """
    scores, noise = np.empty(len(values)), normals(bits, len(values))
    scores[np.argsort(values, kind="stable")] = np.sort(normals(bits, len(values)))
    ordered, paired, low, high = np.sort(others), others.copy(), -1.0, 1.0
    for _ in range(BISECTIONS):
        strength = (low + high) / 2
        mixed = strength * scores + np.sqrt(1 - strength * strength) * noise
        paired[np.argsort(mixed, kind="stable")] = ordered
        too_low = _pearson(values.astype(float), paired.astype(float)) < aim
        low, high = (strength, high) if too_low else (low, strength)
    return paired


@njit(cache=True)
def _pearson(first: Numbers, second: Numbers) -> float:
    """Summed in one order on every CPU, unlike NumPy's. A constant column gives NaN."""
    a, b = first - first.mean(), second - second.mean()
    scale = np.sqrt((a * a).sum() * (b * b).sum())
    return (a * b).sum() / scale if scale else np.nan
