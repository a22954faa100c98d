"""Node positions in pixels, as node-link draws them."""

import shutil
import subprocess
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.core.streams import Bits, keyed_bits, uniform
from vizbench.graphs.gem import gem
from vizbench.graphs.orderings import order
from vizbench.graphs.own_methods import Method, call_on_graph, own_function

Engine = Literal["dot", "neato", "fdp", "sfdp", "circo", "twopi"]
Layout = Literal["gem", "forceatlas2", "linlog", "kamada-kawai", "circle", "random", "file", Engine]
Positions = NDArray[np.float64]
MARGIN_SHARE = 1 / 28
MIN_GAP = 6.0
"""Pixels between node centres: the smallest discs then keep a gap, even after rounding."""
SPREAD_ROUNDS = 60


def layout(graph: Graph, method: Layout | Method = "gem", size: int = 256) -> Positions:
    """An (x, y) row per node that fills a `size` × `size` image, y downwards.

    `method` is a built-in layout, a Graphviz engine, or a function from a graph to its positions,
    itself or as `FILE.py:name`. Nodes that would cover each other are nudged apart. The result
    never depends on the highlight, so a graph looks the same in all of its instances.
    """
    given = None
    if function := own_function("layout", method, get_args(Layout)):
        given = _checked_positions(graph, call_on_graph(function, graph))
    elif method == "file":
        if (given := graph.positions) is None:
            raise VizbenchError(
                "layout=file needs graph files that hold positions. Add them as "
                "--graph FILE:positions=TABLE, or choose another layout."
            )
    elif method in get_args(Engine):
        given = _graphviz(graph.n_nodes, graph.edges.tobytes(), graph.directed, method)
    edges = graph.undirected().edges.tobytes()
    if given is not None:
        return _layout(graph.n_nodes, edges, given.tobytes(), "file", size).copy()
    return _layout(graph.n_nodes, edges, b"", method, size).copy()


@lru_cache(maxsize=64)
def _layout(n_nodes: int, edges: bytes, given: bytes, method: Layout, size: int) -> Positions:
    bits = keyed_bits("layout", n_nodes, edges)
    if given:
        positions = np.frombuffer(given).reshape(-1, 2).copy()
    else:
        positions = _compute(Graph(n_nodes, np.frombuffer(edges, np.int32).copy()), method, bits)
    return _fit(np.ascontiguousarray(positions), size, bits)


def _checked_positions(graph: Graph, returned: Any) -> Positions:
    try:
        if isinstance(returned, Mapping):
            returned = [returned[node] for node in range(graph.n_nodes)]
        positions = np.array(returned, np.float64)
    except (KeyError, TypeError, ValueError):
        positions = np.empty(0)
    if positions.shape != (graph.n_nodes, 2) or not np.isfinite(positions).all():
        raise VizbenchError(
            f"the layout function must return a finite x and y for each of the {graph.n_nodes} "
            "nodes, as rows of an array or in a dict by node number."
        )
    return positions


@lru_cache(maxsize=64)
def _graphviz(n_nodes: int, edges: bytes, directed: bool, engine: Engine) -> Positions:
    import pygraphviz

    drawing = pygraphviz.AGraph(directed=directed, start="1", overlap="true", splines="none")
    drawing.node_attr.update(shape="point", label="")
    drawing.add_nodes_from(range(n_nodes))
    drawing.add_edges_from(np.frombuffer(edges, np.int32).reshape(-1, 2).tolist())
    if engine not in ("fdp", "sfdp"):
        drawing.layout(engine)
    elif shutil.which(engine):  # only a fresh process gives the same layout each time
        ran = subprocess.run([engine], input=drawing.string(), capture_output=True, text=True)
        if not ran.stdout:
            raise VizbenchError(f"Graphviz's {engine} ended with: {ran.stderr.strip()}")
        drawing = pygraphviz.AGraph(string=ran.stdout)
    else:
        raise VizbenchError(f"layout={engine} needs Graphviz's programs. Install it, or use neato.")
    places = [drawing.get_node(node).attr["pos"].split(",") for node in range(n_nodes)]
    drawing.close()
    return np.array(places, np.float64) * (1, -1)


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
