"""`generate`, the whole command, against scripts of other libraries on the same cores.

    python benchmarks/generation.py [graphs] [stress] [outliers] [plug-in] [memory]

The scripts are timed on a sample, without start-up or writing, and scaled to the full size.
"""

import io
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from measuring import vizbench
from peers import drawn
from PIL import Image, ImageDraw

from vizbench import layout
from vizbench.core.plugins import load_name
from vizbench.execution.workers import worker_count
from vizbench.generation.sampling import plan_source
from vizbench.store.dataset import Dataset
from vizbench.tasks.counting import PAPER_DESIGN

CORES = worker_count(None)
PAPER_SIZE = 27_000
EXAMPLE = Path(__file__).parents[1] / "examples" / "curved_edges.py"


def counts(index):
    n_nodes, density = PAPER_DESIGN[index * 101 % len(PAPER_DESIGN)]
    return n_nodes, round(density**2 * n_nodes**2 / 2)


def with_igraph_and_pillow(index):
    n_nodes, n_edges = counts(index)
    drawn(n_nodes, igraph.Graph.Erdos_Renyi(n_nodes, m=n_edges).get_edgelist())


def with_networkx_and_matplotlib(index):
    graph = nx.gnm_random_graph(*counts(index))
    order = [node for part in nx.community.louvain_communities(graph) for node in part]
    figures = [Figure(figsize=(2.56, 2.56), dpi=100) for _ in range(2)]
    diagram, matrix = (figure.add_axes((0, 0, 1, 1)) for figure in figures)
    nx.draw(graph, nx.spring_layout(graph), diagram, node_size=10)
    matrix.imshow(nx.to_numpy_array(graph, order), cmap="gray_r")
    matrix.axis("off")
    for figure in figures:
        figure.savefig(io.BytesIO(), format="png")


def grid_with_pillow(index):
    rng = np.random.default_rng(index)
    palette = ["#1b9e77", "#d95f02", "#7570b3", "#e7298a", "#66a61e", "#e6ab02", "#a6761d"]
    image = Image.new("RGB", (256, 256), "white")
    pen = ImageDraw.Draw(image)
    for cell, (colour, corners) in enumerate(rng.integers((0, 2), (7, 7), (64, 2)).tolist()):
        centre = (cell % 8 * 32 + 16, cell // 8 * 32 + 16)
        if corners == 2:
            pen.circle(centre, 13, palette[colour])
        else:
            pen.regular_polygon((centre, 13), corners, fill=palette[colour])
    image.save(io.BytesIO(), "PNG")


def scaled_seconds(script, sample, size):
    with ProcessPoolExecutor(CORES) as pool:
        list(pool.map(script, range(4 * CORES)))
        start = time.perf_counter()
        list(pool.map(script, range(sample), chunksize=8))
        return (time.perf_counter() - start) * size / sample


def against(ours, size, peers):
    for script, sample in peers:
        theirs = scaled_seconds(script, sample, size)
        print(f"  {script.__name__}: {theirs:.0f} s, so {theirs / ours.seconds:.1f}×")


def graphs(scratch):
    vizbench(
        "generate", "node-count", "--edition", "paper", "--size", 10, "--out", scratch / "warm"
    )
    ours = vizbench("generate", "node-count", "--edition", "paper", "--out", scratch / "graphs")
    print(f"{PAPER_SIZE:,} graphs, both techniques: {ours.seconds:.1f} s, {ours.megabytes:.0f} MB")
    against(ours, PAPER_SIZE, [(with_igraph_and_pillow, 972), (with_networkx_and_matplotlib, 243)])


def outliers(scratch):
    vizbench("generate", "outliers", "--size", 640, "--out", scratch / "warm-grids")
    ours = vizbench("generate", "outliers", "--edition", "paper", "--out", scratch / "grids")
    print(f"210,560 grids: {ours.seconds:.1f} s, {ours.megabytes:.0f} MB")
    against(ours, 210_560, [(grid_with_pillow, 4000)])


def normalized_stress(graph, positions):
    """Over connected pairs, at the best scale."""
    ideal = np.array(igraph.Graph(graph.n_nodes, graph.edges.tolist()).distances())
    lengths = np.linalg.norm(positions[:, None] - positions, axis=2)
    ratios = (lengths / np.maximum(ideal, 1))[np.isfinite(ideal) & (ideal > 0)]
    return 1 - ratios.mean() ** 2 / (ratios**2).mean()


def tulip_gem(graph):
    from tulip import tlp

    network = tlp.newGraph()
    nodes = network.addNodes(graph.n_nodes)
    network.addEdges([(nodes[a], nodes[b]) for a, b in graph.edges.tolist()])
    places = network.getLayoutProperty("viewLayout")
    network.applyLayoutAlgorithm("GEM (Frick)", places)
    return np.array([(places[node][0], places[node][1]) for node in nodes])


def stress(scratch):
    for edition in ("paper", "standard"):
        rows = plan_source("node-count", edition, None, 7, ()).sampler.rows("test", range(243))
        ours, theirs = (
            np.mean([normalized_stress(row.instance, place(row.instance)) for row in rows])
            for place in (layout, tulip_gem)
        )
        print(f"Stress, {edition}: {ours:.3f}, Tulip's GEM {theirs:.3f}, so {ours / theirs:.2f}×")


def plug_in(scratch):
    draw = load_name(EXAMPLE, "draw")
    for size in (2010, 20_010):
        out = scratch / f"own-{size}"
        ours = vizbench(
            "generate", "shortest-path", "-t", f"{EXAMPLE}:draw", "--size", size, "--out", out
        )
        sample = list(Dataset.open(out).instances("test"))[:500]
        draw(sample.pop(), 256)
        start = time.perf_counter()
        for graph in sample:
            draw(graph, 256)
        drawing = (time.perf_counter() - start) / len(sample)
        overhead = ours.seconds / size - drawing / CORES
        print(
            f"{size:,} own pictures: {ours.seconds:.1f} s, {1000 * overhead:.2f} ms each over draw"
        )


def memory(scratch):
    size = 10 * PAPER_SIZE
    ours = vizbench(
        "generate", "node-count", "--edition", "paper", "--size", size, "--out", scratch / "x"
    )
    print(f"{size:,} graphs: {ours.seconds:.0f} s, {ours.megabytes:.0f} MB in the largest process")


if __name__ == "__main__":
    parts = {"graphs": graphs, "stress": stress, "outliers": outliers, "plug-in": plug_in}
    parts["memory"] = memory
    print(f"{CORES} cores")
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
