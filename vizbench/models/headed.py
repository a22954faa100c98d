"""Any timm backbone under a head that timm has no argument for."""

import math
from typing import Any

import timm
import torch
from timm.models import build_model_with_cfg, generate_default_cfgs, register_model
from torch import Tensor, nn

from vizbench.models.pooling import pooled

default_cfgs = generate_default_cfgs({"vizbench_headed.untrained": {}})


class Headed(nn.Module):
    """With `per_cell`, one logit for each cell of a square grid; otherwise a dense layer."""

    def __init__(
        self,
        backbone: str,
        backbone_args: dict[str, Any],
        hidden: int,
        per_cell: bool,
        in_chans: int = 3,
        num_classes: int = 64,
    ) -> None:
        super().__init__()
        self.num_classes, self.num_features, self.per_cell = num_classes, hidden, per_cell
        if not timm.is_model(backbone):  # a config from a stranger must not name a hub repository
            raise ValueError(f"unknown backbone {backbone!r}")
        self.backbone = timm.create_model(
            backbone, in_chans=in_chans, num_classes=0, **backbone_args
        )
        # Lazy, because backbones do not agree on how to state their width.
        last = nn.Linear(hidden, 1 if per_cell else num_classes)
        self.head = nn.Sequential(nn.LazyLinear(hidden), nn.ReLU(), last)

    def forward(self, images: Tensor) -> Tensor:
        if not self.per_cell:
            return self.head(self.backbone(images))
        cells = self._cell_features(images)
        # Being unique is relative to the rest, which a backbone's receptive field may not span.
        context = cells.mean(1, keepdim=True).expand_as(cells)
        return self.head(torch.cat([cells, context], dim=2)).squeeze(2)

    def _cell_features(self, images: Tensor) -> Tensor:
        features = self.backbone.forward_features(images)
        if features.ndim == 3:
            tokens = features[:, getattr(self.backbone, "num_prefix_tokens", 0) :]
            features = tokens.transpose(1, 2).unflatten(2, (math.isqrt(tokens.shape[1]), -1))
        elif getattr(self.backbone, "output_fmt", "NCHW") == "NHWC":
            features = features.permute(0, 3, 1, 2)
        side = math.isqrt(self.num_classes)
        if features.shape[-1] < side:
            raise ValueError(f"its feature map is {features.shape[-1]} wide, for {side} cells")
        return pooled(features, side).flatten(2).transpose(1, 2)


@register_model
def vizbench_headed(pretrained: bool = False, **arguments: Any) -> Headed:
    return build_model_with_cfg(Headed, "vizbench_headed", pretrained, **arguments)
