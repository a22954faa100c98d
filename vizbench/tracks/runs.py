"""Runs as tracks: test items, sorted by a parameter, are the axis, and errors are the events."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.metrics import ERRORS
from vizbench.store.dataset import Dataset
from vizbench.store.run import Run, labels_of
from vizbench.store.shards import pngs_of, read_shard
from vizbench.tracks.axis import SECOND, Axis
from vizbench.tracks.blocks import PREDICTION, SCORE, Blocks
from vizbench.tracks.track import DEFAULT_THRESHOLD, Track, as_id, attribute_column
from vizbench.tracks.track_set import TrackSet, free_id

MAX_STEPS = 100
MOST_SEEDS_SHOWN = 10
"""More seeds of one technique and model start hidden, behind a track of their mean."""


def check_same_items(runs: Sequence[Run]) -> None:
    for run in runs:
        if run.manifest.instances_digest != runs[0].manifest.instances_digest:
            raise VizbenchError(
                f"{runs[0].path} and {run.path} were tested on different instances. "
                "Give runs of one dataset."
            )


@dataclass(frozen=True)
class Items:
    """The test items that some runs share."""

    runs: Sequence[Run]
    datasets: Mapping[str, Dataset]
    """By the digest of the pictures that a run saw."""
    by: str | None = None

    @cached_property
    def rows(self) -> dict[str, NDArray]:
        """A run may have been asked only the first items."""
        asked = min(len(run.answers.labels) for run in self.runs)
        rows = next(iter(self.datasets.values())).rows("test")
        return {name: values[:asked] for name, values in rows.items()}

    @cached_property
    def parameter(self) -> str:
        """By default the label if it is a quantity, and else the first parameter that varies."""
        design = self.runs[0].manifest.dataset
        names = [*design.parameters, "label"]
        if self.by is not None and self.by not in names:
            raise unknown("parameter", self.by, names)
        varying = (name for name in names if len(np.unique(self.rows[name])) > 1)
        return self.by or ("label" if design.task.labels.is_quantity else next(varying, "label"))

    @cached_property
    def order(self) -> NDArray:
        return np.argsort(self.rows[self.parameter], kind="stable")

    def _axis_name(self, parameter: str) -> str:
        stored = self.runs[0].manifest
        return f"{stored.dataset.task.name} by {parameter} ({stored.instances_digest[:8]})"

    @cached_property
    def axis(self) -> Axis:
        name = self._axis_name(self.parameter)
        axis = Axis.single(0, len(self.order) * SECOND, name, "items")
        columns = {name: attribute_column(name, v[self.order]) for name, v in self.rows.items()}
        return replace(axis, parameters=columns)

    def sorted_as(self, saved: Sequence[TrackSet]) -> "Items":
        """In the order of a bundle of these runs, unless another was asked for."""
        names = {name for tracks in saved for name in tracks.axis.names}
        found = (name for name in self.rows if self._axis_name(name) in names)
        return replace(self, by=self.by or next(found, None))

    @cached_property
    def _group_ids(self) -> list[str]:
        """For each run, the id that it shares with its other seeds."""
        manifests = [run.manifest for run in self.runs]
        labels = labels_of(stored.model for stored in manifests)
        several = len(labels) > 1
        return [as_id(m.technique + f".{labels[m.model.spec]}" * several) for m in manifests]

    @cached_property
    def ids(self) -> list[str]:
        several_seeds = len({run.manifest.seed for run in self.runs}) > 1
        ids: list[str] = []
        for group, run in zip(self._group_ids, self.runs, strict=True):
            ids.append(free_id(group + f".{run.manifest.seed}" * several_seeds, ids))
        return ids

    def tracks(self, known: Sequence[Track] = ()) -> TrackSet:
        """Those that are not among the `known` ones, which come from a bundle of these runs."""
        groups = defaultdict(list)
        for group, run, id in zip(self._group_ids, self.runs, self.ids, strict=True):
            groups[group].append(self._errors(run, id))
        tracks = []
        for group, seeds in groups.items():
            if len(seeds) > MOST_SEEDS_SHOWN:
                hidden = [replace(t, details={**t.details, "hidden": True}) for t in seeds]
                tracks += [self._mean(seeds, group), *hidden]
            else:
                tracks += seeds
        saved = {_identity(track) for track in known}
        unsaved = [track for track in [*tracks, self._steps()] if _identity(track) not in saved]
        return TrackSet(unsaved, self.axis)

    def _mean(self, seeds: Sequence[Track], id: str) -> Track:
        first = seeds[0]
        scores = np.mean([track.blocks.attributes[SCORE] for track in seeds], 0)
        blocks = replace(first.blocks, attributes={**self.axis.parameters, SCORE: scores})
        details = {name: first.details[name] for name in ("technique", "model")}
        details["score"] = f"{first.details['score']}, averaged over {len(seeds)} seeds"
        return replace(first, blocks=blocks, id=id, details=details)

    def _errors(self, run: Run, id: str) -> Track:
        stored, labels = run.manifest, run.manifest.dataset.task.labels
        predictions, metric = run.answers.predictions[self.order], stored.metric
        # For quantities the score is the distance, so that the threshold says what a miss is.
        measure = "mae" if metric in ERRORS else metric
        scores = run.answers.item_errors(measure)[self.order]
        cutoff = DEFAULT_THRESHOLD
        if labels.kind == "real" and measure == "mae":
            cutoff = float(labels.values[1]) - float(labels.values[0])
        starts = np.arange(len(scores), dtype=np.int64) * SECOND
        said = attribute_column(PREDICTION, predictions)
        said[~run.answers.given[self.order]] = "" if said.dtype == object else np.nan
        attributes = {**self.axis.parameters, PREDICTION: said}
        details = {
            "technique": stored.drawing.spec,
            "model": stored.model.spec,
            "seed": stored.seed,
            "score": "absolute error" if measure == "mae" else "1 for a wrong answer",
            "parameters": stored.recipe.model_dump(exclude_none=True) if stored.recipe else {},
            "metrics": stored.metrics,
        }
        blocks = Blocks(starts, starts + SECOND, attributes | {SCORE: scores})
        return Track(self.axis, blocks, id, stored.technique, "classifier", cutoff, details)

    def _steps(self) -> Track:
        """A protocol track with a step for each value of the parameter, or each range of them."""
        values = self.rows[self.parameter][self.order]
        _, firsts = np.unique(values, return_index=True)
        firsts = firsts[:: 1 if len(firsts) <= MAX_STEPS else -(-len(firsts) // 10)]
        stops = np.append(firsts[1:], len(values))
        names = [
            " – ".join(dict.fromkeys(f"{v:.3g}" if isinstance(v, float) else str(v) for v in pair))
            for pair in zip(values[firsts].tolist(), values[stops - 1].tolist(), strict=True)
        ]
        blocks = Blocks(firsts * SECOND, stops * SECOND, {"label": np.array(names, object)})
        return Track(self.axis, blocks, as_id(self.parameter), self.parameter, "protocol")

    def _row(self, item: int) -> int:
        if not 0 <= item < len(self.order):
            raise VizbenchError(
                f"There is no item {item}; they run from 0 to {len(self.order) - 1}."
            )
        return int(self.order[item])

    def describe(self, item: int) -> dict[str, Any]:
        """An item's parameters, and for each picture of it, the answers of the runs that saw it."""
        row = self._row(item)
        pictures: dict[str, dict[str, Any]] = {}
        for number, (run, id) in enumerate(zip(self.runs, self.ids, strict=True)):
            new = {"technique": run.manifest.technique, "run": number, "answers": {}}
            picture = pictures.setdefault(run.manifest.images_digest, new)
            said = run.answers.predictions[row].item()
            picture["answers"][id] = said if run.answers.given[row] else None
        facts = {name: values[row].item() for name, values in self.rows.items()}
        return {"facts": facts, "pictures": list(pictures.values())}

    def picture(self, item: int, run: int) -> bytes:
        if not 0 <= run < len(self.runs):
            raise VizbenchError(f"There is no run {run}.")
        row, stored = self._row(item), self.runs[run].manifest
        for shard, path in self.datasets[stored.images_digest].shards(stored.technique, "test"):
            if row < shard.rows:
                return pngs_of(read_shard(path, ["image"]))[row].as_py()
            row -= shard.rows
        raise VizbenchError(f"The dataset has lost item {item}. Generate it again.")


def _identity(track: Track) -> tuple[object, ...]:
    """What stays the same when a run's track is renamed, recoloured or thresholded."""
    origin = (str(track.details.get(name)) for name in ("technique", "model", "seed"))
    return track.kind, track.name, track.digest, *origin
