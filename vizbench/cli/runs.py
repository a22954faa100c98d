"""The commands that train, score and compare."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import vizbench
from vizbench.cli.options import (
    Data,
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
    Sizes,
    Techniques,
    Workers,
)
from vizbench.cli.output import AsJson, columns, emit

if TYPE_CHECKING:
    from vizbench.store.verdicts import Conclusion

MODEL_HELP = (
    "An observer: a name from `vizbench list models`, any that timm knows, FILE.py:observer, or a "
    "table of answers."
)
Models = Annotated[
    list[str] | None,
    Option("--model", help=f"{MODEL_HELP} Repeat for more.", show_default="the task's"),
]
Seeds = Annotated[
    int | None, Option(help="Replicates per technique and model.", show_default="the model's")
]
Items = Annotated[
    int | None, Option(help="How many test items to ask: the first, which are balanced.")
]
Baseline = Annotated[
    str | None, Option(metavar="TECHNIQUE", help="Test each technique against this one.")
]
Vision = Annotated[
    str, Option(help="normal, deuteranopia, protanopia, tritanopia, greyscale or far.")
]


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
    vision: Vision = "normal",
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
        vision=vision,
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
    items: Items = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Score a run, or anyone's predictions."""
    scores = vizbench.evaluate(
        source,
        technique,
        dataset=dataset,
        predictions=predictions,
        split=split,
        items=items,
        device=device,
    )
    data = {"metrics": scores, "intervals": scores.intervals, "items": scores.items_scored}
    data |= {"unreadable": scores.unreadable, "cautions": scores.cautions}
    table = columns([("Metric", "Score", "Low", "High"), *([*row.values()] for row in scores.rows)])
    noise = f"Low and high bound a 95% interval over the {scores.items_scored:,} items."
    emit(as_json, data, "\n".join([table, noise, *scores.cautions]))


def compare(
    source: Annotated[
        str,
        Argument(metavar="TASK|DATASET", help="A task to generate, official:TASK, or a dataset."),
    ],
    out: Out,
    techniques: Techniques = None,
    models: Models = None,
    baseline: Baseline = None,
    sweep: Annotated[
        list[str] | None,
        Option(
            metavar="OPTION=V1,V2,...", help="Vary an option of the techniques. Repeat for a grid."
        ),
    ] = None,
    vision: Vision = "normal",
    recipe: RecipeName = "quick",
    epochs: Epochs = None,
    seeds: Seeds = None,
    items: Items = None,
    edition: Edition = None,
    size: Sizes = None,
    seed: DataSeed = None,
    graphs: Graphs = None,
    data: Data = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Find out which technique makes a task easier: draw, observe, rank and report."""
    comparison = vizbench.compare(
        source,
        techniques,
        out=out,
        models=models or (),
        baseline=baseline,
        sweep=sweep or (),
        vision=vision,
        items=items,
        recipe=recipe,
        epochs=epochs,
        seeds=seeds,
        edition=edition,
        size=size,
        seed=seed,
        graphs=graphs or (),
        data=data,
        workers=workers,
        scheduler=scheduler,
        device=device,
        overwrite=overwrite,
    )
    found = comparison.manifest.model_dump(include={"audit", "digests"})
    found |= _concluded(comparison.conclusion)
    emit(as_json, found | {"report": str(comparison.report)}, str(comparison))


def report(
    sources: Annotated[
        list[str], Argument(metavar="COMPARISON|RUN...", help="Comparisons or runs on equal data.")
    ],
    out: Annotated[Path, Option(help="The HTML file to write.")],
    dataset: Annotated[
        str | None, Option(help="Where the runs' dataset is, if it has moved.")
    ] = None,
    baseline: Baseline = None,
    within: Annotated[
        str | None, Option(help="A parameter to analyse difficulty within, such as type.")
    ] = None,
    maps: Annotated[
        list[str] | None,
        Option("--map", help="One parameter or measure, or two as A,B, to map the winner over."),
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
        baseline=baseline,
        within=within,
        maps=maps or (),
        paper=paper,
        overwrite=overwrite,
    )
    data = _concluded(found.conclusion) | {"report": str(out)}
    emit(as_json, data, f"{found}\nReport: {out}")


def _concluded(conclusion: "Conclusion") -> dict[str, Any]:
    return {
        "headline": conclusion.headline,
        "ranking": conclusion.ranking,
        "rankings": conclusion.rankings,
        "sweep": [asdict(setting) for setting in conclusion.sweep],
        "verdicts": [asdict(verdict) for verdict in conclusion.verdicts],
    }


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
    seeds: Seeds = None,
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
