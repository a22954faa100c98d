"""Bayesian linear regression, with the variances that make the outcomes likeliest."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

NOISE_RATIOS = torch.logspace(-4, 4, 65, dtype=torch.float64)
WEIGHING_ROUNDS = 12
LEAST_NOISE = 1e-4
LEAST_FREEDOM = 0.02
"""A group of columns that determines less than this share of one weight is dropped."""


@dataclass(frozen=True)
class Moments:
    """All that a regression needs to know of its rows."""

    gram: Tensor
    projected: Tensor
    squares: Tensor
    count: int

    @classmethod
    def of(cls, batches: Iterable[tuple[Tensor, Tensor]]) -> Self:
        """From batches of columns, each with its outcomes."""
        gram = projected = squares = torch.zeros((), dtype=torch.float64)
        count = 0
        for columns, outcomes in batches:
            gram = gram + columns.T @ columns
            projected = projected + columns.T @ outcomes
            squares = squares + outcomes.square().sum(0)
            count += len(outcomes)
        return cls(gram, projected, squares, count)

    def scaled(self, scales: Tensor) -> Self:
        """Of the columns times `scales`, without those whose scale is 0."""
        kept = scales.nonzero()[:, 0]
        return replace(
            self,
            gram=self.gram[kept][:, kept] * torch.outer(scales[kept], scales[kept]),
            projected=self.projected[kept] * scales[kept, None],
        )


@dataclass(frozen=True)
class Regression:
    """The posterior of each outcome, with its own signal and noise variance."""

    rotation: Tensor
    """To the axes along which the weights are independent."""
    weights: Tensor
    weight_variances: Tensor
    noise: Tensor
    priors: Tensor
    """For each group of columns, the variance of its weights before any data."""
    log_evidence: float

    @classmethod
    def given(cls, moments: Moments) -> Self:
        """With all columns in one group. The outcomes are centred."""
        count = moments.count
        spectrum, rotation = torch.linalg.eigh(moments.gram)
        spectrum = spectrum.clamp(min=0)
        projected = rotation.T @ moments.projected
        shrinkage = 1 / (spectrum + NOISE_RATIOS[:, None])
        residual = moments.squares - shrinkage @ projected.square()
        noise = (residual / count).clamp(min=1e-12)
        complexity = torch.log1p(spectrum / NOISE_RATIOS[:, None]).sum(1, keepdim=True)
        evidence, best = (-(count * (math.tau * math.e * noise).log() + complexity) / 2).max(0)
        noise, shrinkage = noise.gather(0, best[None])[0], shrinkage[best].T
        weights = rotation @ (projected * shrinkage)
        priors = (noise / NOISE_RATIOS[best])[None]
        return cls(rotation, weights, shrinkage * noise, noise, priors, float(evidence.sum()))

    @classmethod
    def weighing(cls, moments: Moments, widths: Sequence[int]) -> Self:
        """With a variance for each group of columns. The outcomes are standardised."""
        groups = torch.arange(len(widths)).repeat_interleave(torch.tensor(widths))
        variances = _group_variances(moments, groups, len(widths))
        scales = variances.sqrt()[groups]
        found = cls.given(moments.scaled(scales))
        unscaled = torch.diag(scales)[:, scales > 0]
        return replace(
            found,
            rotation=unscaled @ found.rotation,
            weights=unscaled @ found.weights,
            priors=variances[:, None] * found.priors,
        )

    def mean(self, columns: Tensor) -> Tensor:
        return columns @ self.weights

    def variance(self, columns: Tensor) -> Tensor:
        """Of the mean. One more observation varies by `noise` on top."""
        return (columns @ self.rotation).square() @ self.weight_variances


def _group_variances(moments: Moments, groups: Tensor, n_groups: int) -> Tensor:
    """MacKay's fixed point for the evidence, shared by all outcomes."""

    def by_group(values: Tensor, members: Tensor) -> Tensor:
        return values.new_zeros(n_groups).index_add(0, members, values)

    n_outcomes, total = len(moments.squares), float(moments.squares.sum())
    sizes = by_group(moments.gram.diagonal(), groups) / moments.count
    # At first the groups share one half of the outcomes' variance, and noise has the other.
    variances, noise = torch.where(sizes > 1e-12, 0.5 / n_groups / sizes, 0), 0.5
    for _ in range(WEIGHING_ROUNDS):
        scales = variances.sqrt()[groups]
        own, members = moments.scaled(scales), groups[scales > 0]
        root = torch.linalg.cholesky(own.gram / noise + torch.eye(len(members)))
        covariance = torch.cholesky_inverse(root)
        weights = covariance @ own.projected / noise
        freedom = by_group(1 - covariance.diagonal(), members)
        strength = by_group(weights.square().sum(1), members) / n_outcomes
        updated = torch.where(freedom > LEAST_FREEDOM, variances * strength / freedom, 0)
        if not updated.any():
            break
        misfit = total - float((weights * (2 * own.projected - own.gram @ weights)).sum())
        spare = max(moments.count - float(freedom.sum()), 1)
        variances, noise = updated, max(misfit / n_outcomes / spare, LEAST_NOISE)
    return variances
