"""A node-link diagram's edges as smooth lines: straight or curved, with arrows or tapered."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from vizbench.graphs.structure import Nodes
from vizbench.techniques.raster import Points, Raster

Direction = Literal["arrows", "tapered"]
PIECES_OF_A_CURVE = 10
TAPER = (4.0, 0.25)
"""A tapered edge's width at its source and at its target, as multiples of the plain width."""
ARROW_LENGTH, ARROW_SPREAD = 5.0, 0.4


def link_paths(positions: Points, edges: Nodes, curvature: float) -> Points:
    """Edges × corners × 2. A curve's middle lies `curvature` / 2 of its length off the straight."""
    ends = positions[edges]
    if not curvature:
        return ends
    along = np.linspace(0, 1, PIECES_OF_A_CURVE + 1)[:, None]
    chords = (ends[:, 1] - ends[:, 0])[:, None]
    return ends[:, :1] + along * chords + 2 * curvature * along * (1 - along) * _across(chords)


def draw_links(
    raster: Raster,
    paths: Points,
    colour: ArrayLike,
    widths: Points,
    opacities: Points,
    direction: Direction | None,
    target_radii: Points,
) -> None:
    profile = np.linspace(*TAPER, paths.shape[1]) if direction == "tapered" else 1
    raster.lines(paths, colour, widths[:, None] * profile, opacities)
    if direction == "arrows":
        lengths = ARROW_LENGTH + 1.5 * widths
        tips, bases = (
            _before_the_end(paths, target_radii),
            _before_the_end(paths, target_radii + lengths),
        )
        wings = ARROW_SPREAD * _across(tips - bases)
        raster.polygons(np.stack([tips, bases + wings, bases - wings], axis=1), colour, opacities)


def _across(vectors: Points) -> Points:
    return vectors[..., ::-1] * (1, -1)


def _before_the_end(paths: Points, distances: Points) -> Points:
    """The point on each path that lies this far from its end."""
    backwards = paths[:, ::-1]
    steps = np.diff(backwards, axis=1)
    lengths = np.sqrt(steps[..., 0] * steps[..., 0] + steps[..., 1] * steps[..., 1]) + 1e-9
    walked = ((distances[:, None] - (lengths.cumsum(axis=1) - lengths)) / lengths).clip(0, 1)
    return backwards[:, 0] + (steps * walked[..., None]).sum(axis=1)
