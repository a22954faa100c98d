"""Whatever a technique returns, as a picture of its own size that can be drawn at any scale."""

import io
import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageOps

from vizbench.core import figures, web_charts
from vizbench.core.canvas import Canvas
from vizbench.core.errors import VizbenchError
from vizbench.core.pixels import Pixels, padded, pixels_of

PIXELS_PER_UNIT = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54}
PIXELS_PER_UNIT |= {"mm": 96 / 25.4}
SVG_LENGTH = re.compile(rf"\s*(\d*\.?\d+(?:e[+-]?\d+)?)\s*({'|'.join(PIXELS_PER_UNIT)})\s*")
SVG_FONT_SIZE = re.compile(r"""font-size\s*[=:]\s*["']?(\d*\.?\d+)(px|pt|)(?![\w%.])""")
SVG_NAMESPACE = "http://www.w3.org/2000/svg"


class Picture(ABC):
    width: float
    height: float
    """In the picture's own pixels, which is how large it is at scale 1."""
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
        return padded(self.drawn(min(scale or largest, largest)), canvas)

    def _cropped(self, pixels: Pixels, scale: float) -> Pixels:
        """Without a last row or column that the picture covers only in part."""
        height, width = (max(int(side * scale + 1e-6), 1) for side in (self.height, self.width))
        return np.ascontiguousarray(pixels[:height, :width])


class Raster(Picture):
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
        try:
            _, root = next(ElementTree.iterparse(io.StringIO(text := text.strip()), ["start"]))
        except ElementTree.ParseError as error:
            raise VizbenchError(f"its SVG cannot be read ({error}).") from None
        if root.tag.rpartition("}")[2] != "svg":
            raise VizbenchError(f"it is a <{root.tag}> document. Give the <svg> element alone.")
        if root.tag == "svg":  # as browsers serialise it
            text = text.replace("<svg", f'<svg xmlns="{SVG_NAMESPACE}"', 1)
        self.width, self.height = _svg_size(root)
        # The renderer takes a missing side from the viewBox, where browsers keep the proportions.
        start = text.index("<svg") if "<svg" in text else len(text)
        tag, end, rest = text[start:].partition(">")
        tag = re.sub(r"""\s(width|height)\s*=\s*("[^"]*"|'[^']*')""", "", tag)
        tag = tag.replace("<svg", f'<svg width="{self.width}" height="{self.height}"', 1)
        self.text = text[:start] + tag + end + rest

    def drawn(self, scale: float) -> Pixels:
        return self._cropped(_decoded(web_charts.png_of_svg(self.text, scale)), scale)

    def smallest_text(self) -> float | None:
        view = re.search(r"""viewBox\s*=\s*["']([^"']*)""", self.text)
        zoom = self.width / float(view[1].replace(",", " ").split()[2]) if view else 1
        sizes = [float(n) * PIXELS_PER_UNIT[unit] for n, unit in SVG_FONT_SIZE.findall(self.text)]
        return zoom * min(filter(None, sizes)) if any(sizes) and "<text" in self.text else None


def _svg_size(root: ElementTree.Element) -> tuple[float, float]:
    lengths = [SVG_LENGTH.fullmatch(root.get(side, "")) for side in ("width", "height")]
    width, height = (
        float(found[1]) * PIXELS_PER_UNIT[found[2]] if found else 0 for found in lengths
    )
    view = [float(number) for number in root.get("viewBox", "").replace(",", " ").split()[2:]]
    if not (width and height) and len(view) == 2 and min(view) > 0:
        zoom = width / view[0] or height / view[1] or 1
        width, height = view[0] * zoom, view[1] * zoom
    if not (width and height):
        raise VizbenchError("its SVG has no size. Give it a width and height, or a viewBox.")
    return width, height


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
        self.width, self.height = web_charts.plotly_size(figure)

    def drawn(self, scale: float) -> Pixels:
        return self._cropped(_decoded(web_charts.png_of_plotly(self.figure, scale)), scale)

    def smallest_text(self) -> float | None:
        return self.figure.layout.font.size or web_charts.PLOTLY_FONT_SIZE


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
    if web_charts.is_vega(drawn):
        return Svg(web_charts.svg_of_vega(drawn))
    if web_charts.is_plotly(drawn):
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
