"""Each node's clusters, as a table for spreadsheets and Gephi, and as GEXF for Gephi alone."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from vizbench.cluster_maps.map import NOT_IN_XML
from vizbench.cluster_maps.retrieval import Points, Retrieval, group_numbers
from vizbench.graphs.files import GraphFile

Row = dict[str, str | int | float]
GEXF_TYPES = {
    "cluster": "integer",
    "all_clusters": "string",
    "kind": "string",
    "retrieved": "boolean",
    "visual_group": "integer",
}


def node_rows(file: GraphFile, positions: Points, retrieval: Retrieval) -> list[Row]:
    """`cluster`, `kind` and `retrieved` are those of a node's largest cluster, or blank."""
    groups = group_numbers(retrieval.groups, len(positions)).tolist()
    return [
        {
            "Id": file.ids[node],
            "Label": file.labels[node],
            "cluster": clusters[0].number if clusters else "",
            "all_clusters": ";".join(str(cluster.number) for cluster in clusters),
            "kind": clusters[0].kind if clusters else "",
            "retrieved": str(clusters[0].retrieved).lower() if clusters else "",
            "visual_group": groups[node] or "",
            "x": float(positions[node, 0]),
            "y": float(positions[node, 1]),
        }
        for node, clusters in enumerate(retrieval.memberships(len(positions)))
    ]


def gexf_file(rows: list[Row]) -> bytes:
    """Nodes only: appending edges to a workspace that has them would add up their weights."""
    namespace = "http://www.gexf.net/1.2draft"
    root = Element("gexf", {"xmlns": namespace, "xmlns:viz": f"{namespace}/viz", "version": "1.2"})
    graph = SubElement(root, "graph", defaultedgetype="undirected")
    declared = SubElement(graph, "attributes", {"class": "node"})
    for column, kind in GEXF_TYPES.items():
        SubElement(declared, "attribute", id=column, title=column, type=kind)
    nodes = SubElement(graph, "nodes")
    for row in rows:
        cells = {column: NOT_IN_XML.sub("\ufffd", str(cell)) for column, cell in row.items()}
        node = SubElement(nodes, "node", id=cells["Id"], label=cells["Label"])
        values = SubElement(node, "attvalues")
        for column in GEXF_TYPES:
            if cells[column]:
                SubElement(values, "attvalue", {"for": column, "value": cells[column]})
        SubElement(node, "viz:position", x=cells["x"], y=str(-float(row["y"])), z="0.0")
    SubElement(graph, "edges")
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True)
