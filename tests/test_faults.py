"""Kills, signals, full disks and damaged files. scripts/soak.py kills at many random moments."""

import errno
import os
import shutil
import signal
import time

import datasets
import pytest
import torch
from processes import start, wait_for

import vizbench
from vizbench.files.writing import first_free, holding_folder
from vizbench.store import shards
from vizbench.training.loop import Learner

TASK = "node-count:nodes=20-29,edges=40-50,degree=6-8,pixels=96"


def is_gone(group, seconds=10):
    """Whether every process of the group ends. Orphans may linger as zombies."""
    import psutil

    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        members = []
        for process in psutil.process_iter(["status"]):
            try:
                if os.getpgid(process.pid) == group and process.info["status"] != "zombie":
                    members.append(process)
            except ProcessLookupError:
                pass
        if not members:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_generate_resumes_after_it_is_ended_and_leaves_no_workers(cli, tmp_path, how):
    command = ["generate", TASK, "--size", 5000, "--workers", 2, "--out", tmp_path / "data"]
    process = start(*command)
    wait_for(process, lambda: list(tmp_path.glob("data/.partial/matrix*/*.parquet")))
    (os.kill if how == signal.SIGKILL else os.killpg)(process.pid, how)
    assert "Traceback" not in process.communicate(timeout=10)[1] and is_gone(process.pid)
    assert "unfinished" in cli("verify", tmp_path / "data", code=2).err
    with pytest.raises((ValueError, FileNotFoundError)):
        datasets.load_dataset(str(tmp_path / "data"), "matrix", cache_dir=tmp_path / "cache")
    kept = {path.stat().st_ino for path in tmp_path.glob("data/.partial/*/*.parquet")}
    resumed = cli(*command, "--workers", 1, "--json").json["digests"]
    assert kept <= {path.stat().st_ino for path in tmp_path.glob("data/*/*.parquet")}
    assert resumed == vizbench.generate(TASK, size=5000, workers=1, out=tmp_path / "whole").digests


@pytest.mark.slow
def test_train_resumes_to_the_same_weights_after_sigterm_and_a_kill(cli, tmp_path):
    data = vizbench.generate(TASK, "node-link", size=300, out=tmp_path / "data")

    def command(out):
        options = ["-t", "node-link", "--model", "test_resnet:drop_rate=0.2", "--epochs", 3]
        options += ["--threads", 1]
        return ["train", data.path, *options, "--device", "cpu", "--out", out]

    def checkpoints():
        return [path.stat().st_mtime_ns for path in tmp_path.glob("broken/.checkpoint-*.pt")]

    process = start(*command(tmp_path / "broken"))
    wait_for(process, checkpoints)
    first = checkpoints()
    time.sleep(0.05)
    process.terminate()
    assert process.wait() == -signal.SIGTERM and checkpoints() != first
    second = checkpoints()
    process = start(*command(tmp_path / "broken"))
    wait_for(process, lambda: checkpoints() != second)
    process.kill()
    assert "Resuming" in process.communicate()[1]
    cli(*command(tmp_path / "broken"))
    cli(*command(tmp_path / "whole"))
    assert (
        vizbench.verify(tmp_path / "broken").digests == vizbench.verify(tmp_path / "whole").digests
    )


def test_a_full_disk_is_one_line_and_loses_nothing(cli, tmp_path, monkeypatch):
    before = vizbench.generate(TASK, size=100, out=tmp_path).digests
    write = shards.pq.write_table

    def fill_up(table, path, **options):
        write(table, path, **options)
        os.truncate(path, 100)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    command = ["generate", TASK, "--size", 100, "--seed", 1, "--overwrite", "--out", tmp_path]
    with monkeypatch.context() as patch:
        patch.setattr(shards.pq, "write_table", fill_up)
        assert "No space left on device" in cli(*command, code=2).err
    assert vizbench.verify(tmp_path).digests == before
    assert cli(*command, "--json").json["digests"] == vizbench.verify(tmp_path).digests != before


def test_a_second_command_on_one_folder_is_refused(cli, tmp_path):
    with holding_folder(tmp_path, "dataset"):
        assert "Another vizbench command" in cli("generate", TASK, "--out", tmp_path, code=2).err


def test_truncated_files_are_named_and_compare_mends_them(cli, comparison, tmp_path):
    copy = shutil.copytree(comparison.path, tmp_path / "copy")
    shard = copy / "dataset" / "matrix" / "train-00003.parquet"
    weights = copy / "runs" / "matrix" / "small-cnn" / "1" / "model.safetensors"
    for path in (shard, weights):
        os.truncate(path, path.stat().st_size // 2)
    assert "model.safetensors is missing, changed" in cli("evaluate", weights.parent, code=2).err
    training = cli("train", copy / "dataset", "-t", "matrix", "--out", tmp_path / "run", code=2)
    assert "train-00003.parquet is damaged" in training.err
    mended = vizbench.compare(TASK, size=1000, epochs=3, workers=1, out=copy)
    assert [run.manifest.digests for run in mended.runs] == [
        r.manifest.digests for r in comparison.runs
    ]


@pytest.mark.parametrize("step", [0, 30])
def test_a_loss_that_turns_nan_never_becomes_a_result(cli, comparison, tmp_path, monkeypatch, step):
    update = Learner.update

    def poisoned(learner, at):
        update(learner, at)
        if at == step:
            next(learner.module.parameters()).data.fill_(torch.nan)

    monkeypatch.setattr(Learner, "update", poisoned)
    command = ["train", comparison.path / "dataset", "-t", "matrix", "--out", tmp_path]
    assert "diverged (NaN)" in cli(*command, code=0 if step else 2).err
    if step:
        assert vizbench.load_model(tmp_path).run.manifest.epochs_run == 1
        assert vizbench.evaluate(tmp_path)["r2"] > 0.3
    else:
        assert not (tmp_path / "config.json").exists()


def test_out_of_memory_shrinks_the_micro_batch_of_all_runs(tmp_path, monkeypatch):
    accumulate, steps = Learner.accumulate, []

    def limited(learner, images, classes, batch_size):
        steps.append(batch_size)
        if len(images) > 8 and len(steps) > 3:  # the first run gets through
            raise torch.OutOfMemoryError
        accumulate(learner, images, classes, batch_size)

    monkeypatch.setattr(Learner, "accumulate", limited)
    options = {"size": 100, "epochs": 1, "seeds": 1, "workers": 1, "out": tmp_path}
    runs = vizbench.compare(TASK, **options).runs
    assert {(r.manifest.recipe.batch_size, r.manifest.recipe.micro_batch) for r in runs} == {
        (32, 8)
    }
    assert min(steps) > 16 and list(tmp_path.glob("runs-grey-32/*/*/*/run.json"))
    steps.clear()
    vizbench.compare(TASK, **options)
    assert not steps


def test_runs_take_the_devices_that_are_free(tmp_path):
    locks = [tmp_path / "a", tmp_path / "b"]
    with first_free(locks) as one, first_free(locks) as other:
        assert (one, other) == (0, 1)
    with first_free(locks) as again:
        assert again == 0


def test_folders_with_spaces_accents_and_brackets(cli, tmp_path):
    out = tmp_path / "mes données [v2] (final)"
    cli("compare", TASK, "--size", 100, "--epochs", 1, "--seeds", 1, "--workers", 1, "--out", out)
    run = out / "runs" / "matrix" / "small-cnn" / "0"
    assert cli("evaluate", run, "--json").json["metrics"] == vizbench.load_model(run).run.metrics
    assert "match" in cli("verify", out / "dataset").out
