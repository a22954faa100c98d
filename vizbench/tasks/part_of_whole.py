"""One part as a percentage of the whole (after Skau and Kosara)."""

from dataclasses import replace
from math import fsum

import numpy as np

from vizbench.core.frames import DataTable, Frame
from vizbench.core.labels import Labels
from vizbench.core.streams import below, bits_from, chosen, permutation, uniforms
from vizbench.core.task import Slot, Task
from vizbench.execution.progress import note
from vizbench.tasks import tabular
from vizbench.tasks.spans import Span, pick
from vizbench.tasks.tabular import FULL_SCALE, Numbers, UserData

QUESTION = "What percentage of the total {} is the marked part?"
SHARES = (3.0, 97.0)
SUBSETS_TRIED = 2000
CANDIDATES = 24


def part_of_whole(parts: Span = "2-5") -> Task:
    """What percentage of the whole is the marked part?"""
    sizes = tabular.counts("parts", parts, 2, len(tabular.CATEGORIES))

    def sample(rng: np.random.Generator, label: float) -> DataTable:
        bits = bits_from(rng)
        n_parts = pick(bits, sizes)
        others, place = uniforms(bits, n_parts - 1, 0.3, 1.0), below(bits, n_parts)
        shares = np.insert(others * (100 - label) / fsum(others), place, label)
        # With a total that varies, the part's own value is not the answer.
        values = shares / 100 * uniforms(bits, 1, FULL_SCALE / 2, FULL_SCALE)
        return tabular.marked(tabular.made_up(values, None, np.arange(n_parts)), place)

    def from_data(data: UserData) -> Task:
        if left_out := int((data.values <= 0).sum()):
            note(f"{left_out:,} rows whose {data.roles.value} is not above 0 cannot be parts.")
        splits = {split: rows[data.values[rows] > 0] for split, rows in data.splits().items()}
        if (supply := min(map(len, splits.values()))) < 4:
            raise data.too_small(f"it needs more rows whose {data.roles.value} is above 0")
        pools = [np.sort(data.values[rows]) for rows in splits.values()]
        shown, (low, high) = _reachable(pools, tabular.shown_at_most(sizes, supply))
        if low >= high:
            raise data.too_small(f"{data.roles.value} hardly varies. Choose another value=COLUMN")
        if shown != sizes:
            note(f"Instances have at most {shown[-1]} parts, as more would narrow the shares.")

        def sample(rng: np.random.Generator, label: float, slot: Slot) -> DataTable:
            bits, pool = bits_from(rng), splits[slot.split]
            n_parts = pick(bits, shown)  # kept through the retries, or it would tell the label
            for _ in range(SUBSETS_TRIED):
                rows = pool[chosen(bits, len(pool), min(len(pool), n_parts + CANDIDATES))]
                others, candidates = rows[: n_parts - 1], rows[n_parts - 1 :]
                values = data.values[candidates]
                misses = np.abs(100 * values / (values + fsum(data.values[others])) - label)
                if misses.min() < (high - low) / 20:
                    break
            order = permutation(bits, n_parts)
            rows = np.append(candidates[misses.argmin()], others)[order]
            return tabular.marked(data.table.take(rows), int(order.argmin()))

        return replace(
            task,
            question=QUESTION.format(data.roles.value),
            labels=Labels.percentages(Labels.real(low, high)),
            sample=sample,
            technique_options=tabular.chart_options(data, category="none"),
        )

    task = Task(
        question=QUESTION.format("value"),
        labels=Labels.percentages(Labels.real(*SHARES)),
        sample=sample,
        answer=_share,
        parameters=lambda table: {"n_parts": table.n_rows},
        techniques=("pie", "donut", "bars:stacked=true", "bars"),
        sensitive_to="angle, arc length or area; whether the whole is shown; rotation",
        from_data=from_data,
        model="glance",
        technique_options=tabular.chart_options(category="none", other="none", other_range=None),
    )
    return task


def _share(frame: Frame) -> float:
    table = DataTable.of(frame)
    values = tabular.numbers_of(table)
    return round(float(100 * values[tabular.row_marked(table, "A")] / fsum(values)), 2)


def _reachable(pools: list[Numbers], sizes: range) -> tuple[range, tuple[float, float]]:
    """The numbers of parts, and the shares that a small or large part has with each of them.

    The largest numbers are given up where they would halve the range of shares.
    """

    def shares(n_parts: int) -> tuple[float, float]:
        lows, highs = [SHARES[0]], [SHARES[1]]
        for pool in pools:
            small, smallish, largish, large = pool[np.array([1, 3, 7, 9]) * (len(pool) - 1) // 10]
            lows.append(100 * small / (small + (sizes[0] - 1) * largish))
            highs.append(100 * large / (large + (n_parts - 1) * smallish))
        return round(float(max(lows)), 1), round(float(min(highs)), 1)

    low, widest = shares(sizes[0])
    most = max([sizes[0], *(n for n in sizes if shares(n)[1] - low >= (widest - low) / 2)])
    return range(sizes[0], most + 1), shares(most)
