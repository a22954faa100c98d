"""Settling what a run is made with."""

from collections.abc import Sequence

from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, Design
from vizbench.store.run import ModelChoice, Recipe, RunSettings
from vizbench.store.suite import SuiteTask
from vizbench.training.recipes import choose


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
