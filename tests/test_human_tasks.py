"""The tasks that people have been measured on, their charts, and the log error."""

import math
from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import ndimage, stats

import vizbench
from vizbench.analysis.intervals import Sample, score_interval
from vizbench.core.instances import Record
from vizbench.core.metrics import gain, score
from vizbench.core.resolve import resolve_task, resolve_technique
from vizbench.generation.sampling import plan_source
from vizbench.store.digests import short_digest

ORACLES = {
    "adjacent": lambda graph, a, b: "yes" if graph.has_edge(a, b) else "no",
    "higher-degree": lambda graph, a, b: {1: "first", -1: "second"}[
        np.sign(graph.degree[a] - graph.degree[b])
    ],
    "common-neighbors": lambda graph, a, b: len(list(nx.common_neighbors(graph, a, b))),
    "two-hop-reach": lambda graph, a: len(nx.ego_graph(graph, a, radius=2)) - 1,
}
GOLDEN = {
    "adjacent": "464e13018209026d",
    "higher-degree": "65d38fb3c847a2f8",
    "common-neighbors": "ddc3a135306290e2",
    "two-hop-reach": "9eeaf8a5c5b48d0a",
    "ratio": "1a5e41647d05ece1",
}
CHARTS = resolve_task("ratio")[0].techniques


def rows_of(task, count):
    return plan_source(task, "standard", None, 0, ()).sampler.rows("test", range(count))


def drawn(technique, instance, size=256):
    return resolve_technique(None, technique, {}).render(instance, size, "id")


@pytest.mark.parametrize("task", ORACLES)
def test_labels_are_what_networkx_says(task):
    for row in rows_of(task, 80):
        graph = row.instance.to_networkx()
        assert row.label == ORACLES[task](graph, *row.instance.highlight.tolist())
        assert nx.is_connected(graph)
        assert graph.number_of_edges() == row.parameters["n_edges"]


@pytest.mark.parametrize("task", GOLDEN)
def test_labels_are_balanced_and_independent_of_every_parameter(task):
    rows = rows_of(task, 600)
    assert len(set(Counter(row.label for row in rows).values())) == 1
    for name in rows[0].parameters:
        groups = {}
        for row in rows:
            groups.setdefault(row.label, []).append(row.parameters[name])
        assert stats.kruskal(*groups.values()).pvalue > 0.001, name


@pytest.mark.parametrize("task", GOLDEN)
def test_instances_never_change(task):
    assert short_digest([row.id for row in rows_of(task, 20)]) == GOLDEN[task]


def test_graphs_are_clustered():
    for row in rows_of("adjacent", 10):
        graph = row.instance.to_networkx()
        assert nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0)) > 0.4


@pytest.mark.parametrize("technique", ["node-link", "matrix"])
def test_ordered_marks_tell_the_two_nodes_apart(technique):
    for row in rows_of("higher-degree", 6):
        graph = row.instance
        swapped = replace(graph, highlight=graph.highlight[::-1])
        assert np.array_equal(drawn(technique, graph), drawn(technique, swapped))
        one, other = (drawn(f"{technique}:ordered=true", g) for g in (graph, swapped))
        assert (one != other).any()
        assert np.array_equal(one == 0, drawn(technique, graph) == 0)  # no edge is hidden


def marked_areas(image):
    """The areas of the white regions that have a dot in them, read from the pixels alone."""
    ink, _ = ndimage.label(image < 200, np.ones((3, 3)))
    dots = np.flatnonzero(np.bincount(ink.ravel()) < image.size / 1000)
    regions, _ = ndimage.label((image >= 200) | np.isin(ink, dots))
    return [np.count_nonzero(regions == regions[ink == dot][0]) for dot in dots]


@pytest.mark.parametrize("technique", CHARTS)
def test_the_ratio_can_be_measured_off_every_chart(technique):
    for row in rows_of("ratio", 12):
        smaller, larger = sorted(marked_areas(drawn(technique, Record(row.instance), 512)))
        assert 100 * smaller / larger == pytest.approx(row.label, abs=3.5)  # outlines take area


@pytest.mark.parametrize("technique", CHARTS)
def test_extreme_charts_keep_both_dots_clear(technique):
    for marked in ([25, 3.75], [3.75, 25], [38, 33.82]):
        chart = Record(marked=marked, others=[9] * 3 + [15] * 5)
        assert len(marked_areas(drawn(technique, chart))) == 2


def test_log_error_follows_the_declaration():
    true, judged = np.array([20, 50, 80]), np.array([20, 53, 70])
    expected = (-3 + math.log2(3.125) + math.log2(10.125)) / 3
    for labels in (range(101), vizbench.Labels.real(0, 100)):
        assert "log_error" not in vizbench.Labels.of(labels).metrics
        assert "log_error" in vizbench.Labels.percentages(labels).metrics
    assert score("log_error", true, judged) == pytest.approx(expected)
    assert gain("log_error", -1) > gain("log_error", 1)
    assert score_interval("log_error", Sample(np.full((3, 5), -2.0)))._asdict()["mean"] == -2
    with pytest.raises(vizbench.VizbenchError, match="whole numbers"):
        vizbench.Labels.percentages(["a", "b"])


def test_evaluate_reports_the_log_error_of_ratio(tmp_path, cli):
    data = vizbench.generate("ratio:pixels=64", "pie", size=750, workers=1, out=tmp_path / "data")
    rows = data.rows("test")
    lines = [f"{id_},{label + 1}" for id_, label in zip(rows["id"], rows["label"], strict=True)]
    (tmp_path / "said.csv").write_text("\n".join(["id,prediction", *lines]))
    said = cli("evaluate", data.path, "-t", "pie", "--predictions", tmp_path / "said.csv", "--json")
    assert said.json["metrics"]["log_error"] == pytest.approx(math.log2(1.125))
