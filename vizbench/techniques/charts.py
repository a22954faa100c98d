"""Cleveland and McGill's five bar arrangements, in their order, and a pie.

A chart is a record of two `marked` values and some `others`. All six techniques show all of its
values as white shapes with black outlines, with a dot on the marked two.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from vizbench.core.instances import Record
from vizbench.core.technique import technique
from vizbench.techniques.greys import EDGE, PAPER

AXIS_END = 100
OVERSAMPLING = 3
# As shares of the image's side.
MARGIN = 0.04
LINE = 1 / 256
DOT_RADIUS = 1.8 / 256
STACK_WIDTH = 0.22
GROUPED = "The image is a bar chart of two groups. Two bars are marked with a dot."
STACKED = "The image shows two stacked bars. Two segments are marked with a dot."
PIE = "The image is a pie chart. Two slices are marked with a dot."


class Part(NamedTuple):
    value: float
    marked: bool


Groups = tuple[Sequence[Part], Sequence[Part]]


@technique(legend=GROUPED, draws=Record)
def bars_adjacent(chart: Record, size: int) -> Image.Image:
    """Type 1: the marked bars stand side by side."""
    a, b, left, right = _parts(chart)
    return _grouped(([*left[:1], a, b, *left[1:-1]], [*left[-1:], *right]), size)


@technique(legend=STACKED, draws=Record)
def stacked_aligned(chart: Record, size: int) -> Image.Image:
    """Type 2: the marked segments are at the bottom of two stacks."""
    a, b, left, right = _parts(chart)
    return _stacked(([a, *left], [b, *right]), size)


@technique(legend=GROUPED, draws=Record)
def bars_separated(chart: Record, size: int) -> Image.Image:
    """Type 3: the marked bars stand in different groups."""
    return _grouped(_separated(chart), size)


@technique(legend=STACKED, draws=Record)
def stacked_unaligned(chart: Record, size: int) -> Image.Image:
    """Type 4: the marked segments are on top of two stacks."""
    a, b, left, right = _parts(chart)
    return _stacked(([*left, a], [*right, b]), size)


@technique(legend=STACKED, draws=Record)
def stacked_same_bar(chart: Record, size: int) -> Image.Image:
    """Type 5: the marked segments are the top two of one stack."""
    a, b, left, right = _parts(chart)
    return _stacked(([*left[:-1], a, b], [*left[-1:], *right]), size)


def pie(chart: Record, size: int) -> Image.Image:
    """The marked slices lie apart, and neither starts at twelve o'clock."""
    parts = [part for group in _separated(chart) for part in group]
    canvas, radius = _Canvas(size), 0.5 - MARGIN
    per_unit = math.tau / sum(part.value for part in parts)

    def point(angle: float, distance: float) -> tuple[float, float]:
        return 0.5 + distance * math.sin(angle), 0.5 + distance * math.cos(angle)

    canvas.circle((0.5, 0.5), radius, PAPER)
    start = 0.0
    for value, marked in parts:
        canvas.line((0.5, 0.5), point(start, radius))
        if marked:
            canvas.circle(point(start + value * per_unit / 2, 0.8 * radius), DOT_RADIUS, EDGE)
        start += value * per_unit
    return canvas.picture()


def _parts(chart: Record) -> tuple[Part, Part, list[Part], list[Part]]:
    """The two marked values, and the two halves of the others."""
    a, b = (Part(float(value), True) for value in chart.marked)
    others = [Part(float(value), False) for value in chart.others]
    return a, b, others[: len(others) // 2], others[len(others) // 2 :]


def _separated(chart: Record) -> Groups:
    a, b, left, right = _parts(chart)
    return [*left[:1], a, *left[1:]], [*right[:1], b, *right[1:]]


def _grouped(groups: Groups, size: int) -> Image.Image:
    canvas, unit = _axes(size, max(part.value for group in groups for part in group))
    width = (1 - 2 * MARGIN) / (sum(map(len, groups)) + 3)  # a gap around each group
    left = MARGIN
    for group in groups:
        for value, marked in group:
            left += width
            canvas.box(left, MARGIN, width, value * unit)
            if marked:  # near the base, where the dot's place says nothing of the height
                canvas.circle((left + width / 2, MARGIN + 2.4 * DOT_RADIUS), DOT_RADIUS, EDGE)
        left += width
    return canvas.picture()


def _stacked(groups: Groups, size: int) -> Image.Image:
    canvas, unit = _axes(size, max(sum(part.value for part in group) for group in groups))
    for centre, group in zip((0.3, 0.7), groups, strict=True):
        bottom = MARGIN
        for value, marked in group:
            canvas.box(centre - STACK_WIDTH / 2, bottom, STACK_WIDTH, value * unit)
            if marked:
                canvas.circle((centre, bottom + value * unit / 2), DOT_RADIUS, EDGE)
            bottom += value * unit
    return canvas.picture()


def _axes(size: int, tallest: float) -> tuple["_Canvas", float]:
    """Axes without ticks, and the length of one unit: the same in all five arrangements."""
    canvas = _Canvas(size)
    canvas.line((MARGIN, 1 - MARGIN), (MARGIN, MARGIN), (1 - MARGIN, MARGIN))
    return canvas, (1 - 2 * MARGIN) / max(AXIS_END, tallest)


class _Canvas:
    """The unit square, y upwards. It is drawn large and reduced, to place edges between pixels."""

    def __init__(self, size: int) -> None:
        self.side = size * OVERSAMPLING
        self.image = Image.new("L", (self.side, self.side), PAPER)
        self.pen = ImageDraw.Draw(self.image)
        self.stroke = max(round(LINE * self.side), OVERSAMPLING) | 1  # odd, to have a centre

    def _pixel(self, x: float, y: float) -> tuple[int, int]:
        return round(x * self.side), round((1 - y) * self.side)

    def line(self, *points: tuple[float, float]) -> None:
        self.pen.line([self._pixel(*point) for point in points], EDGE, self.stroke)

    def box(self, left: float, bottom: float, width: float, height: float) -> None:
        right, top = left + width, bottom + height
        self.line((left, bottom), (left, top), (right, top), (right, bottom))

    def circle(self, centre: tuple[float, float], radius: float, fill: int) -> None:
        (x, y), reach = self._pixel(*centre), round(radius * self.side)
        self.pen.ellipse((x - reach, y - reach, x + reach, y + reach), fill, EDGE, self.stroke)

    def picture(self) -> Image.Image:
        return self.image.reduce(OVERSAMPLING)
