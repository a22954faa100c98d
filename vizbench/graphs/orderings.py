"""Orders for the rows of an adjacency matrix."""

from typing import Literal, get_args

import numpy as np

from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.instances import Graph
from vizbench.core.streams import keyed_bits, permutation
from vizbench.graphs.louvain import louvain
from vizbench.graphs.structure import Nodes

Ordering = Literal["louvain", "random", "degree", "rcm", "file"]


def order(graph: Graph, method: Ordering = "louvain") -> Nodes:
    """The nodes, first row first. It depends on the edges alone, never on the highlight.

    `louvain` groups communities, largest first; `degree` starts with the best linked; `rcm` is
    reverse Cuthill-McKee, which keeps edges near the diagonal; `file` is a graph file's own.
    """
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
        case _:
            raise unknown("order", method, get_args(Ordering))
    return nodes.astype(np.int32)
