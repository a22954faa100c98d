"""The size of a dataset's pictures."""

import re
from numbers import Integral
from typing import Any, NamedTuple, Self

from vizbench.core.errors import VizbenchError

PIXEL_RANGE = range(32, 2049)


class Canvas(NamedTuple):
    width: int
    height: int

    @classmethod
    def of(cls, pixels: Any) -> Self:
        """From `256`, `(512, 128)` or `"512x128"`."""
        sides = pixels if isinstance(pixels, tuple | list) else [pixels]
        if isinstance(pixels, str):
            sides = [int(s) if s.isdecimal() else s for s in re.split(r"\s*[xX×]\s*", pixels)]
        whole = all(isinstance(side, Integral) and int(side) in PIXEL_RANGE for side in sides)
        if not whole or len(sides) not in (1, 2):
            raise VizbenchError(
                f"pixels={pixels} is not a whole number from {PIXEL_RANGE[0]} to "
                f"{PIXEL_RANGE[-1]}, or two of them as WIDTHxHEIGHT."
            )
        return cls(int(sides[0]), int(sides[-1]))

    @property
    def size(self) -> int:
        """The side of the largest square that fits, which is what `draw` receives as `size`."""
        return min(self)

    @property
    def option(self) -> int | str:
        return self.width if self.width == self.height else f"{self.width}x{self.height}"

    def __str__(self) -> str:
        return f"{self.width} × {self.height}"
