"""Where the items of each map begin."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from vizbench.sets.gp import Basis, posterior
from vizbench.sets.plane import FAINTEST, principal_components

LENGTH_SCALE = 1.0
KEPT_SHARE, LEAST_EXPLAINED = 0.7, 0.02


def principal_start(values: Tensor) -> Tensor:
    return _stretched(principal_components(values, 2))


def set_start(
    densities: Tensor, patterns: Tensor, sets: Tensor, outcomes: Tensor, may_guide: bool
) -> tuple[Tensor, bool]:
    """The start, and whether it has the outcomes along x in place of a principal component.

    Compositions may vary in more than two ways, and the two largest need not matter to outcomes.
    So the share of the outcomes' variance that those two keep is set against the share that
    regression on the whole composition predicts for a set left out.
    """
    roots, observed = densities.sqrt(), sets.unique()
    principal, means = principal_start(roots), _means(outcomes, sets, len(roots))
    total = means.square().sum()
    basis = Basis.of([LENGTH_SCALE])
    on_map = posterior(basis, [principal[observed]], means[observed].double())
    kept = 1 - len(observed) * on_map.noise.sum() / total
    regressed = patterns @ (patterns.T @ means)
    left_out = (means - regressed) / (1 - patterns.square().sum(1, keepdim=True))
    present = 1 - left_out[observed].square().sum() / total
    if not (may_guide and present > LEAST_EXPLAINED and kept < KEPT_SHARE * present):
        return principal, False
    telling = normalize(principal_components(regressed, 1), dim=0)
    rest = normalize(principal_components(roots - telling @ (telling.T @ roots), 1), dim=0)
    return _stretched(torch.cat([telling, rest], 1)), True


def condition_start(
    set_positions: Tensor, conditions: Tensor, outcomes: Tensor, count: int
) -> Tensor:
    """Without features, by each outcome's level under a condition and its slope over the sets."""
    terms = pad(set_positions, (0, 1), value=1.0)
    products = (outcomes[:, :, None] * terms[:, None, :]).flatten(1)
    return principal_start(_means(products, conditions, count))


def _means(values: Tensor, items: Tensor, count: int) -> Tensor:
    sums = torch.zeros(count, values.shape[1]).index_add(0, items, values.float())
    return sums / torch.bincount(items, minlength=count).clamp(min=1)[:, None]


def _stretched(scores: Tensor) -> Tensor:
    """Two centred columns, made to fill the square."""
    spread = scores.std(0, correction=0)
    scaled = 0.45 * scores / spread.clamp(min=1e-4 * float(spread.max()) + FAINTEST)
    # Points that start on one spot would get one gradient and never part.
    return (scaled + 0.01 * torch.randn(scores.shape)).clamp(-1, 1)
