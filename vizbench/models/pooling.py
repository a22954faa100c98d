"""Averaging feature maps over a grid of regions."""

import torch
from torch import Tensor


def pooled(maps: Tensor, side: int) -> Tensor:
    """As `adaptive_avg_pool2d`, which Apple's GPUs refuse unless the regions are all equal."""
    rows, columns = (_averaging(length, side, maps) for length in maps.shape[-2:])
    return rows @ maps @ columns.T


def _averaging(length: int, side: int, like: Tensor) -> Tensor:
    places, regions = (torch.arange(count, device=like.device) for count in (length, side))
    starts, ends = regions * length // side, ((regions + 1) * length + side - 1) // side
    inside = (places >= starts[:, None]) & (places < ends[:, None])
    return (inside / inside.sum(1, keepdim=True)).to(like.dtype)
