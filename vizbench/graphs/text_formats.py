"""GML, Pajek, node-link JSON and edge tables."""

import json
import re
import warnings
from pathlib import Path
from typing import Any

from vizbench.core.errors import VizbenchError
from vizbench.files.tables import read_pairs, read_text
from vizbench.graphs.listing import ListedNode, Listing, check_size

END_COLUMNS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("source", "destination"),
    ("origin", "destination"),
    ("source id", "target id"),
    ("source node", "target node"),
    ("from id", "to id"),
    ("from node", "to node"),
    ("from node id", "to node id"),
    ("node 1", "node 2"),
    ("node a", "node b"),
    ("vertex 1", "vertex 2"),
    ("id 1", "id 2"),
    ("protein 1", "protein 2"),
    ("sender", "receiver"),
    ("u", "v"),
    ("v1", "v2"),
)
WHOLE_FLOAT = re.compile(r"\d+\.0")
Json = dict[str, Any]


def read_edge_table(path: Path) -> Listing:
    table = read_pairs(path, END_COLUMNS)
    sources, targets = table.columns["source"], table.columns["target"]
    # pandas writes 7 as 7.0 in a column that once had a gap, and as 7 in the other.
    if all(map(WHOLE_FLOAT.fullmatch, sources)) != all(map(WHOLE_FLOAT.fullmatch, targets)):
        sources, targets = ([end.removesuffix(".0") for end in ends] for ends in (sources, targets))
    edges = list(zip(sources, targets, strict=True))
    for row, edge in enumerate(edges):
        if not all(edge):
            raise table.mistake(row, "an edge needs two nodes. Fill in or remove the row.")
    nodes = [ListedNode(node) for node in dict.fromkeys(end for edge in edges for end in edge)]
    table.mention_lookalikes((node.id for node in nodes), "nodes")
    directed = any(kind.lower() == "directed" for kind in table.columns.get("type", ()))
    return Listing(nodes, edges, directed)


def read_gml(path: Path) -> Listing:
    # igraph would be faster, but drops the `graphics` blocks that hold the positions.
    import networkx as nx

    text = read_text(path)
    # Tools write repeated edges without declaring them, which networkx would refuse.
    as_multigraph = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    try:
        graph = nx.parse_gml(as_multigraph, label=None)
    except (nx.NetworkXError, AttributeError, TypeError, IndexError, RecursionError) as error:
        raise _malformed(path, "GML", error) from None
    nodes = []
    for node, data in graph.nodes(data=True):
        place = data["graphics"] if isinstance(data.get("graphics"), dict) else data
        label = data.get("label", data.get("name"))
        nodes.append(ListedNode(str(node), label, place.get("x"), place.get("y")))
    edges = [(str(a), str(b)) for a, b in graph.edges()]
    from_gephi = re.search(r'Creator\s+"Gephi', text) is not None
    return Listing(nodes, edges, graph.is_directed(), y_upwards=from_gephi)


def read_pajek(path: Path) -> Listing:
    import igraph

    text = read_text(path)
    # igraph allocates as many nodes as the first line announces.
    for announced in re.findall(r"\*vertices\s+(\d{1,30})", text, re.IGNORECASE):
        check_size(path.name, int(announced), 0)
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            graph = igraph.Graph.Read_Pajek(file)
    except (igraph.InternalError, NotImplementedError) as error:
        raise _malformed(path, "Pajek", re.sub(r"^Error at \S+ | -- .*", "", str(error))) from None
    nodes = []
    for vertex in graph.vs:
        data = vertex.attributes()
        label = data.get("name", data.get("id"))
        nodes.append(ListedNode(str(vertex.index + 1), label, data.get("x"), data.get("y")))
    edges = [(str(a + 1), str(b + 1)) for a, b in graph.get_edgelist()]
    # igraph goes by the last section's heading, though a file may hold both arcs and edges.
    has_arcs = re.search(r"^\s*\*arcs.*\n\s*\d", text, re.IGNORECASE | re.MULTILINE) is not None
    return Listing(nodes, edges, has_arcs)


def read_json(path: Path) -> Listing:
    """Read the node-link forms of networkx, D3, graphology, vis.js and Cytoscape."""
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise _malformed(path, "JSON", error) from None
    body = document.get("elements", document) if isinstance(document, dict) else None
    if not isinstance(body, dict):
        body = {}
    listed_nodes, listed_links = body.get("nodes"), body.get("links", body.get("edges"))
    if not isinstance(listed_nodes, list) or not isinstance(listed_links, list):
        raise VizbenchError(
            f'{path.name} is not node-link JSON. It needs a list "nodes" and a list "links" '
            'or "edges".'
        )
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
    return Listing(nodes, list(zip(names[::2], names[1::2], strict=True)), directed)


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


def _malformed(path: Path, form: str, error: object) -> VizbenchError:
    cause = " ".join(str(error).split())[:160].rstrip(".")
    return VizbenchError(f"{path.name} is not valid {form} ({cause}). Export it again.")
