"""What `vizbench sets` does, as Python functions. A table is a file, or a list of dicts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from vizbench.core.arguments import PathLike, as_list
from vizbench.core.errors import VizbenchError, unknown
from vizbench.execution.progress import note
from vizbench.sets.data import MAX_MEMBERS, MAX_SETS_TIMES_ROLES, Items, SetData, check_count
from vizbench.sets.fitting import fit_model
from vizbench.sets.model import Row, SetModel
from vizbench.sets.predictor import Profiles
from vizbench.sets.reading import (
    Source,
    names_in,
    read_data,
    read_items,
    read_lineups,
    read_matches,
    table_of,
)
from vizbench.sets.settings import DISPLAY_SETTINGS, Settings
from vizbench.sets.storage import SetManifest, load, write_model

Model = SetModel | PathLike


def fit(
    *,
    members: Source | None = None,
    sets: Source | None = None,
    outcomes: Source | None = None,
    conditions: Source | None = None,
    structure: str | None = None,
    extra: Sequence[str] = (),
    run: PathLike | Sequence[PathLike] = (),
    dataset: PathLike | None = None,
    start: Model | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    **settings: float | None,
) -> SetModel:
    """Fit the maps to tables, or to the displays of outliers runs, and save them in `out`.

    `start` is an earlier model to continue from, with the data given here added to its own.
    `settings` are the fields of `Settings`.
    """
    earlier = None if start is None else _opened(start)
    usual = DISPLAY_SETTINGS if run else Settings()
    chosen = (earlier.atlas.settings if earlier else usual).changed(**settings)
    if earlier and chosen.density_side != earlier.atlas.settings.density_side:
        raise VizbenchError("A continued fit keeps its densities. Leave their options out.")
    old = earlier.data if earlier else None
    if run:
        from vizbench.sets.displays import read_displays

        if structure or extra or any(t is not None for t in (members, sets, outcomes, conditions)):
            raise VizbenchError("Give either --run or tables, not both.")
        data = read_displays(as_list(run), dataset, old)
    else:
        data = read_data(
            members=members,
            sets=sets,
            outcomes=outcomes,
            conditions=conditions,
            structure=structure,
            extra=as_list(extra),
            earlier=old,
        )
    data.check_size(chosen.density_side)
    if out is None:
        model = fit_model(data, chosen, earlier)
    else:
        with SetManifest.holding(Path(out)):
            if SetManifest.is_in(Path(out)) and not overwrite:
                model = _reused(Path(out), data, chosen)
            else:
                model = fit_model(data, chosen, earlier)
                write_model(model, Path(out), overwrite)
    _warn(model.warnings(of_map=True))
    return model


def _warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        note(warning)


def _reused(folder: Path, data: SetData, settings: Settings) -> SetModel:
    stored = load(folder)
    # Format 1 kept no pictures.
    same_data = stored.data.model_copy(update={"pictures": data.pictures}) == data
    if stored.atlas.settings != settings or not same_data:
        what = "settings" if stored.atlas.settings != settings else "data"
        raise VizbenchError(
            f"{folder} holds a model of other {what}. Use another folder, or add --overwrite."
        )
    note(f"{folder} already holds this model.")
    return stored


def predict(
    model: Model,
    *,
    sets: Source,
    members: Source | None = None,
    conditions: Source | None = None,
    matches: Source | None = None,
    opponent: str | None = None,
    condition: str | None = None,
) -> list[Row]:
    """Each outcome and its standard deviation, for each line-up or each row of `matches`.

    New `members` and `conditions` are placed on their maps without refitting. An opponent or
    condition that is not given is averaged over.
    """
    model = _opened(model)
    newcomers = _new_items(model, members, "member")
    data = model.data.updated(members=newcomers or Items())
    lineups, table = read_lineups(sets, data.members.features, data)
    check_count("sets", len(lineups), MAX_SETS_TIMES_ROLES // len(data.roles))
    located = model.locate(list(lineups.values()), newcomers)
    fitted = model.maps["set"]
    maps = {"set": fitted.including(lineups, located.profiles.positions)}
    if "condition" in data.structure:
        more = _new_items(model, conditions, "condition") or Items()
        maps["condition"] = model.atlas.extended(model.maps["condition"], more)
    elif conditions is not None:
        model.check_inputs("condition")
    maps["opponent"] = maps["set"]
    known = {name: set(maps[name].names) for name in data.structure} | {"set": set(lineups)}
    names = read_matches(matches, table, known)
    for name, value in (("opponent", opponent), ("condition", condition)):
        if value is not None:
            model.check_inputs(name)
            names[name] = [value] * len(names["set"])
    own = maps["set"].indices(names["set"]) - len(fitted.names)
    inputs = {"set": located.profiles[own]}
    if "opponent" in names:
        everyone = model.sets.including(located.profiles)
        inputs["opponent"] = everyone[maps["opponent"].indices(names["opponent"])]
    if "condition" in names:
        inputs["condition"] = Profiles.of_conditions(maps["condition"].at(names["condition"]))
    _warn(model.warnings())
    return [
        {name: column[index] for name, column in names.items()} | row
        for index, row in enumerate(model.describe(inputs, located.divergences[own]))
    ]


def suggest(
    model: Model,
    *,
    at: Sequence[float] | None = None,
    want: Mapping[str, float | str] | None = None,
    available: Source | None = None,
    members: Source | None = None,
    keep: Sequence[str] = (),
    size: int | None = None,
    count: int = 5,
    opponent: str | None = None,
    condition: str | None = None,
) -> list[Row]:
    """Line-ups for the point `at` on the set map, or for outcomes such as `{"error": "min"}`.

    The closest comes first. They are made of the `available` members and those to `keep`, and
    each says under `meets_goal` whether it comes close enough.
    """
    from vizbench.sets.goals import Goal, OutcomeGoal, PointGoal
    from vizbench.sets.suggesting import Search

    model = _opened(model)
    named = {"opponent": opponent, "condition": condition}
    others = {name: model.named(name, item) for name, item in named.items() if item is not None}
    newcomers = _new_items(model, members, "member")
    goal: Goal
    if want and at is None:
        goal = OutcomeGoal(model, want, others)
        warnings = model.warnings(goal.outcomes)
    elif at is not None and not want:
        goal, warnings = PointGoal(at), model.warnings()
    else:
        raise VizbenchError("Give either a point, as --at=0.3,-0.5, or --want OUTCOME=max.")
    known = {*model.data.members.features, *(newcomers or Items()).features}
    kept = list(dict.fromkeys(as_list(keep)))
    if strangers := [name for name in kept if name not in known]:
        raise unknown("member", strangers[0], known)
    if available is not None:
        table = table_of(available, "available", ["member"], MAX_MEMBERS)
        known = set(names_in(table, "member", known))
    found = Search(model, goal, known, kept, size, newcomers).best(count, others)
    _warn([*warnings, found.missed] if found.missed else warnings)
    return found.rows


def serve(model: Model, *, port: int = 0, open_browser: bool = False) -> None:
    """Explore the maps in a browser, until Ctrl+C. Port 0 picks a free one."""
    from vizbench.web.server import serve as run_server  # first: it names a missing extra

    from vizbench.sets.viewer.routes import viewer_app  # isort: skip

    title = "Set maps" if isinstance(model, SetModel) else Path(model).resolve().name
    run_server(viewer_app(_opened(model), title), port, open_browser)


def _opened(model: Model) -> SetModel:
    return model if isinstance(model, SetModel) else load(model)


def _new_items(model: SetModel, source: Source | None, kind: str) -> Items | None:
    columns = model.data.items(kind).columns
    if source is not None and not columns:
        raise VizbenchError(f"The model has no features of {kind}s to place new ones by. Refit it.")
    items = None if source is None else read_items(source, kind, columns)
    if items and model.data.displays and not {"color", "shape"} <= items.extras.keys():
        raise VizbenchError("New stimuli need the columns color and shape as well. Add them.")
    return items
