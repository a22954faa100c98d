"""No command replaces a file that was edited, or that it did not write."""

import json
import shutil
import subprocess
from pathlib import Path

import networkx as nx
import pytest
from PIL import Image
from processes import COMMAND

import vizbench
from vizbench import VizbenchError
from vizbench.store.folders import REPLACED, write_files
from vizbench.store.manifests import Manifest

STORED = Path(__file__).with_name("stored")
TASK = "node-count:nodes=20-29,edges=40-50,degree=6-8,pixels=96"
AS_THE_FIXTURE = ["compare", TASK, "--size", 1000, "--epochs", 3, "--workers", 1]


def edit_is_kept(cli, file, *command):
    edited = file.read_bytes() + b" mine"
    file.write_bytes(edited)
    assert f"{file.name} was edited" in cli(*command, code=2).err and file.read_bytes() == edited
    cli(*command, "--overwrite")
    (kept,) = file.parent.glob(f"{REPLACED}/*/{file.name}")
    assert kept.read_bytes() == edited != file.read_bytes()


@pytest.mark.parametrize("name", ["report.html", "paper/methods.tex"])
def test_compare_keeps_edits(cli, comparison, tmp_path, name):
    copy = shutil.copytree(comparison.path, tmp_path / "copy")
    edit_is_kept(cli, copy / name, *AS_THE_FIXTURE, "--out", copy)


def test_cards_keep_edits(cli, comparison, tmp_path):
    copy = shutil.copytree(comparison.path, tmp_path / "copy")
    run = copy / "runs" / "matrix" / "small-cnn" / "0"
    (run / "model.safetensors").unlink()
    training = ["train", copy / "dataset", "-t", "matrix", "--epochs", 3, "--out", run]
    edit_is_kept(cli, run / "README.md", *training)
    cli(*(generating := ["generate", TASK, "--size", 100, "--out", tmp_path / "data"]))
    edit_is_kept(cli, tmp_path / "data" / "README.md", *generating, "-t", "matrix:order=random")


def test_clusters_and_the_site_keep_edits(cli, tmp_path, monkeypatch):
    nx.write_gexf(nx.karate_club_graph(), graph := tmp_path / "club.gexf")
    monkeypatch.setenv("VIZBENCH_SUITE", str(STORED / "board-1" / "suite"))
    for name, command in {
        "map.svg": ["clusters", graph, "--clique-size", 3],
        "index.html": ["leaderboard", "build", STORED / "board-1" / "board"],
    }.items():
        for _ in range(2):
            cli(*command, "--out", tmp_path / command[0])
        edit_is_kept(cli, tmp_path / command[0] / name, *command, "--out", tmp_path / command[0])


def test_show_replaces_only_its_own_sheet(cli, tmp_path):
    Image.new("L", (9, 9)).save(photo := tmp_path / "photo.png")
    assert "not a vizbench sheet" in cli("show", TASK, "--out", photo, code=2).err
    for count in (1, 2):
        cli("show", TASK, "--count", count, "--out", tmp_path / "sheet.png")
    Image.open(tmp_path / "sheet.png").verify()
    assert Image.open(photo).size == (9, 9) and not (tmp_path / REPLACED).exists()


def test_a_file_with_one_of_our_names_does_not_make_a_folder_ours(cli, comparison, tmp_path):
    files = {"contents.json": '["intro.tex"]', "intro.tex": "mine", "comparison.json": "{}"}
    (thesis := tmp_path / "thesis").mkdir()
    for name, text in files.items():
        (thesis / name).write_text(text)
    reporting = ["report", comparison.path, "--paper", thesis, "--out", tmp_path / "r.html"]
    for command in (reporting, [*AS_THE_FIXTURE, "--overwrite", "--out", thesis]):
        assert "never replaces those" in cli(*command, code=2).err
    assert {path.name: path.read_text() for path in thesis.iterdir()} == files


def test_a_newer_comparison_is_not_overwritten(cli, comparison, tmp_path):
    copy = shutil.copytree(comparison.path, tmp_path / "copy")
    (copy / "comparison.json").write_text(newer := '{"format_version": 99}')
    assert "format 99" in cli(*AS_THE_FIXTURE, "--overwrite", "--out", copy, code=2).err
    assert (copy / "comparison.json").read_text() == newer


def test_a_list_of_contents_reaches_nothing_outside_its_folder(tmp_path):
    (tmp_path / "outside").write_text("mine")
    (folder := tmp_path / "folder").mkdir()
    write_files(folder, "test", {"a": "a"}, overwrite=True, unrecorded=["../outside"])
    (folder / "b").write_text("mine")
    with pytest.raises(VizbenchError, match="not written by vizbench"):
        write_files(folder, "test", {"b": "b"}, overwrite=False)
    assert (tmp_path / "outside").read_text() == (folder / "b").read_text() == "mine"


def test_a_raised_format_is_written_and_migrated(tmp_path):
    class Third(Manifest):
        FILE, KIND, FORMAT = "third.json", "test", 3
        steps: list[int]

        @classmethod
        def migrated(cls, stored, version):
            return stored | {"steps": [*stored["steps"], version]}

    (tmp_path / Third.FILE).write_text('{"format_version": 1, "steps": []}')
    Third.read(tmp_path).write(tmp_path)
    assert json.loads((tmp_path / Third.FILE).read_text()) == {"format_version": 3, "steps": [1, 2]}


def test_the_verdict_survives_a_limit_that_stops_the_chart_renderer(comparison, tmp_path):
    copy = shutil.copytree(comparison.path, tmp_path / "copy")
    (copy / "comparison.json").unlink()
    limited = ["bash", "-c", 'ulimit -v 8000000; exec "$@"', "-", *COMMAND]
    arguments = map(str, [*AS_THE_FIXTURE, "--out", copy])
    ended = subprocess.run([*limited, *arguments], capture_output=True, text=True)
    assert ended.stdout.startswith("matrix beats node-link"), ended.stderr
    assert vizbench.Comparison.open(copy).ranking == comparison.ranking
