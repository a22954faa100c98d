"""What a set model is fitted on: members, line-ups, conditions and outcomes, all by name."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel

from vizbench.core.errors import VizbenchError

Input = Literal["set", "opponent", "condition"]
INPUTS: tuple[Input, ...] = ("set", "opponent", "condition")
Extras = dict[str, dict[str, float | str]]
"""Values that only colour a map, by column and then by name."""

MAX_MEMBERS = 100_000
MAX_SETS_TIMES_ROLES = 200_000
MAX_OBSERVATIONS = 200_000
MAX_SEATS = 3_000_000
MAX_DENSITY_CELLS = 30_000_000
MAX_FEATURES = 500
MAX_OUTCOMES = 50
MAX_ROLES = 12
WELL_OBSERVED = 5
"""With this many outcomes, an item's own effect can be told from noise."""


class Seat(NamedTuple):
    member: str
    weight: float = 1.0
    role: str = ""


Lineup = tuple[Seat, ...]


def lineup_of(seats: Iterable[Seat]) -> Lineup:
    """Seats in one fixed order, so that not even rounding depends on the order given."""
    return tuple(sorted(seat for seat in seats if seat.weight > 0))


def seats_by_weight(lineup: Lineup) -> list[dict[str, Any]]:
    return [seat._asdict() for seat in sorted(lineup, key=lambda seat: (-seat.weight, seat))]


class Observation(NamedTuple):
    names: tuple[str, ...]
    """A name for each of the structure's inputs."""
    values: tuple[float, ...]


class Items(BaseModel):
    """Members or conditions. Conditions may have no features at all."""

    columns: list[str] = []
    features: dict[str, list[float]] = {}
    extras: Extras = {}

    def updated(self, newer: "Items") -> "Items":
        return Items(
            columns=self.columns or newer.columns,
            features=dict(sorted((self.features | newer.features).items())),
            extras=merged(self.extras, newer.extras),
        )


def merged(older: Extras, newer: Extras) -> Extras:
    return {column: older.get(column, {}) | newer.get(column, {}) for column in older | newer}


class Pictures(BaseModel):
    """What outlier displays look like."""

    tiles: dict[str, str] = {}
    """Each stimulus's cell, as a PNG in base64."""
    cells: dict[str, str] = {}
    """For each display and cell, in hexadecimal bytes, the place of its seat in the line-up."""


class SetData(BaseModel):
    members: Items = Items()
    conditions: Items = Items()
    sets: dict[str, Lineup] = {}
    roles: list[str] = []
    set_extras: Extras = {}
    structure: tuple[Input, ...] = ("set",)
    """What the outcomes depend on."""
    outcomes: list[str] = []
    observations: list[Observation] = []
    displays: bool = False
    """Whether the sets are outlier displays, whose roles follow from their stimuli."""
    pictures: Pictures = Pictures()

    def items(self, kind: str) -> Items:
        return self.members if kind == "member" else self.conditions

    def sets_in(self, seen: Observation) -> tuple[str, ...]:
        """The set, and its opponent if there is one."""
        return seen.names[: 1 + ("opponent" in self.structure)]

    def updated(self, **parts: Any) -> Self:
        """With more data, in a fixed order. What they say about a name replaces the older."""
        newer = SetData.model_construct(**parts)
        restated = {observation.names for observation in newer.observations}
        kept = [seen for seen in self.observations if seen.names not in restated]
        roles = {seat.role for lineup in newer.sets.values() for seat in lineup}
        cells = {name: own for name, own in self.pictures.cells.items() if name not in newer.sets}
        return self.model_copy(
            update={
                "members": self.members.updated(newer.members),
                "conditions": self.conditions.updated(newer.conditions),
                "sets": dict(sorted((self.sets | newer.sets).items())),
                "roles": sorted(roles.union(self.roles)),
                "set_extras": merged(self.set_extras, newer.set_extras),
                "observations": sorted(kept + newer.observations),
                "pictures": Pictures(
                    tiles=self.pictures.tiles | newer.pictures.tiles,
                    cells=cells | newer.pictures.cells,
                ),
            }
        )

    def check_size(self, density_side: int) -> None:
        roles = len(self.roles)
        for what, count, least, most in (
            ("members", len(self.members.features), 2, MAX_MEMBERS),
            ("roles", roles, 0, MAX_ROLES),
            ("sets", len(self.sets), 3, MAX_SETS_TIMES_ROLES // max(roles, 1)),
            ("rows of outcomes", len(self.observations), 3, MAX_OBSERVATIONS),
        ):
            check_count(what, count, most, least)
        densities = max(len(self.sets) * roles, len(self.members.features))
        if densities * density_side**2 > MAX_DENSITY_CELLS:
            raise VizbenchError(
                f"{densities:,} densities of {density_side}² cells pass the limit of "
                f"{MAX_DENSITY_CELLS:,} cells. Give a smaller --density-grid."
            )


def result_columns(outcomes: Iterable[str]) -> list[str]:
    with_deviations = [name + part for name in outcomes for part in ("", "_sd")]
    return [*with_deviations, "map_x", "map_y", "divergence"]


def check_count(what: str, count: int, most: int, least: int = 0) -> None:
    if count > most:
        raise VizbenchError(f"There are {count:,} {what}, and the limit is {most:,}. Give fewer.")
    if count < least:
        raise VizbenchError(f"A map needs at least {least} {what}, not {count}. Give more.")
