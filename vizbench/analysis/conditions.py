"""A parameter's values, grouped into the few conditions that a table or chart can show."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

MOST_NUMBERS, MOST_NAMES = 16, 24
N_RANGES = 6
MISSING = "missing"


@dataclass(frozen=True)
class Conditions:
    names: list[str]
    _keys: NDArray
    """The sorted values, or for ranges the lowest value of each."""
    _ranged: bool
    _has_missing: bool = False

    @classmethod
    def of(cls, values: NDArray, most_numbers: int = MOST_NUMBERS, ranges: int = N_RANGES) -> Self:
        """Each value if they are few; else equally filled ranges, or the commonest names."""
        if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
            known = cls.of(values[~missing], most_numbers, ranges)
            return replace(known, names=[*known.names, MISSING], _has_missing=True)
        distinct, counts = np.unique(values, return_counts=True)
        if values.dtype.kind not in "iuf":
            common = np.sort(distinct[np.argsort(-counts, kind="stable")[:MOST_NAMES]])
            return cls([str(value) for value in common], common, False)
        if len(distinct) <= most_numbers:
            return cls(_written(distinct), distinct, False)
        lows = np.unique(np.quantile(values, np.arange(ranges) / ranges, method="higher"))
        highs = np.append(distinct[np.searchsorted(distinct, lows[1:]) - 1], distinct[-1])
        texts = _written(np.concatenate([lows, highs]))
        ends = zip(texts[: len(lows)], texts[len(lows) :], strict=True)
        return cls([low if low == high else f"{low}–{high}" for low, high in ends], lows, True)

    def masks(self, values: NDArray) -> dict[str, NDArray[np.bool_]]:
        """Which items are in each condition."""
        if self._ranged:
            index = np.maximum(np.searchsorted(self._keys, values, side="right") - 1, 0)
            masks = [(index == place) & ~np.isnan(values) for place in range(len(self._keys))]
        else:
            masks = [values == key for key in self._keys]
        masks += [np.isnan(values)] if self._has_missing else []
        return dict(zip(self.names, masks, strict=True))


def _written(numbers: NDArray) -> list[str]:
    """With as few digits as keep different numbers apart."""
    if numbers.dtype.kind != "f":
        return [str(number) for number in numbers]
    for digits in range(3, 18):
        texts = [f"{number:.{digits}g}" for number in numbers]
        if len(set(texts)) == len(np.unique(numbers)):
            break
    return texts
