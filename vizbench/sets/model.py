"""A fitted set model, and its predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from vizbench.core.errors import VizbenchError
from vizbench.sets.atlas import MAP_OF, Atlas
from vizbench.sets.data import Items, Lineup, SetData, result_columns
from vizbench.sets.densities import Densities
from vizbench.sets.held_out import HeldOut
from vizbench.sets.maps import Map, Scale, as_matrix
from vizbench.sets.predictor import ROWS_AT_ONCE, Observed, Predictor, Profiles, Terms
from vizbench.sets.traits import Roster, Traits
from vizbench.sets.ukr import Manifold

Inputs = Mapping[str, Profiles | None]
"""The sets, opponents and conditions to predict for. One that is missing is averaged over."""
Row = dict[str, Any]
FORMAT_1 = (
    "This model was fitted by an earlier vizbench. It predicts from the map alone, which can be "
    "far off, and it was never tried on held-out sets. Fit it again with --overwrite."
)


@dataclass(frozen=True)
class Located:
    """Line-ups on the set map."""

    profiles: Profiles
    divergences: Tensor
    """From the composition that is typical where each lies."""


@dataclass(frozen=True, repr=False)
class SetModel:
    atlas: Atlas
    positions: Mapping[str, Tensor]
    """Where each map shows its items. A set is where its members alone put it."""
    traits: Traits
    predictor: Predictor
    held_out: HeldOut | None = None

    def __str__(self) -> str:
        sizes = ", ".join(f"{len(shown.names):,} {kind}s" for kind, shown in self.maps.items())
        return f"{sizes}; {', '.join(self.data.outcomes)} by {' × '.join(self.data.structure)}"

    def __repr__(self) -> str:
        return f"SetModel({self})"

    def summary(self) -> Row:
        sizes = {f"{kind}s": len(shown.names) for kind, shown in self.maps.items()}
        return sizes | {
            "structure": list(self.data.structure),
            "outcomes": self.data.outcomes,
            "held_out": self.held_out and self.held_out.model_dump(),
            "warnings": self.warnings(of_map=True),
        }

    def warnings(self, outcomes: Sequence[str] = (), of_map: bool = False) -> list[str]:
        """Reasons to doubt the predictions of `outcomes`, by default all, and perhaps the map."""
        if not self.predictor.has_traits:
            return [FORMAT_1]
        if not self.held_out:
            return ["There are too few sets to hold some out, so nothing vouches for predictions."]
        doubts = [self.held_out.doubt, *[self.held_out.doubt_of_map] * of_map]
        found = (doubt(name) for name in outcomes or self.data.outcomes for doubt in doubts)
        return [text for text in found if text]

    @property
    def data(self) -> SetData:
        return self.atlas.data

    @cached_property
    def maps(self) -> dict[str, Map]:
        kinds = [kind for kind in ("member", "set", "condition") if kind in self.positions]
        return {kind: Map(kind, self.atlas.names(kind), self.positions[kind]) for kind in kinds}

    @cached_property
    def observed(self) -> Tensor:
        return as_matrix(seen.values for seen in self.data.observations)

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(seen.values for seen in self.data.observations)

    @cached_property
    def sets(self) -> Profiles:
        return Profiles(self.positions["set"], *self.traits.of_fitted_sets)

    def profiles(self, kind: str) -> Profiles:
        """Of all fitted sets, or conditions."""
        return self.sets if kind == "set" else Profiles.of_conditions(self.positions[kind])

    @cached_property
    def _traits_on_map(self) -> Manifold:
        return Manifold(self.sets.positions, self.sets.traits, self.atlas.bandwidth("set"))

    def spots(self, kind: str, points: Tensor) -> Profiles:
        """A spot of the set map stands for the average of the sets around it."""
        if kind == "condition":
            return Profiles.of_conditions(points)
        left_out = torch.zeros(len(points), len(self.traits.widths))
        return Profiles(points, self._traits_on_map.at(points), left_out)

    @cached_property
    def observed_inputs(self) -> Observed:
        return [(self.profiles(kind), items) for kind, items in self.atlas.observed()]

    def rows_about(self, names: Mapping[str, str]) -> Tensor:
        """The observations in which these inputs are these items."""
        about = torch.ones(len(self.observed), dtype=torch.bool)
        for name, (_, items) in zip(self.data.structure, self.observed_inputs, strict=True):
            if name in names:
                about &= items == self.maps[MAP_OF[name]].indices([names[name]])
        return about.nonzero()[:, 0]

    @cached_property
    def _averages(self) -> list[Terms]:
        return [
            Terms.of(self.predictor.basis, index, profiles).average(
                torch.bincount(items, minlength=len(profiles))
            )
            for index, (profiles, items) in enumerate(self.observed_inputs)
        ]

    def _terms(self, inputs: Inputs) -> list[Terms]:
        self.check_inputs(*(name for name, given in inputs.items() if given is not None))
        return [
            self._averages[index]
            if (given := inputs.get(name)) is None
            else Terms.of(self.predictor.basis, index, given)
            for index, name in enumerate(self.data.structure)
        ]

    def check_inputs(self, *names: str) -> None:
        if absent := [name for name in names if name not in self.data.structure]:
            raise VizbenchError(f"This model's outcomes depend on no {absent[0]}. Leave it out.")

    def _outcomes(self, standard: Tensor) -> Tensor:
        """Kept within what was observed, so that a rate stays a rate."""
        return self.scale.original(standard).clamp(self.observed.amin(0), self.observed.amax(0))

    def expected(self, inputs: Inputs) -> Tensor:
        return self._outcomes(self.predictor.mean(self._terms(inputs)))

    def expected_of(self, observed: Observed) -> Tensor:
        return self._outcomes(self.predictor.mean_of(observed))

    def deviation(self, inputs: Inputs, noise: bool = True) -> Tensor:
        """The standard deviation of one more observation, or without `noise`, of the mean."""
        variance = self.predictor.variance(self._terms(inputs))
        return (variance + noise * self.predictor.regression.noise).sqrt() * self.scale.spread

    def named(self, name: str, item: str) -> Profiles:
        """The fitted set or condition `item`, as the input `name`."""
        self.check_inputs(name)
        return self.profiles(MAP_OF[name])[self.maps[MAP_OF[name]].indices([item])]

    def densities_with(self, members: Items | None) -> Densities:
        """For line-ups that may hold these new members too."""
        atlas = self.atlas
        return (
            atlas.densities_on(atlas.extended(atlas.members, members))
            if members
            else atlas.densities
        )

    def locate(self, lineups: Sequence[Lineup], members: Items | None = None) -> Located:
        compositions, values = self.atlas.compositions, self.densities_with(members).of(lineups)
        places = compositions.place(values)
        traits = self.traits.of(lineups, Roster(self.data, members) if members else None)
        divergences = compositions.misfit(values, compositions.at(places))
        return Located(Profiles(places, *traits), divergences.clamp(min=0))

    def describe(self, inputs: Mapping[str, Profiles], divergences: Tensor) -> list[Row]:
        """A row for each set of `inputs`: the outcomes, their uncertainty and the position."""
        columns, rows = result_columns(self.data.outcomes), []
        for batch in torch.arange(len(divergences)).split(ROWS_AT_ONCE):
            own = {
                name: given[batch] if len(given) > 1 else given for name, given in inputs.items()
            }
            outcomes = torch.stack([self.expected(own), self.deviation(own)], 2).flatten(1)
            figures = [outcomes, own["set"].positions, divergences[batch, None]]
            rows += torch.cat(figures, 1).tolist()
        return [dict(zip(columns, row, strict=True)) for row in rows]
