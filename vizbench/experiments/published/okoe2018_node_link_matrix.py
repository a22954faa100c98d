"""Node-link diagrams against matrices, on two real graphs that vizbench may not hold."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.sparse.csgraph import shortest_path

from vizbench.core.instances import Record
from vizbench.core.pixels import Pixels
from vizbench.core.streams import bits_from, chosen
from vizbench.core.task import Slot, Task
from vizbench.core.technique import technique
from vizbench.experiments.studies import Condition, Experiment, Study
from vizbench.files.tables import read_table, read_text
from vizbench.techniques.palettes import colours_of
from vizbench.techniques.raster import Raster

SIDE, MARGIN = 600, 12
RED, BLUE = (220, 0, 0), (0, 0, 220)
MARKS = "Marked nodes are red or blue."
SPLIT_OF = ("test", "validation", "train", "train")
ACCURACIES = {
    ("recipes", "higher-degree"): ((0.92698, 0.018824, 63), (0.74295, 0.019884, 58)),
    ("recipes", "common-neighbors"): ((0.55741, 0.022811, 54), (0.68933, 0.033735, 50)),
    ("recipes", "closer-pair"): ((0.50556, 0.016806, 54), (0.328, 0.018744, 50)),
    ("recipes", "shortest-path"): ((0.324, 0.031241, 50), (0.176, 0.029494, 50)),
    ("recipes", "two-hop-reach"): ((0.5824, 0.044508, 52), (0.38421, 0.031552, 44)),
    ("airports", "higher-degree"): ((0.96129, 0.015847, 31), (0.69655, 0.055372, 29)),
    ("airports", "common-neighbors"): ((0.60156, 0.040655, 32), (0.50402, 0.052181, 29)),
    ("airports", "closer-pair"): ((0.75, 0.046878, 32), (0.66207, 0.046666, 29)),
    ("airports", "shortest-path"): ((0.67172, 0.04674, 33), (0.55444, 0.047826, 30)),
    ("airports", "two-hop-reach"): ((0.60348, 0.046262, 31), (0.56909, 0.038443, 31)),
}
"""With the node-link diagram, and with the matrix."""


@dataclass(frozen=True)
class Network:
    """Its nodes are in the matrix's order."""

    linked: NDArray[np.bool_]
    places: NDArray
    colours: NDArray[np.uint8]

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = json.loads(read_text(path))
        nodes = stored["nodes"]
        if "posX" in nodes[0]:
            places = {node["name"]: (node["posX"], node["posY"]) for node in nodes}
            order = sorted(range(len(nodes)), key=lambda at: nodes[at]["baryCenterIndex"])
        else:
            table = read_table(path.with_name("positions.txt"), ("name", "x", "y")).columns
            places = {name: (x, y) for name, x, y in zip(*table.values(), strict=True)}
            order = sorted(
                range(len(nodes)), key=lambda n: (-nodes[n]["cluster"], nodes[n]["name"])
            )
        row_of = {nodes[at].get("id", at): row for row, at in enumerate(order)}
        linked = np.zeros((len(nodes),) * 2, bool)
        for link in stored["links"]:
            linked[row_of[link["source"]], row_of[link["target"]]] = True
        found = np.array([places[nodes[at]["name"]] for at in order], float)
        fitted = (found - found.min(axis=0)) / np.ptp(found, axis=0).max() * (SIDE - 2 * MARGIN)
        colours = colours_of(" ".join(nodes[at]["color"] for at in order))
        return cls(linked | linked.T, MARGIN + fitted, colours)

    @cached_property
    def steps(self) -> NDArray:
        return shortest_path(self.linked, unweighted=True)

    @cached_property
    def diagram(self) -> Pixels:
        raster = Raster(SIDE, SIDE)
        raster.lines(self.places[np.argwhere(np.triu(self.linked))], 120, opacity=0.4)
        raster.rings(self.places, -1, 4, self.colours, 1)
        return raster.pixels

    @cached_property
    def matrix(self) -> Pixels:
        cells = np.where(self.linked[..., None], self.colours * 0.6, 255).astype(np.uint8)
        return np.array(Image.fromarray(cells).resize((SIDE, SIDE), Image.Resampling.BOX))

    def techniques(self) -> dict[str, Callable[[Record], Pixels]]:
        @technique(legend=f"The image is a node-link diagram. {MARKS}")
        def diagram(marked: Record) -> Pixels:
            raster = Raster(SIDE, SIDE)
            raster.pixels[:] = self.diagram
            raster.rings(self.places[marked.nodes], -1, 6, _inks(len(marked.nodes)), 1)
            return raster.pixels

        @technique(legend=f"The image is an adjacency matrix. {MARKS}")
        def rows_and_columns(marked: Record) -> Pixels:
            raster, cell = Raster(SIDE, SIDE), SIDE / len(self.linked)
            raster.pixels[:] = self.matrix
            for at, ink in zip((marked.nodes + 0.5) * cell, _inks(len(marked.nodes)), strict=True):
                raster.lines([[(0, at), (SIDE, at)], [(at, 0), (at, SIDE)]], ink, cell, 0.4)
            return raster.pixels

        return {"node-link": diagram, "matrix": rows_and_columns}

    def task(self, name: str) -> Task:
        steps, degrees = self.steps, self.linked.sum(axis=1)
        reach = (steps <= 2).sum(axis=1) - 1
        usual = int(np.median(reach))
        questions: dict[str, tuple[str, int, Any, Callable[..., Any]]] = {
            "higher-degree": (
                "Which marked node has more links, the red or the blue one?",
                2,
                ("red", "blue"),
                lambda a, b: _smaller(-degrees[a], -degrees[b]),
            ),
            "common-neighbors": (
                "How many nodes are linked to both marked nodes?",
                2,
                range(1, 5),
                lambda a, b: (self.linked[a] & self.linked[b]).sum(),
            ),
            "closer-pair": (
                "Which two nodes are fewer links apart, the red or the blue ones?",
                4,
                ("red", "blue"),
                lambda a, b, c, d: _smaller(steps[a, b], steps[c, d]),
            ),
            "shortest-path": (
                "How many links has the shortest path between the marked nodes?",
                2,
                range(1, 5),
                lambda a, b: min(steps[a, b], len(steps)),
            ),
            "two-hop-reach": (
                f"Are more than {usual} other nodes within two links of the marked node?",
                1,
                ("True", "False"),
                lambda a: reach[a] > usual,
            ),
        }
        question, count, labels, answer = questions[name]

        def sample(rng: np.random.Generator, slot: Slot) -> dict[str, NDArray]:
            bits = bits_from(rng)
            while True:  # no set of marked nodes may come in two splits
                nodes = chosen(bits, len(steps), count)
                if SPLIT_OF[nodes.sum() % len(SPLIT_OF)] == slot.split:
                    return {"nodes": nodes}

        return Task(
            name=name,
            question=question,
            labels=labels,
            sample=sample,
            answer=lambda marked: answer(*marked["nodes"]),
            metric="accuracy",
            pixels=SIDE,
            size=2000,
        )


def _inks(count: int) -> NDArray:
    return np.array([RED, BLUE])[2 * np.arange(count) // count]


def _smaller(red: Any, blue: Any) -> str:
    return "tie" if red == blue else "red" if red < blue else "blue"


def _experiments(folder: Path) -> list[Experiment]:
    networks = {
        "recipes": Network.read(folder / "stimuli/receipe_small/receipe_small.json"),
        "airports": Network.read(folder / "stimuli/airports/usair-gmap-97.json"),
    }
    experiments = []
    for (graph, task), results in ACCURACIES.items():
        drawn = zip(networks[graph].techniques().items(), results, strict=True)
        conditions = {design: Condition(draw, *found) for (design, draw), found in drawn}
        asked = networks[graph].task(task)
        experiments.append(Experiment(f"{graph}-{task}", asked, "accuracy", conditions))
    return experiments


study = Study(
    credit="Okoe, Jianu and Kobourov, Graph Drawing 2017, and its extension with a second graph. "
    "Means from the data in knut0815/Nodelink-vs-Adjacency-Matrices-Study.",
    redrawing="The graphs, layouts and colours are the study's, and the marked nodes are drawn "
    "afresh. People could zoom and drag. They selected the common neighbours, which the observer "
    "counts, and counted the nodes within two links, which it judges as many or few. The ceiling "
    "is that of all twelve tasks.",
    conventional=["node-link"],
    ceiling=0.67,
    pooled=True,
    experiments=_experiments,
)
