"""The one interval of a score or a difference. It counts replicates, items and shared graphs.

With S replicates and G independent groups of items,

    half-width² = t²(Satterthwaite) · Σ s²/S + t²(G − 1) · V + t²(N − 1) · U,

where s² is the variance of a technique's replicates, V is the variance that the choice of groups
adds to that, and U allows for outcomes too rare to have been seen. Giving each source its own
quantile is what keeps the error rate at three replicates; one quantile for all does not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from vizbench.core.metrics import limits

ALPHA = 0.05
UNSEEN_ITEMS = 4
"""As in Agresti and Coull's interval for a share, which adds two successes and two failures."""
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
class Sample:
    """One observer's scores on one technique."""

    scores: NDArray
    """Replicates × items."""
    groups: NDArray | None = None
    """For each item, the graph that it shares with others."""
    varies: bool = False
    """Whether other replicates would differ, so that a single one shows too little."""

    def among(self, items: NDArray) -> "Sample":
        groups = None if self.groups is None else self.groups[items]
        return Sample(self.scores[:, items], groups, self.varies)

    @cached_property
    def by_item(self) -> NDArray:
        return self.scores.mean(axis=0)

    @cached_property
    def mean(self) -> float:
        return float(self.scores.mean())

    @cached_property
    def by_group(self) -> NDArray:
        """Replicates × groups, scaled so that they count as independent items of equal weight."""
        if self.groups is None:
            return self.scores
        codes = np.unique(self.groups, return_inverse=True)[1]
        means = self.scores.mean(axis=1, keepdims=True)
        sums = np.array([np.bincount(codes, row) for row in self.scores - means])
        return means + sums * sums.shape[1] / len(codes)

    @property
    def shows_its_noise(self) -> bool:
        n_replicates, n_groups = self.by_group.shape
        return n_groups > 1 and (n_replicates > 1 or not self.varies)

    @cached_property
    def replicate_variance(self) -> float:
        """Of the mean."""
        means = self.scores.mean(axis=1)
        return float(means.var(ddof=1) / len(means)) if len(means) > 1 else 0.0

    @cached_property
    def residual_variance(self) -> float:
        """The part of the mean's variance that shows both among replicates and among groups."""
        scores = self.by_group
        residuals = scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True) + self.mean
        freedom = (scores.shape[0] - 1) * (scores.shape[1] - 1)
        return float((residuals**2).sum() / freedom / scores.size) if freedom else 0.0

    @cached_property
    def step(self) -> float:
        """How far a score typically lies from the usual one, if it differs at all."""
        deviations = self.scores - _middle(self.scores)
        return float(np.sqrt((deviations**2).sum() / max(np.count_nonzero(deviations), 1)))


def _middle(values: NDArray) -> float:
    return np.partition(values.ravel(), values.size // 2)[values.size // 2]


class _Noise(NamedTuple):
    """Variances of a mean, each with its degrees of freedom."""

    replicates: tuple[float, float]
    groups: tuple[float, float]
    unseen: tuple[float, float]
    without_replicates: tuple[tuple[float, float], ...]
    """The paired variances over items, and over groups."""

    @classmethod
    def of(cls, a: Sample, b: Sample | None, peers: Sequence[Sample]) -> Self:
        sides = [a, b] if b else [a]
        by_item = a.by_item - (b.by_item if b else 0)
        by_group = a.by_group.mean(axis=0) - (b.by_group.mean(axis=0) if b else 0)
        n_items, n_groups = len(by_item), len(by_group)
        paired = [(one.var(ddof=1) / len(one), len(one) - 1) for one in (by_item, by_group)]
        groups = paired[1][0] - sum(side.residual_variance for side in sides)
        # The more items agree, the less their spread says. Up to half agreeing, it says enough.
        agreeing = max(2 * np.mean(np.abs(by_item - _middle(by_item)) < 1e-12) - 1, 0)
        step = max(side.step for side in sides) or 1.0
        return cls(
            _replicate_noise(sides, peers),
            (max(groups, 0.0), n_groups - 1),
            (agreeing * UNSEEN_ITEMS * (step / n_items) ** 2, n_items - 1),
            tuple(paired),
        )

    def half_width(self, alpha: float) -> float:
        def squared(variance: float, freedom: float) -> float:
            return stdtrit(freedom, 1 - alpha / 2) ** 2 * variance

        seen = squared(*self.replicates) + squared(*self.groups)
        # Replicates that agree by luck must not make it narrower than the items alone would.
        least = max((squared(*paired) for paired in self.without_replicates), default=0.0)
        return float(np.sqrt(max(seen, least) + squared(*self.unseen)))


def _replicate_noise(sides: Sequence[Sample], peers: Sequence[Sample]) -> tuple[float, float]:
    """Peers lend their degrees of freedom, and may raise the variance but never lower it."""
    pool = [sample for sample in (*sides, *peers) if len(sample.scores) > 1]
    variances = np.array([sample.replicate_variance for sample in pool])
    if not variances.any():
        return 0.0, 1.0
    freedoms = np.array([len(sample.scores) - 1 for sample in pool])
    own = [side.replicate_variance for side in sides if len(side.scores) > 1]
    freedom = 1 / ((variances / variances.sum()) ** 2 / freedoms).sum()
    return max(sum(own), len(own) * variances.mean()), freedom


def interval(
    a: Sample, b: Sample | None = None, alpha: float = ALPHA, peers: Sequence[Sample] = ()
) -> Interval:
    """The mean of a − b, or of `a` alone. `peers` are the observer's other techniques."""
    mean = a.mean - (b.mean if b else 0)
    if not (a.shows_its_noise and (b or a).shows_its_noise):
        return Interval(mean, None, None)
    half_width = _Noise.of(a, b, peers).half_width(alpha)
    return Interval(mean, mean - half_width, mean + half_width)


def score_interval(metric: str, sample: Sample) -> Interval:
    return interval(sample).within(*limits(metric))


def difference_interval(
    metric: str, a: Sample, b: Sample, alpha: float, peers: Sequence[Sample] = ()
) -> Interval:
    least, most = limits(metric)
    return interval(a, b, alpha, peers).within(least - most, most - least)


def seeds_needed(a: Sample, b: Sample, alpha: float = ALPHA) -> int | None:
    """The seeds that a new comparison would likely need, if the observed difference is real."""
    n_seeds = min(len(a.scores), len(b.scores))
    if n_seeds < 2 or not a.shows_its_noise:
        return None
    noise = _Noise.of(a, b, ())
    variance, freedom = noise.replicates
    for more in range(n_seeds + 1, MOST_SEEDS + 1):
        replicates = variance * n_seeds / more, freedom * (more - 1) / (n_seeds - 1)
        planned = noise._replace(replicates=replicates, without_replicates=())
        margin = POWER_QUANTILE * np.sqrt(replicates[0] + noise.groups[0])
        if planned.half_width(alpha) + margin < abs(a.mean - b.mean):
            return more
    return None
