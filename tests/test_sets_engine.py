"""The numerical parts, against plain quadratic formulas and scikit-learn's exact process."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy, multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

from vizbench.sets.data import Seat, SetData, lineup_of
from vizbench.sets.densities import Densities
from vizbench.sets.gp import Basis, posterior, surprise
from vizbench.sets.maps import Map
from vizbench.sets.network import descend
from vizbench.sets.plane import cell_centres
from vizbench.sets.ukr import DensityManifold, Manifold


def uniform(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).uniform(-1, 1, shape), dtype=torch.float32)


def all_pairs_regression(points, latents, values, bandwidth):
    squared = (points[:, None] - latents).square().sum(2)
    return torch.softmax(-squared / (2 * bandwidth**2), 1) @ values


@pytest.mark.parametrize(("count", "bandwidth"), [(30, 0.4), (600, 0.09), (5, 1.0)])
def test_lattice_regression_and_its_gradient_match_the_sum_over_all_pairs(count, bandwidth):
    latents = uniform(count, 2).requires_grad_()
    values = torch.sin(3 * latents.detach()) + 0.5 * uniform(count, 2, seed=1)
    manifold = Manifold(latents, values, bandwidth)
    expected = all_pairs_regression(latents, latents, values, bandwidth)
    assert (manifold.at(latents) - expected).abs().max() < 0.02
    ours, exact = (
        torch.autograd.grad(loss, latents)[0]
        for loss in (manifold.loss(), (values - expected).square().sum())
    )
    assert (ours - exact).norm() < 0.08 * exact.norm()


def test_placing_inverts_the_manifold():
    latents, spots = uniform(900, 2), 0.8 * uniform(50, 2, seed=1)

    def sheet(points):
        return torch.cat([points, torch.sin(3 * points)], 1)

    assert (Manifold(latents, sheet(latents), 0.07).place(sheet(spots)) - spots).abs().max() < 0.08


MEMBERS = Map("member", list("abcdefgh"), 0.4 * uniform(8, 2))
SEATS = st.builds(
    Seat, st.sampled_from(MEMBERS.names), st.floats(0.01, 100), st.sampled_from(["back", "front"])
)


def densities(side):
    return Densities(MEMBERS, SetData(roles=["back", "front"]), 0.2, side)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(SEATS, min_size=1, max_size=12), st.randoms())
def test_a_density_is_the_weighted_mixture_of_gaussians_in_any_order(seats, random):
    cells = torch.cartesian_prod(cell_centres(30), cell_centres(30)).numpy()
    expected = {"back": np.zeros(900), "front": np.zeros(900)}
    for member, weight, role in seats:
        bump = multivariate_normal(MEMBERS.at([member])[0].numpy(), 0.2**2).pdf(cells)
        expected[role] += bump * (2 / 30) ** 2 * weight / sum(seat.weight for seat in seats)
    found, shuffled = densities(30).of(
        [lineup_of(seats), lineup_of(random.sample(seats, len(seats)))]
    )
    assert np.allclose(found, np.concatenate(list(expected.values())), atol=1e-4)
    assert torch.equal(found, shuffled)


def test_the_default_grid_gives_the_divergence_of_the_published_one():
    lineups = [lineup_of(Seat(name, 1, "back") for name in names) for names in ("abcd", "abcdefgh")]
    fine, coarse = (densities(side).of(lineups) for side in (30, 12))
    found = DensityManifold(uniform(2, 2), coarse, 0.5).misfit(coarse[:1], coarse[1:])
    assert float(found) == pytest.approx(entropy(*fine.double().numpy()), rel=0.02)


@pytest.mark.parametrize("scales", [(0.35,), (1.0, 1.7), (1.7, 1.7, 3.0)])
def test_the_process_matches_the_exact_one_under_a_product_kernel(scales):
    points, new = (uniform(count, 2 * len(scales), seed=count).double() for count in (150, 40))
    outcomes = torch.sin(2 * points[:, :2]) * points[:, -1:] + 0.2 * uniform(150, 2, seed=3)
    basis = Basis.of(scales)
    process = posterior(basis, points.split(2, 1), outcomes)
    functions, evidence = basis.at(new.split(2, 1)), 0.0
    for index, noise in enumerate(process.noise.tolist()):
        signal = float(process.priors[0, index])
        kernel = ConstantKernel(signal) * RBF(np.repeat(scales, 2))
        exact = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None)
        mean, deviation = exact.fit(points, outcomes[:, index]).predict(new, return_std=True)
        assert np.allclose(process.mean(functions)[:, index], mean, atol=0.01)
        assert np.allclose(process.variance(functions)[:, index].sqrt(), deviation, atol=0.01)
        assert noise == pytest.approx(0.2**2 / 3, rel=0.4)
        evidence += exact.log_marginal_likelihood_value_
    assert process.log_evidence == pytest.approx(evidence, abs=0.5)


def test_the_objective_is_the_exact_marginal_likelihood():
    points, outcomes = uniform(100, 4).double(), uniform(100, 2, seed=1).double()
    exact = GaussianProcessRegressor(RBF(2.5), alpha=0.5, optimizer=None).fit(points, outcomes)
    basis = Basis.of([2.5, 2.5]).single_precision()
    ours = surprise(basis.at(points.split(2, 1)), outcomes, 0.5)
    constant = outcomes.numel() / 2 * np.log(2 * np.pi * 0.5)
    assert float(ours) + constant == pytest.approx(-exact.log_marginal_likelihood_value_, abs=0.05)


def test_links_pull_by_their_weights_whatever_their_units():
    class Slope:
        def __init__(self, axis, steepness, weight):
            self.axis, self.steepness, self.weight = axis, steepness, weight

        def loss(self, latents, progress):
            return -self.steepness * latents["set"][:, self.axis].sum()

    moved = descend({"set": torch.zeros(3, 2)}, [Slope(0, 1e6, 1), Slope(1, 1e-3, 0.5)], 5)["set"]
    assert moved.min() > 0
    assert torch.allclose(moved[:, 0], 2 * moved[:, 1])
