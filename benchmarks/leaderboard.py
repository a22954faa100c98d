"""Opening the page of a board of 1,000 entries.

Run `python benchmarks/leaderboard.py`; the page needs Chromium on PATH. The board is the hard case:
every entry is in one table, with three seeds of 6,400 answers and pictures of its own. Its suite
and answers are made up, since only their sizes matter here.
"""

import argparse
import io
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import vizbench
from vizbench.files.writing import write_bytes
from vizbench.leaderboard import entries
from vizbench.leaderboard.scoring import score_file
from vizbench.store.audit_record import combine_audits
from vizbench.store.run import Hardware

ITEMS = 6400
PAGE_LOADS = 5


def write_board(folder, n_entries):
    rng = np.random.default_rng(0)
    dataset = vizbench.generate("node-count", "node-link", size=810, workers=1, out=folder / "data")
    suite = vizbench.freeze_suite(dataset)
    task, labels = suite.task("node-count"), rng.integers(20, 101, ITEMS)
    suite.write({task.name: labels.tolist()})
    strip = np.array(Image.open(io.BytesIO(entries.samples_file(dataset, "node-link"))))
    hardware = Hardware(device="cpu", precision="float32", threads=1)
    for number in range(n_entries):
        errors = rng.normal(0, rng.uniform(1, 12), (len(task.seeds), ITEMS))
        answers = dict(zip(task.seeds, (labels + errors.astype(int)).tolist(), strict=True))
        Image.fromarray(np.roll(strip, number, axis=1)).save(picture := io.BytesIO(), "PNG")
        files = {
            entries.PREDICTIONS: entries.predictions_file(answers),
            entries.SAMPLES: picture.getvalue(),
        }
        drawing = dataset.manifest.techniques["node-link"]
        manifest = entries.EntryManifest(
            suite_version=suite.manifest.version,
            board="visualizations",
            name=f"technique {number}",
            author="benchmark",
            notes="",
            task=task.name,
            instances_digest=task.instances_digest,
            technique=f"technique-{number}",
            drawing=drawing.model_copy(update={"options": {"variant": number}}),
            images_digest=entries.sha256(files[entries.SAMPLES]),
            picture_channels=1,
            package=None,
            setting="trained",
            training=entries.Training(
                model=task.model, recipe=task.recipe, channels=1, hardware=hardware
            ),
            versions=dataset.manifest.versions,
            audit=combine_audits({"node-link": dataset.manifest.audit}),
            scores=score_file(files[entries.PREDICTIONS], task, labels, len(answers)).means,
            files={name: entries.sha256(content) for name, content in files.items()},
        )
        for name, content in files.items():
            write_bytes(folder / "board" / manifest.place / name, content)
        manifest.write(folder / "board" / manifest.place)


def seconds_to_open(page_file):
    """From the request to the second frame after the load event, in a fresh browser profile."""
    painted = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(PAGE_LOADS):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(page_file.as_uri())
            page.evaluate(painted)
            yield time.perf_counter() - start
            page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="A folder to keep the board in, and reuse.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        os.environ |= {"VIZBENCH_SUITE": str(folder / "suite"), "VIZBENCH_HOME": str(folder)}
        if not (folder / "board").exists():
            write_board(folder, options.entries)
        site = Path(scratch) / "site"
        vizbench.build_leaderboard(folder / "board", out=site)
        loads = list(seconds_to_open(site / "index.html"))
        print(f"open the page: median {statistics.median(loads):.2f} s, worst {max(loads):.2f} s")


if __name__ == "__main__":
    main()
