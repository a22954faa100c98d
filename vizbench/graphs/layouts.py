"""Node positions in pixels, as node-link draws them."""

from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.instances import Graph
from vizbench.core.streams import Bits, keyed_bits, uniform
from vizbench.graphs.gem import gem
from vizbench.graphs.orderings import order

Layout = Literal["gem", "forceatlas2", "linlog", "kamada-kawai", "circle", "random", "file"]
Positions = NDArray[np.float64]
MARGIN_SHARE = 1 / 28
MIN_GAP = 6.0
"""Pixels between node centres: the smallest discs then keep a gap, even after rounding."""
SPREAD_ROUNDS = 60


def layout(graph: Graph, method: Layout = "gem", size: int = 256) -> Positions:
    """An (x, y) row per node that fills a `size` × `size` image, y downwards.

    Nodes that would cover each other are nudged apart. The result depends on the edges alone,
    never on the highlight, so a graph looks the same in all of its instances.
    """
    if method not in get_args(Layout):
        raise unknown("layout", method, get_args(Layout))
    if method == "file" and graph.positions is None:
        raise VizbenchError(
            "layout=file needs graph files that hold positions. Add them as "
            "--graph FILE:positions=TABLE, or choose another layout."
        )
    graph = graph.undirected()
    given = graph.positions.tobytes() if method == "file" and graph.positions is not None else b""
    return _layout(graph.n_nodes, graph.edges.tobytes(), given, method, size).copy()


@lru_cache(maxsize=64)
def _layout(n_nodes: int, edges: bytes, given: bytes, method: Layout, size: int) -> Positions:
    bits = keyed_bits("layout", n_nodes, edges)
    if given:
        positions = np.frombuffer(given).reshape(-1, 2).copy()
    else:
        positions = _compute(Graph(n_nodes, np.frombuffer(edges, np.int32).copy()), method, bits)
    return _fit(np.ascontiguousarray(positions), size, bits)


def _compute(graph: Graph, method: Layout, bits: Bits) -> Positions:
    if method == "gem":
        return gem(graph.n_nodes, graph.edges, bits)
    if method in ("forceatlas2", "linlog"):
        from vizbench.graphs.forceatlas2 import forceatlas2

        return forceatlas2(graph, bits, linlog=method == "linlog")
    if method == "kamada-kawai":
        import igraph

        return np.array(igraph.Graph(graph.n_nodes, graph.edges.tolist()).layout_kamada_kawai())
    if method == "circle":
        angles = np.argsort(order(graph)) * (2 * np.pi / graph.n_nodes)
        return np.column_stack([np.cos(angles), np.sin(angles)]).round(9)
    return np.array([(uniform(bits), uniform(bits)) for _ in range(graph.n_nodes)])


@njit(cache=True)
def _fit(positions: Positions, size: int, bits: Bits) -> Positions:
    first, last = size * MARGIN_SHARE, size - 1 - size * MARGIN_SHARE
    x, y = positions[:, 0].copy(), positions[:, 1].copy()
    scale = (last - first) / max(x.max() - x.min(), y.max() - y.min(), 1e-12)
    for axis in (x, y):
        middle = (axis.max() + axis.min()) / 2
        for node in range(len(axis)):
            axis[node] = (axis[node] - middle) * scale + (size - 1) / 2
    for _ in range(SPREAD_ROUNDS):
        if not _spread(x, y, first, last, bits):
            break
    for node in range(len(x)):
        positions[node, 0], positions[node, 1] = x[node], y[node]
    return positions


@njit(cache=True)
def _spread(x: NDArray, y: NDArray, first: float, last: float, bits: Bits) -> bool:
    """Push apart each pair of nodes that is too close. True if there was one."""
    crowded = False
    for a in range(len(x)):
        for b in range(a):
            dx, dy = x[a] - x[b], y[a] - y[b]
            if dx * dx + dy * dy >= MIN_GAP * MIN_GAP:
                continue
            crowded = True
            # The jitter frees nodes that coincide, or that queue on one line.
            dx, dy = dx + uniform(bits) - 0.5, dy + uniform(bits) - 0.5
            distance = np.sqrt(dx * dx + dy * dy) + 1e-9
            push = max(MIN_GAP + 0.5 - distance, 0.2) / (2 * distance)
            for node, sign in ((a, 1.0), (b, -1.0)):
                x[node] = min(max(x[node] + sign * dx * push, first), last)
                y[node] = min(max(y[node] + sign * dy * push, first), last)
    return crowded
