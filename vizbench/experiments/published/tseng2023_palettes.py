"""Ten palettes for the classes of a scatterplot."""

from typing import Any

import numpy as np

from vizbench.core.instances import Record
from vizbench.core.pixels import Pixels
from vizbench.core.streams import between, bits_from, normals, permutation, uniforms
from vizbench.core.task import Task
from vizbench.core.technique import technique
from vizbench.experiments.studies import Condition, Experiment, Study
from vizbench.techniques.palettes import colours_of
from vizbench.techniques.raster import Raster

WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 460, 400, 60, 10, 430, 370
COLOURS, SPREAD = 10, 1.4


def _sample(rng: np.random.Generator, label: str) -> dict[str, Any]:
    bits = bits_from(rng)
    n_classes, n_points = between(bits, 2, COLOURS), between(bits, 10, 20)
    others = [colour for colour in permutation(bits, COLOURS) + 1 if colour != int(label)]
    (top,), (lead,) = uniforms(bits, 1, 6.0, 8.0), uniforms(bits, 1, 1.5, 3.0)
    heights = [top, top - lead, *(top - lead - uniforms(bits, n_classes - 2, 0.0, 1.5))]
    centres = np.column_stack([uniforms(bits, n_classes, 2.5, 7.5), heights])
    noise = SPREAD * normals(bits, 2 * n_classes * n_points).reshape(n_points, n_classes, 2)
    x, y = (centres + noise - noise.mean(axis=0)).reshape(-1, 2).clip(-1, 11).T
    colours = np.tile([int(label), *others[: n_classes - 1]], n_points)
    order = permutation(bits, len(colours))
    return {"x": x[order], "y": y[order], "colours": colours[order]}


def _highest(chart: dict[str, Any]) -> int:
    return max(set(chart["colours"]), key=lambda c: chart["y"][chart["colours"] == c].mean())


def _condition(palette: str, mean: float, se: float, participants: int) -> Condition:
    named = ", ".join(f"{at} is #{code}" for at, code in enumerate(palette.split(), start=1))

    @technique(legend=f"The image is a scatterplot whose colours show categories: {named}.")
    def scatterplot(chart: Record) -> Pixels:
        raster = Raster(WIDTH, HEIGHT)
        raster.lines([np.array([(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)]) + 0.5], 0)
        places = np.column_stack([chart.x + 1, chart.y + 1]) / 12 * (RIGHT - LEFT, TOP - BOTTOM)
        inks = colours_of(palette)[chart.colours - 1]
        raster.rings(places + np.array([LEFT, BOTTOM]), -1, 3.5, inks, 1)
        return raster.pixels

    return Condition(scatterplot, mean, se, participants)


TASK = Task(
    name="highest-mean",
    question="Which category has the highest average y-value?",
    labels=[str(colour + 1) for colour in range(COLOURS)],
    sample=_sample,
    answer=_highest,
    pixels=(WIDTH, HEIGHT),
    size=2000,
)
CONDITIONS = {
    "CartoBold": _condition(
        "7f3d8e 15a479 3a69ac f2b702 e73f75 81ba5c e8830f 008695 cf1a90 f97b72",
        0.92262,
        0.019904,
        12,
    ),
    "CartoPastel": _condition(
        "64c5cc f8ce71 f89b74 dcb0f2 88c560 9eb9f3 fe87b1 c9db74 8ce0a3 b297e7",
        0.89286,
        0.050973,
        6,
    ),
    "ColorBrewerPaired": _condition(
        "a6cee3 1f78b4 b2df8a 33a02c fb9a99 e31a1c fdbf6f ff7f00 cab2d6 6a3d9a",
        0.87857,
        0.082589,
        10,
    ),
    "ColorBrewerSet3": _condition(
        "8dd3c7 ffffb3 bebada fb8072 80b1d3 fdb462 b3de69 fccde5 d9d9d9 bc80bd",
        0.94218,
        0.031112,
        7,
    ),
    "D3Cat10": _condition(
        "1f77b4 ff7f0e 2ca02c d62728 9467bd 8c564b e377c2 7f7f7f bcbd22 17becf",
        0.92328,
        0.027429,
        9,
    ),
    "PaulTolMuted": _condition(
        "cc6677 332288 ddcc77 117733 88ccee 882255 44aa99 999933 aa4499 dddddd",
        0.83766,
        0.070763,
        11,
    ),
    "SFSOParties": _condition(
        "6268af f3a05d ea536f 557d34 cbd400 ffff00 24b400 792a8f 9fabd9 f0da9d",
        0.94898,
        0.021691,
        7,
    ),
    "StataS1": _condition(
        "036001 ff4500 194770 903539 6f8e84 a0522d ff7f00 ff00ff 03fffe ff0000",
        0.83631,
        0.033803,
        8,
    ),
    "StataS2": _condition(
        "1a466f 8f353b 55752e e47d01 6f8e84 c10534 948dd2 cbc27d a1522c 7c92a8",
        0.94156,
        0.011289,
        11,
    ),
    "Tab10": _condition(
        "4e79a7 f28e2c e15759 76b7b2 59a14f edc949 af7aa1 ff9da7 9c755f bab0ab",
        0.93571,
        0.02218,
        10,
    ),
}

study = Study(
    credit="Tseng and colleagues, Measuring Categorical Perception in Color-Coded Scatterplots, "
    "CHI 2023. Means from the data in chintseng/Categorical-Perception-In-Scatterplots.",
    redrawing="The points are drawn afresh, with the originals' counts, spread and leads. No two "
    "palettes differed for people, so this study can only catch invented differences.",
    conventional=["D3Cat10", "Tab10"],
    ceiling=-0.11,
    experiments=[Experiment("highest-mean", TASK, "accuracy", CONDITIONS)],
)
