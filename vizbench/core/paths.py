"""Paths as stored files give them: never absolute, since that would tell the user's name."""

import os
import re
from pathlib import Path, PurePath
from typing import Any

PATH_IN_SPEC = re.compile(r"(?:^|(?<==)|(?<=^images:))(?:/|[A-Za-z]:[/\\])[^:,]+")
SHALLOWEST_SHARED_FOLDER = 3
"""Counted in parts, as in /home/ada. The way up from below that would spell the name again."""


def portable_path(path: str | os.PathLike[str]) -> str:
    """A relative path as it is. An absolute one from the working folder, or else only its name."""
    if not (given := PurePath(path)).is_absolute():
        return given.as_posix()
    here, there = Path.cwd(), Path(os.path.realpath(given.parent), given.name)
    near = [folder for folder in (here, *here.parents) if there.is_relative_to(folder)]
    if near and len(near[0].parts) >= SHALLOWEST_SHARED_FOLDER:
        return PurePath(os.path.relpath(there, here)).as_posix()
    if there.is_relative_to(here) and here not in Path.home().parents:
        return there.relative_to(here).as_posix()
    return given.name


def portable_folder(file: str | os.PathLike[str]) -> str:
    """What goes before the file's name in a command, with its last slash."""
    folder, slash, _ = portable_path(file).rpartition("/")
    return folder + slash


def portable(value: Any) -> Any:
    """An option's value, with every absolute path in it made portable."""
    if isinstance(value, dict):
        return {key: portable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [portable(item) for item in value]
    return portable_path(value) if _is_path(value) else value


def portable_spec(spec: str) -> str:
    """The text that names a technique, with every absolute path in it made portable."""
    return PATH_IN_SPEC.sub(lambda found: portable(found[0]), spec)


def without_paths(text: str, values: Any) -> str:
    """A legend or question, with the absolute paths among these options' values made portable."""
    if isinstance(values, dict | list | tuple):
        for value in values.values() if isinstance(values, dict) else values:
            text = without_paths(text, value)
    elif _is_path(values):
        text = text.replace(os.fspath(values), portable_path(values))
    return text


def _is_path(value: Any) -> bool:
    """Text such as `/` or `/s` is a separator or a unit."""
    if isinstance(value, str):
        return PurePath(value).is_absolute() and len(PurePath(value).parts) > 2
    return isinstance(value, PurePath)
