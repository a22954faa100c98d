"""Other eyes: a picture as it reaches a viewer who sees fewer colours, or who sits far away."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vizbench.core.errors import unknown
from vizbench.core.pixels import Pixels

# On linear RGB. The first three are those of full severity in Machado, Oliveira and Fernandes,
# "A physiologically-based model for simulation of color vision deficiency" (2009).
COLOUR_MIXES = {
    "deuteranopia": (
        (0.367322, 0.860646, -0.227968),
        (0.280085, 0.672501, 0.047413),
        (-0.011820, 0.042940, 0.968881),
    ),
    "protanopia": (
        (0.152286, 1.052583, -0.204868),
        (0.114503, 0.786281, 0.099216),
        (-0.003882, -0.048116, 1.051998),
    ),
    "tritanopia": (
        (1.255528, -0.076749, -0.178779),
        (-0.078411, 0.930809, 0.147602),
        (0.004733, 0.691367, 0.303900),
    ),
    "greyscale": ((0.2126, 0.7152, 0.0722),) * 3,
}
VISIONS = ("normal", *COLOUR_MIXES, "far")
TIMES_AS_FAR = 4
LIGHT_STEPS = 2**16 - 1


def as_seen(pixels: Pixels, vision: str) -> Pixels:
    """The picture that a viewer with this vision gets, in the shape of the one given.

    Args:
        pixels: 8-bit sRGB, height × width for grey or height × width × 3 for colour.
        vision: One of `VISIONS`. `greyscale` keeps each colour's luminance, and `far` keeps the
            detail that is left at four times the usual distance.
    """
    if vision not in VISIONS:
        raise unknown("vision", vision, VISIONS)
    if vision == "normal" or (vision != "far" and pixels.ndim == 2):
        return pixels
    light = _light_of_levels().take(pixels)
    if vision == "far":
        planes = [_from_afar(plane) for plane in np.moveaxis(np.atleast_3d(light), 2, 0)]
        light = np.stack(planes, axis=2)
    else:
        light = light.reshape(-1, 3) @ np.array(COLOUR_MIXES[vision], np.float32).T
    steps = (light.clip(0, 1) * LIGHT_STEPS + 0.5).astype(np.uint16)
    return _levels_of_light().take(steps).reshape(pixels.shape)


def _from_afar(light: NDArray[np.float32]) -> NDArray[np.float32]:
    height, width = light.shape
    smaller = (-(-width // TIMES_AS_FAR), -(-height // TIMES_AS_FAR))
    distant = Image.fromarray(light).resize(smaller, Image.Resampling.BILINEAR)
    return np.asarray(distant.resize((width, height), Image.Resampling.BILINEAR))


@cache
def _light_of_levels() -> NDArray[np.float32]:
    level = np.arange(256) / 255
    light = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


@cache
def _levels_of_light() -> Pixels:
    light = np.linspace(0, 1, LIGHT_STEPS + 1)
    level = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(level * 255).astype(np.uint8)
