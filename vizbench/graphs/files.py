"""Reading a user's graph file, with its side tables, as a simple undirected graph."""

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few, unknown
from vizbench.core.instances import Graph
from vizbench.execution.progress import note
from vizbench.files.tables import Table, read_table
from vizbench.graphs.listing import MAX_FILE_BYTES, Listing, check_size
from vizbench.graphs.text_formats import read_edge_table, read_gml, read_json, read_pajek
from vizbench.graphs.xml_formats import read_xml

READERS: dict[str, Callable[[Path], Listing]] = {
    **dict.fromkeys((".graphml", ".gexf", ".xml"), read_xml),
    ".gml": read_gml,
    **dict.fromkeys((".net", ".paj", ".pajek"), read_pajek),
    **dict.fromkeys((".json", ".cyjs"), read_json),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".edges", ".edgelist", ".ncol", ""), read_edge_table),
}
SIDE_TABLES = ("positions", "order")
NODE_COLUMNS = ("id", "name", "node", "label")


@dataclass(frozen=True)
class GraphFile:
    """A graph with the file's stem, and each node's id and label (its id, where it has none).

    `reductions` says in words what was dropped to make the graph simple.
    """

    graph: Graph
    name: str
    ids: list[str]
    labels: list[str]
    reductions: list[str]


def read_graph(source: PathLike) -> GraphFile:
    """Read GraphML, GEXF, GML, Pajek, node-link JSON or an edge table, by the file's extension.

    Side tables may follow the path: `recipe.json:positions=places.tsv,order=rows.csv`.
    """
    path, side_tables = _split_source(os.fspath(source))
    listing = _reader(path)(path)
    check_size(path.name, len(listing.nodes), len(listing.edges))
    ids = [node.id for node in listing.nodes]
    labels = [str(n.id if n.label in (None, "") else n.label) for n in listing.nodes]
    edges, reductions = _simplified(_numbered_edges(path.name, ids, listing), listing.directed)
    if reductions:
        note(f"{path.name} was reduced to a simple undirected graph: {', '.join(reductions)}.")

    positions: NDArray[np.float64] | None
    if "positions" in side_tables:
        table, rows = _side_table(side_tables["positions"], ("x", "y"), ids, labels)
        positions = np.column_stack([table.numbers("x"), table.numbers("y")])[rows]
    else:
        positions = _own_positions(path.name, listing)
    order = np.arange(len(ids))
    if "order" in side_tables:
        table, rows = _side_table(side_tables["order"], (), ids, labels)
        ranks = next((table.numbers(c) for c in ("rank", "order") if c in table.columns), None)
        order = np.argsort(np.array(ranks or table.lines)[rows], kind="stable")
    graph = Graph(len(ids), edges, positions=positions, order=order.astype(np.int32))
    return GraphFile(graph, path.stem, ids, labels, reductions)


def _split_source(source: str) -> tuple[Path, dict[str, Path]]:
    match = re.fullmatch(r"(.+?):(\w+=.*)", source)
    if match is None or Path(source).is_file():
        return Path(source).expanduser(), {}
    path, side_tables = Path(match[1]).expanduser(), {}
    for option in re.split(r",\s*(?=\w+=)", match[2]):
        kind, _, value = option.partition("=")
        if kind not in SIDE_TABLES:
            raise unknown("side table", kind, SIDE_TABLES)
        given = Path(value).expanduser()
        beside = path.parent / given
        side_tables[kind] = beside if beside.is_file() and not given.is_file() else given
    return path, side_tables


def _reader(path: Path) -> Callable[[Path], Listing]:
    if not path.is_file():
        raise VizbenchError(f"There is no file {path}. Give the path of a graph file.")
    if path.suffix.lower() not in READERS:
        raise VizbenchError(
            f"{path.name} is not a kind of graph file that vizbench reads. Unpack or export it "
            "as .graphml, .gexf, .gml, .net, .json or an edge table (.csv, .tsv, .txt)."
        )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise VizbenchError(
            f"{path.name} passes the limit of {MAX_FILE_BYTES >> 20} MB. "
            "Export a part of the graph, or fewer attributes."
        )
    return READERS[path.suffix.lower()]


def _numbered_edges(name: str, ids: list[str], listing: Listing) -> NDArray[np.int64]:
    number = {node_id: index for index, node_id in enumerate(ids)}
    if "" in number:
        raise VizbenchError(f"{name}: node {number[''] + 1} has no id. Give every node one.")
    if len(number) < len(ids):
        repeated = [repr(node_id) for node_id, count in Counter(ids).items() if count > 1]
        raise VizbenchError(f"{name} repeats the node ids {first_few(repeated)}. Make them unique.")
    if not ids:
        raise VizbenchError(f"{name} holds no nodes. Give a file with a graph in it.")
    try:
        ends = [number[end] for edge in listing.edges for end in edge]
    except KeyError as error:
        if not error.args[0]:
            raise VizbenchError(
                f"{name} has an edge without a source or a target. Give every edge both."
            ) from None
        raise VizbenchError(
            f"{name} has an edge to {error}, which is not among its nodes. "
            "Add the node or remove the edge."
        ) from None
    return np.array(ends, np.int64).reshape(-1, 2)


def _simplified(pairs: NDArray[np.int64], directed: bool) -> tuple[NDArray[np.int32], list[str]]:
    """Sorted edges, so that the order of the file's lines changes no result."""
    proper = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1)
    packed = np.unique(proper[:, 0] << 32 | proper[:, 1])
    reductions = ["direction dropped"] if directed else []
    for count, thing, fate in (
        (len(pairs) - len(proper), "loop", "removed"),
        (len(proper) - len(packed), "repeated edge", "merged"),
    ):
        if count:
            reductions.append(f"{count:,} {thing}{'s' * (count > 1)} {fate}")
    return np.column_stack([packed >> 32, packed & 0xFFFFFFFF]).astype(np.int32), reductions


def _own_positions(name: str, listing: Listing) -> NDArray[np.float64] | None:
    positions = np.array([(_coordinate(node.x), _coordinate(node.y)) for node in listing.nodes])
    placed = np.isfinite(positions).all(axis=1)
    if not placed.all():
        if placed.any():
            missing = [listing.nodes[node].id for node in np.flatnonzero(~placed)]
            note(f"{name} has no position for {first_few(missing)}, so its positions are not used.")
        return None
    # Some tools write zeros for a graph that was never laid out.
    if (positions == positions[0]).all():
        return None
    return positions * (1, -1 if listing.y_upwards else 1)


def _coordinate(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return np.nan


def _side_table(
    path: Path, columns: tuple[str, ...], ids: list[str], labels: list[str]
) -> tuple[Table, list[int]]:
    """The table, and each node's row in it. Rows for other nodes are left unused."""
    headers = [(key, *columns) for key in NODE_COLUMNS]
    table = read_table(path, headers[0], synonyms=headers[1:])
    cells = table.columns["id"]
    row_of = {cell: row for row, cell in enumerate(cells)}
    if len(row_of) < len(cells):
        again = next(cell for row, cell in enumerate(cells) if row_of[cell] != row)
        raise VizbenchError(f"{table.name} has more than one row for {again!r}. Keep one.")
    namings = [ids, labels] if len(set(labels)) == len(labels) else [ids]
    names = max(namings, key=lambda naming: sum(name in row_of for name in naming))
    if missing := [repr(name) for name in names if name not in row_of]:
        raise VizbenchError(
            f"{table.name} has no row for "
            f"{first_few(missing)}. List every node by its id or its name."
        )
    return table, [row_of[name] for name in names]
