"""Ranks that are shared where the scores cannot be told apart."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from vizbench.analysis.intervals import ALPHA, Interval, interval
from vizbench.core.metrics import gain, limits

MOST_RIVALS = 10


def score_interval(metric: str, items: NDArray) -> Interval:
    """The 95% interval over seeds and items, within what the metric can be."""
    return interval(_with_seeds(items, 2)).within(*limits(metric))


def _with_seeds(items: NDArray, n_seeds: int) -> NDArray:
    """One set of answers stands for every seed, which leaves only the items as noise."""
    return np.broadcast_to(items, (n_seeds, items.shape[1])) if len(items) == 1 else items


def shared_ranks(metric: str, entries: Sequence[NDArray]) -> list[int]:
    """Each entry's rank, as in 1, 1, 3, from its seeds × items scores.

    Going down by score, an entry joins the tie above it unless one of the tie's best members
    beats it. So a worse score never has a better rank, however noisy it is.
    """
    n_seeds = max([2, *map(len, entries)])
    order = sorted(range(len(entries)), key=lambda at: -gain(metric, entries[at].mean()))
    ranks, rank = [0] * len(entries), 1
    rivals: list[NDArray] = []
    for place, at in enumerate(order, start=1):
        items = _with_seeds(entries[at], n_seeds)
        if any(interval(rival, items, ALPHA / len(rivals)).excludes_zero for rival in rivals):
            rank, rivals = place, []
        ranks[at], rivals = rank, [*rivals, items][:MOST_RIVALS]
    return ranks


def overall_ranks(contests: Sequence[Mapping[str, int]]) -> dict[str, tuple[int, float]]:
    """Rank and mean rank of those who are ranked in every contest, each given as ranks by name."""
    complete = set.intersection(*map(set, contests))
    totals = {name: sum(contest[name] for contest in contests) for name in complete}
    ordered = sorted(totals.values())
    return {n: (ordered.index(total) + 1, total / len(contests)) for n, total in totals.items()}
