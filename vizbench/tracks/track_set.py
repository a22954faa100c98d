"""Tracks that share an axis, and the ways to name them."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from vizbench.core.errors import VizbenchError, first_few, unknown
from vizbench.tracks.axis import Axis, joined
from vizbench.tracks.track import Track


class TrackSet:
    """Tracks with distinct ids on one axis. `tracks["walk"]` gives one by its id or its class.

    An `axis` counts even without tracks: a file may list recordings in which nothing happens.
    """

    def __init__(self, tracks: Iterable[Track] = (), axis: Axis | None = None) -> None:
        given = list(tracks)
        self.axis = axis or joined([track.axis for track in given] or [Axis.single(0, 0)])
        by_id: dict[str, Track] = {}
        for track in given:
            free = free_id(track.id, by_id)
            by_id[free] = (track if free == track.id else replace(track, id=free)).on(self.axis)
        self.tracks = list(by_id.values())

    @classmethod
    def merged(cls, parts: Sequence["TrackSet"]) -> "TrackSet":
        tracks = [track for part in parts for track in part]
        return cls(tracks, joined([part.axis for part in parts]))

    @property
    def ids(self) -> list[str]:
        return [track.id for track in self.tracks]

    def __getitem__(self, name: str) -> Track:
        return self.tracks[find_one(name, self.tracks)]

    def __iter__(self) -> Iterator[Track]:
        return iter(self.tracks)

    def __len__(self) -> int:
        return len(self.tracks)

    def __repr__(self) -> str:
        return f"TrackSet({first_few(self.ids, 8)})"


def free_id(wanted: str, taken: Container[str]) -> str:
    ids = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(id for id in ids if id not in taken)


def find(name: str, tracks: Sequence[Track]) -> list[int]:
    """The places of the tracks that a name stands for: an id, a class, or a pattern with %."""
    folded = name.casefold()
    tests = (
        lambda track: track.id == name,
        lambda track: track.id.casefold() == folded,
        lambda track: folded in (track.name.casefold(), track.id.partition("@")[0].casefold()),
        lambda track: "%" in name and _fits(folded, track.id.casefold()),
    )
    for test in tests:
        if places := [place for place, track in enumerate(tracks) if test(track)]:
            return places
    ids = [track.id for track in tracks]
    if "%" in name:
        raise VizbenchError(f"No track fits {name!r}. The tracks are {first_few(ids, 8)}.")
    if re.fullmatch(r"\d+(-\d+)+", name) or ("-" in name and set(name.split("-")) <= set(ids)):
        raise VizbenchError(f"Unknown track {name!r}. To subtract, put spaces around the minus.")
    raise unknown("track", name, {*ids, *(id.partition("@")[0] for id in ids)})


def find_one(name: str, tracks: Sequence[Track]) -> int:
    first, *others = places = find(name, tracks)
    if others:
        ids = [tracks[place].id for place in places]
        raise VizbenchError(f"{name!r} could be {first_few(ids)}. Name one.")
    return first


def _fits(pattern: str, text: str) -> bool:
    """Each % is any text, and so is what follows the pattern: %walk fits slow_walking."""
    first, *parts = pattern.split("%")
    at = len(first)
    for part in parts:
        if (found := text.find(part, at)) < 0:
            return False
        at = found + len(part)
    return text.startswith(first)
