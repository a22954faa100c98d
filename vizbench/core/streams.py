"""Random streams that give the same values on every machine and in every library version.

NumPy promises only a generator's raw bits, so built-in tasks and layouts use `Bits` and the
functions here rather than `Generator.integers` and its kin.
"""

import hashlib

import numpy as np
from numba import njit
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
"""The one-word state of a SplitMix64 generator. Drawing from it advances it in place."""


def _key_digest(key: tuple[object, ...]) -> bytes:
    parts = (part if isinstance(part, bytes) else str(part).encode() for part in key)
    return hashlib.sha256(b"\x1f".join(parts)).digest()


def stream(*key: object) -> np.random.Generator:
    """A NumPy generator that depends on `key` alone."""
    return np.random.Generator(np.random.PCG64(int.from_bytes(_key_digest(key)[:16], "little")))


def keyed_bits(*key: object) -> Bits:
    return np.array([int.from_bytes(_key_digest(key)[:8], "little")], dtype=np.uint64)


def bits_from(rng: np.random.Generator) -> Bits:
    return np.array([rng.bit_generator.random_raw()], dtype=np.uint64)


@njit(cache=True)
def scramble(word: np.uint64) -> np.uint64:
    """SplitMix64's output function: a bijection in which every bit moves every other."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@njit(cache=True)
def _next_word(bits: Bits) -> np.uint64:
    bits[0] += np.uint64(0x9E3779B97F4A7C15)
    return scramble(bits[0])


@njit(cache=True)
def below(bits: Bits, limit: int) -> int:
    """A whole number from 0 to `limit` − 1, for limits far below 2³²."""
    scaled = (_next_word(bits) >> np.uint64(32)) * np.uint64(limit)
    return np.int64(scaled >> np.uint64(32))  # type: ignore[return-value]


@njit(cache=True)
def between(bits: Bits, low: int, high: int) -> int:
    """A whole number from `low` to `high`, both included."""
    return low + below(bits, high - low + 1)


@njit(cache=True)
def uniform(bits: Bits) -> float:
    """A real number in [0, 1)."""
    return float(_next_word(bits) >> np.uint64(11)) / 2.0**53


@njit(cache=True)
def shuffle(bits: Bits, values: NDArray) -> None:
    for last in range(len(values) - 1, 0, -1):
        other = below(bits, last + 1)
        values[last], values[other] = values[other], values[last]


@njit(cache=True)
def permutation(bits: Bits, length: int) -> NDArray[np.int32]:
    values = np.arange(length).astype(np.int32)
    shuffle(bits, values)
    return values


@njit(cache=True)
def chosen(bits: Bits, total: int, count: int) -> NDArray[np.int64]:
    """`count` different numbers below `total` in random order, in a time that ignores `total`."""
    values = np.empty(count, np.int64)
    for taken in range(count):  # Floyd's algorithm
        last = total - count + taken
        value = below(bits, last + 1)
        values[taken] = last if value in values[:taken] else value
    shuffle(bits, values)
    return values


@njit(cache=True)
def uniforms(bits: Bits, count: int, low: float, high: float) -> NDArray[np.float64]:
    values = np.empty(count)
    for place in range(count):
        values[place] = low + (high - low) * uniform(bits)
    return values


@njit(cache=True)
def normals(bits: Bits, count: int) -> NDArray[np.float64]:
    """Nearly standard normal numbers within ±2.5. Sums of twelve uniform ones need no `log`."""
    values = np.full(count, np.inf)
    for place in range(count):
        while abs(values[place]) > 2.5:
            values[place] = -6.0
            for _ in range(12):
                values[place] += uniform(bits)
    return values
