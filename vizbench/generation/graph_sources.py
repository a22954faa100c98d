"""The graph files given with --graph."""

import glob
import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.core.paths import portable_path
from vizbench.execution.progress import note
from vizbench.store.columns import fields_of
from vizbench.store.dataset_manifest import GraphSource

PATHS = re.compile(r"(^|(?<=positions=)|(?<=order=))((?![:,]\s*\w+=).)+")
NOT_GRAPHS = re.compile(
    r"[._~].*|(readme|licen[cs]e|copying|citation|changelog)\b.*", re.IGNORECASE
)
ALSO_OTHER_THINGS = (".csv", ".tsv", ".txt", ".json", ".xml")
"""In a folder, such a file may be a table of positions or a note, and no graph."""


def read_graphs(sources: Sequence[PathLike]) -> tuple[dict[str, Graph], dict[str, str]]:
    """The graphs and their files by name, in an order that does not follow the command line's."""
    graphs, files = {}, {}
    for given in sources:
        for source, name, graph in _graphs_in(os.fspath(given)):
            if name in graphs:
                raise VizbenchError(f"Two graph files are both called {name}. Rename or drop one.")
            if not len(graph.edges):
                raise VizbenchError(f"{name} has no edges, so it is too small for any task.")
            graphs[name] = graph
            files[name] = PATHS.sub(lambda path: portable_path(path[0]), source)
    return {name: graphs[name] for name in sorted(graphs)}, files


def _graphs_in(given: str) -> list[tuple[str, str, Graph]]:
    """Each graph of a file, archive, folder or pattern, after the source and name that it has."""
    from vizbench.graphs.files import each_graph, is_graph_file, read_graph

    path = given if Path(given).exists() else re.sub(r":\w+=.*", "", given)
    options, place = given.removeprefix(path), Path(path).expanduser()
    gathered = place.is_dir() or (not place.exists() and any(sign in path for sign in "*?["))
    paths = [path]
    if gathered:
        pattern = f"{glob.escape(str(place))}/**" if place.is_dir() else str(place)
        found = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
        wanted = (p for p in found if p.is_file() and not NOT_GRAPHS.fullmatch(p.name))
        paths = [str(p) for p in wanted if is_graph_file(p)]
    read = []
    for one in paths:
        for source in each_graph(one + options):
            try:
                file = read_graph(source, directed=True, weighted=True)
            except VizbenchError as error:
                if not (place.is_dir() and one.lower().endswith(ALSO_OTHER_THINGS)):
                    raise
                note(f"{Path(one).name} is left out, as it is no graph: {error}")
            else:
                read.append((source, file.name, file.graph))
    if not read:
        raise VizbenchError(f"There is no graph file in {path}. Check the folder or pattern.")
    return read


def graph_records(
    graphs: Mapping[str, Graph], files: Mapping[str, str], example: Graph
) -> list[GraphSource]:
    """What a dataset records of its graphs: as much of each as instances like `example` hold."""
    records = []
    for name, graph in graphs.items():
        content = b"".join(
            value.tobytes() if hasattr(value, "tobytes") else str(value).encode()
            for value in fields_of(graph.of_the_kind(example)).values()
        )
        records.append(GraphSource(file=files[name], digest=hashlib.sha256(content).hexdigest()))
    return records
