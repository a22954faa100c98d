"""Labels against networkx, and the promises of each edition."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import vizbench
from vizbench.generation.sampling import plan_source
from vizbench.tasks import outliers

ANSWERS = {
    "node-count": nx.Graph.number_of_nodes,
    "edge-count": nx.Graph.number_of_edges,
    "max-degree": lambda graph: max(degree for _, degree in graph.degree),
    "shortest-path": lambda graph: nx.shortest_path_length(
        graph, *(node for node, marked in graph.nodes("highlight") if marked)
    ),
    "bridge-clusters": lambda graph: len(list(nx.community.k_clique_communities(graph, 4))),
}


def sampled(task, count, split="train", edition="standard", graphs=()):
    return plan_source(task, edition, None, 0, graphs).sampler.rows(split, range(count))


@pytest.mark.parametrize("task", ANSWERS)
def test_labels_are_those_of_networkx_on_connected_simple_graphs(task):
    for row in sampled(task, 150):
        graph = row.instance.to_networkx()
        assert ANSWERS[task](graph) == row.label
        assert nx.is_connected(graph) and len(graph) <= 100
        assert graph.number_of_edges() == len(row.instance.edges)


@pytest.mark.parametrize("task", ["node-count", "edge-count", "max-degree"])
def test_the_other_two_counts_do_not_tell_the_label(task):
    rows = sampled(task, 4000)
    features = [list(row.parameters.values()) for row in rows]
    labels = [row.label for row in rows]
    trees = HistGradientBoostingRegressor(max_iter=30).fit(features[:3000], labels[:3000])
    assert trees.score(features[3000:], labels[3000:]) <= 0.05


@pytest.mark.parametrize(("task", "chance"), [("shortest-path", 1 / 3), ("bridge-clusters", 1 / 5)])
def test_sizes_and_degrees_do_not_tell_the_class(task, chance):
    nuisance = plan_source(task, "standard", None, 0, ()).design.task.nuisance
    rows = sampled(task, 3000)
    features = [[row.parameters[name] for name in nuisance] for row in rows]
    labels = [row.label for row in rows]
    trees = HistGradientBoostingClassifier(max_iter=15).fit(features[:2000], labels[:2000])
    assert trees.score(features[2000:], labels[2000:]) < chance + 0.045


def test_the_runner_up_is_often_close_to_the_hub():
    gaps = [np.diff(np.sort(row.instance.degrees)[-2:])[0] for row in sampled("max-degree", 400)]
    assert np.mean(np.array(gaps) <= 2) > 0.4


def test_no_small_graph_is_in_two_splits():
    task = "node-count:nodes=7-8,edges=10-12,degree=4-5"
    train, test = (
        [r.instance.to_networkx() for r in sampled(task, 60, s)] for s in ("train", "test")
    )
    assert not any(nx.is_isomorphic(a, b) for a in train for b in test)


def test_paper_edition_has_the_papers_sizes_and_densities():
    source = plan_source("edge-count", "paper", None, 0, ())
    assert source.design.sizes == {"train": 21_600, "validation": 2700, "test": 2700}
    rows = source.sampler.rows("train", range(243))
    design = {(row.instance.n_nodes, row.parameters["density"]) for row in rows}
    assert design == {(n, density) for n in range(20, 101) for density in (0.2, 0.4, 0.6)}
    for row in rows:
        density = np.sqrt(2 * row.label / row.instance.n_nodes**2)
        assert density == pytest.approx(row.parameters["density"], abs=0.006)


def test_paper_paths_use_every_pair_of_the_rarest_distance_once(shared_data):
    graphs = [shared_data / "graphs" / name for name in ("recipe.json", "USAir97.net")]
    source = plan_source("shortest-path", "paper", None, 0, graphs)
    assert (source.design.size, source.design.task.pixels) == (33_558, 400)
    rows = [row for split in ("train", "test") for row in source.sampler.rows(split, range(600))]
    assert set(Counter((row.parameters["graph"], row.label) for row in rows).values()) == {200}
    assert len({(*row.parameters.values(),) for row in rows}) == len(rows)
    for row in rows[:40]:
        assert ANSWERS["shortest-path"](row.instance.to_networkx()) == row.label


def test_outlier_design_is_the_papers():
    assert (len(outliers.CELLS), outliers.FULL_SIZE) == (94, 210_560)
    assert not {cell[1:] for cell in outliers.CELLS} & {(7, 4), (6, 5), (7, 5)}
    assert plan_source("outliers", "standard", 1000, 0, ()).design.size == 1280


def test_each_grid_has_one_outlier_of_its_stated_type():
    rows = sampled("outliers", 2560)
    assert len({(*row.parameters.values(),)[:3] for row in rows}) == 94
    for row in rows:
        colors, shapes = row.instance.colors.tolist(), row.instance.shapes.tolist()
        stimuli, stated = list(zip(colors, shapes, strict=True)), row.parameters
        assert [cell for cell, one in enumerate(stimuli) if stimuli.count(one) == 1] == [row.label]
        own = (colors.count(colors[row.label]) == 1, shapes.count(shapes[row.label]) == 1)
        kinds = {(1, 0): "color", (0, 1): "shape", (1, 1): "redundant", (0, 0): "conjunction"}
        assert kinds[own] == stated["type"]
        assert (len(set(colors)), len(set(shapes))) == (stated["n_colors"], stated["n_shapes"])
        assert stated["diff_stimuli"] == len(set(stimuli)) - 1


def test_bridge_clusters_mix_stretchings_and_plain_bridges():
    rows = sampled("bridge-clusters", 200)
    assert {row.parameters["stretchings"] for row in rows} == {0, 1, 2}
    assert np.mean([row.parameters["plain_bridges"] > 0 for row in rows]) > 0.5


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("node-cuont", "Did you mean node-count"),
        ("node-count:nodes=100-20", "lower end first"),
        ("node-count:nodes=10-20", "no connected graph of 10 nodes"),
        ("node-count:nodes=20-99999", "must lie within"),
        ("node-count:size=3", "Unknown option"),
        ("node-count:pixels=5", "from 32 to 2048"),
    ],
)
def test_a_mistaken_task_is_refused_by_its_cause(task, message):
    with pytest.raises(vizbench.VizbenchError, match=message):
        vizbench.show(task)
