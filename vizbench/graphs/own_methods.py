"""A user's function in the place of a built-in layout or ordering."""

import re
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
from pydantic import AfterValidator

from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.instances import Graph
from vizbench.core.plugins import global_generators_kept, load_name, seed_global_generators

Method = str | Callable[..., Any]
IN_A_FILE = re.compile(r"(?P<file>.+\.py):(?P<name>\w+)")


def own_function(kind: str, method: Method, built_in: Sequence[str]) -> Callable[..., Any] | None:
    """The function that `method` is or names, or None if it is one of the `built_in` names."""
    if callable(method):
        return method
    if method in built_in:
        return None
    if not (match := IN_A_FILE.fullmatch(method)):
        raise _unknown_method(kind, method, built_in)
    if not callable(function := load_name(Path(match["file"]), match["name"])):
        raise VizbenchError(f"{kind}={method} is not a function.")
    return function


def named_or_own(kind: str, names: Any) -> AfterValidator:
    """Checks that an option is among the literal `names`, or has the form FILE.py:name."""

    def check(method: str) -> str:
        if method not in get_args(names) and not IN_A_FILE.fullmatch(method):
            raise _unknown_method(kind, method, get_args(names))
        return method

    return AfterValidator(check)


def _unknown_method(kind: str, method: str, built_in: Sequence[str]) -> VizbenchError:
    return VizbenchError(f"{unknown(kind, method, built_in)} Your own is {kind}=FILE.py:function.")


def call_on_graph(function: Callable[..., Any], graph: Graph) -> Any:
    """Call it on a copy without the highlight, seeded by the edges, so that no answer shows."""
    blind = deepcopy(replace(graph, highlight=np.empty(0, np.int32)))
    of_networkx = (getattr(function, "__module__", None) or "").startswith("networkx.")
    with global_generators_kept():
        seed_global_generators(graph.edges.tobytes().hex())
        return function(blind.to_networkx() if of_networkx else blind)
