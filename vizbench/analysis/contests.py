"""Which of an observer's techniques differ, with one error rate for all such claims together."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import NamedTuple

from numpy.typing import NDArray

from vizbench.analysis.intervals import Interval, Sample, difference_interval
from vizbench.core.metrics import gain


class Test(NamedTuple):
    alpha: float
    correction: str
    """What the interval is corrected for, in words."""


@dataclass(frozen=True)
class Contest:
    metric: str
    samples: Mapping[str, Sample]
    learned: list[str]
    """The techniques that can win or lose."""

    @property
    def best_first(self) -> list[str]:
        return sorted(self.learned, key=lambda name: -gain(self.metric, self.samples[name].mean))

    def among(self, items: NDArray) -> "Contest":
        narrowed = {name: sample.among(items) for name, sample in self.samples.items()}
        return Contest(self.metric, narrowed, self.learned)

    def difference(self, a: str, b: str, alpha: float) -> Interval:
        peers = [self.samples[name] for name in self.learned if name not in (a, b)]
        return difference_interval(self.metric, self.samples[a], self.samples[b], alpha, peers)

    def winner(self, a: str, b: str, difference: Interval) -> str | None:
        if not (difference.excludes_zero and a in self.learned and b in self.learned):
            return None
        return a if gain(self.metric, difference.mean) > 0 else b

    def tests(self, alpha: float) -> dict[tuple[str, str], Test]:
        """The level at which to test each pair.

        A leader that must beat every other technique needs no correction for their number (Hung
        and Fithian, "Rank verification for exponential families"). So half of the error rate goes
        to leaders, one after another while they succeed, and half to all pairs among the rest.
        """
        remaining, tests = self.best_first, dict[frozenset[str], Test]()
        share = alpha / 2 if len(remaining) > 2 else alpha
        while len(remaining) > 2:
            leader, *others = remaining
            if not all(self.difference(leader, other, share).excludes_zero for other in others):
                break
            leading = Test(share, "testing a leader against all below it")
            tests |= {frozenset((leader, other)): leading for other in others}
            remaining = others
        pairs = max(comb(len(remaining), 2), 1)
        among = f"the pairs among {len(remaining)} techniques" if len(self.learned) > 2 else ""
        rest = Test(share / pairs, among)
        return {pair: tests.get(frozenset(pair), rest) for pair in combinations(self.samples, 2)}

    def tests_against(self, baseline: str, alpha: float) -> dict[tuple[str, str], Test]:
        others = [name for name in self.samples if name != baseline]
        count = max(len(set(others) & set(self.learned)), 1)
        test = Test(alpha / count, f"{count} tests against {baseline}" if count > 1 else "")
        return {(other, baseline): test for other in others}
