"""Users' own techniques, tasks and graphs."""

import json
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from PIL import Image, ImageDraw

import vizbench
from vizbench.store import png

EXAMPLES = Path(__file__).parents[1] / "examples"
PATHS = "shortest-path:pixels=64"


def test_hiding_half_the_nodes_loses(tmp_path):
    def dots(graph, size, rng, share=1.0):
        image = np.ones((size // 4, size // 4))
        image.flat[rng.permutation(image.size)[: rng.binomial(graph.n_nodes, share)]] = 0
        return image.repeat(4, 0).repeat(4, 1)

    def red_half(graph, size, rng):
        return np.dstack([np.ones((size, size)), *[dots(graph, size, rng, 0.5)] * 2])

    task = "node-count:nodes=20-39,edges=50-60,degree=8-9,pixels=64"
    found = vizbench.compare(task, [dots, red_half], size=1000, epochs=2, workers=1, out=tmp_path)
    assert found.verdicts[0].winner == "dots"
    assert {run.manifest.channels for run in found.runs} == {3}


def test_the_example_technique_takes_options_in_worker_processes(cli, tmp_path):
    file = EXAMPLES / "curved_edges.py"
    arguments = ["generate", PATHS, "-t", f"{file}:draw", "-t", f"flat={file}:draw:bend=0"]
    spread = cli(*arguments, "--size", 120, "--workers", 2, "--out", tmp_path / "a", "--json").json
    alone = cli(*arguments, "--size", 120, "--workers", 1, "--out", tmp_path / "b", "--json").json
    assert spread == alone and spread["digests"]["curved_edges"] != spread["digests"]["flat"]


def test_the_example_task_is_balanced_learned_and_reported(cli, tmp_path):
    task = f"{EXAMPLES / 'correlation.py'}:task:pixels=64"
    options = ["--size", 1000, "--epochs", 2, "--seeds", 1, "--workers", 1]
    (verdict,) = cli("compare", task, *options, "--out", tmp_path, "--json").json["verdicts"]
    assert (verdict["a"], verdict["b"]) == ("scatter", "parallel") and verdict["score_a"] < 0.25
    labels = vizbench.report(tmp_path).metrics
    assert "accuracy" not in {row["metric"] for row in labels}
    checks = cli("verify", tmp_path / "dataset", "--task", task).out
    assert "balanced in every split" in checks and "All 1,000 labels" in checks
    assert "correlation.py:scatter" in (tmp_path / "paper" / "methods.txt").read_text()


def test_the_example_image_folder_makes_the_round_trip(cli, tmp_path, monkeypatch):
    data = vizbench.generate(PATHS, "node-link", size=90, out=tmp_path / "data")
    lines = cli("export", data.path, "--out", tmp_path / "export", "--json").json["instances"]
    first, graph = json.loads(Path(lines).read_text().splitlines()[0]), next(data.instances())
    assert "label" not in first and first["order"] == vizbench.order(graph).tolist()
    assert np.allclose(first["positions"], vizbench.layout(graph, size=64), atol=1e-3)
    monkeypatch.setattr(sys, "argv", ["image_folder.py", lines, str(tmp_path / "arcs")])
    runpy.run_path(str(EXAMPLES / "image_folder.py"), run_name="__main__")
    command = ["compare", data.path, "-t", "node-link", "-t", f"images:{tmp_path / 'arcs'}"]
    command += ["--epochs", 1, "--seeds", 2, "--workers", 1, "--out", tmp_path / "out"]

    lost, small = sorted((tmp_path / "arcs").iterdir())[:2]
    kept = {path: path.read_bytes() for path in (lost, small)}
    lost.unlink()
    small.write_text("no picture")
    error = cli(*command, code=2).err
    assert f"missing: {lost.name}" in error and f"unreadable: {small.name}" in error
    assert not (tmp_path / "out" / "runs").exists()

    for path, content in kept.items():
        path.write_bytes(content)
    (verdict,) = cli(*command, "--json").json["verdicts"]
    assert verdict["b"] == "arcs" and verdict["winner"] is None
    assert any("not shown to have read" in caution for caution in verdict["cautions"])
    assert list(data.path.glob("arcs")) == []


def test_an_installed_package_adds_a_technique(cli, tmp_path, monkeypatch):
    (tmp_path / "plain_matrix.py").write_text(
        "import networkx as nx, numpy as np\n"
        "def draw(graph, size):\n"
        "    '''A pixel per cell.'''\n"
        "    return 1 - np.pad(nx.to_numpy_array(graph.to_networkx()), (0, size - graph.n_nodes))\n"
    )
    (info := tmp_path / "plain_matrix-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plain-matrix\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[vizbench.techniques]\nplain = plain_matrix:draw\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "A pixel per cell." in cli("list", "techniques").out
    data = vizbench.generate(PATHS, "plain", size=30, out=tmp_path / "data")
    black = (png.decode(data.pngs("plain", "train")[0]) == 0).sum()
    assert black == 2 * len(next(data.instances()).edges)


@pytest.mark.parametrize(
    ("picture", "message"), [(np.ones((64, 64)), "blank"), (np.eye(64), "the same picture")]
)
def test_a_technique_that_shows_nothing_is_refused(tmp_path, picture, message):
    with pytest.raises(vizbench.VizbenchError, match=message):
        vizbench.compare(PATHS, ["matrix", lambda graph: picture], out=tmp_path / "out")
    assert not (tmp_path / "out" / "dataset").exists()


@dataclass
class Series:
    values: np.ndarray
    name: str


def line_chart(series, size):
    image = Image.new("RGBA", (size, size))
    x = np.linspace(0, size, len(series.values))
    points = np.column_stack([x, size / 2 - series.values]).ravel().tolist()
    ImageDraw.Draw(image).line(points, "navy")
    return image


def test_nominal_labels_on_a_dataclass_stay_text_in_the_report(tmp_path, page):
    up, down = "<script>up()</script>", "=down"
    task = vizbench.Task(
        question="Which way does it <b>go</b>?",
        labels=[up, down],
        sample=lambda rng: (
            Series(rng.normal(0, 4, 12).cumsum(), "a"),
            {"=kind": "xy"[rng.integers(2)]},
        ),
        answer=lambda series: up if series.values[-1] > series.values[0] else down,
        techniques=[line_chart],
        pixels=64,
    )
    found = vizbench.compare(task, size=800, epochs=2, seeds=1, workers=1, out=tmp_path)
    assert found.runs[0].metrics["accuracy"] > 0.7
    page.goto(found.report.as_uri())
    assert "<b>go</b>" in page.inner_text("h1") and page.locator("script, b").count() == 0
    assert ",=" not in (tmp_path / "paper" / "difficulty.csv").read_text()


def test_labels_that_cannot_be_reached_are_named(tmp_path):
    task = vizbench.Task(
        question="What does the die show?",
        labels=range(1, 9),
        sample=lambda rng: {"pips": rng.integers(1, 7)},
        answer=lambda die: die["pips"],
    )
    with pytest.raises(vizbench.VizbenchError, match=r"label\(s\) 7, 8"):
        vizbench.generate(task, line_chart, out=tmp_path)


@pytest.mark.parametrize("task", [PATHS, "max-degree:pixels=64"])
@pytest.mark.parametrize("n_graphs", [2, 10])
def test_own_graphs_stay_in_one_split_when_there_are_enough(cli, tmp_path, task, n_graphs):
    options = []
    for seed in range(n_graphs):
        nx.write_graphml(
            nx.gnm_random_graph(60, 260 if "max" in task else 110, seed),
            tmp_path / f"{seed}.graphml",
        )
        options += ["--graph", tmp_path / f"{seed}.graphml"]
    ran = cli("generate", task, *options, "--size", 120, "--out", tmp_path / "data")
    data = vizbench.store.dataset.Dataset.open(tmp_path / "data")
    train, test = (set(data.rows(split)["graph"]) for split in ("train", "test"))
    assert bool(train & test) == ("serves all three splits" in ran.err) == (n_graphs == 2)
    assert "are the answers" in cli("verify", data.path).out
