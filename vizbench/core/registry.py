"""Finding a task or technique by name: built in, installed, or in a user's file."""

import importlib
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.plugins import blamed_on, code_digest, file_digest, load_name

Kind = Literal["task", "technique"]
Origin = Literal["built-in", "package", "file", "python", "images"]


class Found(NamedTuple):
    value: Any
    name: str
    reference: str
    """What names it in a command. A file's folder is left out, as stored files hold no paths."""
    origin: Origin
    source_digest: str | None
    folder: str = ""


def _built_in(kind: Kind) -> dict[str, EntryPoint]:
    group = f"vizbench.{kind}s"
    table = importlib.import_module(group).BUILT_IN
    return {name: EntryPoint(name, f"{group}.{target}", group) for name, target in table.items()}


def _installed(kind: Kind) -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=f"vizbench.{kind}s")}


def names(kind: Kind) -> list[str]:
    return list(dict.fromkeys([*_built_in(kind), *sorted(_installed(kind))]))


def find(kind: Kind, name: str) -> Found:
    file, _, attribute = name.rpartition(":")
    if file.endswith(".py"):
        path = Path(file).expanduser()
        value = load_name(path, attribute)
        short = path.stem if attribute in ("draw", "task") else attribute
        return Found(value, short, f"{path.name}:{attribute}", "file", file_digest(path))
    if name.endswith(".py"):
        raise VizbenchError(f"Name the {kind} in the file too, as in {name}:my_{kind}.")
    if point := _built_in(kind).get(name):
        return Found(point.load(), name, name, "built-in", None)
    if point := _installed(kind).get(name):
        with blamed_on(f"Loading the installed {kind} {name}"):
            value = point.load()
        return Found(
            value, name, name, "package", code_digest(importlib.import_module(point.module))
        )
    raise unknown(kind, name, names(kind))
