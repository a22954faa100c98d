"""A suite of two small tasks, and a real comparison on it, for the hub and leaderboard tests."""

import shutil
from types import SimpleNamespace
from unittest import mock

import pytest

import vizbench

COUNTING = "node-count:nodes=20-29,edges=40-50,degree=6-8,pixels=64"
PATHS = "shortest-path:pixels=64"
BAR = """import numpy as np


def draw(graph, size, rng):
    picture = np.full((size, size), 255, np.uint8)
    picture[: 6 * (graph.n_nodes - 19) % size, : size // 2] = 0
    picture[:, -4:] = rng.integers(200, 255, (size, 4))
    return picture
"""


@pytest.fixture(scope="session")
def tiny_suite(tmp_path_factory):
    base = tmp_path_factory.mktemp("tiny-suite")
    environment = {"VIZBENCH_SUITE": str(base / "suite"), "VIZBENCH_HOME": str(base / "home")}
    (base / "bar.py").write_text(BAR)
    with mock.patch.dict("os.environ", environment):
        vizbench.freeze_suite(COUNTING, PATHS, size=300, epochs=3, workers=1)
        techniques = ["node-link", "matrix", f"{base}/bar.py:draw"]
        comparison = vizbench.compare("official:node-count", techniques, out=base / "c", workers=1)
        vizbench.submit(comparison, board=base / "board")
    return SimpleNamespace(
        environment=environment,
        task=COUNTING,
        comparison=comparison,
        dataset=comparison.path / "dataset",
        run=next(run for run in comparison.runs if run.manifest.technique == "matrix"),
        board=base / "board",
    )


@pytest.fixture
def tiny(tiny_suite, monkeypatch):
    for name, value in tiny_suite.environment.items():
        monkeypatch.setenv(name, value)
    return tiny_suite


@pytest.fixture
def short_track(monkeypatch):
    """Of 10 items, since the tiny suite has 30."""
    users = ("leaderboard.checking", "leaderboard.drafts", "leaderboard.submitting")
    for module in ("store.suite_rules", *users):
        monkeypatch.setattr(f"vizbench.{module}.SHORT_TRACK", 10)


@pytest.fixture
def board(tiny, tmp_path):
    """A copy of a board with the entries bar, matrix and node-link on node-count."""
    return shutil.copytree(tiny.board, tmp_path / "leaderboard")
