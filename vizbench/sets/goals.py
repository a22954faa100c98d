"""What a suggested line-up should come close to: a point on the map, or some outcomes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from vizbench.core.errors import VizbenchError, unknown
from vizbench.sets.model import Inputs, SetModel
from vizbench.sets.predictor import Profiles

MAP_UNIT = 0.25
"""The distance on the map that costs as much as one standard deviation of the predictions."""
NEAR_ON_MAP = 0.15
NEAR_IN_DEVIATIONS = 0.25


class Goal(Protocol):
    def cost(self, sets: Profiles) -> Tensor:
        """How far each set is from the goal."""

    def shortfalls(self, lineup: Profiles) -> list[str]:
        """In words, each way in which one line-up misses the goal."""


@dataclass(frozen=True)
class PointGoal:
    point: Sequence[float]

    def __post_init__(self) -> None:
        if len(self.point) != 2 or not all(-1 <= part <= 1 for part in self.point):
            raise VizbenchError(
                "A point on the map is two numbers from -1 to 1, as in --at=0.3,-0.5."
            )

    def cost(self, sets: Profiles) -> Tensor:
        return (sets.positions - torch.tensor(self.point)).norm(dim=1) / MAP_UNIT

    def shortfalls(self, lineup: Profiles) -> list[str]:
        distance = MAP_UNIT * float(self.cost(lineup))
        return [f"it lies {distance:.2f} from the wanted point"] if distance > NEAR_ON_MAP else []


@dataclass(frozen=True)
class Wish:
    column: int
    value: float
    """For min and max, the best prediction of any fitted set."""
    direction: int
    """1 for max, -1 for min, and 0 for a number."""
    unit: float

    def distance(self, expected: Tensor) -> Tensor:
        """Negative for what beats every fitted set."""
        gap = (self.value - expected[:, self.column]) / self.unit
        return gap * self.direction if self.direction else gap.abs()


class OutcomeGoal:
    """Distances count in standard deviations of the fitted sets' predictions."""

    def __init__(self, model: SetModel, wanted: Mapping[str, float | str], others: Inputs) -> None:
        self._model, self._others = model, others
        fitted = self._expected(model.sets)
        self._wishes = [self._wish(name, value, fitted) for name, value in wanted.items()]
        self.outcomes = [model.data.outcomes[wish.column] for wish in self._wishes]

    def _wish(self, name: str, value: float | str, fitted: Tensor) -> Wish:
        known = [outcome.lower() for outcome in self._model.data.outcomes]
        if name.lower() not in known:
            raise unknown("outcome", name, self._model.data.outcomes)
        column = known.index(name.lower())
        own = fitted[:, column]
        unit = max(float(own.std()), 1e-3 * float(self._model.scale.spread[column]))
        if direction := {"min": -1, "max": 1}.get(str(value).lower()):
            return Wish(column, direction * float((direction * own).max()), direction, unit)
        try:
            number = float(value)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise VizbenchError(f"{name} cannot be {value!r}. Want a number, min or max.")
        return Wish(column, number, 0, unit)

    def _expected(self, sets: Profiles) -> Tensor:
        return self._model.expected({**self._others, "set": sets})

    def cost(self, sets: Profiles) -> Tensor:
        expected = self._expected(sets)
        return torch.stack([wish.distance(expected) for wish in self._wishes]).sum(0)

    def shortfalls(self, lineup: Profiles) -> list[str]:
        expected, found = self._expected(lineup), []
        for name, wish in zip(self.outcomes, self._wishes, strict=True):
            if float(wish.distance(expected)) > NEAR_IN_DEVIATIONS:
                goal = "the best fitted set is predicted" if wish.direction else "the goal is"
                reached = float(expected[0, wish.column])
                found.append(f"its {name} is {reached:.4g}, where {goal} {wish.value:.4g}")
        return found
