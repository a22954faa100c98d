"""Which of two highlighted nodes has more links (after Okoe et al.)."""

import numpy as np

from vizbench.core.instances import Graph
from vizbench.core.streams import between, bits_from
from vizbench.core.task import Parameters, Task
from vizbench.tasks import clustered
from vizbench.tasks.clustered import Links, Numbers
from vizbench.tasks.spans import Span, node_counts

LOW_DEGREES = (2, 5)
GAPS = (1, 4)


def higher_degree(nodes: Span = "30-60") -> Task:
    """Which of two nodes has more links?"""
    sizes = node_counts(nodes, clustered.FEWEST_NODES)

    def sample(rng: np.random.Generator, label: str, ease: float = 0) -> tuple[Graph, Parameters]:
        bits = bits_from(rng)
        if ease:
            sign = 1 if label == "first" else -1
            return clustered.practice_graph(
                bits, ease, lambda linked: sign * np.subtract.outer(*[linked.sum(axis=1)] * 2) > 1
            )
        low = between(bits, *LOW_DEGREES)
        high = low + between(bits, *GAPS)
        ends = (high, low) if label == "first" else (low, high)

        def search(linked: Links, degrees: Numbers, cluster_of: Numbers) -> Numbers:
            return clustered.pairs_of_degrees(degrees, *ends)

        return clustered.clustered_graph(bits, sizes, search)

    return Task(
        question="Which of the two highlighted nodes has more edges?",
        labels=("first", "second"),
        sample=sample,
        answer=_better_connected,
        parameters=_describe,
        techniques=("node-link", "matrix"),
        technique_options={"node-link": {"ordered": True}, "matrix": {"ordered": True}},
        sensitive_to="clutter around nodes, layout, how the two nodes are told apart",
        size=20_000,
    )


def _better_connected(graph: Graph) -> str:
    first, second = graph.degrees[graph.highlight]
    # A tie is no label, which keeps it out of instances cut from a user's graphs.
    return "tie" if first == second else "first" if first > second else "second"


def _describe(graph: Graph) -> Parameters:
    return clustered.describe(graph) | {"gap": int(np.ptp(graph.degrees[graph.highlight]))}
