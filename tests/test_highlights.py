import numpy as np
import pytest
from PIL import Image, ImageDraw

from vizbench.core.streams import stream
from vizbench.generation.highlights import highlight_colours, highlight_distance
from vizbench.graphs.layouts import layout
from vizbench.graphs.orderings import order
from vizbench.tasks.shortest_path import shortest_path
from vizbench.techniques.matrix import matrix
from vizbench.techniques.node_link import node_link


@pytest.fixture(scope="module")
def graphs():
    task = shortest_path("standard", {})
    return [task.sample(stream(number), 2 + number % 3)[0] for number in range(12)]


def smooth_and_red(graph, size):
    image = Image.new("RGB", (4 * size, 4 * size), "ivory")
    pen, places = ImageDraw.Draw(image), (4 * layout(graph)).tolist()
    for a, b in graph.edges:
        pen.line([*places[a], *places[b]], "black", 5)
    for node, place in enumerate(places):
        pen.circle(place, 14, "red" if node in graph.highlight else "navy")
    return np.asarray(image.reduce(4))


def measured(pictures):
    colours = highlight_colours(pictures)
    return [highlight_distance(picture, colours) for picture in pictures]


@pytest.mark.parametrize(
    "draw",
    [
        lambda graph, size: node_link(graph, size)[0],
        smooth_and_red,
        lambda graph, size: node_link(graph, size, ordered=True)[0],
    ],
)
def test_the_distance_is_that_in_the_layout(graphs, draw):
    expected = [np.linalg.norm(np.subtract(*layout(g)[g.highlight])) for g in graphs]
    assert measured([draw(g, 256) for g in graphs]) == pytest.approx(expected, rel=0.1, abs=3)


def test_on_a_matrix_it_runs_along_the_diagonal(graphs):
    ranks = [np.ptp(np.argsort(order(g))[g.highlight]) for g in graphs]
    expected = [r * (255 // g.n_nodes) * 2**0.5 for r, g in zip(ranks, graphs, strict=True)]
    assert measured([matrix(g, 256) for g in graphs]) == pytest.approx(expected, abs=2)


def test_a_drawing_without_highlights_has_no_such_colour(graphs):
    plain = [type(g)(g.n_nodes, g.edges) for g in graphs]
    assert highlight_colours([node_link(g, 256)[0] for g in plain]) == []
