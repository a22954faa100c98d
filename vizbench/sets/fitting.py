"""Composing the network that the data's structure calls for, and fitting it."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from vizbench.execution.progress import progress
from vizbench.sets.atlas import Atlas
from vizbench.sets.checking import held_out_fit
from vizbench.sets.data import WELL_OBSERVED, SetData
from vizbench.sets.gp import Basis, likeliest_basis
from vizbench.sets.maps import Scale, standard_features
from vizbench.sets.model import SetModel
from vizbench.sets.network import (
    NARROWING_SHARE,
    CompositionLink,
    FeatureLink,
    Link,
    OutcomeLink,
    descend,
    tether,
)
from vizbench.sets.predictor import Predictor, Profiles
from vizbench.sets.settings import Settings
from vizbench.sets.starts import LENGTH_SCALE, condition_start, principal_start, set_start
from vizbench.sets.traits import Traits
from vizbench.sets.ukr import FOLDS

GUIDED_LENGTH_SCALE = 2.5
"""With the outcomes laid along an axis, a nearly flat surface keeps them there."""
TRIAL_STEPS = 0.1
"""The share of the steps that a fit without some sets gets."""


def fit_model(data: SetData, settings: Settings, earlier: SetModel | None = None) -> SetModel:
    """Fit the member map, then all other maps jointly. `earlier` gives the starting positions."""
    begin = NARROWING_SHARE if earlier else 0.0
    steps = round(settings.steps * (1 - begin))
    with (
        torch.random.fork_rng(devices=[]),
        progress("Fitting the maps", 2.3 * steps or 1) as report,
    ):
        torch.default_generator.manual_seed(settings.seed)
        atlas = Atlas(data, settings, {})
        link = _feature_link(atlas, "member")
        start = _resumed(earlier, atlas, "member") if earlier else principal_start(link.values)
        atlas = replace(atlas, latents=descend({"member": start}, [link], steps, begin, report))
        starts, links, outcomes = _joint_network(atlas, earlier)
        latents = descend(starts, links, steps, begin, lambda step: report(steps + step))
        model = _with_predictor(replace(atlas, latents={**atlas.latents, **latents}), outcomes)
        return replace(model, held_out=held_out_fit(model, partial(_trial, model)))


def _trial(whole: SetModel, fewer: SetData) -> SetModel:
    """A quick fit of part of the data. It takes over the member map and the length scales."""
    atlas = Atlas(fewer, whole.atlas.settings, {"member": whole.atlas.latents["member"]})
    starts, links, outcomes = _joint_network(atlas, None)
    latents = descend(starts, links, round(TRIAL_STEPS * atlas.settings.steps))
    atlas = replace(atlas, latents={**atlas.latents, **latents})
    return _with_predictor(atlas, outcomes, whole.predictor.basis)


def _feature_link(atlas: Atlas, kind: str) -> FeatureLink:
    return FeatureLink(kind, standard_features(atlas.data.items(kind)), atlas.bandwidth(kind))


def _joint_network(
    atlas: Atlas, earlier: SetModel | None
) -> tuple[dict[str, Tensor], list[Link], OutcomeLink]:
    data, densities, balance = atlas.data, atlas.set_densities, atlas.settings.balance
    observed, patterns = atlas.observed(), tether(densities)
    values = [seen.values for seen in data.observations]
    standard = Scale.of(values).standard(values)
    sets, guided = set_start(densities, patterns, observed[0][1], standard, may_guide=balance > 0)
    length_scale = GUIDED_LENGTH_SCALE if guided else LENGTH_SCALE
    outcomes = OutcomeLink(observed, standard, {"set": patterns}, length_scale, balance)
    links: list[Link] = [CompositionLink("set", densities, atlas.bandwidth("set")), outcomes]
    starts = {"set": sets}
    if data.conditions.columns:
        links.append(features := _feature_link(atlas, "condition"))
        starts["condition"] = principal_start(features.values)
    elif "condition" in data.structure:
        count = len(atlas.names("condition"))
        starts["condition"] = condition_start(
            sets[observed[0][1]], observed[-1][1], standard, count
        )
    if earlier:
        starts = {kind: _resumed(earlier, atlas, kind) for kind in starts}
    return starts, links, outcomes


def _resumed(earlier: SetModel, atlas: Atlas, kind: str) -> Tensor:
    """Where the earlier fit left each item, or where it would place one that is new or changed."""
    old = earlier.atlas
    known = replace(earlier.maps[kind], positions=old.latents[kind])
    if kind != "set":
        return old.extended(known, atlas.data.items(kind)).at(atlas.names(kind))
    changed = {
        name: lineup
        for name, lineup in atlas.data.sets.items()
        if old.data.sets.get(name) != lineup
    }
    if changed:
        placed = old.compositions.place(atlas.densities.of(changed.values()))
        known = known.including(changed, placed)
    return known.at(atlas.names(kind))


def _with_predictor(atlas: Atlas, outcomes: OutcomeLink, basis: Basis | None = None) -> SetModel:
    """Learn the outcomes from the positions that the items would get if they were new.

    A fitted position has seen its own outcomes, so a predictor on those would be too sure.
    """
    manifolds = {"set": atlas.compositions} | (
        {"condition": atlas.features("condition")} if atlas.data.conditions.columns else {}
    )
    positions, held_out = dict(atlas.latents), dict(atlas.latents)
    for kind, manifold in manifolds.items():
        positions[kind] = held_out[kind] = manifold.place(manifold.values)
        items = next(items for name, items in outcomes.inputs if name == kind)
        rare = torch.bincount(items, minlength=len(manifold.values)) < WELL_OBSERVED
        if rare.any() and len(rare) >= 2 * FOLDS:
            held_out[kind] = torch.where(rare[:, None], manifold.place_held_out(), positions[kind])
    traits = Traits.fitted(atlas.data)
    profiles = {"set": Profiles(held_out["set"], *traits.of_fitted_sets)}
    if "condition" in held_out:
        profiles["condition"] = Profiles.of_conditions(held_out["condition"])
    widths = {"set": traits.widths, "condition": [2]}
    predictor = Predictor.fitted(
        basis or likeliest_basis(outcomes.points(held_out), outcomes.outcomes),
        [(profiles[kind], items) for kind, items in outcomes.inputs],
        [width for kind, _ in outcomes.inputs for width in widths[kind]],
        outcomes.outcomes,
    )
    return SetModel(atlas, positions, traits, predictor)
