"""Text as masks. The font comes with vl-convert, so it is the same on every machine."""

import io
import re
from functools import lru_cache
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image

from vizbench.core.pixels import Pixels

LONGEST_TEXT = 60


@lru_cache(maxsize=4096)
def lettering(text: str, font: int, widest: int = 10_000, bold: bool = False) -> Pixels:
    """The ink of one line, as high as any other in this `font` size and cut short to `widest`."""
    text = re.sub(r"[\x00-\x20\ufffe\uffff]+", " ", text)[:LONGEST_TEXT]
    mask = _typeset(text, font, bold)
    kept = min(len(text), len(text) * widest // mask.shape[1] + 1)
    while mask.shape[1] > widest and kept > 1:
        kept -= 1
        mask = _typeset(text[:kept].rstrip() + "…", font, bold)
    return mask


def turned(mask: Pixels) -> Pixels:
    """The text running upwards."""
    return np.ascontiguousarray(mask.T[::-1])


def _typeset(text: str, font: int, bold: bool) -> Pixels:
    import vl_convert

    width, height = font * (len(text) + 1) * 5 // 4, round(1.2 * font)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
        f'<text x="1" y="{round(0.92 * font)}" font-family="Liberation Sans" font-size="{font}" '
        f'font-weight="{"bold" if bold else "normal"}">{escape(text)}</text></svg>'
    )
    ink = Image.open(io.BytesIO(vl_convert.svg_to_png(svg))).getchannel("A")
    left, _, right, _ = ink.getbbox() or (0, 0, 1, 0)
    return np.array(ink.crop((left, 0, right, height)))
