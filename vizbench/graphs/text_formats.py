"""GML, Pajek, DOT and node-link JSON."""

import json
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from vizbench.core.errors import VizbenchError
from vizbench.files.tables import read_text
from vizbench.graphs.listing import ListedNode, Listing, check_counts, check_size, malformed

UNUSUAL_GML_NUMBER = re.compile(
    r'"[^"]*"|\b([a-z]\w*\s+)([-+]?(?:inf(?:inity)?|nan|\d+e[-+]?\d+))(?=[\s\]])', re.IGNORECASE
)
PAJEK_EDGES = re.compile(r"^[ \t]*\*(arcs|edges)(list)?.*\n((?:(?![ \t]*\*).*\n)*)", re.I | re.M)
DOT_GROUPS = re.compile(r"\{([^{}]*)\}\s*-[->]\s*(?=(?:subgraph[^{}]*)?\{([^{}]*)\})")
Json = dict[str, Any]


def read_gml(path: Path) -> Listing:
    # igraph would be faster, but drops the `graphics` blocks that hold the positions.
    import networkx as nx

    check_counts(path, rb"edge\s*\[", rb"node\s*\[")
    # networkx refuses igraph's Inf and 1e-05 unless they are text, and repeats unless declared.
    text = UNUSUAL_GML_NUMBER.sub(lambda m: f'{m[1]}"{m[2]}"' if m[1] else m[0], read_text(path))
    as_multigraph = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    try:
        graph = nx.parse_gml(as_multigraph, label=None)
    except (nx.NetworkXError, AttributeError, TypeError, IndexError, RecursionError) as error:
        raise malformed(path, "GML", error) from None
    listing = Listing(y_upwards=re.search(r'Creator\s+"Gephi', text) is not None)
    for node, data in graph.nodes(data=True):
        place = data["graphics"] if isinstance(data.get("graphics"), dict) else data
        label = _first(data, "label", "name")
        listing.nodes.append(ListedNode(str(node), label, place.get("x"), place.get("y")))
    for a, b, data in graph.edges(data=True):
        listing.add_edge(str(a), str(b), graph.is_directed(), _first(data, "weight", "value"))
    return listing


def read_pajek(path: Path) -> Listing:
    import igraph

    text = read_text(path) + "\n"
    # igraph allocates as many nodes as the first line announces.
    announced = re.findall(r"\*vertices\s+(\d{1,30})", text, re.IGNORECASE)
    n_nodes = max(map(int, announced), default=0)
    check_size(path.name, n_nodes, len(re.findall(r"\n[ \t]*(?=\d)", text)) - n_nodes)
    arrows: list[bool] = []
    for kind, as_lists, lines in PAJEK_EDGES.findall(text):
        for line in re.finditer(r"^[ \t]*\d.*", lines, re.MULTILINE):
            arrows += [kind.lower() == "arcs"] * (len(line[0].split()) - 1 if as_lists else 1)
    check_size(path.name, 0, len(arrows))
    try:
        with warnings.catch_warnings(action="ignore"), TemporaryFile() as file:
            # igraph directs all edges or none, by the last heading, though a file may hold both.
            file.write(re.sub(r"(?im)^([ \t]*\*)edges", r"\1arcs", text).encode())
            file.seek(0)
            graph = igraph.Graph.Read_Pajek(file)
    except (igraph.InternalError, NotImplementedError) as error:
        raise malformed(path, "Pajek", re.sub(r"^Error at \S+ | -- .*", "", str(error))) from None
    listing = Listing()
    for vertex in graph.vs:
        data = vertex.attributes()
        label = _first(data, "name", "id")
        listing.nodes.append(ListedNode(str(vertex.index + 1), label, data.get("x"), data.get("y")))
    if len(arrows) != graph.ecount():  # from a *Matrix
        arrows = [graph.is_directed()] * graph.ecount()
    weights = graph.es["weight"] if graph.is_weighted() else [None] * len(arrows)
    for (a, b), arrow, weight in zip(graph.get_edgelist(), arrows, weights, strict=True):
        listing.add_edge(listing.nodes[a].id, listing.nodes[b].id, arrow, weight)
    return listing


def read_dot(path: Path) -> Listing:
    import pygraphviz

    check_counts(path, rb"-[->]")
    text = read_text(path)
    # One statement can join each node of a group to each of another.
    groups = [[len(re.findall(r"\w+", g)) for g in pair] for pair in DOT_GROUPS.findall(text)]
    check_size(path.name, 0, sum(a * b for a, b in groups))
    with _native_messages() as messages:
        try:
            graph = pygraphviz.AGraph().from_string(text)
        except ValueError as error:
            messages.seek(0)
            said = messages.read().decode(errors="replace").removeprefix("Error: ")
            raise malformed(path, "DOT", said or error) from None
    check_size(path.name, graph.number_of_nodes(), graph.number_of_edges())
    listing = Listing(y_upwards=True)
    for node in graph.nodes_iter():
        x, _, y = (node.attr["pos"] or "").rstrip("!").partition(",")
        label = (node.attr["label"] or "").replace("\\N", node) or node.attr["name"]
        listing.nodes.append(ListedNode(str(node), label, x, y.partition(",")[0]))
    for edge in graph.edges_iter():
        way = edge.attr["dir"] or ("forward" if graph.is_directed() else "none")
        source, target = map(str, edge[::-1] if way == "back" else edge)
        listing.add_edge(source, target, way in ("forward", "back"), edge.attr["weight"])
    return listing


@contextmanager
def _native_messages() -> Iterator[IO[bytes]]:
    """Graphviz names the line of a syntax error only on the process's stderr."""
    sys.stderr.flush()
    usual = os.dup(2)
    with TemporaryFile() as file:
        os.dup2(file.fileno(), 2)
        try:
            yield file
        finally:
            os.dup2(usual, 2)
            os.close(usual)


def read_json(path: Path) -> Listing:
    """Read the node-link forms of networkx, D3, graphology, vis.js and Cytoscape."""
    check_counts(path, rb'"(?:source|from)"\s*:')
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise malformed(path, "JSON", error) from None
    body = document.get("elements", document) if isinstance(document, dict) else None
    if not isinstance(body, dict):
        body = {}
    listed_nodes, listed_links = body.get("nodes"), body.get("links", body.get("edges"))
    if not isinstance(listed_nodes, list) or not isinstance(listed_links, list):
        raise VizbenchError(
            f'{path.name} is not node-link JSON. It needs a list "nodes" and a list "links" '
            'or "edges".'
        )
    check_size(path.name, len(listed_nodes), len(listed_links))
    records = [_flat(node if isinstance(node, dict) else {"id": node}) for node in listed_nodes]
    ids = _json_ids(records)
    nodes = [
        ListedNode(node_id, _first(record, "label", "name"), record.get("x"), record.get("y"))
        for node_id, record in zip(ids, records, strict=True)
    ]
    ends = [end for link in listed_links for end in _json_ends(link)]
    # Early D3 links by position in the list of nodes, whatever the nodes are called.
    has_numbers_as_ids = any(str(_first(r, "id", "key")).isdigit() for r in records)
    if not has_numbers_as_ids and all(type(end) is int and 0 <= end < len(ids) for end in ends):
        ends = [ids[end] for end in ends]
    names = ["" if end is None else str(end) for end in ends]
    options = document.get("options")
    directed = document.get("directed") is True or (
        isinstance(options, dict) and options.get("type") == "directed"
    )
    listing = Listing(nodes)
    for link, source, target in zip(listed_links, names[::2], names[1::2], strict=True):
        record = _flat(link) if isinstance(link, dict) else {}
        listing.add_edge(source, target, directed, _first(record, "weight", "value"))
    return listing


def _flat(record: Json) -> Json:
    """The record with the fields that graphology and Cytoscape keep one level down."""
    nested = (record.get(part) for part in ("attributes", "data", "position"))
    return {k: v for part in nested if isinstance(part, dict) for k, v in part.items()} | record


def _first(record: Json, *fields: str) -> Any:
    return next((record[field] for field in fields if record.get(field) is not None), None)


def _json_ids(records: list[Json]) -> list[str]:
    for field in ("id", "key", "name", "label"):
        if all(record.get(field) is not None for record in records):
            ids = [str(record[field]) for record in records]
            if field == "id" or len(set(ids)) == len(ids):
                return ids
    return [str(record.get("id", position)) for position, record in enumerate(records)]


def _json_ends(link: object) -> list[Any]:
    if isinstance(link, dict):
        record = _flat(link)
        ends = [_first(record, "source", "from"), _first(record, "target", "to")]
    else:
        ends = link[:2] if isinstance(link, list) and len(link) >= 2 else [None, None]
    # A D3 simulation replaces each end with the node itself.
    return [_first(end, "id", "index", "name") if isinstance(end, dict) else end for end in ends]
