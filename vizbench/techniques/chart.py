"""What every chart of a table shares: its columns' roles, its options, text, legends and tags."""

import inspect
import math
import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from vizbench.core.canvas import Canvas
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.frames import MARK, DataTable, Frame
from vizbench.core.pixels import Pixels
from vizbench.core.specs import Options
from vizbench.core.technique import technique
from vizbench.techniques.lettering import lettering
from vizbench.techniques.palettes import Palette, category_colours
from vizbench.techniques.raster import Points, Raster
from vizbench.techniques.scales import Bands, Ends, Linear, Scale, is_continuous, texts_of

USUAL_SIDE = 256
INK = 30
ROLES = ("value", "other", "category")
DIAGONALS = np.array([(0.7, -0.7), (-0.7, -0.7), (0.7, 0.7), (-0.7, 0.7)])
MARKED_COLOUR, UNMARKED_COLOUR = (0x1F, 0x78, 0xB4), (0xDD, 0xDD, 0xDD)
TAGGED = " A marked item has a tag with its letter."


def _ends(text: str) -> Ends:
    try:
        low, high = map(float, re.split(r",|\.\.|(?<=\d)-", text, maxsplit=1))
    except ValueError:
        raise ValueError("Write two numbers, as in 0,100") from None
    if not -np.inf < low <= high < np.inf:
        raise ValueError("Write two finite numbers, the lower first")
    return low, high


def _checked_range(text: str) -> str:
    if text != "auto":
        _ends(text)
    return text


Range = Annotated[str, AfterValidator(_checked_range)]
Length = Annotated[float, Field(gt=0, le=1024)]
Opacity = Annotated[float, Field(gt=0, le=1)]


class Chart:
    """A table on its way to paper. `left`, `top`, `right` and `bottom` bound the space left."""

    def __init__(
        self,
        table: Frame,
        canvas: Canvas,
        *,
        value: str | None = None,
        other: str | None = None,
        category: str | None = None,
        value_range: Range = "auto",
        other_range: Range = "auto",
        palette: Palette | None = None,
        axes: Literal["full", "ticks", "lines", "none"] = "full",
        legend: bool = True,
        font: Annotated[int, Field(ge=4, le=100)] | None = None,
    ) -> None:
        self.table = DataTable.of(table)
        if not self.table.n_rows:
            raise VizbenchError("the table has no rows.")
        self.given = {"value": value, "other": other, "category": category}
        self.roles = self._roles()
        ranges = {self.roles["value"]: value_range, self.roles["other"]: other_range}
        self.ends = {name: _ends(text) for name, text in ranges.items() if text != "auto"}
        self.palette, self.axes, self.has_legend = palette, axes, legend
        self.raster = Raster(*canvas)
        # A long, narrow picture has room for text of the usual size.
        side = min(math.sqrt(canvas.width * canvas.height), 2 * canvas.size, USUAL_SIDE)
        self.unit = max(side, canvas.size) / USUAL_SIDE
        """What the usual lengths are multiplied by, so that a chart looks alike at any size."""
        self.font = font or max(round(10 * self.unit), 4)
        self.gap = self.font * 0.4
        self.left, self.top = self.gap, 2 * self.gap
        self.right, self.bottom = canvas.width - 2 * self.gap, canvas.height - self.gap
        self._legend_top, self._legend_right = self.top, self.right + self.gap

    def _roles(self) -> dict[str, str | None]:
        """Each role's column: the one given, the one of its name, or the first that suits."""
        roles: dict[str, str | None] = {}
        for role, name in self.given.items():
            if name and name not in (*self.table, "none"):
                raise unknown("column", name, self.table)
            if name or (role in self.table and role not in self.given.values()):
                roles[role] = (name or role) if (name or role) in self.table else None
        suited = {"value": ["iuf"], "other": ["M", "iuf"], "category": ["UOb"]}
        for role, kinds in suited.items():
            names = [name for kind in kinds for name in self.table.names_of(kind)]
            roles.setdefault(role, next((n for n in names if n not in roles.values()), None))
        if not roles["value"] or self.table[roles["value"]].dtype.kind not in "iuf":
            raise VizbenchError("the chart needs a column of numbers. Name one with value=COLUMN.")
        return roles

    def column(self, name: str | None) -> str | None:
        """The column that an option means by a role, by its name, or by `none`."""
        if name in self.roles:
            return self.roles[name]
        if name not in (*self.table, "none", None):
            raise unknown("column", str(name), {*self.table, *ROLES})
        return name if name in self.table else None

    def keep_complete_rows(self, names: Sequence[str | None]) -> None:
        """Leave out the rows that lack one of these numbers, as other chart libraries do."""
        columns = [self.table[name] for name in names if name and is_continuous(self.table[name])]
        complete = np.logical_and.reduce([np.isfinite(column) for column in columns])
        if not complete.any():
            raise VizbenchError("no row of the table has all the numbers that the chart shows.")
        if not complete.all():
            self.table = self.table.take(complete)

    def scale(self, name: str, zero: bool = False) -> Scale:
        values = self.table[name]
        if is_continuous(values) and name != self.roles["category"]:
            return Linear.covering(name, values, self.ends.get(name), zero)
        return Bands.covering(name, values)

    def marks(self) -> list[tuple[str, int]]:
        """The letter and the row of each marked item."""
        column = self.table.get(MARK, np.empty(0, bool))
        letters = np.where(column, "A", "") if column.dtype == bool else column
        if letters.dtype.kind not in "UO":
            return []
        return sorted((letter, row) for row, letter in enumerate(texts_of(letters)) if letter)

    def row_colours(self) -> NDArray[np.uint8]:
        """By category, with its legend. Without categories, marked rows stand out from the rest."""
        if name := self.roles["category"]:
            bands = Bands.covering(name, self.table[name])
            colours = category_colours(self.palette, len(bands.names))
            self.colour_legend(name, bands.names, colours)
            return colours[bands.places(self.table[name])]
        if not (marked := [row for _, row in self.marks()]):
            return np.tile(category_colours(self.palette, 1), (self.table.n_rows, 1))
        pair = (
            category_colours(self.palette, 2) if self.palette else (MARKED_COLOUR, UNMARKED_COLOUR)
        )
        colours = np.tile(np.array(pair[1], np.uint8), (self.table.n_rows, 1))
        colours[marked] = pair[0]
        return colours

    def text(self, words: str, widest: float = 10_000, bold: bool = False) -> Pixels:
        return lettering(words, self.font, int(widest), bold)

    def write(self, mask: Pixels, x: float, y: float, across: float, down: float = 0.5) -> None:
        """Put the text so that the point lies `across` its width and `down` its height."""
        height, width = mask.shape
        left = min(max(x - across * width, 0), self.raster.width - width)
        self.raster.stamp(mask, left, y - down * height, INK)

    def legend(self, title: str, labels: Sequence[str], symbol: float = 0) -> tuple[Points, float]:
        """Write a legend at the right. Return its symbols' centres, and their radius or less."""
        symbol = max(symbol, 0.35 * self.font)
        widest = max(self.raster.width / 5, 4 * self.font)
        heading = self.text(title, widest + 2 * symbol, bold=True)
        room = self.bottom - self._legend_top - 1.4 * self.font
        usual = max(1.25 * self.font, 2 * symbol + 2)
        if room < usual * len(labels) and self._legend_top > self.top:  # start a second column
            self._legend_top, self._legend_right = self.top, self.right + self.gap
            room = self.bottom - self.top - 1.4 * self.font
        pitch = min(usual, room / len(labels))
        font = max(min(self.font, int(pitch)), 4)
        masks = [lettering(label, font, int(widest)) for label in labels]
        width = max(heading.shape[1], 2 * symbol + self.gap + max(m.shape[1] for m in masks))
        left = self._legend_right - width
        self.write(heading, left, self._legend_top, 0, 0.2)
        heights = self._legend_top + 1.2 * self.font + pitch * (np.arange(len(labels)) + 0.5)
        for mask, y in zip(masks, heights.tolist(), strict=True):
            self.write(mask, left + 2 * symbol + self.gap, y, 0)
        self.right = min(self.right, left - 3 * self.gap)
        self._legend_top = heights[-1] + pitch / 2 + self.font
        centres = np.column_stack([np.full(len(labels), left + symbol), heights])
        return centres, min(symbol, 0.45 * pitch)

    def colour_legend(self, title: str, labels: Sequence[str], colours: NDArray[np.uint8]) -> None:
        if self.has_legend and len(labels) > 1:
            centres, radius = self.legend(title, labels)
            self.raster.polygons(
                centres[:, None] + radius * np.sign(DIAGONALS[[0, 1, 3, 2]]), colours
            )

    def tag(self, places: Points, radii: Points | float = 0, toward: Points = DIAGONALS) -> None:
        """Tie each marked row's letter to its place, on the side that covers the least."""
        taken, half = places, 0.6 * self.font
        limits = np.array([self.raster.width, self.raster.height]) - half
        for rank, (letter, row) in enumerate(self.marks()):
            radius = np.broadcast_to(radii, len(places))[row]
            spots = (places[row] + toward * (radius + 1.6 * self.font)).clip(half, limits).round()
            apart = np.abs(spots[:, None] - taken).max(axis=2).min(axis=1)
            side = int(np.minimum(apart, self.font).argmax())
            x, y = spots[side].tolist()
            taken = np.vstack([taken, spots[side]])
            mask = self.text(letter, bold=True)
            wide, high = round(max(half, mask.shape[1] / 2 + 2)), round(half)
            start = places[row] + toward[side] * radius
            self.raster.lines([[start, (x, y)]], 0, max(self.unit, 1))
            self.raster.box(x - wide, y - high, x + wide, y + high, 0)
            if rank:  # the first is white on black, so that two can be told apart at a glance
                self.raster.box(x - wide + 1, y - high + 1, x + wide - 1, y + high - 1, 255)
            self.raster.stamp(
                mask, x - mask.shape[1] / 2, y - mask.shape[0] / 2, 0 if rank else 255
            )


def table_chart(legend: Callable[[Options], str]) -> Callable[[Callable[..., None]], Any]:
    """Make a technique of `draw(chart, ...)`, which takes its own options and those of `Chart`."""
    table, canvas, *shared = inspect.signature(Chart).parameters.values()

    def decorate(draw: Callable[..., None]) -> Callable[..., Pixels]:
        _, *own = inspect.signature(draw).parameters.values()

        @wraps(draw)
        def drawn(table: Frame, canvas: Any, *given: Any, **options: Any) -> Pixels:
            common = {p.name: options.pop(p.name) for p in shared if p.name in options}
            chart = Chart(table, Canvas.of(canvas), **common)
            draw(chart, *given, **options)
            return chart.raster.pixels

        drawn.__signature__ = inspect.Signature([table, canvas, *own, *shared])  # type: ignore[attr-defined]
        return technique(legend=legend, draws=DataTable)(drawn)

    return decorate


def spoken(options: Options, name: str) -> str:
    """The column that a role or name stands for, as far as the options tell."""
    return (options[name] or name) if name in ROLES else name
