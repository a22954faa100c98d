"""Bar, line and area charts, plain and stacked."""

from dataclasses import replace

import numpy as np

from vizbench.techniques.axes import ONE_PANEL, draw_axes
from vizbench.techniques.chart import DIAGONALS, TAGGED, Chart, Length, Opacity, table_chart
from vizbench.techniques.palettes import category_colours
from vizbench.techniques.raster import Points
from vizbench.techniques.scales import Linear, Scale, is_continuous
from vizbench.techniques.series import Series, SeriesBy, series_legend, series_of

BAR_SHARE = 0.8
WIDEST_BAR = 0.3
LINE_WIDTH = 1.5


@table_chart(lambda options: series_legend(options, "bar chart") + TAGGED)
def bars(
    chart: Chart,
    *,
    stacked: bool = False,
    horizontal: bool = False,
    series: SeriesBy = "category",
    x: str | None = None,
    sort: bool = False,
) -> None:
    """A bar per row, side by side or stacked."""
    other = chart.roles["other"]
    dated = other and chart.table[other].dtype.kind == "M"
    if not (x or dated or stacked) and series == "category":
        x = "category"
    found = series_of(chart, series, x, sort)
    if stacked and len(found.heights) == 1 and found.xs is None:
        found = _as_one_stack(found)
    bottoms, tops = found.stack() if stacked else (np.zeros_like(found.heights), found.heights)
    scale = found.scale(tops, stacked, zero=True)
    if stacked and tops.shape[1] == 1 and tops.max() > 0:
        scale = replace(scale, high=float(tops.max()))  # the one stack is the whole
    present = np.isfinite(found.heights)
    abreast = np.ones_like(present, int) if stacked else present.sum(axis=0) + 0 * present
    rank = 0 * abreast if stacked else present.cumsum(axis=0) - 1
    n_places = tops.shape[1]
    width = min(BAR_SHARE / n_places / abreast.max(), WIDEST_BAR)
    starts = (np.arange(n_places) + 0.5) / n_places + (rank - abreast / 2) * width
    lows, highs = (scale.shares(ends).clip(0, 1) for ends in (bottoms, tops))
    panels = draw_axes(chart, *((scale, found.places) if horizontal else (found.places, scale)))

    def place(along: Points, up: Points) -> Points:
        return panels.place(up, 1 - along) if horizontal else panels.place(along, up)

    sides = np.stack([starts, starts, starts + width, starts + width], axis=-1)
    corners = place(sides, np.stack([lows, highs, highs, lows], axis=-1))
    chart.raster.polygons(corners[present], found.colours[present])
    if stacked and series == "category":  # neighbouring parts may have one colour
        chart.raster.lines(corners[:-1, :, 1:3][present[:-1]], 255, chart.unit)
    tips = place(starts + width / 2, (lows + highs) / 2 if stacked else highs)[found.of_row]
    outwards = np.array([(0.8, 0.0) if horizontal else (0.0, -0.8)])
    chart.tag(tips, toward=DIAGONALS if stacked else outwards)


def _as_one_stack(found: Series) -> Series:
    heights, colours = found.heights.T, found.colours.transpose(1, 0, 2)
    return replace(
        found, heights=heights, colours=colours, places=ONE_PANEL, of_row=found.of_row[::-1]
    )


@table_chart(lambda options: series_legend(options, "line chart") + TAGGED)
def lines(
    chart: Chart,
    *,
    stacked: bool = False,
    series: SeriesBy = "category",
    x: str | None = None,
    sort: bool = False,
    width: Length | None = None,
) -> None:
    """A line per category, or one for each of two columns."""
    _curves(chart, series_of(chart, series, x, sort), stacked, width or LINE_WIDTH * chart.unit, 0)


@table_chart(lambda options: series_legend(options, "filled area chart") + TAGGED)
def areas(
    chart: Chart,
    *,
    stacked: bool = False,
    series: SeriesBy = "category",
    x: str | None = None,
    sort: bool = False,
    opacity: Opacity | None = None,
) -> None:
    """The same lines, filled down to zero or to the series below."""
    found = series_of(chart, series, x, sort)
    overlapping = len(found.heights) > 1 and not stacked
    _curves(
        chart, found, stacked, chart.unit * overlapping, opacity or (0.45 if overlapping else 1)
    )


def _curves(chart: Chart, found: Series, stacked: bool, width: float, filling: float) -> None:
    bottoms, tops = found.stack() if stacked else (np.zeros_like(found.heights), found.heights)
    scale, n_places = found.scale(tops, stacked, zero=bool(filling)), tops.shape[1]
    along: Scale = found.places
    across = (np.arange(n_places) + 0.5) / n_places
    if found.xs is not None and is_continuous(found.xs):
        along = Linear.covering(along.title, found.xs, chart.ends.get(along.title), zero=False)
        across = along.shares(found.xs)
    panels = draw_axes(chart, along, scale)
    upper, lower = (panels.place(across, scale.shares(ends)) for ends in (tops, bottoms))
    for number, colour in enumerate(curve_colours(chart, found)):
        drawn = np.isfinite(tops[number])
        path = upper[number, drawn]
        if filling:
            outline = np.concatenate([path, lower[number, drawn][::-1]])
            chart.raster.polygons([outline], colour, filling)
        if len(path) == 1:
            chart.raster.rings(path, -1, 2 * chart.unit, colour, 1)
        elif width:
            chart.raster.lines([path], colour, width)
    chart.tag(upper[found.of_row])


def curve_colours(chart: Chart, found: Series) -> np.ndarray:
    """A colour for each series as a whole, whichever of its rows are marked."""
    return category_colours(chart.palette, len(found.heights))
