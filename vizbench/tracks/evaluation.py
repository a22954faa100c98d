"""`tracks eval`: one file of predictions against one of labels, class by class."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.execution.progress import note
from vizbench.files.tables import Named
from vizbench.tracks.axis import SECOND, UNNAMED, Axis
from vizbench.tracks.blocks import Blocks
from vizbench.tracks.columns import check_columns
from vizbench.tracks.metrics import By, Metrics, Tally, pooled_roc, tally
from vizbench.tracks.reading import UNLABELLED, Reading
from vizbench.tracks.sources import common_axis, read_source, with_threshold
from vizbench.tracks.track import Track
from vizbench.tracks.track_set import TrackSet

HOUR = 3600 * SECOND
TIME_ZONE_STEP = HOUR // 4


@dataclass(frozen=True)
class Evaluation:
    by: By
    recordings: int
    metrics: Metrics
    """Over all classes together. None stands for 0 out of 0."""
    classes: dict[str, Metrics]
    counts: Tally

    @property
    def class_average(self) -> Metrics:
        known = {
            name: [value for row in self.classes.values() if (value := row.get(name)) is not None]
            for name in self.metrics
        }
        return {name: fmean(values) if values else None for name, values in known.items()}

    def as_dict(self) -> dict[str, Any]:
        is_named = isinstance(self.by, str)
        return {
            "metrics": self.metrics,
            "by": self.by if is_named else "segment",
            "segment": None if is_named else self.by,
            "recordings": self.recordings,
            "counts": vars(self.counts),
            "class_average": self.class_average,
            "classes": self.classes,
        }


def evaluate(
    *,
    reference: PathLike,
    predicted: PathLike,
    segment: float | None = None,
    events: bool = False,
    threshold: float | None = None,
    durations: PathLike | float | None = None,
    window: float | None = None,
    gap: float = 0.0,
    columns: Named | None = None,
) -> Evaluation:
    """Score by duration, or by `segment`s of so many seconds, or by `events`.

    Classes are paired by name. Without `durations`, a recording ends with its last event.
    `columns` gives the titles of columns that go by other names: `{"label": "Call"}`.

    >>> evaluate(reference="labels.csv", predicted="model.csv", segment=1).metrics["f1"]
    """
    if events and segment is not None:
        raise VizbenchError("Count by --segment or by --events, not both.")
    by: By = "event" if events else "duration" if segment is None else segment
    check_columns([reference, predicted], columns)
    truth = read_source(reference, "label", Reading(window, columns=columns, scoring=True))
    said = read_source(predicted, "classifier", Reading(window, gap, columns=columns, scoring=True))
    files = Path(reference).name, Path(predicted).name
    true_recordings, said_recordings = (set(t.axis.names) - {UNNAMED} for t in (truth, said))
    _check_they_meet("recording", files, true_recordings, said_recordings)
    axis = common_axis([truth, said], durations)
    if not axis.extent:
        raise VizbenchError(f"Neither {reference} nor {predicted} has an event to score.")
    said = said if threshold is None else with_threshold(said, threshold)
    true_classes = _by_class(truth, axis, files[0])
    said_classes = _by_class(said, axis, files[1])
    if len(true_classes) == len(said_classes) == 1 and UNLABELLED in {*true_classes, *said_classes}:
        name = next(iter({*true_classes, *said_classes} - {UNLABELLED}), UNLABELLED)
        true_classes = {name: true_classes.popitem()[1]}
        said_classes = {name: said_classes.popitem()[1]}
    _check_they_meet("label", files, set(true_classes), set(said_classes))
    _mention_strangers("classes", set(said_classes) - set(true_classes))
    if durations is None and len(axis.names) > 1:
        _mention_strangers("recordings", said_recordings - true_recordings)
    if len(truth) and len(said) and axis.clock == "timestamps":
        _check_times_meet(files, truth.axis, said.axis)

    nothing = Track(axis, Blocks.of_edges(np.empty(0, np.int64)))
    pairs = {
        name: (said_classes.get(name, nothing), true_classes.get(name, nothing))
        for name in sorted({*true_classes, *said_classes})
    }
    tallies = {name: tally(*pair, by) for name, pair in pairs.items()}
    total = sum(tallies.values(), Tally())
    metrics, classes = total.metrics, {name: counted.metrics for name, counted in tallies.items()}
    if by != "event" and any(track.scored for track in said_classes.values()):
        metrics["auc"] = _auc(list(pairs.values()), by)
        for name, pair in pairs.items():
            classes[name]["auc"] = _auc([pair], by)
    return Evaluation(by, len(axis.names), metrics, classes, total)


def _auc(pairs: list[tuple[Track, Track]], by: By) -> float | None:
    curve = pooled_roc(pairs, by)
    return curve.auc if curve else None


def _by_class(tracks: TrackSet, axis: Axis, file: str) -> dict[str, Track]:
    groups = defaultdict(list)
    for track in tracks:
        if track.kind in ("classifier", "label") or len(tracks) == 1:
            groups[track.name].append(track.on(axis))
    for name, group in groups.items():
        if len(group) > 1:
            raise VizbenchError(
                f"{file} has several tracks of the class {name!r}: "
                f"{first_few([t.id for t in group])}. "
                "Keep one in the file, or compare them with `vizbench tracks serve`."
            )
    return {name: group[0] for name, group in groups.items()}


def _check_they_meet(role: str, files: tuple[str, str], true: set[str], said: set[str]) -> None:
    if true and said and not true & said:
        raise VizbenchError(
            f"The files share no {role}: {files[0]} has {first_few(sorted(true), 3)}, and "
            f"{files[1]} has {first_few(sorted(said), 3)}. Spell them alike, or name the right "
            f"columns with --column {role}=TITLE."
        )


def _check_times_meet(files: tuple[str, str], true: Axis, said: Axis) -> None:
    """Events that miss each other by longer than all of them last are on different clocks."""
    apart = max(true.starts.min() - said.ends.max(), said.starts.min() - true.ends.max())
    if apart > max(true.extent, said.extent, TIME_ZONE_STEP):
        raise VizbenchError(
            f"The events of {files[0]} and of {files[1]} are {apart / HOUR:,.1f} hours apart. "
            "Give both files the same dates and time zone."
        )


def _mention_strangers(kind: str, names: set[str]) -> None:
    if names:
        note(
            f"The reference lacks these {kind}, so their events are false: "
            f"{first_few(sorted(names))}."
        )
