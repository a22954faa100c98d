"""Drawing matplotlib's and seaborn's figures. Neither is imported unless a technique uses it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

PIXELS_PER_INCH = 100
"""matplotlib's default. A figure's own `dpi` sets how sharp it is, and not how large."""


def figure_in(drawn: Any) -> Any:
    """The figure of a figure, of axes, of an array of axes or of a seaborn grid."""
    if isinstance(drawn, np.ndarray):
        drawn = drawn.flat[0] if drawn.dtype == object and drawn.size else None
    figure = getattr(getattr(drawn, "figure", None), "figure", None)  # past a subfigure
    return figure if hasattr(figure, "savefig") else None


def rendered(figure: Any, scale: float) -> NDArray[np.uint8]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    own_dpi, inches = figure.dpi, min(figure.get_size_inches())
    figure.set_dpi(scale * PIXELS_PER_INCH + 1e-6 / inches)  # the canvas rounds down
    try:
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.array(canvas.buffer_rgba())
    finally:
        figure.set_dpi(own_dpi)


def smallest_text(figure: Any) -> float | None:
    from matplotlib.text import Text

    sizes = [
        text.get_fontsize()
        for text in _visible(figure)
        if isinstance(text, Text) and text.get_text()
    ]
    return min(sizes) * PIXELS_PER_INCH / 72 if sizes else None


def _visible(artist: Any) -> Iterator[Any]:
    if artist.get_visible():
        yield artist
        hidden = [] if getattr(artist, "axison", True) else [artist.xaxis, artist.yaxis]
        for child in artist.get_children():
            if child not in hidden:
                yield from _visible(child)


@contextmanager
def new_figures_closed() -> Iterator[None]:
    """pyplot would keep every figure of a dataset alive, and draw the next picture on the last."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    before = set(pyplot.get_fignums() if pyplot else ())
    try:
        yield
    finally:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            for number in set(pyplot.get_fignums()) - before:
                pyplot.close(number)
