"""Where the winner changes, and the instances on which two techniques part most."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizbench.analysis.conditions import N_RANGES, Conditions
from vizbench.analysis.contests import Contest
from vizbench.analysis.intervals import ALPHA, Interval
from vizbench.analysis.results import Results
from vizbench.core.errors import VizbenchError

FEWEST_ITEMS = 10
ITEMS_PER_CELL = 80
Pair = tuple[str, str]
Cell = tuple[Interval, str | None]
"""A difference, and its winner."""


@dataclass(frozen=True)
class WinnerMap:
    a: str
    b: str
    parameters: tuple[str, ...]
    axes: list[list[str]]
    """Each parameter's conditions, in order."""
    cells: list[dict[str, Any]]
    """A row per model and cell: `x`, `y`, `items`, `difference` (a − b), `low`, `high`, `winner`,
    and `models`: whether the observers `agree`, `partly agree` or `disagree` there."""


def map_winners(
    results: Results, reference: str, parameters: Sequence[str], was_chosen: bool
) -> list[WinnerMap]:
    """A map for each technique against `reference`. All their intervals hold together.

    If the reference `was_chosen` for its score, any pair could have been shown, so all count.
    """
    if len(parameters) not in (1, 2) or len(set(parameters)) != len(parameters):
        raise VizbenchError("A map takes one parameter or two different ones, as in --map A,B.")
    # Few items get few, wide cells: narrow ones would all be undecided.
    cells_across = (len(results.labels) / ITEMS_PER_CELL) ** (1 / len(parameters))
    ranges = int(np.clip(cells_across, 2, N_RANGES))
    axes = []
    for name in parameters:
        values = results.to_map_over(name)
        axes.append(Conditions.of(values, ranges + 2, ranges).masks(values))
    masks = {
        names: np.logical_and.reduce([axis[name] for axis, name in zip(axes, names, strict=True)])
        for names in product(*axes)
    }
    masks = {names: mask for names, mask in masks.items() if mask.any()}
    others = len(results.techniques) - 1
    alpha = ALPHA / len(results.models) / (comb(others + 1, 2) if was_chosen else others)
    by_pair: dict[Pair, dict[str, list[Cell]]] = {}
    for model, contest in results.contests.items():
        pairs = [(a, b) for seen, a, b in results.pairs if seen == model and reference in (a, b)]
        for pair, cells in cell_differences(contest, pairs, list(masks.values()), alpha).items():
            by_pair.setdefault(pair, {})[model] = cells
    names = [list(axis) for axis in axes]
    return [
        WinnerMap(*pair, tuple(parameters), names, _rows(masks, by_model))
        for pair, by_model in by_pair.items()
    ]


def cell_differences(
    contest: Contest, pairs: Sequence[Pair], masks: Sequence[NDArray], alpha: float
) -> dict[Pair, list[Cell]]:
    """`alpha` is for each pair, and is shared among the cells that have enough items to test."""
    level = alpha / max(sum(mask.sum() >= FEWEST_ITEMS for mask in masks), 1)
    found: dict[Pair, list[Cell]] = {pair: [] for pair in pairs}
    for mask in masks:
        narrowed = contest.among(mask)
        for pair in pairs:
            difference = narrowed.difference(*pair, level)
            if mask.sum() < FEWEST_ITEMS:
                difference = Interval(difference.mean, None, None)
            found[pair].append((difference, contest.winner(*pair, difference)))
    return found


def _rows(
    masks: Mapping[tuple[str, ...], NDArray], by_model: Mapping[str, list[Cell]]
) -> list[dict[str, Any]]:
    rows = []
    for place, (names, mask) in enumerate(masks.items()):
        here = {model: cells[place] for model, cells in by_model.items()}
        rows += [
            {"model": model, "x": names[0], "y": names[1] if len(names) > 1 else ""}
            | {"items": int(mask.sum()), "difference": difference.mean}
            | {"low": difference.low, "high": difference.high, "winner": winner}
            | {"models": agreement([winner for _, winner in here.values()])}
            for model, (difference, winner) in here.items()
        ]
    return rows


def agreement(winners: Sequence[str | None]) -> str:
    if len(set(winners)) == 1:
        return "agree"
    return "disagree" if len(set(winners) - {None}) > 1 else "partly agree"


def disagreements(results: Results, model: str, a: str, b: str, each: int) -> list[int]:
    """Test rows where a's error most exceeds b's, over all seeds, and then the reverse."""
    gap = results.errors(model, a).mean(axis=0) - results.errors(model, b).mean(axis=0)
    ties = np.zeros(len(gap))
    if results.is_trained(model, a):  # loss breaks the many ties among error rates
        loss_a, loss_b = (results.column(model, name, "loss").mean(axis=0) for name in (a, b))
        ties = loss_a - loss_b
    order = np.lexsort((ties, gap))
    worse = [row for row in order[::-1][:each].tolist() if gap[row] > 0]
    return worse + [row for row in order[:each].tolist() if gap[row] < 0]
