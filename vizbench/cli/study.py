"""`vizbench study`: from a comparison to a user study, and back."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from vizbench import study
from vizbench.cli.columns import Columns, named_columns
from vizbench.cli.options import Overwrite
from vizbench.cli.output import AsJson, emit

app = Typer(no_args_is_help=True, help="Plan a user study, export it to reVISit, and analyse it.")

MovedDataset = Annotated[
    str | None, Option(help="Where the comparison's dataset is, if it has moved.")
]
Within = Annotated[str | None, Option(help="A parameter to look for effects within, such as type.")]


@app.command()
def plan(
    comparison: Annotated[str, Argument(metavar="COMPARISON", help="A finished comparison.")],
    trials: Annotated[int, Option(help="Test instances that each participant answers.")],
    out: Annotated[Path | None, Option(help="A folder for the plan, to export it from.")] = None,
    techniques: Annotated[
        list[str] | None,
        Option("--technique", "-t", help="A technique to study. Repeatable.", show_default="all"),
    ] = None,
    within: Within = None,
    seed: Annotated[int, Option(help="Seed of the choice of instances.")] = 0,
    dataset: MovedDataset = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Keep the conditions that the models tell apart, pick trials and list hypotheses."""
    made = study.plan(
        comparison,
        trials=trials,
        techniques=techniques or (),
        within=within,
        seed=seed,
        dataset=dataset,
        out=out,
        overwrite=overwrite,
    )
    where = f"Plan: {out / 'plan.html'}" if out else "Add --out DIR to keep this plan."
    emit(as_json, made.manifest.model_dump(mode="json"), f"{made}\n\n{where}")


@app.command()
def export(
    source: Annotated[
        str, Argument(metavar="PLAN|COMPARISON", help="A plan, or a comparison with --trials.")
    ],
    out: Annotated[Path, Option(help="The study's folder.")],
    trials: Annotated[int | None, Option(help="With a comparison: the trials to plan.")] = None,
    design: Annotated[str, Option(help="within or between subjects.")] = "within",
    practice: Annotated[int, Option(help="Practice trials for each technique.")] = 3,
    time_limit: Annotated[float, Option(help="Seconds for a trial; 0 for no limit.")] = 30,
    zoom: Annotated[int, Option(help="Screen pixels for each pixel of a picture.")] = 2,
    name: Annotated[
        str | None, Option(help="Its folder's name in reVISit.", show_default="that of --out")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a counterbalanced study for reVISit."""
    written = study.export(
        source,
        out=out,
        trials=trials,
        design=design,
        practice=practice,
        time_limit=time_limit,
        zoom=zoom,
        name=name,
        overwrite=overwrite,
    )
    emit(as_json, asdict(written) | {"path": str(out)}, str(written))


@app.command()
def analyze(
    responses: Annotated[
        Path,
        Argument(
            metavar="RESPONSES",
            help="reVISit's tidy CSV, or a table of participant, technique, answer, truth or id.",
        ),
    ],
    against: Annotated[str | None, Option(help="A comparison to hold people against.")] = None,
    out: Annotated[Path | None, Option(help="A folder for the report and its tables.")] = None,
    task: Annotated[str | None, Option(help="Score a table as this task does, say ratio.")] = None,
    column: Columns = None,
    by: Annotated[
        list[str] | None, Option(help="A parameter to report by. Repeatable.", show_default="all")
    ] = None,
    within: Within = None,
    drop_outliers: Annotated[
        bool, Option("--drop-outliers", help="Leave out participants beyond 1.5 SD.")
    ] = False,
    exclude: Annotated[
        list[str] | None, Option(help="A participant to leave out. Repeatable.")
    ] = None,
    include_unfinished: Annotated[
        bool, Option("--include-unfinished", help="Count participants still in progress too.")
    ] = False,
    seed: Annotated[int, Option(help="Seed of the robustness curve's subsets.")] = 0,
    dataset: MovedDataset = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Report people's errors and times, and how far they agree with the models."""
    found = study.analyze(
        responses,
        against=against,
        dataset=dataset,
        task=task,
        columns=named_columns(column),
        by=by or (),
        within=within,
        drop_outliers=drop_outliers,
        exclude=exclude or (),
        include_unfinished=include_unfinished,
        seed=seed,
        out=out,
        overwrite=overwrite,
    )
    where = f"Report: {out / 'report.html'}" if out else "Add --out DIR for every table and chart."
    emit(as_json, asdict(found), f"{found}\n\n{where}")
