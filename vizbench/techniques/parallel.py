"""Parallel coordinates."""

import numpy as np

from vizbench.core.errors import VizbenchError
from vizbench.core.specs import Options
from vizbench.techniques.axes import AXIS_GREY
from vizbench.techniques.chart import TAGGED, Chart, Length, Opacity, table_chart
from vizbench.techniques.palettes import category_colours


def _legend(options: Options) -> str:
    return (
        "The image shows parallel coordinates: each column has an upright axis, and each item is "
        f"a line through its values.{TAGGED}"
    )


@table_chart(_legend)
def parallel(
    chart: Chart, *, columns: str | None = None, width: Length | None = None, opacity: Opacity = 0.6
) -> None:
    """An axis per column of numbers, and a line per row."""
    asked = columns.split(",") if columns else ["value", "other"]
    names = [name for word in asked if (name := chart.column(word.strip()))]
    if not (columns or chart.given["other"]):
        names = chart.table.names_of("iuf")
    if len(names) < 2:
        raise VizbenchError("parallel coordinates need two columns. Name them as columns=A,B.")
    chart.keep_complete_rows(names)
    colours = chart.row_colours() if chart.roles["category"] else category_colours(chart.palette, 1)
    labelled, scales = chart.axes == "full", [chart.scale(name) for name in names]
    top, bottom = chart.top + 1.6 * chart.font * labelled, chart.bottom - chart.gap
    ticks = [scale.ticks(int((bottom - top) / (2.5 * chart.font))) for scale in scales]
    masks = [[chart.text(label, 4 * chart.font) for _, label in found] for found in ticks]
    margins = [
        max(mask.shape[1] for mask in masks[end]) * labelled + 2 * chart.gap for end in (0, -1)
    ]
    xs = np.linspace(chart.left + margins[0], chart.right - margins[1], len(names)) // 1 + 0.5
    shares = np.array([scale.shares(chart.table[scale.title]) for scale in scales]).T
    paths = np.stack(np.broadcast_arrays(xs, bottom - shares * (bottom - top)), axis=-1)
    chart.raster.lines(paths, colours, width or chart.unit, opacity)
    for x, name, found, labels in zip(xs.tolist(), names, ticks, masks, strict=True):
        side = 1 if x == xs[-1] else -1
        ys = [(bottom - share * (bottom - top)) // 1 + 0.5 for share, _ in found]
        if chart.axes != "none":
            chart.raster.lines([[(x, top), (x, bottom)]], AXIS_GREY, max(chart.unit, 1))
        if chart.axes in ("full", "ticks"):
            chart.raster.lines([[(x, y), (x + side * chart.gap, y)] for y in ys], AXIS_GREY)
        if labelled:
            chart.write(chart.text(name, 0.9 * (xs[1] - xs[0]), bold=True), x, chart.top, 0.5, 0.3)
            for mask, y in zip(labels, ys, strict=True):
                chart.write(mask, x + 1.5 * side * chart.gap, y, side < 0)
    value = chart.roles["value"]
    chart.tag(paths[:, names.index(value) if value in names else 0])
