"""Neighbour lists, distances and an isomorphism invariant, for use inside compiled code."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from vizbench.core.streams import scramble

Nodes = NDArray[np.int32]
REFINEMENT_ROUNDS = 4


@njit(cache=True)
def adjacency(n_nodes: int, edges: Nodes) -> tuple[Nodes, Nodes]:
    """Node v's neighbours are `neighbours[starts[v]:starts[v + 1]]`."""
    starts = np.zeros(n_nodes + 1, np.int32)
    for a, b in edges:
        starts[a + 1] += 1
        starts[b + 1] += 1
    for node in range(n_nodes):
        starts[node + 1] += starts[node]
    filled = starts[:-1].copy()
    neighbours = np.empty(2 * len(edges), np.int32)
    for a, b in edges:
        neighbours[filled[a]] = b
        filled[a] += 1
        neighbours[filled[b]] = a
        filled[b] += 1
    return starts, neighbours


@njit(cache=True)
def successors(n_nodes: int, edges: Nodes) -> tuple[Nodes, Nodes]:
    """The same lists, holding only the targets of the edges that leave each node."""
    starts = np.zeros(n_nodes + 1, np.int32)
    for source, _ in edges:
        starts[source + 1] += 1
    for node in range(n_nodes):
        starts[node + 1] += starts[node]
    filled, targets = starts[:-1].copy(), np.empty(len(edges), np.int32)
    for source, target in edges:
        targets[filled[source]] = target
        filled[source] += 1
    return starts, targets


@njit(cache=True)
def distances_from(source: int, starts: Nodes, neighbours: Nodes) -> Nodes:
    """Each node's number of links from `source`, or −1 where there is no path."""
    distances = np.full(len(starts) - 1, -1, np.int32)
    queue = np.empty(len(distances), np.int32)
    distances[source], queue[0] = 0, source
    head, tail = 0, 1
    while head < tail:
        node = queue[head]
        head += 1
        for at in range(starts[node], starts[node + 1]):
            other = neighbours[at]
            if distances[other] < 0:
                distances[other] = distances[node] + 1
                queue[tail] = other
                tail += 1
    return distances


@njit(cache=True)
def invariant(n_nodes: int, edges: Nodes, highlight: Nodes) -> np.uint64:
    """A Weisfeiler-Lehman hash: equal for isomorphic graphs, and seldom for others."""
    colours = np.ones(n_nodes, np.uint64)
    for node in highlight:
        colours[node] = 2
    gathered = np.empty(n_nodes, np.uint64)
    for _ in range(REFINEMENT_ROUNDS):
        for node in range(n_nodes):
            gathered[node] = colours[node] * np.uint64(0x2545F4914F6CDD1D)
            colours[node] = scramble(colours[node])
        for a, b in edges:
            gathered[a] += colours[b]
            gathered[b] += colours[a]
        for node in range(n_nodes):
            colours[node] = scramble(gathered[node])
    return scramble(colours.sum())
