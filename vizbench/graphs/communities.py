"""Topological clusters: clique percolation, Leiden and Louvain.

Each returns arrays of nodes in rising order, the largest cluster first.
"""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.graphs.cliques import covering_cliques, percolate
from vizbench.graphs.structure import Nodes

# Counted, not timed, so that a graph passes or fails alike on every machine.
MAX_CLIQUES = 10_000_000
MAX_CLIQUE_MEMBERS = 100_000_000
MAX_STEPS = 1_500_000_000
LEIDEN_ROUNDS = 10
STRETCHING_SLACK = 1.25
LEAST_MODULARITY = 0.2


def clique_percolation(graph: Graph, k: int) -> list[Nodes]:
    """The unions of k-cliques that reach one another through overlaps of k − 1 nodes.

    Clusters may overlap, and a node in no k-clique is in none (Palla et al., 2005).
    """
    if k < 2:
        raise VizbenchError(f"The clique size is {k}. Give at least 2.")
    if k > graph.n_nodes:
        return []
    # Numbered by rising degree, no node has more than √(2 × edges) later neighbours.
    by_degree = np.argsort(graph.degrees, kind="stable").astype(np.int32)
    edges = np.sort(np.argsort(by_degree).astype(np.int32)[graph.edges], axis=1)
    edges = edges[np.argsort(edges[:, 0], kind="stable")]
    starts = np.searchsorted(edges[:, 0], np.arange(graph.n_nodes + 1)).astype(np.int32)
    members, bounds, finished = covering_cliques(
        starts, edges[:, 1].copy(), k, MAX_CLIQUES, MAX_CLIQUE_MEMBERS, MAX_STEPS
    )
    if finished:
        community, finished = percolate(graph.n_nodes, members, bounds, k, MAX_STEPS)
    if not finished:
        raise VizbenchError(
            f"This graph has too many overlapping cliques for clique percolation at size {k}. "
            "Use Leiden instead (--method leiden)."
        )
    if not len(community):
        return []
    order = np.argsort(community, kind="stable")
    clusters = []
    for cliques in np.split(order, np.flatnonzero(np.diff(community[order])) + 1):
        sizes = bounds[cliques + 1] - bounds[cliques]
        ends = np.cumsum(sizes, dtype=np.int32)
        places = np.repeat(bounds[cliques + 1] - ends, sizes) + np.arange(ends[-1], dtype=np.int32)
        clusters.append(by_degree[np.unique(members[places])])
    return largest_first(clusters)


def leiden(graph: Graph, *, resolution: float = 1.0, seed: int = 0) -> list[Nodes]:
    """A partition of high modularity (Traag, Waltman and van Eck, 2019)."""
    with _seeded_igraph(graph, seed) as network:
        return largest_first(
            network.community_leiden(
                "modularity", resolution=resolution, n_iterations=LEIDEN_ROUNDS
            )
        )


def louvain(graph: Graph, *, resolution: float = 1.0, seed: int = 0) -> list[Nodes]:
    """A partition of high modularity (Blondel et al., 2008)."""
    with _seeded_igraph(graph, seed) as network:
        return largest_first(network.community_multilevel(resolution=resolution))


def split_percolation(
    graph: Graph, k: int, max_size: int, resolution: float = 1.0, seed: int = 0
) -> list[Nodes]:
    """Clique percolation, with Leiden splitting each cluster of over `max_size` nodes once.

    A cluster stays whole if it has no denser parts to find: if it has hardly more edges than a
    stretching of k-cliques, or if its Leiden parts have a low modularity, as in one large clique.
    """
    clusters = []
    for cluster in clique_percolation(graph, k):
        parts = [cluster]
        if len(cluster) > max_size:
            inner = subgraph(graph, cluster)
            fewest_edges = (k - 1) * len(cluster) - k * (k - 1) // 2
            if len(inner.edges) > STRETCHING_SLACK * fewest_edges:
                partition = leiden(inner, resolution=resolution, seed=seed)
                if modularity(inner, partition) >= LEAST_MODULARITY:
                    parts = [cluster[part] for part in partition]
        clusters += parts
    return largest_first(clusters)


def subgraph(graph: Graph, nodes: Nodes) -> Graph:
    """The graph among `nodes`, numbered by their places in that array."""
    place = np.full(graph.n_nodes, -1, np.int32)
    place[nodes] = np.arange(len(nodes))
    edges = place[graph.edges]
    kept = (edges >= 0).all(axis=1)
    weights = None if graph.weights is None else graph.weights[kept]
    return Graph(len(nodes), edges[kept], directed=graph.directed, weights=weights)


def modularity(graph: Graph, partition: list[Nodes]) -> float:
    part_of = np.empty(graph.n_nodes, np.intp)
    for part, nodes in enumerate(partition):
        part_of[nodes] = part
    ends = part_of[graph.edges]
    shares = np.bincount(ends.ravel()) / ends.size
    return float(np.mean(ends[:, 0] == ends[:, 1]) - shares @ shares)


def largest_first(clusters: Iterable[ArrayLike]) -> list[Nodes]:
    ordered = (np.sort(np.asarray(cluster, np.int32)) for cluster in clusters)
    return sorted(ordered, key=lambda nodes: (-len(nodes), nodes.tolist()))


@contextmanager
def _seeded_igraph(graph: Graph, seed: int) -> Iterator[Any]:
    import igraph

    # igraph has one generator for the whole process, by default the `random` module itself.
    igraph.set_random_number_generator(random.Random(seed))
    try:
        yield igraph.Graph(graph.n_nodes, graph.edges.tolist())
    finally:
        igraph.set_random_number_generator(random)
