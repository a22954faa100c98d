"""One value, shown by one of nine elementary encodings."""

from collections.abc import Callable

import numpy as np

from vizbench.core.instances import Record
from vizbench.core.labels import Labels
from vizbench.core.pixels import Pixels
from vizbench.core.streams import Bits, below, bits_from, uniform, uniforms
from vizbench.core.task import Task
from vizbench.core.technique import technique
from vizbench.experiments.studies import Condition, Experiment, Study
from vizbench.techniques.raster import Raster, on_circle

SIDE = 100


def _place(bits: Bits, low: float = 20, high: float = 80) -> np.ndarray:
    return uniforms(bits, 2, float(low), float(high))


def position(raster: Raster, share: float, bits: Bits, top: float = 20) -> None:
    x, y, half = _place(bits)[0], top + 60 * share, 0.5 + below(bits, 6)
    raster.box(10, top, 11, top + 60, 0)
    raster.box(x - half, y - half, x + half, y + half, 0)


def shifted_position(raster: Raster, share: float, bits: Bits) -> None:
    position(raster, share, bits, top=10 + below(bits, 10))


def length(raster: Raster, share: float, bits: Bits) -> None:
    x, top, half = _place(bits)[0], 40 * uniform(bits), 0.5 + below(bits, 6)
    raster.box(x - half, top, x + half, top + 60 * share, 0)


def direction(raster: Raster, share: float, bits: Bits) -> None:
    start = _place(bits)
    raster.lines([[start, start + 20 * on_circle(share)]], 0)
    x, y = start
    raster.box(x - 1.5, y - 1.5, x + 1.5, y + 1.5, 0)


def angle(raster: Raster, share: float, bits: Bits) -> None:
    corner, (first, second) = _place(bits), 20 * on_circle(uniform(bits) + np.array([0, share / 4]))
    raster.lines([[corner + first, corner, corner + second]], 0)


def area(raster: Raster, share: float, bits: Bits) -> None:
    radius = 40 * share**0.5
    raster.rings(_place(bits, 40, 60)[None], radius - 0.5, radius + 0.5, 0, 1)


def volume(raster: Raster, share: float, bits: Bits) -> None:
    front = [(1, -1), (0, -1), (0, 0), (1, 0), (1, -1)]
    back = [(1.35, -1.35), (1.35, -0.35), (1, 0), (1.35, -0.35), (1.35, -1.35), (0.35, -1.35)]
    outline = np.array([*front, *back, (0, -1)])
    raster.lines([_place(bits, 40, 60) + 20 * share ** (1 / 3) * outline], 0)


def curvature(raster: Raster, share: float, bits: Bits) -> None:
    along, width = np.linspace(-0.5, 0.5, 25), 20 + 40 * uniform(bits)
    start = np.array([40 * uniform(bits), 60 + 20 * uniform(bits)])
    rise = share * width**2 / 60  # so that the bend at the top follows the value alone
    raster.lines([start + np.column_stack([width * (along + 0.5), rise * (4 * along**2 - 1)])], 0)


def shading(raster: Raster, share: float, bits: Bits) -> None:
    (y, x), step = np.mgrid[:SIDE, :SIDE], max(round(100 * (1 - share)), 1)
    hatched = ((y + x + below(bits, 20)) % step == 0) | ((y - x + below(bits, 20)) % step == 0)
    raster.pixels[hatched] = 0


def _condition(mark: Callable[[Raster, float, Bits], None], cue: str, mean: float) -> Condition:
    @technique(legend=f"The image shows a value from 0 to 100 as {cue}.")
    def draw(shown: Record, rng: np.random.Generator) -> Pixels:
        raster = Raster(SIDE, SIDE)
        mark(raster, shown.value / 100, bits_from(rng))
        return raster.pixels

    return Condition(draw, mean, None, 25)


TASK = Task(
    name="elementary",
    question="What is the value?",
    labels=Labels.percentages(Labels.real(1, 99)),
    sample=lambda rng, label: {"value": label},
    answer=lambda shown: shown["value"],
    pixels=SIDE,
    size=2000,
)
CONDITIONS = {
    "position": _condition(position, "how far down the axis the spot lies", 3.349),
    "shifted-position": _condition(shifted_position, "how far down the axis the spot lies", 3.059),
    "length": _condition(length, "a bar's length, up to 60 pixels", 3.514),
    "direction": _condition(direction, "a line's direction, once clockwise from the top", 3.754),
    "angle": _condition(angle, "an angle, up to a right one", 3.218),
    "area": _condition(area, "a circle's area, up to a radius of 40 pixels", 3.64),
    "volume": _condition(volume, "a cube's volume, up to a side of 20 pixels", 5.178),
    "curvature": _condition(curvature, "how sharply a curve bends", 4.135),
    "shading": _condition(shading, "the density of a hatching", 4.22),
}

study = Study(
    credit="The crowdsourced baseline of Haehn and colleagues' study of graphical perception with "
    "CNNs, 2018. Midmeans from Rhoana/perception.",
    redrawing="Marks vary in place and width, and values are spread evenly. Only means were "
    "published, so no contrasts are scored. The paper's networks reach Spearman −0.28 to 0.70.",
    conventional=["position"],
    experiments=[Experiment("read-one-value", TASK, "log_error", CONDITIONS)],
)
