import json
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

import vizbench
from vizbench.cli.main import main

# Tests run side by side, and threads that wait for each other's cores crawl.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", SLURM_CPUS_PER_TASK="1")

pytest_plugins = ["hub_double", "tiny_suite"]

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def no_charts(monkeypatch):
    """Charts take seconds for each report. The shared comparisons, made before this, have them."""
    monkeypatch.setattr("vizbench.reporting.comparison_report.render", lambda *_, **__: None)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, which spares its imports. Gives code, out, err and json."""

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["vizbench", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert (ended.value.code or 0) == code, err
        as_json = json.loads(out) if "--json" in arguments and code == 0 else None
        return SimpleNamespace(out=out, err=err, json=as_json)

    return run


@pytest.fixture(scope="session")
def weights():
    from vizbench.observers import glance

    try:
        return glance.weights_of(glance.BACKBONE)
    except vizbench.VizbenchError:
        pytest.skip("glance's weights cannot be fetched")


@pytest.fixture(scope="session")
def browser():
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    """A browser page. A script error in it fails the test."""
    errors = []
    opened = browser.new_page(viewport={"width": 1280, "height": 900})
    opened.on("pageerror", errors.append)
    yield opened
    opened.close()
    assert not errors


@pytest.fixture(scope="session")
def comparison(tmp_path_factory):
    """A tiny real comparison, made once for all test processes. Copy it before changing it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base
    with FileLock(shared / "comparison.lock"):
        return vizbench.compare(
            "node-count:nodes=20-29,edges=40-50,degree=6-8,pixels=96",
            size=1000,
            epochs=3,
            workers=1,
            out=shared / "comparison",
        )
