"""Nine charts of a correlation."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizbench.core.frames import DataTable
from vizbench.core.pixels import Pixels
from vizbench.core.technique import technique
from vizbench.experiments.studies import Condition, Experiment, Study
from vizbench.techniques.raster import Raster, on_circle

ROWS, MARGIN, EXTENT = 100, 20, 300
SIDE, BOTTOM = EXTENT + 2 * MARGIN, EXTENT + MARGIN
COLOURS = np.array([(0x8D, 0xA0, 0xCB), (0xFC, 0x8D, 0x62), (255, 255, 255)], np.uint8)
STEPS = MARGIN + np.arange(ROWS) * EXTENT / ROWS


def _shows(what: str) -> Any:
    legend = f"The image shows value and other for {ROWS} items as {what}."
    return technique(legend=legend, draws=DataTable)


def _shares(table: DataTable) -> NDArray:
    return np.array([table["value"], table["other"]]) / 100


def _stacked(table: DataTable) -> NDArray:
    tops = _shares(table).cumsum(axis=0)
    return tops / tops.max()


def _paths(heights: NDArray) -> NDArray:
    return np.stack(np.broadcast_arrays(STEPS, BOTTOM - EXTENT * heights), axis=-1)


def _with_axes(raster: Raster) -> Pixels:
    raster.lines([np.array([(MARGIN, MARGIN), (MARGIN, BOTTOM), (BOTTOM, BOTTOM)]) + 0.5], 0)
    return raster.pixels


def _lines(heights: NDArray) -> Pixels:
    raster = Raster(SIDE, SIDE)
    raster.lines(_paths(heights)[::-1], COLOURS[1::-1])
    return _with_axes(raster)


@_shows("a scatterplot")
def scatterplot(table: DataTable) -> Pixels:
    raster, (x, y) = Raster(SIDE, SIDE), EXTENT * _shares(table)
    raster.rings(np.column_stack([MARGIN + x, BOTTOM - y]), -1, 1.5, 0, 1)
    return _with_axes(raster)


@_shows("parallel coordinates")
def parallel_coordinates(table: DataTable) -> Pixels:
    raster, heights = Raster(SIDE, SIDE), BOTTOM - EXTENT * _shares(table).T
    raster.lines(np.stack(np.broadcast_arrays([MARGIN, BOTTOM], heights), axis=-1), 0)
    raster.lines([[(x + 0.5, MARGIN), (x + 0.5, BOTTOM)] for x in (MARGIN, BOTTOM)], 0)
    return raster.pixels


@_shows("two lines")
def line(table: DataTable) -> Pixels:
    return _lines(_shares(table))


@_shows("two lines, with the items in order of value")
def ordered_line(table: DataTable) -> Pixels:
    shares = _shares(table)
    return _lines(shares[:, shares[0].argsort(kind="stable")])


@_shows("two stacked lines")
def stacked_line(table: DataTable) -> Pixels:
    return _lines(_stacked(table))


@_shows("two stacked areas")
def stacked_area(table: DataTable) -> Pixels:
    raster, base = Raster(SIDE, SIDE), [(STEPS[-1], BOTTOM), (STEPS[0], BOTTOM)]
    paths = _paths(_stacked(table))
    for path, colour in zip(paths[::-1], COLOURS[1::-1], strict=True):
        raster.polygons([np.vstack([path, base])], colour)
        raster.lines([path], colour)
    return _with_axes(raster)


@_shows("stacked bars")
def stacked_bar(table: DataTable) -> Pixels:
    raster, tops = Raster(SIDE, SIDE), (BOTTOM - EXTENT * _stacked(table)).repeat(EXTENT // ROWS, 1)
    rows = np.arange(BOTTOM)[:, None] + 0.5
    raster.pixels[:BOTTOM, MARGIN:BOTTOM] = COLOURS.take((rows < tops[:, None]).sum(axis=0), 0)
    return _with_axes(raster)


@_shows("a radar chart with two lines")
def radar_chart(table: DataTable) -> Pixels:
    raster, spokes = Raster(SIDE, SIDE), on_circle(np.arange(8) / 8)
    raster.lines(SIDE / 2 + EXTENT / 2 * spokes[:, None] * np.array([[0], [1]]), 190)
    corners = _shares(table)[..., None] * on_circle(np.arange(ROWS) / ROWS)
    raster.lines(SIDE / 2 + EXTENT / 2 * corners, COLOURS[:2], 2)
    return raster.pixels


@cache
def _rings_and_turns() -> tuple[NDArray, NDArray, NDArray]:
    """Which pixels lie on the donut, and the ring and the angle of each."""
    y, x = np.mgrid[:SIDE, :SIDE] + 0.5 - SIDE / 2
    rings = np.floor((np.hypot(x, y) / (EXTENT / 4) - 1) * ROWS).astype(np.intp)
    inside = np.flatnonzero((rings >= 0) & (rings < ROWS))
    return inside, rings.ravel()[inside], (np.arctan2(x, -y) / (2 * np.pi) % 1).ravel()[inside]


@_shows("a donut: each item is a thin ring, in which the two follow one another")
def donut_chart(table: DataTable) -> Pixels:
    (inside, rings, turns), pixels = _rings_and_turns(), Raster(SIDE, SIDE).pixels
    pixels.reshape(-1, 3)[inside] = COLOURS[(turns > _stacked(table)[:, rings]).sum(axis=0)]
    return pixels


study = Study(
    credit="Harrison, Yang, Franconeri and Chang, Ranking Visualizations of Correlation Using "
    "Weber's Law, InfoVis 2014. Means from the data in TuftsVALT/ranking-correlation.",
    redrawing="People chose the more correlated of two charts. The observer estimates the "
    "correlation of one, and its just-noticeable difference follows from those estimates.",
    conventional=["scatterplot"],
    ceiling=0.98,
    pooled=True,
    experiments=[
        Experiment(
            "positive",
            f"correlation:rows={ROWS},low=0.2,high=0.9,pixels={SIDE}",
            "log_jnd",
            {
                "scatterplot": Condition(scatterplot, -2.5841, 0.04702, 88),
                "ordered-line": Condition(ordered_line, -2.1002, 0.049801, 97),
                "parallel": Condition(parallel_coordinates, -1.6056, 0.04307, 89),
                "radar": Condition(radar_chart, -1.4832, 0.036112, 97),
                "line": Condition(line, -1.3705, 0.035433, 96),
                "stacked-line": Condition(stacked_line, -1.1733, 0.02896, 94),
                "stacked-area": Condition(stacked_area, -1.1069, 0.022283, 99),
                "stacked-bar": Condition(stacked_bar, -1.0609, 0.026869, 74),
                "donut": Condition(donut_chart, -1.0273, 0.024441, 97),
            },
            unordered=["stacked-line", "stacked-area", "stacked-bar", "donut"],
        ),
        Experiment(
            "negative",
            f"correlation:rows={ROWS},low=-0.9,high=-0.2,pixels={SIDE}",
            "log_jnd",
            {
                "scatterplot": Condition(scatterplot, -2.5306, 0.047101, 91),
                "parallel": Condition(parallel_coordinates, -2.4626, 0.051254, 92),
                "stacked-bar": Condition(stacked_bar, -2.1462, 0.042909, 83),
                "donut": Condition(donut_chart, -2.101, 0.046568, 94),
                "ordered-line": Condition(ordered_line, -1.9583, 0.054836, 100),
                "stacked-area": Condition(stacked_area, -1.9036, 0.045233, 93),
                "stacked-line": Condition(stacked_line, -1.7776, 0.047755, 105),
                "line": Condition(line, -1.0659, 0.024875, 104),
                "radar": Condition(radar_chart, -0.94632, 0.020007, 100),
            },
            unordered=["line", "radar"],
        ),
    ],
)
