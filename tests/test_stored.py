"""What a release wrote opens whole. The samples in stored/ are never written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import vizbench
from vizbench.store import png
from vizbench.store.comparison import Comparison
from vizbench.store.dataset import Dataset
from vizbench.tracks.model_versions import VersionsManifest

HERE = Path(__file__).parent
STORED = HERE / "stored"


def test_a_stored_comparison_of_format_1_opens_whole(tmp_path):
    folder = shutil.copytree(STORED / "comparison-1", tmp_path / "stored")
    comparison, dataset = Comparison.open(folder), Dataset.open(folder / "dataset")
    assert vizbench.verify(dataset).digests == comparison.manifest.digests
    assert png.decode(dataset.pngs("matrix", "test")[0]).shape == (32, 32)
    for run in comparison.runs:
        assert vizbench.evaluate(run) == pytest.approx(run.metrics)
    assert [v.difference for v in vizbench.report(comparison).verdicts] == pytest.approx(
        [v.difference for v in comparison.verdicts]
    )


def test_a_comparison_of_format_1_is_ranked_and_extended_without_new_training(cli, tmp_path):
    folder = shutil.copytree(STORED / "comparison-1", tmp_path / "stored")
    assert {row["technique"] for row in Comparison.open(folder).ranking} == {"matrix", "node-link"}
    task, model = (
        Comparison.open(folder).manifest.dataset.task.spec,
        "small-cnn:widths=[4,4],hidden=8",
    )
    options = ["--size", 40, "--epochs", 1, "--seeds", 2, "--workers", 1, "--out", folder]
    said = cli("compare", task, "--model", model, *options).err
    assert "Training 2 run(s) (2 more are reused)" in said


def test_a_stored_comparison_of_format_2_opens_whole():
    comparison = Comparison.open(STORED / "comparison-2")
    assert comparison.manifest.baseline == "matrix"
    assert [vizbench.evaluate(run).unreadable for run in comparison.runs] == [1, 1]
    scores = [row["score"] for row in vizbench.report(comparison).ranking]
    assert scores == pytest.approx([row["score"] for row in comparison.ranking])


def test_a_stored_track_bundle_of_format_1_opens_whole():
    walk = vizbench.tracks.open_tracks(STORED / "tracks-1.json.gz")["walk"]
    assert np.array_equal(walk.intervals(), [(0, 4), (6, 8)])


def test_a_stored_set_model_of_format_1_predicts_as_ever():
    model = vizbench.sets.load(STORED / "set-model-1")
    (row,) = vizbench.sets.predict(model, sets=[{"set": "new", "member": m} for m in ("m0", "m5")])
    assert (row["score"], row["score_sd"]) == pytest.approx((0.845, 1.244), abs=0.005)


def test_the_committed_board_of_format_1_checks(cli):
    board = HERE.parent / "leaderboard"
    assert list(board.rglob("entry.json"))
    cli("leaderboard", "check", board)


def test_a_stored_suite_entry_rerun_and_site_of_format_1_build_again(tmp_path, monkeypatch):
    folder = shutil.copytree(STORED / "board-1", tmp_path / "stored")
    monkeypatch.setenv("VIZBENCH_SUITE", str(folder / "suite"))

    def listed():
        rows = json.loads((folder / "site" / "leaderboard.json").read_bytes())["rows"]
        return [(row["name"], row["status"], row["rank"], row["score"]) for row in rows]

    before = listed()
    (folder / "site" / "leaderboard.json").unlink()
    vizbench.build_leaderboard(folder / "board", out=folder / "site", records=folder / "records")
    assert listed() == before and before[0][:3] == ("matrix", "reproduced", 1)


def test_a_stored_plan_of_format_1_exports(tmp_path):
    vizbench.study.export(STORED / "study-1" / "plan", practice=1, out=tmp_path)
    assert len(list(tmp_path.rglob("*.png"))) == 2 * (2 + 1)  # techniques × (trials + practice)
    assert "trial_matrix_pctrssvhvntdtcsp" in next(tmp_path.rglob("config.json")).read_text()


def test_simulated_responses_to_a_study_of_format_1_are_scored():
    found = repr(vizbench.study.analyze(STORED / "study-1" / "responses.csv"))
    assert "node-link: accuracy 0.000, 4 participants\n  MAE 2 " in found
    assert "matrix: accuracy 1.000" in found


def test_stored_model_versions_of_format_1_open_whole():
    assert VersionsManifest.read(STORED / "versions-1").data_digest
    (track,) = vizbench.tracks.open_tracks(STORED / "versions-1")
    assert track.threshold(0.1).intervals() == [(0, 4), (6, 8)]
    assert (track.details["version"], track.details["message"]) == ("1", "One")
