"""Ranks that are shared where scores cannot be told apart."""

from collections.abc import Collection, Sequence


def shared_ranks(best_first: Sequence[str], wins: Collection[tuple[str, str]]) -> dict[str, int]:
    """Ranks as in 1, 1, 3, from the pairs of a winner and its loser.

    A tie ends only where every name below it has lost to one in it. So a name that stands alone
    at rank 1 has beaten all the others.
    """
    ranks, rank = {}, 1
    for place, name in enumerate(best_first):
        tied, rest = best_first[rank - 1 : place], best_first[place:]
        if all(any((winner, loser) in wins for winner in tied) for loser in rest):
            rank = place + 1
        ranks[name] = rank
    return ranks
