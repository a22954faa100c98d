"""Small graphs to practise on, for the questions about highlighted nodes."""

from collections.abc import Callable
from itertools import count

import numpy as np
from numpy.typing import NDArray

from vizbench.core.instances import Graph
from vizbench.core.streams import Bits, below, between
from vizbench.graphs.random_models import community_links, shuffled_with

FEWEST_NODES = 7
NODES_PER_CLUSTER = 8
PERCENT_BETWEEN_CLUSTERS = 15
ATTEMPTS_PER_SIZE = 50

Links = NDArray[np.bool_]


def easy_graph(
    bits: Bits,
    ease: float,
    most_nodes: int,
    mean_degrees: tuple[float, float],
    fits: Callable[[Links], Links],
) -> tuple[Graph, int]:
    """A graph with highlights that give the label, and its number of clusters.

    Args:
        bits: The source of chance.
        ease: From 1, for the smallest and sparsest graphs, down to 0 for those like the task's.
        most_nodes: The size of the task's smallest graphs.
        mean_degrees: The range of their mean degree.
        fits: From the matrix of links to the nodes, or the matrix of pairs, that give the label.
    """
    size = round(most_nodes - ease * (most_nodes - FEWEST_NODES))
    low, high = (degree - ease * (degree - 2) * 3 / 4 for degree in mean_degrees)
    for attempt in count():
        n = size + attempt // ATTEMPTS_PER_SIZE  # some labels need more nodes
        clusters = max(n // NODES_PER_CLUSTER, 1)
        m = between(bits, round(n * low / 2), round(n * high / 2))
        linked = community_links(bits, n, m, clusters, PERCENT_BETWEEN_CLUSTERS)
        fitting = fits(linked)
        found = np.argwhere(fitting & ~np.eye(n, dtype=bool) if fitting.ndim == 2 else fitting)
        if len(found):
            break
    return Graph(n, *shuffled_with(bits, linked, found[below(bits, len(found))])), clusters


def within(linked: Links, steps: int) -> Links:
    """Which pairs of nodes are at most `steps` links apart."""
    step = linked + np.eye(len(linked), dtype=np.float32)
    return np.linalg.matrix_power(step, steps) > 0
