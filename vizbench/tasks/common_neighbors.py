"""How many neighbours two highlighted nodes share (after Ghoniem et al. and Okoe et al.)."""

import numpy as np

from vizbench.core.instances import Graph
from vizbench.core.streams import between, bits_from
from vizbench.core.task import Parameters, Task
from vizbench.tasks import clustered
from vizbench.tasks.clustered import Links, Numbers
from vizbench.tasks.spans import Span, node_counts

DEGREES = (4, 6)


def common_neighbors(nodes: Span = "30-60") -> Task:
    """How many neighbours do two nodes share?"""
    sizes = node_counts(nodes, clustered.FEWEST_NODES)

    def sample(rng: np.random.Generator, label: int, ease: float = 0) -> tuple[Graph, Parameters]:
        bits = bits_from(rng)
        if ease:
            return clustered.practice_graph(
                bits, ease, lambda linked: ~linked & (linked.astype(np.float32) @ linked == label)
            )
        ends = between(bits, *DEGREES), between(bits, *DEGREES)

        def search(linked: Links, degrees: Numbers, cluster_of: Numbers) -> Numbers:
            pairs = clustered.pairs_of_degrees(degrees, *ends)
            a, b = pairs.T
            # Always an unlinked pair in one cluster, since either fact would hint at the count.
            alike = (cluster_of[a] == cluster_of[b]) & ~linked[a, b]
            return pairs[alike & ((linked[a] & linked[b]).sum(axis=1) == label)]

        return clustered.clustered_graph(bits, sizes, search)

    return Task(
        question="How many nodes have an edge to both of the two highlighted nodes?",
        labels=range(4),
        sample=sample,
        answer=_count_shared,
        parameters=clustered.describe,
        metric="accuracy",
        techniques=("node-link", "matrix"),
        sensitive_to="clutter inside clusters, layout, matrix order, how nodes are highlighted",
        size=20_000,
    )


def _count_shared(graph: Graph) -> int:
    a, b = graph.highlight
    return len(clustered.neighbours(graph, a) & clustered.neighbours(graph, b))
