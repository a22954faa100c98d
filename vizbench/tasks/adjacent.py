"""Whether two highlighted nodes are linked (after Ghoniem et al. and Okoe et al.)."""

import numpy as np

from vizbench.core.instances import Graph
from vizbench.core.streams import below, between, bits_from
from vizbench.core.task import Parameters, Task
from vizbench.tasks import clustered
from vizbench.tasks.clustered import Links, Numbers
from vizbench.tasks.spans import Span, node_counts

DEGREES = (3, 7)


def adjacent(nodes: Span = "30-60") -> Task:
    """Are two nodes linked?"""
    sizes = node_counts(nodes, clustered.FEWEST_NODES)

    def sample(rng: np.random.Generator, label: str, ease: float = 0) -> tuple[Graph, Parameters]:
        bits = bits_from(rng)
        if ease:
            graph, parameters = clustered.practice_graph(
                bits, ease, lambda linked: linked == (label == "yes")
            )
            return graph, parameters | {"same_cluster": parameters["clusters"] == 1}
        ends = between(bits, *DEGREES), between(bits, *DEGREES)
        # Most links lie inside a cluster, so a pair picked freely would answer by its clusters.
        same_cluster = bool(below(bits, 2))

        def search(linked: Links, degrees: Numbers, cluster_of: Numbers) -> Numbers:
            pairs = clustered.pairs_of_degrees(degrees, *ends)
            a, b = pairs.T
            placed = (cluster_of[a] == cluster_of[b]) == same_cluster
            return pairs[placed & (linked[a, b] == (label == "yes"))]

        graph, parameters = clustered.clustered_graph(bits, sizes, search)
        return graph, parameters | {"same_cluster": same_cluster}

    return Task(
        question="Is there an edge between the two highlighted nodes?",
        labels=("yes", "no"),
        sample=sample,
        answer=_linked,
        parameters=clustered.describe,
        techniques=("node-link", "matrix"),
        sensitive_to="layout, edges that pass behind nodes, how nodes are highlighted",
        size=20_000,
    )


def _linked(graph: Graph) -> str:
    a, b = graph.highlight
    return "yes" if b in clustered.neighbours(graph, a) else "no"
