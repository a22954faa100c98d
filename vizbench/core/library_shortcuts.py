"""Sparing matplotlib and Altair work that they repeat for every chart. No pixel changes.

These replace private methods, so they are used only in vizbench's own worker processes, and only
on the releases that tests/test_pictures.py has compared them with. Other releases are just slower.
"""

import gc
import math
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, lru_cache
from typing import Any

MOST_REMEMBERED = 5000
SUBPIXELS = 64
FONT_LISTS = [f"font.{name}" for name in ("serif", "sans-serif", "cursive", "fantasy", "monospace")]
PLAIN_TYPES = {str, bool, int, float, type(None)}
TICK_DEFAULTS = ("text.parse_math", "text.language", "lines.antialiased")
"""What a new tick takes from rcParams, and not from the axis's first tick."""
TICK_PARTS = ("tick1line", "tick2line", "gridline", "label1", "label2")

allowed = False
"""Whether this process is one of vizbench's workers."""
_taken: set[str] = set()
undoing = ExitStack()


def take() -> None:
    """For the libraries that users' code has imported by now. It is called between pictures."""
    if "matplotlib" in _taken:
        gc.collect(0)  # the last figure is cheapest to free while the processor has it in its cache
    for name, (release, install) in SHORTCUTS.items():
        if allowed and name not in _taken and (library := sys.modules.get(name)):
            _taken.add(name)
            undoing.callback(_taken.discard, name)
            if library.__version__.startswith(release):
                install()


def _replace(owner: type, name: str, make: Callable[[Any], Any]) -> None:
    original = vars(owner)[name]
    setattr(owner, name, make(original))
    undoing.callback(setattr, owner, name, original)


class _Memory(dict[Any, Any]):
    def recall(self, key: Any, work: Callable[..., Any], *arguments: Any) -> Any:
        if (found := self.get(key)) is None:
            if len(self) >= MOST_REMEMBERED:
                self.clear()
            found = self[key] = work(*arguments)
        return found


def _for_matplotlib() -> None:
    from matplotlib.axis import Axis
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.font_manager import FontManager
    from matplotlib.text import Text

    _replace(Axis, "get_major_ticks", lambda original: _copying_ticks(original, "majorTicks"))
    _replace(Axis, "get_minor_ticks", lambda original: _copying_ticks(original, "minorTicks"))
    _replace(Axis, "draw", _placing_ticks_once)
    _replace(Text, "_get_layout", _remembering_layouts)
    _replace(FontManager, "_find_fonts_by_props", _remembering_fonts)
    _replace(RendererAgg, "draw_text", _remembering_glyphs)


def _copying_ticks(get_ticks: Any, kind: str) -> Any:
    """New ticks are all alike and take a millisecond each, so one is built and the rest copied.

    Where such a built tick has once equalled the axis's first, later figures copy that instead.
    """
    from matplotlib import rcParams

    first_is_model = _Memory()

    def get_copied_ticks(axis: Any, numticks: int | None = None) -> Any:
        ticks = getattr(axis, kind)
        if (
            numticks
            and numticks > len(ticks) > 0
            and type(ticks[0]).__module__ == "matplotlib.axis"
        ):
            asked = (axis._major_tick_kw, axis._minor_tick_kw, [rcParams[n] for n in TICK_DEFAULTS])
            first = _plain_attributes(ticks[0])
            model = ticks[0]
            if not first_is_model.get(key := (repr(asked), first)):
                model = get_ticks(axis, len(ticks) + 1)[-1]
                first_is_model.recall(key, first.__eq__, _plain_attributes(model))
            ticks.extend([_copy_of_tick(model) for _ in range(numticks - len(ticks))])
        return get_ticks(axis, numticks)

    return get_copied_ticks


def _plain_attributes(tick: Any) -> tuple[Any, ...]:
    parts = [vars(getattr(tick, name)) for name in TICK_PARTS]
    plain = [item for part in parts for item in part.items() if type(item[1]) in PLAIN_TYPES]
    return (*plain, repr([(part.get("_xorig"), part.get("_yorig")) for part in parts]))


def _copy_of_tick(tick: Any) -> Any:
    copy = _shallow_copy(tick)
    for name in TICK_PARTS:
        setattr(copy, name, _shallow_copy(getattr(tick, name)))
    for label in (copy.label1, copy.label2):  # the one thing that their setters change in place
        label._fontproperties = _shallow_copy(label._fontproperties)
    return copy


def _shallow_copy(thing: Any) -> Any:
    copy = object.__new__(type(thing))
    vars(copy).update(vars(thing))
    return copy


def _placing_ticks_once(draw: Any) -> Any:
    """An axis places and measures its ticks for itself, again for its label, and for its spine."""

    def draw_axis(axis: Any, renderer: Any) -> None:
        measure = axis._get_ticklabel_bboxes
        boxes = cache(lambda ticks: measure(ticks, renderer))
        axis._update_ticks = cache(axis._update_ticks)
        axis._get_ticklabel_bboxes = lambda ticks, _: boxes(tuple(ticks))
        try:
            draw(axis, renderer)
        finally:
            del axis._update_ticks, axis._get_ticklabel_bboxes

    vars(draw_axis).update(vars(draw))
    return draw_axis


def _remembering_layouts(get_layout: Any) -> Any:
    """The same few tick labels are measured in every figure."""
    from matplotlib import rcParams
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.font_manager import fontManager
    from matplotlib.text import Text

    layouts = _Memory()

    def get_remembered_layout(text: Any, renderer: Any) -> Any:
        is_plain = type(text) is Text and not (text._wrap or text._usetex or "$" in text._text)
        if not is_plain or type(renderer) is not RendererAgg:
            return get_layout(text, renderer)
        font = text._fontproperties
        key = (
            (text._text, *fontManager._find_fonts_by_props(font), font.get_size_in_points()),
            (text._horizontalalignment, text._verticalalignment, text._multialignment),
            (text.get_rotation(), text._rotation_mode, text._linespacing),
            (renderer.dpi, text.get_figure(root=True).dpi),
            (rcParams["text.hinting"], rcParams["text.kerning_factor"]),
        )
        return layouts.recall(key, get_layout, text, renderer)

    return get_remembered_layout


def _remembering_fonts(find_fonts: Any) -> Any:
    from matplotlib import rcParams
    from matplotlib.font_manager import FontProperties

    files = _Memory()

    def find_remembered_fonts(manager: Any, font: Any, *options: Any, **named: Any) -> Any:
        if options or named or not isinstance(font, FontProperties):
            return find_fonts(manager, font, *options, **named)
        lists = [dict.__getitem__(rcParams, name) for name in FONT_LISTS]
        key = (
            hash(font),
            len(manager.ttflist),
            rcParams["font.enable_last_resort"],
            *map(tuple, lists),
        )
        return list(files.recall(key, find_fonts, manager, font))

    return find_remembered_fonts


def _remembering_glyphs(draw_text: Any) -> Any:
    """A glyph looks the same wherever it stands at the same fraction of a pixel."""
    from matplotlib import rcParams
    from matplotlib.backends.backend_agg import get_hinting_flag
    from matplotlib.font_manager import fontManager
    from matplotlib.ft2font import RenderMode

    lines = _Memory()

    def shape(renderer: Any, text: str, font: Any, flags: Any) -> list[Any]:
        items = renderer._prepare_font(font)._layout(text, flags=flags)
        return [(item.ft_object, item.glyph_index, item.x, item.y) for item in items]

    @lru_cache(MOST_REMEMBERED)
    def bitmap(face: Any, glyph: int, look: tuple[Any, ...], x: int, y: int) -> tuple[Any, ...]:
        size, dpi, flags, cos, sin = look
        face.set_size(size, dpi)
        turn = [[round(0x10000 * value) for value in row] for row in ((cos, -sin), (sin, cos))]
        face._set_transform(turn, [x, y])
        drawn = face._render_glyph(glyph, flags, RenderMode.NORMAL)
        return drawn.buffer.copy(), drawn.left, drawn.top

    def draw_remembered_text(
        renderer: Any, gc: Any, x: float, y: float, s: str, prop: Any, angle: float,
        ismath: Any = False, mtext: Any = None,
    ) -> None:  # fmt: skip
        is_special = mtext is not None and (mtext.get_fontfeatures() or mtext.get_language())
        if ismath or is_special or not gc.get_antialiased():
            draw_text(renderer, gc, x, y, s, prop, angle, ismath, mtext)
            return
        flags, cos, sin = (
            get_hinting_flag(),
            math.cos(math.radians(angle)),
            math.sin(math.radians(angle)),
        )
        look = (prop.get_size_in_points(), renderer.dpi, flags, cos, sin)
        key = (s, look, rcParams["text.kerning_factor"], *fontManager._find_fonts_by_props(prop))
        for face, glyph, dx, dy in lines.recall(key, shape, renderer, s, prop, flags):
            column, right = divmod(round(SUBPIXELS * (x + dx * cos - dy * sin)), SUBPIXELS)
            row, up = divmod(
                round(SUBPIXELS * (renderer.height - y + dx * sin + dy * cos)), SUBPIXELS
            )
            pixels, left, top = bitmap(face, glyph, look, right, up)
            bottom = int(renderer.height) - row - top + len(pixels)
            renderer._renderer.draw_text_image(pixels, column + left, bottom, 0, gc)

    return draw_remembered_text


def _for_altair() -> None:
    from altair.utils.schemapi import _FromDict

    _replace(_FromDict, "__init__", _indexing_classes_once)


def _indexing_classes_once(start: Any) -> Any:
    """Altair hashes the schemas of its 570 classes for each `x="name"` in a chart."""
    indexes: dict[tuple[type, ...], Any] = {}

    def start_from_index(converter: Any, classes: Any) -> None:
        if (classes := tuple(classes)) not in indexes:
            start(converter, classes)
            indexes[classes] = converter.class_dict
        converter.class_dict = indexes[classes]

    return start_from_index


SHORTCUTS = {"matplotlib": ("3.11.", _for_matplotlib), "altair": ("6.", _for_altair)}
