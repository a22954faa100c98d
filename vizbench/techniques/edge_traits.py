"""Direction and weights, as node-link and matrix both treat them."""

import numpy as np
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.core.specs import Options


def graph_kind(options: Options) -> str:
    return "a directed graph" if options["direction"] else "an undirected graph"


def check_traits(graph: Graph, direction: str | None, weights: str | None) -> None:
    if direction and not graph.directed:
        raise VizbenchError(
            f"direction={direction} needs directed graphs, as in shortest-path:directed=true."
        )
    if weights not in (None, "none") and graph.weights is None:
        raise VizbenchError(f"weights={weights} needs a task whose graphs have weights. Drop it.")


def weight_shares(graph: Graph, weights: str | None) -> NDArray[np.float64]:
    """Each edge's weight from 0 to 1 for the heaviest, or 1 for all where weights are not shown."""
    if graph.weights is None or weights == "none":
        return np.ones(len(graph.edges))
    low, high = graph.weights.min(initial=0), graph.weights.max(initial=-np.inf)
    return (graph.weights - low) / (high - low) if high > low else np.ones(len(graph.edges))
