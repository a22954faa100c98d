"""Grids of coloured shapes."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Grid
from vizbench.core.pixels import Pixels
from vizbench.core.technique import technique
from vizbench.techniques.palettes import Palette, colours_of

SHAPES = ("triangle", "circle", "square", "clover", "diamond")
PADDING_SHARE = 3 / 32
OVERSAMPLING = 8
LEGEND = "The image is a square grid of coloured shapes, one in each cell."


@technique(legend=LEGEND, draws=Grid)
def grid(stimuli: Grid, size: int, *, palette: Palette = "dark2") -> Pixels:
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
    colours = colours_of(palette)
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
