"""The network of the `scrutiny` observer: a small trained part behind fixed early vision."""

from collections.abc import Sequence
from typing import Any

import torch
from timm.models import build_model_with_cfg, generate_default_cfgs, register_model
from torch import Tensor, nn

from vizbench.models.early_vision import Glimpse, Retina
from vizbench.models.early_vision.glimpse import CHANNELS

default_cfgs = generate_default_cfgs({"vizbench_scrutiny.untrained": {}})

STAGES_WITH_CONTEXT = 2


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = _convolution(width, width, 3)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.change(features)


class RowsAndColumns(nn.Module):
    """Tells each place what its row and its column hold, and where they lie."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rows, self.columns = (nn.Linear(width + 1, width, bias=False) for _ in range(2))

    def forward(self, features: Tensor) -> Tensor:
        places = features.permute(0, 2, 3, 1)
        rows = self.rows(_with_position(places.sum(2) / places.shape[2]))
        columns = self.columns(_with_position(places.sum(1) / places.shape[1]))
        return (places + rows[:, :, None]).add_(columns[:, None]).permute(0, 3, 1, 2)


def _with_position(lines: Tensor) -> Tensor:
    position = torch.linspace(-1, 1, lines.shape[1], dtype=lines.dtype, device=lines.device)
    return torch.cat([lines, position[:, None].expand(len(lines), -1, 1)], 2)


class PopOut(nn.Module):
    """Lets a learned feature stand out where the rest of the picture lacks it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.find, self.report = _convolution(width, width, 1), _convolution(width, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        found = self.find(features).square()
        return features + self.report(found / (0.1 + found.mean((2, 3), keepdim=True)))


class WholeAnswer(nn.Sequential):
    def __init__(self, width: int, hidden: int, n_answers: int) -> None:
        weigh = nn.Linear(2 * width, hidden, bias=False)
        super().__init__(weigh, nn.BatchNorm1d(hidden), nn.ReLU(), nn.Linear(hidden, n_answers))

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(torch.cat([features.mean((2, 3)), features.amax((2, 3))], 1))


class Scrutiny(nn.Module):
    """Takes grey or RGB pictures of any size, with white at 0 and black at −1.

    Args:
        in_chans: 1 or 3; the weights are the same for both.
        num_classes: The number of answers.
        per_cell: Whether the answers are the cells of a square grid that fills the picture.
        widths: The channels of each stage. The first has a place for every 8 × 8 pixels.
        depths: The residual layers of each stage.
        hidden: The width of the layer before the answer.
    """

    def __init__(
        self,
        in_chans: int = 3,
        num_classes: int = 1000,
        per_cell: bool = False,
        widths: Sequence[int] = (32, 64, 96),
        depths: Sequence[int] = (0, 2, 1),
        hidden: int = 192,
    ) -> None:
        super().__init__()
        self.in_chans, self.num_classes, self.num_features = in_chans, num_classes, widths[-1]
        layers: list[nn.Module] = [Glimpse(framed=per_cell)]
        for stage, (width, depth) in enumerate(zip(widths, depths, strict=True)):
            inputs, kernel = (widths[stage - 1], 3) if stage else (CHANNELS, 2)
            layers.append(_convolution(inputs, width, kernel, stride=2))
            if stage < STAGES_WITH_CONTEXT:
                layers.append(RowsAndColumns(width))
            layers += [Residual(width) for _ in range(depth)]
        layers.append(PopOut(widths[-1]))
        if per_cell:
            cells = nn.AdaptiveAvgPool2d(round(num_classes**0.5))
            layers += [nn.Conv2d(widths[-1], 1, 1), cells, nn.Flatten()]
        elif num_classes:
            layers.append(WholeAnswer(widths[-1], hidden, num_classes))
        else:
            layers += [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
        self.fixed, self.trained = Retina(framed=per_cell), nn.Sequential(*layers)

    def forward(self, images: Tensor) -> Tensor:
        return self.trained(self.fixed(images))


@register_model
def vizbench_scrutiny(pretrained: bool = False, **arguments: Any) -> Scrutiny:
    return build_model_with_cfg(Scrutiny, "vizbench_scrutiny", pretrained, **arguments)
