"""The inverse problem: line-ups for a point on the set map, or for wanted outcomes."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, cycle, islice

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note
from vizbench.sets.data import Items, Lineup, Seat, SetData, seats_by_weight
from vizbench.sets.densities import Densities
from vizbench.sets.goals import Goal, PointGoal
from vizbench.sets.model import Row, SetModel
from vizbench.sets.predictor import Profiles
from vizbench.sets.reading import checked_lineup
from vizbench.sets.roles import OUTLIER
from vizbench.sets.traits import Roster

MAX_SUGGESTIONS, MAX_SIZE = 50, 100
MAX_CANDIDATES = 1000
STARTS, MAX_STARTS = 6, 2000
SHORTLIST = 8
ODDNESS_COST, RESIZING_COST = 0.05, 0.1
"""Beside the distance from what is wanted: for each typical divergence, and for another size."""
FEWEST_CELLS = 2
"""Of a distractor. With one it would be an outlier too."""


@dataclass(frozen=True)
class Suggestions:
    rows: list[Row]
    """The closest to the goal first."""
    missed: str | None
    """How even the first misses it."""


@dataclass(frozen=True)
class Search:
    """Line-ups take their size, weights and roles from fitted sets, and members by swapping."""

    model: SetModel
    goal: Goal
    available: Collection[str]
    keep: Sequence[str] = ()
    size: int | None = None
    newcomers: Items | None = None

    def best(self, count: int, others: dict[str, Profiles]) -> Suggestions:
        self._check(count)
        found = set(chain.from_iterable(islice(self._attempts(), STARTS + count)))
        if not found:
            raise VizbenchError(
                "The available members cannot fill the roles of a line-up. Offer more of them."
            )
        lineups = sorted(found)
        located = self.model.locate(lineups, self.newcomers)
        described = self.model.describe({**others, "set": located.profiles}, located.divergences)
        costs, divergences = self.goal.cost(located.profiles).tolist(), located.divergences.tolist()
        # Other weights on the same members are not another suggestion.
        distinct: dict[tuple[tuple[str, str], ...], int] = {}
        for index in sorted(range(len(lineups)), key=lambda n: (costs[n], divergences[n])):
            cast = tuple(sorted((seat.member, seat.role) for seat in lineups[index]))
            distinct.setdefault(cast, index)
        chosen = list(distinct.values())[:count]
        shortfalls = [self.goal.shortfalls(located.profiles[n : n + 1]) for n in chosen]
        rows = [
            {"members": seats_by_weight(lineups[index]), "meets_goal": not own} | described[index]
            for index, own in zip(chosen, shortfalls, strict=True)
        ]
        missed = f"The best line-up found misses the goal: {'; '.join(shortfalls[0])}."
        return Suggestions(rows, missed if shortfalls[0] else None)

    def _attempts(self) -> Iterator[set[Lineup]]:
        """What each fitted set leads to, the most promising first."""
        sets, templates = self.model.maps["set"], list(self.model.data.sets.values())
        sizes = torch.tensor([len(template) for template in templates])
        resizing = (sizes / self.size).log().abs() if self.size else 0
        starts = (self.goal.cost(self.model.sets) + RESIZING_COST * resizing).argsort(stable=True)
        techniques = self.model.data.set_extras.get("technique", {})
        for start in starts[:MAX_STARTS].tolist():
            search = self._by_technique.get(techniques.get(sets.names[start]), self)
            if seats := search._first_seating(search._slots(templates[start])):
                yield search._improved(seats, self._model_composition(start))

    def _model_composition(self, start: int) -> Tensor:
        """For a point, the typical one near it. Outcomes also depend on what that smooths away."""
        if isinstance(self.goal, PointGoal):
            return self.model.atlas.compositions.at(self.model.positions["set"][start, None])
        return self.model.atlas.set_densities[start, None]

    @cached_property
    def _by_technique(self) -> dict[object, "Search"]:
        """A display keeps to one technique's stimuli: two palettes may hold near twins."""
        data = self.model.data
        foreign: dict[object, set[str]] = defaultdict(lambda: set(data.members.features))
        for name, technique in data.set_extras["technique"].items() if data.displays else ():
            foreign[technique].difference_update(seat.member for seat in data.sets[name])
        return {
            technique: replace(self, available=set(self.available) - others)
            for technique, others in foreign.items()
        }

    def _check(self, count: int) -> None:
        if not 1 <= count <= MAX_SUGGESTIONS:
            raise VizbenchError(f"Ask for 1 to {MAX_SUGGESTIONS} suggestions, not {count}.")
        least, most = self._fewest, self._most
        if not least <= (least if self.size is None else self.size) <= most:
            raise VizbenchError(
                f"These members allow a size from {least} to {most}. Ask for one of those, "
                "or offer more members."
            )

    @property
    def _fewest(self) -> int:
        return max(len(self.keep), 2 if self.model.data.displays else 1)

    @cached_property
    def _most(self) -> int:
        most = min(len(self._candidates), MAX_SIZE)
        if not self.model.data.displays:
            return most
        cells = min(sum(seat.weight for seat in own) for own in self.model.data.sets.values())
        return min(most, 1 + max(int(cells - 1) // FEWEST_CELLS, 1))

    @cached_property
    def _roster(self) -> Roster:
        return Roster(self.model.data, self.newcomers)

    @cached_property
    def _data(self) -> SetData:
        return (
            self.model.data.updated(members=self.newcomers) if self.newcomers else self.model.data
        )

    @cached_property
    def _densities(self) -> Densities:
        return self.model.densities_with(self.newcomers)

    @cached_property
    def _candidates(self) -> list[str]:
        names = sorted(set(self.available) - set(self.keep))
        if len(names) > MAX_CANDIDATES:
            note(f"Choosing among {MAX_CANDIDATES:,} of {len(names):,} members, drawn at random.")
            names = random.Random(0).sample(names, MAX_CANDIDATES)
        return [*self.keep, *names]

    @cached_property
    def _played(self) -> dict[str, set[str]]:
        """The roles that each member has had. One who has had none may take any."""
        played = defaultdict(set)
        if len(self.model.data.roles) > 1 and not self.model.data.displays:
            for lineup in self.model.data.sets.values():
                for seat in lineup:
                    played[seat.member].add(seat.role)
        return played

    def _slots(self, template: Lineup) -> list[Seat]:
        """The heaviest seats, with each role's first before any role's second."""
        heaviest = sorted(template, key=lambda seat: (seat.role != OUTLIER, -seat.weight))
        firsts = list({seat.role: seat for seat in reversed(heaviest)}.values())
        ordered = sorted(heaviest, key=lambda seat: seat not in firsts)
        usual = min(max(len(ordered), len(self.keep)), self._most)
        repeatable = [seat for seat in ordered if seat.role != OUTLIER] or ordered
        size = self.size or usual
        slots = [*ordered, *islice(cycle(repeatable), size)][:size]
        return _filling(slots, template) if self.model.data.displays else slots

    def _improved(self, seats: list[Seat], wanted: Tensor) -> set[Lineup]:
        """Match the `wanted` composition, then take those of the close swaps that lower the cost.

        Going by cost alone would find odd line-ups that land well by chance.
        """
        compositions = self.model.atlas.compositions
        visited: set[Lineup] = set()
        free = [place for place, seat in enumerate(seats) if seat.member not in self.keep]
        for by_cost in (False, True):
            for place in free:
                members, lineups = zip(*self._swaps(seats, place).items(), strict=True)
                densities = self._densities.of(lineups)
                oddness = compositions.misfit(densities, wanted) / compositions.typical_misfit
                best = oddness.argsort(stable=True)[:SHORTLIST]
                if by_cost:
                    traits = self.model.traits.of([lineups[index] for index in best], self._roster)
                    costs = self.goal.cost(Profiles(compositions.place(densities[best]), *traits))
                    best = best[(costs + ODDNESS_COST * oddness[best]).argsort(stable=True)]
                    visited.update(lineups[index] for index in best[:2])
                seats[place] = seats[place]._replace(member=members[best[0]])
            visited.add(checked_lineup(seats, self._data))
        return visited

    def _may_play(self, member: str, role: str) -> bool:
        return role in self._played.get(member, (role,))

    def _first_seating(self, slots: list[Seat]) -> list[Seat] | None:
        """Seat all who must be kept, and as many as possible where the fitted set had them."""
        if not self._fewest <= len(slots) <= len(self._candidates):
            return None
        bonus = np.array(
            [
                [
                    (member == seat.member) + 2.0 * (member in self.keep)
                    if self._may_play(member, seat.role)
                    else -np.inf
                    for member in self._candidates
                ]
                for seat in slots
            ]
        )
        try:
            _, chosen = linear_sum_assignment(bonus, maximize=True)
        except ValueError:  # some role has too few who can play it
            return None
        members = [self._candidates[index] for index in chosen]
        seats = [Seat(member, *seat[1:]) for member, seat in zip(members, slots, strict=True)]
        return seats if set(self.keep) <= set(members) else None

    def _swaps(self, seats: list[Seat], place: int) -> dict[str, Lineup]:
        """Each line-up that another member in seat `place` gives, by that member."""
        rest, seat = seats[:place] + seats[place + 1 :], seats[place]
        taken, options = {other.member for other in rest}, {}
        for member in self._candidates:
            if member not in taken and self._may_play(member, seat.role):
                options[member] = checked_lineup([*rest, Seat(member, *seat[1:])], self._data)
        return options


def _filling(slots: list[Seat], display: Lineup) -> list[Seat]:
    """The outlier and the distractors, with whole numbers of cells that fill the display."""
    outlier, *distractors = slots
    cells = round(sum(seat.weight for seat in display if seat.role != OUTLIER))
    counts = [FEWEST_CELLS] * len(distractors)
    for _ in range(cells - sum(counts)):
        neediest = min(range(len(counts)), key=lambda n: (counts[n] + 0.5) / distractors[n].weight)
        counts[neediest] += 1
    filled = zip(distractors, counts, strict=True)
    return [outlier, *(seat._replace(weight=float(count)) for seat, count in filled)]
