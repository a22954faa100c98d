"""Reading one marked value, and comparing two (after Kim and Heer)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from vizbench.core.frames import DataTable, Frame
from vizbench.core.labels import REAL_STRATA, Labels
from vizbench.core.streams import Bits, below, between, bits_from, permutation, uniforms
from vizbench.core.task import SPLIT_TENTHS, Parameters, Slot, Task
from vizbench.tasks import tabular
from vizbench.tasks.spans import Span, pick
from vizbench.tasks.tabular import FULL_SCALE, Numbers, UserData

MARKED_RANGE = (5.0, 95.0)
TECHNIQUES = ("points", "points:size=value", "points:color=value", "bars")
SENSITIVE_TO = "the channel that shows the value, axes and legends, clutter"
READ = "What is the {} of the item marked A?"
COMPARE = "Which of the two marked items has the larger {}?"


def read_value(rows: Span = "8-20", categories: Span = "3-5") -> Task:
    """What is the marked item's value?"""
    sizes, kinds = _checked(rows, categories)

    def sample(rng: np.random.Generator, label: float) -> DataTable:
        return _made_up(bits_from(rng), sizes, kinds, [label])

    def from_data(data: UserData) -> Task:
        labels = _reachable_labels(data)
        strata = [labels.stratum(value) for value in data.values.tolist()]
        supply = _Supply(data, sizes, np.array([-1 if s is None else s for s in strata]))

        def sample(rng: np.random.Generator, label: float, slot: Slot) -> DataTable:
            return supply.showing(bits_from(rng), slot.split, [label])

        return replace(
            task,
            question=READ.format(data.roles.value),
            labels=labels,
            sample=sample,
            technique_options=tabular.chart_options(data),
        )

    task = Task(
        question=READ.format("value"),
        labels=Labels.real(*MARKED_RANGE),
        sample=sample,
        answer=lambda table: _marked_values(table, "A")[0],
        parameters=lambda table: {"n_rows": table.n_rows},
        techniques=TECHNIQUES,
        sensitive_to=SENSITIVE_TO,
        from_data=from_data,
        model="glance",
        technique_options=tabular.chart_options(),
    )
    return task


def compare_values(rows: Span = "8-20", categories: Span = "3-5", gap: Span = "2-30") -> Task:
    """Which of two marked items has the larger value?"""
    sizes, kinds = _checked(rows, categories)
    gaps = tabular.counts("gap", gap, 1, 90)

    def sample(rng: np.random.Generator, label: str) -> DataTable:
        bits = bits_from(rng)
        apart = pick(bits, gaps)
        (low,) = uniforms(bits, 1, MARKED_RANGE[0], MARKED_RANGE[1] - apart)
        return _made_up(bits, sizes, kinds, _larger_as(label, low, low + apart))

    def from_data(data: UserData) -> Task:
        supply, extent = _Supply(data, sizes, None), float(np.ptp(data.values))

        def sample(rng: np.random.Generator, label: str, slot: Slot) -> DataTable:
            bits, known = bits_from(rng), supply.values[slot.split]
            apart = pick(bits, gaps) * extent / 100
            low = max(min(known[below(bits, len(known))], known[-1] - apart), known[0])
            high = max(low + apart, known[known.searchsorted(low, "right") % len(known)])
            return supply.showing(bits, slot.split, [low, high], reverse=label == "A")

        return replace(
            task,
            question=COMPARE.format(data.roles.value),
            sample=sample,
            parameters=partial(_describe_pair, extent=extent),
            technique_options=tabular.chart_options(data),
        )

    task = Task(
        question=COMPARE.format("value"),
        labels=("A", "B"),
        sample=sample,
        answer=_larger,
        parameters=partial(_describe_pair, extent=FULL_SCALE),
        techniques=TECHNIQUES,
        sensitive_to=SENSITIVE_TO,
        from_data=from_data,
        technique_options=tabular.chart_options(),
    )
    return task


def _checked(rows: Span, categories: Span) -> tuple[range, range]:
    kinds = tabular.counts("categories", categories, 1, len(tabular.CATEGORIES))
    return tabular.counts("rows", rows, max(kinds[-1], 2)), kinds


def _larger_as(label: str, low: float, high: float) -> list[float]:
    return [high, low] if label == "A" else [low, high]


def _marked_values(frame: Frame, letters: str) -> list[float]:
    table = DataTable.of(frame)
    return [tabular.numbers_of(table)[tabular.row_marked(table, letter)] for letter in letters]


def _larger(frame: Frame) -> str:
    a, b = _marked_values(frame, "AB")
    return "tie" if a == b else "A" if a > b else "B"


def _describe_pair(table: DataTable, extent: float) -> Parameters:
    a, b = _marked_values(table, "AB")
    return {"n_rows": table.n_rows, "gap": round(float(100 * abs(a - b) / extent), 1)}


def _made_up(bits: Bits, sizes: range, kinds: range, shown: Sequence[float]) -> DataTable:
    """Rows in equally large categories. Some are marked, and have the values `shown`."""
    n_rows, n_categories = pick(bits, sizes), pick(bits, kinds)
    values, others = (uniforms(bits, n_rows, 2.0, FULL_SCALE - 2) for _ in range(2))
    places = permutation(bits, n_rows)[: len(shown)]
    values[places] = shown
    table = tabular.made_up(values, others, np.arange(n_rows) * n_categories // n_rows)
    return tabular.marked(table, *places)


class _Supply:
    """A user's rows by split, in order of value."""

    def __init__(self, data: UserData, sizes: range, kinds: np.ndarray | None) -> None:
        self.table = data.table
        self.rows = {
            split: rows[np.argsort(data.values[rows], kind="stable")]
            for split, rows in data.splits(kinds).items()
        }
        self.values = {split: data.values[rows] for split, rows in self.rows.items()}
        self.sizes = tabular.shown_at_most(sizes, min(map(len, self.rows.values())))

    def showing(
        self, bits: Bits, split: str, wanted: Sequence[float], reverse: bool = False
    ) -> DataTable:
        """Random rows, and marked among them those whose values are nearest to the `wanted`."""
        nearest = [_nearest(bits, self.values[split], value) for value in wanted]
        n_rows = pick(bits, self.sizes)
        others = tabular.some_of(bits, self.rows[split], n_rows).tolist()
        shown = self.rows[split][nearest].tolist()
        rows = np.array([*shown, *(row for row in others if row not in shown)][:n_rows])
        order = permutation(bits, n_rows)
        places = np.argsort(order)[: len(wanted)]
        return tabular.marked(self.table.take(rows[order]), *places[:: -1 if reverse else 1])


def _nearest(bits: Bits, ordered: Numbers, value: float) -> int:
    """The place of the nearest value, or of any one of several equal ones."""
    after = int(ordered.searchsorted(value))
    around = ordered[max(after - 1, 0) : after + 1]
    best = around[np.abs(around - value).argmin()]
    return between(bits, ordered.searchsorted(best), ordered.searchsorted(best, "right") - 1)


def _reachable_labels(data: UserData) -> Labels:
    """The range with most rows in which each of ten equal bands, or of fewer, serves all splits."""
    enough, ordered = len(SPLIT_TENTHS), np.sort(data.values)
    found, frequencies = np.unique(ordered, return_counts=True)
    common = found[frequencies >= enough]
    if len(found) <= 2 * REAL_STRATA and len(common) > 1 and (found == found.round()).all():
        return Labels.of(common.astype(int).tolist())
    ends = np.linspace(0, len(ordered) - 1, 41).astype(int)
    # A band that rests on a few far outliers would show the same rows over and over.
    plenty = max(len(ordered) // 100, enough)
    widest_first = sorted(combinations(ends, 2), key=lambda pair: pair[0] - pair[1])
    for n_bands, fewest in ((REAL_STRATA, plenty), (5, plenty), (5, enough), (3, enough)):
        for first, last in widest_first:
            low, high = float(ordered[first]), float(ordered[last])
            if low < high and (n_bands == 3 or last - first > len(ordered) / 2):
                shares = (ordered[first : last + 1] - low) / (high - low)
                bands = np.minimum((shares * n_bands).astype(int), n_bands - 1)
                if np.bincount(bands).min() >= fewest:
                    edges = np.linspace(low, high, n_bands + 1)
                    return Labels(kind="real", values=tuple(edges.tolist()))
    raise data.too_small(
        f"{data.roles.value} has too few different values for balanced answers. Add rows, or "
        "choose another column with value=COLUMN"
    )
