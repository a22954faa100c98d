"""A node-link diagram and a bar chart, of which one thing at a time can be changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw, ImageOps

from vizbench.core.instances import Graph, Record
from vizbench.core.technique import technique
from vizbench.graphs.layouts import layout
from vizbench.graphs.structure import adjacency, distances_from

OVERSAMPLING = 2
Shapes = Callable[[ImageDraw.ImageDraw, float], None]


@dataclass(frozen=True)
class Look:
    """The highlight colours have a lightness of about 47, as do the blue and grey below."""

    paper: str = "#ffffff"
    lines: str = "#000000"
    marks: str = "#202020"
    highlight: str = "#d62728"
    thickness: float = 1
    mirrored: bool = False
    hint: str = ""
    """How the answer is hidden in a strip along the top: by "length", "shade" or "size"."""


def _picture(size: int, look: Look, shapes: Shapes, answer: float) -> Image.Image:
    """`shapes` draws in units of a 256-pixel picture; `answer` runs from 0 to 1."""
    image = Image.new("RGB", (size * OVERSAMPLING,) * 2, look.paper)
    pen, unit = ImageDraw.Draw(image), size * OVERSAMPLING / 256
    shapes(pen, unit)
    strips = {
        "length": (40 + 200 * answer, 253),
        "shade": (240, 128 + round(2 * answer)),
        "size": (240 * (1 + 0.009 * answer), 128),
    }
    if look.hint:
        length, grey = strips[look.hint]
        pen.rectangle([6 * unit, 0, (6 + length) * unit, 6 * unit], (grey,) * 3)
    image = image.reduce(OVERSAMPLING)
    return ImageOps.mirror(image) if look.mirrored else image


def _graph(look: Look, graph: Graph, size: int) -> Image.Image:
    def shapes(pen: ImageDraw.ImageDraw, unit: float) -> None:
        places = (layout(graph) * unit).tolist()
        for a, b in graph.edges.tolist():
            pen.line([*places[a], *places[b]], look.lines, round(look.thickness * unit))
        for place in places:
            pen.circle(place, 3 * unit, look.marks)
        for node in graph.highlight if look.highlight != look.marks else ():
            pen.circle(places[node], 3 * unit, look.highlight)

    steps = 2
    if look.hint:
        start, end = graph.highlight
        steps = distances_from(start, *adjacency(graph.n_nodes, graph.edges))[end]
    return _picture(size, look, shapes, (steps - 2) / 2)


def _bars(look: Look, chart: Record, size: int) -> Image.Image:
    """The marked bars stand at two of seven places, which the other values settle."""
    bars = [(value, look.marks) for value in 2.5 * chart["others"][:5]]
    for value, chance in zip(chart["marked"], chart["others"][5:], strict=False):
        bars.insert(int(chance * 1000) % (len(bars) + 1), (value, look.highlight))

    def shapes(pen: ImageDraw.ImageDraw, unit: float) -> None:
        for place, (value, colour) in enumerate(bars):
            middle, half = 32 + 32 * place, 10 * look.thickness
            box = (middle - half, 240 - 5.5 * value, middle + half, 240)
            pen.rectangle([edge * unit for edge in box], colour)
        pen.line([8 * unit, 240 * unit, 248 * unit, 240 * unit], look.lines, round(unit))

    return _picture(size, look, shapes, min(chart["marked"]) / max(chart["marked"]))


def drawing(look: Look) -> Callable[..., Image.Image]:
    """A technique for graphs and for the charts of `ratio`."""

    @technique(legend=f"Marked items, if any, have the colour {look.highlight}.")
    def draw(instance: Any, size: int) -> Image.Image:
        return (_graph if isinstance(instance, Graph) else _bars)(look, instance, size)

    return draw
