"""The distance between two highlighted nodes (Giovannangeli et al., after Okoe et al.)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numba import njit

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.core.streams import Bits, below, between, bits_from
from vizbench.core.task import Parameters, Slot, Task
from vizbench.graphs.random_models import community_graph
from vizbench.graphs.structure import Nodes, adjacency, distances_from, successors
from vizbench.tasks.easy_graphs import easy_graph, within
from vizbench.tasks.spans import Span, node_counts, pick

DISTANCES = (2, 3, 4)
END_DEGREES = (2, 5)
DIRECTED_END_DEGREES = (1, 3)
PERCENT_BETWEEN_COMMUNITIES = 15
MAX_PAPER_NODES = 5000
PAPER_OPTIONS = {"node-link": {"emphasis": False}, "matrix": {"emphasis": False, "grid": False}}


def shortest_path(
    edition: str, graphs: Mapping[str, Graph], nodes: Span = "30-60", directed: bool = False
) -> Task:
    """How far apart are two nodes?"""
    sizes = node_counts(nodes, fewest=20)

    def sample(rng: np.random.Generator, label: int, ease: float = 0) -> tuple[Graph, Parameters]:
        bits = bits_from(rng)
        if ease:
            graph, communities = easy_graph(
                bits,
                ease,
                min(sizes[0], 30),
                (2.5, 4),
                lambda linked: within(linked, label) & ~within(linked, label - 1),
            )
            return graph, {"communities": communities}
        n, m, communities = _dimensions(bits, sizes)
        edges, ends = _graph_with_all_distances(bits, n, m, communities)
        return Graph(n, edges, ends[DISTANCES.index(label)]), {"communities": communities}

    task = Task(
        question="How many edges are on the shortest path between the two highlighted nodes?",
        labels=DISTANCES,
        sample=sample,
        answer=_distance,
        parameters=_describe,
        metric="accuracy",
        techniques=("node-link", "matrix"),
        sensitive_to="layout, edge style and bundling, matrix order, how nodes are highlighted",
        size=20_000,
    )
    if directed:
        if edition != "standard":
            raise VizbenchError("the paper edition has no direction. Drop directed=true.")
        return _directed_form(task, sizes)
    return task if edition == "standard" else _paper_edition(task, graphs)


def _dimensions(bits: Bits, sizes: range) -> tuple[int, int, int]:
    """The numbers of nodes, edges and communities."""
    n = pick(bits, sizes)
    m = between(bits, (5 * n + 3) // 4, 2 * n)  # mean degree 2.5 to 4
    return n, m, between(bits, 3, max(3, n // 10))


def _distance(graph: Graph) -> int:
    source, target = graph.highlight
    lists = successors if graph.directed else adjacency
    return int(distances_from(source, *lists(graph.n_nodes, graph.edges))[target])


def _describe(graph: Graph) -> Parameters:
    low, high = sorted(graph.degrees[graph.highlight].tolist())
    sizes = {"n_nodes": graph.n_nodes, "n_edges": len(graph.edges)}
    return {**sizes, "low_degree": low, "high_degree": high}


@njit(cache=True)
def _graph_with_all_distances(bits: Bits, n: int, m: int, communities: int) -> tuple[Nodes, Nodes]:
    """A graph and, for each distance, a random pair of nodes with the same two degrees.

    Nothing here sees the label, so neither the graph nor the degrees can tell it.
    """
    while True:
        degree_a, degree_b = between(bits, *END_DEGREES), between(bits, *END_DEGREES)
        edges = community_graph(bits, n, m, communities, PERCENT_BETWEEN_COMMUNITIES)
        starts, neighbours = adjacency(n, edges)
        ends, seen = np.zeros((len(DISTANCES), 2), np.int32), np.zeros(len(DISTANCES), np.int64)
        for a in range(n):
            if starts[a + 1] - starts[a] != degree_a:
                continue
            for b, distance in enumerate(distances_from(a, starts, neighbours)):
                row = distance - DISTANCES[0]
                if 0 <= row < len(DISTANCES) and starts[b + 1] - starts[b] == degree_b:
                    seen[row] += 1
                    if below(bits, seen[row]) == 0:
                        ends[row, 0], ends[row, 1] = min(a, b), max(a, b)
        if seen.all():
            return edges, ends


def _directed_form(task: Task, sizes: range) -> Task:
    def sample(rng: np.random.Generator, label: int) -> tuple[Graph, Parameters]:
        bits = bits_from(rng)
        n, m, communities = _dimensions(bits, sizes)
        edges, ends = _oriented_graph_with_all_distances(bits, n, m, communities)
        graph = Graph(n, edges, ends[DISTANCES.index(label)], directed=True)
        return graph, {"communities": communities}

    def describe(graph: Graph) -> Parameters:
        leaving, arriving = (graph.edges == graph.highlight).sum(axis=0).tolist()
        sizes = {"n_nodes": graph.n_nodes, "n_edges": len(graph.edges)}
        return {**sizes, "out_degree": leaving, "in_degree": arriving}

    return replace(
        task,
        question=(
            "How many edges are on the shortest path from the first highlighted node to the "
            "second, if each edge is followed from its source to its target?"
        ),
        sample=sample,
        parameters=describe,
        techniques=("node-link", "node-link:direction=tapered", "matrix"),
        technique_options={"node-link": {"ordered": True}, "matrix": {"ordered": True}},
        sensitive_to="how direction is shown, layout, edge style",
        pixels=384,
    )


@njit(cache=True)
def _oriented_graph_with_all_distances(
    bits: Bits, n: int, m: int, communities: int
) -> tuple[Nodes, Nodes]:
    """The same with direction. Each pair is two edges apart for one who ignores the direction.

    So the answer cannot be had without reading it, nor from how near the two nodes are drawn.
    """
    while True:
        leaving, arriving = (
            between(bits, *DIRECTED_END_DEGREES),
            between(bits, *DIRECTED_END_DEGREES),
        )
        edges = community_graph(bits, n, m, communities, PERCENT_BETWEEN_COMMUNITIES)
        in_degrees = np.zeros(n, np.int64)
        for edge in edges:
            if below(bits, 2):
                edge[0], edge[1] = edge[1], edge[0]
            in_degrees[edge[1]] += 1
        (starts, targets), either_way = successors(n, edges), adjacency(n, edges)
        ends, seen = np.zeros((len(DISTANCES), 2), np.int32), np.zeros(len(DISTANCES), np.int64)
        for a in range(n):
            if starts[a + 1] - starts[a] != leaving:
                continue
            apart = distances_from(a, *either_way)
            for b, distance in enumerate(distances_from(a, starts, targets)):
                row = distance - DISTANCES[0]
                if 0 <= row < len(DISTANCES) and apart[b] == 2 and in_degrees[b] == arriving:
                    seen[row] += 1
                    if below(bits, seen[row]) == 0:
                        ends[row, 0], ends[row, 1] = a, b
        if seen.all():
            return edges, ends


def _paper_edition(task: Task, graphs: Mapping[str, Graph]) -> Task:
    if not graphs:
        raise VizbenchError("its paper edition needs graph files. Give each with --graph FILE.")
    graphs = {name: graph.plain() for name, graph in graphs.items()}
    names = list(graphs)
    pairs = {name: _pairs_by_distance(name, graph) for name, graph in graphs.items()}
    rarest = min(len(found) for by_distance in pairs.values() for found in by_distance.values())
    block = len(DISTANCES) * len(names)

    def sample(rng: np.random.Generator, label: int, slot: Slot) -> tuple[Graph, Parameters]:
        turn, which = divmod(slot.turn, len(names))
        name = names[which]
        choices = pairs[name][label]
        source, target = choices[slot.deal(len(choices), turn, name)].tolist()
        graph = replace(graphs[name], highlight=np.array([source, target]))
        return graph, {"graph": name, "source": source, "target": target}

    return replace(
        task,
        sample=sample,
        technique_options=PAPER_OPTIONS,
        pixels=400,
        size=rarest * block,
        max_size=rarest * block,
        block=block,
        built_from_graphs=True,
    )


def _pairs_by_distance(name: str, graph: Graph) -> dict[int, Nodes]:
    if graph.n_nodes > MAX_PAPER_NODES:
        raise VizbenchError(f"{name} has more nodes than the limit of {MAX_PAPER_NODES:,}.")
    lists = adjacency(graph.n_nodes, graph.edges)
    distances = np.triu([distances_from(node, *lists) for node in range(graph.n_nodes)])
    pairs = {d: np.argwhere(distances == d).astype(np.int32) for d in DISTANCES}
    for distance, found in pairs.items():
        if len(found) < 3:
            raise VizbenchError(
                f"{name} is too small: it has {len(found)} pairs of nodes at distance {distance}, "
                "and each split needs one. Use a larger or sparser graph."
            )
    return pairs
