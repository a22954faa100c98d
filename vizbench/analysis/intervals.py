"""Intervals that count both the training seed and the choice of test items as noise.

Scores come as a seeds × items matrix. With S seeds and N items,

    half-width² = t²(Welch) · (s²a + s²b) / S + t²(N − 1) · V,

where s² is the variance of the seeds' means and V = max(0, MS_item − MS_residual) / (S · N) on the
differences. Giving each source its own quantile is what keeps the error rate at three seeds; one
pooled (Satterthwaite) quantile does not.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

ALPHA = 0.05
POWER_QUANTILE = 0.84
"""The normal quantile for a 4 in 5 chance of settling a verdict."""
MOST_SEEDS = 100


class Interval(NamedTuple):
    mean: float
    low: float | None
    high: float | None

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)

    def within(self, least: float, most: float) -> "Interval":
        if self.low is None or self.high is None:
            return self
        return Interval(self.mean, max(self.low, least), min(self.high, most))


@dataclass(frozen=True)
class Noise:
    seed_variances: NDArray
    item_variance: float
    n_items: int

    @classmethod
    def of(cls, a: NDArray, b: NDArray) -> Self:
        n_seeds, n_items = a.shape
        difference = a - b
        by_item, by_seed = difference.mean(axis=0), difference.mean(axis=1, keepdims=True)
        residual = difference - by_item - by_seed + difference.mean()
        ms_item = n_seeds * by_item.var(ddof=1)
        ms_residual = (residual**2).sum() / ((n_seeds - 1) * (n_items - 1))
        seed_variances = np.array([scores.mean(axis=1).var(ddof=1) for scores in (a, b)])
        return cls(seed_variances, max(0.0, ms_item - ms_residual) / (n_seeds * n_items), n_items)

    def half_width(self, n_seeds: int, alpha: float) -> float:
        total = self.seed_variances.sum()
        squared = stdtrit(self.n_items - 1, 1 - alpha / 2) ** 2 * self.item_variance
        if total > 0:
            welch = (n_seeds - 1) / ((self.seed_variances / total) ** 2).sum()
            squared += stdtrit(welch, 1 - alpha / 2) ** 2 * total / n_seeds
        return float(np.sqrt(squared))

    def standard_error(self, n_seeds: int) -> float:
        return float(np.sqrt(self.seed_variances.sum() / n_seeds + self.item_variance))


def interval(a: NDArray, b: NDArray | None = None, alpha: float = ALPHA) -> Interval:
    """The mean of a − b, or of `a` alone. One seed, or one item, gives no bounds."""
    b = np.zeros_like(a) if b is None else b
    mean = float(a.mean() - b.mean())
    if min(a.shape) < 2:
        return Interval(mean, None, None)
    half_width = Noise.of(a, b).half_width(len(a), alpha)
    return Interval(mean, mean - half_width, mean + half_width)


def seeds_needed(a: NDArray, b: NDArray, alpha: float = ALPHA) -> int | None:
    """The fewest seeds that would likely exclude zero, if the observed difference is real."""
    if min(a.shape) < 2:
        return None
    noise, difference = Noise.of(a, b), abs(a.mean() - b.mean())
    for n_seeds in range(len(a) + 1, MOST_SEEDS + 1):
        margin = POWER_QUANTILE * noise.standard_error(n_seeds)
        if noise.half_width(n_seeds, alpha) + margin < difference:
            return n_seeds
    return None
