"""Orders for the rows of an adjacency matrix."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

import numpy as np

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.core.streams import keyed_bits, permutation
from vizbench.graphs.louvain import louvain
from vizbench.graphs.own_methods import Method, call_on_graph, own_function
from vizbench.graphs.structure import Nodes

Ordering = Literal["louvain", "random", "degree", "rcm", "file"]


def order(graph: Graph, method: Ordering | Method = "louvain") -> Nodes:
    """The nodes, first row first. It depends on the edges alone, never on the highlight.

    `louvain` groups communities, largest first; `degree` starts with the best linked; `rcm` is
    reverse Cuthill-McKee, which keeps edges near the diagonal; `file` is a graph file's own.
    `method` may also be a function from a graph to its nodes, itself or as `FILE.py:name`.
    """
    if function := own_function("order", method, get_args(Ordering)):
        return _checked_order(graph, call_on_graph(function, graph))
    graph = graph.undirected()
    bits = keyed_bits("order", graph.n_nodes, graph.edges.tobytes())
    nodes: np.ndarray
    match method:
        case "louvain":
            community = louvain(graph.n_nodes, graph.edges, bits)
            nodes = np.lexsort((community, -np.bincount(community)[community]))
        case "random":
            nodes = permutation(bits, graph.n_nodes)
        case "degree":
            nodes = np.argsort(-graph.degrees, kind="stable")
        case "rcm":
            from scipy.sparse import csgraph, csr_array

            links = (np.ones(len(graph.edges)), tuple(graph.edges.T))
            nodes = csgraph.reverse_cuthill_mckee(csr_array(links, (graph.n_nodes,) * 2))
        case "file":
            if graph.order is None:
                raise VizbenchError("order=file needs graphs from files; give them with --graph.")
            nodes = graph.order
    return nodes.astype(np.int32)


def _checked_order(graph: Graph, returned: Any) -> Nodes:
    nodes = np.array(list(returned) if isinstance(returned, Iterable) else [])
    if nodes.dtype.kind not in "iu" or sorted(nodes.tolist()) != list(range(graph.n_nodes)):
        raise VizbenchError(
            f"the order function must return each of the nodes 0 to {graph.n_nodes - 1} once, "
            "the first row's first."
        )
    return nodes.astype(np.int32)
