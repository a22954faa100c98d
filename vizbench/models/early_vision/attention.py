"""What pops out of a picture, and where the eyes go because of it."""

import torch
from torch import Tensor

from vizbench.models.early_vision.filters import counts, spread

LIGHTNESS_BINS, HUE_BINS = 12, 8
"""In each unit of contrast."""
SMALLEST_MARK = 20
"""In cells. A colour that covers fewer pops out hardly more than one that covers these."""
SAME_COLOUR = 0.125
CENTRING_RADIUS, CENTRING_ROUNDS = 5, 3
INHIBITED_RADIUS = 4.5


def salience(contrast: Tensor, solid: Tensor) -> Tensor:
    """From 0 to 1: highest on solid marks of a colour that little else in the picture has."""
    shape = [2 * LIGHTNESS_BINS + 1, *[2 * HUE_BINS + 1] * (contrast.shape[1] - 1)]
    bins = torch.zeros_like(solid)
    for axis, n_bins in zip(contrast.unbind(1), shape, strict=True):
        bins = bins * n_bins + (axis.clamp(-1, 1) * (n_bins // 2) + n_bins / 2).floor_()
    bins = bins.flatten(1).long()
    areas = counts(bins, solid.flatten(1), torch.Size(shape).numel()).unflatten(1, shape)
    alike = spread(areas, range(1, areas.ndim)).flatten(1)
    rarity = (alike / SMALLEST_MARK + 1).rsqrt_()
    return rarity.gather(1, bins).view(solid.shape).mul_(solid)


def fixations(salience: Tensor, contrast: Tensor, count: int) -> Tensor:
    """The (x, y) of the most salient marks, in cells. The eyes do not return to a place."""
    height, width = salience.shape[1:]
    ys, xs = (torch.arange(n, device=salience.device) + 0.5 for n in (height, width))
    pull, places = spread(salience**2, (1, 1, 2, 2)), []
    for _ in range(count):
        peak = pull.flatten(1).argmax(1)
        colour = contrast.flatten(2).take_along_dim(peak[:, None, None], 2)[..., None]
        mark = (1 - (contrast - colour).abs_().sum(1) / SAME_COLOUR).relu_().mul_(salience)
        x, y = xs[peak % width, None], ys[peak // width, None]
        for _ in range(CENTRING_ROUNDS):
            sums = _window(ys, y) @ mark @ _window(xs, x).mT
            weight = sums[:, 0, :1].clamp(min=1e-9)
            x, y = sums[:, 0, 1:] / weight, sums[:, 1:, 0] / weight
        places.append(torch.cat([x, y], 1))
        pull *= (ys - y)[:, :, None] ** 2 + (xs - x)[:, None] ** 2 > INHIBITED_RADIUS**2
    return torch.stack(places, 1)


def _window(positions: Tensor, centre: Tensor) -> Tensor:
    """Weights around the centre, and those weights times the positions."""
    weights = (1 - ((positions - centre) / CENTRING_RADIUS) ** 2).clamp_(0, 0.5)
    return torch.stack([weights, weights * positions], 1)
