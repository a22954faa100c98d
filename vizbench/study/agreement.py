"""Whether people and models find the same things hard."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vizbench.analysis.results import Results
from vizbench.analysis.verdicts import conclude
from vizbench.core.metrics import gain
from vizbench.study.participant_means import (
    Grouping,
    Means,
    conditions_of,
    mean_interval,
    or_none,
    ratio,
    spearman,
)
from vizbench.study.responses import ERROR_RATE, TIME, Responses, right_answers
from vizbench.study.significance import Row

FEWEST_VALUES = 3
"""Two values always correlate perfectly, one way or the other."""


@dataclass(frozen=True)
class Agreement:
    winners: list[Row]
    correlations: list[Row]
    consistency: list[Row]
    items: list[Row]

    @classmethod
    def of(
        cls, responses: Responses, results: Results, contrasts: list[Row], within: str | None
    ) -> Self:
        """`contrasts` are people's, between techniques on the main measure.

        The errors of a model that did not learn say nothing about the pictures, so it is left out.
        """
        found = cls(_winners(results, contrasts), [], [], [])
        for model, technique in results.groups:
            theirs = responses.where(responses.techniques == technique)
            if len(theirs.ids) and results.learned(model, technique):
                pairing = _Pairing(theirs, results, model, technique)
                found.correlations.extend(pairing.correlations(within))
                if np.isin(theirs.ids, results.rows["test"]["id"]).all():
                    consistency, items = pairing.by_item()
                    found.consistency.append(consistency)
                    found.items.extend(items)
        return found


def _winners(results: Results, contrasts: list[Row]) -> list[Row]:
    by_pair = {frozenset((row["a"], row["b"])): row for row in contrasts}
    rows = []
    for verdict in conclude(results).verdicts:
        if (people := by_pair.get(frozenset((verdict.a, verdict.b)))) is None:
            continue
        if not any(results.learned(verdict.model, name) for name in (verdict.a, verdict.b)):
            continue
        errors = {people["a"]: people["mean_a"], people["b"]: people["mean_b"]}
        lead = errors[verdict.b] - errors[verdict.a]
        winner = (verdict.a if lead > 0 else verdict.b) if people["significant"] and lead else None
        rows.append(
            {"model": verdict.model, "a": verdict.a, "b": verdict.b}
            | {"model_winner": verdict.winner, "people_winner": winner}
            | {"same_winner": verdict.winner == winner if verdict.winner and winner else None}
            | {"same_direction": lead * gain(verdict.metric, verdict.difference) > 0}
        )
    return rows


@dataclass(frozen=True)
class _Pairing:
    """One model beside the people who saw the same technique."""

    responses: Responses
    results: Results
    model: str
    technique: str

    @property
    def who(self) -> Row:
        return {"model": self.model, "technique": self.technique}

    def correlations(self, within: str | None) -> list[Row]:
        """People's mean in each condition against the model's error on all its test items."""
        responses, test = self.responses, self.results.rows["test"]
        people = Grouping.by_name(responses.participants)
        errors = self.results.errors(self.model, self.technique).mean(axis=0)
        shared = [name for name in self.results.parameters if name in responses.parameters]
        groupings = {
            name: _grouped_alike(responses.parameters[name], test[name]) for name in shared
        }
        slices = {"all": (np.ones(len(people.codes), bool), np.ones(len(errors), bool))}
        if within in groupings:
            ours, theirs = groupings[within]
            for code, name in enumerate(ours.names):
                slices[f"{within}={name}"] = ours.codes == code, theirs.codes == code
        rows = []
        for where, (answers, items) in slices.items():
            for name, (ours, theirs) in groupings.items():
                modelled = _means_by_code(theirs.among(items), errors)
                for measure in (responses.main_measure, TIME):
                    if measure not in responses.measures:
                        continue
                    found = Means.of(
                        people, ours.among(answers), responses.measures[measure]
                    ).overall
                    measured = np.array([found.get(value, np.nan) for value in ours.names])
                    if (count := int(np.isfinite(measured + modelled).sum())) >= FEWEST_VALUES:
                        rows.append(
                            self.who
                            | {"within": where, "parameter": name, "measure": measure}
                            | {"values": count, "spearman": or_none(spearman(measured, modelled))}
                        )
        return rows

    def by_item(self) -> tuple[Row, list[Row]]:
        """Geirhos et al.'s error consistency, and each item's error rates.

        It is Cohen's kappa on right and wrong, of each participant with each seed: 0 if they
        agree no more than their accuracies alone imply, and 1 if they miss the same items.
        """
        responses, results = self.responses, self.results
        people, items = Grouping.by_name(responses.participants), Grouping.by_name(responses.ids)
        ids = results.rows["test"]["id"]
        order = np.argsort(ids)
        rows = order[np.searchsorted(ids, items.names, sorter=order)]
        said = results.column(self.model, self.technique, "prediction")[:, rows]
        missed = ~right_answers(results.task.labels.kind, results.labels[rows], said)
        wrong = responses.measures[ERROR_RATE]
        kappas = np.array([_kappas(people, wrong, seed[items.codes]) for seed in missed])
        defined = ratio(np.nansum(kappas, axis=0), np.isfinite(kappas).sum(axis=0))
        defined = defined[np.isfinite(defined)]
        kappa, low, high = mean_interval(defined, -1, 1) if len(defined) else (None, None, None)
        by_people, by_model = _means_by_code(items, wrong), missed.mean(axis=0)
        consistency = (
            self.who
            | {"participants": len(defined), "items": len(rows)}
            | {"kappa": kappa, "low": low, "high": high}
            | {"item_spearman": or_none(spearman(by_people, by_model))}
        )
        table = zip(items.names, np.bincount(items.codes), by_people, by_model, strict=True)
        return consistency, [
            self.who
            | {"id": name, "responses": int(count)}
            | {"people_error_rate": float(ours), "model_error_rate": float(theirs)}
            for name, count, ours, theirs in table
        ]


def _grouped_alike(ours: NDArray, theirs: NDArray) -> tuple[Grouping, Grouping]:
    """Responses and test items, in the conditions that the responses fall into."""
    if not (ours.dtype.kind in "iuf" and theirs.dtype.kind in "iuf"):
        ours, theirs = (np.char.lower(values.astype(str)) for values in (ours, theirs))
    conditions = conditions_of(ours)
    return Grouping.by_conditions(conditions, ours), Grouping.by_conditions(conditions, theirs)


def _means_by_code(groups: Grouping, values: NDArray) -> NDArray:
    usable, count = groups.codes >= 0, len(groups.names)
    codes = groups.codes[usable]
    return ratio(np.bincount(codes, values[usable], count), np.bincount(codes, minlength=count))


def _kappas(people: Grouping, wrong: NDArray, missed: NDArray) -> NDArray:
    ours, theirs, observed = (_means_by_code(people, v) for v in (wrong, missed, wrong == missed))
    expected = ours * theirs + (1 - ours) * (1 - theirs)
    return ratio(observed - expected, 1 - expected)
