"""The manual's commands and code, at the smallest size. A block that starts `# x.py` is a file."""

import re
import runpy
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import datasets
import networkx as nx
import numpy as np
import pytest
import typer
from hub_double import run_command
from tiny_suite import BAR

import vizbench
from vizbench.cli.main import app
from vizbench.generation import sampling
from vizbench.observers import features, glance
from vizbench.reporting import comparison_report
from vizbench.store.dataset import Dataset
from vizbench.training import recipes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN_IN_FULL = ["README", "comparing", "datasets", "own-technique", "own-task", "training"]
RUN_IN_FULL += ["clusters", "graph-files", "sets", "study", "tracks"]
RUN_IN_FULL += ["graph-drawings", "tables", "observers", "own-charts"]
# These wait for a browser, or need a git repository or public data.
TESTED_ELSEWHERE = re.compile(r" serve | versions |recipe\.json")
COMMAND = re.compile(r"^ *vizbench ([a-z]+ [^`\n]*--[^`\n]*)$", re.MULTILINE)
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def write_table(name, header, rows):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def outlier_comparison(out):
    return vizbench.compare("outliers:pixels=64", seeds=2, out=out)


def bring_graphs():
    nx.write_gexf(nx.karate_club_graph(), "network.gexf")


def bring_responses():
    rows = Dataset.open(outlier_comparison("out/outliers").path / "dataset").rows("test")
    simulated = [
        (person, ("grid", "grid-palette-okabe-ito")[person % 2], key, label * (at % 3 > 0))
        for person in range(6)
        for at, (key, label) in enumerate(zip(rows["id"], rows["label"], strict=True), person)
    ]
    write_table("responses.csv", "participant,technique,id,answer", simulated)


def bring_teams():
    rng, names = np.random.default_rng(0), ["Ann", "Bo", *"CDEFGHIJKL"]
    write_table("members.csv", "member,speed,reach", [(n, *rng.normal(size=2)) for n in names])
    seats = [(team, name) for team in range(20) for name in rng.choice(names, 4, replace=False)]
    write_table("sets.csv", "set,member", seats)
    write_table("outcomes.csv", "set,margin", enumerate(rng.normal(size=20)))
    write_table("new.csv", "set,member", [("new", "Ann")])
    write_table("free.csv", "member", [[name] for name in names])
    outlier_comparison("comparison")


def bring_tracks():
    write_table("labels.csv", "start,end,label", [(0, 5, "walk"), (9, 12, "walk")])
    write_table("model.csv", "start,end,label,score", [(1, 8, "walk", 0.9), (10, 11, "walk", 0.4)])


def bring_cars():
    rng = np.random.default_rng(0)
    mpg, weight = rng.uniform(10, 45, 150).round(1), rng.integers(1600, 5000, 150)
    cars = zip(mpg, weight, rng.choice(["USA", "Japan"], 150), strict=True)
    write_table("cars.csv", "mpg,weight,origin", cars)


READERS_FILES = {
    "tables": bring_cars,
    "own-charts": bring_cars,
    "graph-files": bring_graphs,
    "sets": bring_teams,
    "study": bring_responses,
    "tracks": bring_tracks,
}


def follow(page, folder):
    """Do as the page says, in `folder`."""
    sizes = sampling.split_sizes
    with pytest.MonkeyPatch.context() as patch:
        # The tiny suite's own size, 300, must stay.
        patch.setattr(sampling, "split_sizes", lambda t, n: sizes(t, n if n == 300 else 100))
        patch.setattr(features, "SIDE", 32)
        patch.setattr(comparison_report, "render", lambda *_, **__: None)
        patch.setattr(glance.glance, "vizbench", replace(glance.glance.vizbench, seeds=2))
        patch.setattr(recipes, "QUICK_MOST_EPOCHS", 1)
        patch.setattr(datasets.config, "HF_DATASETS_CACHE", folder / "cache")
        patch.syspath_prepend(folder)
        patch.chdir(folder)
        Path("examples").symlink_to(ROOT / "examples")
        READERS_FILES.get(page, lambda: None)()
        path = next(path for path in PAGES if path.stem == page)
        blocks = BLOCK.findall(path.read_text(encoding="utf-8"))
        assert blocks
        for language, code in blocks:
            if file := re.match(r"# (\w+\.py)\n", code):
                Path(file[1]).write_text(code)
            elif language == "python":
                exec(code, {})
            for line in code.splitlines() if language == "sh" else ():
                run_line(line, patch)


def run_line(line, patch):
    program, *arguments = shlex.split(line, comments=True)
    if program == "vizbench" and not TESTED_ELSEWHERE.search(line):
        code, out, errors = run_command(*arguments)
        # A rerun's seeds are random, and at this size so is its outcome.
        assert code == 0 or "did not hold up" in out, errors
    elif program == "python" and arguments[0] == "-c":
        exec(arguments[1], {})
    elif program == "python":
        patch.setattr(sys, "argv", arguments)
        runpy.run_path(arguments[0], run_name="__main__")


@pytest.mark.parametrize("page", RUN_IN_FULL)
def test_a_page_runs_from_top_to_bottom(page, tmp_path):
    follow(page, tmp_path)


@pytest.mark.parametrize(
    ("page", "published"),
    [
        ("hub", {("dataset", "OWNER/NAME"), ("model", "OWNER/MODEL")}),
        ("leaderboard", {("space", "OWNER/NAME"), ("dataset", "OWNER/vizbench-outliers")}),
    ],
)
@pytest.mark.slow
def test_a_page_runs_with_a_hub(page, published, hub, client, tiny, board, tmp_path, monkeypatch):
    suite = shutil.copytree(tiny.environment["VIZBENCH_SUITE"], tmp_path / "suite")
    monkeypatch.setenv("VIZBENCH_SUITE", str(suite))
    monkeypatch.setenv("VIZBENCH_HOME", str(tmp_path / "home"))
    shutil.copytree(tiny.run.path, tmp_path / "runs" / "matrix")
    if page == "hub":
        shutil.copytree(tiny.dataset, tmp_path / "data")
    (tmp_path / "my_file.py").write_text(BAR.replace("6 *", "5 *"))
    test_ids = Dataset.open(tiny.dataset).rows("test")["id"]
    write_table(tmp_path / "answers.csv", "id,prediction", [(key, 25) for key in test_ids])
    client.call(follow, page, tmp_path)
    assert published <= hub.repos.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere_and_commands_have_these_options(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!http|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    for line in COMMAND.findall(text.replace("\\\n", "")):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts}
        assert {word for word in words if word.startswith("--")} <= known, line


def test_the_gallery_shows_every_task_and_technique():
    gallery, listed = (
        (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8"),
        vizbench.catalogue(),
    )
    for entry in listed["tasks"] + listed["techniques"]:
        assert entry["summary"] in gallery and entry["options"] in gallery
