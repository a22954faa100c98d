"""GEXF and GraphML. Namespaces are ignored, as tools have spelled them in many ways."""

from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from vizbench.core.errors import VizbenchError
from vizbench.graphs.listing import ListedNode, Listing, check_counts


def read_xml(path: Path) -> Listing:
    check_counts(path, rb"<edge\s", rb"<node\s")
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise VizbenchError(f"{path.name} is not valid XML ({error}). Export it again.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    graphs = root.findall("graph")
    if root.tag not in ("gexf", "graphml") or not graphs:
        raise VizbenchError(f"{path.name} holds no GEXF or GraphML graph. Export it as either.")
    if len(graphs) > 1:
        raise VizbenchError(f"{path.name} holds {len(graphs)} graphs. Save one to its own file.")
    graph = graphs[0]
    if graph.find(".//hyperedge") is not None:
        raise VizbenchError(f"{path.name} has hyperedges. Replace them with edges of two nodes.")
    return _gexf(graph) if root.tag == "gexf" else _graphml(root, graph)


def _gexf(graph: Element) -> Listing:
    listing, labels = Listing(y_upwards=True), dict[str, str | None]()
    for element in graph.iter("node"):
        node_id, label = element.get("id", ""), element.get("label")
        # A dynamic graph lists a node again for each time that it appears.
        if node_id in labels and (labels[node_id] == label or graph.get("mode") == "dynamic"):
            continue
        labels[node_id], position = label, _attributes(element.find("position"))
        listing.nodes.append(ListedNode(node_id, label, position.get("x"), position.get("y")))
    for edge in graph.iter("edge"):
        arrow = edge.get("type", graph.get("defaultedgetype")) == "directed"
        listing.add_edge(*_ends(edge), arrow, edge.get("weight"))
    return listing


def _graphml(root: Element, graph: Element) -> Listing:
    listing, node_data = Listing(y_upwards=True), _data_reader(root, "node")
    for element in graph.iter("node"):
        data = node_data(element)
        label = data.get("label") or data.get("name") or _yed_label(element)
        node = ListedNode(element.get("id", ""), label, data.get("x"), data.get("y"))
        boxes = [*element.findall("data//Geometry"), *element.findall("data/RectD")]
        if boxes:
            listing.y_upwards = False
            box = {name.lower(): value for name, value in boxes[0].attrib.items()}
            node.x, node.y = _centre(box, "x", "width"), _centre(box, "y", "height")
        listing.nodes.append(node)
    default = "true" if graph.get("edgedefault") == "directed" else "false"
    edge_data = _data_reader(root, "edge")
    for edge in graph.iter("edge"):
        arrow = edge.get("directed", default) == "true"
        listing.add_edge(*_ends(edge), arrow, edge_data(edge).get("weight"))
    return listing


def _data_reader(root: Element, kind: str) -> Callable[[Element], dict[str, str | None]]:
    """A function that gives the data of a node or an edge by name. Keys may stand anywhere."""
    keys = [key for key in root.iter("key") if key.get("for", "all") in (kind, "all")]
    names = {key.get("id"): key.get("attr.name", key.get("id", "")).lower() for key in keys}
    defaults = {names[key.get("id")]: key.findtext("default") for key in keys}

    def data_of(element: Element) -> dict[str, str | None]:
        given = ((datum.get("key", ""), datum.text) for datum in element.findall("data"))
        return defaults | {names.get(key, key.lower()): text for key, text in given}

    return data_of


def _yed_label(node: Element) -> str | None:
    """The desktop program writes the first form, and yEd Live the other two."""
    labels = [*node.findall("data//NodeLabel"), *node.findall("data//Label.Text")]
    texts = [label.text for label in labels]
    texts += [label.get("Text") for label in node.findall("data//Label")]
    return next((text.strip() for text in texts if text and text.strip()), None)


def _ends(edge: Element) -> tuple[str, str]:
    return edge.get("source", ""), edge.get("target", "")


def _attributes(element: Element | None) -> dict[str, str]:
    return {} if element is None else element.attrib


def _centre(box: dict[str, str], start: str, extent: str) -> float | None:
    try:
        return float(box[start]) + float(box.get(extent, 0)) / 2
    except (KeyError, ValueError):
        return None
