import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from PIL import Image

from vizbench.cluster_maps.retrieval import Matcher, Shape, dense_groups
from vizbench.cluster_maps.verb import clusters
from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Graph
from vizbench.core.streams import keyed_bits
from vizbench.graphs.communities import clique_percolation
from vizbench.graphs.forceatlas2 import forceatlas2
from vizbench.graphs.stretching import bridge_cluster_graph


@pytest.fixture
def saved(tmp_path):
    def save(network):
        nx.write_gexf(network, tmp_path / "graph.gexf")
        return tmp_path / "graph.gexf"

    return save


def retrieval_of(graph, k, linlog):
    positions = forceatlas2(graph, keyed_bits(0), linlog=linlog)
    groups = dense_groups(positions, min(k, 15))
    return Matcher(positions, clique_percolation(graph, k), groups).retrieval(1.3, 0.5)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("k", "sizes"), [(100, [500, 500, 499]), (7, [500, 500, 303])])
def test_the_papers_stretching_is_missed(tmp_path, k, sizes):
    np.savetxt(tmp_path / "example.txt", bridge_cluster_graph().edges, fmt="%d")
    report = clusters(tmp_path / "example.txt", out=tmp_path / "out", clique_size=k)
    assert [(c["size"], c["kind"], c["retrieved"]) for c in report.clusters] == [
        (sizes[0], "compact", True),
        (sizes[1], "compact", True),
        (sizes[2], "bridge-like", False),
    ]
    assert {(row["precision"], row["recall"]) for row in report.sensitivity} == {(1, 2 / 3)}


@pytest.mark.parametrize("linlog", [False, True])
@pytest.mark.parametrize("design", [(5, 20, 40), (7, 35, 28), (10, 40, 100), (20, 100, 80)])
def test_smaller_stretchings_are_missed(design, linlog):
    graph = bridge_cluster_graph(*design)
    found = retrieval_of(graph, design[0], linlog)
    (missed,) = (cluster for cluster in found.clusters if not cluster.retrieved)
    assert missed.kind == "bridge-like" and graph.n_nodes // 2 in missed.nodes
    assert (found.precision, found.recall) == (1, 2 / 3)


@pytest.mark.parametrize("linlog", [False, True])
@pytest.mark.parametrize(
    "sizes", [[7], [12], [30], [200], [500], [7, 7], [20, 20, 20], [8, 9, 200, 40], [9] * 30]
)
def test_cliques_hide_nothing(sizes, linlog):
    network = nx.disjoint_union_all(map(nx.complete_graph, sizes))
    found = retrieval_of(Graph.from_networkx(network), 7, linlog)
    assert (len(found.clusters), found.precision, found.recall) == (len(sizes), 1, 1)


@pytest.mark.parametrize("size", [3, 4, 6])
def test_tiny_cliques_hide_nothing(size):
    found = retrieval_of(Graph.from_networkx(nx.caveman_graph(3, size)), 3, linlog=False)
    assert (len(found.clusters), found.precision, found.recall) == (3, 1, 1)


def test_shapes():
    square = np.random.default_rng(0).random((400, 2))
    line, halves = square * (1, 0.001), square + (square > 0.5) * (20, 0)
    assert Shape.of(square).dimension > 1.6 and Shape.of(line).dimension < 1.05
    compact = [Shape.of(p).is_compact(1.3) for p in (square, square[:8], line, line[:8], halves)]
    assert compact == [True, True, False, False, False]
    assert Shape.of(np.zeros((20, 2))).is_compact(1.3)


def test_matching_is_one_to_one_and_counts_unassigned_nodes():
    points = np.random.default_rng(0).random((90, 2))
    groups = [np.arange(0, 30), np.arange(30, 60), np.arange(60, 90)]
    topological = [np.arange(0, 20), np.arange(3, 30), np.arange(30, 45)]
    found = Matcher(points, topological, groups).retrieval(1.0, 0.5)
    assert [(c.group, c.overlap) for c in found.clusters] == [(None, 2 / 3), (1, 0.9), (None, 0.5)]
    assert (found.precision, found.recall) == (1 / 3, 1 / 3)


def test_the_files_own_layout_is_the_one_judged(saved, tmp_path):
    network = nx.caveman_graph(2, 20)
    for node in network:
        x, y = (node % 5, node // 5) if node < 20 else (node, 30)
        network.nodes[node]["viz"] = {"position": {"x": x, "y": y, "z": 0}}
    own = clusters(saved(network), out=tmp_path / "own")
    assert [cluster["kind"] for cluster in own.clusters] == ["compact", "bridge-like"]
    assert clusters(saved(network), out=tmp_path / "new", layout="linlog").recall == 1


def test_outputs_keep_ids_and_text(saved, tmp_path):
    network = nx.disjoint_union(bridge_cluster_graph(5, 20, 30).to_networkx(), nx.empty_graph(20))
    odd = {0: "=1+1", 1: "007", 2: "<script>&é", 3: "a,b"}
    network = nx.relabel_nodes(network, lambda node: odd.get(node, f"n{node}"))
    report = clusters(saved(network), out=tmp_path / "out", clique_size=5)
    assert (report.precision, report.recall) == (1, 2 / 3)

    rows = rows_of(tmp_path / "out" / "nodes.csv")
    assert [row["Id"] for row in rows] == ["'=1+1", *list(network)[1:]]
    assert [rows[node]["all_clusters"] for node in (0, 18, 30, -1)] == ["2", "1;2", "1", ""]
    assert (rows[30]["kind"], rows[30]["retrieved"]) == ("bridge-like", "false")
    exact = nx.read_gexf(tmp_path / "out" / "nodes.gexf")
    assert list(exact) == list(network)
    assert exact.nodes["=1+1"]["retrieved"] is True
    assert exact.nodes["007"]["viz"]["position"]["y"] == -report.positions[1, 1]

    svg = ElementTree.parse(tmp_path / "out" / "map.svg")
    hints = [title.text for title in svg.findall(".//{*}title")]
    assert len(hints) == len(network) and "<script>&é: cluster 2, seen" in hints
    with Image.open(tmp_path / "out" / "map.png") as picture:
        assert (np.asarray(picture.convert("RGB")) == (0xD5, 0x5E, 0)).all(axis=2).any()
    summary = json.loads((tmp_path / "out" / "clusters.json").read_text())
    assert (summary["unassigned_nodes"], summary["overlapping_nodes"]) == (20, 6)
    assert len(rows_of(tmp_path / "out" / "clusters.csv")) == 3


def test_no_cluster_means_no_recall(saved, tmp_path):
    report = clusters(saved(nx.karate_club_graph()), out=tmp_path / "out")
    assert (report.clusters, report.recall) == ([], None)
    assert "lower --clique-size" in str(report)


def test_other_results_and_other_folders_are_kept(saved, tmp_path):
    path, out = saved(nx.ring_of_cliques(3, 10)), tmp_path / "out"
    first = clusters(path, out=out).as_dict()
    assert clusters(path, out=out).as_dict() == first
    with pytest.raises(VizbenchError, match="--overwrite"):
        clusters(path, out=out, method="louvain")
    assert json.loads((out / "clusters.json").read_text()) == first
    assert clusters(path, out=out, method="louvain", overwrite=True).recall == 1
    with pytest.raises(VizbenchError, match="never"):
        clusters(path, out=tmp_path, overwrite=True)


@pytest.mark.parametrize(
    ("network", "options", "message"),
    [
        (nx.empty_graph(9), {}, "no edges"),
        (nx.path_graph(3), {}, "3 nodes, too few"),
        (nx.path_graph(9), {"layout": "file"}, "no layout of its own"),
        (nx.path_graph(9), {"method": "lieden"}, "Did you mean leiden"),
        (nx.path_graph(9), {"clique_size": 1}, "--clique-size is 1"),
        (nx.path_graph(9), {"overlap": 50}, "between 0 and 1"),
    ],
)
def test_mistakes_write_nothing(saved, tmp_path, network, options, message):
    with pytest.raises(VizbenchError, match=message):
        clusters(saved(network), out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_command_prints_one_json_object(cli, saved, tmp_path):
    arguments = [saved(nx.ring_of_cliques(4, 10)), "--out", tmp_path / "out", "--json"]
    printed = cli("clusters", *arguments, "--method", "leiden").json
    assert (printed["precision"], printed["recall"], len(printed["clusters"])) == (1, 1, 4)


def test_torch_is_not_imported():
    code = "import sys, vizbench.cluster_maps.verb; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
