"""Contact sheets and label histograms, as pictures."""

import io
from collections.abc import Mapping, Sequence

from PIL import Image, ImageDraw, ImageFont

from vizbench.core.pixels import Pixels

GAP, CAPTION = 12, 24
INK, RULE, BAR = "#1f2430", "#c9cdd4", "#4c78a8"


def _page(width: int, height: int) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    page = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(page)
    pen.font = ImageFont.load_default(14)
    return page, pen


def contact_sheet(pictures: Mapping[str, Sequence[Pixels]], captions: Sequence[str]) -> Image.Image:
    """A row per technique and a column per instance, each picture at its true size."""
    height, width = next(iter(pictures.values()))[0].shape[:2]
    across, down = max(width, 150) + GAP, height + CAPTION + GAP
    page, pen = _page(len(captions) * across + GAP, len(pictures) * down + CAPTION)
    for row, (name, images) in enumerate(pictures.items()):
        top = row * down + CAPTION + GAP // 2
        pen.text((GAP, top - 5), name, INK, anchor="ld")
        for column, pixels in enumerate(images):
            left = GAP + column * across
            page.paste(Image.fromarray(pixels), (left, top))
            pen.rectangle((left - 1, top - 1, left + width, top + height), outline=RULE)
    for column, caption in enumerate(captions):
        pen.text((GAP + column * across, page.height - 7), caption, INK, anchor="ld")
    return page


def histogram(names: Sequence[str], counts: Sequence[int]) -> Image.Image:
    left, right, top, bottom = 70, 790, 30, 170
    page, pen = _page(right + 30, bottom + 30)
    step, tallest = (right - left) / len(counts), max(counts)
    label_every = int(max(pen.textlength(name) + 16 for name in names) // step) + 1
    for index, (name, count) in enumerate(zip(names, counts, strict=True)):
        x = left + index * step
        if count:
            y = bottom - (bottom - top) * count / tallest
            pen.rectangle((x, y, x + max(step - 2, 0), bottom), BAR)
        if index % label_every == 0:
            pen.text((x + step / 2, bottom + 6), name, INK, anchor="ma")
    pen.text((left, 6), "Instances per label", INK)
    for y, count in ((top, tallest), (bottom, 0)):
        pen.text((left - 8, y), f"{count:,}", INK, anchor="rm")
    return page


def label_text(label: object) -> str:
    return f"{label:.4g}" if isinstance(label, float) else str(label)


def png_bytes(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()
