"""Accuracy and speed of `vizbench.sets`.

    python benchmarks/sets.py recovery
    python benchmarks/sets.py nba teams exact clicks --box-scores nba_2014_15_box_scores.csv
    python benchmarks/sets.py displays --run RUN

`validation` is `nba` on the three spans before 1 March on which the settings were chosen.
"""

import argparse
import shutil
from itertools import cycle, pairwise
from unittest.mock import patch

import nba as box_scores
import numpy as np
import torch
from measuring import timed
from scipy.stats import norm
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from synthetic_sets import distance_correlation, world

from vizbench import sets
from vizbench.execution.progress import console
from vizbench.sets import network
from vizbench.sets.displays import read_displays
from vizbench.sets.fitting import fit_model
from vizbench.sets.settings import DISPLAY_SETTINGS

SEEDS = range(5)
VALIDATION_DAYS = ["2014-12-20", "2015-01-10", "2015-02-01", box_scores.SPLIT_DAY]


def fit_season(season, **settings):
    return sets.fit(members=season.members, sets=season.sets, outcomes=season.outcomes, **settings)


def at_home(outcomes):
    return [game for game in outcomes if game["condition"] == "home"]


def margins(games):
    return np.array([game["margin"] for game in games])


def map_scores(season, **settings):
    """Accuracy, log loss, and the share of margins within the 95% interval."""
    games = at_home(season.later_outcomes)
    rows = sets.predict(fit_season(season, **settings), sets=season.later_sets, matches=games)
    predicted = norm(margins(rows), [row["margin_sd"] for row in rows])
    covered = np.mean(abs(predicted.cdf(margins(games)) - 0.5) < 0.475)
    return (*scores(games, predicted.sf(0)), covered)


def scores(games, chances):
    won = margins(games) > 0
    return accuracy_score(won, chances > 0.5), log_loss(won, chances)


def logistic_scores(season):
    """On the difference of the two line-ups' mean features, weighted by seconds played."""
    features = {row["member"]: [row[name] for name in box_scores.STATS] for row in season.members}
    sums = {}
    for seat in season.sets + season.later_sets:
        weighted = seat["weight"] * np.array([1, *features[seat["member"]]])
        sums[seat["set"]] = sums.get(seat["set"], 0) + weighted
    means = {name: total[1:] / total[0] for name, total in sums.items()}

    def differences(games):
        return [means[game["set"]] - means[game["opponent"]] for game in games]

    early, later = at_home(season.outcomes), at_home(season.later_outcomes)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(differences(early), margins(early) > 0)
    return scores(later, model.predict_proba(differences(later))[:, 1])


def home_scores(season):
    games = at_home(season.later_outcomes)
    return scores(games, np.full(len(games), np.mean(margins(at_home(season.outcomes)) > 0)))


def report(name, results):
    accuracy, loss, *covered = np.mean(results, 0)
    coverage = f", {covered[0]:.1%} of margins in the 95% interval" if covered else ""
    print(f"{name}: accuracy {accuracy:.1%}, log loss {loss:.3f}{coverage}", flush=True)


def nba(options):
    season = box_scores.season(options.box_scores)
    report("Home side wins", [home_scores(season)])
    report("Logistic regression", [logistic_scores(season)])
    results = [map_scores(season, seed=seed) for seed in SEEDS]
    for seed, result in zip(SEEDS, results, strict=True):
        report(f"Set model, seed {seed}", [result])
    report("Set model, mean", results)
    report("With --balance 0, mean", [map_scores(season, seed=s, balance=0) for s in SEEDS])


def validation(options):
    seasons = [box_scores.season(options.box_scores, *span) for span in pairwise(VALIDATION_DAYS)]
    report("Home side wins", [home_scores(season) for season in seasons])
    report("Logistic regression", [logistic_scores(season) for season in seasons])
    report("Set model", [map_scores(season, seed=seed) for season in seasons for seed in (0, 1)])


def teams(options):
    """One set for each team and all its results: how well does the model know the teams?"""
    tables = box_scores.whole_teams(box_scores.season(options.box_scores, "9999"))
    real = box_scores.mean_margins(tables["outcomes"])
    for seed in SEEDS:
        model = sets.fit(**tables, seed=seed)
        rows = sets.predict(model, sets=tables["sets"])
        correlation = np.corrcoef(margins(rows), [real[row["set"]] for row in rows])[0, 1]
        print(f"Seed {seed}: correlation {correlation:.3f}. {model.held_out.statement('margin')}")


class ExactSurprise(torch.autograd.Function):
    """The exact GPLVM objective with its closed-form gradient, which is faster than autograd's."""

    @staticmethod
    def forward(context, points, outcomes):
        kernel = torch.cdist(points, points).square_().mul_(-0.5).exp_()
        root = torch.linalg.cholesky(kernel + network.NOISE * torch.eye(len(points)))
        weights = torch.cholesky_solve(outcomes, root)
        pull = torch.cholesky_inverse(root).mul_(-outcomes.shape[1]).addmm_(weights, weights.T)
        pull *= kernel
        context.gradient = pull.sum(1, keepdim=True) * points - pull @ points
        return (outcomes * weights).sum() / 2 + outcomes.shape[1] * root.diagonal().log().sum()

    @staticmethod
    def backward(context, upstream):
        return upstream * context.gradient, None


def exact_surprise(link, points):
    return ExactSurprise.apply(torch.cat(points, 1).double() / link.length_scale, link.outcomes)


def exact(options):
    """The same fit, with only the Gaussian process of the descent made exact."""
    season = box_scores.season(options.box_scores)
    fit_season(season, steps=1)
    ours, _ = timed(fit_season, season)
    with patch.object(network.OutcomeLink, "surprise", exact_surprise):
        theirs, _ = timed(fit_season, season)
    print(f"NBA fit: {ours:.2f} s, with an exact GP {theirs:.1f} s, {theirs / ours:.1f}×")


def recovery(options):
    for seed in SEEDS:
        truth = world(500, seed=seed)
        positions = sets.fit(**truth.tables).positions
        print(
            f"Seed {seed}: distance correlation of "
            f"members {distance_correlation(positions['member'], truth.member_latents):.3f}, "
            f"of sets {distance_correlation(positions['set'], truth.set_latents):.3f}"
        )


def displays(options):
    """Fit on half of a run's held-out displays, and predict the other half."""
    data = read_displays([options.run])
    halves = data.observations[::2], data.observations[1::2]
    known, new = ({seen.names[0]: data.sets[seen.names[0]] for seen in half} for half in halves)
    half = data.model_copy(update={"observations": halves[0], "sets": known})
    model = fit_model(half, DISPLAY_SETTINGS)
    predicted = model.expected({"set": model.locate(list(new.values())).profiles})
    fitted, truth = (np.array([seen.values for seen in half]) for half in halves)
    parameters = OrdinalEncoder().fit_transform(
        [[column[name] for column in data.set_extras.values()] for name in known | new]
    )
    for index, name in enumerate(data.outcomes):
        trees = HistGradientBoostingRegressor(max_depth=3)
        trees.fit(parameters[: len(known)], fitted[:, index])
        print(
            f"R² of {name} on {len(new):,} displays: "
            f"set model {r2_score(truth[:, index], predicted[:, index]):.2f}, boosted trees on the "
            f"task's parameters {trees.score(parameters[len(known) :], truth[:, index]):.2f}"
        )
        kinds = np.array([data.set_extras["type"][name] for name in new])
        for kind in np.unique(kinds):
            ours, real = (float(own[kinds == kind, index].mean()) for own in (predicted, truth))
            print(f"  {kind}: predicted {ours:.4f}, measured {real:.4f}")


CLICK = """async ([map, x, y]) => {
  const canvas = document.querySelector(`[data-map=${map}] canvas`);
  const box = canvas.getBoundingClientRect();
  const shown = new Promise((done) =>
    new MutationObserver(done).observe(document.querySelector("#prediction"), {childList: true}));
  const start = performance.now();
  canvas.dispatchEvent(new MouseEvent("click",
    {clientX: box.left + x * box.width, clientY: box.top + y * box.height}));
  await shown;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def clicks(options):
    """From a click in Chromium to the end of the frame that shows all maps recoloured."""
    from playwright.sync_api import sync_playwright

    from vizbench.sets.viewer.routes import viewer_app
    from vizbench.web.server import running

    app = viewer_app(fit_season(box_scores.season(options.box_scores)))
    spots = np.random.default_rng(0).random((60, 2)).tolist()
    with running(app) as address, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        page.wait_for_selector("#prediction table")
        maps = cycle(["set", "member", "opponent"])
        times = [page.evaluate(CLICK, [next(maps), *spot]) for spot in spots]
    print(f"{len(times)} clicks: median {np.median(times):.0f} ms, slowest {max(times):.0f} ms")


PARTS = (recovery, nba, validation, teams, displays, exact, clicks)


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--box-scores")
    parser.add_argument("--run")
    options = parser.parse_args()
    console.quiet = True
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
