"""Find out which clusters a network map hides."""

import hashlib
import json
import math
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from vizbench.cluster_maps.report import (
    LAYOUTS,
    SUMMARY_FILE,
    ClusterReport,
    describe_method,
    report_files,
)
from vizbench.cluster_maps.retrieval import Matcher, Points, dense_groups
from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.instances import Graph
from vizbench.core.streams import keyed_bits
from vizbench.execution.progress import note
from vizbench.files.writing import holding_folder
from vizbench.graphs.communities import leiden, louvain, split_percolation
from vizbench.graphs.components import component_roots
from vizbench.graphs.files import GraphFile, read_graph
from vizbench.graphs.forceatlas2 import forceatlas2
from vizbench.graphs.structure import Nodes
from vizbench.store.folders import check_unedited, holds, write_files

KIND = "cluster-report"
MAX_NODES = 50_000
METHODS = ("percolation", "leiden", "louvain")
THRESHOLD_STEPS = (-0.15, 0, 0.15)


def clusters(
    graph_file: PathLike,
    *,
    out: PathLike,
    clique_size: int = 7,
    method: str = "percolation",
    layout: str | None = None,
    max_size: int | None = None,
    min_size: int | None = None,
    resolution: float = 1.0,
    compactness: float = 1.3,
    overlap: float = 0.5,
    seed: int = 0,
    overwrite: bool = False,
) -> ClusterReport:
    """Compare a graph's topological clusters with the compact groups that its layout shows.

    Writes an annotated map, a cluster table and a node table for Gephi into the folder `out`.
    The options are those of `vizbench clusters`; see docs/clusters.md.
    """
    if min_size is None:
        min_size = min(max(clique_size, 3), 15) if method == "percolation" else 5
    settings: dict[str, Any] = {
        "method": method,
        "clique_size": clique_size,
        "layout": layout,
        "max_size": max_size,
        "min_size": min_size,
        "resolution": resolution,
        "compactness": compactness,
        "overlap": overlap,
        "seed": seed,
    }
    _check_settings(settings)
    file = read_graph(graph_file)
    graph = file.graph
    layout = layout or ("linlog" if graph.positions is None else "file")
    _check_graph(file, layout, min_size)
    max_size = max_size or max(50, graph.n_nodes // 10)
    settings |= {"layout": layout, "max_size": max_size, "input_digest": _digest(file)}

    folder = Path(out)
    with holding_folder(folder, KIND, recognised=holds(folder, KIND)):
        check_unedited(folder, overwrite)
        if not overwrite:
            _refuse_other_result(folder / SUMMARY_FILE, settings)
        note(f"Finding clusters by {describe_method(settings)}")
        if method == "percolation":
            found = split_percolation(graph, clique_size, max_size, resolution, seed)
        else:
            partition = leiden if method == "leiden" else louvain
            found = partition(graph, resolution=resolution, seed=seed)
        found = [cluster for cluster in found if len(cluster) >= min_size]
        note(f"Finding compact groups in the {LAYOUTS[layout].removeprefix('the ')}")
        positions, groups = _layout_and_groups(graph, layout, min_size, seed)
        matcher = Matcher(positions, found, groups)
        report = ClusterReport(
            file,
            positions,
            matcher.retrieval(compactness, overlap),
            settings,
            _sensitivity(matcher, compactness, overlap),
            folder,
        )
        write_files(folder, KIND, report_files(report), overwrite)
    return report


def _check_settings(settings: dict[str, Any]) -> None:
    if settings["method"] not in METHODS:
        raise unknown("method", settings["method"], METHODS)
    if settings["layout"] not in (None, *LAYOUTS):
        raise unknown("layout", settings["layout"], LAYOUTS)
    for name, above, under, allowed in (
        ("clique_size", 1, math.inf, "at least 2"),
        ("min_size", 2, math.inf, "at least 3"),
        ("max_size", 2, math.inf, "at least 3"),
        ("resolution", 0, math.inf, "a number above 0"),
        ("compactness", 0, 2, "a number between 0 and 2"),
        ("overlap", 0, 1, "a number between 0 and 1"),
    ):
        if settings[name] is not None and not above < settings[name] < under:
            raise VizbenchError(f"--{name.replace('_', '-')} is {settings[name]}. Give {allowed}.")


def _check_graph(file: GraphFile, layout: str, min_size: int) -> None:
    graph = file.graph
    if not len(graph.edges):
        raise VizbenchError(f"{file.name} has no edges, so no clusters. Export it with its edges.")
    if graph.n_nodes < min_size:
        raise VizbenchError(
            f"{file.name} has {graph.n_nodes} nodes, too few for a cluster of {min_size}. "
            "Give a larger graph, or lower --clique-size and --min-size."
        )
    if graph.n_nodes > MAX_NODES:
        raise VizbenchError(
            f"{file.name} has {graph.n_nodes:,} nodes, and the limit for a map is {MAX_NODES:,}. "
            "Export a part of the graph."
        )
    if layout == "file" and (graph.positions is None or not np.ptp(graph.positions, axis=0).any()):
        raise VizbenchError(
            f"{file.name} has no layout of its own. Add :positions=TABLE to its path, "
            "or use --layout linlog."
        )


def _digest(file: GraphFile) -> str:
    digest = hashlib.sha256(json.dumps([file.ids, file.labels]).encode())
    for array in (file.graph.edges, file.graph.positions):
        digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()


def _refuse_other_result(summary: Path, settings: dict[str, Any]) -> None:
    if not summary.exists():
        return
    try:
        earlier = json.loads(summary.read_bytes())["settings"]
    except (ValueError, KeyError, TypeError):
        earlier = None
    if earlier != settings:
        raise VizbenchError(
            f"{summary.parent} holds the clusters of another graph or other options. "
            "Choose another folder, or add --overwrite."
        )


def _layout_and_groups(
    graph: Graph, layout: str, min_size: int, seed: int
) -> tuple[Points, list[Nodes]]:
    if layout == "file" and graph.positions is not None:
        return graph.positions, dense_groups(graph.positions, min_size)
    positions = forceatlas2(graph, keyed_bits("clusters", seed), linlog=layout == "linlog")
    # Tiny components are set in rows by us, which must not count as a group that the map shows.
    roots = component_roots(graph.n_nodes, graph.edges)
    kept = np.flatnonzero(np.bincount(roots)[roots] >= min_size).astype(np.int32)
    return positions, [kept[group] for group in dense_groups(positions[kept], min_size)]


def _sensitivity(matcher: Matcher, compactness: float, overlap: float) -> list[dict[str, Any]]:
    rows = []
    for steps in product(THRESHOLD_STEPS, repeat=2):
        tried = {
            "compactness": round(compactness + steps[0], 6),
            "overlap": round(overlap + steps[1], 6),
        }
        found = matcher.retrieval(**tried)
        rows.append(tried | {"precision": found.precision, "recall": found.recall})
    return rows
