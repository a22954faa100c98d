"""What the page is told. Its size follows the screen's, never the tracks'.

Positions are in seconds along the axis. A strip is one byte per pixel column, in base64.
"""

import math
from base64 import b64encode
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from vizbench.tracks.axis import SECOND, Axis
from vizbench.tracks.edges import Odometer, Ticks, nearest, ranks
from vizbench.tracks.metrics import Roc
from vizbench.tracks.rows import DERIVATION, Row
from vizbench.tracks.track import Track

MAX_CAPTIONS, MAX_CURVE_POINTS = 400, 500


def axis_view(axis: Axis) -> dict[str, Any]:
    ticks = {"offsets": axis.offsets, "lengths": axis.lengths, "starts": axis.starts}
    seconds = {name: (values / SECOND).tolist() for name, values in ticks.items()}
    return {"clock": axis.clock, "names": axis.names, "extent": axis.extent / SECOND, **seconds}


def row_view(row: Row) -> dict[str, Any]:
    track = row.track
    return {
        "key": row.key,
        "revision": row.revision,
        "visible": row.visible,
        "color": row.color,
        "id": track.id,
        "name": track.name,
        "kind": track.kind,
        "value": track.value,
        "threshold": track.cutoff if track.scored else None,
        "range": track.blocks.score_range,
        "ownThreshold": row.own_threshold is not None,
        "frozen": row.frozen,
        "details": {name: value for name, value in track.details.items() if name != DERIVATION},
    }


def strips(track: Track, bounds: Ticks) -> dict[str, Any]:
    """The track between pixel `bounds`: share covered, share filled, top score, and captions."""
    drawn: dict[str, Any] = {"cover": _shares(track.odometer, bounds)}
    if track.filling_odometer:
        drawn["fill"] = _shares(track.filling_odometer, bounds)
    if track.scored:
        starts, ends, _, scores = track.blocks.skyline
        peaks = _peaks(starts, ends, scores, bounds, *track.blocks.score_range)
        drawn["score"] = b64encode(peaks).decode()
    if track.kind == "protocol":
        starts, ends = track.blocks.skyline[:2]
        first, stop = np.searchsorted(ends, bounds[0], "right"), np.searchsorted(starts, bounds[-1])
        if stop - first <= MAX_CAPTIONS:
            drawn["captions"] = captions(track, slice(first, stop))
    return drawn


def captions(protocol: Track, which: slice) -> list[tuple[float, float, str]]:
    starts, ends, block, _ = protocol.blocks.skyline
    labels = protocol.blocks.attributes.get("label")
    return [
        (start / SECOND, end / SECOND, "" if labels is None else str(labels[row]))
        for start, end, row in zip(starts[which], ends[which], block[which], strict=True)
    ]


def _shares(odometer: Odometer, bounds: Ticks) -> str:
    """Rounded up, so that no event is too short to see."""
    shares = np.diff(odometer.before(bounds)) / np.maximum(np.diff(bounds), 1)
    return b64encode(np.ceil(shares * 255).astype(np.uint8).tobytes()).decode()


@njit("uint8[::1](int64[::1], int64[::1], float64[:], int64[::1], float64, float64)", cache=True)
def _peaks(
    starts: Ticks, ends: Ticks, scores: NDArray, bounds: Ticks, low: float, high: float
) -> NDArray:
    """The top score in each pixel, from 1 to 255, and 0 where there is none."""
    peaks = np.zeros(len(bounds) - 1, np.uint8)
    firsts, stops = ranks(ends, bounds), ranks(starts, bounds - 1)
    for pixel in range(len(peaks)):
        if firsts[pixel] < stops[pixel + 1]:
            top = low
            for piece in range(firsts[pixel], stops[pixel + 1]):
                top = max(top, scores[piece])
            peaks[pixel] = 1 + round(254 * (top - low) / (high - low))
    return peaks


def block_view(track: Track, position: int, tolerance: int) -> dict[str, Any] | None:
    """The block under the pointer, for its tooltip."""
    starts, ends, block, _ = track.blocks.skyline
    if track.axis.clock == "items":
        position = _item_meant(track, position, tolerance)
    piece = nearest(starts, ends, position, tolerance)
    if piece is None:
        return None
    row, axis = block[piece], track.axis
    start, end = int(track.blocks.starts[row]), int(track.blocks.ends[row])
    if track.scored and axis.clock != "items":
        passed = int(np.searchsorted(track.edges, starts[piece], "right"))
        if passed % 2:  # the window is part of an event
            start, end = track.edges[passed - 1 : passed + 1].tolist()
    place = int(axis.recording_at(start))
    shift = int(axis.shifts[place])
    facts: dict[str, Any] = {"recording": axis.names[place]} if len(axis.names) > 1 else {}
    if axis.clock == "items":
        first, last = start // SECOND, end // SECOND - 1
        facts |= {"item": first} if first == last else {"items": f"{first} to {last}"}
    else:
        facts |= {"start": axis.describe(start - shift), "end": axis.describe(end - shift)}
        facts["duration"] = f"{(end - start) / SECOND:.3f} s"
    if track.filling_odometer:
        filled = np.diff(track.filling_odometer.before(np.array([start, end])))[0]
        facts["filled"] = f"{filled / (end - start):.1%}"
    for name, values in track.blocks.attributes.items():
        if (value := values[row]) != "" and value == value:
            facts[name] = value if isinstance(value, str) else float(value)
    facts |= {name: track.details[name] for name in ("author", "version") if name in track.details}
    return {"start": start / SECOND, "end": end / SECOND, "facts": facts}


def _item_meant(track: Track, position: int, tolerance: int) -> int:
    """Where items are thinner than a pixel, the pointer means the error that is drawn there."""
    events = track.events
    near = nearest(events.starts, events.ends, position, tolerance)
    if near is None:
        return position
    return int(np.clip(position, events.starts[near], events.ends[near] - 1))


def curve_view(curve: Roc) -> dict[str, Any]:
    """Points evenly spaced along the curve, as (false rate, true rate, threshold)."""
    false, true = curve.false_positive_rate, curve.true_positive_rate
    kept = np.arange(len(false))
    if len(kept) > MAX_CURVE_POINTS:
        reached = np.searchsorted(false + true, np.linspace(0, 2, MAX_CURVE_POINTS // 2))
        kept = np.unique(np.clip([reached - 1, reached], 0, len(false) - 1))
    points = zip(
        *(column[kept].tolist() for column in (false, true, curve.thresholds)), strict=True
    )
    return {
        "auc": curve.auc,
        "points": [(x, y, cutoff if math.isfinite(cutoff) else None) for x, y, cutoff in points],
    }
