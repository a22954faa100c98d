"""A study: what people were shown and asked, and how well they did."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy import stats

from vizbench.analysis.difficulty import holm
from vizbench.analysis.intervals import ALPHA
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.resolve import TaskLike, TechniqueLike
from vizbench.store.dataset import Dataset

Measure = Literal["accuracy", "error_rate", "mae", "mse", "log_error", "log_jnd", "time"]
Pair = tuple[str, str]


class Condition(NamedTuple):
    """A design, and the mean over the people who saw it, with its standard error."""

    technique: TechniqueLike
    mean: float
    se: float | None = None
    participants: int | None = None


@dataclass(frozen=True)
class Experiment:
    """One question, asked with several designs.

    Parameters
    ----------
    name
        Unique in its study. Experiments of a study that have the same task share their pictures.
    task
        A spec or a `Task`; or a dataset, whose configs are then the techniques.
    measure
        What the means are. Only accuracy is better when it is higher.
    conditions
        By the design's name.
    ties
        The pairs of designs that did not differ significantly. By default Welch's tests on the
        standard errors decide, with Holm's correction. Give them where the study's were paired.
    unordered
        Designs whose order among themselves is not scored, as when people were at chance.
    """

    name: str
    task: TaskLike | Dataset
    measure: Measure
    conditions: Mapping[str, Condition]
    ties: Collection[Pair] | None = None
    unordered: Collection[str] = ()

    def __post_init__(self) -> None:
        if self.measure not in get_args(Measure):
            raise unknown("measure", self.measure, get_args(Measure))
        if len(self.conditions) < 2:
            raise VizbenchError(f"The experiment {self.name} needs at least two conditions.")
        for name in (*self.unordered, *(name for pair in self.ties or () for name in pair)):
            if name not in self.conditions:
                raise unknown(f"condition of {self.name}", name, self.conditions)
        for name, condition in self.conditions.items():
            if not (isinstance(condition, Condition) and np.isfinite(condition.mean)):
                raise VizbenchError(
                    f"Write {name} as Condition(technique, mean, se, participants)."
                )

    def difficulty(self, design: str) -> float:
        """People's mean, turned so that more is worse."""
        mean = self.conditions[design].mean
        return 1 - mean if self.measure == "accuracy" else mean

    def winners(self) -> dict[Pair, str | None]:
        """For each pair that was tested, the design that people did better with, or None."""
        pairs = list(combinations(self.conditions, 2))
        if self.ties is not None:
            tied = set(map(frozenset, self.ties))
            differ = [frozenset(pair) not in tied for pair in pairs]
        elif all(condition.se is not None for condition in self.conditions.values()):
            p_values = [_welch_p(self.conditions[a], self.conditions[b]) for a, b in pairs]
            differ = [p < ALPHA for p in holm(p_values)]
        else:
            return {}
        return {
            pair: min(pair, key=self.difficulty) if differs else None
            for pair, differs in zip(pairs, differ, strict=True)
            if not set(pair) <= set(self.unordered)
        }


def _welch_p(a: Condition, b: Condition) -> float:
    """A z-test where the numbers of participants are not known."""
    variances = np.array([a.se, b.se], float) ** 2
    if not variances.any():
        return float(a.mean == b.mean)
    counts = np.array([max(one.participants or 10**9, 2) for one in (a, b)])
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return float(2 * stats.t.sf(abs(a.mean - b.mean) / variances.sum() ** 0.5, freedom))


@dataclass(frozen=True, kw_only=True)
class Study:
    """Experiments with people that an observer can be scored against. See docs/agreement.md.

    Parameters
    ----------
    credit
        Who ran it, and where the figures come from.
    experiments
        Or, if the stimuli need files that vizbench may not hold, a function from their folder.
    redrawing
        How the pictures and the question differ from the originals.
    conventional
        The designs that a practitioner would choose without any evidence.
    ceiling
        Spearman's correlation between the rankings of two halves of the participants.
    pooled
        Whether all experiments' conditions are ranked together, as they are for the ceiling.
    """

    credit: str
    experiments: Sequence[Experiment] | Callable[[Path], Sequence[Experiment]]
    redrawing: str = ""
    conventional: Collection[str] = ()
    ceiling: float | None = None
    pooled: bool = False

    def __post_init__(self) -> None:
        if not callable(self.experiments):
            names = [experiment.name for experiment in self.experiments]
            if not names or len(set(names)) < len(names):
                raise VizbenchError("A study needs experiments, each with a name of its own.")


def by_stimuli(experiments: Sequence[Experiment]) -> list[list[Experiment]]:
    """Those that can share their pictures: one task, and one technique for each design's name."""

    def match(a: Experiment, b: Experiment) -> bool:
        both = a.conditions.keys() & b.conditions.keys()
        alike = all(a.conditions[name].technique == b.conditions[name].technique for name in both)
        return alike and a.task == b.task

    groups: list[list[Experiment]] = []
    for experiment in experiments:
        if fitting := [group for group in groups if all(match(experiment, one) for one in group)]:
            fitting[0].append(experiment)
        else:
            groups.append([experiment])
    return groups
