"""Smooth lines, polygons and discs on RGB pixels, by arithmetic that every CPU does alike.

Coordinates are in pixels with y downwards, and the first pixel's centre is at (0.5, 0.5).
"""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from vizbench.core.pixels import Pixels

Points = NDArray[np.float64]
Colours = NDArray[np.uint8]
Cover = NDArray[np.float32]


class Raster:
    """White paper. Each method draws many shapes, with one colour and size or one for each."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.pixels: Pixels = np.full((height, width, 3), 255, np.uint8)
        self._cover = np.zeros((height, width + 2), np.float32)  # blank between shapes

    def lines(
        self, paths: ArrayLike, colour: ArrayLike, width: ArrayLike = 1.0, opacity: ArrayLike = 1.0
    ) -> None:
        """`paths` is lines × corners × 2. `width` may differ by corner, which tapers a line."""
        corners = np.array(paths, np.float64, order="C")
        count = len(corners)
        widths, opacities = _filled(width, corners.shape[:2]), _filled(opacity, (count,))
        _lines(self.pixels, self._cover, corners, _colours(colour, count), widths, opacities)

    def polygons(self, outlines: ArrayLike, colour: ArrayLike, opacity: ArrayLike = 1.0) -> None:
        """`outlines` is polygons × corners × 2."""
        corners = np.array(outlines, np.float64, order="C")
        colours, opacities = _colours(colour, len(corners)), _filled(opacity, (len(corners),))
        _polygons(self.pixels, self._cover, corners, colours, opacities)

    def rings(
        self, centres: Points, inner: ArrayLike, outer: ArrayLike, colour: ArrayLike, opacity: float
    ) -> None:
        """Rings between two radii. A negative inner radius gives a disc."""
        count = len(centres)
        radii = _filled(inner, (count,)), _filled(outer, (count,))
        places = np.array(centres, np.float64, order="C")
        _rings(self.pixels, places, *radii, _colours(colour, count), float(opacity))

    def box(self, left: float, top: float, right: float, bottom: float, colour: ArrayLike) -> None:
        self.polygons([[(left, top), (right, top), (right, bottom), (left, bottom)]], colour)

    def stamp(self, mask: Pixels, left: float, top: float, grey: int) -> None:
        _stamp(self.pixels, mask, round(left), round(top), grey)


def on_circle(turns: ArrayLike) -> Points:
    """Unit vectors, clockwise from twelve o'clock. Rounding hides how CPUs' sines differ."""
    angles = 2 * np.pi * np.asarray(turns, np.float64)
    return np.stack([np.sin(angles), -np.cos(angles)], axis=-1).round(7)


def _filled(values: ArrayLike, shape: tuple[int, ...]) -> Points:
    array = np.empty(shape)
    array[...] = values
    return array


def _colours(colour: ArrayLike, count: int) -> Colours:
    array = np.empty((count, 3), np.uint8)
    array[...] = colour
    return array


@njit(cache=True, inline="always")
def _blend(pixels: Pixels, row: int, column: int, colour: Colours, share: float) -> None:
    for channel in range(3):
        old = float(pixels[row, column, channel])
        pixels[row, column, channel] = int(old + (colour[channel] - old) * share + 0.5)


@njit(cache=True)
def _lines(
    pixels: Pixels, cover: Cover, paths: Points, colours: Colours, widths: Points, opacities: Points
) -> None:
    height, width = pixels.shape[:2]
    touched = np.empty((height * width, 2), np.int16)
    for line, path in enumerate(paths):
        # A line's pieces are gathered first, so that a translucent one is no darker at corners.
        n_touched = 0
        for at in range(len(path) - 1):
            x0, y0 = path[at, 0], path[at, 1]
            dx, dy = path[at + 1, 0] - x0, path[at + 1, 1] - y0
            half, widening = widths[line, at] / 2, (widths[line, at + 1] - widths[line, at]) / 2
            reach = max(half, half + widening) + 0.5
            per_length = 1 / (dx * dx + dy * dy + 1e-12)
            top, bottom = min(y0, y0 + dy) - reach, max(y0, y0 + dy) + reach
            for row in range(max(int(top), 0), min(int(bottom) + 1, height)):
                y = row + 0.5 - y0
                first, last = 0.0, dx
                if abs(dy) > 1e-9:
                    first = dx * min(max((y - reach) / dy, 0.0), 1.0)
                    last = dx * min(max((y + reach) / dy, 0.0), 1.0)
                left, right = x0 + min(first, last) - reach, x0 + max(first, last) + reach
                for column in range(max(int(left), 0), min(int(right) + 1, width)):
                    x = column + 0.5 - x0
                    along = min(max((x * dx + y * dy) * per_length, 0.0), 1.0)
                    across_x, across_y = x - along * dx, y - along * dy
                    away = np.sqrt(across_x * across_x + across_y * across_y)
                    edge = half + along * widening
                    share = min(away + 0.5, edge) - max(away - 0.5, -edge)
                    if share > cover[row, column] + 1e-4:
                        if not cover[row, column]:
                            touched[n_touched, 0], touched[n_touched, 1] = row, column
                            n_touched += 1
                        cover[row, column] = share
        colour = colours[line]
        for at in range(n_touched):
            row, column = touched[at, 0], touched[at, 1]
            _blend(pixels, row, column, colour, cover[row, column] * opacities[line])
            cover[row, column] = 0


@njit(cache=True)
def _polygons(
    pixels: Pixels, cover: Cover, outlines: Points, colours: Colours, opacities: Points
) -> None:
    """Each side leaves the change in covered area where it passes, and a row's sums are exact."""
    height, width = pixels.shape[:2]
    for number, outline in enumerate(outlines):
        top, bottom, left, right = height, 0, width, 0
        for at in range(len(outline)):
            x0, y0, x1, y1 = outline[at - 1, 0], outline[at - 1, 1], outline[at, 0], outline[at, 1]
            if y0 == y1:
                continue
            sign, slope = 1.0 if y1 > y0 else -1.0, (x1 - x0) / (y1 - y0)
            for row in range(max(int(min(y0, y1)), 0), min(int(max(y0, y1)) + 1, height)):
                upper, lower = max(min(y0, y1), row), min(max(y0, y1), row + 1)
                if lower <= upper:
                    continue
                a, b = x0 + (upper - y0) * slope, x0 + (lower - y0) * slope
                start, end = min(max(min(a, b), 0.0), width), min(max(max(a, b), 0.0), width)
                for column in range(int(start), int(end) + 1):
                    enters, leaves = max(start, column), min(end, column + 1)
                    part = (leaves - enters) / (end - start) if end > start else 1.0
                    rise, passed = sign * (lower - upper) * part, (enters + leaves) / 2 - column
                    cover[row, column] += rise * (1 - passed)
                    cover[row, column + 1] += rise * passed
                top, bottom = min(top, row), max(bottom, row + 1)
                left, right = min(left, int(start)), max(right, int(end) + 2)
        colour = colours[number]
        for row in range(top, bottom):
            covered = 0.0
            for column in range(left, right):
                covered += cover[row, column]
                cover[row, column] = 0
                if column < width and abs(covered) > 1e-3:
                    _blend(pixels, row, column, colour, min(abs(covered), 1.0) * opacities[number])


@njit(cache=True)
def _rings(
    pixels: Pixels, centres: Points, inner: Points, outer: Points, colours: Colours, opacity: float
) -> None:
    height, width = pixels.shape[:2]
    for at in range(len(centres)):
        x, y, reach, colour = centres[at, 0], centres[at, 1], outer[at] + 0.5, colours[at]
        for row in range(max(int(y - reach), 0), min(int(y + reach) + 1, height)):
            for column in range(max(int(x - reach), 0), min(int(x + reach) + 1, width)):
                dx, dy = column + 0.5 - x, row + 0.5 - y
                away = np.sqrt(dx * dx + dy * dy)
                share = min(away + 0.5, outer[at]) - max(away - 0.5, inner[at])
                if share > 0:
                    _blend(pixels, row, column, colour, share * opacity)


@njit(cache=True)
def _stamp(pixels: Pixels, mask: Pixels, left: int, top: int, grey: int) -> None:
    colour = np.full(3, grey, np.uint8)
    for row in range(max(top, 0), min(top + mask.shape[0], pixels.shape[0])):
        for column in range(max(left, 0), min(left + mask.shape[1], pixels.shape[1])):
            ink = mask[row - top, column - left]
            if ink:
                _blend(pixels, row, column, colour, ink / 255)
