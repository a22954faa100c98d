"""Which category holds the largest value, and which has the largest mean (after Tseng et al.)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

import numpy as np

from vizbench.core.frames import DataTable, Frame
from vizbench.core.streams import Bits, bits_from, keyed_bits, normals, permutation, uniforms
from vizbench.core.task import Parameters, Slot, Task
from vizbench.execution.progress import note
from vizbench.tasks import tabular
from vizbench.tasks.spans import Span, pick
from vizbench.tasks.tabular import FULL_SCALE, Numbers, UserData

SPREAD = 10.0
FEWEST_IN_CATEGORY = 15
SUBSETS_TRIED = 20

Summary = Callable[[Sequence[float]], float]
Cloud = Callable[[Bits, int, int, int], tuple[Numbers, Numbers]]
"""From the numbers of categories and points and the gap, the values and the other numbers.

Both have a row per category, the winner's first.
"""


def find_maximum(categories: int = 4, points: Span = "3-8", gap: Span = "2-20") -> Task:
    """Which category has the largest single value?"""
    question = "Which {} has the item with the largest {}?"
    task = _Groups(question, max, _peaked).task(categories, points, gap)
    return replace(task, sensitive_to="the channels of value and category, the palette")


def compare_means(categories: int = 3, points: Span = "10-20", gap: Span = "2-20") -> Task:
    """Which category has the largest mean?"""
    question = "Which {} has the largest mean {}?"
    task = _Groups(question, fmean, _clustered).task(categories, points, gap)
    return replace(task, sensitive_to="how categories are told apart, the palette, overlap")


def _peaked(bits: Bits, n_categories: int, n_points: int, gap: int) -> tuple[Numbers, Numbers]:
    (top,) = uniforms(bits, 1, 70.0, FULL_SCALE - 2)
    values = uniforms(bits, n_categories * n_points, 2.0, top - gap).reshape(-1, n_points)
    values[0, 0], values[1, 0] = top, top - gap
    return values, uniforms(bits, values.size, 2.0, FULL_SCALE - 2).reshape(values.shape)


def _clustered(bits: Bits, n_categories: int, n_points: int, gap: int) -> tuple[Numbers, Numbers]:
    (second,) = uniforms(bits, 1, 45 - gap / 2, 60 - gap / 2)
    means = [second + gap, second, *uniforms(bits, n_categories - 2, max(second - 15, 20), second)]
    values, others = [], []
    for mean, centre in zip(means, uniforms(bits, n_categories, 25.0, 75.0), strict=True):
        noise = SPREAD * normals(bits, n_points)
        values.append(mean + noise - fmean(noise))
        others.append(centre + SPREAD * normals(bits, n_points))
    return np.array(values), np.array(others)


@dataclass(frozen=True)
class _Groups:
    """A question about which category has the largest `summary` of its values."""

    question: str
    summary: Summary
    cloud: Cloud

    def task(self, categories: int, points: Span, gap: Span) -> Task:
        tabular.counts("categories", f"{categories}-{categories}", 2, len(tabular.CATEGORIES))
        sizes = tabular.counts("points", points, 1, tabular.MOST_ROWS // categories)
        gaps, names = tabular.counts("gap", gap, 1, 50), tabular.CATEGORIES[:categories].tolist()

        def sample(rng: np.random.Generator, label: str) -> DataTable:
            bits = bits_from(rng)
            n_points = pick(bits, sizes)
            values, others = self.cloud(bits, categories, n_points, pick(bits, gaps))
            table = tabular.made_up(values.ravel(), others.ravel(), None)
            return _named(bits, table, "category", names, label)

        task = Task(
            question=self.question.format("category", "value"),
            labels=names,
            sample=sample,
            answer=self.winner,
            parameters=partial(self.describe, extent=FULL_SCALE),
            techniques=("points", "points:x=category", "points:shape=category", "bars"),
            from_data=lambda data: self.on_data(task, _with_categories(data, names), sizes, gaps),
            model="glance",
            technique_options=tabular.chart_options(),
        )
        return task

    def on_data(self, task: Task, data: UserData, sizes: range, gaps: range) -> Task:
        category = str(data.roles.category)
        names, of_row = _commonest(data, task.answers.n_strata), data.table[category]
        pools = {
            split: [rows[of_row[rows] == name] for name in names]
            for split, rows in data.splits(of_row.astype(str)).items()
        }
        sizes = tabular.shown_at_most(sizes, min(len(rows) for p in pools.values() for rows in p))
        extent = float(np.ptp(data.values))

        def sample(rng: np.random.Generator, label: str, slot: Slot) -> DataTable:
            bits = bits_from(rng)
            n_points, wanted = pick(bits, sizes), pick(bits, gaps) * extent / 100
            tried = []
            for _ in range(SUBSETS_TRIED):
                groups = [tabular.some_of(bits, rows, n_points) for rows in pools[slot.split]]
                ranked = sorted(
                    ((self.summary(data.values[g].tolist()), g.tolist()) for g in groups),
                    reverse=True,
                )
                lead = ranked[0][0] - ranked[1][0]
                tried.append((lead == 0, abs(lead - wanted), [rows for _, rows in ranked]))
            return _named(bits, data.table.take(np.ravel(min(tried)[2])), category, names, label)

        return replace(
            task,
            question=self.question.format(category, data.roles.value),
            labels=names,
            sample=sample,
            parameters=partial(self.describe, extent=extent),
            technique_options=tabular.chart_options(data),
        )

    def ranked(self, frame: Frame) -> list[tuple[float, str]]:
        table = DataTable.of(frame)
        values, categories = tabular.numbers_of(table), table[table.names_of("UO")[0]]
        found = [(self.summary(values[categories == c].tolist()), c) for c in set(categories)]
        return sorted(found, reverse=True)

    def winner(self, frame: Frame) -> str:
        first, second, *_ = self.ranked(frame)
        return "" if np.isclose(first[0], second[0], 1e-12, 0) else first[1]  # a tie is no label

    def describe(self, table: DataTable, extent: float) -> Parameters:
        first, second, *_ = self.ranked(table)
        return {"n_rows": table.n_rows, "gap": round(100 * (first[0] - second[0]) / extent, 1)}


def _named(bits: Bits, table: DataTable, column: str, names: list[str], label: str) -> DataTable:
    """Call the first of the equally long groups of rows `label`, and deal out the other names.

    A user's names are dealt too, or knowing the data would answer the question without a look.
    """
    others = np.array([name for name in names if name != label])
    dealt = np.repeat([label, *others[permutation(bits, len(others))]], table.n_rows // len(names))
    shuffled = permutation(bits, table.n_rows)
    order = shuffled[np.argsort(dealt[shuffled], kind="stable")]
    return tabular.marked(DataTable(table | {column: dealt}).take(order))


def _with_categories(data: UserData, names: list[str]) -> UserData:
    if data.roles.category:
        return data
    column = "category" + "_" * ("category" in data.table)
    note(f"{data.name} has no categories, so its rows are dealt into {len(names)} made-up ones.")
    places = permutation(keyed_bits("categories", data.seed), data.table.n_rows) % len(names)
    table = DataTable(data.table | {column: np.array(names)[places]})
    return tabular.with_roles(replace(data, table=table), category=column)


def _commonest(data: UserData, most: int) -> list[str]:
    names, counts = np.unique(data.table[str(data.roles.category)], return_counts=True)
    largest = np.argsort(-counts, kind="stable")[:most]
    kept = sorted(names[largest[counts[largest] >= FEWEST_IN_CATEGORY]].tolist())
    if len(kept) < 2:
        raise data.too_small(
            f"it needs two categories of {FEWEST_IN_CATEGORY} rows or more. Add rows, or choose "
            "another column with category=COLUMN"
        )
    if len(kept) < len(names):
        note(f"The question is about the {len(kept)} largest categories: {', '.join(kept)}.")
    return kept
