import getpass
import json
import os
import random
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml
from huggingface_hub import RepoCard
from huggingface_hub.hf_api import RepoFile

import vizbench
from vizbench import VizbenchError
from vizbench.store.cards import with_licence
from vizbench.store.uploads import Upload, commit_and_tag, open_pull_request


def visible_files(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name[0] != "."]
    paths = [path for path in paths if path.name != "vizbench-contents.json"]  # local bookkeeping
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def assert_published_once(repo, folder):
    assert len(repo.commits) == 2  # the hub's first, and ours
    assert repo.tags == {"v1": repo.refs["main"]}
    sent, local = repo.files("v1"), visible_files(folder)
    assert sent.keys() == {*local, ".gitattributes"}
    assert all(sent[name] == local[name] for name in local if name not in ("README.md", "run.json"))


def test_a_dataset_goes_as_one_private_tagged_commit_and_loads(hub, client, tiny):
    published = client.cli("publish", tiny.dataset, "owner/data", "--json").json
    repo = hub.repos["dataset", "owner/data"]
    assert_published_once(repo, tiny.dataset)
    assert repo.private and published["private"] and published["commit"] == repo.tags["v1"]
    assert b'load_dataset("owner/data", "node-link", revision="v1")' in repo.files()["README.md"]

    def load():
        from datasets import load_dataset

        test = load_dataset("owner/data", "matrix", revision="v1")["test"]
        return list(test["label"]), test[0]["image"].size

    stored = pq.read_table(tiny.dataset / "matrix" / "test-00000.parquet")
    assert client.call(load) == (stored["label"].to_pylist(), (64, 64))


def test_a_run_loads_in_timm_and_its_card_names_results_and_data(hub, client, tiny):
    data = client.call(vizbench.publish, tiny.dataset, "owner/data").commit
    client.cli("publish", tiny.run.path, "owner/net", "--public", "--dataset", "owner/data@v1")
    repo = hub.repos["model", "owner/net"]
    assert not repo.private

    def weights(address):
        import timm

        import vizbench.models  # noqa: F401

        model = timm.create_model(address, pretrained=True)
        return np.concatenate([p.detach().numpy().ravel() for p in model.parameters()])

    local = client.call(weights, f"local-dir:{tiny.run.path}")
    assert np.array_equal(client.call(weights, "hf-hub:owner/net@v1"), local)
    card = repo.files()["README.md"].decode()
    result = yaml.safe_load(card.split("---")[1])["model-index"][0]["results"][0]
    assert (result["dataset"]["type"], result["dataset"]["revision"]) == ("owner/data", data)
    assert {m["type"]: m["value"] for m in result["metrics"]} == tiny.run.metrics
    for text in ("hf-hub:owner/net@v1", tiny.run.manifest.images_digest, "quick", "## Limits"):
        assert text in card


def test_nothing_private_is_published(hub, client, tiny, tmp_path):
    token = client.environment["HF_TOKEN"]
    run = shutil.copytree(tiny.run.path, tmp_path / "run")
    stored = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(stored | {"dataset_path": "../../home/ada/data"}))
    (run / "diary.txt").write_text("not for the hub")
    client.cli("publish", run, "owner/net")
    client.cli("publish", tiny.dataset, "owner/data")
    assert "diary.txt" not in hub.repos["model", "owner/net"].files()
    everything = b"".join(b"".join(repo.files().values()) for repo in hub.repos.values())
    for private in ("home/ada", token, str(tmp_path.parent), f"/{getpass.getuser()}/"):
        assert private.encode() not in everything
    card = (run / "README.md").read_text()
    for added, named in [(token, "access token"), ("See /home/ada/plots", "path on this machine")]:
        (run / "README.md").write_text(card + added)
        refusal = client.cli("publish", run, "owner/other", code=2).err
        assert named in refusal and token not in refusal
    assert ("model", "owner/other") not in hub.repos


def test_a_dry_run_lists_the_files_and_sends_nothing(hub, client, tiny):
    listed = client.cli("publish", tiny.dataset, "owner/data", "--dry-run", "--json").json
    assert listed["files"].keys() == visible_files(tiny.dataset).keys()
    assert listed["commit"] is None and not hub.requests


def test_a_tag_never_moves_and_a_new_version_drops_old_shards(hub, client, tiny, tmp_path):
    first = client.call(vizbench.publish, tiny.dataset, "owner/data")
    repo = hub.repos["dataset", "owner/data"]
    repo.commit(repo.files() | {"LICENSE": b"added on the hub"})
    assert client.call(vizbench.publish, tiny.dataset, "owner/data") == first
    other = vizbench.generate("official:node-count", "matrix", out=tmp_path / "other", workers=1)
    assert "never moved" in client.cli("publish", other.path, "owner/data", code=2).err
    assert len(repo.commits) == 3
    client.cli("publish", other.path, "owner/data", "--tag", "v2")
    assert repo.tags["v1"] == first.commit
    assert repo.files("v2").keys() == {*visible_files(other.path), ".gitattributes", "LICENSE"}


def test_anothers_repository_is_not_written_over(hub, client, tiny):
    repo = hub.add_repo("model", "owner/net", {"model.safetensors": b"years of work"})
    assert "did not write" in client.cli("publish", tiny.run.path, "owner/net", code=2).err
    assert len(repo.commits) == 1
    assert "public model" in client.cli("publish", tiny.run.path, "owner/net", "--overwrite").out


@pytest.mark.parametrize("fault", ["drop", "lose", 429, 503])
def test_a_fault_at_any_request_is_overcome(hub, client, tiny, fault):
    client.call(vizbench.publish, tiny.run, "owner/net")
    for faulty in range(len(hub.requests)):
        hub.repos, hub.blobs, numbers = {}, {}, count()
        hub.fault = lambda *_, n=numbers, at=faulty: fault if next(n) == at else None
        client.call(vizbench.publish, tiny.run, "owner/net")
        assert_published_once(hub.repos["model", "owner/net"], tiny.run.path)


@pytest.mark.parametrize("step", ["/blobs/", "/commit/", "/tag/"])
def test_repeating_after_an_outage_finishes_without_sending_twice(hub, client, tiny, step):
    hub.fault = lambda method, path: 502 if step in path else None
    failed = client.cli("publish", tiny.run.path, "owner/net", code=2)
    assert "HTTP 502" in failed.err.splitlines()[-1] and "Traceback" not in failed.err
    repo, stored = hub.repos["model", "owner/net"], set(hub.blobs)
    assert not repo.tags
    hub.fault, hub.requests = lambda *_: None, []
    client.cli("publish", tiny.run.path, "owner/net")
    assert_published_once(repo, tiny.run.path)
    assert not stored & {path.removeprefix("/blobs/") for _, path in hub.requests}


def test_repeating_after_a_kill_finishes(hub, client, tiny):
    client.call(vizbench.publish, tiny.dataset, "owner/data")
    total = len(hub.requests)
    command = [sys.executable, "-m", "vizbench", "publish", tiny.dataset, "owner/data"]
    for moment in (random.randrange(total), total - 2):  # the second is the commit
        hub.repos, hub.blobs, numbers = {}, {}, count()
        with subprocess.Popen(command, env=os.environ | client.environment) as process:
            hub.fault = lambda *_, n=numbers, at=moment: process.kill() if next(n) == at else None
        assert process.returncode < 0, moment
        for files in hub.repos["dataset", "owner/data"].commits.values():
            assert len(files) in (1, len(visible_files(tiny.dataset)) + 1), moment
        client.cli("publish", tiny.dataset, "owner/data")
        assert_published_once(hub.repos["dataset", "owner/data"], tiny.dataset)


def test_a_refused_token_is_not_tried_again(hub, client, tiny):
    hub.fault = lambda *_: 401
    assert "hf auth login" in client.cli("publish", tiny.run.path, "owner/net", code=2).err
    assert len(hub.requests) <= 2


def test_mistakes_are_refused_before_anything_is_sent(hub, client, tiny, tmp_path):
    damaged = shutil.copytree(tiny.dataset, tmp_path / "damaged")
    (damaged / "matrix" / "test-00000.parquet").write_bytes(b"cut short")
    for arguments, cause in [
        ((tiny.dataset, "data"), "OWNER/NAME"),
        ((tiny.dataset, "owner/data@v2"), "--tag"),
        ((tiny.dataset, "owner/data", "--tag", "a b"), "cannot be a tag"),
        ((tiny.comparison.path, "owner/data"), "is a comparison"),
        ((tmp_path, "owner/data"), "not a dataset, a run"),
        ((damaged, "owner/data"), "damaged"),
    ]:
        err = client.cli("publish", *arguments, code=2).err
        assert cause in err and err.count("\n") == 1
    assert not hub.requests


def test_the_site_goes_as_a_static_space(hub, client, board, tmp_path):
    site = vizbench.build_leaderboard(board, out=tmp_path / "site").parent
    client.cli("publish", site, "owner/board", "--public")
    repo = hub.repos["space", "owner/board"]
    assert repo.sdk == "static" and visible_files(site).items() <= repo.files("v1").items()


def test_the_suite_goes_under_fixed_names_and_tags(hub, client, tiny):
    client.cli("leaderboard", "publish-suite", "owner", "--workers", 1)
    with (tiny.board.parent / "suite" / "suite.json").open() as file:
        tasks = json.load(file)["tasks"]
    assert len(hub.repos) == len(tasks) == 2
    for name, task in tasks.items():
        files = hub.repos["dataset", f"owner/vizbench-{name}"].files("suite-v1")
        digests = {config: technique["digest"] for config, technique in task["techniques"].items()}
        digests["instances"] = task["instances_digest"]
        assert json.loads(files["vizbench.json"])["digests"] == digests


def test_submit_opens_one_pull_request_that_check_can_read(hub, client, tiny, tmp_path):
    repo, numbers = hub.add_repo("dataset", "owner/board"), count()
    hub.fault = lambda method, path: "lose" if "/commit/" in path and not next(numbers) else None
    command = ["submit", tiny.comparison.path, "-t", "bar", "--board", tmp_path / "board"]
    for _ in range(2):
        assert "discussions/1" in client.cli(*command, "--hub", "owner/board").out
    assert len(repo.pull_requests) == 1 and list(repo.files()) == [".gitattributes"]
    checked = client.cli("leaderboard", "check", "owner/board@refs/pr/1", "--json").json
    assert list(checked["scores"]) == ["visualizations/bar/node-count"]


def waits_of(function, *arguments):
    with mock.patch("time.sleep") as sleep:
        function(*arguments)
    return [call.args[0] for call in sleep.call_args_list]


@pytest.mark.parametrize(
    ("step", "fault", "waits"),
    [
        ("validate", (502, {}), [1, 2, 4, 8, 16]),
        ("/commit/", (429, {"RateLimit": '"api";r=0;t=212'}), [213] * 5),
        ("/tag/", (429, {}), [61] * 5),
    ],
)
def test_pages_of_proxies_and_rate_limits_are_waited_out(hub, client, tiny, step, fault, waits):
    numbers = count()
    hub.fault = lambda method, path: fault if step in path and next(numbers) < 5 else None
    assert client.call(waits_of, vizbench.publish, tiny.run, "owner/net") == waits
    assert_published_once(hub.repos["model", "owner/net"], tiny.run.path)


def test_the_errors_of_xet_are_told_apart(hub, client, tiny):
    def publish(*faults):
        from huggingface_hub import HfApi

        upload, left = HfApi.preupload_lfs_files, list(faults)

        def failing(*arguments, **options):
            if left:
                raise left.pop()
            upload(*arguments, **options)

        with mock.patch.object(HfApi, "preupload_lfs_files", failing):
            vizbench.publish(path, "owner/net")

    path = tiny.run.path
    with pytest.raises(vizbench.VizbenchError, match="hf auth login"):
        client.call(publish, PermissionError("Authentication error"))
    client.call(publish, ConnectionError("Network error"), TimeoutError("Timeout"))
    assert_published_once(hub.repos["model", "owner/net"], path)


def test_a_repository_with_long_commits_and_no_lfs_information(hub, client, tiny):
    hub.lists_lfs, repo = False, hub.add_repo("dataset", "owner/data", hash="sha256")
    first = client.call(vizbench.publish, tiny.dataset, "owner/data")
    assert client.call(vizbench.publish, tiny.dataset, "owner/data") == first
    client.cli("publish", tiny.run.path, "owner/net", "--dataset", "owner/data@v1")
    stored = json.loads(hub.repos["model", "owner/net"].files()["run.json"])
    assert stored["dataset_path"] == f"owner/data@{first.commit}" and len(first.commit) == 64
    shard = "matrix/test-00000.parquet"
    repo.files("v1")[shard] = repo.files("v1")[shard][::-1]
    assert "never moved" in client.cli("publish", tiny.dataset, "owner/data", code=2).err


def test_many_files_go_in_small_commits_that_resume(hub, client):
    files = {f"shards/{n}.txt": b"%d" % n for n in range(208)}
    files = {"README.md": b"card", "vizbench.json": b"{}", **files}

    def send(as_request):
        upload = Upload("owner/data", "dataset", files, "vizbench.json", "")
        if as_request:
            return open_pull_request(upload, "Add")
        return commit_and_tag(upload, "v1", False, False)

    for as_request, revision in ((False, "v1"), (True, "refs/pr/1")):
        repo, numbers = hub.add_repo("dataset", "owner/data"), count()
        hub.fault = lambda _, path, n=numbers: 502 if "/commit/" in path and next(n) else None
        with pytest.raises(vizbench.VizbenchError, match="keeps failing"):
            client.call(send, as_request)
        assert not repo.tags and not any("vizbench.json" in held for held in repo.commits.values())
        hub.fault = lambda *_: None
        client.call(send, as_request)
        assert files.items() <= repo.files(revision).items()
        assert np.diff([len(held) for held in repo.commits.values()]).tolist() == [30, 90, 90]


def test_a_pull_request_is_checked_by_the_base_branchs_workflow():
    text = (Path(__file__).parents[1] / ".github" / "workflows" / "leaderboard.yml").read_text()
    workflow = yaml.safe_load(text)
    assert workflow[True].keys() == {"pull_request_target", "push"}  # YAML reads `on` as true
    assert workflow["permissions"] == {"contents": "read"} and "secrets" not in text
    steps = workflow["jobs"]["check"]["steps"]
    assert not any({"ref", "cache"} & step.get("with", {}).keys() for step in steps)


def test_a_file_that_xet_lists_is_recognised_without_a_download(tmp_path):
    (shard := tmp_path / "a.parquet").write_bytes(b"rows" * 1000)
    xet_hash = pytest.importorskip("hf_xet").hash_files([str(shard)])[0].hash
    listed = RepoFile(path="a.parquet", size=4000, oid="0" * 64, xetHash=xet_hash)
    api = mock.Mock()
    assert Upload("o/d", "dataset", {"a.parquet": shard}, "", "").is_stored(api, "main", listed)
    assert not api.mock_calls


def test_a_card_gets_the_licence_that_is_named():
    card = b"---\nlicense: mit\ntags: [a]\n---\n\nlicense: my words\n"
    text = with_licence(card, "CC-BY-4.0").decode()
    assert RepoCard(text).data.to_dict() == {"license": "cc-by-4.0", "tags": ["a"]}
    assert text.endswith("\nlicense: my words\n")
    with pytest.raises(VizbenchError, match="licence ids"):
        with_licence(card, "mine\nprivate: true")
