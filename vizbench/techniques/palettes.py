"""Colours by name or hex code: palettes for categories, and ramps for numbers."""

import re
from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor
from pydantic import AfterValidator

from vizbench.core.errors import VizbenchError

PALETTES = {
    # ColorBrewer, by Cynthia Brewer.
    "dark2": "1b9e77 d95f02 7570b3 e7298a 66a61e e6ab02 a6761d 666666",
    "set1": "e41a1c 377eb8 4daf4a 984ea3 ff7f00 ffff33 a65628 f781bf 999999",
    "set2": "66c2a5 fc8d62 8da0cb e78ac3 a6d854 ffd92f e5c494 b3b3b3",
    "pastel1": "fbb4ae b3cde3 ccebc5 decbe4 fed9a6 ffffcc e5d8bd fddaec f2f2f2",
    "paired": "a6cee3 1f78b4 b2df8a 33a02c fb9a99 e31a1c fdbf6f ff7f00 cab2d6 6a3d9a ffff99 b15928",
    "okabe-ito": "e69f00 56b4e9 009e73 f0e442 0072b2 d55e00 cc79a7 000000",
    "tableau10": "4e79a7 f28e2b e15759 76b7b2 59a14f edc948 b07aa1 ff9da7 9c755f bab0ac",
    "tableau20": "4c78a8 9ecae9 f58518 ffbf79 54a24b 88d27a b79a20 f2cf5b 439894 83bcb6 e45756 "
    "ff9d98 79706e bab0ac d67195 fcbfd2 b279a2 d6a5c9 9e765f d8b5a5",
}
RAMPS = {
    "blues": "c6dbef 9ecae1 6baed6 4292c6 2171b5 08519c 08306b",
    "greys": "d9d9d9 969696 525252 000000",
    "yellow-green-blue": "edf8b1 c7e9b4 7fcdbb 41b6c4 1d91c0 225ea8 253494",
    # By Nathaniel Smith and Stéfan van der Walt.
    "viridis": "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725",
    "rainbow": "0000ff 00ffff 00ff00 ffff00 ff0000",
}


@lru_cache(maxsize=64)
def colours_of(palette: str) -> NDArray[np.uint8]:
    """A row of red, green and blue for each colour of a named palette, or of a list of colours."""
    listed = (PALETTES | RAMPS).get(palette.lower(), palette)
    words = re.split(r"[\s,;+/-]+", listed.replace("#", " ").strip())
    codes = ["#" + word if re.fullmatch(r"([0-9a-fA-F]{3}){1,2}", word) else word for word in words]
    try:
        return np.array([ImageColor.getrgb(code)[:3] for code in codes], np.uint8)
    except ValueError:
        names = ", ".join([*PALETTES, *RAMPS])
        raise ValueError(f"Give one of {names}, or hex colours as 1b9e77-d95f02-...") from None


def _checked_palette(palette: str) -> str:
    colours_of(palette)
    return palette.lower()


def _checked_colour(colour: str) -> str:
    try:
        (_,) = colours_of(colour)
    except ValueError:
        raise ValueError("Give one colour, such as red or 1b9e77") from None
    return colour.lower()


Palette = Annotated[str, AfterValidator(_checked_palette)]
Colour = Annotated[str, AfterValidator(_checked_colour)]


def category_colours(palette: str | None, count: int) -> NDArray[np.uint8]:
    palette = palette or ("tableau10" if count <= 10 else "tableau20")
    if palette in RAMPS:
        return ramp_colours(palette, np.linspace(0, 1, count))
    if count > len(colours := colours_of(palette)):
        raise VizbenchError(
            f"there are {count} categories, and the palette has {len(colours)} colours. Give a "
            "longer palette or a ramp such as viridis, or show the categories in another way."
        )
    return colours[:count]


def ramp_colours(palette: str | None, shares: NDArray[np.float64]) -> NDArray[np.uint8]:
    """The colours at these places, from 0 to 1, between the palette's first and last."""
    stops = colours_of(palette or "blues").astype(np.float64)
    places = shares.clip(0, 1) * (len(stops) - 1)
    below = places.astype(np.intp)
    steps = stops[np.minimum(below + 1, len(stops) - 1)] - stops[below]
    return (stops[below] + steps * (places - below)[:, None] + 0.5).astype(np.uint8)
