"""A network small enough that many seeds are affordable on a CPU.

A plain convolutional network of this size stays at chance on two things that people do at a glance:
picking out a mark by its shade, and comparing whole rows. So it gets an input for each.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import torch
from timm.models import build_model_with_cfg, generate_default_cfgs, register_model
from torch import Tensor, nn

default_cfgs = generate_default_cfgs({"vizbench_small_cnn.untrained": {}})

MID_TONES = 4
TONE_GAIN = 12
"""A small mark must stand out in the first steps, or training settles on ignoring it."""
PROFILE_WIDTH = 32


def _halving(inputs: int, outputs: int, kernel: tuple[int, int]) -> nn.Module:
    padding = (kernel[0] // 2, kernel[1] // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, 2, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Patches(nn.Module):
    """Each patch's pixels, and how much of it is in each mid-tone. White is 0 and black −1."""

    def __init__(self, channels: int, width: int, patch: int) -> None:
        super().__init__()
        self.patch = patch
        self.pixels = nn.Conv2d(channels, width, patch, patch)
        self.tones = nn.Linear(MID_TONES, width, bias=False)

    def forward(self, images: Tensor) -> Tensor:
        height, width = images.shape[-2:]
        if height % self.patch or width % self.patch:  # or the last pixels would be skipped
            images = nn.functional.pad(images, (0, -width % self.patch, 0, -height % self.patch))
        tones = self.tones(self._tone_shares(_shades(images)[:, ::2, ::2]))
        return self.pixels(images).add_(tones.permute(0, 3, 1, 2)).relu_()

    def _tone_shares(self, shades: Tensor) -> Tensor:
        step = self.patch // 2
        centres = torch.arange(1, MID_TONES + 1, dtype=shades.dtype, device=shades.device)
        levels = shades.contiguous().mul(MID_TONES + 1)[:, :, None]
        distances = (levels + centres[:, None]).abs_().clamp_(max=1)
        # Slices and a product add up several times as fast as pooling does.
        by_row = reduce(torch.add, (distances[:, row::step] for row in range(step)))
        patches = torch.eye(shades.shape[2] // step, dtype=shades.dtype, device=shades.device)
        shares = 1 - by_row @ patches.repeat_interleave(step, 0) / step**2
        return TONE_GAIN * shares.transpose(2, 3)


def _shades(images: Tensor) -> Tensor:
    """Grey, or of a colour picture the green, which carries most of its lightness."""
    return images[:, images.shape[1] // 2]


class SmallCNN(nn.Module):
    """Convolutions over patches and over the row and column means, pooled into one hidden layer."""

    def __init__(
        self,
        in_chans: int = 3,
        num_classes: int = 1000,
        patch: int = 8,
        widths: Sequence[int] = (32, 64, 96, 128),
        hidden: int = 256,
    ) -> None:
        super().__init__()
        if patch < 2 or patch % 2:
            raise ValueError("patch must be even")
        self.in_chans, self.num_classes, self.num_features = in_chans, num_classes, widths[-1]
        halvings = [_halving(a, b, (3, 3)) for a, b in pairwise(widths)]
        self.features = nn.Sequential(Patches(in_chans, widths[0], patch), *halvings)
        if num_classes:
            self.profiles = nn.Sequential(
                _halving(2, PROFILE_WIDTH, (1, 5)),
                _halving(PROFILE_WIDTH, PROFILE_WIDTH, (1, 5)),
            )
            self.head = nn.Sequential(
                nn.Linear(2 * (widths[-1] + PROFILE_WIDTH), hidden, bias=False),
                nn.BatchNorm1d(hidden),
                nn.ReLU(inplace=True),
                nn.Linear(hidden, num_classes),
            )

    def forward_features(self, images: Tensor) -> Tensor:
        return self.features(images)

    def forward(self, images: Tensor) -> Tensor:
        features = self.forward_features(images)
        if not self.num_classes:
            return features.mean((2, 3))
        shades = _shades(images).contiguous()
        means = torch.stack([shades.sum(1), shades.sum(2)], 2) / shades.shape[1]
        maps = (features, self.profiles(means[:, None].permute(0, 3, 1, 2)))
        places = [one.flatten(2).transpose(1, 2) for one in maps]
        return self.head(torch.cat([p for one in places for p in (one.mean(1), one.amax(1))], 1))


@register_model
def vizbench_small_cnn(pretrained: bool = False, **arguments: Any) -> SmallCNN:
    return build_model_with_cfg(SmallCNN, "vizbench_small_cnn", pretrained, **arguments)
