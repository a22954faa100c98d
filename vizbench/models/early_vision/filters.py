"""Small filters, written as sums of slices, which on a CPU beat torch's pooling severalfold."""

from collections.abc import Sequence

import torch
from torch import Tensor


def halved(maps: Tensor) -> Tensor:
    """The mean of each 2 × 2 block."""
    rows = maps[..., ::2, :] + maps[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]).mul_(0.25)


def block_range(maps: Tensor) -> Tensor:
    """The largest difference within each 2 × 2 block."""
    upper, lower = maps[..., ::2, :], maps[..., 1::2, :]
    high, low = torch.maximum(upper, lower), torch.minimum(upper, lower)
    highest = torch.maximum(high[..., ::2], high[..., 1::2])
    return highest.sub_(torch.minimum(low[..., ::2], low[..., 1::2]))


def spread(values: Tensor, dimensions: Sequence[int]) -> Tensor:
    """Each value plus half of its neighbours, along each of these dimensions in turn."""
    for dimension in dimensions:
        rest, total = values.shape[dimension] - 1, values.clone()
        total.narrow(dimension, 1, rest).add_(values.narrow(dimension, 0, rest), alpha=0.5)
        total.narrow(dimension, 0, rest).add_(values.narrow(dimension, 1, rest), alpha=0.5)
        values = total
    return values


def counts(bins: Tensor, weights: Tensor, n_bins: int) -> Tensor:
    """A histogram along the last dimension."""
    return weights.new_zeros(*bins.shape[:-1], n_bins).scatter_add_(-1, bins, weights)


def between_points(points: Tensor, *lengths: int) -> Tensor:
    """Linear interpolation of the last one or two dimensions, to these lengths."""

    def blends(n_points: int, length: int) -> Tensor:
        places = torch.linspace(0, n_points - 1, length, device=points.device)
        return (1 - (places[:, None] - torch.arange(n_points, device=points.device)).abs()).relu()

    if len(lengths) == 2:
        points = blends(points.shape[-2], lengths[0]) @ points
    return points @ blends(points.shape[-1], lengths[-1]).T
