"""How far apart a drawing puts its two highlights, measured on the pictures alone.

Layouts put close nodes close together, so this distance answers many questions about two nodes
better than chance, with no edge read.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vizbench.core.pixels import Pixels

LARGEST_MARK = 0.02
"""As a share of the picture."""
USUAL = 0.75
"""The share of pictures in which a highlight's colour must make one patch or two."""


def highlight_colours(pictures: Sequence[Pixels]) -> list[int]:
    """The colours, as 0xRRGGBB, that usually fill one or two small patches and nothing else."""
    from scipy import ndimage

    votes: dict[int, int] = defaultdict(int)
    for pixels in pictures:
        codes = _codes(pixels)
        solid = (codes[:-1, :-1] == codes[1:, 1:]) & (codes[:-1, 1:] == codes[1:, :-1])
        colours, areas = np.unique(codes[:-1, :-1][solid], return_counts=True)
        for colour in colours[(areas > 1) & (areas < LARGEST_MARK * codes.size)][:256].tolist():
            # Widened, so that a line across a mark does not count it twice.
            patches = ndimage.binary_dilation(_patches(codes == colour), iterations=2)
            votes[colour] += ndimage.label(patches)[1] in (1, 2)
    return [colour for colour, count in votes.items() if count >= USUAL * len(pictures)]


def highlight_distance(pixels: Pixels, colours: Sequence[int]) -> float:
    """In pixels, between the centres of two like patches of these colours."""
    codes = _codes(pixels)
    patches = _patches(np.logical_or.reduce([codes == colour for colour in colours]))
    rows, columns = np.divmod(np.flatnonzero(patches), patches.shape[1])
    return 2 * float(np.sqrt(rows.var() + columns.var())) if len(rows) else 0.0


def _codes(pixels: Pixels) -> NDArray[np.uint32]:
    if pixels.ndim == 2:
        return pixels * np.uint32(0x010101)
    red, green, blue = np.moveaxis(pixels, 2, 0)
    return red * np.uint32(0x10000) + green * np.uint32(0x100) + blue


def _patches(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Where 2 × 2 pixels are all set, which leaves out the blended rims of lines."""
    return mask[:-1, :-1] & mask[1:, 1:] & mask[:-1, 1:] & mask[1:, :-1]
