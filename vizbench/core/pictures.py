"""Whatever a technique returns, as a picture of its own size that can be drawn at any scale."""

import io
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from vizbench.core import figures, plotly_figures, svg, vega, vega_guides
from vizbench.core.canvas import Canvas
from vizbench.core.errors import VizbenchError
from vizbench.core.pixels import Pixels, padded, pixels_of


class Picture(ABC):
    width: float
    height: float
    """In the picture's own pixels, which is how large it is at scale 1."""
    pixels: Pixels | None = None
    """Of a picture that has pixels of its own."""
    is_in_inches = False
    """Such a picture has no size in pixels to keep, so it may be enlarged."""

    @abstractmethod
    def drawn(self, scale: float) -> Pixels: ...

    def smallest_text(self) -> float | None:
        """The smallest font size at scale 1, where the picture tells it."""
        return None

    def is_made_for(self, canvas: Canvas) -> bool:
        return (self.width, self.height) in (canvas, (canvas.size, canvas.size))

    def largest_scale(self, canvas: Canvas) -> float:
        scale = min(canvas.width / self.width, canvas.height / self.height)
        return scale if self.is_in_inches else min(scale, 1.0)

    def on(self, canvas: Canvas, scale: float | None = None) -> Pixels:
        """Scaled evenly and padded. Without a `scale`, or if that is too large, it just fits."""
        largest = self.largest_scale(canvas)
        return padded(self.drawn(min(scale or largest, largest)), canvas, self.pixels)

    def _cropped(self, pixels: Pixels, scale: float) -> Pixels:
        """Without a last row or column that the picture covers only in part."""
        height, width = (max(int(side * scale + 1e-6), 1) for side in (self.height, self.width))
        return np.ascontiguousarray(pixels[:height, :width])


class Raster(Picture):
    pixels: Pixels

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]

    def drawn(self, scale: float) -> Pixels:
        if scale == 1:
            return self.pixels
        width, height = (max(round(side * scale), 1) for side in (self.width, self.height))
        image = Image.fromarray(self.pixels)
        return np.asarray(image.resize((width, height), Image.Resampling.HAMMING))


class Svg(Picture):
    def __init__(self, text: str) -> None:
        self.text, self.width, self.height = svg.prepared(text)

    def drawn(self, scale: float) -> Pixels:
        return self._cropped(pixels_of(svg.rendered(self.text, scale)), scale)

    def smallest_text(self) -> float | None:
        return svg.smallest_text(self.text, self.width)


class VegaChart(Svg):
    def drawn(self, scale: float) -> Pixels:
        return self._cropped(pixels_of(vega_guides.rendered(self.text, scale)), scale)


class MatplotlibFigure(Picture):
    is_in_inches = True

    def __init__(self, figure: Any) -> None:
        self.figure = figure
        self.width, self.height = (figure.get_size_inches() * figures.PIXELS_PER_INCH).tolist()

    def drawn(self, scale: float) -> Pixels:
        return pixels_of(figures.rendered(self.figure, scale))

    def smallest_text(self) -> float | None:
        return figures.smallest_text(self.figure)

    def is_made_for(self, canvas: Canvas) -> bool:
        own = tuple(round(side) for side in self.figure.get_size_inches() * self.figure.dpi)
        return own in (canvas, (canvas.size, canvas.size))


class PlotlyFigure(Picture):
    def __init__(self, figure: Any) -> None:
        self.figure = figure
        self.width, self.height = plotly_figures.size_of(figure)

    def drawn(self, scale: float) -> Pixels:
        return self._cropped(_decoded(plotly_figures.png_of(self.figure, scale)), scale)

    def smallest_text(self) -> float | None:
        return plotly_figures.font_size(self.figure)


def picture_of(drawn: Any) -> Picture:
    if figure := figures.figure_in(drawn):
        return MatplotlibFigure(figure)
    if isinstance(drawn, Image.Image | np.ndarray):
        return Raster(pixels_of(drawn))
    if isinstance(drawn, Path):
        return _from_file(drawn)
    if isinstance(drawn, io.BytesIO | io.StringIO):
        drawn = drawn.getvalue()
    if isinstance(drawn, bytes | bytearray):
        return _from_bytes(bytes(drawn))
    if isinstance(drawn, str) and "<svg" in drawn:
        return Svg(drawn)
    if vega.is_chart(drawn):
        return VegaChart(vega.svg_of(drawn))
    if plotly_figures.is_figure(drawn):
        return PlotlyFigure(drawn)
    raise VizbenchError(
        f"it returned {type(drawn).__name__}. Return an Altair chart or Vega-Lite dict, a "
        "matplotlib, seaborn or Plotly figure, SVG text, PNG bytes, a Pillow image or an array."
    )


def as_pixels(drawn: Any, pixels: int | tuple[int, int]) -> Pixels:
    """Any picture, fitted to a square of that side or to that width and height."""
    return picture_of(drawn).on(Canvas.of(pixels))


def _from_file(path: Path) -> Picture:
    try:
        return _from_bytes(path.read_bytes())
    except OSError as error:
        raise VizbenchError(f"cannot read {path}: {error.strerror}.") from None


def _from_bytes(data: bytes) -> Picture:
    if data.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        return Svg(data.decode("utf-8-sig", errors="replace"))
    return Raster(_decoded(data))


def _decoded(data: bytes) -> Pixels:
    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
            ImageOps.exif_transpose(image, in_place=True)
            return pixels_of(image)
    except (OSError, SyntaxError):
        raise VizbenchError("it is not a whole PNG, JPEG or SVG picture.") from None
    except Image.DecompressionBombError as error:
        raise VizbenchError(f"it is too large. {error}") from None
