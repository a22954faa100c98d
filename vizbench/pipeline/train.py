"""`train`: one model on one technique's pictures."""

from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.execution.workers import worker_count
from vizbench.generation.locations import open_dataset
from vizbench.observers.choosing import choose_training, input_channels, run_settings
from vizbench.observers.run_jobs import RunJob, train_runs
from vizbench.store.run import Run
from vizbench.store.suite import official_task

MAX_SEED = 2**32 - 1


def train(
    dataset: PathLike,
    technique: str,
    *,
    out: PathLike,
    model: str | None = None,
    recipe: str = "quick",
    epochs: int | None = None,
    seed: int = 0,
    pretrained: bool = False,
    threads: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Run:
    """Write a run that `timm.create_model(f"local-dir:{out}", pretrained=True)` loads.

    `model` is one of vizbench's own or any timm name; by default the task's. Calling this again
    resumes from the last finished epoch.

    >>> train("data", "matrix", model="resnet18", epochs=2, out="runs/matrix").metrics
    """
    if not 0 <= seed <= MAX_SEED:
        raise VizbenchError(f"--seed must be from 0 to {MAX_SEED}, not {seed}.")
    threads = worker_count(threads, "--threads")
    data = open_dataset(dataset, [technique])
    config = data.config_of(technique)
    official = official_task(dataset)
    chosen = choose_training(data.manifest, official, model, recipe, epochs, pretrained)
    settings = run_settings(data, config, *chosen, seed, input_channels(data, [config], official))
    job = RunJob(Path(out), data, config, settings, device, threads)
    return train_runs([job], 1, overwrite)[0]
