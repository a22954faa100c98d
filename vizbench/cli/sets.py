"""The `sets` commands."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from vizbench.cli.output import AsJson, columns, emit
from vizbench.core.errors import VizbenchError

app = Typer(
    help="Map sets and their members, predict outcomes and suggest line-ups.", no_args_is_help=True
)

ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A folder from `vizbench sets fit`.")]
NewMembers = Annotated[Path | None, Option(help="New members, with the model's features.")]
Opponent = Annotated[str | None, Option(help="A set to play against.", show_default="the average")]
Condition = Annotated[str | None, Option(help="A condition.", show_default="the average")]
Bandwidth = Annotated[float | None, Option(help="Higher is smoother.", show_default="√(16/πN)")]


@app.command()
def fit(
    out: Annotated[Path, Option(help="Folder for the model.")],
    members: Annotated[Path | None, Option(help="Table: member and features.")] = None,
    sets: Annotated[Path | None, Option(help="Table: set, member; optional weight, role.")] = None,
    outcomes: Annotated[
        Path | None, Option(help="Table: set, optional opponent and condition, and outcomes.")
    ] = None,
    conditions: Annotated[Path | None, Option(help="Table: condition and features.")] = None,
    structure: Annotated[
        str | None,
        Option(
            help="What outcomes depend on: set, or set with opponent, condition or both, "
            "as set,opponent.",
            show_default="the outcome table's columns",
        ),
    ] = None,
    extra: Annotated[
        list[str] | None, Option(help="A column only to colour maps by. Repeat for more.")
    ] = None,
    run: Annotated[
        list[str] | None,
        Option(help="An outliers run or comparison, in place of tables. Repeat for more."),
    ] = None,
    dataset: Annotated[str | None, Option(help="The runs' dataset, if it has moved.")] = None,
    start: Annotated[
        Path | None, Option(help="A model to continue from, adding these data to its own.")
    ] = None,
    steps: Annotated[int | None, Option(help="Gradient steps.", show_default="150")] = None,
    balance: Annotated[
        float | None,
        Option(help="The outcomes' pull on the set map; the line-ups' is 1.", show_default="0.75"),
    ] = None,
    member_bandwidth: Bandwidth = None,
    set_bandwidth: Bandwidth = None,
    density_bandwidth: Annotated[
        float | None, Option(help="A member's reach on the member map.", show_default="0.2")
    ] = None,
    density_grid: Annotated[
        int | None, Option(help="Cells along a density's side.", show_default="2.3 / bandwidth")
    ] = None,
    seed: Annotated[int | None, Option(help="Seed of the start.", show_default="0")] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a model of other data or settings.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Fit maps of members, sets and conditions, and the outcomes over them."""
    import vizbench.sets

    model = vizbench.sets.fit(
        members=members,
        sets=sets,
        outcomes=outcomes,
        conditions=conditions,
        structure=structure,
        extra=extra or (),
        run=run or (),
        dataset=dataset,
        start=start,
        out=out,
        overwrite=overwrite,
        steps=steps,
        balance=balance,
        member_bandwidth=member_bandwidth,
        set_bandwidth=set_bandwidth,
        density_bandwidth=density_bandwidth,
        density_grid=density_grid,
        seed=seed,
    )
    checked = map(model.held_out.statement, model.data.outcomes) if model.held_out else ()
    emit(as_json, model.summary(), "\n".join([f"{out}: {model}", *checked]))


@app.command()
def predict(
    model: ModelFolder,
    sets: Annotated[Path, Option(help="Table of line-ups: set, member; optional weight, role.")],
    members: NewMembers = None,
    conditions: Annotated[
        Path | None, Option(help="New conditions, with the model's features.")
    ] = None,
    matches: Annotated[
        Path | None, Option(help="Table of what to predict: set, and opponent or condition.")
    ] = None,
    opponent: Opponent = None,
    condition: Condition = None,
    as_json: AsJson = False,
) -> None:
    """Predict the outcomes of line-ups, with their standard deviations."""
    import vizbench.sets

    rows = vizbench.sets.predict(
        model,
        sets=sets,
        members=members,
        conditions=conditions,
        matches=matches,
        opponent=opponent,
        condition=condition,
    )
    table = columns([list(rows[0]), *(list(row.values()) for row in rows)])
    emit(as_json, {"predictions": rows}, table)


@app.command()
def suggest(
    model: ModelFolder,
    at: Annotated[str | None, Option(metavar="X,Y", help="A point on the set map.")] = None,
    want: Annotated[
        list[str] | None,
        Option(metavar="OUTCOME=VALUE", help="A number, min or max. Repeat for more outcomes."),
    ] = None,
    available: Annotated[
        Path | None, Option(help="Table with a column member.", show_default="all members")
    ] = None,
    members: NewMembers = None,
    keep: Annotated[
        list[str] | None, Option(help="A member who must be in. Repeat for more.")
    ] = None,
    size: Annotated[
        int | None, Option(help="Members in a line-up.", show_default="as in the sets there")
    ] = None,
    count: Annotated[int, Option(help="Line-ups to suggest.")] = 5,
    opponent: Opponent = None,
    condition: Condition = None,
    as_json: AsJson = False,
) -> None:
    """Suggest line-ups for a point on the map, or for wanted outcomes."""
    point, wanted = None if at is None else _point(at), dict(map(_wish, want or ()))
    import vizbench.sets

    rows = vizbench.sets.suggest(
        model,
        at=point,
        want=wanted,
        available=available,
        members=members,
        keep=keep or (),
        size=size,
        count=count,
        opponent=opponent,
        condition=condition,
    )
    emit(as_json, {"suggestions": rows}, "\n\n".join(map(_suggestion_text, rows)))


@app.command()
def serve(
    model: ModelFolder,
    port: Annotated[int, Option(help="Port on this computer; 0 picks a free one.")] = 0,
    open_browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Explore the linked maps in a browser."""
    import vizbench.sets

    vizbench.sets.serve(model, port=port, open_browser=open_browser)


def _point(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise VizbenchError(f"--at {text} is not a point. Write it as --at=0.3,-0.5.") from None


def _wish(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise VizbenchError(f"--want {text} has no value. Write {text}=max, =min or =NUMBER.")
    return name.strip(), value.strip()


def _suggestion_text(row: dict[str, Any]) -> str:
    figures = ", ".join(f"{name} {v:.4g}" for name, v in row.items() if isinstance(v, float))
    verdict = "" if row["meets_goal"] else "; misses the goal"
    return f"{figures}{verdict}\n" + columns([["", *seat.values()] for seat in row["members"]])
