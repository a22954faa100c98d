"""ForceAtlas2 against `fa2`, and clique percolation against networkx.

Run `python benchmarks/clusters.py`; it needs the `benchmarks` extra. Everything runs on one core.
"""

import os
import time

import networkx as nx
import numpy as np
from fa2 import ForceAtlas2
from measuring import timed
from scipy.sparse import coo_matrix
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from vizbench.core.instances import Graph
from vizbench.core.streams import keyed_bits
from vizbench.graphs.communities import clique_percolation
from vizbench.graphs.forceatlas2 import GRAVITY, SCALING, forceatlas2
from vizbench.graphs.stretching import bridge_cluster_graph

ITERATIONS = 100
NEAREST = 10


def clustered_graph(n_groups=250, group_size=30, n_inside=78_000, n_edges=85_000):
    rng = np.random.default_rng(0)
    pairs = np.column_stack(np.triu_indices(group_size, 1))
    inside = np.concatenate([pairs + group * group_size for group in range(n_groups)])
    edges = set(map(tuple, rng.permutation(inside)[:n_inside].tolist()))
    while len(edges) < n_edges:
        edges.add(tuple(sorted(rng.choice(n_groups * group_size, 2, replace=False).tolist())))
    return Graph(n_groups * group_size, np.array(sorted(edges)))


def energy(graph, positions, linlog):
    """What ForceAtlas2's forces minimise, per unit of repulsion. Lower is better."""
    mass = graph.degrees + 1.0
    lengths = np.linalg.norm(np.subtract(*positions[graph.edges.T]), axis=1)
    total = ((1 + lengths) * np.log1p(lengths) - lengths if linlog else lengths**2 / 2).sum()
    centre = np.average(positions, axis=0, weights=mass)
    total += GRAVITY * mass @ np.linalg.norm(positions - centre, axis=1)
    for node in range(1, graph.n_nodes):
        distances = cdist(positions[node : node + 1], positions[:node])[0]
        total -= SCALING * mass[node] * (mass[:node] @ np.log(distances))
    return total / (SCALING * (mass.sum() ** 2 - mass @ mass) / 2)


def neighbour_share(matrix, positions):
    """How many of a node's nearest dots are its neighbours in the graph. Higher is better."""
    nearest = KDTree(positions).query(positions, NEAREST + 1)[1][:, 1:]
    return matrix[np.repeat(np.arange(len(positions)), NEAREST), nearest.ravel()].mean()


def fa2_layout(matrix, linlog):
    """The seconds of `fa2`'s iterations, without its slow reading of the graph, and its layout."""
    ticks = []
    positions = ForceAtlas2(linLogMode=linlog, seed=0, verbose=False).forceatlas2(
        matrix, iterations=ITERATIONS, callbacks=[lambda *_: ticks.append(time.perf_counter())]
    )
    return (ticks[-1] - ticks[0]) * ITERATIONS / (ITERATIONS - 1), np.array(positions)


def compare_layouts(name, graph):
    upper = coo_matrix((np.ones(len(graph.edges)), graph.edges.T), (graph.n_nodes,) * 2)
    matrix = (upper + upper.T).tocsr()
    for linlog in (False, True):
        ours, layout = timed(
            forceatlas2, graph, keyed_bits(0), linlog=linlog, iterations=ITERATIONS
        )
        theirs, reference = fa2_layout(matrix, linlog)
        print(
            f"ForceAtlas2, {name}, {'LinLog' if linlog else 'linear'}, {ITERATIONS} iterations: "
            f"{ours:.2f} s, fa2 {theirs:.2f} s, {theirs / ours:.1f}×\n"
            f"  energy {energy(graph, layout, linlog):.3f}, "
            f"fa2 {energy(graph, reference, linlog):.3f}; "
            f"neighbours among nearest dots {neighbour_share(matrix, layout):.3f}, "
            f"fa2 {neighbour_share(matrix, reference):.3f}"
        )


def compare_percolation(graph, k):
    network = graph.to_networkx()
    ours, found = timed(clique_percolation, graph, k)
    theirs, expected = timed(lambda: set(nx.community.k_clique_communities(network, k)))
    equal = {frozenset(cluster.tolist()) for cluster in found} == expected
    print(
        f"Clique percolation, example, k={k}: {ours:.2f} s, networkx {theirs:.2f} s, "
        f"{theirs / ours:.1f}×; equal results: {equal}"
    )


def main():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    small = bridge_cluster_graph(7, 25, 30)
    forceatlas2(small, keyed_bits(0))  # compile, or load what was compiled
    clique_percolation(small, 7)
    seconds, _ = timed(lambda: [forceatlas2(small, keyed_bits(n), linlog=True) for n in range(100)])
    print(f"LinLog, {small.n_nodes} nodes, {len(small.edges)} edges: {10 * seconds:.2f} ms")
    example, large = bridge_cluster_graph(), clustered_graph()
    compare_percolation(example, 100)
    compare_layouts("example", example)
    compare_layouts("7,500 nodes", large)


if __name__ == "__main__":
    main()
