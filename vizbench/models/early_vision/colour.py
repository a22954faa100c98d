"""Opponent colour against the background, without the differences that nobody would notice."""

import torch
from torch import Tensor, nn

from vizbench.models.early_vision.filters import between_points, counts

RGB_TO_XYZ = ((0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505))
ROOTS_TO_LAB = ((0.0, 116.0, 0.0), (500.0, -500.0, 0.0), (0.0, 200.0, -200.0))
FLARE = 0.002
"""Stray light. It does the work of CIELAB's straight segment near black."""
JUST_NOTICEABLE = 2
"""In ΔE, along each of the three axes."""
STEPS_PER_UNIT, STEPS = 2, 512
MID_GREY = 66
"""On the first axis here, which is L* + 16."""


def contrast(images: Tensor, misjudged: Tensor) -> Tensor:
    """CIELAB less the background's, in hundreds; for grey pictures, lightness alone.

    Lightness counts away from the background, so that ink is positive on light and dark paper.
    A shade that is too near a commoner one to be told from it is seen as that one.

    Args:
        images: sRGB or grey, from 0 to 1.
        misjudged: For each picture and axis, errors in hundreds at even steps along the axis.
            Every patch of one colour shares its error, so no area averages it away.
    """
    steps = _lab(images).mul_(STEPS_PER_UNIT).add_(STEPS / 2 + 0.5).clamp_(0, STEPS - 1).long()
    frequency = counts(steps, images.new_ones(()).expand(steps.shape), STEPS)
    reach = JUST_NOTICEABLE * STEPS_PER_UNIT
    commonest_near = nn.functional.max_pool1d(frequency, 2 * reach + 1, 1, reach, 1, False, True)[1]
    background = frequency.argmax(2, keepdim=True)
    seen = (commonest_near - background) / (100 * STEPS_PER_UNIT)
    seen += between_points(misjudged, STEPS).gather(2, commonest_near) * (5 * seen.abs()).clamp(
        max=1
    )
    seen[:, 0] *= torch.where(background[:, 0] > STEPS / 2 + MID_GREY * STEPS_PER_UNIT, -1, 1)
    return seen.gather(2, steps).view(images.shape)


def _lab(images: Tensor) -> Tensor:
    # Through logarithms, since torch's powers take four times as long.
    light = ((images.flatten(2) + 0.055) / 1.055).log_().mul_(2.4).exp_()
    if images.shape[1] == 3:
        to_xyz = light.new_tensor(RGB_TO_XYZ)
        light = to_xyz / to_xyz.sum(1, keepdim=True) @ light
    roots = light.add_(FLARE).log_().div_(3).exp_()
    return roots.new_tensor(ROOTS_TO_LAB) @ roots if images.shape[1] == 3 else roots.mul_(116)
