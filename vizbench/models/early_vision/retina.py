"""From a picture to the maps of all that can be seen in it."""

import math

import torch
from torch import Tensor, nn

from vizbench.models.early_vision.attention import fixations, salience
from vizbench.models.early_vision.chance import Chance
from vizbench.models.early_vision.colour import JUST_NOTICEABLE, contrast
from vizbench.models.early_vision.filters import block_range, counts, halved
from vizbench.models.early_vision.optics import in_view
from vizbench.models.early_vision.tracing import traces

FIXATIONS = 2
STRIDE = 4
NEAR = 4
"""The distance from a fixation, in cells of 2 × 2 pixels, at which nearness has halved."""
GREY = 128 / 255
"""Stands for 0 in maps that have a sign."""
MAPS = {
    "ink": 4,
    "colour": 3,
    "solid": 1,
    "solid_tone": 1,
    "salience": 1,
    "nearness": FIXATIONS,
    "traces": 2 * FIXATIONS + 2,
    "checksum": 1,
}
CHECKSUM_BYTES = 3
MISJUDGED_COLOUR, MISJUDGED_POINTS = 0.045, 17
"""A standard deviation in hundreds of ΔE, drawn at so many points along each axis of colour."""


class Retina(nn.Module):
    """Bytes, a map for each of `MAPS` at a quarter of the picture's size.

    It has no weights, so training computes it once for each picture.

    Args:
        framed: Whether to keep the picture's frame in place, as an answer that names a cell needs.
    """

    def __init__(self, framed: bool = False) -> None:
        super().__init__()
        self.framed, self.chance = framed, Chance(seed=1, length=2**8)

    @torch.no_grad()
    def forward(self, images: Tensor) -> Tensor:
        """`images` are grey or RGB, with white at 0 and black at −1."""
        with torch.autocast(images.device.type, enabled=False):
            pixels = (images.float().contiguous() + 1).clamp_(0, 1)
            chance = self.chance(checksums := _checksums(pixels))
            paper = _paper(pixels)
            marks = in_view(pixels.sub_(paper), STRIDE, self.framed, chance)
            misjudged = MISJUDGED_COLOUR * chance.normal(3, MISJUDGED_POINTS)[:, : pixels.shape[1]]
            maps = torch.cat(_maps(marks, paper, misjudged), 1).clamp_(0, 1).mul_(255).round_()
        stored = nn.functional.pad(maps.byte(), (0, 0, 0, 0, 0, 1))
        stored[:, -1, 0, :CHECKSUM_BYTES] = (checksums[:, None] >> _byte_shifts(stored)) & 255
        return stored


def checksums_in(maps: Tensor) -> Tensor:
    """Those of the pictures that the retina made these maps of."""
    return (maps[:, -1, 0, :CHECKSUM_BYTES].long() << _byte_shifts(maps)).sum(1)


def _byte_shifts(maps: Tensor) -> Tensor:
    return 8 * torch.arange(CHECKSUM_BYTES, device=maps.device)


def _checksums(pixels: Tensor) -> Tensor:
    """Of whole numbers, so that they are the same on every device."""
    levels = (pixels[:, pixels.shape[1] // 2] * 255).round_()
    lines = torch.cat([levels.sum(1), levels.sum(2)], 1).long()
    weights = torch.arange(1, lines.shape[1] + 1, device=lines.device) ** 3 * 7919 % 65521
    return (lines * weights).sum(1) % 16_777_213


def _paper(pixels: Tensor) -> Tensor:
    """The commonest level of each channel."""
    levels = (pixels[..., ::3, ::3] * 255).round_().flatten(2)
    return counts(levels.long(), torch.ones_like(levels), 256).argmax(2)[..., None, None] / 255


def _maps(marks: Tensor, paper: Tensor, misjudged: Tensor) -> list[Tensor]:
    """`marks` are the pixels less the paper."""
    colour = contrast(halved(marks).add_(paper), misjudged)
    ink = colour.square().sum(1).sqrt_()
    fine_ink = marks.abs().mean(1).sub_(JUST_NOTICEABLE / 100).relu_()
    # A cell is solid if it is clearly inked, and evenly: not on a thin line or a mark's rim.
    unevenness = block_range(marks).amax(1).sub_(JUST_NOTICEABLE / 100).relu_().div_(ink + 0.01)
    solid = (1 - 3 * unevenness).relu_().mul_((ink * 10).clamp_(max=1))
    salient = salience(colour, solid)
    at = fixations(salient, colour, FIXATIONS)
    ys, xs = (torch.arange(n, device=ink.device) + 0.5 for n in ink.shape[1:])
    across, down = (xs - at[..., :1])[:, :, None], (ys - at[..., 1:])[..., None]
    distances = (across**2 + down**2).sqrt_()
    angles = (down / (across + 1e-6)).atan_().add_((across < -1e-6) * math.pi)
    traced = traces(fine_ink, ink, solid, at, distances, angles)
    three_axes = nn.functional.pad(halved(colour), (0, 0, 0, 0, 0, 3 - colour.shape[1]))
    return [
        nn.functional.pixel_unshuffle(ink[:, None], 2),
        three_axes / 2 + GREY,
        halved(torch.stack([solid, solid * colour[:, 0].abs(), salient], 1)),
        NEAR / (NEAR + halved(distances)),
        halved(traced).flatten(1, 2),
        2
        * halved(
            (traced[:, 0] * traced[:, 1]).sqrt_().mul_(solid[:, None])
        ),  # the marks that both reach
    ]
