"""Every kind of observer, and the ranking that comes of its answers."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, LeaveOneOut

import vizbench
from vizbench import Labels, VizbenchError
from vizbench.observers import readout
from vizbench.store.dataset import Dataset

BARS = """
import numpy as np
import vizbench


def bar(instance, size, rng, wobble=0.0):
    picture = np.ones((size, size))
    picture[: int(instance["value"] * 3 + rng.normal(0, wobble)) % size, 8:24] = 0
    picture[:, -6:] = rng.uniform(0.6, 1, (size, 6))
    return picture


task = vizbench.Task(
    question="How long is the bar?",
    labels=range(5, 15),
    sample=lambda rng, label: {"value": label, "salt": rng.random()},
    answer=lambda instance: instance["value"],
    pixels=64,
    size=1000,
)


def observer(trials, unit=3):
    return [round((picture[:, 16, 0] < 128).sum() / unit) for picture in trials.pictures]


def network(num_classes, in_chans, img_size):
    from torch import nn

    return nn.Sequential(nn.Flatten(), nn.Linear(in_chans * img_size[0] * img_size[1], num_classes))
"""
WOBBLES = {"exact": 0, "rough": 3, "coarse": 3.01, "wild": 90}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("bars")
    (made / "bars.py").write_text(BARS)
    drawn = {name: f"{made}/bars.py:bar:wobble={wobble}" for name, wobble in WOBBLES.items()}
    vizbench.generate(
        f"{made}/bars.py:task", drawn, size="100/10/100", workers=1, out=made / "data"
    )
    return made


@pytest.fixture
def bars(folder, monkeypatch):
    """The dataset, from its folder."""
    monkeypatch.chdir(folder)
    return Dataset.open(folder / "data")


def compare(source, models, out, techniques=None, **options):
    return vizbench.compare(source, techniques, models=models, workers=1, out=out, **options)


def test_an_own_observer_gives_a_ranking_with_ties_and_a_technique_left_out(cli, bars, tmp_path):
    command = [
        "compare",
        "./data",
        "--model",
        "bars.py:observer",
        "--workers",
        1,
        "--out",
        tmp_path,
    ]
    found = cli(*command, "--json").json
    ranks = {row["technique"]: row["rank"] for row in found["ranking"]}
    assert ranks == {"exact": 1, "rough": 2, "coarse": 2, "wild": None}
    assert all(0 <= r["low"] <= r["score"] < r["high"] for r in found["ranking"])
    assert {v["status"] for v in found["verdicts"] if "wild" in (v["a"], v["b"])} == {"not-learned"}
    again = cli(*command, "--baseline", "rough")
    assert again.out.startswith("Against rough, exact is better; coarse is not shown to differ.")
    assert "--seeds" not in again.out
    assert [(v.a, v.b) for v in vizbench.report(tmp_path).verdicts] == [
        (name, "rough") for name in ("exact", "coarse", "wild")
    ]
    hypotheses = vizbench.study.plan(tmp_path, trials=8).manifest.hypotheses
    assert hypotheses and not any("wild" in text for text in hypotheses)


def test_results_show_themselves_and_go_into_data_frames(bars, tmp_path, page):
    found = compare(bars, "bars.py:observer", tmp_path)
    findings, scores = vizbench.report(found), vizbench.evaluate(found.runs[0])
    tables = [found.ranking, found.verdicts, findings.metrics, findings.maps, scores.rows]
    tables += [findings.difficulty.conditions, findings.maps[0].cells, found.runs[0].test]
    for table in [*tables, found.manifest.audit.probes]:
        frame = pd.DataFrame(table)
        assert len(frame) and all(isinstance(name, str) for name in frame.columns)
    shown = (found, found.runs[0], found.verdicts[0])
    assert [type(one) for one in shown] == [vizbench.Comparison, vizbench.Run, vizbench.Verdict]
    page.set_content("".join(one._repr_html_() for one in shown))
    assert page.locator(".standing img").count() == 4 and "MAE" in page.inner_text("table")
    assert "exact is the best of 3" in page.inner_text(".verdict")


def test_an_observer_sees_no_test_label_and_its_answers_are_parsed(bars, tmp_path):
    def careless(trials, rng):
        assert len(trials.practice) == len(trials.practice_labels) == 100
        assert not any(
            "label" in name for name in vars(trials).keys() - {"labels", "practice_labels"}
        )
        return [" 7 ", None, "no idea", np.nan, np.int64(9), *[10] * (len(trials.pictures) - 5)]

    found = compare(bars, careless, tmp_path, ["exact", "rough"], items=15)
    assert len(found.runs) == 6 and "20.0% of the answers" in repr(found)
    assert found.runs[0].answers.said == [7, None, None, None, 9, *[10] * 10]
    assert vizbench.verify(found.runs[0]) and vizbench.evaluate(found.runs[0]).unreadable == 3
    with pytest.raises(VizbenchError, match="no network that timm can load"):
        vizbench.load_model(found.runs[0])


@pytest.mark.parametrize(
    ("look", "message"),
    [
        (lambda trials: [1], "1 answers for 100 pictures"),
        (lambda trials: 1 / 0, "ZeroDivisionError"),
        (lambda trials: None, "Return a list"),
        (lambda: None, "is not an observer"),
        (lambda num_classes: [], "must return a torch module"),
    ],
)
def test_a_faulty_observer_is_named(bars, tmp_path, look, message):
    with pytest.raises(VizbenchError, match=message):
        compare(bars, look, tmp_path, ["exact"])


def test_changed_code_is_not_reused_and_like_names_stay_apart(bars, tmp_path):
    file = Path(shutil.copy("bars.py", tmp_path / "eye.py"))
    models = [f"{file}:observer:unit={unit}" for unit in (-3, 3)]
    found = compare(bars, models, tmp_path / "out", ["exact", "rough"])
    assert list(found.manifest.models) == ["eye-unit-minus3", "eye"]
    file.write_text(BARS.replace("< 128", "< 1"))
    with pytest.raises(VizbenchError, match="model version"):
        compare(bars, models, tmp_path / "out", ["exact", "rough"])
    assert not [p for p in found.path.rglob("*.json") if str(tmp_path) in p.read_text()]


def test_the_repeat_command_gives_each_model_its_own_recipe(cli, bars, tmp_path):
    models = ["bars.py:network:epochs=2,seeds=2", "small-cnn:epochs=1,seeds=1", "bars.py:observer"]
    found = compare(bars, models, tmp_path / "first", ["exact"])
    assert [run.has_history for run in found.runs] == [True, True, True, False]
    command = shlex.split((found.path / "paper" / "methods.txt").read_text().splitlines()[-1])
    cli(*command[1:-1], tmp_path / "again", "--workers", 1)
    again = vizbench.Comparison.open(tmp_path / "again")
    assert [run.manifest.digests for run in again.runs] == [r.manifest.digests for r in found.runs]


def test_a_table_of_answers_scores_as_evaluate_does(cli, bars, tmp_path):
    rows = bars.rows("test")
    said = {"exact": rows["label"].astype(object), "rough": rows["label"] + np.arange(100) % 3}
    said["exact"][0] = "unsure"
    tables = [pd.DataFrame({"technique": t, "id": rows["id"], "prediction": said[t]}) for t in said]
    pd.concat(tables).to_csv(tmp_path / "answers.csv", index=False)
    tables[0].to_csv(tmp_path / "exact.csv", index=False)
    found = compare(bars, tmp_path / "answers.csv", tmp_path / "out", list(said))
    scored = cli("evaluate", bars.path, "--predictions", tmp_path / "exact.csv", "--json").json
    best = found.ranking[0]
    assert found.verdicts[0].winner == "exact" and scored["unreadable"] == 1
    assert [best["score"], best["low"], best["high"]] == pytest.approx(
        [scored["metrics"]["mae"], *scored["intervals"]["mae"]]
    )
    with pytest.raises(VizbenchError, match="no answers for wild"):
        compare(bars, tmp_path / "answers.csv", tmp_path / "out", ["wild"])


def test_an_installed_package_adds_an_observer(cli, bars, tmp_path, monkeypatch):
    (tmp_path / "constant.py").write_text("def look(trials):\n    return [9] * len(trials.ids)\n")
    (info := tmp_path / "constant-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: constant\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[vizbench.observers]\nnine = constant:look\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "nine" in cli("list", "models").out
    assert "learned none" in repr(compare(bars, "nine", tmp_path / "out"))


def test_glance_draws_only_what_it_needs_and_falls_when_the_picture_is_spoiled(
    weights, bars, tmp_path, monkeypatch
):
    monkeypatch.setattr("vizbench.observers.features.SIDE", 48)
    drawn = {name: f"bars.py:bar:wobble={WOBBLES[name]}" for name in ("exact", "rough", "wild")}
    found = compare("bars.py:task", "glance", tmp_path, drawn, seeds=4, items=60)
    assert [(row["technique"], row["rank"]) for row in found.ranking] == [
        ("exact", 1),
        ("rough", 2),
        ("wild", None),
    ]
    assert found.manifest.dataset.sizes == {"train": 250, "validation": 30, "test": 60}
    assert len({json.dumps(run.answers.said) for run in found.runs[4:8]}) > 1
    written = found.runs[2].path.joinpath("run.json").stat().st_mtime_ns
    shutil.rmtree(found.runs[3].path)
    assert (
        compare("bars.py:task", "glance", tmp_path, drawn, seeds=4, items=60).ranking
        == found.ranking
    )
    assert found.runs[2].path.joinpath("run.json").stat().st_mtime_ns == written


def test_glance_offline_names_an_observer_that_needs_no_download(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(VizbenchError, match="--model small-cnn"):
        vizbench.compare("ratio", models="glance", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_penalty_is_the_one_that_scikit_learn_finds_by_leaving_one_out():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(16, 8))
    kernel, targets = features @ features.T / 8, features[:, :1] + rng.normal(0, 0.5, (16, 1))
    grid = {"alpha": readout.PENALTIES}
    search = GridSearchCV(
        KernelRidge(kernel="precomputed"), grid, cv=LeaveOneOut(), scoring="neg_mean_squared_error"
    )
    expected = search.fit(kernel, targets).best_estimator_.dual_coef_
    assert readout.ridge_fit(kernel, targets)[1] == pytest.approx(expected)


@pytest.mark.parametrize(
    "labels", [Labels.of([2, 4, 6]), Labels.real(2, 6), Labels.nominal(["2", "4", "6"])]
)
def test_a_participant_answers_in_the_tasks_labels(labels):
    rng, values = np.random.default_rng(0), np.tile([2, 4, 6], 30)
    features = (np.eye(7)[values] + rng.normal(0, 0.02, (90, 7))).astype(np.float32)
    known = values.astype(str) if labels.kind == "nominal" else values
    useless = rng.normal(size=(90, 7))
    kernels = [readout.similarities(cue[:60], cue[60:]) for cue in (useless, features, useless)]
    said = readout.participant_answers(kernels, np.arange(60), known[:60], labels, 0.01, rng)
    assert said.astype(float) == pytest.approx(values[60:], abs=0.3 * (labels.kind == "real"))


def test_a_participant_finds_the_odd_cell_in_places_never_practised():
    rng = np.random.default_rng(0)
    cells = (rng.normal(size=(60, 1, 30)) + rng.normal(0, 0.1, (60, 64, 30))).astype(np.float32)
    cells[np.arange(60), np.arange(60)] = rng.normal(size=(60, 30))
    practice, test = readout.cell_cues(cells[:30], cells[30:])
    said = readout.cell_answers(practice, np.arange(30), test, 0.1, rng)
    assert said.tolist() == list(range(30, 60))
