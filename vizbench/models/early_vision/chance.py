"""Noise that is new each time in training, and otherwise settled by the picture."""

import math

import numpy as np
import torch
from torch import Tensor, nn

STARTS = 2**20


class Draws:
    """Successive stretches of stored noise, from a start for each picture."""

    def __init__(self, noise: Tensor, starts: Tensor) -> None:
        self.noise, self.starts = noise, starts

    def normal(self, *shape: int) -> Tensor:
        length = math.prod(shape)
        drawn = self.noise.unfold(0, length, 1).index_select(0, self.starts)
        self.starts = self.starts + length
        return drawn.view(-1, *shape)

    def uniform(self, *shape: int) -> Tensor:
        return torch.special.ndtr(self.normal(*shape))


class Chance(nn.Module):
    """Up to `length` draws for each picture. Making them anew would take longer than using them."""

    noise: Tensor

    def __init__(self, seed: int, length: int) -> None:
        super().__init__()
        noise = np.random.RandomState(seed).standard_normal(STARTS + length)
        self.register_buffer("noise", torch.from_numpy(noise).float(), persistent=False)

    def forward(self, checksums: Tensor) -> Draws:
        starts = torch.randint_like(checksums, STARTS) if self.training else checksums % STARTS
        return Draws(self.noise, starts)
