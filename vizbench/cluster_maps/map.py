"""The annotated map of a network: which clusters it shows, and which it hides."""

import base64
import io
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from jinja2 import Environment, PackageLoader
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw
from scipy.sparse import csr_array
from scipy.spatial import ConvexHull, KDTree

from vizbench.cluster_maps.retrieval import Cluster, Points, Retrieval
from vizbench.graphs.files import GraphFile

WIDTH = 1400
MARGIN = 70
HEADER = 120
EDGE_SUPERSAMPLING = 2
MOST_EDGES_DRAWN = 300_000
MOST_FULL_CAPTIONS = 25
MOST_CAPTIONS = 50
CAPTION_HEIGHT = 18
LETTER_WIDTH = 7.5
LONGEST_NAME = 28
# Several shades, so that neighbouring clusters with one fate can be told apart.
SHADES = {
    "seen": ("#0072b2", "#7cc7f2", "#14285f", "#00a59b", "#7d86f0"),
    "missed, bridge-like": ("#d55e00", "#f0b400", "#7d2e00", "#ff9d70", "#a08000"),
    "missed, compact": ("#a8327f", "#e6a3cb", "#4f1452", "#f0459c", "#a46be0"),
}
NEAREST_DOTS = 6
SHARED_NODE_WEIGHT, NEAR_DOT_WEIGHT = 1000, 30
"""How much these say that two clusters touch, where an edge between them says 1."""
UNASSIGNED = "#a0a0a0"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

templates = Environment(
    loader=PackageLoader("vizbench.cluster_maps", "."),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value,
)


@dataclass(frozen=True)
class Caption:
    text: str
    colour: str
    x: float
    y: float
    anchor: tuple[float, float]

    @property
    def half_width(self) -> float:
        return len(self.text) * LETTER_WIDTH / 2 + 4

    def n_hidden(self, points: Points) -> int:
        reach = (self.half_width + CAPTION_HEIGHT / 2, CAPTION_HEIGHT)
        return int((np.abs(points - (self.x, self.y)) < reach).all(axis=1).sum())

    def covers(self, other: "Caption") -> bool:
        beside = abs(self.x - other.x) > self.half_width + other.half_width
        return not beside and abs(self.y - other.y) < CAPTION_HEIGHT


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    colours: list[str]
    """One for each of its clusters, since a cluster may have no node to itself."""
    hint: str

    def slices(self, radius: float) -> Iterator[tuple[str, str]]:
        """An SVG path for each colour."""
        angles = np.linspace(0, 2 * np.pi, len(self.colours) + 1)
        rim = [
            f"{self.x + radius * np.sin(a):.1f},{self.y - radius * np.cos(a):.1f}" for a in angles
        ]
        for colour, (start, end) in zip(self.colours, pairwise(rim), strict=True):
            yield f"M{self.x},{self.y}L{start}A{radius},{radius} 0 0 1 {end}z", colour


def fate(cluster: Cluster) -> str:
    return "seen" if cluster.retrieved else f"missed, {cluster.kind}"


def cluster_map(
    file: GraphFile, positions: Points, retrieval: Retrieval, names: Sequence[str], subtitle: str
) -> str:
    """The map as SVG. Edges are one bitmap, which keeps a large map quick to open and zoom."""
    extent = np.ptp(positions, axis=0)
    scale = (WIDTH - 2 * MARGIN) / extent.max()
    height = math.ceil(extent[1] * scale) + HEADER + 2 * MARGIN
    corner = ((WIDTH - extent[0] * scale) / 2, HEADER + MARGIN)
    points = (positions - positions.min(axis=0)) * scale + corner
    radius = round(min(6.0, max(1.2, 120 / math.sqrt(len(points)))), 1)

    colours = _colours(retrieval.clusters, points, file.graph.edges)
    dots = []
    memberships = retrieval.memberships(len(points))
    for (x, y), label, clusters in zip(points.tolist(), file.labels, memberships, strict=True):
        where = "; ".join(f"cluster {c.number}, {fate(c)}" for c in clusters) or "in no cluster"
        own = [colours[cluster.number - 1] for cluster in clusters] or [UNASSIGNED]
        dots.append(Dot(round(x, 1), round(y, 1), own, f"{label}: {where}"))
    matched = {cluster.group for cluster in retrieval.clusters}
    fates = [fate(cluster) for cluster in retrieval.clusters]
    return templates.get_template("cluster_map.svg.jinja").render(
        width=WIDTH,
        height=height,
        title=file.name,
        subtitle=subtitle,
        legend=[
            *((shades, f"{name} ({fates.count(name):,})") for name, shades in SHADES.items()),
            ((UNASSIGNED,), "node in no cluster"),
        ],
        edges=_edge_layer(points, file.graph.edges, height),
        outlines=[
            (_outline(points[nodes], radius + 3), number in matched)
            for number, nodes in enumerate(retrieval.groups, 1)
        ],
        radius=radius,
        dots=sorted(dots, key=lambda dot: (dot.colours != [UNASSIGNED], len(dot.colours))),
        captions=_captions(points, retrieval.clusters, names, colours),
    )


def _colours(clusters: Sequence[Cluster], points: Points, edges: np.ndarray) -> list[str]:
    """In turn, each cluster takes the shade of its fate that it touches least, then the rarest."""
    contacts, colours = _contacts(clusters, points, edges), list[str]()
    uses: Counter[str] = Counter()
    for place, cluster in enumerate(clusters):
        touched: dict[str, float] = defaultdict(float)
        row = slice(*contacts.indptr[place : place + 2])
        for other, weight in zip(contacts.indices[row], contacts.data[row], strict=True):
            if other < place:
                touched[colours[other]] += weight
        colours.append(min(SHADES[fate(cluster)], key=lambda shade: (touched[shade], uses[shade])))
        uses[colours[-1]] += 1
    return colours


def _contacts(clusters: Sequence[Cluster], points: Points, edges: np.ndarray) -> csr_array:
    """How much each two clusters touch: by shared nodes, by neighbouring dots and by edges."""

    def matrix(pairs: ArrayLike, n_rows: int) -> csr_array:
        rows, columns = np.asarray(pairs, np.int64).reshape(-1, 2).T
        return csr_array((np.ones(len(rows)), (rows, columns)), (n_rows, len(points)))

    _, nearest = KDTree(points).query(points, min(NEAREST_DOTS + 1, len(points)))
    near = np.column_stack([np.arange(len(points)).repeat(nearest.shape[1]), nearest.ravel()])
    links = matrix(edges, len(points)) + NEAR_DOT_WEIGHT * matrix(near, len(points))
    pairs = [(place, node) for place, own in enumerate(clusters) for node in own.nodes.tolist()]
    members = matrix(pairs, len(clusters))
    return csr_array((members @ (links + links.T) + SHARED_NODE_WEIGHT * members) @ members.T)


def _edge_layer(points: Points, edges: np.ndarray, height: int) -> str:
    layer = Image.new("L", (WIDTH * EDGE_SUPERSAMPLING, height * EDGE_SUPERSAMPLING), 255)
    pen = ImageDraw.Draw(layer)
    drawn = edges[:: math.ceil(len(edges) / MOST_EDGES_DRAWN)]
    grey, width = (195, 2) if len(edges) < 5000 else (215, 1)
    for line in (points[drawn].reshape(-1, 4) * EDGE_SUPERSAMPLING).tolist():
        pen.line(line, fill=grey, width=width)
    encoded = io.BytesIO()
    layer.save(encoded, "PNG")
    return base64.b64encode(encoded.getvalue()).decode()


def _outline(points: Points, padding: float) -> str:
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = padding * np.column_stack([np.cos(angles), np.sin(angles)])
    padded = (points[:, None] + ring).reshape(-1, 2)
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in padded[ConvexHull(padded).vertices])


def _captions(
    points: Points, clusters: Sequence[Cluster], names: Sequence[str], colours: Sequence[str]
) -> list[Caption]:
    """Missed clusters choose first, and on a crowded map only they get a caption, if it fits."""
    crowded = len(clusters) > MOST_FULL_CAPTIONS
    placed: list[Caption] = []
    for cluster in sorted(clusters, key=lambda cluster: cluster.retrieved):
        if crowded and (cluster.retrieved or len(placed) == MOST_CAPTIONS):
            break
        name = names[cluster.number - 1]
        name = name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
        text = f"#{cluster.number} “{name}”" + ("" if crowded else f": {fate(cluster)}")
        places = _places(text, colours[cluster.number - 1], points[cluster.nodes])
        if free := [place for place in places if not any(map(place.covers, placed))]:
            placed.append(min(free, key=lambda place: place.n_hidden(points)))
    return placed


def _places(text: str, colour: str, points: Points) -> Iterator[Caption]:
    """Places above and below the cluster's most central node, the nearest first."""
    x, y = points[np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()].tolist()
    half_width = Caption(text, colour, x, y, (x, y)).half_width
    inside = min(max(x, half_width), WIDTH - half_width)
    for distance in range(24, 160, 12):
        for height in (y - distance, y + distance):
            if HEADER + CAPTION_HEIGHT < height < points[:, 1].max() + MARGIN - CAPTION_HEIGHT:
                yield Caption(text, colour, inside, height, (x, y))
