"""Sensor tables and videos, tied to the recordings that they belong to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.execution.progress import note
from vizbench.files.tables import read_roles
from vizbench.tracks.axis import SECOND, Axis
from vizbench.tracks.columns import ROLES, values_of
from vizbench.tracks.edges import Ticks
from vizbench.tracks.times import read_times

MAX_CHANNELS, MAX_POINTS = 32, 600
DROPOUT_STEPS = 4
"""A pause of more than this many of a channel's usual steps is a dropout."""
PLAYABLE = (
    ".mp4",
    ".m4v",
    ".mov",
    ".webm",
    ".mkv",
    ".ogv",
    ".ogg",
    ".wav",
    ".mp3",
    ".m4a",
    ".flac",
)


@dataclass(frozen=True)
class Sensor:
    name: str
    positions: Ticks
    channels: dict[str, NDArray[np.float64]]

    @cached_property
    def _resumptions(self) -> dict[str, Ticks]:
        """For each channel, the first sample after each dropout."""
        found = {}
        for name, values in self.channels.items():
            sampled = np.unique(self.positions[np.isfinite(values)])
            steps = np.diff(sampled)
            found[name] = sampled[1:][steps > DROPOUT_STEPS * np.median(steps if len(steps) else 0)]
        return found

    def excerpt(self, start: int, end: int) -> dict[str, Any]:
        """The samples in a selection. Past `MAX_POINTS`, the lowest and highest of each stretch.

        `breaks` are the points that no line may lead to, since a dropout comes before them.
        """
        first, stop = np.searchsorted(self.positions, [start, end + 1])
        inside = self.positions[first:stop]
        stretches = np.arange(len(inside))
        if len(inside) > MAX_POINTS:
            bounds = np.linspace(start, end, MAX_POINTS, endpoint=False).astype(np.int64)
            stretches = np.unique(np.minimum(np.searchsorted(inside, bounds), len(inside) - 1))
        channels = {
            name: [f.reduceat(values[first:stop], stretches).tolist() for f in (np.fmin, np.fmax)]
            for name, values in self.channels.items()
        }
        firsts = inside[stretches]
        breaks = {
            name: np.unique(np.searchsorted(firsts, ticks[ticks <= end], "right") - 1).tolist()
            for name, ticks in self._resumptions.items()
        }
        return {
            "name": self.name,
            "samples": len(inside),
            "times": (firsts / SECOND).tolist(),
            "channels": channels,
            "breaks": breaks,
        }


def read_sensor(path: PathLike, axis: Axis) -> Sensor:
    """A table with a time, a column of numbers per channel, and optionally the recording."""
    roles = {"time": [*ROLES["time"], *ROLES["start"]], "recording": ROLES["recording"]}
    table = read_roles(path, roles, ["time"])
    if "time" not in table.columns:
        raise VizbenchError(f"{table.name} needs a header with the column time, then its channels.")
    (times,), clock = read_times(table, ["time"])
    if clock != axis.clock:
        raise VizbenchError(f"{table.name} counts {clock} and the tracks {axis.clock}. Use one.")
    if "recording" in table.columns and axis.names != ("",):
        places = axis.numbers_of(table.columns["recording"])
    else:
        places = np.full(len(times), _recording_of(Path(path), axis))
    inside = (places >= 0) & (times >= axis.starts[places]) & (times <= axis.ends[places])
    if not inside.any():
        raise VizbenchError(f"No sample in {table.name} falls within the tracks' recordings.")
    positions = (times + axis.shifts[places])[inside]
    order = np.argsort(positions, kind="stable")
    columns = {table.titles[c]: values_of(table, c) for c in table.columns if c not in roles}
    channels = {name: v[inside][order] for name, v in columns.items() if v.dtype != object}
    if not 0 < len(channels) <= MAX_CHANNELS:
        raise VizbenchError(
            f"{table.name} has {len(channels)} columns of numbers beside its time. "
            f"Give from 1 to {MAX_CHANNELS}."
        )
    if texts := [name for name in columns if name not in channels]:
        note(
            f"{table.name}: columns that hold more than numbers are not shown: {first_few(texts)}."
        )
    return Sensor(table.name, positions[order], channels)


def match_videos(paths: Sequence[PathLike], axis: Axis) -> dict[int, Path]:
    """Each video by the place of its recording."""
    videos: dict[int, Path] = {}
    for path in map(Path, paths):
        if not path.is_file():
            raise VizbenchError(f"There is no file {path}.")
        if path.suffix.lower() not in PLAYABLE:
            raise VizbenchError(f"Browsers cannot play {path.name}. Convert it to MP4 or WebM.")
        place = _recording_of(path, axis)
        if videos.setdefault(place, path.resolve()) != path.resolve():
            raise VizbenchError(
                f"{videos[place].name} and {path.name} are of one recording. Give one."
            )
    return videos


def _recording_of(path: Path, axis: Axis) -> int:
    if len(axis.names) == 1:
        return 0
    # Windows paths know both kinds of slash.
    spellings = [(name, PureWindowsPath(name).stem) for name in axis.names]
    places = [
        place for place, names in enumerate(spellings) if normalize("NFC", path.stem) in names
    ]
    if len(places) != 1:
        raise VizbenchError(
            f"Name {path.name} after one recording, such as "
            f"{first_few([s for _, s in spellings], 3)}."
        )
    return places[0]
