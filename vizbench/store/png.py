"""PNG with ISA-L's deflate, which writes and reads drawings many times as fast as Pillow."""

import io
import struct
from typing import Any

import numpy as np
from isal import isal_zlib
from numba import njit
from PIL import Image

from vizbench.core.pixels import Pixels

SIGNATURE = b"\x89PNG\r\n\x1a\n"
FILTER_UP = 2
GREY, RGB = 0, 2
# Everything up to the data of the first chunk after the header.
OPENING = struct.Struct(">16xIIBB2xB4xI4s")
CLOSING_BYTES = 16
DAMAGE: Any = (isal_zlib.IsalError, struct.error, OSError, ValueError, KeyError, TypeError)
"""What reading a broken column of pictures raises."""


def chunk(kind: bytes, data: bytes) -> bytes:
    checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
    return b"".join((struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)))


def encode(pixels: Pixels) -> bytes:
    height, width = pixels.shape[:2]
    rows = pixels.reshape(height, -1)
    filtered = np.empty((height, rows.shape[1] + 1), np.uint8)
    filtered[:, 0], filtered[0, 1:] = FILTER_UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = struct.pack(">IIBB3x", width, height, 8, GREY if pixels.ndim == 2 else RGB)
    body = chunk(b"IDAT", isal_zlib.compress(filtered, 1))
    return SIGNATURE + chunk(b"IHDR", header) + body + chunk(b"IEND", b"")


def decode(png: bytes) -> Pixels:
    width, height, depth, colour, interlace, length, kind = OPENING.unpack_from(png)
    one_chunk = kind == b"IDAT" and len(png) == OPENING.size + length + CLOSING_BYTES
    if one_chunk and (depth, interlace) == (8, 0) and colour in (GREY, RGB):
        shape = (height, width) if colour == GREY else (height, width, 3)
        pixels = np.empty(shape, np.uint8)
        data = isal_zlib.decompress(
            png[OPENING.size : -CLOSING_BYTES], bufsize=pixels.size + height + 1
        )
        filtered = np.frombuffer(data, np.uint8)
        if len(data) == pixels.size + height and _undo_up(filtered, pixels.reshape(height, -1)):
            return pixels
    return np.asarray(Image.open(io.BytesIO(png)))  # written by another encoder


@njit(cache=True, nogil=True)
def _undo_up(filtered: Pixels, rows: Pixels) -> bool:
    stride = rows.shape[1] + 1
    above = np.zeros(rows.shape[1], np.uint8)
    for y in range(len(rows)):
        if filtered[y * stride] != FILTER_UP:
            return False
        change, row = filtered[y * stride + 1 : (y + 1) * stride], rows[y]
        for x in range(len(row)):
            row[x] = above[x] + change[x]
        above = row
    return True
