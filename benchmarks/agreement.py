"""How long `agreement` takes, and the record that verdicts quote.

    python benchmarks/agreement.py OUT [--model M] [--files DIR] [--record] [--without STUDY]...

--record replaces the model's entry in vizbench/analysis/track_records.json. Leave out of it every
study without which other constants would have been chosen for the model.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

import vizbench
from vizbench.analysis.track_record import BANDS, FILE, band_of, kind_of
from vizbench.store.run import RunManifest


def record(model, pairs, runs):
    """Only pairs that the observer learned count, as only those can have a winner."""
    gaps = [Counter(same=0, other=0, none=0) for _ in BANDS]
    for pair in (pair for pair in pairs if pair["learned"]):
        winner = "same" if pair["people"] == pair["leans_to"] else "other"
        gaps[band_of(pair["gap"])][winner if pair["people"] else "none"] += 1
    tasks = {run.dataset.task.name for run in runs if run.dataset.task.origin == "built-in"}
    entry = {
        "version": runs[0].model_version,
        "kinds": sorted({kind_of(run.dataset) for run in runs}),
        "tasks": sorted(tasks),
        "gaps": gaps,
    }
    FILE.write_text(json.dumps(json.loads(FILE.read_text()) | {model: entry}, indent=2) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", default="glance")
    parser.add_argument("--files", type=Path)
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--without", action="append", default=[])
    given, start = parser.parse_args(), time.perf_counter()
    found = vizbench.agreement(given.model, out=given.out, files=given.files)
    print(f"{found}\n{time.perf_counter() - start:.0f} s")
    if given.record:
        pairs = [row for row in found.pairs if row["model"] == given.model]
        pairs = [row for row in pairs if row["study"] not in given.without]
        studies = {row["study"] for row in pairs if row["learned"]}
        pattern = f"*/*/runs/*/{given.model}/0"
        folders = [folder for study in studies for folder in (given.out / study).glob(pattern)]
        record(given.model, pairs, [RunManifest.read(folder) for folder in folders])


if __name__ == "__main__":
    main()
