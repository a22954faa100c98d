"""The abstract data that tasks sample and techniques draw. An instance holds no label."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import networkx as nx

Instance = Any
"""A `Graph`, a `Grid`, or any dataclass or dict of numbers, strings and arrays."""


@dataclass(eq=False)
class Graph:
    """A graph without loops or repeated edges, on the nodes 0 to `n_nodes` − 1.

    If it is `directed`, each row of `edges` is a source and a target. `weights` has one number per
    edge, or is None.
    `positions` (a row per node, y downwards) and `order` (the nodes, first row first) are a graph
    file's own, and None for generated graphs.
    """

    n_nodes: int
    edges: NDArray[np.int32]
    highlight: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    positions: NDArray[np.float64] | None = None
    order: NDArray[np.int32] | None = None
    directed: bool = False
    weights: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        self.n_nodes = int(self.n_nodes)
        self.edges = np.ascontiguousarray(self.edges, np.int32).reshape(-1, 2)
        self.highlight = np.ascontiguousarray(self.highlight, np.int32).reshape(-1)
        if self.positions is not None:
            self.positions = np.ascontiguousarray(self.positions, np.float64).reshape(-1, 2)
        if self.order is not None:
            self.order = np.ascontiguousarray(self.order, np.int32)
        self.directed = bool(self.directed)
        if self.weights is not None:
            self.weights = np.ascontiguousarray(self.weights, np.float64).reshape(-1)
            if len(self.weights) != len(self.edges) or not np.isfinite(self.weights).all():
                raise ValueError("a graph's weights need one finite number per edge")
        # Compiled code indexes by node without bounds checks; a negative one views as huge.
        for nodes in (self.edges, self.highlight, self.order):
            if nodes is not None and nodes.size and nodes.view(np.uint32).max() >= self.n_nodes:
                raise ValueError(f"a graph's nodes must be numbered 0 to {self.n_nodes - 1}")
        for per_node in (self.positions, self.order):
            if per_node is not None and len(per_node) != self.n_nodes:
                raise ValueError("a graph's positions and order need one entry per node")

    @property
    def degrees(self) -> NDArray[np.intp]:
        """How many edges meet at each node, whichever way they point."""
        return np.bincount(self.edges.ravel(), minlength=self.n_nodes)

    def undirected(self) -> Self:
        """The graph without direction. Two opposite edges become one, and their weights add up."""
        if not self.directed:
            return self
        edges, weights = merged_edges(np.sort(self.edges, axis=1), self.weights)
        return replace(self, edges=edges, directed=False, weights=weights)

    def plain(self) -> Self:
        """The graph without direction or weights."""
        return self.undirected() if self.weights is None else replace(self, weights=None).plain()

    def of_the_kind(self, example: "Graph") -> Self:
        """The graph, with its direction and its weights only if `example` has such."""
        graph = self if example.directed else self.undirected()
        return graph if example.weights is not None else replace(graph, weights=None)

    def to_networkx(self) -> "nx.Graph":
        """A `Graph` or `DiGraph`, with a boolean `highlight` on every node, and any `weight`."""
        import networkx as nx

        graph = nx.DiGraph() if self.directed else nx.Graph()
        highlighted = set(self.highlight.tolist())
        graph.add_nodes_from((n, {"highlight": n in highlighted}) for n in range(self.n_nodes))
        if self.weights is None:
            graph.add_edges_from(self.edges.tolist())
        else:
            ends = self.edges.T.tolist()
            graph.add_weighted_edges_from(zip(*ends, self.weights.tolist(), strict=True))
        return graph

    @classmethod
    def from_networkx(
        cls, graph: "nx.Graph", highlight: Any = (), weight: str | None = "weight"
    ) -> Self:
        """Number the nodes in the graph's own order, keep direction, and drop loops.

        `highlight` lists nodes by their names. `weight` is the edge attribute that holds the
        weights, or None to leave them out. Among weighted edges, one without a weight counts 1.
        Repeated edges become one, and their weights add up.
        """
        number = {node: index for index, node in enumerate(graph)}
        links = [(a, b, data.get(weight)) for a, b, data in graph.edges(data=True) if a != b]
        pairs = np.array([(number[a], number[b]) for a, b, _ in links], np.int32).reshape(-1, 2)
        weights = None
        if any(value is not None for _, _, value in links):
            weights = np.array([1 if value is None else value for _, _, value in links], float)
        directed = graph.is_directed()
        edges, weights = merged_edges(pairs if directed else np.sort(pairs, axis=1), weights)
        marked = np.array([number[node] for node in highlight])
        return cls(len(number), edges, marked, directed=directed, weights=weights)


def merged_edges(
    pairs: NDArray[np.integer], weights: NDArray[np.float64] | None
) -> tuple[NDArray[np.int32], NDArray[np.float64] | None]:
    """The different rows of `pairs` in sorted order, and the sum of the weights of each."""
    wide = pairs.astype(np.int64)
    packed, place = np.unique(wide[:, 0] << 32 | wide[:, 1], return_inverse=True)
    edges = np.column_stack([packed >> 32, packed & 0xFFFFFFFF]).astype(np.int32)
    return edges, None if weights is None else np.bincount(place, weights).astype(np.float64)


@dataclass(eq=False)
class Grid:
    """A square grid of stimuli, row by row: each cell's colour and shape, as small integers."""

    colors: NDArray[np.int8]
    shapes: NDArray[np.int8]

    def __post_init__(self) -> None:
        self.colors = np.ascontiguousarray(self.colors, np.int8).reshape(-1)
        self.shapes = np.ascontiguousarray(self.shapes, np.int8).reshape(-1)
        if len(self.colors) != len(self.shapes) or self.side**2 != len(self.colors):
            raise ValueError("a grid needs a colour and a shape for every cell of a square")

    @property
    def side(self) -> int:
        return round(len(self.colors) ** 0.5)


class Record(dict[str, Any]):
    """Any other instance, as read from a dataset: `record.points` or `record["points"]`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no field {name!r}; there are {', '.join(self)}") from None
