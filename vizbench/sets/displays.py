"""Outlier displays as sets of stimuli, with the difficulty that trained networks measured."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Grid
from vizbench.generation.locations import datasets_of, runs_of
from vizbench.sets.data import Extras, Items, Observation, Seat, SetData
from vizbench.sets.roles import OUTLIER, ROLES, UNLIKE, display_lineup
from vizbench.store.dataset import Dataset
from vizbench.store.run import PREDICTIONS, Run, RunManifest
from vizbench.techniques.grid import SHAPES

HELD_OUT = ("validation", "test")
FEATURES = ["lightness", "green to red", "blue to yellow", "ink", "ink height"]


@dataclass(frozen=True)
class Stimulus:
    name: str
    color: str
    shape: str
    features: list[float]


def read_displays(
    sources: Sequence[PathLike], dataset: PathLike | None = None, earlier: SetData | None = None
) -> SetData:
    """The held-out displays of some runs. Runs of one technique, its seeds say, are averaged."""
    if earlier and not earlier.displays:
        raise VizbenchError("The earlier fit is not of outlier displays. Continue it with tables.")
    by_technique = defaultdict(list)
    for run in runs_of(*sources):
        if (task := run.manifest.dataset.task.name) != "outliers":
            raise VizbenchError(f"{run.path} is a run of {task}. Give a run of the task outliers.")
        by_technique[run.manifest.technique].append(run)
    for technique, runs in by_technique.items():
        if len({run.manifest.images_digest for run in runs}) > 1:
            raise VizbenchError(f"The runs of {technique} saw different data. Give those of one.")
    data = earlier or SetData(outcomes=["error", "loss"], roles=list(ROLES), displays=True)
    with datasets_of({name: runs[0] for name, runs in by_technique.items()}, dataset) as datasets:
        for technique, runs in by_technique.items():
            data = _with_technique(data, runs, datasets[technique])
    return data


def _with_technique(data: SetData, runs: Sequence[Run], dataset: Dataset) -> SetData:
    technique, difficulty = runs[0].manifest.technique, _difficulty(runs)
    stimuli: dict[tuple[int, int], Stimulus] = {}
    seats, observations = {}, []
    extras: Extras = defaultdict(dict)
    for split in HELD_OUT:
        rows, pictures = dataset.rows(split), dataset.pngs(technique, split)
        for index, grid in enumerate(dataset.instances(split)):
            assert isinstance(grid, Grid)
            cells = list(zip(grid.colors.tolist(), grid.shapes.tolist(), strict=True))
            for kind in set(cells) - stimuli.keys():
                tile = _tile(pictures[index], cells.index(kind), grid.side)
                stimuli[kind] = _measured(tile, *kind, runs[0].manifest)
            name, outlier = f"{technique} {rows['id'][index]}", cells[rows["label"][index]]
            seats[name] = tuple(
                Seat(stimuli[kind].name, cells.count(kind), OUTLIER if kind == outlier else UNLIKE)
                for kind in set(cells)
            )
            observations.append(Observation((name,), difficulty[rows["id"][index]]))
            extras["technique"][name] = technique
            extras["outlier color"][name] = stimuli[outlier].color
            extras["outlier shape"][name] = stimuli[outlier].shape
            extras["type"][name] = str(rows["type"][index])
            for column in ("n_colors", "n_shapes"):
                extras[column][name] = float(rows[column][index])
    members = Items(
        columns=FEATURES,
        features={stimulus.name: stimulus.features for stimulus in stimuli.values()},
        extras={
            "color": {stimulus.name: stimulus.color for stimulus in stimuli.values()},
            "shape": {stimulus.name: stimulus.shape for stimulus in stimuli.values()},
        },
    )
    sets = {name: display_lineup(own, members) for name, own in seats.items()}
    return data.updated(members=members, sets=sets, set_extras=extras, observations=observations)


def _difficulty(runs: Sequence[Run]) -> dict[str, tuple[float, ...]]:
    """Each display's share of wrong answers and mean loss."""
    scores = defaultdict(list)
    for table in (run.table(PREDICTIONS) for run in runs):
        wrong = table["prediction"] != table["label"]
        for name, *score in zip(table["id"], wrong, table["loss"], strict=True):
            scores[name].append(score)
    return {name: tuple(np.mean(own, 0, float).tolist()) for name, own in scores.items()}


def _tile(png: bytes, cell: int, side: int) -> NDArray:
    picture = np.asarray(Image.open(BytesIO(png)).convert("RGB"))
    size, margin = len(picture) // side, len(picture) % side // 2
    top, left = (margin + size * place for place in divmod(cell, side))
    return picture[top : top + size, left : left + size]


def _measured(tile: NDArray, color: int, shape: int, run: RunManifest) -> Stimulus:
    """Features come from the picture, so they hold for any palette and any technique with cells."""
    ink = (tile != tile[0, 0]).any(2)
    red, green, blue = (int(part) for part in np.median(tile[ink if ink.any() else ~ink], axis=0))
    lab = np.asarray(Image.new("RGB", (1, 1), (red, green, blue)).convert("LAB"))[0, 0]
    height = np.linspace(1, 0, len(ink)) @ ink.sum(1) / max(ink.sum(), 1)
    features = [lab[0] / 2.55, *lab[1:].view(np.int8), ink.mean(), height]
    if run.drawing.reference == "grid":
        color_name, shape_name = f"#{red:02x}{green:02x}{blue:02x}", SHAPES[shape]
    else:
        color_name, shape_name = f"color {color}", f"{run.technique} shape {shape}"
    rounded = [round(float(value), 4) for value in features]
    return Stimulus(f"{shape_name} {color_name}", color_name, shape_name, rounded)
