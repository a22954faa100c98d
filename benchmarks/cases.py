"""What verbs.py times. A feature makes its inputs in the current folder, and yields its cases.

`scale` is 1, 10 or 100. A case may read what an earlier one wrote.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from clusters import clustered_graph
from synthetic_sets import world

import vizbench
from leaderboard import write_board
from vizbench.store.dataset import Dataset

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from hub_double import Hub

TASK = "max-degree:nodes=25-90,degree=7-16"
CLASSIFIER = """CLASSIFIER = {{"name": "step", "version": "{version}"}}
def predict(data):
    return [(t, t + 1, t * {version} % 97 / 97) for t in range({windows})]
"""


@dataclass
class Case:
    verb: str
    arguments: list
    options: dict = field(default_factory=dict)
    variant: str = ""
    function: str = ""
    written: str = ""
    """The function's arguments, where they are not those of the command."""
    peer: tuple = ()
    """A function of peers.py, and its arguments."""
    slow_peer: bool = False
    route: str | None = None
    codes: tuple = (0,)
    reset: Callable = lambda: None

    @property
    def outputs(self):
        return [self.options[name] for name in ("out", "board") if name in self.options]


def write_table(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def noisy_answers(rng, labels):
    return labels + rng.integers(-1, 2, len(labels)) * (rng.random(len(labels)) < 0.4)


def datasets_and_runs(scale):
    rng, once = np.random.default_rng(0), {"epochs": 1, "seeds": 1}
    yield Case("list", [], function="catalogue")
    yield Case("show", [TASK], {"count": max(scale // 2, 1), "out": "sheet.png"})
    made = {"size": 2000 * scale, "seed": 11, "out": "data"}
    yield Case("generate", [TASK], made, peer=("generate", "data"), slow_peer=True)
    yield Case("verify", ["data"], peer=("verify", "data"), slow_peer=True)
    yield Case("audit", ["data"])
    yield Case("export", ["data"], {"out": "lines"}, peer=("export", "data"), slow_peer=True)
    training = {"technique": "node-link", "epochs": 1, "out": "run"}
    yield Case("train", ["data"], training, peer=("train", "data", "node-link"), slow_peer=True)
    yield Case("evaluate", ["run"], variant="a run", peer=("evaluate", "data", "run"))

    test = Dataset.open("data").rows("test")
    write_table("said.csv", id=test["id"], prediction=noisy_answers(rng, test["label"]))
    said = {"predictions": "said.csv"}
    yield Case("evaluate", ["data"], said, "predictions", peer=("score", "data", "said.csv"))
    both = ("train", "data", "node-link", "matrix")
    yield Case("compare", ["data"], once | {"out": "both"}, peer=both, slow_peer=True)
    yield Case("report", ["both"], {"out": "report.html"})

    hub = Hub()
    with mock.patch.dict(os.environ, hub.environment(Path("hub").resolve())):

        def empty_hub():
            hub.repos, hub.blobs = {}, {}

        yield Case("publish", ["data", "lab/data"], peer=("upload", "data"), reset=empty_hub)
    hub.server.shutdown()

    yield Case("study plan", ["both"], {"trials": 10 * scale, "out": "plan"})
    yield Case("study export", ["plan"], {"out": "study"})
    rows = rng.integers(min(len(test["id"]), 500), size=1000 * scale)
    write_table(
        "responses.csv",
        participant=np.arange(len(rows)) // 50,
        technique=rng.choice(["node-link", "matrix"], len(rows)),
        id=test["id"][rows],
        answer=noisy_answers(rng, test["label"][rows]),
        seconds=rng.gamma(4, 2, len(rows)).round(3),
    )
    yield Case("study analyze", ["responses.csv"], {"against": "both", "out": "analysis"})


def reproduction(scale):
    options = {"size": 500 * scale, "epochs": 1, "seeds": 1, "out": "again"}
    yield Case("reproduce", ["max-degree"], options)


def leaderboard(scale):
    hub = Hub()
    own = hub.environment(Path("hub").resolve()) | {"VIZBENCH_SUITE": str(Path("suite").resolve())}
    with mock.patch.dict(os.environ, own):
        options = {"size": 500 * scale, "epochs": 1}
        yield Case("leaderboard freeze", [f"{TASK},pixels=96"], options, function="freeze_suite")
        vizbench.compare("official:max-degree", "matrix", out="mine")
        yield Case("submit", ["mine"], {"board": "board"})
        entry = "board/visualizations/matrix/max-degree"
        yield Case("leaderboard rerun", [entry], function="rerun_entry", codes=(0, 1))

        def forget():
            hub.repos, hub.blobs = {}, {}
            shutil.rmtree("home", ignore_errors=True)

        yield Case("leaderboard publish-suite", ["lab"], function="publish_suite", reset=forget)
    hub.server.shutdown()
    with mock.patch.dict(os.environ, VIZBENCH_SUITE=str(Path("crowded/suite").resolve())):
        write_board(Path("crowded"), 10 * scale)
        yield Case("leaderboard check", ["crowded/board"], function="check_leaderboard")
        site = {"out": "site"}
        yield Case("leaderboard build", ["crowded/board"], site, function="build_leaderboard")


def clusters(scale):
    groups = 16 * scale
    graph = clustered_graph(groups, 30, 310 * groups, 340 * groups)
    np.savetxt("edges.txt", graph.edges, fmt="%d")
    peer = ("clusters", "edges.txt")
    yield Case("clusters", ["edges.txt"], {"out": "map"}, peer=peer, slow_peer=True)


def write_events(name, rng, count, **more):
    ends = np.cumsum(rng.exponential(0.5, count)) % 3600 + 6
    write_table(
        name,
        recording=[f"session-{row // 5000}.wav" for row in range(count)],
        start=(ends - rng.uniform(0.1, 5, count)).round(3),
        end=ends.round(3),
        label=rng.choice([f"activity-{number}" for number in range(10)], count),
        **more,
    )


def tracks(scale):
    rng, count = np.random.default_rng(0), 10_000 * scale
    write_events("labels.csv", rng, count)
    write_events("model.csv", rng, count, score=rng.random(count).round(4))
    files = {"reference": "labels.csv", "predicted": "model.csv"}
    yield Case(
        "tracks eval", [], files, function="tracks.evaluate", peer=("overlap", *files.values())
    )
    bundle = {"out": "tracks.json.gz"}
    saving = f"vizbench.tracks.open_tracks(**{files}), {bundle['out']!r}"
    yield Case("tracks bundle", [], files | bundle, function="tracks.save", written=saving)
    yield Case("tracks serve", [], files, route="/api/state")
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.org"]
    subprocess.run([*git, "init", "-q", "code"], check=True)
    for version in (1, 2, 3):
        Path("code/step.py").write_text(CLASSIFIER.format(version=version, windows=count // 10))
        subprocess.run([*git, "-C", "code", "add", "."], check=True)
        subprocess.run([*git, "-C", "code", "commit", "-qm", f"Version {version}"], check=True)
    yield Case("tracks versions", ["code"], {"data": "labels.csv", "out": "versions"})


def sets(scale):
    tables = {}
    for name, rows in world(200 * scale, 300, seed=11).tables.items():
        pd.DataFrame(rows).to_csv(file := f"{name}.csv", index=False)
        tables[name] = file
    yield Case("sets fit", [], tables | {"out": "model"})
    yield Case("sets predict", ["model"], {"sets": "sets.csv"})
    yield Case(
        "sets suggest", ["model"], {"want": "score=max"}, written="'model', want={'score': 'max'}"
    )
    yield Case("sets serve", ["model"], route="/api/maps")


FEATURES = {
    "datasets": datasets_and_runs,
    "reproduce": reproduction,
    "leaderboard": leaderboard,
    "clusters": clusters,
    "tracks": tracks,
    "sets": sets,
}
