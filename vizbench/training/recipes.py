"""Named recipes. Nothing here imports torch."""

from collections.abc import Callable

from vizbench.core.errors import unknown
from vizbench.store.dataset_manifest import Design
from vizbench.store.run import Recipe
from vizbench.training.architecture import Architecture

QUICK_MOST_EPOCHS = 8
FINE_TUNING_RATE = 3e-4


def _quick(design: Design, architecture: Architecture, pretrained: bool) -> Recipe:
    """The model's own; for most, AdamW for about 64,000 examples and at most 8 epochs."""
    epochs = round(architecture.examples / design.sizes["train"])
    usual = Recipe(
        name="quick",
        objective="ordinal",
        optimizer="adamw",
        learning_rate=FINE_TUNING_RATE if pretrained else architecture.learning_rate,
        weight_decay=0.05,
        schedule="triangle",
        batch_size=32,
        micro_batch=32,
        epochs=min(max(epochs, 1), QUICK_MOST_EPOCHS * architecture.epoch_factor),
    )
    return usual.model_copy(update=architecture.recipe)


def _paper_graphs(design: Design, architecture: Architecture, pretrained: bool) -> Recipe:
    """Classification with NLL and Adadelta, batch 400, 100 epochs; by default on LeNet."""
    return Recipe(
        name="paper-graphs",
        objective="classes",
        optimizer="adadelta",
        learning_rate=1.0,
        batch_size=400,
        micro_batch=25,
        epochs=100,
    )


def _paper_outliers(design: Design, architecture: Architecture, pretrained: bool) -> Recipe:
    """A dense layer of 1024, SGD, batch 64, patience 15; by default on an ImageNet ResNet-50."""
    return Recipe(
        name="paper-outliers",
        objective="classes",
        optimizer="sgd",
        learning_rate=0.01,
        weight_decay=1e-4,
        batch_size=64,
        micro_batch=32,
        epochs=100,
        patience=15,
        dense_layer=1024,
    )


RECIPES: dict[str, Callable[[Design, Architecture, bool], Recipe]] = {
    "quick": _quick,
    "paper-graphs": _paper_graphs,
    "paper-outliers": _paper_outliers,
}
RECIPE_MODELS = {"paper-graphs": "lenet", "paper-outliers": "resnet50:pretrained=true"}
PAPER_SUMMARY = "paper-outliers where the answer is a grid cell, otherwise paper-graphs."


def recipe_name(design: Design, asked: str) -> str:
    if asked == "paper":
        return "paper-outliers" if design.task.labels.kind == "cell" else "paper-graphs"
    if asked not in RECIPES:
        raise unknown("recipe", asked, ["paper", *RECIPES])
    return asked
