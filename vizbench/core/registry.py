"""Finding a task, technique or observer by name: built in, installed, or in a user's file."""

import hashlib
import importlib
from contextlib import AbstractContextManager, nullcontext
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.paths import portable_folder
from vizbench.core.plugins import Plugin, blamed_on, code_digest
from vizbench.core.styles import Style

Kind = Literal["task", "technique", "observer"]
Origin = Literal["built-in", "package", "file", "python", "images"]
NAMED_AFTER_THEIR_FILE = ("draw", "task", "observer")

_styles_of_modules: dict[str, Style] = {}


class Found(NamedTuple):
    value: Any
    name: str
    reference: str
    """What names it in a command, without a file's folder."""
    origin: Origin
    source_digest: str | None
    folder: str = ""
    """What goes before `reference` in a command. It is never absolute."""
    home: Plugin | Style | None = None
    """The helper modules and chart styles that users' code must be run with."""

    @property
    def version(self) -> str | None:
        """A digest of the code, with the helpers that it has imported so far."""
        if not isinstance(self.home, Plugin) or not self.home.helpers:
            return self.source_digest
        return hashlib.sha256(f"{self.source_digest}{self.home.helpers}".encode()).hexdigest()


def at_home(home: Plugin | Style | None) -> AbstractContextManager[None]:
    """The surroundings for calls of the code that has this `home`."""
    if isinstance(home, Plugin):
        return home.active()
    return home.applied_to_own_figures() if home else nullcontext()


def _built_in(kind: Kind) -> dict[str, EntryPoint]:
    group = f"vizbench.{kind}s"
    table = importlib.import_module(group).BUILT_IN
    return {name: EntryPoint(name, f"{group}.{target}", group) for name, target in table.items()}


def _installed(kind: Kind) -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=f"vizbench.{kind}s")}


def names(kind: Kind) -> list[str]:
    return list(dict.fromkeys([*_built_in(kind), *sorted(_installed(kind))]))


def find(kind: Kind, name: str) -> Found:
    """A file is run anew each time, so that what is found is current and shares no state."""
    file, _, attribute = name.rpartition(":")
    if file.endswith(".py"):
        path, plugin = Path(file), Plugin(Path(file))
        short = path.stem if attribute in NAMED_AFTER_THEIR_FILE else attribute
        value, reference = plugin.get(attribute), f"{path.name}:{attribute}"
        return Found(value, short, reference, "file", plugin.digest, portable_folder(path), plugin)
    if name.endswith(".py"):
        raise VizbenchError(f"Name the {kind} in the file too, as in {name}:my_{kind}.")
    if point := _built_in(kind).get(name):
        return Found(point.load(), name, name, "built-in", None)
    if point := _installed(kind).get(name):
        style = _styles_of_modules.setdefault(point.module, Style())
        with blamed_on(f"Loading the installed {kind} {name}"), style.applied():
            value = point.load()
        digest = code_digest(importlib.import_module(point.module))
        return Found(value, name, name, "package", digest, home=Style(style.changed))
    raise unknown(kind, name, names(kind))
