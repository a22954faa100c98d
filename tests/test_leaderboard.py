"""Submitting, checking and rerunning entries."""

import hashlib
import json
import shlex
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from sklearn import metrics

import vizbench
from vizbench.core.labels import Labels
from vizbench.leaderboard.scoring import score_file
from vizbench.store.suite import Suite

BAR, MATRIX = "visualizations/bar/node-count", "visualizations/matrix/node-count"


def edit_json(path, change):
    stored = json.loads(path.read_text())
    change(stored)
    path.write_text(json.dumps(stored))


def replace_file(entry, name, content):
    """As a careful forger would, with the digest to match."""
    (entry / name).write_bytes(content)
    digest = hashlib.sha256(content).hexdigest()
    edit_json(entry / "entry.json", lambda stored: stored["files"].update({name: digest}))
    if name.endswith(".py"):
        edit_json(entry / "entry.json", lambda e: e["drawing"].update(source_digest=digest))


def official_rows(tiny):
    return pq.read_table(tiny.dataset / "instances" / "test-00000.parquet").to_pydict()


def status_of(board, tmp_path, name):
    site = vizbench.build_leaderboard(board, out=tmp_path / "site", records=tmp_path / "records")
    rows = json.loads(site.with_name("leaderboard.json").read_text())["rows"]
    return next((row["status"], row["rank"]) for row in rows if row["name"] == name)


def test_submit_writes_small_entries_with_the_runs_scores(tiny, cli, tmp_path):
    board = tmp_path / "my board"
    out = cli("submit", tiny.comparison.path, "--board", board, "--author", "Ada").out
    adding = next(shlex.split(line) for line in out.splitlines() if "git add" in line)
    assert str(board / BAR) in adding and "gh pr create" in out
    files = [path for path in (board / BAR).rglob("*") if path.is_file()]
    names = {path.relative_to(board / BAR).as_posix() for path in files}
    assert names == {"entry.json", "predictions.json", "samples.png", "source/bar.py"}
    assert all(str(tmp_path.parent).encode() not in path.read_bytes() for path in files)
    scores = cli("leaderboard", "check", board, "--json").json["scores"]
    runs = [run.test for run in tiny.comparison.runs if run.manifest.technique == "matrix"]
    for name, metric in {"mae": metrics.mean_absolute_error, "r2": metrics.r2_score}.items():
        expected = np.mean([metric(run["label"], run["prediction"]) for run in runs])
        assert scores[MATRIX][name] == pytest.approx(expected)


def test_submit_repeats_but_never_replaces_by_default(tiny, board, cli):
    before = (board / BAR / "entry.json").read_bytes()
    command = ("submit", tiny.comparison.path, "--board", board, "-t", "bar")
    cli(*command)
    for change in (("--notes", "new"), ("--name", "bar again")):
        assert "on the board already" in cli(*command, *change, code=2).err
    assert (board / BAR / "entry.json").read_bytes() == before
    cli(*command, "--notes", "new", "--overwrite")
    assert json.loads((board / BAR / "entry.json").read_text())["notes"] == "new"
    assert vizbench.check_leaderboard(board).passed


def test_submit_names_what_is_missing(tiny, cli, tmp_path):
    moved = shutil.copytree(tiny.comparison.path, tmp_path / "moved")
    (tmp_path / "bar.py").write_text("# edited since")
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "chapter.tex").touch()
    board = ("--board", tmp_path / "board")
    for arguments, cause in [
        ((moved, *board), "needs bar.py as it was"),
        ((moved, *board, "-t", "matrx"), "Did you mean matrix"),
        ((moved, *board, "-t", "matrix", "-t", "node-link", "--name", "x"), "share the name"),
        ((moved, "--board", tmp_path / "thesis"), "no part of a leaderboard"),
        ((tiny.run.path / "predictions.parquet", *board), "Predictions need --task"),
    ]:
        assert cause in cli("submit", *arguments, code=2).err
    edit_json(moved / "comparison.json", lambda stored: stored.update(seeds={"small-cnn": [0, 1]}))
    assert "needs the seeds 0, 1, 2" in cli("submit", moved, *board, code=2).err
    assert not (tmp_path / "board").exists()


@pytest.mark.parametrize("origin", ["python", "images"])
def test_a_notebooks_function_needs_its_file_and_a_folder_cannot_be_rerun(tiny, tmp_path, origin):
    copy, board = shutil.copytree(tiny.comparison.path, tmp_path / "c"), tmp_path / "board"
    drawn_as = {"origin": origin, "reference": "draw" if origin == "python" else "images:bar"}
    edit_json(copy / "dataset" / "vizbench.json", lambda d: d["techniques"]["bar"].update(drawn_as))
    (tmp_path / "records").mkdir()
    if origin == "images":
        vizbench.submit(copy, board=board)
        assert status_of(board, tmp_path, "bar")[0] == "not rerunnable"
        with pytest.raises(vizbench.VizbenchError, match="came from a folder"):
            vizbench.rerun_entry(board / BAR)
        return
    saved, code = tmp_path / "saved.py", (tiny.board / BAR / "source" / "bar.py").read_text()
    with pytest.raises(vizbench.VizbenchError, match="Save draw in a file"):
        vizbench.submit(copy, board=board)
    saved.write_text(code.replace("6 *", "5 *"))
    with pytest.raises(vizbench.VizbenchError, match="draws other pictures"):
        vizbench.submit(copy, board=board, sources=[saved])
    saved.write_text(code := f"import bar_settings\n{code}")
    (beside := tmp_path / "bar_settings.py").touch()
    with pytest.raises(vizbench.VizbenchError, match=r"imports bar_settings\.py"):
        vizbench.submit(copy, board=board, sources=[saved])
    vizbench.submit(copy, board=board, sources=[saved, beside])
    assert (board / BAR / "source" / beside.name).exists()
    assert (board / BAR / "source" / "saved.py").read_text() == code


def test_a_packaged_technique_is_named_by_its_release(tiny, tmp_path, monkeypatch):
    copy = shutil.copytree(tiny.comparison.path, tmp_path / "c")
    drawn_as = {"origin": "package", "reference": "bar"}
    edit_json(copy / "dataset" / "vizbench.json", lambda d: d["techniques"]["bar"].update(drawn_as))
    (release := tmp_path / "bars-1.2.dist-info").mkdir()
    (release / "METADATA").write_text("Name: bars\nVersion: 1.2\n")
    (release / "entry_points.txt").write_text("[vizbench.techniques]\nbar = bars:draw\n")
    with monkeypatch.context() as installed:
        installed.syspath_prepend(tmp_path)
        (entry,) = vizbench.submit(copy, board=tmp_path / "board", techniques="bar").entries
    with pytest.raises(vizbench.VizbenchError, match=r"needs the package 'bars==1\.2'"):
        vizbench.rerun_entry(entry)


def test_an_unreadable_answer_counts_as_wrong(tiny, board, cli, tmp_path):
    rows, file = official_rows(tiny), tmp_path / "said.csv"
    said = ["I cannot tell", "", "nan", *rows["label"][3:]]
    lines = [f"{name},{answer}" for name, answer in zip(rows["id"], said, strict=True)]
    file.write_text("\n".join(["id,prediction", *lines]))
    command = ("submit", file, "--board", board, "--task", "node-count", "-t", "matrix")
    scores = cli(*command, "--name", "A VLM", "--zero-shot", "--json").json["scores"][0]
    worst = sum(max(label - 20, 29 - label) for label in rows["label"][:3])
    assert scores["mae"] == pytest.approx(worst / 30)
    assert scores["accuracy"] == scores["delta10"] == pytest.approx(27 / 30)
    file.write_text("\n".join(["id,prediction", *lines[1:]]))
    assert "1 missing" in cli(*command, "--name", "B", "--trained", code=2).err


def test_sentences_in_json_lines_enter_the_short_track(tiny, board, cli, tmp_path, short_track):
    rows, file = official_rows(tiny), tmp_path / "said.jsonl"
    said = ["24 or 25", *(f"There are {label + 1} nodes." for label in rows["label"][1:10])]
    pairs = zip(rows["id"], said, strict=False)
    file.write_text("\n".join(json.dumps({"id": key, "prediction": text}) for key, text in pairs))
    command = ("submit", file, "--board", board, "--task", "node-count", "-t", "matrix")
    command += ("--name", "A VLM", "--zero-shot")
    assert "add --items 10" in cli(*command, code=2).err
    assert "the first 10 on its short track" in cli(*command, "--items", 9, code=2).err
    entered = cli(*command, "--items", 10, "--json")
    scored = cli("evaluate", tiny.dataset, "--predictions", file, "--items", 10, "--json").json
    assert entered.json["scores"][0] == pytest.approx(scored["metrics"])
    assert scored["metrics"]["delta10"] == 0.9 and "(10.0%)" in entered.err


def test_classes_are_scored_by_name(tiny):
    task = Suite.open().task("node-count")
    task = task.model_copy(update={"labels": Labels.nominal("abc"), "metric": "accuracy"})
    labels, said = list("abcabc"), ["a", "b", "a", None, "b", "c"]
    scored = score_file(json.dumps({"0": said}).encode(), task, np.array(labels), 1)
    expected = metrics.matthews_corrcoef(labels, [answer or "?" for answer in said])
    assert scored.means == pytest.approx({"accuracy": 4 / 6, "mcc": expected})


EDITS = {
    "states mae 0.001": lambda e: e["scores"].update(mae=0.001),
    "states r2 nan": lambda e: e["scores"].pop("r2"),
    "instances digest": lambda e: e.update(instances_digest="0" * 64),
    "for suite 7": lambda e: e.update(suite_version=7),
    "Unknown official task": lambda e: e.update(task="easy"),
    "recipe is not the suite's": lambda e: e["training"]["recipe"].update(epochs=50),
    "reference model is": lambda e: e["training"]["model"].update(name="resnet18"),
    "takes 3 channels": lambda e: e["training"].update(channels=3),
    "trained by vizbench": lambda e: e.update(training=None),
    "official matrix": lambda e: e["drawing"].update(reference="matrix", origin="built-in"),
    "pictures digest": lambda e: e.update(board="models", technique="matrix"),
    "not a file inside": lambda e: e["files"].update({"../../../README.md": "0"}),
    "nor the file under": lambda e: e["drawing"].update(reference="../../bar.py:draw"),
    "neither built in": lambda e: e["drawing"].update(origin="built-in"),
    "reproduced: Extra inputs": lambda e: e.update(reproduced=True),
    "is reserved": lambda e: e.update(name="(reference model)"),
    "is not JSON": lambda e: e["audit"]["probes"][0].update(score=float("nan")),
    "only the Models board has a short track": lambda e: e.update(items=60),
    "wrong place": lambda e: e.update(name="other"),
    "Upgrade vizbench": lambda e: e.update(format_version=99),
}


@pytest.mark.parametrize("cause", EDITS)
def test_check_refuses_an_edited_entry(board, cli, cause):
    edit_json(board / BAR / "entry.json", EDITS[cause])
    err = cli("leaderboard", "check", board, code=2).err
    assert cause in err and BAR in err and err.count("\n") == 1


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("has the seeds 0, 1, and needs 0, 1, 2", lambda said: said.pop("2")),
        ("29 answers for the 30 test items", lambda said: said["1"].pop()),
        ("neither an answer nor null", lambda said: said["0"].__setitem__(0, "25")),
        ("its predictions give", lambda said: said["0"].__setitem__(0, 500)),
    ],
)
def test_check_refuses_edited_predictions(board, cause, change):
    said = json.loads((board / BAR / "predictions.json").read_text())
    change(said)
    replace_file(board / BAR, "predictions.json", json.dumps(said).encode())
    (problem,) = vizbench.check_leaderboard(board).problems
    assert cause in problem


def link_out(entry):
    (entry / "samples.png").unlink()
    (entry / "samples.png").symlink_to(entry.parents[2] / MATRIX / "samples.png")


def copy_as_new(entry):
    copy = shutil.copytree(entry, entry.parents[1] / "new" / entry.name)
    edit_json(copy / "entry.json", lambda stored: stored.update(name="new"))


FILE_CHANGES = {
    "is a link": link_out,
    "same pictures": copy_as_new,
    "larger than the limit": lambda entry: replace_file(entry, "source/bar.py", b"#" * 200_000),
    "not a PNG": lambda entry: replace_file(entry, "samples.png", b"<svg/>"),
    "side by side": lambda entry: Image.new("L", (8, 8)).save(entry / "samples.png"),
    "does not match its digest": lambda entry: (entry / "source" / "bar.py").write_text(""),
    "predictions.json is missing": lambda entry: (entry / "predictions.json").unlink(),
    "rerun.json is no part of an entry": lambda entry: (entry / "rerun.json").touch(),
    "no part of a leaderboard": lambda entry: (entry.parents[2] / "reruns").mkdir(),
}


@pytest.mark.parametrize("cause", FILE_CHANGES)
def test_check_refuses_other_files_and_build_does_too(board, tmp_path, cause):
    FILE_CHANGES[cause](board / BAR)
    with pytest.raises(vizbench.VizbenchError, match=cause):
        vizbench.build_leaderboard(board, out=tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_check_and_build_never_run_an_entrys_code(board, tmp_path):
    replace_file(board / BAR, "source/bar.py", f"open({str(tmp_path / 'ran')!r}, 'w')".encode())
    vizbench.build_leaderboard(board, out=tmp_path / "site")
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def rerun(board, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", lambda _: 1)  # an honest entry can be unlucky
    records = ("--records", tmp_path / "records", "--workers", 1)
    return lambda place, code: cli("leaderboard", "rerun", board / place, *records, code=code)


def test_only_a_rerun_marks_an_entry_and_only_while_it_is_unchanged(board, rerun, cli, tmp_path):
    (tmp_path / "records").mkdir()
    assert status_of(board, tmp_path, "bar")[0] == "not rerun"
    assert "is reproduced" in rerun(BAR, 0).out
    assert status_of(board, tmp_path, "bar")[0] == "reproduced"
    (record,) = (tmp_path / "records").rglob("rerun.json")
    assert (
        record.with_name("samples.png").read_bytes() != (board / BAR / "samples.png").read_bytes()
    )
    inside = shutil.copytree(tmp_path / "records", board / ".records")
    command = ("leaderboard", "build", board, "--out", tmp_path / "site", "--records", inside)
    assert "where a submitter could write" in cli(*command, code=2).err
    edit_json(board / BAR / "entry.json", lambda stored: stored.update(notes="edited"))
    assert status_of(board, tmp_path, "bar")[0] == "not rerun"


def test_forged_predictions_pass_the_check_but_not_the_rerun(tiny, board, rerun, tmp_path):
    place = "visualizations/node-link/node-count"
    perfect = dict.fromkeys("012", official_rows(tiny)["label"])
    replace_file(board / place, "predictions.json", json.dumps(perfect).encode())
    scores = dict.fromkeys(tiny.run.metrics, 1.0) | {"mae": 0.0, "mse": 0.0}
    edit_json(board / place / "entry.json", lambda stored: stored.update(scores=scores))
    assert vizbench.check_leaderboard(board).passed
    assert "did not hold up" in rerun(place, 1).out
    assert status_of(board, tmp_path, "node-link") == ("did not hold up", None)


def test_borrowed_sample_pictures_do_not_hold_up(board, rerun):
    replace_file(board / BAR, "samples.png", (board / MATRIX / "samples.png").read_bytes())
    assert "does not draw its sample pictures" in rerun(BAR, 1).out
