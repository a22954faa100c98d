"""The clustered graphs that the questions about highlighted nodes and their neighbours share."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.core.streams import Bits, below, between
from vizbench.core.task import Parameters
from vizbench.graphs.random_models import community_links, shuffled_with
from vizbench.tasks.easy_graphs import easy_graph
from vizbench.tasks.spans import pick

FEWEST_NODES = 30
MEAN_DEGREES = (4, 6)
PERCENT_BETWEEN_CLUSTERS = 15
ATTEMPTS = 100_000

Links = NDArray[np.bool_]
Numbers = NDArray[np.intp]
Search = Callable[[Links, Numbers, Numbers], Numbers]
"""From the links and each node's degree and cluster to the highlights that would do, one a row."""


def clustered_graph(bits: Bits, sizes: range, search: Search) -> tuple[Graph, Parameters]:
    """A graph with one of the highlights that `search` finds in it.

    The parameters are drawn once and kept through every retry. Drawing them anew would favour
    those under which the label is likely, and so give the label away.
    """
    n = pick(bits, sizes)
    m = between(bits, 2 * n, 3 * n)  # mean degree 4 to 6
    clusters = between(bits, max(3, n // 16), n // 10)
    cluster_of = np.arange(n) % clusters
    for _ in range(ATTEMPTS):
        linked = community_links(bits, n, m, clusters, PERCENT_BETWEEN_CLUSTERS)
        found = search(linked, linked.sum(axis=1), cluster_of)
        if len(found):
            edges, highlight = shuffled_with(bits, linked, found[below(bits, len(found))])
            return Graph(n, edges, highlight), {"clusters": clusters}
    raise VizbenchError(f"no graph of {n} nodes and {m} edges gave this label. Use more nodes.")


def practice_graph(
    bits: Bits, ease: float, fits: Callable[[Links], Links]
) -> tuple[Graph, Parameters]:
    graph, clusters = easy_graph(bits, ease, FEWEST_NODES, MEAN_DEGREES, fits)
    return graph, {"clusters": clusters}


def pairs_of_degrees(degrees: Numbers, first: int, second: int) -> Numbers:
    """Every pair of two different nodes that have these degrees, in this order."""
    wanted = np.outer(degrees == first, degrees == second)
    np.fill_diagonal(wanted, False)
    return np.argwhere(wanted)


def describe(graph: Graph) -> Parameters:
    degrees = sorted(graph.degrees[graph.highlight].tolist())
    names = ["degree"] if len(degrees) == 1 else ["low_degree", "high_degree"]
    sizes = {"n_nodes": graph.n_nodes, "n_edges": len(graph.edges)}
    return {**sizes, **dict(zip(names, degrees, strict=True))}


def neighbours(graph: Graph, node: int) -> set[int]:
    """Each edge at the node gives its other end."""
    return set(graph.edges[:, ::-1][graph.edges == node].tolist())
