"""`train`: one model on one technique's pictures."""

from collections.abc import Sequence
from pathlib import Path

from vizbench.core.errors import VizbenchError
from vizbench.core.files import PathLike
from vizbench.core.workers import worker_count
from vizbench.pipeline.locations import open_dataset
from vizbench.pipeline.run_jobs import RunJob, train_runs
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, Design
from vizbench.store.run import ModelChoice, Recipe, Run, RunSettings
from vizbench.store.suite import SuiteTask, official_task
from vizbench.training.recipes import choose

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


def choose_training(
    design: Design,
    official: SuiteTask | None,
    model: str | None,
    recipe: str,
    epochs: int | None,
    pretrained: bool = False,
) -> tuple[ModelChoice, Recipe]:
    """On an official task the defaults are the suite's, which outlive those of a release."""
    if not official or recipe != official.recipe.name:
        return choose(design, model, recipe, epochs, pretrained)
    choice, chosen = choose(design, model or official.model.spec, recipe, epochs, pretrained)
    if choice == official.model:
        chosen = official.recipe.model_copy(update={"epochs": epochs or official.recipe.epochs})
    return choice, chosen


def input_channels(dataset: Dataset, configs: Sequence[str], official: SuiteTask | None) -> int:
    least = official.channels if official else 1
    return max(least, *(dataset.manifest.channels[config] for config in configs))


def run_settings(
    dataset: Dataset, config: str, model: ModelChoice, recipe: Recipe, seed: int, channels: int
) -> RunSettings:
    return RunSettings(
        instances_digest=dataset.digests[INSTANCES],
        images_digest=dataset.digests[config],
        metric=dataset.manifest.task.metric,
        model=model,
        recipe=recipe,
        seed=seed,
        channels=channels,
    )
