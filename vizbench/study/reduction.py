"""Parameter space reduction: merging the values that the models do not tell apart.

Giovannangeli et al. pruned their design by eye, from a network's Kruskal-Wallis and rank-sum
tests. Here the same tests decide: the two least distinct conditions are merged until all differ.
Over thousands of items the tests also find what no study could, and they ignore the training seed,
so a difference must be sizeable too, and point the same way with every seed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizbench.analysis.conditions import Conditions
from vizbench.analysis.difficulty import OVERALL, Difficulty, analyse_difficulty, rank_sum_p
from vizbench.analysis.intervals import ALPHA
from vizbench.analysis.results import Results
from vizbench.analysis.winner_map import FEWEST_ITEMS
from vizbench.core.metrics import error_title
from vizbench.study.stored_plan import Condition, Factor

SOLVED_BELOW = 0.02
"""If all models err on less than this share of items, their loss is tested instead."""
SMALLEST_EFFECT = 1 / 3
"""In standard deviations of the items' errors."""
RARE_NAMES = "other"

Mask = NDArray[np.bool_]
Group = tuple[int, ...]
"""The places of the values that one condition holds."""
Wins = set[tuple[str, str]]


class Evidence(NamedTuple):
    """A measure of each test item on which a parameter has an effect."""

    title: str
    values: NDArray
    """Seeds × items."""
    members: Mask


class Difference(NamedTuple):
    """Between two conditions. The clearest sorts first."""

    negligible: bool = True
    p: float = 1.0
    title: str = ""
    first: float = 0.0
    second: float = 0.0


class Reduced(NamedTuple):
    factor: Factor
    codes: NDArray[np.intp]
    """Each test item's place in the factor's conditions."""
    contrast: str
    """The largest difference between two of them, in words."""


def reduce_parameters(results: Results, most: int, within: str | None) -> list[Reduced]:
    """Every parameter, merged into at most `most` conditions, or into none if it has no effect."""
    difficulty = analyse_difficulty(results, within)
    found = []
    for name in results.parameters:
        masks = _value_masks(results, name)
        parameter = _Parameter(
            results,
            name,
            list(masks),
            list(masks.values()),
            list(_evidence(results, difficulty, name)),
            [_wins(results, mask, len(masks)) for mask in masks.values()],
        )
        found.append(parameter.reduced(most))
    return found


def _value_masks(results: Results, parameter: str) -> dict[str, Mask]:
    values = results.rows["test"][parameter]
    masks = Conditions.of(values).masks(values)
    rest = ~np.any(list(masks.values()), axis=0)
    return masks | ({RARE_NAMES: rest | masks.get(RARE_NAMES, False)} if rest.any() else {})


def _evidence(results: Results, difficulty: Difficulty, parameter: str) -> Iterator[Evidence]:
    groups = _value_masks(results, difficulty.within) if difficulty.within else {}
    members = {f"{difficulty.within}={name}": mask for name, mask in groups.items()}
    members[OVERALL] = np.ones(len(results.labels), bool)
    learned = [group for group in results.groups if results.learned(*group)]
    solved = all(np.mean(results.errors(*group) > 0) < SOLVED_BELOW for group in learned)
    solved = solved and all(results.is_trained(*group) for group in learned)  # others have no loss
    measure = "loss" if solved else "error"
    for effect in difficulty.effects:
        # The analysis corrects within one model and technique; here any of them may keep a value.
        if effect["parameter"] != parameter or effect["p"] * len(results.groups) >= ALPHA:
            continue
        model, technique, where = effect["model"], effect["technique"], effect["within"]
        if effect["measure"] == measure and (model, technique) in learned:
            errors = results.errors(model, technique)
            values = results.column(model, technique, "loss") if solved else errors
            title = measure if solved else error_title(results.task.metric)
            title += f" on {technique}" + f" ({model})" * (len(results.models) > 1)
            title += f" within {where}" * (where != OVERALL)
            yield Evidence(title, values, members[where])


def _wins(results: Results, items: Mask, n_tested: int) -> Wins:
    """Each winner on these items with its loser, unless another model says the opposite."""
    wins: Wins = set()
    for model, a, b in results.pairs if items.sum() >= FEWEST_ITEMS else ():
        contest = results.contests[model].among(items)
        gap = contest.difference(a, b, ALPHA / (n_tested * len(results.pairs)))
        if winner := contest.winner(a, b, gap):
            wins.add((a, b) if winner == a else (b, a))
    return {(a, b) for a, b in wins if (b, a) not in wins}


@dataclass(frozen=True)
class _Parameter:
    results: Results
    name: str
    values: list[str]
    masks: list[Mask]
    evidence: list[Evidence]
    wins: list[Wins]

    @property
    def is_ordered(self) -> bool:
        return self.results.rows["test"][self.name].dtype.kind in "iuf"

    def reduced(self, most: int) -> Reduced:
        groups, forced = self._merged(most)
        codes = np.argmax([self._items(group) for group in groups], axis=0)
        if len(groups) == 1:
            reason = "Not kept. The models show no clear difference between its values."
            return Reduced(Factor(parameter=self.name, conditions=[], reason=reason), codes, "")
        reason = f"Kept, as {len(groups)} conditions from {len(self.values)} values or ranges."
        reason += " The models tell more apart than this many trials can hold." * forced
        conditions = [self._condition(group, groups) for group in groups]
        factor = Factor(parameter=self.name, conditions=conditions, reason=reason)
        return Reduced(factor, codes, self._contrast(groups))

    def _merged(self, most: int) -> tuple[list[Group], bool]:
        """The conditions, and whether distinct ones had to be merged to stay within `most`."""
        groups: list[Group] = [(place,) for place in range(len(self.values))]
        difference_of, forced = cache(lambda pair: self._difference(*pair)), False
        while pairs := [pair for pair in self._neighbours(groups) if not self._reversal(*pair)]:
            a, b = max(pairs, key=difference_of)
            least = difference_of((a, b))
            if not least.negligible and self._corrected(least.p) < ALPHA:
                if len(groups) <= most:
                    break
                forced = True
            groups = sorted([*(g for g in groups if g not in (a, b)), tuple(sorted(a + b))])
        return groups, forced

    def _neighbours(self, groups: Sequence[Group]) -> list[tuple[Group, Group]]:
        return list(pairwise(groups) if self.is_ordered else combinations(groups, 2))

    def _items(self, group: Group) -> Mask:
        return np.any([self.masks[place] for place in group], axis=0)

    def _corrected(self, p: float) -> float:
        n_pairs = len(self._neighbours([(place,) for place in range(len(self.values))]))
        return min(p * n_pairs * max(len(self.evidence), 1), 1)

    def _difference(self, a: Group, b: Group) -> Difference:
        """The clearest that any evidence shows."""
        found = [Difference()]
        for title, values, members in self.evidence:
            first, second = (values[:, self._items(group) & members] for group in (a, b))
            if first.size and second.size:
                gaps = first.mean(axis=1) - second.mean(axis=1)
                small = abs(gaps.mean()) < SMALLEST_EFFECT * values[:, members].mean(axis=0).std()
                negligible = bool(small or gaps.min() * gaps.max() <= 0)
                p = rank_sum_p(first.mean(axis=0), second.mean(axis=0))
                found.append(Difference(negligible, p, title, first.mean(), second.mean()))
        return min(found)

    def _reversal(self, a: Group, b: Group) -> tuple[str, str] | None:
        """A technique that wins in `a` and loses in `b`, with its rival."""
        here, there = ({win for place in group for win in self.wins[place]} for group in (a, b))
        return min((win for win in here if win[::-1] in there), default=None)

    def _title(self, group: Group) -> str:
        names = [self.values[place] for place in group]
        if not self.is_ordered or len(names) == 1:
            return " or ".join(names)
        return f"{names[0].split('–')[0]}–{names[-1].split('–')[-1]}"

    def _condition(self, group: Group, groups: Sequence[Group]) -> Condition:
        results, items = self.results, self._items(group)
        errors: dict[str, list[float]] = {}
        for model, technique in results.groups:
            error = results.errors(model, technique)[:, items].mean()
            errors.setdefault(technique, []).append(error)
        return Condition(
            name=self._title(group),
            merged=[self.values[place] for place in group],
            errors={technique: float(np.mean(found)) for technique, found in errors.items()},
            winners=[f"{a} beats {b}" for a, b in sorted(_wins(results, items, len(groups)))],
            reason=self._reason(group, groups),
        )

    def _reason(self, group: Group, groups: Sequence[Group]) -> str:
        if reversed_ := self._first_reversal([(group, other) for other in groups]):
            return f"The winner changes: {reversed_}."
        beside = [a if b == group else b for a, b in self._neighbours(groups) if group in (a, b)]
        nearest = max(beside, key=lambda other: self._difference(group, other))
        _, p, title, here, there = self._difference(group, nearest)
        return (
            f"Difficulty changes: the {title} is {here:.3g} here and {there:.3g} at "
            f"{self._title(nearest)} (p = {self._corrected(p):.1g})."
        )

    def _first_reversal(self, pairs: Sequence[tuple[Group, Group]]) -> str | None:
        for a, b in pairs:
            if win := self._reversal(a, b):
                return (
                    f"{win[0]} beats {win[1]} at {self.name} {self._title(a)}, and loses to it "
                    f"at {self._title(b)}"
                )
        return None

    def _contrast(self, groups: Sequence[Group]) -> str:
        pairs = list(combinations(groups, 2))
        if reversed_ := self._first_reversal(pairs):
            return f"The better technique depends on {self.name}: {reversed_}."
        (_, _, title, *means), *pair = min((self._difference(a, b), a, b) for a, b in pairs)
        (low, easy), (high, hard) = sorted(zip(means, pair, strict=True))
        return (
            f"The task is harder at {self.name} {self._title(hard)} than at {self._title(easy)} "
            f"(the models' {title}: {high:.3g} against {low:.3g})."
        )
