"""The result of `vizbench clusters`, in words, as JSON and as a folder."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import vl_convert

from vizbench.cluster_maps.map import cluster_map, fate
from vizbench.cluster_maps.node_tables import gexf_file, node_rows
from vizbench.cluster_maps.retrieval import Points, Retrieval
from vizbench.core.errors import first_few
from vizbench.execution.progress import note
from vizbench.files.tables import csv_text, inert
from vizbench.graphs.files import GraphFile
from vizbench.store.folders import Files

FORMAT_VERSION = 1
SUMMARY_FILE = "clusters.json"
MOST_MISSED_PRINTED = 15
LAYOUTS = {
    "file": "the file's own layout",
    "linlog": "ForceAtlas2 LinLog layout",
    "forceatlas2": "ForceAtlas2 layout",
}


@dataclass(frozen=True)
class ClusterReport:
    """What `clusters` found. `sensitivity` holds the scores under nearby thresholds."""

    file: GraphFile
    positions: Points
    retrieval: Retrieval
    settings: dict[str, Any]
    sensitivity: list[dict[str, Any]]
    folder: Path

    @property
    def precision(self) -> float | None:
        return self.retrieval.precision

    @property
    def recall(self) -> float | None:
        return self.retrieval.recall

    @property
    def clusters(self) -> list[dict[str, Any]]:
        """A record per cluster, with the file's node ids.

        Its name is the label of its best-connected node, among those in the fewest other clusters.
        """
        graph = self.file.graph
        sharing = np.array([len(of_node) for of_node in self.retrieval.memberships(graph.n_nodes)])
        merit = graph.degrees - graph.n_nodes * sharing
        return [
            {
                "cluster": cluster.number,
                "name": self.file.labels[cluster.nodes[merit[cluster.nodes].argmax()]],
                "size": len(cluster.nodes),
                "kind": cluster.kind,
                "retrieved": cluster.retrieved,
                "visual_group": cluster.group,
                "overlap": round(cluster.overlap, 3),
                "dimension": round(cluster.dimension, 3),
                "nodes": [self.file.ids[node] for node in cluster.nodes],
            }
            for cluster in self.retrieval.clusters
        ]

    def as_dict(self) -> dict[str, Any]:
        graph = self.file.graph
        counts = Counter(map(len, self.retrieval.memberships(graph.n_nodes)))
        return {
            "format": FORMAT_VERSION,
            "graph": self.file.name,
            "n_nodes": graph.n_nodes,
            "n_edges": len(graph.edges),
            "reductions": self.file.reductions,
            "settings": self.settings,
            "precision": self.precision,
            "recall": self.recall,
            "visual_groups": len(self.retrieval.groups),
            "unassigned_nodes": counts[0],
            "overlapping_nodes": graph.n_nodes - counts[0] - counts[1],
            "sensitivity": self.sensitivity,
            "clusters": self.clusters,
        }

    def scores(self) -> str:
        found, seen = self.retrieval, self.retrieval.n_retrieved
        return (
            f"Recall {_score(self.recall)} (clusters seen: {seen:,} of {len(found.clusters):,}), "
            f"precision {_score(self.precision)} (compact groups that are clusters: "
            f"{seen:,} of {len(found.groups):,})."
        )

    def __str__(self) -> str:
        data = self.as_dict()
        lines = [
            f"{data['graph']}: {data['n_nodes']:,} nodes, {data['n_edges']:,} edges; "
            f"{describe_method(self.settings)}; {LAYOUTS[self.settings['layout']]}.",
            self.scores(),
            f"Nodes in no cluster: {data['unassigned_nodes']:,}. "
            f"In several: {data['overlapping_nodes']:,}.",
        ]
        if self.recall is None:
            percolated = self.settings["method"] == "percolation"
            fix = (
                "--clique-size, or --method leiden" if percolated else "--resolution or --min-size"
            )
            lines.append(f"There are no clusters. Add --overwrite and try a lower {fix}.")
        else:
            recalls = [row["recall"] for row in self.sensitivity]
            lines.append(f"Recall at nearby thresholds: {min(recalls):.2f} to {max(recalls):.2f}.")
        missed = [
            f"  #{cluster.number} around {record['name']!r}, {record['size']:,} nodes: "
            + fate(cluster)
            for cluster, record in zip(self.retrieval.clusters, data["clusters"], strict=True)
            if not cluster.retrieved
        ]
        lines += missed[:MOST_MISSED_PRINTED]
        if len(missed) > MOST_MISSED_PRINTED:
            lines.append(f"  and {len(missed) - MOST_MISSED_PRINTED:,} more in clusters.csv")
        return "\n".join([*lines, f"The map is {self.folder / 'map.svg'}; tables are beside it."])


def _score(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.2f}"


def describe_method(settings: dict[str, Any]) -> str:
    if settings["method"] == "percolation":
        return f"percolation of {settings['clique_size']}-cliques"
    return f"{settings['method'].title()} at resolution {settings['resolution']:g}"


def report_files(report: ClusterReport) -> Files:
    records = report.clusters
    names = [record["name"] for record in records]
    method, layout = describe_method(report.settings), LAYOUTS[report.settings["layout"]]
    subtitle = f"{report.scores()} By {method}; {layout}."
    svg = cluster_map(report.file, report.positions, report.retrieval, names, subtitle)
    rows = node_rows(report.file, report.positions, report.retrieval)
    if guarded := [node_id for node_id in report.file.ids if inert(node_id) != node_id]:
        note(
            f"In nodes.csv an apostrophe keeps spreadsheets from running some ids as formulas "
            f"({first_few(guarded, 3)}). For Gephi, use nodes.gexf, which has them unchanged."
        )
    table = [{key: value for key, value in r.items() if key != "nodes"} for r in records]
    return {
        "map.svg": svg,
        "map.png": vl_convert.svg_to_png(svg),
        "nodes.csv": csv_text(rows),
        "nodes.gexf": gexf_file(rows),
        "clusters.csv": csv_text(table),
        SUMMARY_FILE: json.dumps(report.as_dict(), indent=1),
    }
