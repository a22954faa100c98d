"""A real Dask scheduler and two workers, on loopback."""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from processes import wait_for

import vizbench

EXAMPLE = Path(__file__).parents[1] / "examples" / "curved_edges.py"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, started = f"tcp://127.0.0.1:{port}", []
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    for arguments in (["scheduler", "--port", str(port)], worker, worker):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        started.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
    yield address, started[1:]
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.timeout(240)
@pytest.mark.slow
def test_a_cluster_gives_the_local_result_although_a_worker_is_killed(
    cluster, tmp_path, monkeypatch
):
    address, workers = cluster
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")

    def kill_one_mid_training():
        started = lambda: len(list(Path().glob("far/runs/*/*/*/.vizbench-run"))) > 1  # noqa: E731
        wait_for(workers[0], started)
        os.kill(workers[0].pid, 9)

    threading.Thread(target=kill_one_mid_training, daemon=True).start()
    job = ("shortest-path:pixels=64", ["matrix", f"{EXAMPLE}:draw"])
    options = {"size": 300, "epochs": 2, "seeds": 2, "device": "cpu"}
    far = vizbench.compare(*job, **options, scheduler=address, out="far")
    near = vizbench.compare(*job, **options, workers=1, out="near")
    assert workers[0].wait(10) == -9
    assert far.manifest.digests == near.manifest.digests
    assert [run.manifest.digests for run in far.runs] == [run.manifest.digests for run in near.runs]


def test_an_address_that_is_none_is_one_line(cli, tmp_path):
    ran = cli("generate", "node-count", "--scheduler", "nonsense://", "--out", tmp_path, code=2)
    assert "No Dask scheduler answers" in ran.err
