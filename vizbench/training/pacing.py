"""Starting on easy instances, and noticing that learning has ended."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

LAST_PRACTICE_CHANCE, LATER_PRACTICE_CHANCE = 0.4, 0.15
PRACTICE_WINDOW = 0.4
"""The share of the practice split, behind the point that is reached, which rows come from."""
SOLVED_LOSS = 0.02
STALLED_CHECKS, LEAST_GAIN = 3, 0.01
EARLIEST_STALL = 0.5
"""As a share of the training. A network can sit at chance for a while before it catches on."""


def with_practice(
    order: NDArray, progress: NDArray, n_practice: int, rng: np.random.Generator
) -> NDArray:
    """The training rows, with some given up for practice rows, which are numbered after them.

    Args:
        order: Every training row once.
        progress: For each, how far practice has come: 0 at the start, and 1 where it ends.
        n_practice: The size of the practice split, whose easiest rows come first.
        rng: The source of chance.
    """
    chances = np.where(
        progress < 1, 1 - (1 - LAST_PRACTICE_CHANCE) * progress, LATER_PRACTICE_CHANCE
    )
    places = np.abs(progress.clip(max=1) - PRACTICE_WINDOW * rng.random(len(order)))
    easy = len(order) + (places * (n_practice - 1)).round().astype(order.dtype)
    return np.where(rng.random(len(order)) < chances, easy, order)


def has_ended(losses: Sequence[float], share_done: float) -> bool:
    """Whether the validation losses so far leave nothing to learn, or have stopped falling."""
    if losses[-1] < SOLVED_LOSS:
        return True
    earlier, latest = losses[:-STALLED_CHECKS], losses[-STALLED_CHECKS:]
    stalled = bool(earlier) and min(latest) > (1 - LEAST_GAIN) * min(earlier)
    return stalled and share_done >= EARLIEST_STALL
