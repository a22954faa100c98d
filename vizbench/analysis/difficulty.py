"""Which conditions are hard (the method of Giovannangeli et al.'s outlier study).

Trained networks can reach zero error everywhere, so their loss and learning speed stand beside it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from vizbench.analysis.conditions import Conditions
from vizbench.analysis.intervals import ALPHA, interval
from vizbench.analysis.learning import Curves
from vizbench.analysis.paper_tests import kruskal_p
from vizbench.analysis.results import Results
from vizbench.core.metrics import ERRORS

OVERALL = "all"
MOST_GROUPS_BY_DEFAULT = 6
Masks = dict[str, NDArray[np.bool_]]
"""Which items are meant, by split."""


@dataclass(frozen=True)
class Difficulty:
    """Three tables, as lists of rows. `within` is `all`, or a value of the chosen parameter."""

    within: str | None
    conditions: list[dict[str, Any]]
    effects: list[dict[str, Any]]
    """Kruskal-Wallis for each parameter, Holm-corrected over a technique's tests of one measure."""
    contrasts: list[dict[str, Any]]
    """Rank-sum tests between the conditions of each parameter with an effect, Holm-corrected."""


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()


def analyse_difficulty(results: Results, within: str | None = None) -> Difficulty:
    within = results.check_parameter(within) if within else _default_within(results)
    difficulty = Difficulty(within, [], [], [])
    breakdowns = list(_breakdowns(results, within))
    worst = np.inf if results.task.metric in ERRORS else 1.0
    for model, technique in results.groups:
        errors = results.sample(model, technique, results.errors(model, technique))
        measures, curves = {"error": errors.by_item}, None
        if results.is_trained(model, technique):
            measures["loss"] = results.column(model, technique, "loss").mean(axis=0)
            curves = Curves.of(results, model, technique)
        who = {"model": model, "technique": technique}
        for where, conditions in breakdowns:
            for name, masks in conditions.items():
                error = interval(errors.among(masks["test"])).within(0.0, worst)
                speed = curves.speed(masks["validation"]) if curves else (None, None)
                difficulty.conditions.append(
                    who
                    | where
                    | {"value": name, "items": int(masks["test"].sum()), "error": error.mean}
                    | {"error_low": error.low, "error_high": error.high}
                    | {"loss": float(measures["loss"][masks["test"]].mean()) if curves else None}
                    | {"examples_to_level": speed[0], "error_while_training": speed[1]}
                )
        for measure, values in measures.items():
            _test(difficulty, who | {"measure": measure}, values, breakdowns)
    return difficulty


def _default_within(results: Results) -> str | None:
    """The first parameter that names a few kinds of instance, such as the type of outlier."""
    for name in results.parameters:
        values = results.rows["test"][name]
        named = name != "label" and values.dtype.kind == "U"
        if named and len(np.unique(values)) <= MOST_GROUPS_BY_DEFAULT:
            return name
    return None


def _masks(results: Results, parameter: str) -> dict[str, Masks]:
    conditions = Conditions.of(results.rows["test"][parameter])
    by_split = {split: conditions.masks(rows[parameter]) for split, rows in results.rows.items()}
    return {name: {split: by_split[split][name] for split in by_split} for name in conditions.names}


def _breakdowns(
    results: Results, within: str | None
) -> Iterator[tuple[dict[str, str], dict[str, Masks]]]:
    masks = {parameter: _masks(results, parameter) for parameter in results.parameters}
    for parameter, conditions in masks.items():
        yield {"within": OVERALL, "parameter": parameter}, conditions
    for group, members in masks[within].items() if within else ():
        for parameter, conditions in masks.items():
            narrowed = {
                name: {split: items[split] & members[split] for split in items}
                for name, items in conditions.items()
                if (items["test"] & members["test"]).any()
            }
            if parameter != within:
                yield {"within": f"{within}={group}", "parameter": parameter}, narrowed


def _test(
    difficulty: Difficulty,
    who: dict[str, str],
    values: NDArray,
    breakdowns: list[tuple[dict[str, str], dict[str, Masks]]],
) -> None:
    samples = [
        {name: values[masks["test"]] for name, masks in conditions.items()}
        for _, conditions in breakdowns
    ]
    p_values = holm([kruskal_p(list(groups.values())) for groups in samples])
    for (where, _), groups, p in zip(breakdowns, samples, p_values, strict=True):
        means = {name: float(group.mean()) for name, group in groups.items()}
        ranked = sorted(means, key=means.__getitem__)
        extremes = {"easiest": ranked[0], "hardest": ranked[-1]}
        difficulty.effects.append(who | where | {"p": p, "significant": p < ALPHA} | extremes)
        if p >= ALPHA:
            continue
        pairs = list(combinations(groups, 2))
        pair_p = holm([rank_sum_p(groups[a], groups[b]) for a, b in pairs])
        difficulty.contrasts.extend(
            who
            | where
            | {"a": a, "b": b, "mean_a": means[a], "mean_b": means[b]}
            | {"p": p_pair, "significant": p_pair < ALPHA}
            for (a, b), p_pair in zip(pairs, pair_p, strict=True)
        )


def rank_sum_p(a: NDArray, b: NDArray) -> float:
    if np.ptp(np.concatenate([a, b])) == 0:
        return 1.0
    return float(stats.mannwhitneyu(a, b, method="asymptotic").pvalue)
