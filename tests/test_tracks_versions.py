import json
import shutil
import subprocess
from pathlib import Path

import pytest

from vizbench.core.errors import VizbenchError
from vizbench.tracks import open_tracks, versions

CLASSIFIER = """
from pathlib import Path
from .units import SCALE

CLASSIFIER = {{"name": "Walking", "version": "{version}", "parameters": {{"least": {least}}},
              "sensors": ("wrist",)}}

def predict(data, least):
    with Path(data).with_name("calls.txt").open("a") as calls:
        calls.write("x")
    values = map(float, Path(data).read_text().split())
    return [(t, t + 1) for t, value in enumerate(values) if value * SCALE >= least]
"""


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    (folder / "models").mkdir(parents=True)
    git(folder, "init")
    return folder


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "signal.txt"
    path.write_text("1 2 3 1 4")
    return path


def git(folder, *arguments, author="Ann Lee"):
    settings = [f"user.name={author}", "user.email=a@example.org", "commit.gpgsign=false"]
    command = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def commit(folder, author="Ann Lee", **files):
    for name, text in files.items():
        (folder / "models" / f"{name}.py").write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "-m", f"Change {', '.join(files)}", author=author)
    return git(folder, "rev-parse", "HEAD")


def test_each_version_runs_once_with_the_code_of_its_commit(cli, repository, data, tmp_path):
    out = tmp_path / "out"
    command = ("tracks", "versions", repository, "--data", data, "--out", out, "--json")
    first = commit(repository, walk=CLASSIFIER.format(version="1.0", least=3), units="SCALE = 1")
    commit(repository, "Bo", walk=CLASSIFIER.format(version="1.1", least=4), units="SCALE = 2")
    (repository / "models" / "units.py").write_text("uncommitted work")
    assert cli(*command).json["ran"] == ["Walking 1.0", "Walking 1.1"]
    assert git(repository, "status", "--short") == "M models/units.py"

    commit(repository, walk=CLASSIFIER.format(version="2", least=99), units="SCALE = 3")
    assert cli(*command).json["ran"] == ["Walking 2"]
    assert (tmp_path / "calls.txt").read_text() == "xxx"

    tracks = open_tracks(out)
    assert {track.id: track.intervals() for track in tracks} == {
        "WalkingAnn1.0": [(2, 3), (4, 5)],
        "WalkingBo1.1": [(1, 3), (4, 5)],
        "WalkingAnn2": [],
    }
    about = {"commit": first, "author": "Ann Lee", "parameters": {"least": 3}, "sensors": ["wrist"]}
    assert about.items() <= tracks["WalkingAnn1.0"].details.items()

    data.write_text("5")
    assert "other data" in cli(*command, code=2).err


def test_a_broken_version_costs_no_other_and_runs_once_mended(cli, repository, data, tmp_path):
    out = tmp_path / "out"
    declared = 'CLASSIFIER = {"name": "Sit", "version": 1, "threshold": 0.2}\n'
    commit(
        repository,
        walk=CLASSIFIER.format(version="1", least=3),
        units="SCALE = 1",
        sit=declared + "def predict(data): return 1 / 0",
        vague="CLASSIFIER = dict(name='x')",
    )
    failed = cli("tracks", "versions", repository, "--data", data, "--out", out, code=2)
    assert "Sit 1 failed" in failed.err and "ZeroDivisionError" in failed.err
    assert "vague.py" in failed.err
    assert open_tracks(out).ids == ["WalkingAnn1"]

    row = '{"start": 0, "end": 2, "label": "sit", "score": 0.3}'
    commit(repository, sit=declared + f"def predict(data): yield {row}")
    assert versions(repository, data=data, out=out).ran == ["Sit 1"]
    assert open_tracks(out)["sit@SitAnn1"].intervals() == [(0, 2)]


def test_an_endless_version_is_stopped(repository, data, tmp_path):
    commit(repository, slow='CLASSIFIER = {"name": "S", "version": 1}\nimport time; time.sleep(60)')
    done = versions(repository, data=data, out=tmp_path / "out", timeout=0.2)
    assert "--timeout" in done.failed["S 1"]


def test_a_folder_without_classifiers_is_named(repository, data, tmp_path):
    with pytest.raises(VizbenchError, match="git cannot read"):
        versions(tmp_path / "nowhere", data=data, out=tmp_path / "out")
    commit(repository, units="SCALE = 1")
    with pytest.raises(VizbenchError, match="declares a classifier"):
        versions(repository, data=data, out=tmp_path / "out")


def test_a_newer_or_foreign_list_of_versions_is_refused_and_kept(repository, data, tmp_path):
    commit(repository, walking=CLASSIFIER.format(version="1", least=3), units="SCALE = 1")
    out = shutil.copytree(Path(__file__).parent / "stored" / "versions-1", tmp_path / "out")
    listing = out / "versions.json"
    listing.write_text(json.dumps(json.loads(listing.read_text()) | {"format_version": 2}))
    with pytest.raises(VizbenchError, match=r"versions\.json is in model-versions format 2"):
        open_tracks(out)
    next(out.glob("*.gz")).unlink()
    for text in (listing.read_text(), '{"mine": true}'):
        listing.write_text(text)
        with pytest.raises(VizbenchError, match=r"versions\.json"):
            versions(repository, data=data, out=out)
        assert listing.read_text() == text
