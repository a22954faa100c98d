"""The shapes of a point chart's marks."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vizbench.core.errors import VizbenchError
from vizbench.techniques.raster import Points, Raster, on_circle

OUTLINE = 0.45
"""An open mark's line width, as a share of the usual radius."""


def _regular(corners: int, turn: float = 0.0, dent: float = 1.0) -> Points:
    outline = on_circle(np.arange(corners) / corners + turn)
    outline[1::2] *= dent
    return outline


def _cross(turn: float) -> Points:
    arm = np.array([(-0.3, -0.3), (-0.3, -1.0), (0.3, -1.0)])
    arms = []
    for sine, minus_cosine in on_circle(np.arange(4) / 4 + turn):
        x, y = arm.T
        arms.append(np.column_stack([-minus_cosine * x - sine * y, sine * x - minus_cosine * y]))
    return np.concatenate(arms)


def _as_large_as_a_circle(outline: Points) -> Points:
    following = np.roll(outline, -1, axis=0)
    area = abs(sum(outline[:, 0] * following[:, 1] - outline[:, 1] * following[:, 0])) / 2
    return outline * round(float(np.sqrt(np.pi / area)), 6)


POLYGONS = [
    _as_large_as_a_circle(outline)
    for outline in (
        _regular(4, 1 / 8),
        _regular(3),
        _cross(0),
        _regular(4),
        _regular(3, 1 / 2),
        _cross(1 / 8),
        _regular(10, dent=0.45),
        _regular(3, 1 / 4),
        _regular(3, 3 / 4),
    )
]
"""Shapes 1 and up. Shape 0 is the circle."""


def draw_symbols(
    raster: Raster,
    centres: Points,
    radii: Points,
    colours: NDArray[np.uint8],
    shapes: NDArray[np.intp],
    outline: float | None,
    opacity: float,
) -> None:
    """Filled marks, or open ones whose line is `outline` pixels wide."""
    if shapes.max(initial=0) > len(POLYGONS):
        raise VizbenchError(
            f"there are {shapes.max() + 1} categories and only {len(POLYGONS) + 1} shapes. Show "
            "them in another way."
        )
    for shape in sorted(set(shapes.tolist())):
        these = shapes == shape
        places, sizes, inks = centres[these], radii[these], colours[these]
        if shape == 0:
            inner: ArrayLike = -sizes if outline is None else sizes - outline / 2
            raster.rings(places, inner, sizes + (outline or 0) / 2, inks, opacity)
            continue
        corners = places[:, None] + sizes[:, None, None] * POLYGONS[shape - 1]
        if outline is None:
            raster.polygons(corners, inks, opacity)
        else:
            raster.lines(np.concatenate([corners, corners[:, :1]], axis=1), inks, outline, opacity)
