import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from vizbench.analysis.conditions import Conditions
from vizbench.analysis.contests import Contest
from vizbench.analysis.difficulty import holm
from vizbench.analysis.intervals import (
    Sample,
    difference_interval,
    interval,
    score_interval,
    seeds_needed,
)
from vizbench.core.labels import Labels
from vizbench.core.ranks import shared_ranks
from vizbench.core.scoring import Answered

SIMULATION = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "verdicts.py"))
)


def three_seeds(scores):
    return Sample(np.tile(scores, (3, 1)), varies=True)


@pytest.mark.parametrize("count", [2, 4, 9])
@pytest.mark.parametrize("case", SIMULATION.CASES)
def test_false_winners_are_rare(case, count):
    """benchmarks/verdicts.py has the rates. So few trials only refute a rate of 6% or less."""
    rng, trials = np.random.default_rng(0), 400 // count
    contests = [SIMULATION.simulated(rng, SIMULATION.CASES[case][0], count) for _ in range(trials)]
    for rule in (SIMULATION.winners, SIMULATION.map_winners):
        false = sum(any(rule(contest)) for contest in contests)
        assert stats.binomtest(false, trials, 0.06, alternative="greater").pvalue > 0.02


def test_pooling_and_testing_the_leader_find_more_winners_than_all_pairs():
    rng, (draw, lead) = np.random.default_rng(0), SIMULATION.CASES["Seeds dominate"]
    contests = [SIMULATION.simulated(rng, draw, 9, lead) for _ in range(30)]
    ours, usual = (
        sum(rule(contest).count("0") == 8 for contest in contests)
        for rule in (SIMULATION.winners, SIMULATION.usual_winners)
    )
    assert ours > 15 > 5 > usual


def test_without_item_noise_it_is_welchs_interval():
    a, b = np.array([1.0, 2.5, 3.0]), np.array([0.2, 0.1, 0.6])
    found = interval(*(Sample(np.tile(means[:, None], 5000)) for means in (a, b)))
    expected = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert found[1:] == pytest.approx(expected, rel=1e-4)


def test_without_seed_noise_it_is_the_paired_interval():
    a, b = np.random.default_rng(0).normal(size=(2, 40))
    found = interval(three_seeds(a), three_seeds(b))
    assert found[1:] == pytest.approx(stats.ttest_rel(a, b).confidence_interval())


def test_items_that_share_a_graph_count_as_one():
    rng, graphs = np.random.default_rng(0), np.arange(600) % 6
    scores = rng.normal(size=6)[graphs] + rng.normal(0, 0.1, 600)
    means = [scores[graphs == graph].mean() for graph in range(6)]
    found = interval(Sample(scores[None], graphs))
    assert found[1:] == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())


@pytest.mark.parametrize(("errors", "decided"), [(0, False), (4, False), (5, False), (8, True)])
def test_a_few_errors_against_none_decide_only_if_the_exact_test_does(errors, decided):
    assert (errors > 0 and stats.binomtest(0, errors).pvalue < 0.05) == decided
    found = interval(three_seeds(np.ones(1000)), three_seeds(1.0 * (np.arange(1000) >= errors)))
    assert found.excludes_zero == decided and found.high > found.low


def test_intervals_stay_in_range_and_have_a_width():
    perfect, erratic = three_seeds(np.ones(1000)), Sample(np.repeat([[0.0], [1], [1]], 1000, 1))
    wilson = stats.binomtest(1000, 1000).proportion_ci(method="wilson")
    assert score_interval("accuracy", perfect)[1:] == pytest.approx(wilson, abs=2e-4)
    assert score_interval("accuracy", erratic)[1:] == (0, 1)
    assert difference_interval("accuracy", perfect, erratic, 0.001)[1:] == (-1, 1)
    assert 0 == (exact := score_interval("mae", three_seeds(np.zeros(50)))).low < exact.high


def test_one_seed_decides_only_if_the_observer_never_varies():
    for varies in (True, False):
        right, wrong = (Sample(np.full((1, 500), score), varies=varies) for score in (1.0, 0.0))
        assert interval(right, wrong).excludes_zero != varies


def test_a_technique_that_was_not_learned_is_not_beaten():
    samples = {"a": three_seeds(np.ones(100)), "b": three_seeds(np.arange(100) % 2)}
    for learned, winner in ((["a", "b"], "a"), (["a"], None)):
        contest = Contest("accuracy", samples, learned)
        assert contest.winner("a", "b", contest.difference("a", "b", 0.05)) == winner


def test_first_place_is_shared_until_all_below_are_beaten():
    assert shared_ranks("abc", {("a", "b")}) == {"a": 1, "b": 1, "c": 1}
    assert shared_ranks("abc", {("a", "c")}) == {"a": 1, "b": 1, "c": 3}
    assert shared_ranks("abc", {("a", "b"), ("a", "c")}) == {"a": 1, "b": 2, "c": 2}


def test_the_seeds_said_to_be_needed_are_the_textbooks():
    spread = np.tile([[-1.0], [0.0], [1.0]], 100)
    assert seeds_needed(Sample(spread + 1), Sample(spread)) == 17  # for d = 1 at 80% power


def test_a_missing_value_is_a_condition_of_its_own():
    values = np.append(np.linspace(0, 1, 60), np.nan)
    masks = Conditions.of(values).masks(values)
    assert [mask.sum() for mask in masks.values()] == [10] * 6 + [1] and masks["missing"][-1]


def test_holm_follows_the_textbook():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_an_unreadable_answer_is_wrong_and_as_far_off_as_a_label_can_be():
    answered = Answered.of(Labels.of(range(20, 26)), np.array([21, 25, 22]), [None, None, 22])
    assert answered.item_scores("mae").tolist() == [4, 5, 0]
    assert answered.item_scores("delta10").tolist() == [0, 0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_metrics_are_those_of_scikit_learn(seed):
    rng, declared = np.random.default_rng(seed), Labels.of(range(20, 40))
    labels = rng.integers(20, 40, 300)
    said = labels + rng.integers(-14, 15, 300) * rng.integers(0, 2, 300)
    assert Answered.of(declared, labels, said.tolist()).scores(declared.metrics) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(labels, said),
            "mae": reference.mean_absolute_error(labels, said),
            "mse": reference.mean_squared_error(labels, said),
            "percent10": np.mean(10 * abs(said - labels) <= labels),
            "delta10": np.mean(abs(said - labels) <= 10),
            "r2": reference.r2_score(labels, said),
            "mcc": reference.matthews_corrcoef(labels, said),
        }
    )
