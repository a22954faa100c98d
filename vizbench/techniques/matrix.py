"""Adjacency matrices."""

from typing import Annotated, Literal

import numpy as np
from numba import njit

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.core.pixels import Pixels
from vizbench.core.specs import Options
from vizbench.core.technique import technique
from vizbench.graphs import orderings
from vizbench.graphs.own_methods import named_or_own
from vizbench.graphs.structure import Nodes
from vizbench.techniques.edge_traits import check_traits, graph_kind, weight_shares
from vizbench.techniques.greys import (
    BAND,
    EDGE,
    GUIDE,
    HIGHLIGHT,
    NODE,
    PAPER,
    SECOND_BAND,
    SECOND_HIGHLIGHT,
    TOLD_APART,
)

DIRECTIONS = {
    None: "two {squares}, one on either side of the diagonal",
    "rows": "a {square} in the row of its source and the column of its target",
    "columns": "a {square} in the column of its source and the row of its target",
}
LIGHTEST_EDGE = 160
"""Darker than the bands of highlighted nodes, so that no edge is lost in one."""


def _legend(options: Options) -> str:
    mark = "light grey, with a shaded row and column" if options["emphasis"] else "light grey"
    shaded = options["weights"] == "shade"
    square = "square" if shaded else "black square"
    edge = DIRECTIONS[options["direction"]].format(square=square, squares=f"{square}s")
    return (
        f"The image is the adjacency matrix of {graph_kind(options)}: each node has a row, a "
        f"column and a dark grey square on the diagonal, and each edge is {edge}."
        f"{' A darker square is a heavier edge.' * shaded} Highlighted nodes, if any, are {mark}."
    ) + TOLD_APART * options["ordered"]


@technique(legend=_legend, draws=Graph)
def matrix(
    graph: Graph,
    size: int,
    *,
    order: Annotated[str, named_or_own("order", orderings.Ordering)] = "louvain",
    grid: bool = True,
    emphasis: bool = True,
    ordered: bool = False,
    direction: Literal["rows", "columns"] | None = None,
    weights: Literal["shade", "none"] | None = None,
) -> Pixels:
    """A row and a column per node, a filled cell per edge."""
    if graph.n_nodes > size:
        raise VizbenchError(
            f"a matrix of {graph.n_nodes} nodes does not fit {size} pixels. Add "
            f":pixels={graph.n_nodes} or more to the task's name."
        )
    ruled = grid and 2 * graph.n_nodes < size  # a line needs a pixel of its own beside each cell
    check_traits(graph, direction, weights)
    cells = np.ascontiguousarray(graph.edges[:, ::-1]) if direction == "columns" else graph.edges
    greys = np.rint(EDGE + LIGHTEST_EDGE * (1 - weight_shares(graph, weights))).astype(np.int64)
    nodes = orderings.order(graph, order)
    return _draw(
        nodes, cells, greys, graph.directed, graph.highlight, size, int(ruled), emphasis, ordered
    )


@njit(cache=True)
def _draw(
    nodes: Nodes,
    edges: Nodes,
    greys: np.ndarray,
    directed: bool,
    highlight: Nodes,
    size: int,
    rule: int,
    shade: bool,
    ordered: bool,
) -> Pixels:
    image = np.full((size, size), PAPER, np.uint8)
    pitch = (size - rule) // len(nodes)
    extent, cell = pitch * len(nodes) + rule, pitch - rule
    first = (size - extent) // 2
    last = first + extent
    corner = np.zeros(len(nodes), np.int64)
    for rank, node in enumerate(nodes):
        corner[node] = first + rule + rank * pitch
    if shade:
        for rank, node in enumerate(highlight):
            band = SECOND_BAND if ordered and rank else BAND
            _fill(image, corner[node], cell, first, extent, band)
            _fill(image, first, extent, corner[node], cell, band)
    if rule:
        for row in range(first, last):
            for column in range(first, last, pitch if (row - first) % pitch else 1):
                image[row, column] = GUIDE
    for at, (a, b) in enumerate(edges):
        _fill(image, corner[a], cell, corner[b], cell, greys[at])
        if not directed:
            _fill(image, corner[b], cell, corner[a], cell, greys[at])
    for node in nodes:
        _fill(image, corner[node], cell, corner[node], cell, NODE)
    for rank, node in enumerate(highlight):
        grey = SECOND_HIGHLIGHT if ordered and rank else HIGHLIGHT
        _fill(image, corner[node], cell, corner[node], cell, grey)
    return image


@njit(cache=True)
def _fill(image: Pixels, top: int, height: int, left: int, width: int, grey: int) -> None:
    for row in range(top, top + height):
        for column in range(left, left + width):
            image[row, column] = grey
