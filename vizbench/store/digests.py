"""Digests of decoded content, so that they hold across file formats, shard sizes and libraries."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from vizbench.core.pixels import Pixels
from vizbench.store.columns import Fields
from vizbench.store.dataset_manifest import PRACTICE

# Without digits no spreadsheet takes an id for a number, and without vowels it spells no word.
ID_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")


@cache
def _name_of(dtype: np.dtype) -> str:
    return dtype.name  # which NumPy takes microseconds to spell


def content_bytes(fields: Fields) -> bytes:
    parts = []
    for name, value in sorted(fields.items()):
        if isinstance(value, np.ndarray) and value.dtype.kind not in "UO":
            parts += [f"{name}{_name_of(value.dtype)}{value.shape}".encode(), value.tobytes()]
        elif value is not None:
            parts.append(f"{name}={np.asarray(value).tolist()!r}".encode())
    return b"\x1f".join(parts)


def instance_id(key: tuple[object, ...], fields: Fields) -> str:
    """Opaque, and different for different content, so pictures cannot be matched to wrong rows."""
    digest = hashlib.sha256(repr(key).encode() + content_bytes(fields))
    return digest.hexdigest()[:16].translate(ID_LETTERS)


def instance_row_digest(described: list[Any], fields: Fields) -> bytes:
    """`described` is the row's id, label and parameters."""
    return hashlib.sha256(json.dumps(described).encode() + content_bytes(fields)).digest()


def image_row_digest(described: list[Any], pixels: Pixels) -> bytes:
    text = json.dumps([described, pixels.shape])
    return hashlib.sha256(text.encode() + xxhash.xxh3_128_digest(pixels.data)).digest()


def config_digest(shards: Iterable[tuple[str, bytes]]) -> str:
    """The digest of all rows but practice, from each shard's split and joined row digests."""
    digest, current = hashlib.sha256(), None
    for split, rows in shards:
        if split == PRACTICE:
            continue
        digest.update(rows if split == current else split.encode() + rows)
        current = split
    return digest.hexdigest()


def shard_digest(split: str, rows: bytes) -> str:
    return hashlib.sha256(rows).hexdigest() if split == PRACTICE else ""


def file_checksum(path: Path) -> str:
    """A quick test that a file is byte for byte the one that was written."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def short_digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
