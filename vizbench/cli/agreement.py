"""The command that scores observers against people."""

from pathlib import Path
from typing import Annotated

from typer import Option

import vizbench
from vizbench.cli.options import Device, Epochs, Out, Overwrite, Sizes, Workers
from vizbench.cli.output import AsJson, emit
from vizbench.cli.runs import MODEL_HELP, Items, Seeds


def agreement(
    out: Out,
    models: Annotated[
        list[str] | None,
        Option("--model", help=f"{MODEL_HELP} Repeat for more.", show_default="glance"),
    ] = None,
    studies: Annotated[
        list[str] | None,
        Option(
            "--study",
            help="A published study such as harrison2014-correlation, controls, FILE.py, or "
            "ANALYSIS:against=COMPARISON. Repeat for more.",
            show_default="all, and the controls",
        ),
    ] = None,
    files: Annotated[
        Path | None, Option(help="The folder with the graphs that Okoe et al.'s stimuli need.")
    ] = None,
    items: Items = None,
    seeds: Seeds = None,
    size: Sizes = None,
    epochs: Epochs = None,
    workers: Workers = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Score observers against people's results in published experiments."""
    found = vizbench.agreement(
        models or (),
        studies or (),
        out=out,
        files=files,
        items=items,
        seeds=seeds,
        size=size,
        epochs=epochs,
        workers=workers,
        device=device,
        overwrite=overwrite,
    )
    data = {name: getattr(found, name) for name in ("overall", "studies", "controls", "skipped")}
    emit(as_json, data | {"report": str(found.report)}, str(found))
