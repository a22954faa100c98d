"""`owner/name@revision` and `official:TASK` in the verbs."""

import json

import pytest

import vizbench
from vizbench.generation.sampling import plan_source
from vizbench.store.hub import HubName
from vizbench.store.suite import PACKAGED, SuiteManifest


def test_a_hub_name_needs_a_revision_and_yields_to_a_folder(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    assert HubName.parse("owner/data@refs/pr/1") == ("owner/data", "refs/pr/1")
    for name in ("owner/data", "./owner/data@v1", "a/b/c@v1", "owner/data@../../x"):
        assert HubName.parse(name) is None
    assert "owner/data@main" in cli("audit", "owner/data", code=2).err
    (tmp_path / "owner" / "data@v1").mkdir(parents=True)
    assert HubName.parse("owner/data@v1") is None


def test_verbs_take_hub_names_and_record_the_commit(hub, client, tiny, tmp_path):
    commit = client.call(vizbench.publish, tiny.dataset, "owner/verbs").commit
    name, pinned = "owner/verbs@v1", f"owner/verbs@{commit}"
    client.cli("train", name, "-t", "matrix", "--epochs", 1, "--out", tmp_path / "run")
    assert json.loads((tmp_path / "run" / "run.json").read_text())["dataset_path"] == pinned
    assert not [path for _, path in hub.requests if "/node-link/" in path]

    options = ("-t", "matrix:order=random", "--seeds", 1, "--epochs", 1, "--workers", 1)
    client.cli("compare", name, *options, "--out", tmp_path / "c")
    assert json.loads((tmp_path / "c" / "comparison.json").read_text())["source"] == pinned
    digests = json.loads((tiny.dataset / "vizbench.json").read_text())["digests"]
    assert client.cli("verify", name, "--json").json["digests"] == digests

    client.cli("publish", tmp_path / "run", "owner/verbs-net")
    stored = json.loads((tmp_path / "run" / "run.json").read_text())
    scored = client.cli("evaluate", "owner/verbs-net@v1", "--json")
    assert scored.json["metrics"] == pytest.approx(stored["metrics"])
    assert "generated again" not in scored.err
    assert client.cli("verify", "owner/verbs-net@v1", "--json").json["digests"] == stored["digests"]
    assert client.call(lambda: vizbench.report("owner/verbs-net@v1").verdicts) == []


def test_offline_each_revision_is_itself_or_an_error(hub, client, tiny, tmp_path):
    other = vizbench.generate(tiny.task, "matrix", size=100, seed=1, out=tmp_path / "d", workers=1)
    digests = {}
    for tag, folder in {"v1": tiny.dataset, "v2": other.path, "v3": other.path}.items():
        client.call(vizbench.publish, folder, "owner/offline", tag=tag)
    for tag in ("v1", "v2"):
        digests[tag] = client.cli("verify", f"owner/offline@{tag}", "--json").json["digests"]
    assert digests["v1"] != digests["v2"] == other.digests
    assert "no revision v9" in client.cli("verify", "owner/offline@v9", code=2).err
    assert "no dataset or model" in client.cli("verify", "owner/none@v1", code=2).err
    hub.fault = lambda *_: "drop"
    for tag in ("v1", "v2"):
        assert (
            client.cli("verify", f"owner/offline@{tag}", "--json").json["digests"] == digests[tag]
        )
    assert "cannot be reached" in client.cli("audit", "owner/offline@v3", code=2).err


def test_a_repository_of_another_kind_is_named_as_such(hub, client):
    hub.add_repo("dataset", "owner/cats", {"cats.csv": b"name\n"})
    assert "not a vizbench dataset" in client.cli("audit", "owner/cats@main", code=2).err


def test_an_official_name_selects_the_suites_data(tiny, cli, tmp_path):
    plain = vizbench.generate(tiny.task, size=300, out=tmp_path / "plain", workers=1)
    made = cli("generate", "official:node-count", "--out", tmp_path / "made", "--json")
    assert made.json["digests"] == plain.digests == vizbench.verify("official:node-count").digests
    assert tiny.comparison.manifest.source == "official:node-count"
    assert "Did you mean node-count" in cli("audit", "official:node-cuont", code=2).err


@pytest.mark.parametrize(
    ("options", "notice"),
    [
        ([], "This can be submitted to the Visualizations board."),
        (["--seeds", 2], "cannot be submitted to the leaderboard: the suite needs the seeds"),
        (["--size", 100], "the instances are not those of official:node-count"),
        (["--epochs", 1], "This can be submitted to the Models board."),
        (["--epochs", 1, "-t", "matrix:order=random"], "the recipe is not the suite's (epochs"),
        (
            ["-t", "red.py:draw"],
            "the network takes 3 channels, and the suite gives these pictures 1",
        ),
    ],
)
def test_compare_tells_before_training(tiny, cli, tmp_path, monkeypatch, options, notice):
    def stop(*_, **__):
        raise vizbench.VizbenchError("Training would start.")

    monkeypatch.setattr("vizbench.pipeline.compare.make_runs", stop)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "red.py").write_text(
        "import numpy as np\ndef draw(graph, size):\n"
        "    picture = np.zeros((size, size, 3), np.uint8)\n"
        "    picture[: graph.n_nodes, :, 0] = 255\n    return picture\n"
    )
    err = cli(
        "compare",
        "official:node-count",
        "-t",
        "matrix",
        *options,
        "--workers",
        1,
        "--out",
        "c",
        code=2,
    ).err
    assert notice in err and err.endswith("Training would start.\n")


def test_a_frozen_task_changes_only_with_a_new_version(tiny, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("VIZBENCH_SUITE", str(tmp_path))
    freeze = ("leaderboard", "freeze", tiny.task, "--size", 100, "-t", "matrix", "--json")
    first = cli(*freeze).json
    assert cli(*freeze).json == first
    assert "--version 2" in cli(*freeze, "--epochs", 99, code=2).err
    assert cli(*freeze, "--epochs", 99, "--version", 2).json["version"] == 2
    assert "needs bar.py:draw" in cli("leaderboard", "freeze", tiny.dataset, code=2).err


def test_the_packaged_suite_is_what_the_tasks_make():
    for task in SuiteManifest.read(PACKAGED).tasks.values():
        design = plan_source(task.spec, task.edition, task.size, task.seed, ()).design
        labels = json.loads((PACKAGED / f"{task.name}.labels.json").read_text())
        found = (design.first_rows_digest, design.sizes["test"])
        assert found == (task.first_rows_digest, len(labels)), f"Freeze {task.name} again."
