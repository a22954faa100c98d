"""Radar charts, pies, donuts, and Skau and Kosara's pies that keep only one cue."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from vizbench.core.canvas import Canvas
from vizbench.core.errors import VizbenchError
from vizbench.core.frames import DataTable, is_frame
from vizbench.core.instances import Record
from vizbench.core.specs import Options
from vizbench.core.streams import bits_from, uniform
from vizbench.core.technique import technique
from vizbench.techniques import charts
from vizbench.techniques.axes import GRID_GREY
from vizbench.techniques.bars_and_lines import LINE_WIDTH, curve_colours
from vizbench.techniques.chart import TAGGED, Chart, Length, spoken, table_chart
from vizbench.techniques.raster import Points, on_circle
from vizbench.techniques.series import SeriesBy, series_legend, series_of

MOST_SPOKES = 24
CORNERS_PER_TURN = 180
ARC_HOLE, DONUT_HOLE = 29 / 30, 0.5
ARROW_GREY = 150
FORMS = {
    "slices": "a {kind} chart of {value}, with a slice for each part",
    "arc": "a thin ring, in which each part of {value} is an arc",
    "angle": "two lines from the centre of a {kind} chart; the arrows point into the marked part",
    "area": "a disc whose area is the total {value}, with the marked part cut off by a chord",
}

Form = Literal["slices", "arc", "angle", "area"]
Hole = Annotated[float, Field(ge=0, lt=1)]
Rotation = Annotated[float, Field(ge=-360, le=360)] | Literal["random"]


@table_chart(lambda options: series_legend(options, "radar chart") + TAGGED)
def radar(
    chart: Chart,
    *,
    series: SeriesBy = "category",
    x: str | None = None,
    sort: bool = False,
    width: Length | None = None,
    filled: bool = False,
) -> None:
    """A closed line per series around a centre, with a spoke per row."""
    found = series_of(chart, series, x, sort)
    scale, names = found.scale(found.heights, stacked=False, zero=True), found.places.names
    labels = [chart.text(name, 4 * chart.font) for name in names if name]
    labels *= chart.axes == "full" and len(labels) <= MOST_SPOKES
    centre, radius = _circle(chart, None)
    radius -= max((mask.shape[1] for mask in labels), default=0)
    spokes, ticks = on_circle(np.arange(len(names)) / len(names)), scale.ticks(4)
    if chart.axes != "none":
        rings = radius * np.array([1, *(share for share, _ in ticks if chart.axes != "lines")])
        half = max(chart.unit, 1) / 2
        chart.raster.rings(
            np.tile(centre, (len(rings), 1)), rings - half, rings + half, GRID_GREY, 1
        )
        if len(names) <= MOST_SPOKES:
            chart.raster.lines([[centre, centre + radius * s] for s in spokes], GRID_GREY, 2 * half)
    corners = centre + radius * scale.shares(found.heights)[..., None] * spokes
    for path, colour in zip(corners, curve_colours(chart, found), strict=True):
        path = path[np.isfinite(path[:, 0])]
        if filled:
            chart.raster.polygons([path], colour, 0.3)
        chart.raster.lines([[*path, path[0]]], colour, width or LINE_WIDTH * chart.unit)
    for mask, (across, down) in zip(labels, spokes.tolist(), strict=False):
        left, top = centre + (radius + chart.gap) * np.array([across, down])
        chart.write(mask, left, top, (1 - across) / 2, (1 - down) / 2)
    for share, label in ticks[1:] * (chart.axes == "full"):
        chart.write(chart.text(label), centre[0] + 2, centre[1] - share * radius, 0, 0)
    chart.tag(corners[found.of_row])


def _pie_legend(options: Options) -> str:
    value = spoken(options, "value")
    if options["series"] == "columns":
        return (
            f"The image shows two rings, {value} outside and {spoken(options, 'other')} inside, "
            "each with a segment for every item in the same order."
        )
    kind = "donut" if options["hole"] else "pie"
    shown = FORMS[options["form"]].format(kind=kind, value=value)
    coloured = " A marked part is coloured, and the rest is grey." * (not options["palette"])
    return f"The image shows {shown}.{coloured if options['category'] == 'none' else TAGGED}"


@table_chart(_pie_legend)
def _pie(
    chart: Chart,
    rng: np.random.Generator,
    *,
    form: Form = "slices",
    hole: Hole = 0.0,
    radius: Length | None = None,
    rotation: Rotation = 0.0,
    sort: bool = False,
    series: SeriesBy = "category",
) -> None:
    """A slice per row, or only the marked part's arc, angle or area."""
    start = uniform(bits_from(rng)) if rotation == "random" else rotation / 360
    if series == "columns":
        found = series_of(chart, series, "none", sort)
        centre, outer = _circle(chart, radius)
        radii = outer * np.linspace(1, hole, len(found.heights) + 1)
        for ring, (values, colours) in enumerate(zip(found.heights, found.colours, strict=True)):
            inner = radii[ring + 1] + chart.unit * (ring == 0)
            _slices(chart, centre, inner, radii[ring], _bounds(values, start), colours)
        return
    value = str(chart.roles["value"])
    chart.keep_complete_rows([value])
    if sort:
        chart.table = chart.table.take(np.argsort(-chart.table[value], kind="stable"))
    if form in ("angle", "area"):
        chart.roles["category"] = None
    bounds, colours = _bounds(chart.table[value], start), chart.row_colours()
    centre, outer = _circle(chart, radius)
    inner = outer * (ARC_HOLE if form == "arc" else hole)
    if form in ("slices", "arc"):
        _slices(chart, centre, inner, outer, bounds, colours)
        if chart.roles["category"] or len(chart.marks()) > 1:
            middles = on_circle((bounds[:-1] + bounds[1:]) / 2)
            chart.tag(centre + middles * max((inner + outer) / 2, 0.75 * outer))
        return
    if len(chart.marks()) != 1:
        raise VizbenchError(f"form={form} shows one marked part, and this table has no such part.")
    ((_, row),) = chart.marks()
    if form == "angle":
        _angle(chart, centre, inner, outer, bounds[row : row + 2], colours[row])
    else:
        _area(chart, centre, outer, bounds[row : row + 2], colours[[row, row - 1]])


def _pie_or_ratio_legend(options: Options) -> str:
    return _pie_legend(options) if options["value"] else charts.PIE


@technique(legend=_pie_or_ratio_legend)
def pie(instance: Any, canvas: Any, rng: np.random.Generator, **options: Any) -> Any:
    """A slice per row, or only the marked part's arc, angle or area. It also draws `ratio`."""
    if is_frame(instance):
        return _pie(instance, canvas, rng, **options)
    if not (isinstance(instance, dict) and "marked" in instance):
        raise VizbenchError("it draws tables and the charts of `ratio`. Choose another technique.")
    if options:
        raise VizbenchError(f"the option {min(options)} is for pies of a table. Drop it.")
    return charts.pie(Record(instance), Canvas.of(canvas).size)


pie.__signature__ = _pie.__signature__  # type: ignore[attr-defined]


@technique(legend=_pie_legend, draws=DataTable)
def donut(table: Any, canvas: Any, rng: np.random.Generator, **options: Any) -> Any:
    """A pie with a hole."""
    return _pie(table, canvas, rng, **{"hole": DONUT_HOLE} | options)


donut.__signature__ = _pie.__signature__.replace(  # type: ignore[attr-defined]
    parameters=[
        parameter.replace(default=DONUT_HOLE) if name == "hole" else parameter
        for name, parameter in _pie.__signature__.parameters.items()
    ]
)


def _circle(chart: Chart, radius: float | None) -> tuple[Points, float]:
    """The middle of the space that the legend leaves, and the radius that fits there."""
    right = chart.right + 2 * chart.gap
    centre = np.array([right / 2, chart.raster.height / 2])
    return centre, radius or float(centre.min() - 3 * chart.gap)


def _bounds(values: Points, start: float) -> Points:
    """Where each part starts and the last one ends, in turns."""
    if values.min() < 0 or not values.any():
        raise VizbenchError("the parts of a whole cannot be negative, or all be 0.")
    sums = np.concatenate([[0.0], values.cumsum()])
    return start + sums / sums[-1]


def _arc(first: float, last: float) -> Points:
    return on_circle(np.linspace(first, last, 2 + int(CORNERS_PER_TURN * (last - first))))


def _slices(
    chart: Chart, centre: Points, inner: float, outer: float, bounds: Points, colours: np.ndarray
) -> None:
    n_corners = 2 + int(CORNERS_PER_TURN * np.diff(bounds).max())
    arcs = on_circle(np.linspace(bounds[:-1], bounds[1:], n_corners, axis=1))
    chart.raster.polygons(centre + np.hstack([outer * arcs, inner * arcs[:, ::-1]]), colours)
    if len(colours) > 2 or (colours[0] == colours[-1]).all():
        borders = centre + np.array([inner, outer])[:, None] * arcs[:, :1]
        chart.raster.lines(borders, 255, chart.unit * (1 if len(colours) < 50 else 0.6))


def _angle(
    chart: Chart, centre: Points, inner: float, outer: float, bounds: Points, colour: np.ndarray
) -> None:
    rays, side = on_circle(bounds), 4 * chart.unit
    for ray, inwards in zip(rays, on_circle(bounds + np.array([0.25, -0.25])), strict=True):
        foot = centre + ray * (outer - side)
        arrow = [foot - side * ray, foot + side * ray, foot + 1.5 * side * inwards]
        chart.raster.polygons([arrow], ARROW_GREY)
    width = max(outer / 100, 1)
    chart.raster.lines(centre + np.array([inner, outer])[:, None] * rays[:, None], colour, width)


def _area(chart: Chart, centre: Points, radius: float, bounds: Points, colours: np.ndarray) -> None:
    low, high = 0.0, 1.0
    for _ in range(20):  # the arc, in turns, whose chord cuts off the part's share of the disc
        turns = (low + high) / 2
        too_little = turns - math.sin(math.tau * turns) / math.tau < bounds[1] - bounds[0]
        low, high = (turns, high) if too_little else (low, turns)
    middle = float(bounds.sum() / 2)
    chart.raster.rings(centre[None], -1, radius, colours[1], 1)
    chart.raster.polygons([centre + radius * _arc(middle - low / 2, middle + low / 2)], colours[0])
