"""Fitting, predicting and suggesting, as users call them."""

import runpy
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.stats import norm
from sklearn.linear_model import RidgeCV
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import cross_val_predict

from vizbench import VizbenchError, sets

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
synthetic = runpy.run_path(BENCHMARKS / "synthetic_sets.py")
world, distance_correlation = synthetic["world"], synthetic["distance_correlation"]
WORLD = world(400, 120)
FITTED = 300


def part(rows, later=False):
    return [row for row in rows if (int(row["set"][1:]) >= FITTED) == later]


def column(rows, name):
    return np.array([row[name] for row in rows])


def places(rows):
    return np.column_stack([column(rows, "map_x"), column(rows, "map_y")])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sets") / "model"


@pytest.fixture(scope="module")
def model(folder):
    return sets.fit(
        members=WORLD.members, sets=part(WORLD.sets), outcomes=part(WORLD.outcomes), out=folder
    )


def test_known_latents_are_recovered(model):
    assert distance_correlation(model.positions["member"], WORLD.member_latents) > 0.9
    assert distance_correlation(model.positions["set"], WORLD.set_latents[:FITTED]) > 0.9


def test_new_sets_are_placed_and_predicted_with_honest_uncertainty(model):
    rows = sets.predict(model, sets=part(WORLD.sets, later=True))
    truth = column(part(WORLD.outcomes, later=True), "score")
    assert distance_correlation(places(rows), WORLD.set_latents[FITTED:]) > 0.9
    assert r2_score(truth, column(rows, "score")) > 0.6
    assert 0.75 < np.std((truth - column(rows, "score")) / column(rows, "score_sd")) < 1.3


def test_no_order_of_rows_matters():
    tables, rng = world(40, 30).tables, np.random.default_rng(0)
    shuffled = {name: list(rng.permutation(rows)) for name, rows in tables.items()}
    first, second = (
        sets.predict(sets.fit(**given, steps=10), sets=given["sets"])
        for given in (tables, shuffled)
    )
    assert first == sorted(second, key=lambda row: row["set"])


def test_a_new_member_acts_like_the_known_one_with_its_features(model):
    twins = [row | {"member": f"twin {row['member']}"} for row in WORLD.members]
    renamed = [row | {"member": f"twin {row['member']}"} for row in WORLD.sets]
    known = sets.predict(model, sets=WORLD.sets)
    new = sets.predict(model, sets=renamed, members=twins)
    assert np.linalg.norm(places(known) - places(new), axis=1).mean() < 0.1


def test_a_saved_model_predicts_the_same_and_holds_no_path(model, folder):
    saved, fitted = (sets.predict(source, sets=WORLD.sets) for source in (folder, model))
    assert saved == [pytest.approx(row) for row in fitted]
    files = [path for path in folder.iterdir() if not path.name.startswith(".")]
    assert {path.suffix for path in files} == {".json", ".safetensors"}
    assert not any(str(folder.parent).encode() in path.read_bytes() for path in files)


def test_a_continued_fit_keeps_the_map_and_learns_the_new_data(model):
    later = [row | {"score": row["score"] + 2} for row in part(WORLD.outcomes, later=True)]
    moved = WORLD.members[1] | {"member": "m00000"}
    continued = sets.fit(
        start=model, members=[moved], sets=part(WORLD.sets, later=True), outcomes=later
    )
    assert len(continued.data.observations) == 400
    assert (continued.positions["set"][:FITTED] - model.positions["set"]).norm(dim=1).mean() < 0.2
    assert torch.dist(*continued.positions["member"][:2]) < 0.2
    before, after = (column(sets.predict(m, sets=WORLD.sets), "score") for m in (model, continued))
    assert (after - before).mean() == pytest.approx(2 * 100 / 400, abs=0.1)
    restated = sets.fit(start=continued, outcomes=WORLD.outcomes, steps=0)
    assert len(restated.data.observations) == 400


def test_opponents_and_vector_outcomes():
    rng, strength = np.random.default_rng(0), WORLD.set_latents[:, 0]

    def games(low, high, count):
        return [
            {"set": f"s{a:06}", "opponent": f"s{b:06}", "Lead": strength[a] - strength[b]}
            | {"won": strength[a] > strength[b]}
            for a, b in rng.integers(low, high, (count, 2))
        ]

    model = sets.fit(
        members=WORLD.members, sets=part(WORLD.sets), outcomes=games(0, FITTED, 600), steps=40
    )
    later = games(FITTED, 400, 200)
    rows = sets.predict(model, sets=part(WORLD.sets, later=True), matches=later)
    assert r2_score(column(later, "Lead"), column(rows, "Lead")) > 0.8
    assert np.mean((column(rows, "won") > 0.5) == column(later, "won")) > 0.85
    assert 0 <= column(rows, "won").min() <= column(rows, "won").max() <= 1
    seats = [row for row in WORLD.sets if row["set"] == "s000399"]
    each = [{"set": "s000399", "opponent": seen.names[1]} for seen in model.data.observations]
    mean = column(sets.predict(model, sets=seats, matches=each), "Lead").mean()
    assert sets.predict(model, sets=seats)[0]["Lead"] == pytest.approx(mean, abs=0.01)


@pytest.mark.parametrize("with_features", [False, True])
def test_conditions_get_their_own_map(with_features):
    rng, slopes = np.random.default_rng(0), np.linspace(-1, 1, 12)
    outcomes = [
        {"set": f"s{n:06}", "condition": f"c{c:02}", "gain": slopes[c] * WORLD.set_latents[n, 0]}
        for n in range(FITTED)
        for c in rng.choice(12, 3, replace=False)
    ]
    features = [{"condition": f"c{c:02}", "wind": 10 * slope} for c, slope in enumerate(slopes)]
    model = sets.fit(
        members=WORLD.members,
        sets=part(WORLD.sets),
        outcomes=outcomes,
        conditions=features if with_features else None,
        steps=40,
    )
    assert distance_correlation(model.positions["condition"], slopes[:, None]) > 0.85
    gale = {"conditions": [{"condition": "gale", "wind": 9.5}], "condition": "gale"}
    asked = gale if with_features else {"condition": "c11"}
    rows = sets.predict(model, sets=part(WORLD.sets, later=True), **asked)
    assert r2_score(WORLD.set_latents[FITTED:, 0], column(rows, "gain")) > 0.7


def test_roles_tell_apart_sets_of_the_same_members():
    pairs = np.random.default_rng(0).permutation(120)
    seats, outcomes = [], []
    for number, pair in enumerate(list(combinations(pairs[:16], 2))):
        for name, (lead, aide) in ((f"{number}a", pair), (f"{number}b", pair[::-1])):
            seats.append({"set": name, "member": f"m{lead:05}", "role": "lead"})
            seats.append({"set": name, "member": f"m{aide:05}", "role": "aide"})
            gap = WORLD.member_latents[lead, 0] - WORLD.member_latents[aide, 0]
            outcomes.append({"set": name, "gap": gap})
    model = sets.fit(members=WORLD.members, sets=seats, outcomes=outcomes, steps=40)
    assert r2_score(column(outcomes, "gap"), column(sets.predict(model, sets=seats), "gap")) > 0.7
    best = sets.suggest(model, want={"gap": "max"}, count=1)[0]
    assert sorted(seat["role"] for seat in best["members"]) == ["aide", "lead"]
    with pytest.raises(VizbenchError, match=r"line 1: Unknown role 'led'\. Did you mean lead"):
        sets.predict(model, sets=[seats[0] | {"role": "led"}])


def true_score(suggestion):
    indices = [int(seat["member"][1:]) for seat in suggestion["members"]]
    weights = column(suggestion["members"], "weight")
    centre = np.average(WORLD.member_latents[indices], 0, weights) / 0.8
    return synthetic["outcome"](centre[None])[0]


@pytest.mark.parametrize(
    ("wanted", "low", "high"), [("max", 0.6, 2), ("min", -2, -0.6), (0.2, -0.1, 0.5)]
)
def test_suggestions_for_an_outcome_really_have_it(model, wanted, low, high):
    assert low < true_score(sets.suggest(model, want={"score": wanted}, count=1)[0]) < high


def test_suggestions_for_a_point_land_there_within_the_limits_given(model):
    available = WORLD.members[::2]
    found = sets.suggest(model, at=(0.4, -0.3), available=available, keep="m00001", size=7, count=3)
    names = [frozenset(column(row["members"], "member")) for row in found]
    assert len(set(names)) == 3
    for lineup, row in zip(names, found, strict=True):
        assert len(lineup) == 7
        assert lineup - set(column(available, "member")) == {"m00001"}
        again = sets.predict(model, sets=[seat | {"set": "x"} for seat in row["members"]])[0]
        assert again["score"] == pytest.approx(row["score"], abs=1e-4)
    assert np.linalg.norm(places(found)[0] - (0.4, -0.3)) < 0.15


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "either a point"),
        ({"at": (2, 0)}, "from -1 to 1"),
        ({"want": {"scor": 1}}, "Did you mean score"),
        ({"want": {"score": "lots"}}, "a number, min or max"),
        ({"at": (0, 0), "keep": ["nobody"]}, "Unknown member 'nobody'"),
        ({"at": (0, 0), "size": 4, "available": WORLD.members[:3]}, "size from 1 to 3"),
        ({"at": (0, 0), "count": 0}, "1 to 50"),
        ({"at": (0, 0), "opponent": "s000001"}, "depend on no opponent"),
    ],
)
def test_impossible_requests_are_explained(model, asked, message):
    with pytest.raises(VizbenchError, match=message):
        sets.suggest(model, **asked)


def test_too_much_is_refused_before_fitting():
    with pytest.raises(VizbenchError, match="smaller --density-grid"):
        sets.fit(**WORLD.tables | {"members": [*WORLD.members, *crowd(8000)]}, density_grid=64)
    with pytest.raises(VizbenchError, match="100,001 rows in members, and the limit is 100,000"):
        sets.fit(**WORLD.tables | {"members": [{"member": "a"}] * 100_001})


def crowd(count):
    return [WORLD.members[0] | {"member": str(number)} for number in range(count)]


def test_degenerate_data_give_finite_answers():
    seats = [{"set": name, "member": "a"} for name in "xyz"]
    model = sets.fit(
        members=[{"member": name, "height": 2} for name in "ab"],
        sets=seats,
        outcomes=[{"set": name, "opponent": "x", "condition": "dry", "y": 0.1} for name in "xyz"],
        steps=5,
    )
    row = sets.predict(model, sets=[{"set": "new", "member": "b"}])[0]
    assert row["y"] == pytest.approx(0.1)
    assert np.isfinite([value for name, value in row.items() if name != "set"]).all()


def league(n_teams, games, seed=0):
    """Teams of five whose strength lies in their members' hidden talent, and in no feature."""
    rng = np.random.default_rng(seed)
    members = [
        {"member": f"m{n}", "a": a, "b": b}
        for n, (a, b) in enumerate(rng.normal(size=(5 * n_teams, 2)))
    ]
    seats = [{"set": f"t{n // 5:03}", "member": row["member"]} for n, row in enumerate(members)]
    strength = rng.normal(size=n_teams)
    outcomes = [
        {"set": f"t{team:03}", "score": strength[team] + rng.normal()}
        for team in range(n_teams)
        for _ in range(games)
    ]
    return {"members": members, "sets": seats, "outcomes": outcomes}, strength


def test_well_observed_sets_are_known_and_new_ones_are_not_vouched_for(capsys):
    tables, strength = league(150, 20)
    model = sets.fit(**tables, steps=20)
    assert "explains little of score" in capsys.readouterr().err
    assert abs(model.held_out.r2["score"].model) < 0.05
    known = sets.predict(model, sets=tables["sets"])
    assert np.corrcoef(column(known, "score"), strength)[0, 1] > 0.95
    strangers = [row | {"member": f"new {row['member']}"} for row in tables["members"][:5]]
    (new,) = sets.predict(model, sets=[r | {"set": "x"} for r in strangers], members=strangers)
    assert known[0]["score_sd"] == pytest.approx(1, abs=0.1)
    assert new["score_sd"] == pytest.approx(2**0.5, abs=0.15)


def test_the_stated_fit_is_that_of_sets_kept_back_beside_ridge_regression(model):
    def mean_features(seats):
        sums = {}
        for seat in seats:
            features = list(WORLD.members[int(seat["member"][1:])].values())[1:]
            sums[seat["set"]] = sums.get(seat["set"], 0) + seat["weight"] * np.array([1, *features])
        return [total[1:] / total[0] for total in sums.values()]

    stated, later = model.held_out.r2["score"], part(WORLD.sets, later=True)
    truth = column(part(WORLD.outcomes, later=True), "score")
    predicted = column(sets.predict(model, sets=later), "score")
    assert stated.model == pytest.approx(r2_score(truth, predicted), abs=0.08)
    scores = column(part(WORLD.outcomes), "score")
    by_ridge = cross_val_predict(RidgeCV(), mean_features(part(WORLD.sets)), scores)
    assert stated.baseline == pytest.approx(r2_score(scores, by_ridge), abs=0.03)
    assert not model.warnings(of_map=True)


def test_what_only_a_combination_of_roles_causes_is_learned():
    rng, seats, outcomes = np.random.default_rng(0), [], []
    for number in range(200):
        roles = ["a", *("b" * (number % 2)), *("c" * (number // 2 % 2))]
        for role, member in zip(roles, rng.choice(120, 3, replace=False), strict=False):
            seats.append({"set": f"s{number:03}", "member": f"m{member:05}", "role": role})
        outcomes.append({"set": f"s{number:03}", "cost": (len(roles) == 3) + rng.normal(0, 0.3)})
    model = sets.fit(members=WORLD.members, sets=seats, outcomes=outcomes, steps=10)
    by_kind = column(sets.predict(model, sets=seats), "cost").reshape(-1, 4).mean(0)
    assert by_kind == pytest.approx([0, 0, 0, 1], abs=0.15)


def test_suggestions_come_best_first_and_say_when_they_miss(model, capsys):
    found = sets.suggest(model, want={"score": "max"}, count=4)
    assert list(column(found, "score")) == sorted(column(found, "score"), reverse=True)
    assert found[0]["meets_goal"] and "misses" not in capsys.readouterr().err
    assert not sets.suggest(model, want={"score": 5}, count=1)[0]["meets_goal"]
    assert "where the goal is 5" in " ".join(capsys.readouterr().err.split())


def test_nba_teams_of_a_whole_season_are_told_apart(shared_data):
    nba = runpy.run_path(BENCHMARKS / "nba.py")
    season = nba["season"](shared_data / "teams" / "nba_2014_15_box_scores.csv", "9999")
    tables = nba["whole_teams"](season)
    rows = sets.predict(sets.fit(**tables, steps=20), sets=tables["sets"])
    real = nba["mean_margins"](tables["outcomes"])
    assert np.corrcoef(column(rows, "margin"), [real[row["set"]] for row in rows])[0, 1] > 0.9


def test_later_nba_winners_are_predicted(shared_data):
    prepare = runpy.run_path(BENCHMARKS / "nba.py")["season"]
    season = prepare(shared_data / "teams" / "nba_2014_15_box_scores.csv")
    model = sets.fit(members=season.members, sets=season.sets, outcomes=season.outcomes)
    games = [game for game in season.later_outcomes if game["condition"] == "home"]
    rows = sets.predict(model, sets=season.later_sets, matches=games)
    chances = norm.cdf(column(rows, "margin") / column(rows, "margin_sd"))
    won = column(games, "margin") > 0
    assert len(games) == 356
    # Rounding differs between CPUs and acts like another seed, so these leave room.
    assert np.mean((chances > 0.5) == won) > 0.68
    assert log_loss(won, chances) < 0.58
