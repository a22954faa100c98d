"""The commands that train, score and compare."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import vizbench
from vizbench.cli.options import (
    DataSeed,
    DatasetName,
    Device,
    Edition,
    Epochs,
    Graphs,
    Out,
    Overwrite,
    RecipeName,
    Scheduler,
    Size,
    Techniques,
    Workers,
)
from vizbench.cli.output import AsJson, columns, emit

MODEL_HELP = "A name from `vizbench list models`, or any that timm knows."
Models = Annotated[
    list[str] | None,
    Option("--model", help=f"{MODEL_HELP} Repeat for more.", show_default="the task's"),
]
Seeds = Annotated[int, Option(help="Trainings per technique and model.")]


def train(
    dataset: DatasetName,
    technique: Annotated[str, Option("--technique", "-t", help="A config of the dataset.")],
    out: Out,
    model: Annotated[str | None, Option(help=MODEL_HELP, show_default="the task's")] = None,
    recipe: RecipeName = "quick",
    epochs: Epochs = None,
    seed: Annotated[int, Option(help="Seed of the weights and the order of examples.")] = 0,
    pretrained: Annotated[
        bool, Option("--pretrained", help="Start from the timm model's published weights.")
    ] = False,
    threads: Annotated[
        int | None,
        Option(help="On a busy machine, fewer are faster.", show_default="one per core"),
    ] = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Train one model on one technique's pictures."""
    run = vizbench.train(
        dataset,
        technique,
        out=out,
        model=model,
        recipe=recipe,
        epochs=epochs,
        seed=seed,
        pretrained=pretrained,
        threads=threads,
        device=device,
        overwrite=overwrite,
    )
    text = f"{columns(list(run.metrics.items()))}\nRun: {out}"
    emit(as_json, {"metrics": run.metrics, "run": str(out)}, text)


def evaluate(
    source: Annotated[
        str, Argument(metavar="RUN|DATASET", help="A run; or, with --predictions, a dataset.")
    ],
    technique: Annotated[
        str | None, Option("--technique", "-t", help="A config.", show_default="the run's")
    ] = None,
    dataset: Annotated[
        str | None, Option(help="The dataset to score a run on.", show_default="its own")
    ] = None,
    predictions: Annotated[
        Path | None, Option(help="A table with the columns id and prediction.")
    ] = None,
    split: Annotated[str, Option(help="test, validation or train.")] = "test",
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Score a run, or anyone's predictions."""
    metrics = vizbench.evaluate(
        source, technique, dataset=dataset, predictions=predictions, split=split, device=device
    )
    emit(as_json, {"metrics": metrics}, columns(list(metrics.items())))


def compare(
    source: Annotated[
        str,
        Argument(metavar="TASK|DATASET", help="A task to generate, official:TASK, or a dataset."),
    ],
    out: Out,
    techniques: Techniques = None,
    models: Models = None,
    recipe: RecipeName = "quick",
    epochs: Epochs = None,
    seeds: Seeds = 3,
    edition: Edition = None,
    size: Size = None,
    seed: DataSeed = None,
    graphs: Graphs = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Find out which technique makes a task easier: generate, train, judge and report."""
    comparison = vizbench.compare(
        source,
        techniques,
        out=out,
        models=models or (),
        recipe=recipe,
        epochs=epochs,
        seeds=seeds,
        edition=edition,
        size=size,
        seed=seed,
        graphs=graphs or (),
        workers=workers,
        scheduler=scheduler,
        device=device,
        overwrite=overwrite,
    )
    data = comparison.manifest.model_dump(include={"verdicts", "audit", "digests"})
    emit(as_json, data | {"report": str(comparison.report)}, str(comparison))


def report(
    sources: Annotated[
        list[str], Argument(metavar="COMPARISON|RUN...", help="Comparisons or runs on equal data.")
    ],
    out: Annotated[Path, Option(help="The HTML file to write.")],
    dataset: Annotated[
        str | None, Option(help="Where the runs' dataset is, if it has moved.")
    ] = None,
    within: Annotated[
        str | None, Option(help="A parameter to analyse difficulty within, such as type.")
    ] = None,
    maps: Annotated[
        list[str] | None,
        Option("--map", help="One parameter, or two as A,B, to map the winner over. Repeatable."),
    ] = None,
    paper: Annotated[
        Path | None, Option(help="A folder for figures, tables and the methods paragraph.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write one offline HTML page, and on request the figures and tables for a paper."""
    found = vizbench.report(
        *sources,
        out=out,
        dataset=dataset,
        within=within,
        maps=maps or (),
        paper=paper,
        overwrite=overwrite,
    )
    verdicts = [verdict.model_dump() for verdict in found.verdicts]
    emit(as_json, {"verdicts": verdicts, "report": str(out)}, f"{found}\nReport: {out}")


def reproduce(
    name: Annotated[
        str,
        Argument(
            help="node-count, edge-count, max-degree, shortest-path, outliers or bridge-clusters."
        ),
    ],
    out: Annotated[
        Path | None, Option(help="Folder for its comparison.", show_default="under out/reproduce")
    ] = None,
    techniques: Techniques = None,
    models: Models = None,
    recipe: RecipeName = "quick",
    epochs: Epochs = None,
    seeds: Seeds = 3,
    edition: Annotated[str | None, Option(help="paper or standard.", show_default="paper")] = None,
    size: Size = None,
    graphs: Graphs = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run a paper's experiment, and print its table beside the published figures."""
    found = vizbench.reproduce(
        name,
        techniques,
        out=out or Path("out/reproduce") / "-".join(filter(None, [name, edition])),
        edition=edition,
        size=size,
        graphs=graphs or (),
        models=models or (),
        recipe=recipe,
        epochs=epochs,
        seeds=seeds,
        device=device,
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    claims = [claim._asdict() for claim in found.claims]
    emit(as_json, {"rows": found.rows, "claims": claims}, str(found))
