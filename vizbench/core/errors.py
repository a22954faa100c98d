"""Errors that the user can put right."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vizbench import __version__


class VizbenchError(Exception):
    """A mistake in what was asked for. The message names the cause and the fix."""


class OutOfMemory(VizbenchError):
    """A device could not hold a model's micro-batch. The one argument is the model's label."""


def unknown(kind: str, name: str, known: Iterable[str]) -> VizbenchError:
    """The error for a name that is not among `known`, with the likeliest ones."""
    choices = sorted(known)
    if close := difflib.get_close_matches(name, choices):
        hint = f"Did you mean {' or '.join(close)}?"
    else:
        hint = f"Choose from: {first_few(choices, limit=12)}." if choices else "There are none."
    return VizbenchError(f"Unknown {kind} {name!r}. {hint}")


def newer_format(path: object, kind: str, found: int, known: int) -> VizbenchError:
    return VizbenchError(
        f"{path} is in {kind} format {found}, and vizbench {__version__} reads up to format "
        f"{known}. Upgrade vizbench."
    )


def first_fault(faults: Sequence[Mapping[str, Any]]) -> str:
    """Where pydantic found its first error, and what it is."""
    return f"{'.'.join(map(str, faults[0]['loc']))}: {faults[0]['msg']}"


def first_few(items: Sequence[object], limit: int = 5) -> str:
    """The first few items, and how many were left out."""
    shown = ", ".join(str(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"
