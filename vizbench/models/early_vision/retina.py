"""From a picture to the maps of all that can be seen in it."""

import torch
from torch import Tensor, nn

from vizbench.models.early_vision.attention import fixations, salience
from vizbench.models.early_vision.colour import JUST_NOTICEABLE, contrast
from vizbench.models.early_vision.filters import block_range, halved
from vizbench.models.early_vision.tracing import traces

FIXATIONS = 2
STRIDE = 4
LARGEST_AREA = 384**2
"""In pixels. A larger picture is seen from further back."""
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
    "fingerprint": 1,
}
FINGERPRINT_BYTES = 3


class Retina(nn.Module):
    """Bytes, a map for each of `MAPS` at a quarter of the picture's size.

    It has neither weights nor chance, so training computes it once for each picture.
    """

    @torch.no_grad()
    def forward(self, images: Tensor) -> Tensor:
        """`images` are grey or RGB, with white at 0 and black at −1."""
        with torch.autocast(images.device.type, enabled=False):
            pixels = (images.float().contiguous() + 1).clamp_(0, 1)
            maps = torch.cat(_maps(_in_view(pixels)), 1).clamp_(0, 1).mul_(255).round_().byte()
        return torch.cat([maps, _fingerprint(pixels, maps[:, :1])], 1)


def _in_view(pixels: Tensor) -> Tensor:
    height, width = pixels.shape[2:]
    if (scale := (LARGEST_AREA / (height * width)) ** 0.5) < 1:
        height, width = round(height * scale), round(width * scale)
        pixels = nn.functional.interpolate(pixels, (height, width), mode="bilinear", antialias=True)
    if height % STRIDE or width % STRIDE:
        pixels = nn.functional.pad(pixels, (0, -width % STRIDE, 0, -height % STRIDE), "replicate")
    return pixels


def _maps(pixels: Tensor) -> list[Tensor]:
    cells = halved(pixels)
    colour = contrast(cells)
    ink = colour.square().sum(1).sqrt_()
    # A cell is solid if it is clearly inked, and evenly: not on a thin line or a mark's rim.
    unevenness = block_range(pixels).amax(1).sub_(JUST_NOTICEABLE / 100).relu_().div_(ink + 0.01)
    solid = (1 - 3 * unevenness).relu_().mul_((ink * 10).clamp_(max=1))
    salient = salience(colour, solid)
    at = fixations(salient, colour, FIXATIONS)
    ys, xs = (torch.arange(n, device=ink.device) + 0.5 for n in ink.shape[1:])
    offsets = torch.stack(torch.meshgrid(xs, ys, indexing="xy")) - at[..., None, None]
    traced = traces(_fine_ink(pixels, cells, ink), ink, solid, offsets, at)
    three_axes = nn.functional.pad(halved(colour), (0, 0, 0, 0, 0, 3 - colour.shape[1]))
    return [
        nn.functional.pixel_unshuffle(ink[:, None], 2),
        three_axes / 2 + GREY,
        halved(torch.stack([solid, solid * colour[:, 0].abs(), salient], 1)),
        NEAR / (NEAR + halved(offsets).square_().sum(2).sqrt_()),
        halved(traced).flatten(1, 2),
        2 * halved(traced.prod(1).sqrt_().mul_(solid[:, None])),  # the marks that both reach
    ]


def _fine_ink(pixels: Tensor, cells: Tensor, ink: Tensor) -> Tensor:
    """Each pixel's difference from the paper, if it can be noticed."""
    paper = cells.flatten(2).take_along_dim(ink.flatten(1).argmin(1)[:, None, None], 2)
    return (pixels - paper[..., None]).abs_().mean(1).sub_(JUST_NOTICEABLE / 100).relu_()


def _fingerprint(pixels: Tensor, like: Tensor) -> Tensor:
    """A map that starts with a checksum of the picture, which is exact on every device."""
    rows = (pixels[:, pixels.shape[1] // 2] * 255).round_().sum(2).long()
    weights = torch.arange(1, rows.shape[1] + 1, device=rows.device) ** 3 * 7919 % 65521
    checksum = (rows * weights).sum(1, keepdim=True) % 16_777_213
    fingerprint = torch.zeros_like(like)
    shifts = 8 * torch.arange(FINGERPRINT_BYTES, device=rows.device)
    fingerprint[:, 0, 0, :FINGERPRINT_BYTES] = (checksum >> shifts) & 255
    return fingerprint
