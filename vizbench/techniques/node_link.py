"""Node-link diagrams."""

from typing import Annotated, Literal

import numpy as np
from numba import njit
from pydantic import Field

from vizbench.core.instances import Graph
from vizbench.core.pixels import Pixels
from vizbench.core.specs import Options
from vizbench.core.technique import technique
from vizbench.graphs import layouts, readability
from vizbench.graphs.own_methods import named_or_own
from vizbench.graphs.structure import Nodes
from vizbench.techniques.edge_traits import check_traits, graph_kind, weight_shares
from vizbench.techniques.greys import EDGE, HIGHLIGHT, NODE, PAPER, SECOND_HIGHLIGHT, TOLD_APART
from vizbench.techniques.links import Direction, draw_links, link_paths
from vizbench.techniques.palettes import Colour, colours_of
from vizbench.techniques.raster import Raster

MIN_RADIUS = 2.3
EMPHASIS_RADIUS = 5.5
RIM = 1.5
HEAVIEST_WIDTH, FAINTEST_SHARE = 4.0, 0.15
POINTING = {
    None: "",
    "arrows": " An arrowhead points to the edge's target.",
    "tapered": " An edge is wide at its source and narrows towards its target.",
}
WEIGHING = {
    "width": " A wider line is a heavier edge.",
    "opacity": " A darker line is a heavier edge.",
}


def _legend(options: Options) -> str:
    def named(option: str, usual: str) -> str:
        colour = options[option]
        return usual if not colour else colour if not _is_hex(colour) else f"#{colour.lstrip('#')}"

    marked, rim = named("highlight_color", "light grey"), named("edge_color", "black")
    mark = f"larger, {marked} discs with a {rim} rim" if options["emphasis"] else marked
    line = "curved" if options["curvature"] else "straight"
    told_apart = TOLD_APART.replace("light grey", marked)
    return (
        f"The image is a node-link diagram of {graph_kind(options)}: {named('node_color', 'dark')} "
        f"discs are nodes, and a {line} line between two of them is an edge."
        f"{POINTING[options['direction']]}{WEIGHING.get(options['weights'], '')} "
        f"Highlighted nodes, if any, are {mark}."
    ) + told_apart * options["ordered"]


def _is_hex(colour: str) -> bool:
    return set(colour) <= set("#0123456789abcdef")


@technique(legend=_legend, draws=Graph)
def node_link(
    graph: Graph,
    size: int,
    *,
    layout: Annotated[str, named_or_own("layout", layouts.Layout)] = "gem",
    emphasis: bool = True,
    ordered: bool = False,
    width: Annotated[float, Field(gt=0, le=64)] | None = None,
    opacity: Annotated[float, Field(gt=0, le=1)] | None = None,
    curvature: Annotated[float, Field(ge=-1, le=1)] | None = None,
    node_size: Annotated[float, Field(ge=1, le=256)] | None = None,
    node_color: Colour | None = None,
    edge_color: Colour | None = None,
    highlight_color: Colour | None = None,
    direction: Direction | None = None,
    weights: Literal["width", "opacity", "none"] | None = None,
) -> tuple[Pixels, dict[str, float]]:
    """Nodes as discs and edges as lines, with the layout's stress and crossings."""
    check_traits(graph, direction, weights)
    positions = layouts.layout(graph, layout, size)
    centres = (positions + 0.5).astype(np.int64)
    # A node is half as wide as the smallest distance between two nodes, as in the paper.
    usual = max(min(_smallest_distance(positions) / 4, size * layouts.MARGIN_SHARE - 1), MIN_RADIUS)
    radius = node_size / 2 if node_size else usual
    marked_radius = max(radius, EMPHASIS_RADIUS) if emphasis else radius
    parts = {EDGE: edge_color, NODE: node_color, HIGHLIGHT: highlight_color}
    inks = _inks({grey: colour for grey, colour in parts.items() if colour})
    shown_weights = graph.weights is not None and weights != "none"
    smooth = graph.directed or shown_weights or (width, opacity, curvature) != (None, None, None)
    image = np.full((size, size), PAPER, np.uint8)
    if not smooth:
        _hairlines(image, centres, graph.edges)
    _nodes(image, centres, graph.highlight, radius, marked_radius, emphasis, ordered)
    picture = image if inks is None else inks[image]
    if smooth:
        raster, shares = Raster(size, size), weight_shares(graph, weights)
        widths, opacities = np.full(len(shares), width or 1.0), np.full(len(shares), opacity or 1.0)
        if weights == "opacity":
            opacities *= FAINTEST_SHARE + (1 - FAINTEST_SHARE) * shares
        elif shown_weights:
            widths *= HEAVIEST_WIDTH * (FAINTEST_SHARE + (1 - FAINTEST_SHARE) * shares)
        reach = np.full(graph.n_nodes, radius)
        reach[graph.highlight] = marked_radius + RIM * emphasis
        paths = link_paths(centres + np.float64(0.5), graph.edges, curvature or 0.0)
        pointing = (direction or "arrows") if graph.directed else None
        ink = EDGE if inks is None else inks[EDGE]
        draw_links(raster, paths, ink, widths, opacities, pointing, reach[graph.edges[:, 1]])
        under = np.ascontiguousarray(raster.pixels[..., 0]) if inks is None else raster.pixels
        under[image != PAPER] = picture[image != PAPER]
        picture = under
    edges = graph.edges if curvature else graph.undirected().edges
    return picture, {
        "stress": readability.stress(graph, positions),
        "crossings": readability.crossings(link_paths(positions, edges, curvature or 0.0), edges),
    }


def _inks(colours: dict[int, str]) -> Pixels | None:
    """The colour for each grey level, or None if all stay grey."""
    if not colours:
        return None
    inks = np.arange(256, dtype=np.uint8)[:, None].repeat(3, axis=1)
    for grey, colour in colours.items():
        inks[grey] = colours_of(colour)[0]
    return inks


@njit(cache=True)
def _hairlines(image: Pixels, centres: np.ndarray, edges: Nodes) -> None:
    for a, b in edges:
        _line(image, centres[a, 0], centres[a, 1], centres[b, 0], centres[b, 1])


@njit(cache=True)
def _nodes(
    image: Pixels,
    centres: np.ndarray,
    highlight: Nodes,
    radius: float,
    marked_radius: float,
    emphasis: bool,
    ordered: bool,
) -> None:
    if emphasis:
        for node in highlight:
            _disc(image, centres[node], marked_radius + RIM, EDGE)
    for rank, node in enumerate(highlight):
        _disc(
            image, centres[node], marked_radius, SECOND_HIGHLIGHT if ordered and rank else HIGHLIGHT
        )
    # Plain nodes come last, so that an enlarged neighbour never covers one.
    for node in range(len(centres)):
        if node not in highlight:
            _disc(image, centres[node], radius, NODE)


@njit(cache=True)
def _smallest_distance(positions: layouts.Positions) -> float:
    smallest = np.inf
    for a in range(len(positions)):
        for b in range(a):
            dx, dy = positions[a, 0] - positions[b, 0], positions[a, 1] - positions[b, 1]
            smallest = min(smallest, dx * dx + dy * dy)
    return np.sqrt(smallest)


@njit(cache=True)
def _line(image: Pixels, x0: int, y0: int, x1: int, y1: int) -> None:
    steps = max(abs(x1 - x0), abs(y1 - y0), 1)
    # 16.16 fixed point, starting in the middle of the pixel.
    x, y = (x0 << 16) + (1 << 15), (y0 << 16) + (1 << 15)
    dx, dy = ((x1 - x0) << 16) // steps, ((y1 - y0) << 16) // steps
    for _ in range(steps + 1):
        image[y >> 16, x >> 16] = EDGE
        x, y = x + dx, y + dy


@njit(cache=True)
def _disc(image: Pixels, centre: np.ndarray, radius: float, grey: int) -> None:
    reach, (x, y) = int(radius), centre
    for row in range(max(y - reach, 0), min(y + reach + 1, len(image))):
        for column in range(max(x - reach, 0), min(x + reach + 1, len(image))):
            if (row - y) ** 2 + (column - x) ** 2 <= radius * radius:
                image[row, column] = grey
