"""The one scale at which all techniques' pictures are put on the canvas."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vizbench.core.canvas import PIXEL_RANGE
from vizbench.core.legibility import Detail

ROOM_TO_GROW = 1.04
"""Charts whose size varies, as with their axis labels, are often a little larger later on."""
UNNOTICED_SHRINKING = 0.98
"""A picture that needs more than this makes all be drawn again, at a scale that holds it."""


class Extent(NamedTuple):
    """How large a technique's first pictures are."""

    largest_scale: float
    varies: bool
    is_in_inches: bool
    fills_canvas: bool
    """Whether they have the canvas's size by chance, or are square figures, which can take it."""


def extents_to_scale(extents: Sequence[Extent | None]) -> list[Extent | None]:
    """Where all fill the canvas, an image is left as it is, since inches cannot outgrow it."""
    if not all(extent.fills_canvas for extent in extents if extent):
        return list(extents)
    return [extent if extent and extent.is_in_inches else None for extent in extents]


def shared_scale(extents: Iterable[Extent | None]) -> float:
    """The largest at which all fit. None stands for a technique that draws to the canvas."""
    scales = []
    for extent in filter(None, extents):
        has_room = extent.largest_scale == 1 and not extent.is_in_inches
        scales.append(
            extent.largest_scale / (ROOM_TO_GROW if extent.varies and not has_room else 1)
        )
    return min(scales, default=1.0)


def legibility_remark(config: str, detail: Detail | None, scale: float | None) -> str | None:
    if not (detail and scale and (lost := detail.lost_at(scale))):
        return None
    width, height = (
        min(max(side, PIXEL_RANGE[0]), PIXEL_RANGE[-1]) for side in (detail.width, detail.height)
    )
    return (
        f"{config} is scaled to {scale:.0%}, which leaves {' and '.join(lost)}: too small to see. "
        f"Make the charts smaller, or give the task more room, as with pixels={width}x{height}."
    )
