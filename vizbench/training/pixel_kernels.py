"""Passes over a batch's pixels, where torch would take several.

Numba has no bfloat16, so arrays hold bits: those of a float32, or their upper half.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

at = np.uint64
"""An index that need not be checked for being negative, which lets its loop be vectorized."""


@njit(inline="always")
def _bits(value: float, like: NDArray) -> np.int32:
    dropped = 32 - 8 * like.itemsize
    return np.int32(np.float32(value).view(np.int32) + np.int32((1 << dropped) >> 1)) >> dropped


@njit(inline="always")
def _value(bits: int, like: NDArray) -> np.float32:
    return np.int32(bits << (32 - 8 * like.itemsize)).view(np.float32)


@njit(cache=True, nogil=True)
def scale_rows(pixels: NDArray, scale: NDArray, shift: NDArray, out: NDArray) -> None:
    for y in range(len(pixels)):
        for x in range(pixels.shape[1]):
            out[y, x] = _bits(np.float32(pixels[y, x]) * scale[x] + shift[x], out)


@cache
def patch_cutter(side: int, channels: int, tones: int, gain: float) -> Callable[..., None]:
    """From bands of `side` pixel rows to each patch's pixels, followed by its shares of tones.

    The sizes are compiled in, so that loops this short can be unrolled.
    """
    run, step = side * channels, side // 2

    @njit(cache=True, nogil=True, fastmath=True)
    def cut(bands: NDArray, patches: NDArray) -> None:
        across = patches.shape[1]
        levels = np.empty((step, across * step), np.float32)
        distances = np.empty(across * step, np.float32)
        for band in range(len(bands)):
            for patch in range(across):
                for y in range(side):
                    for x in range(run):
                        patches[band, patch, y * run + x] = bands[band, y, at(patch * run + x)]
            for y in range(step):
                for x in range(across * step):
                    green = bands[band, 2 * y, at(2 * channels * x + channels // 2)]
                    levels[y, x] = _value(green, bands) * np.float32(tones + 1)
            for tone in range(tones):
                for x in range(across * step):
                    total = np.float32(0)
                    for y in range(step):
                        total += min(abs(levels[y, x] + np.float32(tone + 1)), np.float32(1))
                    distances[x] = total
                for patch in range(across):
                    total = np.float32(0)
                    for x in range(step):
                        total += distances[at(patch * step + x)]
                    share = np.float32(gain) - total * np.float32(gain / step**2)
                    patches[band, patch, side * run + tone] = _bits(share, patches)

    return cut
