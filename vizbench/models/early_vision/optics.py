"""Taking the ruler away: a picture at a chance size and offset, with no blur.

Otherwise the borders of the retina's cells, and the shades that smooth an edge, would tell a
position to a fraction of a pixel.
"""

import torch
from torch import Tensor, nn

from vizbench.models.early_vision.chance import Draws

LARGEST_AREA = 384**2
"""In pixels. A larger picture is seen from further back."""
LEAST_SHRINKING, MOST_SHRINKING = 1.01, 1.13


def in_view(marks: Tensor, stride: int, framed: bool, chance: Draws) -> Tensor:
    """`marks` are pixels less the paper. The sides of the result are multiples of `stride`."""
    if (scale := (LARGEST_AREA / marks.shape[2:].numel()) ** 0.5) < 1:
        size = [round(side * scale) for side in marks.shape[2:]]
        marks = nn.functional.interpolate(marks, size, mode="bilinear", antialias=True)
    shrinking = LEAST_SHRINKING + (MOST_SHRINKING - LEAST_SHRINKING) * chance.uniform(1)
    for _ in range(2):
        middle = marks.shape[2] / 2
        borders = torch.arange(marks.shape[2] + -marks.shape[2] % stride + 1, device=marks.device)
        borders = borders + stride * (chance.uniform(1) - 0.5) - middle
        borders = borders * (1 if framed else shrinking) + middle
        marks = _rows_between(_crisp(marks, chance.uniform(1, 1, 1)), borders.floor().long()).mT
    return marks.contiguous()


def _crisp(marks: Tensor, threshold: Tensor) -> Tensor:
    """With a row of paper above and below, and each blend of two rows made one of the two."""
    marks = nn.functional.pad(marks, (0, 0, 1, 1)).contiguous()
    above, rows, below = marks[:, :, :-2], marks[:, :, 1:-1], marks[:, :, 2:]
    step = below - above
    share = (rows - above).div_(step).nan_to_num_(0, 0, 0)
    # In arithmetic, since on a CPU torch compares and chooses several times as slowly.
    is_blend = (share * (1 - share)).sign_().relu_()
    rows.addcmul_((share + threshold).floor_().sub_(share).mul_(is_blend), step)
    return marks


def _rows_between(marks: Tensor, borders: Tensor) -> Tensor:
    """A row for each pair of borders. Of two rows, the stronger ink stays, so no line is lost."""
    count, channels, height, width = marks.shape
    firsts = torch.arange(count * channels, device=marks.device).view(count, channels, 1) * height

    def rows(numbers: Tensor) -> Tensor:
        within = numbers.clamp(0, height - 1)[:, None] + firsts
        return marks.view(-1, width).index_select(0, within.flatten())

    one, other = rows(borders[:, :-1] + 1), rows(borders[:, 1:])
    lighter, darker = torch.maximum(one, other).relu_(), torch.minimum(one, other).clamp_(max=0)
    return lighter.add_(darker).view(count, channels, -1, width)
