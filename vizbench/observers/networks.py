"""The built-in networks, which are trained from scratch on each technique."""

from typing import Any

from vizbench.core.specs import Options
from vizbench.store.dataset_manifest import TaskInfo
from vizbench.training.architecture import Architecture


def _small_cnn_arguments(task: TaskInfo, per_cell: bool, options: Options) -> Options:
    if not per_cell:
        return options
    cell = task.pixels // task.labels.side
    return {"widths": [32, 64, 96, 128][: max((cell // 8).bit_length(), 1)]} | options


def _small_vit_arguments(task: TaskInfo, per_cell: bool, options: Options) -> Options:
    arguments: Options = {
        "embed_dim": 64,
        "depth": 2,
        "num_heads": 4,
        "mlp_ratio": 1.0,
        "class_token": False,
        "pre_norm": True,
        "qk_norm": True,
        # Attention to a register token falls with the number of alike patches, so it can count.
        "reg_tokens": 1,
        "patch_size": task.pixels // task.labels.side if per_cell else 16,
        "global_pool": "avg",
    } | options
    if per_cell and task.shape == (arguments["patch_size"] * task.labels.side,) * 2:
        # A patch is a cell, so stock timm can give one logit for each. Cells need no position.
        return arguments | {"global_pool": "", "num_classes": 1, "pos_embed": "none"}
    return arguments


def _attend_to_alike_patches(vit: Any) -> None:
    """Equal queries and keys at the start save a plateau whose length depends on the seed."""
    for name, weight in vit.named_parameters():
        if name.endswith("qkv.weight"):
            queries, keys, _ = weight.detach().chunk(3)
            keys.copy_(queries)


def _scrutiny_arguments(task: TaskInfo, per_cell: bool, options: Options) -> Options:
    if not per_cell:
        return options
    # The last stage needs a place for each cell. Its first has one for every 8 pixels.
    stages = min(max((task.pixels // task.labels.side // 8).bit_length(), 1), 3)
    shape = {"widths": [32, 64, 96][:stages], "depths": [[2], [0, 2], [0, 1, 1]][stages - 1]}
    return shape | options | {"per_cell": True, "num_classes": task.labels.side**2}


SCRUTINY = Architecture(
    "vizbench_scrutiny",
    "Traces, counts and searches after long practice: a network behind fixed early vision",
    learning_rate=0.02,
    examples=75_000,
    epoch_factor=2,  # no two of its looks at a picture are alike
    recipe={"optimizer": "muon", "schedule": "settling", "practice_share": 0.4},
    has_fixed_part=True,
    arguments=_scrutiny_arguments,
)
SMALL_CNN = Architecture(
    "vizbench_small_cnn",
    "A small convolutional network that is trained from scratch",
    learning_rate=4e-3,
    arguments=_small_cnn_arguments,
)
SMALL_VIT = Architecture(
    "vit_tiny_patch16_224",
    "A two-layer vision transformer that is trained from scratch, for grids",
    learning_rate=2e-3,
    # At the full rate all patches drift together, and the seed decides if they part again.
    recipe={"patch_inputs": 64},
    arguments=_small_vit_arguments,
    initialize=_attend_to_alike_patches,
)
LENET = Architecture("vizbench_lenet", "LeNet-5, as in the paper on graphs")
