"""Axes around a chart's panel, or around a grid of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vizbench.core.errors import VizbenchError
from vizbench.core.pixels import Pixels
from vizbench.techniques.chart import Chart
from vizbench.techniques.lettering import lettering, turned
from vizbench.techniques.raster import Points
from vizbench.techniques.scales import Bands, Scale, Ticks

AXIS_GREY, GRID_GREY = 120, 228
ONE_PANEL = Bands("", ("",))
SMALLEST_NAMES = 0.6

Labelled = tuple[Ticks, list[Pixels]]


class Panels(NamedTuple):
    """Equal panels: the left edge of each column, and the bottom edge of each row."""

    lefts: Points
    bottoms: Points
    width: float
    height: float

    def place(
        self, x: ArrayLike, y: ArrayLike, row: ArrayLike = 0, column: ArrayLike = 0
    ) -> Points:
        """The pixels at these shares of a panel's width and height."""
        across = self.lefts[np.asarray(column)] + np.multiply(x, self.width)
        down = self.bottoms[np.asarray(row)] - np.multiply(y, self.height)
        return np.stack(np.broadcast_arrays(across, down), axis=-1)


def draw_axes(
    chart: Chart, x: Scale, y: Scale, rows: Bands = ONE_PANEL, columns: Bands = ONE_PANEL
) -> Panels:
    """Fill the chart's space with panels that share their scales. Bands of `y` run downwards."""
    labelled, gap, line = chart.axes == "full", chart.gap, 1.2 * chart.font
    n_rows, n_columns = len(rows.names), len(columns.names)
    widest = max(chart.raster.width / 5, 4 * chart.font)
    row_names = [chart.text(name, widest) for name in rows.names if rows.title]
    left, top = chart.left + gap, chart.top + line * bool(columns.title)
    right, bottom = chart.right - _widest(row_names, gap), chart.bottom - gap
    if labelled:
        left, bottom = left + line * bool(y.title), bottom - line * (1 + bool(x.title))
    y_ticks, y_masks = _stacked_ticks(chart, y, (bottom - top) / n_rows, widest)
    left += _widest(y_masks, gap) * labelled
    x_ticks, x_masks = _fitting_ticks(chart, x, (right - left) / n_columns, widest)
    if labelled and x_masks:
        bottom -= max(max(len(mask) for mask in x_masks) - line, 0)
    between = (3 * gap, min(2.5 * gap, (bottom - top) / n_rows / 4))
    panels = _panels(left, top, right, bottom, n_rows, n_columns, between)
    y_shares = [1 - share if isinstance(y, Bands) else share for share, _ in y_ticks]
    xs = (panels.lefts[:, None] + np.array([s for s, _ in x_ticks]) * panels.width).tolist()
    ys = (panels.bottoms[:, None] - np.array(y_shares) * panels.height).tolist()
    _rule(chart, panels, xs, ys, not isinstance(x, Bands), not isinstance(y, Bands))
    for mask, base in zip(row_names, panels.bottoms.tolist(), strict=False):
        chart.write(mask, right + gap, base - panels.height / 2, 0)
    for name, start in zip(columns.names, panels.lefts.tolist(), strict=True):
        if columns.title:
            chart.write(chart.text(name, panels.width), start + panels.width / 2, top - gap, 0.5, 1)
    if labelled:
        for across in xs:
            for mask, place, (share, _) in zip(x_masks, across, x_ticks, strict=True):
                at_a_seam = n_columns > 1 and share in (0, 1)
                chart.write(mask, place, bottom + gap + 1, share if at_a_seam else 0.5, 0)
        for down in ys:
            for mask, place in zip(y_masks, down, strict=True):
                chart.write(mask, left - 1.5 * gap, place, 1)
        x_title, y_title = (
            chart.text(s.title, min(right - left, bottom - top), True) for s in (x, y)
        )
        chart.write(x_title, (left + right) / 2, chart.bottom + 2, 0.5, 1)
        chart.write(turned(y_title), chart.left - 2, (top + bottom) / 2, 0)
    return panels


def _widest(masks: list[Pixels], gap: float) -> float:
    return max((mask.shape[1] + gap for mask in masks), default=0)


def _stacked_ticks(chart: Chart, scale: Scale, room: float, widest: float) -> Labelled:
    """Ticks whose labels stand one above another. Names are set smaller before any is left out."""
    font = chart.font
    if isinstance(scale, Bands):
        n_names = max(len(set(scale.names)), 1)
        font = max(min(font, int(room / n_names)), round(SMALLEST_NAMES * font), 4)
    ticks = scale.ticks(int(room / (font if isinstance(scale, Bands) else 2.2 * font)))
    return ticks, [lettering(label, font, int(widest)) for _, label in ticks]


def _fitting_ticks(chart: Chart, scale: Scale, room: float, widest: float) -> Labelled:
    """As many ticks as can be labelled side by side. Names that do not fit are turned upright."""
    named = isinstance(scale, Bands) and not scale.names[0].lstrip("-")[:1].isdigit()
    most = int(room if named else room / (2.5 * chart.font))
    while True:
        ticks = scale.ticks(most)
        masks = [chart.text(label, widest) for _, label in ticks]
        pitch = room * min(np.diff([share for share, _ in ticks]), default=1)
        if _widest(masks, chart.gap) <= pitch or most <= 2:
            return ticks, masks
        if named:
            ticks, masks = _stacked_ticks(chart, scale, room, widest)
            return ticks, [turned(mask) for mask in masks]
        most = min(most, len(ticks)) - 1


def _panels(
    left: float,
    top: float,
    right: float,
    bottom: float,
    n_rows: int,
    n_columns: int,
    between: tuple[float, float],
) -> Panels:
    across, down = (right - left + between[0]) / n_columns, (bottom - top + between[1]) / n_rows
    width, height = int(across - between[0]), int(down - between[1])
    if min(width, height) < 2:
        raise VizbenchError(
            f"{n_rows} × {n_columns} panels with their labels do not fit the picture. Add "
            ":pixels=WIDTHxHEIGHT to the task's name, or use fewer panels or axes=none."
        )
    lefts = np.floor(left + across * np.arange(n_columns)) + 0.5
    bottoms = np.floor(bottom - down * np.arange(n_rows)[::-1]) + 0.5
    return Panels(lefts, bottoms, width, height)


def _rule(
    chart: Chart, panels: Panels, xs: list[list[float]], ys: list[list[float]], *gridded: bool
) -> None:
    """The grid, the axis lines and the ticks, on whole pixels so that they are sharp."""
    pixels, tick = chart.raster.pixels, max(round(chart.gap), 1)
    thick = max(round(chart.unit), 1)
    for base, down in zip(panels.bottoms.astype(int).tolist(), ys, strict=True):
        for start, across in zip(panels.lefts.astype(int).tolist(), xs, strict=True):
            top, end = base - int(panels.height), start + int(panels.width) + 1
            if chart.axes == "full":
                for x in map(int, across * gridded[0]):
                    pixels[top:base, x : x + thick] = GRID_GREY
                for y in map(int, down * gridded[1]):
                    pixels[y : y + thick, start:end] = GRID_GREY
            if chart.axes in ("full", "ticks"):
                for x in map(int, across):
                    pixels[base : base + tick, x : x + thick] = AXIS_GREY
                for y in map(int, down):
                    pixels[y : y + thick, max(start - tick + 1, 0) : start] = AXIS_GREY
            if chart.axes != "none":
                pixels[top : base + 1, start : start + thick] = AXIS_GREY
                pixels[base : base + thick, start:end] = AXIS_GREY
