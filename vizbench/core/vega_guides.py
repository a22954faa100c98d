"""Reusing a Vega chart's guides: its axes, legends and title.

The renderer spends most of its time on measuring and shaping their text, though a dataset's charts
have only a few different sets of them. The pictures come out as they would without this.
"""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from PIL import Image

from vizbench.core import svg

Spec = dict[str, Any]
GUIDES = ("axes", "legends", "title")
MOST_REMEMBERED = 2000
LEAST_ROOM_OF_AXIS = 8
MOVED_AXES = re.compile(r'"(offset|position|titleX|titleY)"|Padding": -')
PROBE = "vizbench_scales"
BARE_CHART = re.compile(
    r'(?P<frame>.*?<g class="mark-group role-frame root".*?<g>)(?P<marks>.+)'
    rf'(?P<scales><g class="mark-rect role-mark {PROBE}".*)',
    re.DOTALL,
)
GUIDE_TEXTS = re.compile(r'<g class="mark-text role-(?:axis|legend|title)[^>]*(?<!/)>.*?</g>', re.S)
GROUP_EDGE = re.compile(r"<g\b[^>]*(?<!/)>|</g>")
MOVE = re.compile(r'transform="([^"]*)"')
EFFECTS = re.compile(r"clip-path|opacity|blend")

_around_marks: dict[str, list[str]] = {}


def svg_with_guides(spec: Spec, convert: Callable[[Spec], str]) -> str:
    """Draw the marks alone, and put them between guides that were drawn for the same scales.

    Guides also make way for marks that stick out, by whole pixels, which the bare chart's frame
    tells. A title makes way by fractions, so it is reused only where no mark sticks out.
    """
    rest = {key: value for key, value in spec.items() if key not in ("data", "marks")}
    if not _guides_follow_from_scales(spec, settings := json.dumps(rest)):
        return convert(spec)
    left, below = (_room_of_axis(spec, side, settings) for side in ("left", "bottom"))
    bare = {key: value for key, value in spec.items() if key not in GUIDES}
    bare |= {"marks": [*spec["marks"], _probe(spec, left, below)], "padding": 0}
    parts = BARE_CHART.fullmatch(convert(bare))
    if not parts or "url(" in parts["marks"]:
        return convert(spec)
    if "title" in spec and _sticks_out(parts["frame"], left, below):
        return convert(spec)
    key = settings + parts["frame"] + parts["scales"]
    if key not in _around_marks:
        if len(_around_marks) >= MOST_REMEMBERED:
            _around_marks.clear()
        whole = convert(spec)
        if len(around := whole.split(parts["marks"])) != 2:
            return whole
        _around_marks[key] = around
    return parts["marks"].join(_around_marks[key])


def _guides_follow_from_scales(spec: Spec, settings: str) -> bool:
    return (
        spec.get("autosize", "pad") in ("pad", {"type": "pad"})
        and "autosize" not in spec["config"]
        and not ("layout" in spec or "data(" in settings or "_extent" in settings)
        and not any("zindex" in mark for mark in spec["marks"])
    )


def _room_of_axis(spec: Spec, side: str, settings: str) -> int:
    """Marks that stick out no farther than this move nothing, since the axis takes more room."""
    has_title = any(axis["orient"] == side and axis.get("title") for axis in spec.get("axes", ()))
    return LEAST_ROOM_OF_AXIS if has_title and not MOVED_AXES.search(settings) else 0


def _probe(spec: Spec, left: int, below: int) -> Spec:
    """A mark that stands in for the axes, and whose fill spells out the guides' scales."""
    values = ["width", "height"]
    in_guides = set(re.findall(r"\w+", json.dumps([spec.get(kind) for kind in GUIDES])))
    for scale in spec.get("scales", ()):
        if scale["name"] not in in_guides:
            continue
        name = json.dumps(scale["name"])
        values += [f"join(domain({name}), '␟')", f"join(range({name}), '␟')"]
        if scale.get("type") in ("time", "utc"):  # as text, dates lose their milliseconds
            values += [f"time(domain({name})[0])", f"time(peek(domain({name})))"]
        if isinstance(bins := scale.get("bins"), dict) and "signal" in bins:
            values.append(f"({bins['signal']}).step")
    fill = {"signal": f"join([{', '.join(values)}], '␞')"}
    box = {"x": {"value": -left}, "x2": {"value": 0}, "height": {"signal": f"height + {below}"}}
    return {"type": "rect", "name": PROBE, "encode": {"update": {"fill": fill, **box}}}


def _sticks_out(frame: str, left: int, below: int) -> bool:
    size = re.search(r'viewBox="0 0 (\S+) (\S+?)"', frame)
    return not (size and f"h{float(size[1]) - left:g}v{float(size[2]) - below:g}h" in frame)


def rendered(drawn: str, scale: float) -> Image.Image:
    """Draw all but the guides' text, and lay the remembered pictures of that over it."""
    layers: list[str] = []
    open_groups: list[str] = []
    root, start = drawn[: drawn.index(">") + 1], 0
    for texts in GUIDE_TEXTS.finditer(drawn):
        for edge in GROUP_EDGE.findall(drawn, start, texts.start()):
            open_groups = open_groups[:-1] if edge == "</g>" else [*open_groups, edge]
        start = texts.end()
        if EFFECTS.search(around := "".join(open_groups)):
            return svg.rendered(drawn, scale)
        layers.append(f'{root}<g transform="{" ".join(MOVE.findall(around))}">{texts[0]}</g></svg>')
    image = svg.rendered(GUIDE_TEXTS.sub("", drawn), scale)
    letters = [found for layer in layers if (found := _letters(layer, scale))]
    if any(image.crop(box).getcolors(1) is None for _, box in letters):
        return svg.rendered(drawn, scale)  # a mark is there, and may belong on top
    for picture, box in letters:
        image.alpha_composite(picture, box[:2])
    return image


@lru_cache(MOST_REMEMBERED // 4)
def _letters(layer: str, scale: float) -> tuple[Image.Image, tuple[int, int, int, int]] | None:
    image = svg.rendered(layer, scale)
    return (image.crop(box), box) if (box := image.getbbox()) else None
