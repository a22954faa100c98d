"""Reading a user's graph file, with its side tables, as a simple graph."""

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few, unknown
from vizbench.core.instances import Graph, merged_edges
from vizbench.execution.progress import note
from vizbench.files.tables import Table, read_table
from vizbench.graphs import archives
from vizbench.graphs.listing import Listing, check_size, number_or_nan
from vizbench.graphs.table_formats import read_edge_table, read_matrix_market
from vizbench.graphs.text_formats import read_dot, read_gml, read_json, read_pajek
from vizbench.graphs.xml_formats import read_xml

READERS: dict[str, Callable[[Path], Listing]] = {
    **dict.fromkeys((".graphml", ".gexf", ".xml"), read_xml),
    ".gml": read_gml,
    **dict.fromkeys((".dot", ".gv"), read_dot),
    ".mtx": read_matrix_market,
    **dict.fromkeys((".net", ".paj", ".pajek"), read_pajek),
    **dict.fromkeys((".json", ".cyjs"), read_json),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".edges", ".edgelist", ".ncol", ""), read_edge_table),
}
SUFFIXES = READERS.keys() - {""}
SIDE_TABLES = ("positions", "order")
EDGE_COLUMNS = ("source", "target", "weight")
TYPES = ("directed", "undirected")
OPTIONS = (*SIDE_TABLES, *EDGE_COLUMNS, "type", "file")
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


def read_graph(source: PathLike, *, directed: bool = False, weighted: bool = False) -> GraphFile:
    """Read a graph file. The extension says which format it is in.

    `source` is the path of a GraphML, GEXF, GML, DOT, Pajek, Matrix Market or node-link JSON file
    or of a table, plain or in a gzip or zip archive. Options may follow it, as in
    `recipe.json:positions=places.tsv,order=rows.csv` or `mail.csv:source=From,target=Cc`.
    With `directed` and `weighted`, the edges keep the direction and the weights that the file
    gives them, if any.
    """
    path, options = _split_source(os.fspath(source))
    if not path.is_file():
        raise VizbenchError(f"There is no file {path}. Give the path of a graph file.")
    side_tables = {kind: _side_path(path, options[kind]) for kind in SIDE_TABLES if kind in options}
    with archives.unpacked(path, options.get("file"), SUFFIXES) as file:
        listing = _listing(file, {role: options[role] for role in EDGE_COLUMNS if role in options})
    if "type" in options:
        if options["type"] not in TYPES:
            raise unknown("type of graph", options["type"], TYPES)
        listing.arrows = bytearray([options["type"] == "directed"]) * len(listing.arrows)
    check_size(file.name, len(listing.nodes), len(listing.arrows))
    ids = [node.id for node in listing.nodes]
    labels = [str(n.id if n.label in (None, "") else n.label) for n in listing.nodes]
    graph, reductions = _simplified(_numbered_edges(file.name, ids, listing), listing, directed)
    if reductions:
        kind = "directed" if graph.directed else "undirected"
        note(f"{file.name} was reduced to a simple {kind} graph: {', '.join(reductions)}.")

    positions: NDArray[np.float64] | None
    if "positions" in side_tables:
        table, rows = _side_table(side_tables["positions"], ("x", "y"), ids, labels)
        positions = np.column_stack([table.numbers("x"), table.numbers("y")])[rows]
    else:
        positions = _own_positions(file.name, listing)
    order = np.arange(len(ids))
    if "order" in side_tables:
        table, rows = _side_table(side_tables["order"], (), ids, labels)
        ranks = next((table.numbers(c) for c in ("rank", "order") if c in table.columns), None)
        order = np.argsort(np.array(ranks or table.lines)[rows], kind="stable")
    weights = graph.weights if weighted else None
    graph = replace(graph, weights=weights, positions=positions, order=order.astype(np.int32))
    return GraphFile(graph, file.stem, ids, labels, reductions)


def is_graph_file(path: Path) -> bool:
    """Whether the extension is that of a graph file, or of an archive that may hold one."""
    return archives.is_zip(path) or Path(archives.inner_name(path)).suffix.lower() in SUFFIXES


def each_graph(source: PathLike) -> list[str]:
    """The source itself, or one for each graph if it is a zip archive of several."""
    path, options = _split_source(text := os.fspath(source))
    if "file" in options or not (archives.is_zip(path) and path.is_file()):
        return [text]
    names = archives.members(path, SUFFIXES)
    joint = "," if options else ":"
    return [f"{text}{joint}file={name}" for name in names] if len(names) > 1 else [text]


def _split_source(source: str) -> tuple[Path, dict[str, str]]:
    match = re.fullmatch(r"(.+?):(\w+=.*)", source)
    if match is None or Path(source).is_file():
        return Path(source).expanduser(), {}
    options = dict(option.split("=", 1) for option in re.split(r",\s*(?=\w+=)", match[2]))
    if stray := [kind for kind in options if kind not in OPTIONS]:
        raise unknown("option of a graph file", stray[0], OPTIONS)
    return Path(match[1]).expanduser(), options


def _side_path(graph_file: Path, name: str) -> Path:
    given = Path(name).expanduser()
    beside = graph_file.parent / given
    return beside if beside.is_file() and not given.is_file() else given


def _listing(path: Path, columns: dict[str, str]) -> Listing:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise VizbenchError(
            f"{path.name} is not a kind of graph file that vizbench reads. Unpack or export it "
            "as .graphml, .gexf, .gml, .dot, .mtx, .net, .json or a table (.csv, .tsv, .txt)."
        )
    if columns and reader is not read_edge_table:
        raise VizbenchError(f"{path.name} is no table, so it has no columns to name. Drop them.")
    return read_edge_table(path, columns) if columns else reader(path)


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
        ends = np.fromiter(map(number.__getitem__, listing.ends), np.int64, len(listing.ends))
    except KeyError as error:
        if not error.args[0]:
            raise VizbenchError(
                f"{name} has an edge without a source or a target. Give every edge both."
            ) from None
        raise VizbenchError(
            f"{name} has an edge to {error}, which is not among its nodes. "
            "Add the node or remove the edge."
        ) from None
    return ends.reshape(-1, 2)


def _simplified(
    pairs: NDArray[np.int64], listing: Listing, keep_direction: bool
) -> tuple[Graph, list[str]]:
    """Sorted edges, so that the order of the file's lines changes no result."""
    proper = pairs[:, 0] != pairs[:, 1]
    arrows, given = np.array(listing.arrows, bool), np.array(listing.weights)
    directed = keep_direction and bool(arrows.any())
    reductions = ["direction dropped"] if arrows.any() and not directed else []
    weighted = np.isfinite(given)
    pairs, arrows, weights = pairs[proper], arrows[proper], np.where(weighted, given, 1.0)[proper]
    if directed:  # among arrows, an edge without one goes both ways
        pairs = np.concatenate([pairs, pairs[~arrows, ::-1]])
        weights = np.concatenate([weights, weights[~arrows]])
    edges, summed = merged_edges(
        pairs if directed else np.sort(pairs, axis=1), weights if weighted.any() else None
    )
    for count, thing, fate in (
        (int((~proper).sum()), "loop", "removed"),
        (len(pairs) - len(edges), "repeated edge", "merged"),
    ):
        if count:
            reductions.append(f"{count:,} {thing}{'s' * (count > 1)} {fate}")
    return Graph(len(listing.nodes), edges, directed=directed, weights=summed), reductions


def _own_positions(name: str, listing: Listing) -> NDArray[np.float64] | None:
    positions = np.array([(number_or_nan(n.x), number_or_nan(n.y)) for n in listing.nodes])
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
