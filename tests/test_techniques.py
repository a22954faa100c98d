import io

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage

import vizbench
from vizbench.core.pictures import as_pixels
from vizbench.core.streams import keyed_bits
from vizbench.graphs.louvain import louvain
from vizbench.store import png
from vizbench.techniques.greys import EDGE, NODE
from vizbench.techniques.grid import grid
from vizbench.techniques.matrix import matrix
from vizbench.techniques.node_link import node_link


def random_graph(n_nodes, n_edges, seed=0):
    return vizbench.Graph.from_networkx(nx.gnm_random_graph(n_nodes, n_edges, seed))


@pytest.mark.parametrize(("n_nodes", "n_edges"), [(20, 8), (60, 20), (100, 200), (100, 1800)])
@pytest.mark.parametrize("layout", ["gem", "linlog", "circle", "random", "kamada-kawai"])
def test_every_node_is_a_disc_of_its_own(n_nodes, n_edges, layout):
    image, _ = node_link(random_graph(n_nodes, n_edges), 256, layout=layout)
    assert ndimage.label(image == NODE)[1] == n_nodes


@pytest.mark.parametrize("order", ["louvain", "random", "degree", "rcm"])
@pytest.mark.parametrize("n_nodes", [20, 63, 100])
def test_the_adjacency_matrix_can_be_read_back(order, n_nodes):
    graph = random_graph(n_nodes, n_nodes)
    image = matrix(graph, 256, order=order)
    centres = [rows.start for rows, _ in ndimage.find_objects(ndimage.label(image == NODE)[0])]
    expected = nx.to_numpy_array(graph.to_networkx(), vizbench.order(graph, order).tolist())
    assert np.array_equal(image[np.ix_(centres, centres)] == EDGE, expected)


def test_louvain_is_as_modular_as_networkx():
    ours, theirs = [], []
    for seed in range(10):
        reference = nx.gnm_random_graph(60, 130, seed)
        graph = vizbench.Graph.from_networkx(reference)
        community = louvain(graph.n_nodes, graph.edges, keyed_bits(seed))
        parts = [np.flatnonzero(community == part).tolist() for part in set(community)]
        ours.append(nx.community.modularity(reference, parts))
        parts = nx.community.louvain_communities(reference, seed=seed)
        theirs.append(nx.community.modularity(reference, parts))
    assert np.mean(ours) > np.mean(theirs) - 0.01


def test_gem_unfolds_a_grid_graph():
    reference = nx.grid_2d_graph(6, 6)
    positions = vizbench.layout(vizbench.Graph.from_networkx(reference))
    drawn = np.linalg.norm(positions[:, None] - positions, axis=2)
    assert np.corrcoef(drawn.ravel(), nx.floyd_warshall_numpy(reference).ravel())[0, 1] > 0.9


def test_a_palette_of_hex_values_colours_the_cells():
    stimuli = vizbench.Grid(colors=[0, 1, 1, 1], shapes=[0, 1, 2, 3])
    image = grid(stimuli, 64, palette="ff0000-0000ff")
    assert image[20, 16].tolist() == [255, 0, 0] and image[16, 48].tolist() == [0, 0, 255]


def test_the_five_shapes_differ():
    images = {grid(vizbench.Grid([0], [shape]), 32).tobytes() for shape in range(5)}
    assert len(images) == 5


@pytest.mark.parametrize("shape", [(40, 40), (33, 33, 3)])
def test_png_agrees_with_pillow_both_ways(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert np.array_equal(Image.open(io.BytesIO(png.encode(pixels))), pixels)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    assert np.array_equal(png.decode(file.getvalue()), pixels)


def black_left_half():
    mask = np.zeros((32, 32), bool)
    mask[:, :16] = True
    figure = Figure(figsize=(3, 3), facecolor="none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), frameon=False, xticks=[], yticks=[])
    axes.axvspan(0, 0.5, color="black", linewidth=0)
    transparent = np.zeros((32, 32, 4), np.uint8)
    transparent[mask, 3] = 255
    return {
        "floats": (~mask).astype(float),
        "floats to 255": ~mask * 255.0,
        "booleans": ~mask,
        "integers": ~mask * 255,
        "transparent array": transparent,
        "transparent image": Image.fromarray(transparent),
        "palette image": Image.fromarray(transparent).quantize(),
        "one-bit image": Image.fromarray(~mask),
        "figure": figure,
    }


@pytest.mark.parametrize("kind", black_left_half())
def test_every_kind_of_picture_comes_out_as_it_looks(kind):
    pixels = as_pixels(black_left_half()[kind], 32)
    assert pixels.dtype == np.uint8
    assert (pixels[:, :15] == 0).all() and (pixels[:, 17:] == 255).all()


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (None, "returned NoneType"),
        (np.ones((3, 9, 9)), "channels"),
        (np.eye(32) * -3.0, "Scale them"),
    ],
)
def test_what_is_no_picture_is_refused(picture, message):
    with pytest.raises(vizbench.VizbenchError, match=message):
        as_pixels(picture, 32)
