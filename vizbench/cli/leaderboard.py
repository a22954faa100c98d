"""The commands that enter, check and build the leaderboard, and keep its suite."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import vizbench
from vizbench.cli.hub import DryRun, Public
from vizbench.cli.options import Device, Epochs, Overwrite, Size, Techniques, Workers
from vizbench.cli.output import AsJson, columns, emit

app = typer.Typer(no_args_is_help=True, help="Check, build and rerun the public leaderboard.")

BoardName = Annotated[
    str, Argument(metavar="BOARD", help="The board's folder, or owner/name@revision.")
]
Records = Annotated[
    Path | None,
    Option(
        help="The folder of rerun records, outside the board.", show_default="~/.vizbench/reruns"
    ),
]


def submit(
    source: Annotated[
        Path,
        Argument(
            metavar="COMPARISON|PREDICTIONS",
            help="A comparison on official:TASK, or a table with the columns id and prediction.",
        ),
    ],
    board: Annotated[Path, Option(help="The board's folder.")] = Path("leaderboard"),
    techniques: Annotated[
        list[str] | None,
        Option(
            "--technique",
            "-t",
            help="A config to submit, or the pictures that the predictions answer.",
            show_default="all of a comparison",
        ),
    ] = None,
    name: Annotated[
        str | None, Option(help="The name on the board.", show_default="the technique's or model's")
    ] = None,
    author: Annotated[str, Option(help="Whom to credit.")] = "",
    notes: Annotated[str, Option(help="What readers should know, such as the prompt.")] = "",
    sources: Annotated[
        list[Path] | None,
        Option("--source", help="The technique's file, or one that it imports. Repeat for more."),
    ] = None,
    task: Annotated[str | None, Option(help="For predictions: the official task.")] = None,
    zero_shot: Annotated[
        bool | None,
        Option("--zero-shot/--trained", help="Whether the model saw no examples of the task."),
    ] = None,
    items: Annotated[
        int | None, Option(help="60 enters the short track.", show_default="all that are answered")
    ] = None,
    dataset: Annotated[
        str | None, Option(help="Where the data is.", show_default="found or generated")
    ] = None,
    hub: Annotated[
        str | None, Option(metavar="REPO", help="Also open a pull request on this hub dataset.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an entry of this name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Turn a comparison or predictions into checked leaderboard entries."""
    made = vizbench.submit(
        source,
        board=board,
        techniques=techniques or (),
        name=name,
        author=author,
        notes=notes,
        sources=sources or (),
        task=task,
        setting=None if zero_shot is None else "zero-shot" if zero_shot else "trained",
        items=items,
        dataset=dataset,
        hub=hub,
        overwrite=overwrite,
    )
    emit(as_json, vars(made) | {"entries": [str(entry) for entry in made.entries]}, str(made))


@app.command()
def check(board: BoardName = "leaderboard", as_json: AsJson = False) -> None:
    """Recompute every score of a board, or of one entry. No entry's code is run."""
    found = vizbench.check_leaderboard(board)
    scores = {entry.manifest.place: entry.manifest.scores for entry in found.entries}
    if found.passed or as_json:
        text = f"Passed: {len(scores):,} {'entry' if len(scores) == 1 else 'entries'}."
        emit(as_json, {"passed": found.passed, "problems": found.problems, "scores": scores}, text)
    if not found.passed:
        raise vizbench.VizbenchError("\nError: ".join(found.problems))


@app.command()
def build(
    out: Annotated[Path, Option(help="The folder to write the site to.")],
    board: BoardName = "leaderboard",
    records: Records = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Check a board and write its static site, with JSON and CSV."""
    page = vizbench.build_leaderboard(board, out=out, records=records, overwrite=overwrite)
    emit(as_json, {"page": str(page)}, f"Page: {page}")


@app.command()
def rerun(
    entry: Annotated[Path, Argument(metavar="ENTRY", help="An entry's folder.")],
    records: Records = None,
    workers: Workers = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Redraw and retrain an entry on fresh seeds. This RUNS ITS CODE, so read that first."""
    record = vizbench.rerun_entry(entry, records=records, workers=workers, device=device)
    emit(as_json, record.model_dump(mode="json"), str(record))
    raise typer.Exit(0 if record.reproduced else 1)


@app.command()
def freeze(
    sources: Annotated[
        list[str],
        Argument(metavar="TASK|DATASET...", help="Tasks to generate, or datasets of them."),
    ],
    techniques: Techniques = None,
    size: Size = None,
    epochs: Epochs = None,
    version: Annotated[
        int | None, Option(help="The suite's version.", show_default="as it is")
    ] = None,
    add: Annotated[bool, Option("--add", help="Keep the suite's other tasks.")] = False,
    workers: Workers = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Change tasks without a new version.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """For maintainers: write the official suite from these tasks."""
    suite = vizbench.freeze_suite(
        *sources,
        techniques=techniques,
        size=size,
        epochs=epochs,
        version=version,
        add=add,
        workers=workers,
        overwrite=overwrite,
    )
    rows = [
        (task.name, task.size, task.model.spec, task.recipe.epochs, " ".join(task.techniques))
        for task in suite.manifest.tasks.values()
    ]
    table = columns([("Task", "Size", "Model", "Epochs", "Techniques"), *rows])
    emit(as_json, suite.manifest.model_dump(), f"{table}\nSuite: {suite.path}")


@app.command()
def publish_suite(
    owner: Annotated[str, Argument(metavar="OWNER", help="A hub user or organization.")],
    tasks: Annotated[
        list[str] | None, Option("--task", help="Repeat for more.", show_default="all")
    ] = None,
    public: Public = False,
    dry_run: DryRun = False,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Generate the official datasets, and publish each as OWNER/vizbench-TASK@suite-vN."""
    published = vizbench.publish_suite(
        owner, tasks or (), public=public, dry_run=dry_run, workers=workers
    )
    emit(as_json, {"published": [vars(one) for one in published]}, "\n".join(map(str, published)))
