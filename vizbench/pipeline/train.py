"""`train`: one model on one technique's pictures."""

from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.execution.workers import worker_count
from vizbench.generation.locations import open_dataset
from vizbench.observers.base import RunJob
from vizbench.observers.choosing import (
    Asked,
    ObserverLike,
    choose_network,
    choose_observer,
    input_channels,
)
from vizbench.observers.run_jobs import make_runs
from vizbench.store.run import Run
from vizbench.store.suite import official_task

MAX_SEED = 2**32 - 1


def train(
    dataset: PathLike,
    technique: str,
    *,
    out: PathLike,
    model: ObserverLike | None = None,
    recipe: str = "quick",
    epochs: int | None = None,
    seed: int = 0,
    pretrained: bool = False,
    vision: str = "normal",
    threads: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Run:
    """Write a run that `timm.create_model(f"local-dir:{out}", pretrained=True)` loads.

    `model` is one of vizbench's own or any timm name. By default it is the task's, or `small-cnn`
    where that is no network. Any other observer gives a run that holds only its answers. Calling
    this again resumes from the last finished epoch.

    >>> train("data", "matrix", model="resnet18", epochs=2, out="runs/matrix").metrics
    """
    if not 0 <= seed <= MAX_SEED:
        raise VizbenchError(f"--seed must be from 0 to {MAX_SEED}, not {seed}.")
    threads = worker_count(threads, "--threads")
    data = open_dataset(dataset, [technique])
    config = data.config_of(technique)
    official = official_task(dataset)
    asked = Asked(recipe, epochs, pretrained=pretrained, vision=vision)
    if model:
        observer = choose_observer(model, data.manifest, asked, official)
    else:
        observer = choose_network(data.manifest, asked, official)
    if not observer.recipe:
        observer.prepare(data.manifest.task, device)
    settings = observer.settings(data, config, seed, input_channels(data, [config], official))
    job = RunJob(Path(out), data, config, observer, settings, device, threads, overwrite)
    return make_runs([job], 1)[0]
