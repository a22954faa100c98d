"""Pictures and instances that stand in more than one split."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np
import xxhash

from vizbench.core.instances import Graph, merged_edges
from vizbench.graphs.structure import invariant
from vizbench.store.columns import Fields, from_arrow
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES
from vizbench.store.digests import content_bytes
from vizbench.store.shards import instances_of, pngs_of, read_shard

Place = tuple[int, int]
"""A shard's position in its config, and a row in it."""


def shared_images(dataset: Dataset, config: str) -> int:
    """The number of validation and test pictures that an earlier split has too."""
    earlier: set[int] = set()
    shared = 0
    for split in dataset.manifest.sizes:
        keys = [
            xxhash.xxh3_64_intdigest(image.as_buffer())
            for table in dataset.tables(config, split, ["image"])
            for image in pngs_of(table)
        ]
        shared += sum(key in earlier for key in keys)
        earlier.update(keys)
    return shared


def shared_instances(dataset: Dataset) -> tuple[int, int]:
    """The same count for instances, and the number of repeats within the test split.

    Graphs are the same if they are isomorphic, highlighted nodes onto highlighted nodes.
    """
    manifest, shards = dataset.manifest, dataset.shards(INSTANCES)
    is_graph = manifest.instance_type == "graph"
    places: dict[Hashable, list[Place]] = defaultdict(list)
    for number, table in enumerate(dataset.tables(INSTANCES, columns=list(manifest.fields))):
        for row, fields in enumerate(from_arrow(table, manifest.fields)):
            places[_key(fields, is_graph)].append((number, row))
    alike = [group for group in places.values() if len(group) > 1]
    if is_graph:
        alike = _isomorphism_classes(dataset, alike)
    shared = repeated = 0
    for group in alike:
        splits = [shards[number][0].split for number, _ in group]
        shared += len(splits) - splits.count(splits[0])
        repeated += max(splits.count("test") - 1, 0)
    return shared, repeated


def _key(fields: Fields, is_graph: bool) -> int:
    if is_graph:
        return int(
            invariant(fields["n_nodes"], fields["edges"].reshape(-1, 2), fields["highlight"])
        )
    return xxhash.xxh3_64_intdigest(content_bytes(fields))


def _isomorphism_classes(dataset: Dataset, groups: list[list[Place]]) -> list[list[Place]]:
    """Split groups of equal invariant exactly, since some different graphs share theirs."""
    shards = dataset.shards(INSTANCES)
    classes: dict[Hashable, list[Place]] = defaultdict(list)
    wanted: dict[int, list[int]] = defaultdict(list)
    for number, row in sorted(place for group in groups for place in group):
        wanted[number].append(row)
    for number, rows in wanted.items():
        graphs = instances_of(read_shard(shards[number][1]).take(rows), dataset.manifest)
        for row, graph in zip(rows, graphs, strict=True):
            classes[_canonical(graph)].append((number, row))
    return list(classes.values())


def _canonical(graph: Graph) -> Hashable:
    import igraph

    marked = np.isin(np.arange(graph.n_nodes), graph.highlight)
    network = igraph.Graph(graph.n_nodes, graph.edges.tolist(), graph.directed)
    network.vs["marked"] = marked.tolist()
    network = network.permute_vertices(
        network.canonical_permutation(color=marked.astype(int).tolist())
    )
    pairs = np.array(network.get_edgelist()).reshape(-1, 2)
    edges, weights = merged_edges(
        pairs if graph.directed else np.sort(pairs, axis=1), graph.weights
    )
    content = edges.tobytes() + (b"" if weights is None else weights.tobytes())
    return xxhash.xxh3_128_digest(content + bytes(network.vs["marked"]))
