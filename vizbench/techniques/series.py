"""A table as series over shared places, which bars, lines, areas, radars and rings draw."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError
from vizbench.core.frames import occurrences
from vizbench.core.specs import Options
from vizbench.techniques.chart import Chart, spoken
from vizbench.techniques.palettes import category_colours
from vizbench.techniques.raster import Points
from vizbench.techniques.scales import Bands, Ends, Linear, sortable, texts_of

SeriesBy = Literal["category", "columns"]


@dataclass
class Series:
    heights: Points
    """Series × places, with NaN where a series has nothing."""
    colours: NDArray[np.uint8]
    """Series × places × 3."""
    places: Bands
    xs: NDArray | None
    """Each place's value of the column `x`, if there is one."""
    of_row: tuple[NDArray[np.intp], NDArray[np.intp]]
    """Each row's series and place."""
    title: str
    ends: Ends | None

    def stack(self) -> tuple[Points, Points]:
        """The bottoms and tops of the series, each standing on those before it."""
        if (self.heights < 0).any():
            raise VizbenchError("negative values cannot be stacked. Drop stacked=true.")
        parts = np.nan_to_num(self.heights)
        tops = parts.cumsum(axis=0)
        return tops - parts, tops

    def scale(self, tops: Points, stacked: bool, zero: bool) -> Linear:
        ends = self.ends
        if stacked and ends:
            # Many parts seldom all reach the top of their range, so their axis follows the data.
            ends = (0, len(tops) * ends[1]) if len(tops) <= 2 and tops.shape[1] > 1 else None
        return Linear.covering(self.title, tops[np.isfinite(tops)], ends, zero or stacked)


def series_of(chart: Chart, by: SeriesBy, x: str | None, sort: bool) -> Series:
    """Also draws the legend. Without `x`, a series' rows follow one another, or its dates do."""
    value, other, category = (chart.roles[role] for role in ("value", "other", "category"))
    assert value
    dated = x is None and other and chart.table[other].dtype.kind == "M"
    along = other if dated else chart.column(x)
    columns = [value]
    if by == "columns":
        if not other or chart.table[other].dtype.kind == "M":
            raise VizbenchError("series=columns needs a second column of numbers as other=COLUMN.")
        columns.append(other)
    chart.keep_complete_rows([*columns, along])
    if sort:
        chart.table = chart.table.take(np.argsort(chart.table[value], kind="stable"))
    table, kinds = chart.table, np.zeros(chart.table.n_rows, np.intp)
    if by == "category" and category:
        kinds = np.unique(sortable(table[category]), return_inverse=True)[1]
    found, x_codes = np.unique(sortable(table[along]) if along else 0 * kinds, return_inverse=True)
    # Rows of one series with the same x get a place each.
    repeats = occurrences(kinds * table.n_rows + x_codes)
    keys, places = np.unique(x_codes * table.n_rows + repeats, return_inverse=True)
    xs = found[keys // table.n_rows] if along else None
    bands = Bands(along or "", tuple([""] * len(keys) if xs is None else texts_of(xs)))
    if by == "columns":
        heights, title, ends = _side_by_side(chart, columns)
        inks = category_colours(chart.palette, len(columns))
        chart.colour_legend("", columns, inks)
        heights, colours = heights[:, places.argsort()], inks[:, None].repeat(len(keys), axis=1)
        return Series(heights, colours, bands, xs, (kinds, places), title, ends)
    heights = np.full((kinds.max() + 1, len(keys)), np.nan)
    colours = np.zeros((*heights.shape, 3), np.uint8)
    heights[kinds, places], colours[kinds, places] = table[value], chart.row_colours()
    return Series(heights, colours, bands, xs, (kinds, places), value, chart.ends.get(value))


def _side_by_side(chart: Chart, columns: list[str]) -> tuple[Points, str, Ends | None]:
    """Columns with different ranges share an axis as percentages of each one's own."""
    heights = np.array([chart.table[name] for name in columns], np.float64)
    ranges = [chart.ends.get(name) for name in columns]
    if ranges[0] == ranges[1] or None in ranges:
        return heights, "", ranges[0] if ranges[0] == ranges[1] else None
    lows, highs = np.array(ranges).T[..., None]
    return 100 * (heights - lows) / np.where(highs > lows, highs - lows, 1), "% of range", (0, 100)


def series_legend(options: Options, kind: str) -> str:
    value = spoken(options, "value")
    shown = f"{value} and {spoken(options, 'other')}" if options["series"] == "columns" else value
    over = f" over {spoken(options, options['x'])}" if options.get("x") else ""
    order = f", with the items in order of {value}" if options["sort"] else ""
    return f"The image is a {'stacked ' * options.get('stacked', 0)}{kind} of {shown}{over}{order}."
