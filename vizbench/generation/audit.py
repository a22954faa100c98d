"""Whether a label can be told without reading the picture, and whether the splits leak."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vizbench.core.metrics import score, skill_metric, title
from vizbench.execution.workers import run_jobs
from vizbench.generation.highlights import highlight_colours, highlight_distance
from vizbench.generation.leaks import shared_images, shared_instances
from vizbench.generation.picture_checks import picture_failures, picture_remarks
from vizbench.store import png
from vizbench.store.audit_record import Audit, Probe, ProbeSource
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import TaskInfo

LEAK_ABOVE = 0.05
PARAMETER_ROWS = {"train": 20_000, "validation": 4000, "test": 4000}
PICTURE_ROWS = {"train": 2000, "test": 600}
TREES = 24
THUMBNAIL_PIXELS = 8
INK_LEVELS = 32
MOST_CATEGORIES = 100
PICTURES_FOR_COLOURS = 16
DISTANCE_LEAF = 25


def audit_dataset(
    dataset: Dataset, configs: Sequence[str] | None = None, workers: int = 1
) -> Audit:
    manifest, task = dataset.manifest, dataset.manifest.task
    configs = list(manifest.techniques) if configs is None else configs
    jobs: list[Callable[[], Any]] = [
        partial(shared_instances, dataset),
        partial(_label_checks, dataset),
    ]
    jobs += [partial(_picture_probes, dataset, config) for config in configs]
    jobs += [partial(shared_images, dataset, config) for config in configs]
    jobs += [partial(picture_failures, dataset, config) for config in configs]
    (shared, repeated), (probes, failures, uneven), *of_pictures = run_jobs(
        jobs, workers, lambda done: None, in_process=workers == 1
    )
    if uneven:
        failures.append(f"Labels are not equally frequent in {', '.join(uneven)}.")
    if shared:
        what = "isomorphic to a graph" if manifest.instance_type == "graph" else "equal to one"
        failures.append(f"{shared:,} held-out instances are {what} in another split.")
    remarks = []
    if repeated > manifest.sizes["test"] / 20:
        remarks.append(f"{repeated:,} test instances repeat another, so intervals are too narrow.")
    n = len(configs)
    picture_probes, duplicates, faults = (
        of_pictures[:n],
        of_pictures[n : 2 * n],
        of_pictures[2 * n :],
    )
    subjects = picture_remarks(manifest, configs)
    return Audit(
        instance_failures=failures,
        picture_failures={c: found for c, found in zip(configs, faults, strict=True) if found},
        remarks=[*remarks, *subjects],
        subjects=subjects,
        metric=task.metric,
        skill_metric=skill_metric(task.metric),
        probes=[*probes, *chain(*picture_probes)],
        balanced=not uneven,
        duplicate_images=dict(zip(configs, duplicates, strict=True)),
        duplicate_instances=shared,
    )


def is_balanced(task: TaskInfo, labels: NDArray) -> bool:
    values, counts = np.unique(labels, return_counts=True)
    strata = [task.labels.stratum(value) for value in values.tolist()]
    if None in strata:
        return False
    return bool(np.ptp(np.bincount(np.array(strata), counts, task.labels.n_strata)) == 0)


def _label_checks(dataset: Dataset) -> tuple[list[Probe], list[str], list[str]]:
    """The probes that see no picture, their failures, and the splits that are not balanced."""
    task, rows = dataset.manifest.task, {s: dataset.rows(s) for s in dataset.manifest.sizes}
    uneven = [split for split in rows if not is_balanced(task, rows[split]["label"])]
    return *_blind_probes(task, rows), uneven


def _blind_probes(
    task: TaskInfo, rows: dict[str, dict[str, NDArray]]
) -> tuple[list[Probe], list[str]]:
    def column(name: str) -> NDArray:
        return np.concatenate([rows[split][name][:n] for split, n in PARAMETER_ROWS.items()])

    n_train = min(len(rows["train"]["label"]), PARAMETER_ROWS["train"])
    labels = column("label")
    known, held_out = labels[:n_train], labels[n_train:]
    values, counts = np.unique(known, return_counts=True)
    guess = values[counts.argmax()]
    if skill_metric(task.metric) == "r2":
        guess = np.mean(known) if task.metric == "mse" else np.median(known)
    chance = _probe(task, "chance", None, held_out, np.full(len(held_out), guess))
    if not task.nuisance:
        return [chance], []
    features = np.column_stack([_numeric(column(name)) for name in task.nuisance])
    guesses = _forest(task, features, known, leaf=max(5, n_train // 1500))
    probe = _probe(task, "parameters", None, held_out, guesses)
    # On few items, a forest that has found nothing can score this much by luck.
    luck = 12 / len(held_out) if skill_metric(task.metric) == "r2" else 3.5 / np.sqrt(len(held_out))
    failure = (
        f"The nuisance parameters ({', '.join(task.nuisance)}) give the label away: alone, they "
        f"reach {title(task.metric)} {probe.score:.3g} where chance is {chance.score:.3g}."
    )
    return [chance, probe], [failure] * bool(probe.skill > max(LEAK_ABOVE, luck))


def _numeric(values: NDArray) -> NDArray:
    if values.dtype.kind != "U":
        return np.nan_to_num(values.astype(np.float32), nan=-1e9)
    names, codes = np.unique(values, return_inverse=True)
    return np.eye(len(names), dtype=np.float32)[codes] if len(names) <= MOST_CATEGORIES else codes


def _picture_probes(dataset: Dataset, config: str) -> list[Probe]:
    mode = "RGB" if dataset.manifest.channels[config] == 3 else "L"
    inks, thumbnails = [], []
    for split, limit in PICTURE_ROWS.items():
        for stored in dataset.pngs(config, split, limit):
            image = Image.fromarray(png.decode(stored))
            image = image if image.mode == mode else image.convert(mode)
            inks.append(np.reshape(image.histogram(), (-1, 256 // INK_LEVELS)).sum(axis=1))
            factors = (-(-image.width // THUMBNAIL_PIXELS), -(-image.height // THUMBNAIL_PIXELS))
            thumbnails.append(np.asarray(image.reduce(factors)).ravel())
    task = dataset.manifest.task
    known, held_out = (
        dataset.rows(split, ["label"])["label"][:limit] for split, limit in PICTURE_ROWS.items()
    )
    sources: dict[ProbeSource, list[NDArray]] = {
        "ink": inks,
        "thumbnail": thumbnails,
    }
    return [
        _probe(task, source, config, held_out, _forest(task, np.array(features), known, leaf=2))
        for source, features in sources.items()
    ] + _distance_probe(dataset, config)


def _distance_probe(dataset: Dataset, config: str) -> list[Probe]:
    """From how far apart two highlighted nodes are drawn and the node count, if there are two."""
    manifest = dataset.manifest
    if manifest.instance_type != "graph" or len(next(dataset.instances()).highlight) != 2:
        return []
    first = dataset.pngs(config, "train", PICTURES_FOR_COLOURS)
    if not (colours := highlight_colours([png.decode(stored) for stored in first])):
        return []
    features, labels = [], []
    for split, limit in PICTURE_ROWS.items():
        rows = dataset.rows(split, ["label", "n_nodes"])
        labels.append(rows["label"][:limit])
        for stored, n_nodes in zip(
            dataset.pngs(config, split, limit), rows["n_nodes"], strict=False
        ):
            features.append((highlight_distance(png.decode(stored), colours), n_nodes))
    guesses = _forest(manifest.task, np.array(features), labels[0], leaf=DISTANCE_LEAF)
    return [_probe(manifest.task, "highlight distance", config, labels[1], guesses)]


def _forest(task: TaskInfo, features: NDArray, known: NDArray, leaf: int) -> NDArray:
    """Fit on the first rows, whose labels are `known`, and guess the rest."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    regress = skill_metric(task.metric) == "r2"
    kind = ExtraTreesRegressor if regress else ExtraTreesClassifier
    forest = kind(
        TREES, min_samples_leaf=leaf, max_features=min(features.shape[1], 8), random_state=0
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        guesses = forest.fit(features[: len(known)], known).predict(features[len(known) :])
    return np.rint(guesses) if regress and task.labels.kind == "whole" else guesses


def _probe(
    task: TaskInfo,
    source: ProbeSource,
    technique: str | None,
    labels: NDArray,
    guesses: NDArray,
) -> Probe:
    main, skill = (
        score(metric, labels, guesses) for metric in (task.metric, skill_metric(task.metric))
    )
    return Probe(source=source, technique=technique, score=main, skill=skill)
