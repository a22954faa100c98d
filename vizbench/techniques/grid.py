"""Grids of coloured shapes."""

import re
from functools import lru_cache
from typing import Annotated

import numpy as np
from PIL import Image, ImageDraw
from pydantic import AfterValidator

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Grid
from vizbench.core.pixels import Pixels
from vizbench.core.technique import technique

PALETTES = {
    # ColorBrewer, by Cynthia Brewer.
    "dark2": "1b9e77 d95f02 7570b3 e7298a 66a61e e6ab02 a6761d",
    "set1": "e41a1c 377eb8 4daf4a 984ea3 ff7f00 ffff33 a65628",
    "set2": "66c2a5 fc8d62 8da0cb e78ac3 a6d854 ffd92f e5c494",
    "pastel1": "fbb4ae b3cde3 ccebc5 decbe4 fed9a6 ffffcc e5d8bd",
    "okabe-ito": "e69f00 56b4e9 009e73 f0e442 0072b2 d55e00 cc79a7",
    "tableau10": "4e79a7 f28e2b e15759 76b7b2 59a14f edc948 b07aa1",
}
SHAPES = ("triangle", "circle", "square", "clover", "diamond")
PADDING_SHARE = 3 / 32
OVERSAMPLING = 8
LEGEND = "The image is a square grid of coloured shapes, one in each cell."


def _colours(palette: str) -> list[bytes]:
    codes = re.split(
        r"[\s,;+/-]+", PALETTES.get(palette.lower(), palette).replace("#", " ").strip()
    )
    if not all(re.fullmatch(r"[0-9a-fA-F]{6}", code) for code in codes):
        raise ValueError(f"Give one of {', '.join(PALETTES)}, or hex colours as 1b9e77-d95f02-...")
    return [bytes.fromhex(code) for code in codes]


def _checked(palette: str) -> str:
    _colours(palette)
    return palette.lower()


@technique(legend=LEGEND, draws=Grid)
def grid(
    stimuli: Grid, size: int, *, palette: Annotated[str, AfterValidator(_checked)] = "dark2"
) -> Pixels:
    """A coloured shape per cell."""
    side, cell = stimuli.side, size // stimuli.side
    tiles = _tiles(palette, cell)
    if stimuli.colors.max() >= len(tiles) or stimuli.shapes.max() >= len(SHAPES):
        raise VizbenchError(
            f"the grid needs {stimuli.colors.max() + 1} colours and {stimuli.shapes.max() + 1} "
            f"shapes, but there are {len(tiles)} and {len(SHAPES)}. Give a longer palette."
        )
    kinds = stimuli.colors.astype(np.intp) * len(SHAPES) + stimuli.shapes
    rows = kinds.reshape(side, 1, side) * cell + np.arange(cell)[:, None]
    image = tiles.reshape(-1, cell * 3).take(rows, axis=0).reshape(side * cell, side * cell, 3)
    if spare := size - side * cell:
        border = (spare // 2, spare - spare // 2)
        image = np.pad(image, (border, border, (0, 0)), constant_values=255)
    return image


@lru_cache(maxsize=16)
def _tiles(palette: str, cell: int) -> Pixels:
    """Every stimulus, indexed by colour and shape."""
    colours = np.array([list(colour) for colour in _colours(palette)], np.uint8)
    masks = np.array([_mask(shape, cell) for shape in SHAPES])
    return np.where(masks[None, ..., None], colours[:, None, None, None], np.uint8(255))


def _mask(shape: str, cell: int) -> np.ndarray:
    """Drawn large and reduced, which keeps small shapes symmetric."""
    padding = round(cell * PADDING_SHARE) * OVERSAMPLING
    low, high = padding, cell * OVERSAMPLING - padding - 1
    middle, leaf = (low + high) / 2, (high - low) * 0.23
    image = Image.new("L", (cell * OVERSAMPLING,) * 2)
    pen = ImageDraw.Draw(image)
    compass = [(middle, low), (high, middle), (middle, high), (low, middle)]
    match shape:
        case "triangle":
            pen.polygon([(middle, low), (high, high), (low, high)], 255)
        case "circle":
            pen.ellipse((low, low, high, high), 255)
        case "square":
            pen.rectangle((low, low, high, high), 255)
        case "diamond":
            pen.polygon(compass, 255)
        case "clover":
            centres = np.clip([*compass, (middle, middle)], low + leaf, high - leaf)
            for x, y in centres:
                pen.ellipse((x - leaf, y - leaf, x + leaf, y + leaf), 255)
    return np.asarray(image.reduce(OVERSAMPLING)) > 127
