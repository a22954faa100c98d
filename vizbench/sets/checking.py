"""Trying a fit on sets that it has not seen, beside a plain baseline."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from vizbench.sets.data import Observation, SetData
from vizbench.sets.held_out import HeldOut, OutcomeFit
from vizbench.sets.maps import as_matrix
from vizbench.sets.model import SetModel
from vizbench.sets.predictor import Observed, Profiles
from vizbench.sets.regression import Moments, Regression

FOLDS = 5
ENOUGH_SETS = 300
"""No more folds are run once this many sets have been held out."""
FEWEST_SETS, FEWEST_ROWS = 10, 3


def held_out_fit(model: SetModel, fit: Callable[[SetData], SetModel]) -> HeldOut | None:
    """Have `fit` make the model again without a fifth of its sets, and predict their outcomes."""
    data = model.data
    names = sorted({seen.names[0] for seen in data.observations})
    if len(names) < FEWEST_SETS:
        return None
    shuffled = [names[index] for index in torch.randperm(len(names)).tolist()]
    errors, n_sets = [], 0
    for fold in range(FOLDS):
        held = set(shuffled[fold::FOLDS])
        fewer = _without(data, held)
        if n_sets < ENOUGH_SETS and len(fewer.observations) >= FEWEST_ROWS:
            rows = [seen for seen in data.observations if seen.names[0] in held]
            errors.append(_errors(fit(fewer), model, rows))
            n_sets += len(held)
    if not errors:
        return None
    *squares, total = torch.cat(errors, 1).square().sum(1)
    explained = torch.where(total > 0, 1 - torch.stack(squares) / total, 0).T.tolist()
    r2 = {
        name: OutcomeFit(model=whole, map=by_map, baseline=baseline)
        for name, (whole, by_map, baseline) in zip(data.outcomes, explained, strict=True)
    }
    return HeldOut(sets=n_sets, rows=sum(own.shape[1] for own in errors), r2=r2)


def _without(data: SetData, held: set[str]) -> SetData:
    """A game against a held-out set goes too, since it is that set's game from the other side."""
    rows = [seen for seen in data.observations if held.isdisjoint(data.sets_in(seen))]
    sets = {name: lineup for name, lineup in data.sets.items() if name not in held}
    return data.model_copy(update={"sets": sets, "observations": rows})


def _errors(trial: SetModel, whole: SetModel, rows: list[Observation]) -> Tensor:
    """Of the model, its map alone, the baseline and the mean, for each row and outcome."""
    names = sorted({name for seen in rows for name in whole.data.sets_in(seen)})
    sets = {name: whole.data.sets[name] for name in names}
    part = whole.data.model_copy(update={"sets": sets, "observations": rows})
    items = replace(whole.atlas, data=part).observed()

    def observed(sets: Profiles) -> Observed:
        return [(sets if kind == "set" else trial.profiles(kind), own) for kind, own in items]

    located = trial.locate(list(sets.values())).profiles
    truth = as_matrix(seen.values for seen in rows)
    predictions = [
        trial.expected_of(observed(located)),
        trial.expected_of(observed(trial.spots("set", located.positions))),
        _baseline(trial, observed(located)),
        trial.scale.centre.expand_as(truth),
    ]
    return torch.stack(predictions) - truth


def _baseline(trial: SetModel, asked: Observed) -> Tensor:
    """Ridge regression on each side's mean features, and on the condition's position."""
    features = trial.traits.columns_of("features")

    def columns(observed: Observed) -> Tensor:
        parts = [
            (profiles.traits if name == "condition" else profiles.traits[:, features])[items]
            for name, (profiles, items) in zip(trial.data.structure, observed, strict=True)
        ]
        return torch.cat([*parts, torch.ones(len(parts[0]), 1)], 1).double()

    known = columns(trial.observed_inputs)
    centre, outcomes = known.mean(0), trial.scale.standard(trial.observed.tolist())
    regression = Regression.given(Moments.of([(known - centre, outcomes)]))
    return trial.scale.original(regression.mean(columns(asked) - centre))
