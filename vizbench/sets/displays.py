"""Outlier displays as sets of stimuli, with the difficulty that an observer measured."""

from base64 import b64encode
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
from vizbench.sets.data import Extras, Items, Observation, Pictures, Seat, SetData
from vizbench.sets.pictures import packed_cells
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
    tile: str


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
    lossless = [run for runs in by_technique.values() for run in runs if "loss" not in run.test]
    outcomes = ["error"] if lossless else ["error", "loss"]
    data = earlier or SetData(outcomes=outcomes, roles=list(ROLES), displays=True)
    if lossless and "loss" in data.outcomes:
        raise VizbenchError(
            f"The earlier fit has the outcome loss, which {lossless[0].path} does not record. "
            "Fit all the runs anew, without --start."
        )
    with datasets_of({name: runs[0] for name, runs in by_technique.items()}, dataset) as datasets:
        for technique, runs in by_technique.items():
            data = _with_technique(data, runs, datasets[technique])
    return data


def _with_technique(data: SetData, runs: Sequence[Run], dataset: Dataset) -> SetData:
    technique, difficulty = runs[0].manifest.technique, _difficulty(runs, data.outcomes)
    stimuli: dict[tuple[int, int], Stimulus] = {}
    seats, arrangements, observations = {}, {}, []
    extras: Extras = defaultdict(dict)
    for split in HELD_OUT:
        rows = dataset.rows(split)
        if difficulty.keys().isdisjoint(rows["id"]):
            continue
        pictures = dataset.pngs(technique, split)
        for index, grid in enumerate(dataset.instances(split)):
            if rows["id"][index] not in difficulty:
                continue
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
            arrangements[name] = [stimuli[kind].name for kind in cells]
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
    looks = Pictures(
        tiles={stimulus.name: stimulus.tile for stimulus in stimuli.values()},
        cells={name: packed_cells(sets[name], own) for name, own in arrangements.items()},
    )
    return data.updated(
        members=members, sets=sets, set_extras=extras, observations=observations, pictures=looks
    )


def _difficulty(runs: Sequence[Run], outcomes: Sequence[str]) -> dict[str, tuple[float, ...]]:
    """Each display's share of answers that are wrong or missing, and perhaps its mean loss."""
    scores = defaultdict(list)
    for table in (run.table(PREDICTIONS) for run in runs):
        columns = table | {"error": table["prediction"] != table["label"]}
        for name, *score in zip(table["id"], *(columns[o] for o in outcomes), strict=True):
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
    encoded = BytesIO()
    Image.fromarray(tile).save(encoded, "PNG")
    picture = b64encode(encoded.getvalue()).decode()
    return Stimulus(f"{shape_name} {color_name}", color_name, shape_name, rounded, picture)
