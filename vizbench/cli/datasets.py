"""The commands that make and check datasets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import vizbench
from vizbench.cli.options import (
    Data,
    DataSeed,
    DatasetName,
    Edition,
    Graphs,
    Out,
    Overwrite,
    Scheduler,
    Sizes,
    TaskName,
    Techniques,
    Workers,
)
from vizbench.cli.output import AsJson, columns, emit


def list_names(
    kind: Annotated[
        str | None, Argument(help="tasks, techniques, models, recipes or zoo.", show_default="all")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List what can be named, and what each task is sensitive to."""
    found = vizbench.catalogue(kind)
    lines = []
    for heading, entries in found.items():
        lines += ["", heading.capitalize()]
        width = max((len(entry["name"]) for entry in entries), default=0)
        for entry in entries:
            details = [f"{k}: {v}" for k, v in entry.items() if v and k not in ("name", "summary")]
            lines.append(f"  {entry['name']:{width}}  {entry['summary']}")
            lines += [f"  {'':{width}}    {detail}" for detail in details]
    emit(as_json, dict(found), "\n".join(lines[1:]))


def show(
    task: TaskName,
    out: Annotated[Path, Option(help="The PNG file to write.")],
    techniques: Techniques = None,
    count: Annotated[int, Option(help="Instances to show.")] = 6,
    edition: Edition = None,
    seed: DataSeed = None,
    graphs: Graphs = None,
    data: Data = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Draw a few of a task's instances on one sheet."""
    vizbench.show(
        task,
        techniques,
        out=out,
        count=count,
        edition=edition,
        seed=seed,
        graphs=graphs or (),
        data=data,
        overwrite=overwrite,
    )
    emit(as_json, {"sheet": str(out)}, f"Sheet: {out}")


def generate(
    task: TaskName,
    out: Out,
    techniques: Techniques = None,
    edition: Edition = None,
    size: Sizes = None,
    seed: DataSeed = None,
    graphs: Graphs = None,
    data: Data = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a balanced dataset as a Hugging Face hub folder."""
    dataset = vizbench.generate(
        task,
        techniques,
        out=out,
        edition=edition,
        size=size,
        seed=seed,
        graphs=graphs or (),
        data=data,
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    sizes = dataset.manifest.sizes
    rows = ", ".join(f"{size:,} {split}" for split, size in dataset.manifest.stored_splits.items())
    text = f"{out}: {rows}\n{columns(list(dataset.digests.items()))}"
    emit(as_json, {"digests": dataset.digests, "sizes": sizes}, text)


def verify(
    folder: Annotated[str, Argument(metavar="DIR", help="A dataset or a run.")],
    task: Annotated[
        str | None, Option(help="FILE.py:task, to recompute the labels of your own task.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a dataset's or run's digests, and a dataset's labels and balance."""
    found = vizbench.verify(folder, task=task)
    emit(as_json, vars(found), "\n".join([columns(list(found.digests.items())), *found.checks]))


def audit(dataset: DatasetName, as_json: AsJson = False) -> None:
    """Probe a dataset for shortcuts, imbalance and leaks between splits."""
    from vizbench.core.metrics import title

    found = vizbench.audit(dataset)
    header = ("Guessing from", title(found.metric), title(found.skill_metric))
    table = columns([header, *((p.name, p.score, round(p.skill, 3)) for p in found.probes)])
    outcome = [f"Failed: {failure}" for failure in found.failures] or ["Passed."]
    scores = {probe.name: probe.score for probe in found.probes}
    text = "\n".join([table, *found.remarks, *found.shortcuts(), *outcome])
    emit(as_json, found.model_dump() | {"scores": scores}, text)


def export(
    dataset: DatasetName,
    out: Out,
    layout: Annotated[
        str | None, Option(help="Layout of `positions`.", show_default="node-link's on this task")
    ] = None,
    order: Annotated[
        str | None, Option(help="Ordering of `order`.", show_default="matrix's on this task")
    ] = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write the instances as JSON lines, to draw them in another program."""
    path = vizbench.export(
        dataset, out=out, layout=layout, order=order, workers=workers, overwrite=overwrite
    )
    advice = "Draw each line as <id>.png, then compare with -t images:FOLDER."
    emit(as_json, {"instances": str(path)}, f"Instances: {path}\n{advice}")
