"""Direction, weights, styles and users' own layouts, in the graph tasks and techniques."""

import itertools
import shutil

import networkx as nx
import numpy as np
import pytest
from scipy import optimize

import vizbench
from vizbench.generation.sampling import plan_source
from vizbench.graphs import layouts
from vizbench.techniques.matrix import matrix
from vizbench.techniques.node_link import node_link

REFERENCE = nx.gnm_random_graph(20, 45, 1)
GRAPH = vizbench.Graph.from_networkx(REFERENCE, [3, 7])
ARROW = vizbench.Graph(2, [(0, 1)], directed=True, positions=[(0, 0), (1, 0)])


def ink(graph, **options):
    return 1 - node_link(graph, 128, layout="file", node_size=2, **options)[0] / 255


def test_crossings_and_stress_are_those_of_their_definitions():
    places, measures = vizbench.layout(GRAPH, "random"), node_link(GRAPH, 256, layout="random")[1]
    crossings = 0
    for (a, b), (c, d) in itertools.combinations(GRAPH.edges, 2):
        if len({a, b, c, d}) == 4:
            sides = np.column_stack([places[b] - places[a], places[c] - places[d]])
            crossings += (abs(np.linalg.solve(sides, places[c] - places[a]) - 0.5) < 0.5).all()
    pairs = np.triu_indices(20, 1)
    drawn = np.linalg.norm(places[:, None] - places, axis=2)[pairs]
    paths = nx.floyd_warshall_numpy(REFERENCE)[pairs]
    best = optimize.minimize_scalar(lambda scale: np.mean((scale * drawn / paths - 1) ** 2))
    assert measures == pytest.approx({"stress": best.fun, "crossings": crossings}, abs=1e-5)


def test_width_and_opacity_scale_the_ink_and_curvature_bends_it():
    plain = ARROW.undirected()
    assert ink(plain, width=3, opacity=0.5)[:, 64].sum() == pytest.approx(1.5, abs=0.02)
    assert abs(ink(plain, curvature=0.4)[:, 64].argmax() - 64) == pytest.approx(0.2 * 118, abs=1)


def test_arrows_thicken_the_targets_end_and_tapering_the_sources():
    arrows, tapered = ink(ARROW), ink(ARROW, direction="tapered")
    assert arrows[:, 108:].sum() > 1.3 * arrows[:, :20].sum()
    assert tapered[:, :20].sum() > 3 * tapered[:, 108:].sum()


def test_colours_change_nothing_but_the_colours():
    grey = node_link(GRAPH, 128)[0]
    coloured = node_link(GRAPH, 128, node_color="red", highlight_color="00ff00")[0]
    assert np.array_equal((coloured == (255, 0, 0)).all(axis=2), grey == 76)
    assert np.array_equal((coloured == (0, 255, 0)).all(axis=2), grey == 150)


def test_a_matrix_shows_direction_and_weights():
    graph = vizbench.Graph(3, [(0, 1), (2, 1)], directed=True, weights=[4, 1])
    cells = matrix(graph, 33, order=lambda graph: [0, 1, 2], grid=False)[5::11, 5::11]
    assert cells[0, 1] < cells[2, 1] < 255 == cells[1, 0] == cells[1, 2]


@pytest.mark.parametrize("engine", ["dot", "neato", "fdp", "sfdp"])
def test_a_graphviz_engine_gives_the_same_good_layout_every_time(engine):
    if "fdp" in engine and not shutil.which(engine):
        pytest.skip("Graphviz's programs are not installed")
    tree = vizbench.Graph.from_networkx(nx.balanced_tree(2, 3))
    first, measures = node_link(tree, 256, layout=engine)
    vizbench.layout(GRAPH, engine)
    layouts._graphviz.cache_clear()
    assert np.array_equal(node_link(tree, 256, layout=engine)[0], first)
    assert measures["crossings"] <= 3 and measures["stress"] < 0.25


def test_a_users_layout_and_order_come_from_a_file_and_see_no_highlight(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from networkx import spring_layout\n"
        "def diagonal(graph):\n"
        "    assert not len(graph.highlight)\n"
        "    return {node: (node, node) for node in range(graph.n_nodes)}\n"
        "def backwards(graph):\n"
        "    return reversed(range(graph.n_nodes))\n"
    )
    places = vizbench.layout(GRAPH, f"{tmp_path}/mine.py:diagonal")
    assert np.allclose(places[:, 0], places[:, 1]) and (np.diff(places[:, 0]) > 0).all()
    assert vizbench.order(GRAPH, f"{tmp_path}/mine.py:backwards").tolist() == [*range(19, -1, -1)]
    springs = [vizbench.layout(GRAPH, f"{tmp_path}/mine.py:spring_layout") for _ in range(2)]
    assert np.array_equal(*springs)
    with pytest.raises(vizbench.VizbenchError, match="each of the 20 nodes"):
        vizbench.layout(GRAPH, lambda graph: {0: (0, 0)})
    with pytest.raises(vizbench.VizbenchError, match="nodes 0 to 19 once"):
        vizbench.order(GRAPH, lambda graph: [0] * 20)


@pytest.mark.parametrize("own", [False, True])
def test_directed_distances_are_networkxs_and_cannot_be_had_without_direction(own, tmp_path):
    nx.write_graphml(nx.gnm_random_graph(40, 90, 0, directed=True), tmp_path / "g.graphml")
    source = plan_source("shortest-path:directed=true", "standard", 60, 0, [tmp_path] * own)
    for row in source.sampler.rows("train", range(24)):
        graph, ends = row.instance.to_networkx(), row.instance.highlight
        assert nx.shortest_path_length(graph, *ends) == row.label
        assert own or nx.shortest_path_length(graph.to_undirected(), *ends) == 2


def test_a_task_takes_of_a_file_what_its_own_graphs_have(tmp_path):
    given = nx.gnm_random_graph(40, 70, 0, directed=True)
    for folder, graph in (("plain", given.to_undirected()), ("rich", given)):
        nx.set_edge_attributes(given, 2.5, "weight")
        (tmp_path / folder).mkdir()
        nx.write_graphml(graph, tmp_path / folder / "g.graphml")
    plain, rich = (
        plan_source("shortest-path", "standard", 30, 0, [tmp_path / folder]).design
        for folder in ("plain", "rich")
    )
    assert (plain.first_rows_digest, plain.fields) == (rich.first_rows_digest, rich.fields)
    assert plain.graphs[0].digest == rich.graphs[0].digest
    with pytest.raises(vizbench.VizbenchError, match="needs edges with direction"):
        plan_source("shortest-path:directed=true", "standard", 30, 0, [tmp_path / "plain"])


def test_a_folder_or_a_pattern_stands_for_its_graph_files(tmp_path):
    folder = tmp_path / "nets [new]"
    folder.mkdir()
    for seed in range(3):
        nx.write_gml(nx.gnm_random_graph(30, 50, seed), folder / f"g{seed}.gml")
    for name in ("README.txt", "._g0.gml", "notes.txt", "plot.png"):
        (folder / name).write_text("Three graphs, made on Monday for a test.\n")

    def names(source):
        design = plan_source("shortest-path", "standard", 30, 0, [source]).design
        return [graph.file.rpartition("/")[2] for graph in design.graphs]

    assert names(folder) == ["g0.gml", "g1.gml", "g2.gml"]
    assert names(tmp_path / "*" / "g[12].gml") == ["g1.gml", "g2.gml"]
    with pytest.raises(vizbench.VizbenchError, match="no graph file"):
        names(tmp_path / "*.dot")
