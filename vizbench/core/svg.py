"""Reading an SVG's size and text, and drawing it."""

import io
import re
from xml.etree import ElementTree

from PIL import Image

from vizbench.core.errors import VizbenchError

NAMESPACE = "http://www.w3.org/2000/svg"
PIXELS_PER_UNIT = {
    "": 1,
    "px": 1,
    "pt": 96 / 72,
    "pc": 16,
    "in": 96,
    "cm": 96 / 2.54,
    "mm": 96 / 25.4,
}
LENGTH = re.compile(rf"\s*(\d*\.?\d+(?:e[+-]?\d+)?)\s*({'|'.join(PIXELS_PER_UNIT)})\s*")
FONT_SIZE = re.compile(r"""font-size\s*[=:]\s*["']?(\d*\.?\d+)(px|pt|)(?![\w%.])""")
ROOT_TAG = re.compile(r"""<svg(?:\s(?:[^>"']|"[^"]*"|'[^']*')*)?>""")
OWN_SIZE = re.compile(r"""\s(width|height)\s*=\s*("[^"]*"|'[^']*')""")
FONT_ATTRIBUTE = re.compile(r"""font-family\s*=\s*(["'])(.*?)\1""")
FONT_PROPERTY = re.compile(r"""\bfont(?:-family)?\s*:(?:&\w+;|(['"])[\w -]+\1|[^;"'}<>!])+""")
STACK_LINE = re.compile(r"\s*(at |\d+: |stack backtrace)", re.IGNORECASE)
FALLBACK_FONT = "sans-serif"


def prepared(text: str) -> tuple[str, float, float]:
    """The SVG with what a browser would assume written out, and its width and height."""
    tag = ROOT_TAG.search(text := text.strip())
    opening = text[: tag.end()] if tag and "<!--" not in text[: tag.start()] else text
    try:
        _, root = next(ElementTree.iterparse(io.StringIO(opening), ["start"]))
    except ElementTree.ParseError as error:
        raise VizbenchError(f"its SVG cannot be read ({error}).") from None
    if root.tag not in ("svg", f"{{{NAMESPACE}}}svg"):
        raise VizbenchError(f"it is a <{root.tag}> document. Give the <svg> element alone.")
    width, height = _size(root)
    added = f'<svg width="{width}" height="{height}"'
    added += f' xmlns="{NAMESPACE}"' * (root.tag == "svg")
    added += f' font-family="{FALLBACK_FONT}"' * ("font-family" not in root.attrib)
    # The renderer leaves out text whose font is not installed.
    text = FONT_ATTRIBUTE.sub(lambda m: f"font-family={m[1]}{with_fallback(m[2])}{m[1]}", text)
    if "style" in text:
        text = FONT_PROPERTY.sub(lambda found: with_fallback(found[0]), text)
    return ROOT_TAG.sub(lambda tag: added + OWN_SIZE.sub("", tag[0][4:]), text, 1), width, height


def with_fallback(fonts: str) -> str:
    is_generic = fonts.strip().endswith(("serif", "monospace", "inherit"))
    return fonts if is_generic else f"{fonts}, {FALLBACK_FONT}"


def _size(root: ElementTree.Element) -> tuple[float, float]:
    lengths = [LENGTH.fullmatch(root.get(side, "")) for side in ("width", "height")]
    width, height = (float(n[1]) * PIXELS_PER_UNIT[n[2]] if n else 0 for n in lengths)
    view = _view(root.get("viewBox", ""))
    if not (width and height) and view:
        zoom = width / view[0] or height / view[1] or 1
        width, height = view[0] * zoom, view[1] * zoom
    if not (width and height):
        raise VizbenchError("its SVG has no size. Give it a width and height, or a viewBox.")
    return width, height


def _view(view_box: str) -> list[float] | None:
    sides = [LENGTH.fullmatch(number) for number in view_box.replace(",", " ").split()[2:]]
    view = [float(side[1]) for side in sides if side]
    return view if len(view) == 2 and min(view) > 0 else None


def smallest_text(text: str, width: float) -> float | None:
    box = re.search(r"""viewBox\s*=\s*["']([^"']*)""", text)
    view = _view(box[1]) if box else None
    sizes = [float(size) * PIXELS_PER_UNIT[unit] for size, unit in FONT_SIZE.findall(text)]
    if not (any(sizes) and "<text" in text):
        return None
    return min(filter(None, sizes)) * (width / view[0] if view else 1)


def cause_of(error: Exception) -> str:
    """The renderer's message, without its heading and its stack."""
    lines = str(error).splitlines()
    kept = [line for line in lines if not (STACK_LINE.match(line) or line.endswith("failed:"))]
    return " ".join(kept).strip()


def rendered(text: str, scale: float) -> Image.Image:
    import vl_convert

    try:
        return Image.open(io.BytesIO(vl_convert.svg_to_png(text, scale=scale))).convert("RGBA")
    except (ValueError, RuntimeError) as error:
        raise VizbenchError(f"its SVG cannot be drawn: {cause_of(error)}") from None
