"""Visual cluster retrieval: which topological clusters can be seen as compact groups of dots.

The question is from Jacomy, Ficozzi and Munk (2024), who define no detector. This one is
vizbench's own; docs/clusters.md gives its rules and how much its thresholds matter.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn.cluster import HDBSCAN

from vizbench.graphs.communities import largest_first
from vizbench.graphs.components import component_roots
from vizbench.graphs.structure import Nodes

Points = NDArray[np.float64]
MOST_POINTS_MEASURED = 1500
FEWEST_FOR_DIMENSION = 15
LEAST_ROUNDNESS = 0.3
LINE_ROUNDNESS = 0.1
TORN_RATIO = 3.0
GAP_IN_SPACINGS = 1.7


@dataclass(frozen=True)
class Shape:
    """`dimension` is near 1 for dots along a line and near 2 for dots that fill an area.

    `roundness` is the ratio of the principal axes. `torn` dots lie in several distant places.
    """

    size: int
    dimension: float
    roundness: float
    torn: bool

    @classmethod
    def of(cls, points: Points) -> Self:
        stride = math.ceil(len(points) / MOST_POINTS_MEASURED)
        near, middle, far = np.quantile(pdist(points[::stride]), [0.1, 0.4, 0.7])
        # In d dimensions, four times as many pairs lie within 4^(1/d) times the distance.
        dimension = math.log(4) / math.log(middle / near) if middle > 2 * near > 0 else 2.0
        length, width = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        roundness = float(width / length) if length else 1.0
        return cls(len(points), dimension, roundness, bool(far > TORN_RATIO * middle))

    def is_compact(self, compactness: float) -> bool:
        # A short, evenly spaced row of dots can pass the test of dimension.
        if self.torn or self.roundness < LINE_ROUNDNESS:
            return False
        if self.size < FEWEST_FOR_DIMENSION:
            return self.roundness >= LEAST_ROUNDNESS
        return self.dimension >= compactness


@dataclass(frozen=True)
class Cluster:
    """A topological cluster, and the visual `group` that shows it, if any. Both count from 1.

    `overlap` is its best Jaccard index with a compact group, matched or not.
    """

    number: int
    nodes: Nodes
    kind: str
    dimension: float
    overlap: float
    group: int | None

    @property
    def retrieved(self) -> bool:
        return self.group is not None


@dataclass(frozen=True)
class Retrieval:
    """The clusters and the compact groups. A score is None when there is nothing to divide by."""

    clusters: list[Cluster]
    groups: list[Nodes]

    @property
    def n_retrieved(self) -> int:
        return sum(cluster.retrieved for cluster in self.clusters)

    @property
    def precision(self) -> float | None:
        return self.n_retrieved / len(self.groups) if self.groups else None

    @property
    def recall(self) -> float | None:
        return self.n_retrieved / len(self.clusters) if self.clusters else None

    def memberships(self, n_nodes: int) -> list[list[Cluster]]:
        """Each node's clusters, in the order of their numbers."""
        clusters: list[list[Cluster]] = [[] for _ in range(n_nodes)]
        for cluster in self.clusters:
            for node in cluster.nodes.tolist():
                clusters[node].append(cluster)
        return clusters


def dense_groups(points: Points, min_size: int) -> list[Nodes]:
    """Disjoint groups of dots that stand apart, of any shape, from the positions alone."""
    if len(points) < min_size:
        return []
    labels = HDBSCAN(min_cluster_size=min_size, copy=True).fit_predict(points)
    groups = largest_first(np.flatnonzero(labels == label) for label in range(labels.max() + 1))
    # HDBSCAN never answers "one group": it cuts a lone blob at random, or calls it all noise.
    if not groups or (_no_gap_between(groups, points) and _fills_an_area(points)):
        return largest_first([np.arange(len(points))])
    return groups


def _fills_an_area(points: Points) -> bool:
    shape = Shape.of(points)
    return not shape.torn and shape.roundness >= LEAST_ROUNDNESS


def _no_gap_between(groups: Sequence[Nodes], points: Points) -> bool:
    """Whether short hops from dot to dot join most of every group."""
    distances, neighbours = KDTree(points).query(points, min(11, len(points)))
    rank = min(3, len(groups[-1]) - 1)  # a neighbour that even the smallest group holds itself
    spacing = np.median(distances[np.concatenate(groups), rank])
    nodes, ranks = np.nonzero(distances <= GAP_IN_SPACINGS * spacing)
    hops = np.column_stack([nodes, neighbours[nodes, ranks]]).astype(np.int32)
    roots = component_roots(len(points), hops)
    in_largest = roots == np.bincount(roots).argmax()
    return all(in_largest[group].mean() > 0.5 for group in groups)


class Matcher:
    """Measures clusters and dense groups once, to match them under any thresholds."""

    def __init__(self, points: Points, clusters: Sequence[Nodes], groups: Sequence[Nodes]) -> None:
        self._clusters = [(nodes, Shape.of(points[nodes])) for nodes in clusters]
        self._groups = [(nodes, Shape.of(points[nodes])) for nodes in groups]
        self._n_nodes = len(points)

    def retrieval(self, compactness: float, overlap: float) -> Retrieval:
        """Pair clusters and compact groups one to one, best Jaccard index above `overlap` first."""
        groups = [nodes for nodes, shape in self._groups if shape.is_compact(compactness)]
        best: dict[int, float] = {}
        matches: dict[int, int] = {}
        taken = set()
        for index, cluster, group in sorted(self._jaccard(groups), key=lambda pair: -pair[0]):
            best.setdefault(cluster, index)
            if index > overlap and cluster not in matches and group not in taken:
                matches[cluster] = group
                taken.add(group)
        clusters = [
            Cluster(
                number,
                nodes,
                "compact" if number in matches or shape.is_compact(compactness) else "bridge-like",
                shape.dimension,
                best.get(number, 0.0),
                matches.get(number),
            )
            for number, (nodes, shape) in enumerate(self._clusters, 1)
        ]
        return Retrieval(clusters, groups)

    def _jaccard(self, groups: Sequence[Nodes]) -> list[tuple[float, int, int]]:
        group_of = group_numbers(groups, self._n_nodes)
        return [
            (shared / (len(nodes) + len(groups[group - 1]) - shared), cluster, group)
            for cluster, (nodes, _) in enumerate(self._clusters, 1)
            for group, shared in np.transpose(
                np.unique(group_of[nodes], return_counts=True)
            ).tolist()
            if group
        ]


def group_numbers(groups: Sequence[Nodes], n_nodes: int) -> Nodes:
    """Each node's group, counted from 1, or 0."""
    numbers = np.zeros(n_nodes, np.int32)
    for number, nodes in enumerate(groups, 1):
        numbers[nodes] = number
    return numbers
