"""One gzipped JSON file that holds tracks, and none of the data that they came from."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from isal import igzip, isal_zlib
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_fault, newer_format
from vizbench.files.writing import write_bytes
from vizbench.tracks.axis import MAX_SECONDS, SECOND, Axis, Clock
from vizbench.tracks.blocks import PREDICTION, SCORE, Blocks
from vizbench.tracks.edges import cover
from vizbench.tracks.track import Kind, Track
from vizbench.tracks.track_set import TrackSet

FORMAT, VERSION, SUFFIX = "vizbench-tracks", 1, ".json.gz"
MAX_BYTES, MAX_ITEMS = 400 * 2**20, 10_000_000
Tick = Annotated[int, Field(ge=-MAX_SECONDS * SECOND, le=MAX_SECONDS * SECOND)]
Span = Annotated[int, Field(ge=0, le=MAX_SECONDS * SECOND)]


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Intervals(_Stored):
    """Each start as a step from the one before. Small numbers that repeat compress well."""

    unit: Annotated[Span, Field(gt=0)]
    """Nanoseconds in one of the numbers below."""
    steps: list[Span]
    lengths: list[Span]

    @classmethod
    def of(cls, blocks: Blocks) -> Self:
        numbers = np.stack([np.diff(blocks.starts, prepend=0), blocks.ends - blocks.starts])
        unit = int(np.gcd.reduce(numbers, axis=None)) or 1
        steps, lengths = (numbers // unit).tolist()
        return cls.model_construct(unit=unit, steps=steps, lengths=lengths)

    def blocks(self, axis: Axis) -> Blocks:
        steps, lengths = np.array([self.steps, self.lengths], np.int64)
        furthest = (np.cumsum(steps, dtype=float) + lengths).max(initial=0) * self.unit
        if furthest > 1.001 * axis.extent:  # in floats first, which cannot wrap round
            raise ValueError("a block lies beyond the last recording")
        starts = np.cumsum(steps) * self.unit
        ends = starts + lengths * self.unit
        limits = (axis.offsets + axis.lengths)[axis.recording_at(starts)]
        if np.any((ends <= starts) | (ends > limits)):
            raise ValueError("a block is empty or leaves its recording")
        return Blocks(starts, ends)


class _Track(_Stored):
    id: str
    name: str
    kind: Kind
    threshold: float
    details: dict[str, Any]
    blocks: _Intervals
    numbers: dict[str, list[float | None]]
    texts: dict[str, list[str]]
    filling: _Intervals | None
    value: float | None

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        columns: list[list] = [self.blocks.lengths, *self.numbers.values(), *self.texts.values()]
        if any(len(column) != len(self.blocks.steps) for column in columns):
            raise ValueError("its columns differ in length")
        if SCORE in self.texts or None in self.numbers.get(SCORE, []):
            raise ValueError("a score is not a number")
        return self

    @classmethod
    def of(cls, track: Track) -> Self:
        columns = track.blocks.attributes.items()
        return cls.model_construct(
            id=track.id,
            name=track.name,
            kind=track.kind,
            threshold=track.cutoff,
            details=dict(track.details),
            blocks=_Intervals.of(track.blocks),
            numbers={name: v.tolist() for name, v in columns if v.dtype != object},
            texts={name: v.tolist() for name, v in columns if v.dtype == object},
            filling=None if track.filling is None else _Intervals.of(track.fillings.blocks),
            value=track.value,
        )

    def track(self, axis: Axis) -> Track:
        bare, filled = self.blocks.blocks(axis), self.filling.blocks(axis) if self.filling else None
        attributes = {name: np.array(v, np.float64) for name, v in self.numbers.items()}
        attributes |= {name: np.array(v, object) for name, v in self.texts.items()}
        blocks = Blocks(bare.starts, bare.ends, attributes)
        filling = None if filled is None else cover(filled.starts, filled.ends)
        about = (self.id, self.name, self.kind, self.threshold, self.details)
        return Track(axis, blocks, *about, filling, self.value)


class _Bundle(_Stored):
    format: str
    format_version: int
    clock: Clock
    recordings: dict[str, tuple[Tick, Tick]]
    """First and last nanosecond, each on its own clock."""
    tracks: list[_Track]

    def track_set(self) -> TrackSet:
        starts, ends = np.array(list(self.recordings.values()), np.int64).reshape(-1, 2).T
        if np.any(ends < starts) or list(self.recordings) != sorted(self.recordings):
            raise ValueError("recordings are out of order, or end before they start")
        axis = Axis(tuple(self.recordings), starts, ends, self.clock)
        tracks = [stored.track(axis) for stored in self.tracks]
        return _over_items(tracks, axis) if self.clock == "items" else TrackSet(tracks, axis)


def _over_items(tracks: list[Track], axis: Axis) -> TrackSet:
    """A run's track has all the items' parameters, which the axis takes from it."""
    if axis.extent > MAX_ITEMS * SECOND:
        raise ValueError(f"it has over {MAX_ITEMS:,} test items")
    runs = [t for t in tracks if t.kind == "classifier" and len(t.blocks) * SECOND == axis.extent]
    columns = runs[0].blocks.attributes.items() if runs else ()
    axis = replace(axis, parameters={n: v for n, v in columns if n not in (SCORE, PREDICTION)})
    # Derived tracks used to be saved as bare stretches of items.
    itemised = [
        replace(track, blocks=Blocks.covering(track.edges, axis))
        if track.kind in ("derived", "metric") and not track.blocks.attributes
        else track
        for track in tracks
    ]
    return TrackSet(itemised, axis)


def is_bundle(path: Path) -> bool:
    """By its content, since browsers and mail rename files."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def bundle_bytes(tracks: TrackSet) -> bytes:
    axis = tracks.axis
    spans = zip(axis.starts.tolist(), axis.ends.tolist(), strict=True)
    text = _Bundle.model_construct(
        format=FORMAT,
        format_version=VERSION,
        clock=axis.clock,
        recordings=dict(zip(axis.names, spans, strict=True)),
        tracks=[_Track.of(track) for track in tracks],
    ).model_dump_json()
    if len(data := text.encode()) > MAX_BYTES:
        raise VizbenchError(
            f"A bundle holds at most {MAX_BYTES >> 20} MB of JSON. "
            "Save fewer tracks, or merge similar scores with --score-step."
        )
    return igzip.compress(data, mtime=0)


def check_writable(path: Path, overwrite: bool) -> None:
    if path.exists() and not (overwrite and is_bundle(path)):
        fix = "Choose another name" + ", or pass --overwrite" * is_bundle(path)
        raise VizbenchError(f"{path} exists. {fix}.")


def save(tracks: Iterable[Track], path: PathLike, *, overwrite: bool = False) -> None:
    """Write tracks as a bundle, which `open_tracks` and `vizbench tracks serve` read."""
    check_writable(Path(path), overwrite)
    write_bytes(
        Path(path), bundle_bytes(tracks if isinstance(tracks, TrackSet) else TrackSet(tracks))
    )


def read_bundle(path: Path) -> TrackSet:
    try:
        with igzip.open(path) as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, isal_zlib.error):  # type: ignore[misc]  # isal's stubs
        raise VizbenchError(f"{path} is damaged or cut short. Copy it again.") from None
    if len(data) > MAX_BYTES:
        raise VizbenchError(f"{path} unpacks to more than the limit of {MAX_BYTES >> 20} MB.")
    try:
        stored = _Bundle.model_validate_json(data)
        _check_format(path, {"format": stored.format, "format_version": stored.format_version})
        return stored.track_set()
    except ValidationError as error:
        _check_format(path, _any_json(data))
        cause = first_fault(error.errors())
    except ValueError as error:
        cause = str(error)
    raise VizbenchError(f"{path} is damaged ({cause}). Save it again.")


def _any_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def _check_format(path: Path, stored: Any) -> None:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise VizbenchError(f"{path} is not a bundle of tracks. If it is a table, unpack it first.")
    found = stored.get("format_version")
    if isinstance(found, int) and found > VERSION:
        raise newer_format(path, "bundle", found, VERSION)
