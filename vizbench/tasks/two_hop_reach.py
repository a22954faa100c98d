"""How many nodes lie within two links of a highlighted one (after Okoe et al.)."""

import numpy as np

from vizbench.core.instances import Graph
from vizbench.core.streams import between, bits_from
from vizbench.core.task import Parameters, Task
from vizbench.graphs.structure import adjacency, distances_from
from vizbench.tasks import clustered
from vizbench.tasks.clustered import Links, Numbers
from vizbench.tasks.easy_graphs import within
from vizbench.tasks.spans import Span, node_counts

DEGREES = (3, 4)


def two_hop_reach(nodes: Span = "30-60") -> Task:
    """How many nodes are within two links?"""
    sizes = node_counts(nodes, clustered.FEWEST_NODES)

    def sample(rng: np.random.Generator, label: int, ease: float = 0) -> tuple[Graph, Parameters]:
        bits = bits_from(rng)
        if ease:
            return clustered.practice_graph(
                bits, ease, lambda linked: within(linked, 2).sum(axis=1) - 1 == label
            )
        degree = between(bits, *DEGREES)

        def search(linked: Links, degrees: Numbers, cluster_of: Numbers) -> Numbers:
            starts = np.flatnonzero(degrees == degree)
            reached = linked[starts] | (linked[starts] @ linked)
            return starts[reached.sum(axis=1) - 1 == label, None]  # two links also lead back

        return clustered.clustered_graph(bits, sizes, search)

    return Task(
        question="How many other nodes are at most two edges away from the highlighted node?",
        labels=range(9, 17),
        sample=sample,
        answer=_count_reached,
        parameters=clustered.describe,
        techniques=("node-link", "matrix"),
        sensitive_to="layout, edge style, matrix order, how the node is highlighted",
        size=20_000,
    )


def _count_reached(graph: Graph) -> int:
    distances = distances_from(graph.highlight[0], *adjacency(graph.n_nodes, graph.edges))
    return int(np.count_nonzero((distances == 1) | (distances == 2)))
