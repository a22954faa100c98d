"""Building, saving and loading networks through timm."""

import inspect
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import safetensors.torch
import timm
import torch
from torch import nn

import vizbench.models  # noqa: F401  (registers the architectures)
from vizbench.core import registry
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.plugins import blamed_on
from vizbench.files.writing import write_text
from vizbench.store.dataset_manifest import TaskInfo
from vizbench.store.run import CONFIG, WEIGHTS, ModelChoice, Recipe
from vizbench.training.answers import Answers
from vizbench.training.architecture import Architecture

CELL_HIDDEN = 128


@dataclass(frozen=True)
class Network:
    module: nn.Module
    architecture: str | None
    """timm's name for it. A user's own module has none."""
    arguments: dict[str, Any]
    answers: Answers
    input_size: tuple[int, int, int]
    mean: tuple[float, ...]
    std: tuple[float, ...]
    has_fixed_part: bool = False
    """Whether the module is `fixed` followed by `trained`, so that the first need run only once."""
    is_built_in: bool = False
    """Ours are known to run the same kernels at every step, so a GPU can replay them."""

    @property
    def trained_part(self) -> nn.Module:
        return self.module.get_submodule("trained") if self.has_fixed_part else self.module

    def save(self, folder: Path) -> None:
        if not self.architecture:
            safetensors.torch.save_model(self.module.cpu(), str(folder / WEIGHTS))
            write_text(folder / CONFIG, json.dumps({"vizbench": self.answers.to_config()}))
            return
        # Where a model does not state its channels, timm takes them from here.
        vars(self.module)["pretrained_cfg"]["input_size"] = self.input_size
        timm.models.save_for_hf(
            self.module.to("cpu", memory_format=torch.contiguous_format),  # type: ignore[call-overload]
            folder,
            safe_serialization=True,
            model_args=self.arguments,
            model_config={
                "label_names": [str(value) for value in self.answers.values.tolist()],
                "vizbench": self.answers.to_config(),
            },
            # timm's default would crop the borders off.
            data_config={
                "input_size": self.input_size,
                "crop_pct": 1.0,
                "interpolation": "bilinear",
            }
            | {"mean": self.mean, "std": self.std},
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        config = json.loads((folder / CONFIG).read_bytes())
        module = timm.create_model(f"local-dir:{folder.resolve()}", pretrained=True)
        size, mean, std = (
            tuple(config["pretrained_cfg"][k]) for k in ("input_size", "mean", "std")
        )
        answers = Answers.from_config(config["vizbench"])
        return cls(module, config["architecture"], config["model_args"], answers, size, mean, std)


def build_network(
    kind: Architecture,
    choice: ModelChoice,
    recipe: Recipe,
    task: TaskInfo,
    channels: int,
    answers: Answers,
) -> Network:
    """A network that takes these pictures, with fresh weights from torch's generator."""
    name, input_size = kind.builder, (channels, *task.shape)
    if isinstance(name, str) and not timm.is_model(name):
        raise unknown("model", choice.name, [*registry.names("observer"), *timm.list_models()])
    architecture, arguments = None, choice.options
    try:
        if isinstance(name, str):
            architecture, arguments = _architecture(kind, choice, recipe, task, len(answers.values))
            arguments["in_chans"] = channels
            module = _create(architecture, arguments, name, choice.pretrained)
        else:
            module = _own_module(name, choice, input_size, len(answers.values))
        if kind.initialize:
            kind.initialize(module)
        if architecture and arguments.get("global_pool") == "":
            answers = answers.after_unused_outputs(getattr(module, "num_prefix_tokens", 0))
        with torch.no_grad():
            outputs = module.eval()(torch.zeros(2, *input_size)).flatten(1).shape[1]
        if outputs != len(answers.values):
            raise ValueError(f"it has {outputs} outputs for {len(answers.values)} answers")
    except (TypeError, ValueError, RuntimeError, AssertionError, KeyError, IndexError) as error:
        cause = str(error).strip().split("\n")[0].rstrip(".") or type(error).__name__
        raise VizbenchError(
            f"{choice.spec} cannot be built for pictures of {task.canvas} pixels: {cause}. Check "
            "its options, or choose another model or the task option pixels=N."
        ) from None
    # From scratch, white paper becomes 0, which is also what convolutions pad with.
    mean, std = (1.0,) * channels, (1.0,) * channels
    if choice.pretrained:
        source = timm.get_pretrained_cfg(name)
        mean, std = (v if channels == 3 else (sum(v) / len(v),) for v in (source.mean, source.std))
    in_two_parts = kind.has_fixed_part and architecture == name
    is_built_in = isinstance(name, str) and not kind.is_from_timm
    return Network(
        module, architecture, arguments, answers, input_size, mean, std, in_two_parts, is_built_in
    )


def _own_module(
    build: Callable[..., Any], choice: ModelChoice, input_size: tuple[int, ...], n_answers: int
) -> nn.Module:
    offered = {"num_classes": n_answers, "in_chans": input_size[0], "img_size": input_size[1:]}
    taken = {name: offered[name] for name in inspect.signature(build).parameters if name in offered}
    with blamed_on(f"Building {choice.spec}"):
        module = build(**taken)
    if not isinstance(module, nn.Module):
        raise VizbenchError(
            f"{choice.spec} takes num_classes, so it must return a torch module, not a "
            f"{type(module).__name__}."
        )
    return module


def _architecture(
    kind: Architecture, choice: ModelChoice, recipe: Recipe, task: TaskInfo, n_answers: int
) -> tuple[str, dict[str, Any]]:
    name, per_cell = str(kind.builder), task.labels.kind == "cell" and not recipe.dense_layer
    arguments = kind.arguments(task, per_cell, dict(choice.options))
    arguments |= _size_arguments(name, arguments, task.shape)
    if per_cell and "num_classes" in arguments:
        return name, arguments
    if per_cell or recipe.dense_layer:
        head = {"hidden": recipe.dense_layer or CELL_HIDDEN, "per_cell": per_cell}
        backbone = {"backbone": name, "backbone_args": arguments}
        return "vizbench_headed", backbone | head | {"num_classes": n_answers}
    return name, arguments | {"num_classes": n_answers}


def _size_arguments(name: str, arguments: dict[str, Any], shape: tuple[int, int]) -> dict[str, Any]:
    config = timm.get_pretrained_cfg(name)
    if not (config and config.fixed_input_size):
        return {}
    sized: dict[str, Any] = {"img_size": shape[0] if shape[0] == shape[1] else list(shape)}
    embedding = getattr(timm.create_model(name, **arguments | sized), "patch_embed", None)
    patch = getattr(embedding, "patch_size", 1)
    if any(side % (patch if isinstance(patch, int) else patch[0]) for side in shape):
        # Otherwise the pixels beyond the last whole patch are silently dropped.
        sized |= {"dynamic_img_size": True, "dynamic_img_pad": True}
    return sized


def _create(architecture: str, arguments: dict[str, Any], name: str, pretrained: bool) -> nn.Module:
    if not pretrained:
        return timm.create_model(architecture, **arguments)
    logging.getLogger("timm").setLevel(logging.WARNING)
    try:
        if architecture == name:
            return timm.create_model(name, pretrained=True, **arguments)
        module = timm.create_model(architecture, **arguments)
        module.backbone = timm.create_model(
            name, True, in_chans=arguments["in_chans"], num_classes=0, **arguments["backbone_args"]
        )
    except OSError as error:
        raise VizbenchError(
            f"The pretrained weights of {name} could not be fetched ({type(error).__name__}). "
            "Check the connection to the Hugging Face hub, or train from scratch."
        ) from None
    return module
