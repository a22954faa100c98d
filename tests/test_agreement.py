import csv
import shutil

import numpy as np
import pytest
from scipy import stats

import vizbench
from vizbench import Condition, Experiment, Study, VizbenchError
from vizbench.core.canvas import Canvas
from vizbench.core.instances import Record
from vizbench.experiments.choosing import find_study, published_names, with_files
from vizbench.experiments.controls import CONTROLS, _config
from vizbench.experiments.scoring import Showing, log_jnd, overall_row, study_row
from vizbench.generation.planning import plan_dataset

OKOE = "okoe2018-node-link-matrix"
OWN_STUDY = """
import numpy as np
from vizbench import Condition, Experiment, Labels, Study, Task

task = Task(
    question="How long is the <b>bar</b>?",
    labels=Labels.real(4, 28),
    sample=lambda rng, label: {"length": label},
    answer=lambda bar: bar["length"],
    pixels=32,
)


def shaky(by):
    def draw(bar, size, rng):
        picture = np.full((size, size), 255, np.uint8)
        picture[8:12, : max(round(bar.length + rng.uniform(-by, by)), 1)] = 0
        return picture

    return draw


conditions = {
    "exact": Condition(shaky(0), 1.0, 0.1, 20),
    "rough": Condition(shaky(3), 2.0, 0.1, 20),
    "wild": Condition(shaky(7), 2.1, 0.1, 20),
}
study = Study(
    credit="Made up.",
    conventional=["rough"],
    experiments=[Experiment("length", task, "mae", conditions)],
)


def ruler(trials):
    return [int((picture[9, :, 0] == 0).sum()) for picture in trials.pictures]
"""


def published_rows(folder, table):
    with (folder / f"{table}.csv").open() as file:
        return [r for r in csv.DictReader(file) if (r["level"], r["primary"]) == ("all", "True")]


@pytest.mark.parametrize("name", published_names())
def test_means_and_contrasts_are_the_published_ones(name, shared_data):
    folder = shared_data / "studies" / name
    study = with_files(name, find_study(name)[1], folder)
    rows = published_rows(folder, "conditions")
    by_figures = {(float(r["mean"]), float(r["se"]) if r["se"] else None): r for r in rows}
    tested = (folder / "contrasts.csv").exists()
    theirs = {
        (r["task"], frozenset((r["a"], r["b"]))): r["winner"]
        if r["significant"] == "True"
        else None
        for r in (published_rows(folder, "contrasts") if tested else ())
    }
    for experiment in study.experiments:
        row_of = {d: by_figures[c.mean, c.se] for d, c in experiment.conditions.items()}
        assert bool(experiment.winners()) == tested
        for (a, b), winner in experiment.winners().items():
            pair = frozenset((row_of[a]["design"], row_of[b]["design"]))
            assert theirs[row_of[a]["task"], pair] == (winner and row_of[winner]["design"])


@pytest.mark.parametrize("name", published_names())
def test_every_design_draws_its_own_picture(name, request):
    study = find_study(name)[1]
    if name == OKOE:
        study = with_files(name, study, request.getfixturevalue("shared_data") / "studies")
    for experiment in study.experiments[::3]:
        techniques = {design: one.technique for design, one in experiment.conditions.items()}
        source, drawn = plan_dataset(experiment.task, techniques, size="1/1/1")
        (row,), canvas = (
            source.sampler.rows("test", range(1)),
            Canvas.of(source.sampler.task.pixels),
        )
        instance = Record(row.instance) if type(row.instance) is dict else row.instance
        pictures = [one.draw(instance, canvas, row.id)[0].on(canvas) for one in drawn]
        assert len({picture.tobytes() for picture in pictures}) == len(techniques)
        assert all(np.ptp(picture) for picture in pictures)


def test_an_own_study_is_scored_beside_the_baselines(cli, tmp_path):
    (own := tmp_path / "bars.py").write_text(OWN_STUDY)
    out = tmp_path / "out"
    command = ["agreement", "--model", f"{own}:ruler", "--study", own, "--study", "okoe"]
    found = cli(*command, "--size", "60/10/60", "--workers", 1, "--out", out, "--json").json
    rows = {row["model"]: row for row in found["studies"]}
    assert list(rows) == ["ruler", "ink", "thumbnail", "conventional"]
    assert {key: rows["ruler"][key] for key in ("study", "contrasts", "right", "spearman")} == {
        "study": "bars",
        "contrasts": 2,
        "right": 2,
        "spearman": pytest.approx(1),
    }
    assert [rows["ruler"][key] for key in ("named", "ties", "invented")] == [2, 1, 1]
    assert rows["ruler"]["error_ratio"] == pytest.approx(0.75, abs=0.2)  # 1.5 pixels against 2
    assert (rows["ink"]["right"], rows["ink"]["invented"]) == (2, None)
    assert rows["conventional"]["right"] == 0.5
    assert found["controls"] == []
    assert [row["study"] for row in found["skipped"]] == [OKOE]
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;bar" in page and "data:image/svg+xml" in page and "--files" in page


def test_a_control_catches_an_observer_that_reads_the_invisible(tmp_path):
    def peeker(trials):
        def strips(pictures):
            return [(picture[2, :, 0] < 255).sum() for picture in pictures]

        line = np.linalg.lstsq(np.vander(strips(trials.practice), 2), trials.practice_labels)[0]
        return np.polyval(line, strips(trials.pictures))

    named = ["controls:ratio: answer at 1% contrast", "controls:ratio: mirrored"]
    found = vizbench.agreement(peeker, named, size="1/1/1", workers=1, out=tmp_path)
    assert [(row["control"], row["model"], row["passed"]) for row in found.controls] == [
        ("ratio: answer at 1% contrast", "peeker", False),
        ("ratio: mirrored", "peeker", True),
    ]
    assert "peeker fails the control ratio: answer at 1% contrast" in str(found)


def test_each_look_of_the_controls_has_its_own_name():
    sides = {side for control in CONTROLS for side in control.sides}
    assert len({(task, _config(look)) for task, look in sides}) == len(sides)


def test_an_analysis_becomes_a_study(comparison, tmp_path):
    copied = shutil.copytree(comparison.path, tmp_path / "comparison")
    rng, lines = np.random.default_rng(0), ["participant,technique,answer,truth"]
    for person in range(12):
        for technique, slip in (("matrix", 1), ("node-link", 6)):
            lines += [f"{person},{technique},{25 + rng.integers(slip + 1)},25" for _ in range(9)]
    (tmp_path / "answers.csv").write_text("\n".join(lines))
    analysis = vizbench.study.analyze(tmp_path / "answers.csv", against=copied, out=tmp_path / "a")
    (experiment,) = find_study(f"{tmp_path / 'a'}:against={copied}")[1].experiments
    assert experiment.winners() == {("matrix", "node-link"): "matrix"}
    assert experiment.conditions["matrix"].mean == pytest.approx(analysis.techniques[0]["mean"])
    assert experiment.task.digests == comparison.manifest.digests

    def partial_to_matrices(trials):
        return [25 if trials.technique == "matrix" else 20] * len(trials.pictures)

    study = Study(credit="", experiments=[experiment])
    found = vizbench.agreement(partial_to_matrices, study, items=10, out=tmp_path / "out")
    assert (found.studies[0]["contrasts"], found.studies[0]["right"]) == (1, 1)


def test_the_jnd_is_where_three_choices_in_four_are_right():
    rng = np.random.default_rng(0)
    truths = rng.uniform(0.2, 0.9, 4000)
    jnd = np.exp(log_jnd(truths, 0.5 * truths + rng.normal(0.2, 0.04, (3, 4000))))
    first, second = rng.normal(0, 0.04, (2, 100_000))
    assert np.mean(0.5 * jnd + first > second) == pytest.approx(0.75, abs=0.01)
    assert np.exp(log_jnd(truths, -truths[None])) == pytest.approx(np.ptp(truths))


def test_a_large_study_weighs_no_more_than_a_small_one():
    def row(people, errors):
        conditions = {str(at): Condition("", mean, 0.001) for at, mean in enumerate(people)}
        experiment = Experiment("", "", "accuracy", conditions)
        study = Study(credit="", experiments=[experiment])
        return study_row(study, [(experiment, Showing(dict(zip(conditions, errors, strict=True))))])

    large, small = row([0.9, 0.8, 0.7, 0.6, 0.5], [1, 2, 3, 5, 4]), row([0.9, 0.8], [2, 1])
    assert (large["right"], large["contrasts"], small["right"]) == (9, 10, 0)
    assert large["spearman"] == pytest.approx(stats.spearmanr(range(5), [1, 2, 3, 5, 4]).statistic)
    assert overall_row([large, small])["right"] == pytest.approx(0.45)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--study", "harison"], "harrison2014-correlation"),
        (["--study", "skau"], "skau2016-donut-radii"),
        (["--study", "controls:sepia"], "control"),
        (["--study", "okoe", "--files", "nowhere"], "no file nowhere"),
        (["--study", ".:against=nowhere"], "study analyze"),
        (["--items", 0], "at least 1"),
    ],
)
def test_a_mistake_is_named_before_any_work(arguments, said, cli, tmp_path):
    assert said in cli("agreement", *arguments, "--out", tmp_path / "out", code=2).err
    assert not (tmp_path / "out").exists()


def test_a_tie_must_name_conditions():
    conditions = {"a": Condition("", 1), "b": Condition("", 2)}
    with pytest.raises(VizbenchError, match="'c'"):
        Experiment("", "", "mae", conditions, ties=[("a", "c")])
