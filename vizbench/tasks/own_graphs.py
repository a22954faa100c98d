"""Any graph task, with its instances taken from the user's own graphs."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import njit

from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.instances import Graph
from vizbench.core.labels import Labels
from vizbench.core.plugins import blamed_on, global_generators_kept, seed_global_generators
from vizbench.core.streams import Bits, below, between, keyed_bits, permutation, stream
from vizbench.core.task import SPLIT_TENTHS, Parameters, Slot, Task
from vizbench.execution.progress import note
from vizbench.graphs.communities import subgraph
from vizbench.graphs.structure import Nodes, adjacency, invariant

GRAPHS_FOR_SEPARATE_SPLITS = 10
TEST_GRAPHS = 5
"""Held out where a third of the graphs allows it, since intervals go over the test's graphs."""
VALIDATION_GRAPHS = 2
LARGEST_PIECE = 100
CANDIDATES_PER_ROW = 10
FEWEST_CANDIDATES = 20_000
GIVE_UP_AFTER_REPEATS = 2000


@dataclass(frozen=True)
class Candidates:
    """An endless numbered supply of instances cut from the graphs."""

    graphs: list[tuple[str, Graph]]
    n_highlighted: int
    seed: int

    def __getitem__(self, number: int) -> tuple[str, Graph]:
        name, graph = self.graphs[number % len(self.graphs)]
        bits = keyed_bits("own-graphs", self.seed, number)
        if self.n_highlighted:
            chosen = permutation(bits, graph.n_nodes)[: self.n_highlighted]
            return name, replace(graph, highlight=chosen if graph.directed else np.sort(chosen))
        largest = min(graph.n_nodes, LARGEST_PIECE)
        size = between(bits, max(largest // 5, min(largest, 2)), largest)
        nodes = np.sort(_connected_piece(bits, graph.n_nodes, graph.edges, size))
        piece = subgraph(graph, nodes)
        positions = None if graph.positions is None else graph.positions[nodes]
        order: Any = None if graph.order is None else np.argsort(np.argsort(graph.order)[nodes])
        return name, replace(piece, positions=positions, order=order)


def on_own_graphs(task: Task, graphs: Mapping[str, Graph], size: int | None, seed: int) -> Task:
    """The task with balanced, pairwise different instances from `graphs`, as many as they give."""
    example = _example_of(task)
    graphs = graphs_of_the_kind(graphs, example)
    candidates = Candidates(list(graphs.items()), len(example.highlight), seed)
    wanted = size or task.size
    homes = _home_splits(graphs, seed)
    found = _sort_candidates(task, candidates, homes, wanted)
    strata, per_tenth = _largest_balanced_set(task.answers, found, wanted)
    labels = task.answers
    if missed := [labels.stratum_name(s) for s in range(labels.n_strata) if s not in strata]:
        note(
            f"The graphs give too few instances of the labels "
            f"{first_few(missed)}; they are left out."
        )
        labels = Labels(kind=labels.kind, values=tuple(labels.values[s] for s in strata))
    most = 10 * per_tenth * len(strata)
    if most < wanted:
        if size:
            raise VizbenchError(
                f"The graphs give {most:,} different instances with balanced labels, not "
                f"{size:,}. Use --size {most} or more graphs."
            )
        note(f"The graphs give {most:,} different instances with balanced labels.")

    def sample(rng: np.random.Generator, label: int, slot: Slot) -> tuple[Graph, Parameters]:
        name, graph = candidates[found[slot.split, task.answers.stratum(label)][slot.block]]
        return graph, {"graph": name}

    return replace(
        task, labels=labels, sample=sample, size=most, max_size=most, block=None, balanced=True
    )


def graphs_of_the_kind(graphs: Mapping[str, Graph], example: Graph) -> dict[str, Graph]:
    """The graphs, with direction and weights if and only if the task's instances have them."""
    traits: dict[str, Callable[[Graph], bool]] = {
        "direction": lambda graph: graph.directed,
        "weights": lambda graph: graph.weights is not None,
    }
    for trait, has in traits.items():
        unlike = [name for name, graph in graphs.items() if has(graph) != has(example)]
        if unlike and has(example):
            raise VizbenchError(
                f"The task needs edges with {trait}, and those of {first_few(unlike)} have none. "
                "Give other graphs."
            )
        if unlike:
            note(f"The task does not use the {trait} of the edges in {first_few(unlike)}.")
    return {name: graph.of_the_kind(example) for name, graph in graphs.items()}


def _example_of(task: Task) -> Graph:
    with blamed_on("Sampling an instance"), global_generators_kept():
        seed_global_generators("probe")
        probe = task.attempt(stream("probe"), task.answers.values[0], Slot("train", 0, 0, ()))[0]
    if not isinstance(probe, Graph):
        raise VizbenchError("--graph needs a task whose instances are graphs. Drop it.")
    return probe


def _home_splits(graphs: Mapping[str, Graph], seed: int) -> dict[str, str]:
    """Each graph's one split, or nothing if there are too few. Isomorphic graphs stay together."""
    shapes = {name: int(invariant(g.n_nodes, g.edges, g.highlight)) for name, g in graphs.items()}
    distinct = sorted(set(shapes.values()))
    if len(distinct) < GRAPHS_FOR_SEPARATE_SPLITS:
        note(
            f"With {len(distinct)} different graph(s), every graph serves all three splits, so the "
            f"results hold for these graphs only. From {GRAPHS_FOR_SEPARATE_SPLITS} graphs on, "
            "each stays in one split."
        )
        return {}
    tenth = round(len(distinct) / 10)
    splits = ["test"] * max(tenth, min(TEST_GRAPHS, len(distinct) // 3))
    splits += ["validation"] * max(tenth, VALIDATION_GRAPHS)
    splits += ["train"] * (len(distinct) - len(splits))
    dealt = permutation(keyed_bits("graph-splits", seed), len(distinct))
    home = {shape: splits[place] for shape, place in zip(distinct, dealt, strict=True)}
    return {name: home[shape] for name, shape in shapes.items()}


def _sort_candidates(
    task: Task, candidates: Candidates, homes: Mapping[str, str], wanted: int
) -> dict[tuple[str, int | None], list[int]]:
    """The numbers of pairwise different candidates, by split and label."""
    found: dict[tuple[str, int | None], list[int]] = defaultdict(list)
    per_tenth = -(-wanted // (10 * task.answers.n_strata))
    seen: set[int] = set()
    missing, repeats = 10 * per_tenth * task.answers.n_strata, 0
    for number in range(max(CANDIDATES_PER_ROW * wanted, FEWEST_CANDIDATES)):
        name, graph = candidates[number]
        shape = int(invariant(graph.n_nodes, graph.edges, graph.highlight))
        repeats = repeats + 1 if shape in seen else 0
        if not missing or repeats > GIVE_UP_AFTER_REPEATS:
            break
        if repeats:
            continue
        seen.add(shape)
        with blamed_on(f"Answering the question on {name}"):
            stratum = task.answers.stratum(task.label_of(graph))
        if stratum is not None:
            filled = {s: len(found[s, stratum]) / tenths for s, tenths in SPLIT_TENTHS.items()}
            split = homes.get(name) or min(filled, key=filled.__getitem__)
            missing -= filled[split] < per_tenth
            found[split, stratum].append(number)
    return dict(found)


def _largest_balanced_set(
    labels: Labels, found: Mapping[tuple[str, int | None], list[int]], wanted: int
) -> tuple[list[int], int]:
    """Which labels to keep, and how many instances of each go in every tenth of the dataset.

    A label is given up only if it is much rarer than the typical one.
    """
    supply = {
        stratum: min(len(found.get((s, stratum), ())) // n for s, n in SPLIT_TENTHS.items())
        for stratum in range(labels.n_strata)
    }
    reached = [count for count in supply.values() if count]
    enough = min(np.median(reached) / 4, wanted / (10 * len(reached))) if reached else 1
    strata = [stratum for stratum, count in supply.items() if count >= enough]
    if len(strata) < (2 if labels.kind in ("whole", "nominal") else labels.n_strata):
        missed = [labels.stratum_name(stratum) for stratum in supply if stratum not in strata]
        raise VizbenchError(
            f"The graphs are too small or too few for this task: they give too few instances of "
            f"the labels {first_few(missed)}. Add graphs, or change the task's options."
        )
    needed = -(-wanted // (10 * len(strata)))
    return strata, min(needed, *(supply[stratum] for stratum in strata))


@njit(cache=True)
def _connected_piece(bits: Bits, n_nodes: int, edges: Nodes, size: int) -> Nodes:
    """Grow from a random node along random edges, up to `size` nodes or its whole component."""
    starts, neighbours = adjacency(n_nodes, edges)
    reached = np.zeros(n_nodes, np.bool_)
    queue = np.empty(n_nodes, np.int32)
    queue[0] = below(bits, n_nodes)
    reached[queue[0]] = True
    taken, queued = 0, 1
    while taken < min(size, queued):
        chosen = between(bits, taken, queued - 1)
        queue[taken], queue[chosen] = queue[chosen], queue[taken]
        for other in neighbours[starts[queue[taken]] : starts[queue[taken] + 1]]:
            if not reached[other]:
                reached[other] = True
                queue[queued] = other
                queued += 1
        taken += 1
    return queue[:taken]
