"""Building, saving and loading networks through timm."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import timm
import torch
from torch import nn

import vizbench.models  # noqa: F401  (registers the architectures)
from vizbench.core.errors import VizbenchError, unknown
from vizbench.store.dataset_manifest import TaskInfo
from vizbench.store.run import CONFIG, ModelChoice, Recipe
from vizbench.training.answers import Answers
from vizbench.training.recipes import OWN_MODELS

CELL_HIDDEN = 128
SMALL_VIT = {
    "embed_dim": 64,
    "depth": 2,
    "num_heads": 4,
    "mlp_ratio": 1.0,
    "class_token": False,
    "pre_norm": True,
    "qk_norm": True,
    # Attention to a register token falls with the number of alike patches, which lets it count.
    "reg_tokens": 1,
}


@dataclass(frozen=True)
class Network:
    module: nn.Module
    architecture: str
    arguments: dict[str, Any]
    answers: Answers
    input_size: tuple[int, int, int]
    mean: tuple[float, ...]
    std: tuple[float, ...]

    @property
    def is_timms(self) -> bool:
        """Whether timm can build it again, which it cannot for a user's own module."""
        return timm.is_model(self.architecture)

    def save(self, folder: Path) -> None:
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
        data = {key: tuple(config["pretrained_cfg"][key]) for key in ("input_size", "mean", "std")}
        answers = Answers.from_config(config["vizbench"])
        return cls(module, config["architecture"], config["model_args"], answers, **data)  # type: ignore[arg-type]


def build_network(
    choice: ModelChoice, recipe: Recipe, task: TaskInfo, channels: int, answers: Answers
) -> Network:
    """A network that takes these pictures, with fresh weights from torch's generator."""
    name = OWN_MODELS[choice.name].architecture if choice.name in OWN_MODELS else choice.name
    if not timm.is_model(name):
        raise unknown("model", choice.name, [*OWN_MODELS, *timm.list_models()])
    input_size = (channels, task.pixels, task.pixels)
    try:
        architecture, arguments = _architecture(name, choice, recipe, task, len(answers.values))
        arguments["in_chans"] = channels
        module = _create(architecture, arguments, name, choice.pretrained)
        if choice.name == "small-vit":
            _attend_to_alike_patches(module)
        if arguments.get("global_pool") == "":
            answers = answers.after_unused_outputs(getattr(module, "num_prefix_tokens", 0))
        with torch.no_grad():
            outputs = module.eval()(torch.zeros(2, *input_size)).flatten(1).shape[1]
        if outputs != len(answers.values):
            raise ValueError(f"it has {outputs} outputs for {len(answers.values)} answers")
    except (TypeError, ValueError, RuntimeError, AssertionError, KeyError, IndexError) as error:
        cause = str(error).strip().split("\n")[0].rstrip(".") or type(error).__name__
        raise VizbenchError(
            f"{choice.spec} cannot be built for {task.pixels}-pixel pictures: {cause}. Check its "
            "options, or choose another model or the task option pixels=N."
        ) from None
    # From scratch, white paper becomes 0, which is also what convolutions pad with.
    mean, std = (1.0,) * channels, (1.0,) * channels
    if choice.pretrained:
        source = timm.get_pretrained_cfg(name)
        mean, std = (v if channels == 3 else (sum(v) / len(v),) for v in (source.mean, source.std))
    return Network(module, architecture, arguments, answers, input_size, mean, std)


@torch.no_grad()
def _attend_to_alike_patches(vit: nn.Module) -> None:
    """Equal queries and keys at the start save a plateau whose length depends on the seed."""
    for name, weight in vit.named_parameters():
        if name.endswith("qkv.weight"):
            queries, keys, _ = weight.chunk(3)
            keys.copy_(queries)


def _architecture(
    name: str, choice: ModelChoice, recipe: Recipe, task: TaskInfo, n_answers: int
) -> tuple[str, dict[str, Any]]:
    per_cell = task.labels.kind == "cell" and not recipe.dense_layer
    cell = task.pixels // task.labels.side
    arguments: dict[str, Any] = {}
    if choice.name == "small-vit":
        arguments = SMALL_VIT | {"patch_size": cell if per_cell else 16, "global_pool": "avg"}
    elif choice.name == "small-cnn" and per_cell:
        arguments = {"widths": [32, 64, 96, 128][: max((cell // 8).bit_length(), 1)]}
    arguments |= choice.options
    arguments |= _size_arguments(name, arguments, task.pixels)
    if (
        per_cell
        and choice.name == "small-vit"
        and arguments["patch_size"] * task.labels.side == task.pixels
    ):
        # A patch is a cell, so stock timm can give one logit for each. Cells need no position.
        return name, arguments | {"global_pool": "", "num_classes": 1, "pos_embed": "none"}
    if per_cell or recipe.dense_layer:
        head = {"hidden": recipe.dense_layer or CELL_HIDDEN, "per_cell": per_cell}
        backbone = {"backbone": name, "backbone_args": arguments}
        return "vizbench_headed", backbone | head | {"num_classes": n_answers}
    return name, arguments | {"num_classes": n_answers}


def _size_arguments(name: str, arguments: dict[str, Any], pixels: int) -> dict[str, Any]:
    config = timm.get_pretrained_cfg(name)
    if not (config and config.fixed_input_size):
        return {}
    sized: dict[str, Any] = {"img_size": pixels}
    embedding = getattr(timm.create_model(name, **arguments | sized), "patch_embed", None)
    patch = getattr(embedding, "patch_size", 1)
    if pixels % (patch if isinstance(patch, int) else patch[0]):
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
