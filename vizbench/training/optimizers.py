"""A recipe's optimizer, and its learning rate at each step."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from vizbench.store.run import Recipe

WARM_UP_SHARE = 0.1
SETTLING_WARM_UP_SHARE, SETTLING_DECAY_SHARE = 0.04, 0.6
MOMENTUM = 0.9
ADAM_SHARE_OF_MUON_RATE = 0.15
NEWTON_SCHULZ, NEWTON_SCHULZ_ROUNDS = (3.4445, -4.775, 2.0315), 4

WindDown = tuple[int, int]
"""The steps at which a run that stops early begins to slow down, and ends."""


def rate_share(recipe: Recipe, step: int, total: int, wind_down: WindDown | None = None) -> float:
    """The share of the recipe's learning rate that is due at this step."""
    if recipe.schedule == "constant":
        return 1.0
    if wind_down and step >= wind_down[0]:
        first, end = wind_down
        return rate_share(recipe, first, total) * (end - step) / (end - first)
    rising, falling = WARM_UP_SHARE, 1 - WARM_UP_SHARE
    if recipe.schedule == "settling":
        rising, falling = SETTLING_WARM_UP_SHARE, SETTLING_DECAY_SHARE
    return min((step + 1) / (rising * total), (1 - step / total) / falling, 1)


def build_optimizer(module: nn.Module, recipe: Recipe, bfloat16: bool) -> torch.optim.Optimizer:
    """Each group's `rate_share` says how much of the learning rate it gets."""
    if recipe.optimizer == "muon":
        return Muon(module, recipe.weight_decay, torch.bfloat16 if bfloat16 else torch.float32)
    by_treatment = defaultdict(list)
    for name, weights in module.named_parameters():
        slowed = recipe.patch_inputs if name.endswith("patch_embed.proj.weight") else None
        share = min(slowed / weights[0].numel(), 1) if slowed else 1
        by_treatment[share, recipe.weight_decay if weights.ndim > 1 else 0.0].append(weights)
    groups = [
        {"params": weights, "rate_share": share, "weight_decay": decay}
        for (share, decay), weights in by_treatment.items()
    ]
    if recipe.optimizer == "adamw":
        return torch.optim.AdamW(groups, recipe.learning_rate, fused=True)
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(groups, recipe.learning_rate, momentum=MOMENTUM, fused=True)
    return torch.optim.Adadelta(groups, recipe.learning_rate, rho=0.95, foreach=True)


class Muon(torch.optim.AdamW):
    """Orthogonalized momentum for the hidden layers' matrices (Jordan et al., 2024); else AdamW.

    The versions in torch and timm always compute in bfloat16, which many CPUs only emulate.
    """

    def __init__(self, module: nn.Module, weight_decay: float, dtype: torch.dtype) -> None:
        *hidden, last = (weights for weights in module.parameters() if weights.ndim > 1)
        others = [last, *(weights for weights in module.parameters() if weights.ndim < 2)]
        groups: list[dict[str, Any]] = [
            {"params": hidden, "rate_share": 1, "weight_decay": weight_decay},
            {"params": others, "rate_share": ADAM_SHARE_OF_MUON_RATE, "weight_decay": 0.0},
        ]
        super().__init__(groups, fused=True)
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for weights in group["params"]:
            if not (state := self.state[weights]):
                state |= {"momentum": torch.zeros_like(weights), "step": torch.zeros(())}
            momentum = state["momentum"].lerp_(weights.grad, 1 - MOMENTUM)
            direction = weights.grad.lerp(momentum, MOMENTUM).flatten(1).to(self.dtype)
            weights.mul_(1 - group["lr"] * group["weight_decay"])
            weights.sub_(orthogonalized(direction).view(weights.shape), alpha=group["lr"])
            weights.grad = None  # so that AdamW passes them by
        super().step()


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with all its singular values moved close to 1."""
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(NEWTON_SCHULZ_ROUNDS):
        square = matrix @ matrix.T
        higher = torch.addmm(square, square, square, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, higher, matrix, beta=linear)
    return matrix
