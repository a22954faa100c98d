"""Stress and edge crossings, the two usual measures of how readable a layout is."""

from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from vizbench.core.instances import Graph
from vizbench.graphs.structure import Nodes, adjacency, distances_from

MOST_NODES, MOST_SEGMENTS = 5000, 50_000
"""Both measures take quadratic time, so beyond these they are NaN."""

Points = NDArray[np.float64]


def stress(graph: Graph, positions: Points) -> float:
    """How far drawn distances are from path lengths: 0 if proportional, and at most 1.

    It is the mean of ((drawn − path) / path)² over connected pairs, at the scale that minimises it.
    """
    if graph.n_nodes > MOST_NODES or not len(graph.edges):
        return np.nan
    return _remembered_stress(graph.edges.tobytes(), positions.tobytes())


def crossings(paths: Points, edges: Nodes) -> float:
    """How often edges without a common node cross. `paths` is edges × corners × 2."""
    n_pieces = paths.shape[1] - 1
    if len(edges) * n_pieces > MOST_SEGMENTS:
        return np.nan
    segments = np.concatenate([paths[:, :-1], paths[:, 1:]], axis=2).reshape(-1, 4)
    return _remembered_crossings(segments.T.tobytes(), edges.repeat(n_pieces, axis=0).T.tobytes())


@lru_cache(maxsize=64)  # a user's graph is drawn for many instances
def _remembered_stress(edges: bytes, positions: bytes) -> float:
    pairs = np.frombuffer(edges, np.int32).reshape(-1, 2).copy()
    return round(_stress(pairs, np.frombuffer(positions).reshape(-1, 2)), 6)


@lru_cache(maxsize=64)
def _remembered_crossings(segments: bytes, ends: bytes) -> float:
    columns = np.frombuffer(segments).reshape(4, -1), np.frombuffer(ends, np.int32).reshape(2, -1)
    return float(_crossings(*columns))


@njit(cache=True)
def _stress(edges: Nodes, positions: Points) -> float:
    starts, neighbours = adjacency(len(positions), edges)
    n_pairs, total, squares = 0, 0.0, 0.0
    for a in range(len(positions)):
        lengths = distances_from(a, starts, neighbours)
        for b in range(a):
            if lengths[b] > 0:
                dx, dy = positions[a, 0] - positions[b, 0], positions[a, 1] - positions[b, 1]
                ratio = np.sqrt(dx * dx + dy * dy) / lengths[b]
                n_pairs, total, squares = n_pairs + 1, total + ratio, squares + ratio * ratio
    return max(1 - total * total / (n_pairs * squares), 0.0) if squares else np.nan


@njit(cache=True)
def _crossings(segments: Points, ends: Nodes) -> int:
    x0, y0, x1, y1, sources, targets = (
        segments[0],
        segments[1],
        segments[2],
        segments[3],
        ends[0],
        ends[1],
    )
    count = 0
    for a in range(len(x0)):
        x, y, dx, dy, source, target = (
            x0[a],
            y0[a],
            x1[a] - x0[a],
            y1[a] - y0[a],
            sources[a],
            targets[a],
        )
        for b in range(a):  # without branches, so that it runs on vector units
            start_x, start_y, end_x, end_y = x0[b] - x, y0[b] - y, x1[b] - x, y1[b] - y
            first, second = dx * start_y - dy * start_x, dx * end_y - dy * end_x
            third = start_x * end_y - start_y * end_x
            apart = (sources[b] != source) & (sources[b] != target)
            apart &= (targets[b] != source) & (targets[b] != target)
            count += apart & (first * second < 0) & (third * (third + first - second) < 0)
    return count
