"""Arrays and images as the 8-bit grey or RGB pixels that a person would see."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vizbench.core.canvas import Canvas
from vizbench.core.errors import VizbenchError

Pixels = NDArray[np.uint8]
"""Height × width for grey, height × width × 3 for colour."""

DIMMEST_BYTE_SCALE = 32
FAINTEST_CONTRAST = 8
MARGIN_SHARE = 0.03


def pixels_of(picture: Image.Image | NDArray) -> Pixels:
    array = _from_image(picture) if isinstance(picture, Image.Image) else picture
    if array.ndim < 2 or not array.size or array.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
        raise VizbenchError(
            f"the picture has shape {array.shape}. It must be height × width, with any channels "
            "last."
        )
    pixels = array if array.dtype == np.uint8 else _to_bytes(array)
    if pixels.shape[2:] in ((2,), (4,)):
        pixels = _over_white(pixels)
    return np.ascontiguousarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def as_rgb(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)


def is_blank(pixels: Pixels) -> bool:
    channels = np.atleast_3d(pixels).transpose(2, 0, 1)
    return all(np.ptp(channel) < FAINTEST_CONTRAST for channel in channels)


def background_of(pixels: Pixels) -> Pixels:
    """The commonest colour near the edges, in a band wide enough that a frame does not win."""
    band = max(3, round(MARGIN_SHARE * min(pixels.shape[:2])))
    sides = (pixels[:band], pixels[-band:], pixels[:, :band], pixels[:, -band:])
    margin = np.concatenate([np.atleast_3d(side).reshape(-1, pixels[0, 0].size) for side in sides])
    packed = margin.astype(np.int32) @ (256 ** np.arange(margin.shape[1], dtype=np.int32))
    values, counts = np.unique(packed, return_counts=True)
    return margin[np.argmax(packed == values[counts.argmax()])].reshape(pixels.shape[2:])


def padded(pixels: Pixels, canvas: Canvas, original: Pixels | None = None) -> Pixels:
    """In the middle of the canvas, on the background of the picture or of its larger original."""
    height, width = pixels.shape[:2]
    if (width, height) == canvas:
        return pixels
    page = np.empty((canvas.height, canvas.width, *pixels.shape[2:]), np.uint8)
    page[0] = background_of(pixels if original is None else original)
    page[1:] = page[0]
    top, left = (canvas.height - height) // 2, (canvas.width - width) // 2
    page[top : top + height, left : left + width] = pixels
    return page


def _from_image(image: Image.Image) -> NDArray:
    if image.mode.startswith("I;16"):
        return np.asarray(image) / 65535
    grey = image.mode in ("1", "L", "LA", "La")
    if image.has_transparency_data:
        mode = "LA" if grey else "RGBA"
    else:
        mode = image.mode if image.mode in ("I", "F") else "L" if grey else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _to_bytes(array: NDArray) -> Pixels:
    if array.dtype == bool:
        return array.astype(np.uint8) * np.uint8(255)
    low, high = array.min(), array.max()
    if array.dtype.kind == "f" and low > -1e-3 and high < 1 + 1e-3:
        return np.rint(np.clip(array, 0, 1) * 255).astype(np.uint8)
    if low >= 0 and high <= 255 and (array.dtype.kind != "f" or high >= DIMMEST_BYTE_SCALE):
        return np.rint(array).astype(np.uint8)
    raise VizbenchError(
        f"the array's values run from {low:g} to {high:g}. Scale them to 0-1 (floats) or 0-255."
    )


def _over_white(pixels: Pixels) -> Pixels:
    image = Image.fromarray(np.ascontiguousarray(pixels))
    if pixels[..., -1].min() == 255:
        return np.asarray(image.convert(image.mode[:-1]))
    paper = Image.new(image.mode[:-1], image.size, "white")
    paper.paste(image, mask=image)
    return np.asarray(paper)
