"""What the viewer shows for a selection."""

from typing import Annotated

import torch
from pydantic import BaseModel, Field
from torch import Tensor

from vizbench.core.errors import VizbenchError, unknown
from vizbench.sets.atlas import MAP_OF
from vizbench.sets.data import MAX_MEMBERS, Lineup, Seat, seats_by_weight
from vizbench.sets.goals import Goal, OutcomeGoal, PointGoal
from vizbench.sets.model import Inputs, Row, SetModel
from vizbench.sets.pictures import display_picture
from vizbench.sets.predictor import Profiles
from vizbench.sets.reading import checked_lineup
from vizbench.sets.suggesting import Search
from vizbench.sets.viewer.surfaces import SIDE, Focus, Surfaces

LISTED_USERS, LISTED_RESULTS = 12, 200
USUAL_SHARE = 0.95
Coordinate = Annotated[float, Field(ge=-1, le=1)]
Spot = str | tuple[Coordinate, Coordinate]
"""An item's name, or any point of its map."""


class EditedSeat(BaseModel):
    member: str
    weight: float = Field(default=1, ge=0, le=1e100)
    role: str = ""


class Selection(BaseModel):
    member: Spot | None = None
    set: Spot | None = None
    opponent: Spot | None = None
    condition: Spot | None = None
    lineup: list[EditedSeat] | None = Field(default=None, max_length=10_000)
    """The selected set after swaps."""
    outcome: int = Field(default=0, ge=0)
    layers: dict[str, str] = {}


class Request(Selection):
    """For a line-up: with a wanted value of the outcome, or else for the selected spot."""

    want: str = ""
    available: list[str] | None = Field(default=None, max_length=MAX_MEMBERS)
    size: int | None = None


class Scene:
    def __init__(self, model: SetModel) -> None:
        self.model, self.surfaces = model, Surfaces(model)
        self.panels = ["member", *model.data.structure]
        compositions = model.atlas.compositions
        typical = compositions.at(model.positions["set"])
        self._divergences = compositions.misfit(compositions.values, typical).clamp(min=0)

    def overview(self) -> Row:
        data = self.model.data
        maps: Row = {
            kind: {"names": shown.names, "positions": shown.positions.tolist()}
            for kind, shown in self.model.maps.items()
        }
        for kind, shown in maps.items():
            extras = data.set_extras if kind == "set" else data.items(kind).extras
            shown["extras"] = [
                [column, [values.get(name) for name in shown["names"]]]
                for column, values in extras.items()
            ]
        maps["member"]["stimuli"] = data.displays
        panels = [
            {"name": panel, "map": MAP_OF.get(panel, panel), "layers": self.surfaces.layers(panel)}
            for panel in self.panels
        ]
        held_out = self.model.held_out
        fits = [
            {
                "statement": held_out and held_out.statement(name),
                "warnings": self.model.warnings([name], of_map=True),
            }
            for name in data.outcomes
        ]
        return {
            "summary": str(self.model),
            "outcomes": data.outcomes,
            "fits": fits,
            "usualDivergence": float(self._divergences.quantile(USUAL_SHARE)),
            "side": SIDE,
            "maps": maps,
            "panels": panels,
        }

    def view(self, selection: Selection) -> Row:
        model, inputs = self.model, self._inputs(selection)
        lineup, names = self._lineup(selection), self._names(selection)
        original, density, divergence = dict(inputs), None, None
        if "set" in names:
            (index,) = model.maps["set"].indices([names["set"]]).tolist()
            density, divergence = model.atlas.set_densities[index], float(self._divergences[index])
        elif lineup:
            density = model.atlas.densities.of([lineup])[0]
            located = model.locate([lineup])
            inputs["set"], divergence = located.profiles, float(located.divergences)
        elif "set" in inputs:
            density = model.atlas.compositions.at(inputs["set"].positions)[0]
        member = self._member_position(selection.member)
        cell = None if member is None else self.surfaces.cell_of(member[0])
        focus = Focus(inputs, selection.outcome, density, cell, names)
        layers = {p: selection.layers.get(p) or self.surfaces.layers(p)[0] for p in self.panels}
        changed = selection.lineup is not None and selection.set is not None
        return {
            "surfaces": {p: self.surfaces.of(p, layer, focus) for p, layer in layers.items()},
            "points": {name: given.positions[0].tolist() for name, given in inputs.items()},
            "prediction": self._prediction(inputs),
            "before": self._prediction(original) if changed else None,
            "divergence": divergence,
            "lineup": lineup and _listed_seats(lineup, selection),
            "picture": lineup and display_picture(model.data, lineup, names.get("set")),
            "observed": self._observed(names) if "set" in names else None,
            "member": self._member(selection.member, member, cell),
        }

    def suggestion(self, request: Request) -> Row:
        model, others = self.model, self._inputs(request)
        spot = others.pop("set", None)
        goal: Goal
        if want := request.want.strip():
            goal = OutcomeGoal(model, {model.data.outcomes[request.outcome]: want}, others)
        elif spot is not None:
            goal = PointGoal(spot.positions[0].tolist())
        else:
            raise VizbenchError("Give a wanted outcome, or click a spot on the set map.")
        members = model.maps["member"]
        available = members.names if request.available is None else request.available
        members.indices(available)  # refuses unknown names
        found = Search(model, goal, available, size=request.size).best(1, others)
        return {"members": found.rows[0]["members"], "missed": found.missed}

    def _inputs(self, selection: Selection) -> dict[str, Profiles]:
        """What is selected on the maps, before any swap."""
        model = self.model
        if selection.outcome >= len(model.data.outcomes):
            raise VizbenchError(f"The model has only {len(model.data.outcomes)} outcomes.")
        spots = selection.model_dump(include=set(MAP_OF), exclude_none=True)
        model.check_inputs(*spots)
        return {
            name: model.named(name, spot)
            if isinstance(spot, str)
            else model.spots(MAP_OF[name], torch.tensor([spot]))
            for name, spot in spots.items()
        }

    def _names(self, selection: Selection) -> dict[str, str]:
        """The selected fitted items. A changed line-up is no longer the set that it came from."""
        inputs = set(MAP_OF) - ({"set"} if selection.lineup is not None else set())
        spots = selection.model_dump(include=inputs)
        return {name: spot for name, spot in spots.items() if isinstance(spot, str)}

    def _observed(self, names: dict[str, str]) -> Row:
        model, rows = self.model, self.model.rows_about(names)
        return {
            "count": len(rows),
            "inAll": len(model.rows_about({"set": names["set"]})),
            "means": model.observed[rows].mean(0).tolist() if len(rows) else None,
            "rows": [model.data.observations[row] for row in rows[:LISTED_RESULTS].tolist()],
        }

    def _member_position(self, spot: Spot | None) -> Tensor | None:
        if isinstance(spot, str):
            return self.model.maps["member"].at([spot])
        return None if spot is None else torch.tensor([spot])

    def _lineup(self, selection: Selection) -> Lineup | None:
        data = self.model.data
        if selection.lineup is None:
            return data.sets[selection.set] if isinstance(selection.set, str) else None
        seats = [Seat(seat.member, seat.weight, seat.role) for seat in selection.lineup]
        if strange := [seat.role for seat in seats if seat.role not in data.roles]:
            raise unknown("role", strange[0], data.roles)
        return checked_lineup(seats, data)

    def _prediction(self, inputs: Inputs) -> list[list[float]]:
        """Each outcome's mean and standard deviation."""
        return torch.cat([self.model.expected(inputs), self.model.deviation(inputs)]).T.tolist()

    def _member(self, spot: Spot | None, at: Tensor | None, cell: int | None) -> Row | None:
        if at is None:
            return None
        members, use = self.model.data.members, self.surfaces.sets[:, cell]
        values = (
            members.features[spot]
            if isinstance(spot, str)
            else self.surfaces.features_at("member", at)[0].tolist()
        )
        shares, users = (use / use.mean().clamp(min=1e-12)).topk(min(LISTED_USERS, len(use)))
        return {
            "features": list(zip(members.columns, values, strict=True)),
            "users": list(zip(users.tolist(), shares.tolist(), strict=True)),
        }


def _listed_seats(lineup: Lineup, selection: Selection) -> list[Row]:
    """A changed line-up keeps the order that it has on the page, where someone may be typing."""
    if selection.lineup is None:
        return seats_by_weight(lineup)
    places = {(seat.member, seat.weight): n for n, seat in enumerate(selection.lineup)}
    ordered = sorted(lineup, key=lambda seat: places.get((seat.member, seat.weight), len(places)))
    return [seat._asdict() for seat in ordered]
