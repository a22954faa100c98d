"""From the way a user names an observer to one that is ready to look."""

import inspect
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

from vizbench.core import registry
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.observer import Declaration
from vizbench.core.paths import portable
from vizbench.core.registry import Found
from vizbench.core.specs import (
    Options,
    changed,
    literal,
    option_defaults,
    split_spec,
    typed_options,
)
from vizbench.core.styles import Style
from vizbench.execution.pickling import value_digest
from vizbench.observers.answer_table import TableObserver
from vizbench.observers.asked import RANDOM, SUPPLIED, AskedObserver
from vizbench.observers.base import Observer
from vizbench.observers.language import NEEDS, LanguageModel, LanguageObserver
from vizbench.observers.trained import TrainedObserver
from vizbench.observers.vision import VISIONS
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import Design
from vizbench.store.run import TABLE_SUFFIXES, TRAINING_VARIES, ModelChoice, Recipe, labels_of
from vizbench.store.suite import SuiteTask
from vizbench.training.architecture import Architecture
from vizbench.training.recipes import RECIPE_MODELS, RECIPES, recipe_name

ObserverLike = str | os.PathLike[str] | Callable[..., Any]
DEFAULT_NETWORK = "small-cnn"
MOST_SEEDS = 1000
TRAINING_SEEDS = 3
NETWORK_ARGUMENTS = ("num_classes", "in_chans", "img_size")


@dataclass(frozen=True)
class Asked:
    """The command's options for all observers. One observer's own go first: `lenet:epochs=2`."""

    recipe: str = "quick"
    epochs: int | None = None
    seeds: int | None = None
    pretrained: bool = False
    vision: str = "normal"

    def taking_from(self, options: Options) -> "Asked":
        own = {name: options.pop(name) for name in vars(self) if name in options}
        asked = Asked(**vars(self) | typed_options("the model", Asked, own))
        if asked.epochs is not None and asked.epochs < 1:
            raise VizbenchError(f"--epochs must be at least 1, not {asked.epochs}.")
        if asked.seeds is not None and not 1 <= asked.seeds <= MOST_SEEDS:
            raise VizbenchError(f"--seeds must be from 1 to {MOST_SEEDS}, not {asked.seeds}.")
        if asked.vision not in VISIONS:
            raise unknown("vision", asked.vision, VISIONS)
        return asked


def choose_observers(
    models: ObserverLike | Sequence[ObserverLike],
    design: Design,
    asked: Asked,
    official: SuiteTask | None,
) -> dict[str, Observer]:
    """By label. A model that is named twice looks once."""
    is_one = isinstance(models, str) or not isinstance(models, Sequence)
    named: list[Any] = [models] if is_one else [*models] or [None]  # type: ignore[misc]
    chosen: dict[str, Observer] = {}
    for observer in (choose_observer(model, design, asked, official) for model in named):
        twin = chosen.setdefault(spec := observer.choice.spec, observer)
        if (twin.version, twin.recipe, twin.seeds) != (
            observer.version,
            observer.recipe,
            observer.seeds,
        ):
            raise VizbenchError(
                f"Two different models are both named {spec}. Rename one, or compare them in turn."
            )
    labels = labels_of(observer.choice for observer in chosen.values())
    return {labels[spec]: observer for spec, observer in chosen.items()}


def choose_observer(
    model: ObserverLike | None, design: Design, asked: Asked, official: SuiteTask | None = None
) -> Observer:
    """By default the recipe's model or the task's. An official task's outlives a release's."""
    default = official.model.spec if official else design.task.model
    model = model or RECIPE_MODELS.get(recipe_name(design, asked.recipe), default)
    if not callable(model):
        model = os.fspath(model)
        if spoken_to := _language_observer(model, asked):
            return spoken_to
        if model.lower().endswith(TABLE_SUFFIXES) and not re.search(r":[\w-]+=", model):
            return TableObserver.of(model)
    found, given = _find(model)
    # A tag, as in resnet18.a1_in1k, names weights.
    if getattr(found.value, "is_from_timm", False) and "." in found.name:
        given.setdefault("pretrained", True)
    asked = asked.taking_from(given)
    if asked.pretrained and not getattr(found.value, "is_from_timm", False):
        raise VizbenchError(
            f"{found.name} has no pretrained weights. Choose a timm model such as resnet18."
        )
    if isinstance(found.value, Architecture):
        options = {name: literal(value) for name, value in given.items()}
        return _trained(found, found.value, options, design, asked, official)
    if not callable(found.value) or not inspect.signature(found.value).parameters:
        raise VizbenchError(
            f"{found.reference} is not an observer. Give a function that takes `trials` and "
            "returns answers, or one that takes `num_classes` and returns a torch module."
        )
    takes = list(inspect.signature(found.value).parameters)
    builds_network = "num_classes" in takes
    supplied = NETWORK_ARGUMENTS if builds_network else (takes[0], *SUPPLIED)
    typed = typed_options(found.name, found.value, given, supplied)
    options = changed(typed, option_defaults(found.value))
    if builds_network:
        architecture = Architecture(partial(found.value, **options))
        return _trained(found, architecture, options, design, asked, official)
    return _asked(found, options, asked)


def choose_network(design: Design, asked: Asked, official: SuiteTask | None = None) -> Observer:
    """The task's own model, unless that is no network."""
    observer = choose_observer(None, design, asked, official)
    return observer if observer.recipe else choose_observer(DEFAULT_NETWORK, design, asked)


def _find(model: str | Callable[..., Any]) -> tuple[Found, Options]:
    if not isinstance(model, str):
        name = getattr(model, "__name__", type(model).__name__).strip("<>_")
        return Found(model, name, name, "python", value_digest(model), home=Style.current()), {}
    name, given = split_spec(model)
    if name in registry.names("observer") or ".py" in name:
        return registry.find("observer", name), given
    timms = Architecture(name, is_from_timm=True)
    return Found(timms, name, name, "built-in", f"timm {version('timm')}"), given


def _choice(found: Found, options: Options, asked: Asked) -> ModelChoice:
    return ModelChoice(
        name=found.folder + found.reference,
        options=portable(options),
        pretrained=asked.pretrained,
        vision=asked.vision,
        origin=found.origin,
    )


def _trained(
    found: Found,
    architecture: Architecture,
    options: Options,
    design: Design,
    asked: Asked,
    official: SuiteTask | None,
) -> TrainedObserver:
    choice, name = _choice(found, options, asked), recipe_name(design, asked.recipe)
    recipe: Recipe = RECIPES[name](design, architecture, asked.pretrained)
    if official and (official.model, official.recipe.name) == (choice, name):
        recipe = official.recipe
    return TrainedObserver(
        choice=choice,
        version=found.version or str(architecture.version),
        varies=TRAINING_VARIES,
        seeds=asked.seeds or TRAINING_SEEDS,
        recipe=recipe.model_copy(update={"epochs": asked.epochs or recipe.epochs}),
        architecture=architecture,
        home=found.home,
    )


def _asked(found: Found, options: Options, asked: Asked) -> AskedObserver:
    declared = getattr(found.value, "vizbench", Declaration())
    takes = inspect.signature(found.value).parameters
    takes_chances = not set(RANDOM).isdisjoint(takes)
    # One draw of its random numbers must not pass for all that it would say.
    varies = declared.varies or "its random numbers" * takes_chances
    needs = (
        None if None in (declared.practice, declared.items) else (declared.practice, declared.items)
    )
    return AskedObserver(
        choice=_choice(found, options, asked),
        version=" ".join(filter(None, [str(declared.version or ""), found.version])),
        varies=varies,
        seeds=(asked.seeds or declared.seeds) if varies else 1,
        description=declared.description,
        needs=needs,  # type: ignore[arg-type]
        uses_threads="threads" in takes,
        is_reusable=declared.version is not None,
        look=found.value,
        options=options,
        declared=declared,
        home=found.home,
    )


def _language_observer(spec: str, asked: Asked) -> LanguageObserver | None:
    """For KIND:NAME:option=value, where NAME may hold colons itself, as llava:7b does."""
    kind, _, rest = spec.strip().partition(":")
    found = registry.find("observer", kind) if kind in registry.names("observer") else None
    if not (found and isinstance(found.value, type) and issubclass(found.value, LanguageModel)):
        return None
    name, *written = re.split(r"(?:^|[:,])(?=[\w-]+=)", rest, maxsplit=1)
    if not name:
        raise VizbenchError(f"Name the model too, as in {kind}:NAME.")
    given = split_spec(":".join([kind, *written]))[1]
    asked = asked.taking_from(given)
    options = typed_options(kind, found.value, given, ["name"])
    model = found.value(name, **options)
    settling = {key: value for key, value in options.items() if key not in model.PACING}
    named = found._replace(reference=f"{kind}:{portable(name)}")
    return LanguageObserver(
        choice=_choice(
            named, changed(settling, option_defaults(found.value)), Asked(vision=asked.vision)
        ),
        version=model.version(),
        varies="",
        seeds=1,
        description=model.description(),
        needs=NEEDS,
        uses_threads=True,
        is_reusable=False,
        model=model,
    )


def input_channels(dataset: Dataset, configs: Sequence[str], official: SuiteTask | None) -> int:
    least = official.channels if official else 1
    return max(least, *(dataset.manifest.channels[config] for config in configs))


def items_to_ask(design: Design, items: int | None, split: str = "test") -> int | None:
    """None stands for all. A split goes through the labels in shuffled rounds, so its first rows
    are as balanced as so many can be."""
    if items is not None and items < 1:
        raise VizbenchError(f"--items must be at least 1, not {items}.")
    return items if items and items < design.sizes[split] else None
