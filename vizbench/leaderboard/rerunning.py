"""`leaderboard rerun`: draw and train an entry again, on instances that nobody has seen."""

import math
import re
import secrets
import shutil
import tempfile
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from PIL import Image

from vizbench.analysis.intervals import Sample, interval
from vizbench.core import registry
from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.metrics import gain
from vizbench.core.pixels import as_rgb
from vizbench.execution.progress import note
from vizbench.execution.workers import worker_count
from vizbench.files.writing import write_bytes
from vizbench.generation.drawing import paint
from vizbench.generation.planning import plan_dataset
from vizbench.generation.sampling import instances_table
from vizbench.leaderboard.checking import check_entry
from vizbench.leaderboard.entries import (
    N_SAMPLES,
    SAMPLES,
    Entry,
    EntryManifest,
    Training,
    picture_strip,
    samples_file,
)
from vizbench.leaderboard.records import Rerun, records_folder
from vizbench.observers.base import RunJob
from vizbench.observers.choosing import Asked, choose_observer
from vizbench.observers.run_jobs import make_runs
from vizbench.pipeline.generate import generate
from vizbench.store.dataset import Dataset
from vizbench.store.run import Run
from vizbench.store.suite import OFFICIAL, Suite


def rerun_entry(
    entry: PathLike,
    *,
    records: PathLike | None = None,
    workers: int | None = None,
    device: str = "auto",
) -> Rerun:
    """Test an entry's claim on fresh instances and seeds, and keep the outcome in `records`.

    This runs the entry's code with your rights. Read it first.

    >>> rerun_entry("leaderboard/visualizations/matrix/node-count").reproduced
    """
    if not EntryManifest.is_in(Path(entry)):
        raise VizbenchError(f"{entry} is no entry. Give a folder like visualizations/NAME/TASK.")
    checked = check_entry(Path(entry), Suite.open())
    manifest, task, workers = checked.manifest, checked.task, worker_count(workers)
    if manifest.why_not_rerunnable or not manifest.training:
        raise VizbenchError(f"{entry} cannot be rerun: {manifest.why_not_rerunnable}.")
    if manifest.package and manifest.drawing.reference not in registry.names("technique"):
        raise VizbenchError(
            f"{entry} needs the package {manifest.package!r}. Review and install it."
        )
    place = checked.path.resolve()
    in_board = place.as_posix().endswith(manifest.place)
    kept = records_folder(records, place.parents[2] if in_board else place)
    seed = 1000 + secrets.randbelow(2**31)
    seeds = [seed + offset for offset in range(len(checked.items))]
    with tempfile.TemporaryDirectory(prefix="vizbench-") as scratch:
        # A copy, so that importing leaves no __pycache__ in the entry.
        copy = shutil.copytree(checked.path, Path(scratch) / "entry")
        technique = {manifest.technique: manifest.spec_at(str(copy))}
        if manifest.source_file:
            note(f"Running the entry's own code, {manifest.source_file}.")
        same_pictures = _draws_its_samples(checked, technique)
        fresh = {"edition": task.edition, "size": task.size, "seed": seed, "workers": workers}
        dataset = generate(task.spec, technique, out=Path(scratch) / "data", **fresh)  # type: ignore[arg-type]
        runs = _train(checked, manifest.training, dataset, seeds, workers, device)
        labels = dataset.rows("test")["label"]
        items = np.stack([run.answers.item_scores(task.metric) for run in runs])
        samples = samples_file(dataset, manifest.technique)
    claimed, (score, tolerance) = float(checked.items.mean()), score_and_tolerance(items)
    assert dataset.manifest.audit
    record = Rerun(
        entry=manifest.place,
        entry_digest=checked.digest,
        finished=datetime.now(UTC),
        data_seed=seed,
        seeds=seeds,
        metric=task.metric,
        claimed=claimed,
        score=score,
        tolerance=tolerance,
        same_pictures=same_pictures,
        reproduced=same_pictures and gain(task.metric, claimed - score) <= tolerance,
        sample_labels=labels[:N_SAMPLES].tolist(),
        audit=dataset.manifest.audit,
        versions=dataset.manifest.versions | runs[0].manifest.versions,
    )
    folder = kept / checked.digest / str(seed)
    write_bytes(folder / SAMPLES, samples)
    record.write(folder)
    return record


def score_and_tolerance(items: np.ndarray) -> tuple[float, float]:
    """The rerun's score, and by how much an honest claim may be better.

    The claim is taken to be as noisy as the rerun, hence √2. Its own spread is not used, since
    a forger could widen that.
    """
    found = interval(Sample(items))
    assert found.high is not None
    return found.mean, math.sqrt(2) * (found.high - found.mean)


def _draws_its_samples(entry: Entry, technique: dict[str, str]) -> bool:
    source, (drawn,) = plan_dataset(OFFICIAL + entry.task.name, technique)
    rows = source.sampler.rows("test", range(min(N_SAMPLES, source.design.sizes["test"])))
    table = instances_table(rows, source.design)
    pictures = paint(drawn, table, source.design, source.build, entry.manifest.drawing.scale)
    with Image.open(entry.path / SAMPLES) as shown:
        return np.array_equal(as_rgb(picture_strip(pictures)), np.asarray(shown.convert("RGB")))


def _train(
    entry: Entry, training: Training, dataset: Dataset, seeds: list[int], workers: int, device: str
) -> list[Run]:
    config = entry.manifest.technique
    if dataset.manifest.channels[config] > training.channels:
        raise VizbenchError(
            f"{entry.path} says that its pictures are grey, but it draws in colour."
        )
    # A language model's name is only ever handed to the installed observer that it starts with.
    kind, _, name = training.model.name.partition(":")
    is_installed = name and kind in registry.names("observer") and ".py" not in name
    if (
        not (is_installed or re.fullmatch(r"[\w.-]+", training.model.name))
        or training.model.is_table
    ):
        raise VizbenchError(f"{entry.path} names a file as its model, and that is never run.")
    observer = choose_observer(training.model.spec, dataset.manifest, Asked())
    observer = replace(observer, recipe=training.recipe)
    observer.prepare(dataset.manifest.task, device)
    jobs = [
        RunJob(
            dataset.path.with_name(f"run-{seed}"),
            dataset,
            config,
            observer,
            observer.settings(dataset, config, seed, training.channels, entry.manifest.items),
            device,
            max(workers // len(seeds), 1),
        )
        for seed in seeds
    ]
    return make_runs(jobs, workers)
