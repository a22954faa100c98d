"""Ranks that are shared where the scores cannot be told apart."""

from collections.abc import Mapping, Sequence

from numpy.typing import NDArray

from vizbench.analysis.intervals import ALPHA, Sample, interval
from vizbench.core.metrics import gain

MOST_RIVALS = 10


def board_ranks(metric: str, entries: Sequence[NDArray]) -> list[int]:
    """Each entry's rank, as in 1, 1, 3, from its seeds × items scores.

    Going down by score, an entry joins the tie above it unless one of the tie's best members
    beats it. So a worse score never has a better rank, however noisy it is.
    """
    order = sorted(range(len(entries)), key=lambda at: -gain(metric, entries[at].mean()))
    ranks, rank = [0] * len(entries), 1
    rivals: list[Sample] = []
    for place, at in enumerate(order, start=1):
        items = Sample(entries[at])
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
