"""The graph files given with --graph."""

import hashlib
import os
import re
from collections.abc import Sequence

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.store.columns import fields_of
from vizbench.store.dataset_manifest import GraphSource

FOLDERS = re.compile(r"(^|(?<=positions=)|(?<=order=))((?![:,](positions|order)=).)*[/\\]")


def read_graphs(sources: Sequence[PathLike]) -> tuple[dict[str, Graph], list[GraphSource]]:
    """The graphs by name, in an order that does not depend on the command line's."""
    if not sources:
        return {}, []
    from vizbench.graphs.files import read_graph

    graphs, records = {}, {}
    for source in sources:
        file = read_graph(source)
        if file.name in graphs:
            raise VizbenchError(f"Two graph files are both called {file.name}. Rename or drop one.")
        if not len(file.graph.edges):
            raise VizbenchError(f"{file.name} has no edges, so it is too small for any task.")
        content = b"".join(
            value.tobytes() if hasattr(value, "tobytes") else str(value).encode()
            for value in fields_of(file.graph).values()
        )
        graphs[file.name] = file.graph
        records[file.name] = GraphSource(
            file=FOLDERS.sub("", os.fspath(source)), digest=hashlib.sha256(content).hexdigest()
        )
    names = sorted(graphs)
    return {name: graphs[name] for name in names}, [records[name] for name in names]
