"""Arguments of the public functions."""

import os
from collections.abc import Iterable
from typing import TypeVar

PathLike = str | os.PathLike[str]
Name = TypeVar("Name", bound=str | os.PathLike[str])


def as_list(given: Name | Iterable[Name]) -> list[Name]:
    """One name or path may stand for a list of one."""
    return [given] if isinstance(given, str | os.PathLike) else list(given)
