"""How fine a picture's text and marks are, and whether a scale leaves them visible."""

import math

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from vizbench.core.canvas import PIXEL_RANGE
from vizbench.core.pictures import Picture
from vizbench.core.pixels import background_of

SMALLEST_TEXT = 6
THINNEST_MARK = 1
MILDEST_HARMFUL_SCALE = 2 / 3
"""Above this, a hairline is still a faint line."""
INK_CONTRAST = 48


class Detail(BaseModel):
    """A technique's pictures as it draws them, before any scaling. All is in pixels."""

    width: int
    height: int
    text: float | None
    """The smallest font size, where the kind of picture tells it."""
    marks: float | None
    """A quarter of the ink is in marks that are at most this thick."""

    @classmethod
    def of(cls, picture: Picture) -> "Detail":
        scale = min(1, PIXEL_RANGE[-1] / max(picture.width, picture.height))
        pixels = picture.drawn(scale)
        contrast = np.abs(pixels.astype(np.int16) - background_of(pixels))
        ink = np.atleast_3d(contrast).max(axis=2) > INK_CONTRAST
        thickness = np.minimum(_run_lengths(ink), _run_lengths(ink.T).T)[ink]
        return cls(
            width=math.ceil(picture.width),
            height=math.ceil(picture.height),
            text=picture.smallest_text(),
            marks=np.quantile(thickness, 0.25) / scale if ink.any() else None,
        )

    def lost_at(self, scale: float) -> list[str]:
        """What this scale makes too small to see."""
        lost = []
        if self.text and scale < 1 and self.text * scale < SMALLEST_TEXT:
            lost.append(f"its smallest text {self.text * scale:.1f} pixels high")
        if self.marks and scale < MILDEST_HARMFUL_SCALE and self.marks * scale < THINNEST_MARK:
            lost.append(f"its finer marks {self.marks * scale:.1f} pixels thick")
        return lost


def _run_lengths(ink: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each pixel, the length of the stretch of equal ones in its row."""
    starts = np.ones(ink.shape, bool)
    starts[:, 1:] = ink[:, 1:] != ink[:, :-1]
    runs = np.cumsum(starts)
    return np.bincount(runs)[runs].reshape(ink.shape)
