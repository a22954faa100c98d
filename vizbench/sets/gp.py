"""Gaussian processes over a product of maps, in time linear in the observations.

The Gaussian kernel is a product over axes, so its eigenfunctions are products of one-dimensional
ones. Keeping those with the largest eigenvalues turns the process into Bayesian linear regression.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Self

import torch
from torch import Tensor

from vizbench.sets.plane import gaussian
from vizbench.sets.regression import Moments, Regression

KNOTS = torch.linspace(-1.1, 1.1, 20, dtype=torch.float64)
NEGLIGIBLE = 1e-7
LENGTH_SCALES = (0.2, 0.35, 0.6, 1.0, 1.7, 3.0)
MAX_FUNCTIONS = 256


@dataclass(frozen=True)
class Basis:
    """Functions whose inner product is the product of one Gaussian kernel for each map."""

    length_scales: tuple[float, ...]
    projections: Tensor
    """For each map and axis, from the kernel at the knots to that axis's part of each function."""

    @classmethod
    def of(cls, length_scales: Sequence[float], left_out: float = 1e-6) -> Self:
        """The fewest functions that leave out only that share of the kernel, up to a limit."""
        spectra = [_spectrum(scale) for scale in length_scales for _ in "xy"]
        strengths, picks = torch.ones(1), torch.zeros(1, 0, dtype=torch.long)
        for eigenvalues, _ in spectra:
            products = torch.outer(strengths, eigenvalues).flatten()
            kept = products.argsort(descending=True, stable=True)[:MAX_FUNCTIONS]
            strengths, count = products[kept], len(eigenvalues)
            picks = torch.cat([picks[kept // count], kept[:, None] % count], 1)
        total = math.prod(float(eigenvalues.sum()) for eigenvalues, _ in spectra)
        picks = picks[: 1 + int((strengths.cumsum(0) < (1 - left_out) * total).sum())]
        columns = [vectors[:, pick] for (_, vectors), pick in zip(spectra, picks.T, strict=True)]
        return cls(tuple(length_scales), torch.stack(columns).unflatten(0, (-1, 2)))

    @property
    def size(self) -> int:
        return self.projections.shape[-1]

    def single_precision(self) -> Self:
        """Twice as fast, and exact enough for a gradient."""
        return replace(self, projections=self.projections.float())

    def factor(self, index: int, points: Tensor) -> Tensor:
        """The part of each function that depends on map `index`. The parts multiply."""
        projections = self.projections[index]
        knots, axes = KNOTS.to(projections), points.T.to(projections).contiguous()
        across, down = (
            gaussian(axis, knots, self.length_scales[index]) @ projection
            for axis, projection in zip(axes, projections, strict=True)
        )
        return across * down

    def at(self, inputs: Sequence[Tensor]) -> Tensor:
        return reduce(torch.mul, (self.factor(n, points) for n, points in enumerate(inputs)))


@cache
def _spectrum(length_scale: float) -> tuple[Tensor, Tensor]:
    """Nyström's eigenvalues on one axis, largest first, and the projection onto each function."""
    eigenvalues, vectors = torch.linalg.eigh(gaussian(KNOTS, KNOTS, length_scale))
    kept = eigenvalues > NEGLIGIBLE * eigenvalues[-1]
    return eigenvalues[kept].flip(0), (vectors[:, kept] / eigenvalues[kept].sqrt()).flip(1)


def surprise(functions: Tensor, outcomes: Tensor, noise: float) -> Tensor:
    """The GPLVM's objective: minus the log marginal likelihood, but for a constant."""
    gram, projected = functions.T @ functions, functions.T @ outcomes.to(functions)
    root = torch.linalg.cholesky(gram.double() / noise + torch.eye(len(gram)))
    explained = torch.linalg.solve_triangular(root, projected.double() / noise, upper=False)
    misfit = outcomes.square().sum() / noise - explained.square().sum()
    return misfit / 2 + outcomes.shape[1] * root.diagonal().log().sum()


def posterior(basis: Basis, inputs: Sequence[Tensor], outcomes: Tensor) -> Regression:
    """The process given centred `outcomes`. It predicts from `basis.at` new inputs."""
    return Regression.given(Moments.of([(basis.at(inputs), outcomes)]))


def likeliest_basis(inputs: Sequence[Tensor], outcomes: Tensor) -> Basis:
    """Search each map's length scale in turn, walking for as long as the evidence rises."""

    def basis(picks: tuple[int, ...]) -> Basis:
        return Basis.of([LENGTH_SCALES[pick] for pick in picks])

    @cache
    def evidence(picks: tuple[int, ...]) -> float:
        return posterior(basis(picks), inputs, outcomes).log_evidence

    best = (LENGTH_SCALES.index(1.0),) * len(inputs)
    for index in range(len(inputs)):
        for step in (-1, 1):
            while 0 <= best[index] + step < len(LENGTH_SCALES):
                tried = (*best[:index], best[index] + step, *best[index + 1 :])
                if evidence(tried) <= evidence(best):
                    break
                best = tried
    return basis(best)
