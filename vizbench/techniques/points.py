"""The point chart: a mark per row, with columns assigned to its channels."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from vizbench.core.specs import Options
from vizbench.techniques.axes import ONE_PANEL, draw_axes
from vizbench.techniques.chart import ROLES, TAGGED, Chart, Length, Opacity, spoken, table_chart
from vizbench.techniques.palettes import category_colours, ramp_colours
from vizbench.techniques.raster import Points
from vizbench.techniques.scales import Bands, Linear
from vizbench.techniques.symbols import OUTLINE, draw_symbols

CHANNELS = {
    "x": "horizontal position",
    "y": "vertical position",
    "color": "colour",
    "size": "size",
    "shape": "shape",
    "row": "the row of panels",
    "column": "the column of panels",
}
PREFERRED = {"value": ("y", "x"), "other": ("x", "y", "color"), "category": ("x", "y", "color")}
RADIUS, LARGEST_RADIUS, SMALLEST_SHARE = 3.0, 9.0, 1 / 20
LEGEND_GREY = (110, 110, 110)


def _assigned(asked: Mapping[str, str | None], roles: Mapping[str, str | None]) -> dict[str, str]:
    """Each channel's column. A role that no channel was given takes the best one that is free."""
    channels = {c: roles.get(name, name) or "none" for c, name in asked.items() if name}
    for role, preferred in PREFERRED.items():
        free = [channel for channel in preferred if channel not in channels]
        if free and (name := roles[role]) and name not in channels.values():
            channels[free[0]] = name
    return {
        channel: channels[channel]
        for channel in CHANNELS
        if channels.get(channel, "none") != "none"
    }


def _legend(options: Options) -> str:
    roles = {role: None if options[role] == "none" else spoken(options, role) for role in ROLES}
    channels = _assigned({channel: options[channel] for channel in CHANNELS}, roles)
    shown = ", ".join(f"{CHANNELS[channel]} shows {name}" for channel, name in channels.items())
    told = f": {shown}" if options["value"] else ""  # otherwise the table settles the roles
    return f"The image is a chart with a point for each item{told}.{TAGGED}"


@table_chart(_legend)
def points(
    chart: Chart,
    *,
    x: str | None = None,
    y: str | None = None,
    color: str | None = None,
    size: str | None = None,
    shape: str | None = None,
    row: str | None = None,
    column: str | None = None,
    radius: Length | None = None,
    filled: bool = True,
    opacity: Opacity = 0.85,
) -> None:
    """A mark per row. The options assign columns to position, colour, size, shape and facets."""
    asked = dict(zip(CHANNELS, (x, y, color, size, shape, row, column), strict=True))
    for name in asked.values():
        chart.column(name)
    names = _assigned(asked, chart.roles)
    chart.keep_complete_rows(list(names.values()))
    table, usual = chart.table, radius or RADIUS * chart.unit
    outline = None if filled else max(OUTLINE * min(usual, RADIUS * chart.unit), 1)
    colours, radii, shapes = _looks(chart, names, usual, radius, outline, opacity)

    def bands(channel: str) -> tuple[Bands, NDArray[np.intp]]:
        if not (name := names.get(channel)):
            return ONE_PANEL, np.zeros(table.n_rows, np.intp)
        found = Bands.covering(name, table[name])
        return found, found.places(table[name])

    scales = [chart.scale(names[c]) if c in names else ONE_PANEL for c in "xy"]
    across, up = (
        scale.shares(table[scale.title]) if scale.title else np.full(table.n_rows, 0.5)
        for scale in scales
    )
    (rows, in_row), (columns, in_column) = bands("row"), bands("column")
    panels = draw_axes(chart, scales[0], scales[1], rows, columns)
    up = 1 - up if isinstance(scales[1], Bands) else up
    places = panels.place(across, up, in_row, in_column)
    covering = -radii
    covering[[marked for _, marked in chart.marks()]] = 0
    order = np.argsort(covering, kind="stable")  # small and marked points stay in sight
    draw_symbols(
        chart.raster, places[order], radii[order], colours[order], shapes[order], outline, opacity
    )
    chart.tag(places, radii)


def _looks(
    chart: Chart,
    names: dict[str, str],
    usual: float,
    radius: float | None,
    outline: float | None,
    opacity: float,
) -> tuple[NDArray[np.uint8], Points, NDArray[np.intp]]:
    """Each mark's colour, radius and shape, and a legend for each column that they show."""
    count, largest = chart.table.n_rows, radius or LARGEST_RADIUS * chart.unit
    palette = None if "color" in names else chart.palette
    looks = {
        "color": np.tile(category_colours(palette, 1), (count, 1)),
        "size": np.full(count, usual),
        "shape": np.zeros(count, np.intp),
    }
    for name in dict.fromkeys(names[channel] for channel in looks if channel in names):
        channels, values = [c for c in looks if names.get(c) == name], chart.table[name]
        scale = (
            Bands.covering(name, values)
            if "shape" in channels
            else chart.scale(name, zero="size" in channels)
        )
        ticks = scale.ticks(6 if isinstance(scale, Linear) else count)
        # The legend's entries are styled together with the rows, after them.
        shares = np.concatenate([scale.shares(values), [share for share, _ in ticks]])
        entries = {
            "color": np.tile(np.array(LEGEND_GREY, np.uint8), (len(ticks), 1)),
            "size": np.full(len(ticks), min(usual, 0.4 * chart.font)),
            "shape": np.zeros(len(ticks), np.intp),
        }
        for channel in channels:
            styled = _styled(chart, channel, scale, shares, largest)
            looks[channel], entries[channel] = styled[:count], styled[count:]
        if chart.has_legend and ticks:
            centres, _ = chart.legend(name, [label for _, label in ticks], entries["size"].max())
            sizes, inks, shapes = entries["size"], entries["color"], entries["shape"]
            draw_symbols(chart.raster, centres, sizes, inks, shapes, outline, opacity)
    return looks["color"], looks["size"], looks["shape"]


def _styled(
    chart: Chart, channel: str, scale: Linear | Bands, shares: Points, largest: float
) -> NDArray:
    if channel == "size":  # area follows the value
        smallest = SMALLEST_SHARE * SMALLEST_SHARE
        return largest * np.sqrt(smallest + (1 - smallest) * shares.clip(0, 1))
    if isinstance(scale, Linear):
        return ramp_colours(chart.palette, shares)
    places = (shares * len(scale.names)).astype(np.intp)
    return (
        places if channel == "shape" else category_colours(chart.palette, len(scale.names))[places]
    )
