"""Search by colour, by a conjunction, and for a 2 among 5s."""

from typing import Any

import numpy as np

from vizbench.core.instances import Record
from vizbench.core.pixels import Pixels
from vizbench.core.streams import below, bits_from, chosen, uniforms
from vizbench.core.task import Task
from vizbench.core.technique import technique
from vizbench.experiments.studies import Condition, Experiment, Study
from vizbench.techniques.raster import Raster

SIDE, CELLS, SET_SIZES = 256, 5, (3, 6, 12, 18)
RED, GREEN = (220, 0, 0), (0, 160, 0)
UPRIGHT = np.array([(-4, -14), (4, -14), (4, 14), (-4, 14)])
TWO = np.array([(-8, -14), (8, -14), (8, 0), (-8, 0), (-8, 14), (8, 14)])


def _sample(rng: np.random.Generator, label: str) -> dict[str, Any]:
    """Kind 0 is the target, and 1 and 2 are the distractors."""
    bits = bits_from(rng)
    count = SET_SIZES[below(bits, len(SET_SIZES))]
    cells = np.column_stack(np.divmod(chosen(bits, CELLS**2, count), CELLS))
    places = (cells + uniforms(bits, 2 * count, 0.35, 0.65).reshape(-1, 2)) * SIDE / CELLS
    kinds = 1 + (np.arange(count) + below(bits, 2)) % 2
    kinds[0] *= label == "no"
    return {"x": places[:, 0], "y": places[:, 1], "kinds": kinds}


def _placed(display: Record, shapes: list[np.ndarray]) -> np.ndarray:
    return np.column_stack([display.x, display.y])[:, None] + np.array(shapes)[display.kinds]


@technique(legend="The image shows bars. The target is a red one.")
def colour(display: Record) -> Pixels:
    raster = Raster(SIDE, SIDE)
    raster.polygons(_placed(display, [UPRIGHT] * 3), np.array([RED, GREEN, GREEN])[display.kinds])
    return raster.pixels


@technique(legend="The image shows bars. The target is a red, upright one.")
def conjunction(display: Record) -> Pixels:
    raster, shapes = Raster(SIDE, SIDE), [UPRIGHT, UPRIGHT, UPRIGHT[:, ::-1]]
    raster.polygons(_placed(display, shapes), np.array([RED, GREEN, RED])[display.kinds])
    return raster.pixels


@technique(legend="The image shows digits. The target is a 2.")
def digits(display: Record) -> Pixels:
    raster, five = Raster(SIDE, SIDE), TWO * (-1, 1)
    raster.lines(_placed(display, [TWO, five, five]), 0, 3)
    return raster.pixels


TASK = Task(
    name="search",
    question="Is the target present?",
    labels=("yes", "no"),
    sample=_sample,
    answer=lambda display: "yes" if 0 in display["kinds"] else "no",
    pixels=SIDE,
    size=2000,
)

study = Study(
    credit="Wolfe, Palmer and Horowitz, Reaction time distributions constrain models of visual "
    "search, Vision Research 2010. Means from the data in yxlin/HBM-Approach-Visual-Search.",
    redrawing="Sizes and colours are guessed. The observer's error rate over all displays stands "
    "in for people's time, in milliseconds, to a right answer.",
    conventional=["colour"],
    ceiling=0.99,
    experiments=[
        Experiment(
            "target-present",
            TASK,
            "time",
            {
                "colour": Condition(colour, 405.78, 21.355, 9),
                "conjunction": Condition(conjunction, 574.07, 28.541, 10),
                "2-among-5": Condition(digits, 985.27, 59.195, 9),
            },
        ),
        Experiment(
            "target-absent",
            TASK,
            "time",
            {
                "colour": Condition(colour, 429.28, 21.502, 9),
                "conjunction": Condition(conjunction, 737.52, 55.001, 10),
                "2-among-5": Condition(digits, 1515.6, 115.69, 9),
            },
        ),
    ],
)
