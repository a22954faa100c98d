"""Every cluster can be seen on the annotated map, and told from its neighbours."""

import re
from collections import defaultdict
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import numpy as np

from vizbench.cluster_maps.map import cluster_map
from vizbench.cluster_maps.retrieval import Cluster, Retrieval
from vizbench.graphs.files import read_graph


def test_each_cluster_has_dots_of_a_colour_that_no_cluster_touching_it_has(tmp_path):
    nx.write_edgelist(nx.path_graph(60), tmp_path / "path.txt", data=False)
    # A chain of eleven in shuffled order, and a bridge that has no node to itself.
    spans = [range(5 * n, 5 * n + 6) for n in np.random.default_rng(0).permutation(11)]
    clusters = [Cluster(n, np.array(own), "compact", 2, 0, None) for n, own in enumerate(spans, 1)]
    clusters.append(Cluster(12, np.arange(8, 13), "bridge-like", 1, 0, None))
    positions = np.column_stack([np.arange(60), np.arange(60) % 2]).astype(float)
    file, retrieval = read_graph(tmp_path / "path.txt"), Retrieval(clusters, [])
    svg = ElementTree.fromstring(cluster_map(file, positions, retrieval, ["name"] * 12, ""))

    fills = defaultdict(set)
    for dot in svg.findall(".//{*}title/.."):
        numbers = re.findall(r"cluster (\d+)", dot.findtext("{*}title"))
        colours = [shape.get("fill") for shape in dot.iter() if shape.get("fill")]
        for number, colour in zip(numbers, colours if numbers else [], strict=True):
            fills[int(number)].add(colour)
    assert [len(fills[cluster.number]) for cluster in clusters] == [1] * 12
    for one, other in combinations(clusters, 2):
        if set(one.nodes) & set(other.nodes):
            assert fills[one.number] != fills[other.number]
