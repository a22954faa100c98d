"""A workspace's rows, and how their looks and derivations survive in a bundle."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from pydantic import BaseModel, ValidationError

from vizbench.core.errors import VizbenchError
from vizbench.tracks.expressions import Step, bind
from vizbench.tracks.syntax import parse_command
from vizbench.tracks.track import Kind, Track

COLOR = re.compile(r"#[0-9a-fA-F]{6}")
DERIVATION = "derivation"


class SavedDerivation(BaseModel):
    command: str
    inputs: dict[str, list[tuple[str, str]]]
    """For each name in the command, the id and digest of each track that it stood for."""
    threshold: float | None


@dataclass(frozen=True)
class Derivation:
    command: str
    inputs: dict[str, Sequence["Row"]]
    step: Step

    @classmethod
    def of(cls, command: str, resolve: Callable[[str], Sequence["Row"]]) -> Self:
        call, inputs = parse_command(command), dict[str, Sequence[Row]]()
        if isinstance(call, str):
            raise VizbenchError(f"{command} is a name, and derives nothing.")
        return cls(command, inputs, bind(call, lambda name: inputs.setdefault(name, resolve(name))))

    def track(self, id: str) -> Track:
        track = self.step.track
        kind: Kind = "metric" if track.filling is not None else "derived"
        return replace(track, id=id, name=str(self.step), kind=kind, details={})


@dataclass(eq=False)
class Row:
    key: int
    """Stays the same through renaming and reordering."""
    track: Track
    visible: bool = True
    color: str | None = None
    derivation: Derivation | None = None
    own_threshold: float | None = None
    """Of a derived track that was given one. It then no longer takes its input's."""
    revision: int = 0
    """Rises whenever the track's events change."""

    @property
    def inputs(self) -> list["Row"]:
        named = self.derivation.inputs.values() if self.derivation else ()
        return [row for rows in named for row in rows]

    @property
    def frozen(self) -> bool:
        """Whether it was derived from tracks that it cannot follow."""
        return self.track.kind in ("derived", "metric") and not self.derivation

    def ancestors(self) -> set["Row"]:
        """All the rows that it depends on."""
        found: set[Row] = set()
        waiting = self.inputs
        while waiting:
            if (row := waiting.pop()) not in found:
                found.add(row)
                waiting += row.inputs
        return found

    def recompute(self) -> None:
        assert self.derivation
        track = self.derivation.track(self.track.id)
        self.track = track if self.own_threshold is None else track.threshold(self.own_threshold)
        self.revision += 1

    def saved(self) -> Track:
        """The track, with all that `restored_rows` needs in its details."""
        state: dict[str, object] = {"color": self.color, "hidden": not self.visible or None}
        if self.derivation:
            inputs = {
                name: [(row.track.id, row.track.digest) for row in rows]
                for name, rows in self.derivation.inputs.items()
            }
            state[DERIVATION] = SavedDerivation(
                command=self.derivation.command, inputs=inputs, threshold=self.own_threshold
            ).model_dump()
        details = {k: v for k, v in {**self.track.details, **state}.items() if v is not None}
        return replace(self.track, details=details)


def restored_rows(tracks: Iterable[Track]) -> list[Row]:
    """A row for each track. A saved derived one follows its inputs again, if they are all here."""
    rows = [
        Row(key, track, not track.details.get("hidden"), _saved_color(track))
        for key, track in enumerate(tracks)
    ]
    waiting: dict[Row, tuple[Derivation, float | None]] = {}
    for row in (row for row in rows if DERIVATION in row.track.details):
        with suppress(ValidationError, VizbenchError):
            saved = SavedDerivation.model_validate(row.track.details[DERIVATION])
            waiting[row] = _bound(saved, [own for own in rows if own is not row]), saved.threshold
    while ready := [row for row, (own, _) in waiting.items() if not _awaits(own, waiting)]:
        for row in ready:
            row.derivation, row.own_threshold = waiting.pop(row)
            try:
                row.recompute()
            except VizbenchError:
                row.derivation = row.own_threshold = None
    return rows


def _awaits(derivation: Derivation, waiting: Container[Row]) -> bool:
    return any(row in waiting for rows in derivation.inputs.values() for row in rows)


def _bound(saved: SavedDerivation, rows: Sequence[Row]) -> Derivation:
    def same_track(id: str, digest: str) -> Row:
        # Beside another file's track of that id, it may have got a number at the end.
        for pattern in (re.escape(id), re.escape(id) + r"_\d+"):
            for row in rows:
                if re.fullmatch(pattern, row.track.id) and row.track.digest == digest:
                    return row
        raise VizbenchError(f"{id} is not here.")

    def resolve(name: str) -> list[Row]:
        if not saved.inputs.get(name):
            raise VizbenchError(f"{name} was not saved.")
        return [same_track(id, digest) for id, digest in saved.inputs[name]]

    return Derivation.of(saved.command, resolve)


def _saved_color(track: Track) -> str | None:
    color = str(track.details.get("color"))
    return color if COLOR.fullmatch(color) else None
