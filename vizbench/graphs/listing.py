"""What a graph file lists, in a form common to all formats, before it is made simple."""

import math
import re
from array import array
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from vizbench.core.errors import VizbenchError

MAX_FILE_BYTES = 250 * 2**20
MAX_NODES = 1_000_000
MAX_EDGES = 5_000_000


@dataclass(slots=True)
class ListedNode:
    """`x` and `y` are as the file spells them, or None."""

    id: str
    label: object = None
    x: object = None
    y: object = None


@dataclass
class Listing:
    """The edges, with loops and repeats, are kept in flat lists, which take little memory."""

    nodes: list[ListedNode] = field(default_factory=list)
    y_upwards: bool = False
    ends: list[str] = field(default_factory=list)
    """Node ids: each edge's source, then its target."""
    weights: "array[float]" = field(default_factory=lambda: array("d"))
    """NaN for an edge without one."""
    arrows: bytearray = field(default_factory=bytearray)
    """Whether each edge has a direction."""

    def add_edge(self, source: str, target: str, arrow: bool, weight: object = None) -> None:
        self.ends += source, target
        self.arrows.append(arrow)
        self.weights.append(math.nan if weight is None else number_or_nan(weight))


def number_or_nan(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def check_size(name: str, n_nodes: int, n_edges: int) -> None:
    if n_nodes > MAX_NODES or n_edges > MAX_EDGES:
        raise VizbenchError(
            f"{name} passes the limit of {MAX_NODES:,} nodes and {MAX_EDGES:,} edges. "
            "Export a part of the graph."
        )


def check_counts(path: Path, edge: bytes, node: bytes | None = None) -> None:
    """Count the patterns that open an edge and a node, before a parser spends minutes on them."""
    content = path.read_bytes()

    def count(pattern: bytes, most: int) -> int:
        return sum(1 for _ in islice(re.finditer(pattern, content), most + 1))

    check_size(path.name, count(node, MAX_NODES) if node else 0, 0)
    check_size(path.name, 0, count(edge, MAX_EDGES))


def malformed(path: Path, form: str, error: object) -> VizbenchError:
    cause = " ".join(str(error).split())[:160].rstrip(".")
    return VizbenchError(f"{path.name} is not valid {form} ({cause}). Export it again.")
