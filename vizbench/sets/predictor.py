"""The regression from positions on the maps, and from what sets are made of, to outcomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import torch
from torch import Tensor

from vizbench.sets.gp import Basis
from vizbench.sets.regression import Moments, Regression

ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Profiles:
    """Sets, conditions or spots of a map as the predictor sees them, a row each."""

    positions: Tensor
    traits: Tensor
    left_out: Tensor
    """For each group of traits, the variance that its columns cannot express."""

    @classmethod
    def of_conditions(cls, positions: Tensor) -> Self:
        """A condition's only trait is its position, which lets it shift all outcomes alike."""
        return cls(positions, positions, torch.zeros(len(positions), 1))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: Tensor | slice) -> "Profiles":
        return Profiles(self.positions[rows], self.traits[rows], self.left_out[rows])

    def including(self, more: "Profiles") -> "Profiles":
        return Profiles(*map(torch.cat, zip(vars(self).values(), vars(more).values(), strict=True)))


@dataclass(frozen=True)
class Terms:
    """One input's part in the regression's columns: a row each, or one row for all."""

    factor: Tensor
    """Of the functions on the maps."""
    traits: Tensor
    left_out: Tensor

    @classmethod
    def of(cls, basis: Basis, index: int, profiles: Profiles) -> Self:
        return cls(basis.factor(index, profiles.positions), profiles.traits, profiles.left_out)

    def average(self, counts: Tensor) -> "Terms":
        """Of the rows, each taken so many times. The columns are linear in it."""
        shares = (counts / counts.sum())[None]
        return Terms(*(shares.to(part) @ part for part in vars(self).values()))


Observed = Sequence[tuple[Profiles, Tensor]]
"""For each input, all items and the one that each observation is about."""


@dataclass(frozen=True)
class Predictor:
    """Its columns are the functions on the maps, each input's traits, and a constant.

    In a model of format 1 only the functions have weights.
    """

    basis: Basis
    regression: Regression

    @classmethod
    def fitted(
        cls, basis: Basis, observed: Observed, widths: Sequence[int], outcomes: Tensor
    ) -> Self:
        """`widths` are those of all the inputs' groups of traits."""
        batches = zip(_batches(basis, observed), outcomes.split(ROWS_AT_ONCE), strict=True)
        moments = Moments.of((_columns(terms), own) for terms, own in batches)
        return cls(basis, Regression.weighing(moments, [basis.size, *widths, 1]))

    @property
    def has_traits(self) -> bool:
        return len(self.regression.weights) > self.basis.size

    def mean(self, terms: Sequence[Terms]) -> Tensor:
        """The standardised outcomes. Part by part, it spares copying one row for all."""
        parts = _parts(terms)[: None if self.has_traits else 1]
        weights = self.regression.weights.split([part.shape[1] for part in parts])
        products = (part @ own.to(part) for part, own in zip(parts, weights, strict=True))
        return reduce(torch.add, products)

    def mean_of(self, observed: Observed) -> Tensor:
        return torch.cat([self.mean(terms) for terms in _batches(self.basis, observed)])

    def variance(self, terms: Sequence[Terms]) -> Tensor:
        """Of the mean."""
        if not self.has_traits:
            return self.regression.variance(_parts(terms)[0])
        left_out = _side_by_side([own.left_out for own in terms])
        return self.regression.variance(_columns(terms)) + left_out @ self.regression.priors[1:-1]


def _batches(basis: Basis, observed: Observed) -> Iterator[list[Terms]]:
    for start in range(0, len(observed[0][1]), ROWS_AT_ONCE):
        yield [
            Terms.of(basis, index, profiles[items[start : start + ROWS_AT_ONCE]])
            for index, (profiles, items) in enumerate(observed)
        ]


def _parts(terms: Sequence[Terms]) -> list[Tensor]:
    functions = reduce(torch.mul, (own.factor for own in terms))
    return [functions, *(own.traits for own in terms), torch.ones(1, 1)]


def _columns(terms: Sequence[Terms]) -> Tensor:
    return _side_by_side(_parts(terms))


def _side_by_side(parts: Sequence[Tensor]) -> Tensor:
    count = max(map(len, parts))
    return torch.cat([part.double().expand(count, -1) for part in parts], 1)
