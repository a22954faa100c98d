"""From a column's values to places between 0 and 1, and the ticks that explain them."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Shares = NDArray[np.float64]
Ticks = list[tuple[float, str]]
Ends = tuple[float, float]
TIME_UNITS = ("Y", "M", "D", "h", "m", "s")


@dataclass(frozen=True)
class Linear:
    title: str
    low: float
    high: float
    of_times: bool = False

    @classmethod
    def covering(cls, title: str, values: NDArray, ends: Ends | None, zero: bool) -> "Linear":
        """Between round numbers that hold `ends` or else the values, and 0 too with `zero`."""
        numbers = _numbers(values)
        low, high = ends or (float(numbers.min()), float(numbers.max()))
        if values.dtype.kind == "M":
            return cls(title, low, max(high, low + 1), of_times=True)
        if zero:
            low, high = min(low, 0), max(high, 0)
        if low == high:
            low, high = low - (abs(low) / 2 or 0), high + (abs(high) / 2 or 1)
        step = _round_step((high - low) / 20)
        return cls(
            title, math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
        )

    def shares(self, values: NDArray) -> Shares:
        return (_numbers(values) - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> Ticks:
        return _ticks(self, max(most, 2))


@dataclass(frozen=True)
class Bands:
    """A band of equal width for each name. Neighbours of one name share their label."""

    title: str
    names: tuple[str, ...]

    @classmethod
    def covering(cls, title: str, values: NDArray) -> "Bands":
        return cls(title, tuple(dict.fromkeys(texts_of(np.sort(sortable(values))))))

    def places(self, values: NDArray) -> NDArray[np.intp]:
        place = {name: number for number, name in enumerate(self.names)}
        return np.array([place[name] for name in texts_of(values)], np.intp)

    def shares(self, values: NDArray) -> Shares:
        return (self.places(values) + 0.5) / len(self.names)

    def ticks(self, most: int) -> Ticks:
        spans: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            spans.setdefault(name, []).append(place)
        ticks = [((s[0] + s[-1] + 1) / 2 / len(self.names), n) for n, s in spans.items() if n]
        return ticks[:: -(-len(ticks) // max(most, 1)) or 1]


Scale = Linear | Bands


def is_continuous(values: NDArray) -> bool:
    return values.dtype.kind in "iufM"


def sortable(values: NDArray) -> NDArray:
    return np.array(texts_of(values)) if values.dtype == object else values


def texts_of(values: NDArray) -> list[str]:
    if values.dtype.kind == "f":
        return [f"{value:.6g}" for value in values.tolist()]
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, "auto").tolist()
    return ["" if value is None else str(value) for value in values.tolist()]


def _numbers(values: NDArray) -> Shares:
    if values.dtype.kind == "M":
        return values.astype("M8[ms]").astype(np.float64) / 1000
    return values.astype(np.float64)


def _round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20 and so on that is at least this."""
    exponent = f"{least:e}".partition("e")[2]
    steps = (float(f"{digits}e{exponent}") for digits in (1, 2, 5, 10))
    return next(step for step in steps if step >= least * (1 - 1e-9))


@lru_cache(maxsize=256)
def _ticks(scale: Linear, most: int) -> Ticks:
    if scale.of_times:
        return _time_ticks(scale, most)
    extent = scale.high - scale.low
    step = _round_step(extent / (most - 1))
    while len(multiples := _multiples(scale, step)) < 2:
        step = _round_step(step / 2.6)
    largest = max(abs(scale.low), abs(scale.high))
    unit, suffix = next(
        (
            (u, s)
            for u, s in ((1e9, "G"), (1e6, "M"), (1e3, "k"))
            if step >= u / 10 and largest >= 10 * u
        ),
        (1, ""),
    )
    return [
        ((n * step - scale.low) / extent, f"{n * step / unit:.10g}{suffix * bool(n)}")
        for n in multiples
    ]


def _multiples(scale: Linear, step: float) -> range:
    return range(math.ceil(scale.low / step - 1e-9), math.floor(scale.high / step + 1e-9) + 1)


def _time_ticks(scale: Linear, most: int) -> Ticks:
    first, last = (np.datetime64(int(end), "s") for end in (scale.low, scale.high))
    for unit in TIME_UNITS:
        kind = f"M8[{unit}]"
        times = np.arange(first.astype(kind), last.astype(kind) + 1)
        if len(times := times[times >= first]) > 1:
            break
    times = times[:: -(-len(times) // most)]
    labels = np.datetime_as_string(times, "m" if unit == "h" else unit).tolist()  # type: ignore[call-overload]
    shares = scale.shares(times).tolist()
    return [(share, label.rpartition("T")[2]) for share, label in zip(shares, labels, strict=True)]
