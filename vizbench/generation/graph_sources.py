"""The graph files given with --graph."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.core.paths import portable_path
from vizbench.store.columns import fields_of
from vizbench.store.dataset_manifest import GraphSource

PATHS = re.compile(r"(^|(?<=positions=)|(?<=order=))((?![:,]\s*(positions|order)=).)+")


def read_graphs(sources: Sequence[PathLike]) -> tuple[dict[str, Graph], dict[str, str]]:
    """The graphs and their files by name, in an order that does not follow the command line's."""
    if not sources:
        return {}, {}
    from vizbench.graphs.files import read_graph

    graphs, files = {}, {}
    for source in sources:
        file = read_graph(source)
        if file.name in graphs:
            raise VizbenchError(f"Two graph files are both called {file.name}. Rename or drop one.")
        if not len(file.graph.edges):
            raise VizbenchError(f"{file.name} has no edges, so it is too small for any task.")
        graphs[file.name] = file.graph
        files[file.name] = PATHS.sub(lambda path: portable_path(path[0]), os.fspath(source))
    return {name: graphs[name] for name in sorted(graphs)}, files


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
