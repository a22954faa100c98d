"""The built-in point chart against the same chart through matplotlib, from instance to PNG.

    python benchmarks/point_chart.py [--save FOLDER]

Both draw `compare-means` on one core: 256 pixels, three coloured categories, a grid, labelled axes
and a legend. They take turns, so that a busy machine slows both alike.
"""

import io
import statistics
import sys
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from measuring import timed

from vizbench.generation.drawing import paint
from vizbench.generation.planning import plan_dataset
from vizbench.generation.sampling import instances_table
from vizbench.store import png

COLOURS = {"Ash": "#4e79a7", "Beech": "#f28e2b", "Cedar": "#e15759"}
ROUNDS, CHARTS_PER_ROUND = 7, 20


def points_of(table, name):
    return np.column_stack([table["other"], table["value"]])[table["category"] == name]


def figure_of(table):
    """With a fixed layout, which is quicker than letting matplotlib fit the labels."""
    figure = Figure(figsize=(2.56, 2.56), dpi=100)
    axes = figure.add_axes((0.18, 0.15, 0.56, 0.81), xlim=(0, 100), ylim=(0, 100))
    for name, colour in COLOURS.items():
        axes.scatter(*points_of(table, name).T, s=19, c=colour, alpha=0.85, lw=0, label=name)
    axes.set_xlabel("other", size=7, weight="bold")
    axes.set_ylabel("value", size=7, weight="bold", labelpad=0)
    axes.set_xticks(range(0, 101, 20))
    axes.tick_params(labelsize=7)
    axes.grid(color="#e4e4e4")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    spacing = {"handletextpad": 0, "borderaxespad": 0, "frameon": False}
    axes.legend(title="category", loc=(1, 0.7), fontsize=7, title_fontsize=7, **spacing)
    return figure


def saved(figure):
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def main():
    source, (technique,) = plan_dataset("compare-means", "points")
    rows = source.sampler.rows("train", range(CHARTS_PER_ROUND))
    tables, stored = [row.instance for row in rows], instances_table(rows, source.design)
    kept = figure_of(tables[0])
    canvas = FigureCanvasAgg(kept)

    def redrawn(table):
        for marks, name in zip(kept.axes[0].collections, COLOURS, strict=True):
            marks.set_offsets(points_of(table, name))
        canvas.draw()
        return png.encode(np.ascontiguousarray(np.asarray(canvas.buffer_rgba())[..., :3]))

    ways = {
        "vizbench": lambda: [png.encode(p) for p in paint(technique, stored, source.design, None)],
        "matplotlib, a figure each": lambda: [saved(figure_of(table)) for table in tables],
        "matplotlib, one figure redrawn": lambda: [redrawn(table) for table in tables],
    }
    first = {name: way()[0] for name, way in ways.items()}  # which also warms them up
    if "--save" in sys.argv:
        for name, picture in first.items():
            (Path(sys.argv[-1]) / f"{name}.png").write_bytes(picture)
    rounds = [{name: timed(way)[0] for name, way in ways.items()} for _ in range(ROUNDS)]
    seconds = {name: statistics.median(one[name] for one in rounds) for name in ways}
    for name, taken in seconds.items():
        ratio = taken / seconds["vizbench"]
        print(f"{name:32} {1000 * taken / CHARTS_PER_ROUND:6.2f} ms a chart {ratio:6.1f}×")


if __name__ == "__main__":
    main()
