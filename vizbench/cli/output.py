"""Printing a command's result on stdout."""

import faulthandler
import json
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout.")]

results_stream: Any = None
"""Where results go while stdout is lent to stderr, so that plug-ins cannot print into them."""


def reserve_stdout() -> None:
    """Send to stderr what compiled code and subprocesses print too, until the process ends."""
    global results_stream
    encoding = getattr(sys.stdout, "encoding", None)
    if sys.stdout and sys.stdout is sys.__stdout__ and sys.__stderr__:
        results_stream = os.fdopen(os.dup(1), "w", encoding=encoding, errors="replace")
        os.dup2(2, 1)
        faulthandler.enable(sys.__stderr__)  # names a user's file that crashes as it is loaded


def emit(as_json: bool, data: dict[str, Any], text: str) -> None:
    typer.echo(json.dumps(data) if as_json else text, file=results_stream)


def columns(rows: Sequence[Sequence[object]]) -> str:
    cells = [[f"{c:.4g}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    widths = [max(len(cell) for cell in column) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(lines)
