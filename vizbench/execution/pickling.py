"""Sending jobs to other processes, so that they run the very code that this one would."""

import hashlib
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
from numba.core.dispatcher import Dispatcher

from vizbench.core import plugins
from vizbench.core.errors import VizbenchError
from vizbench.core.plugins import Plugin

LARGEST_JOB_WITH_MODULES = 20 * 2**20
MOST_PLUGINS_KEPT = 256

_received: dict[str, Plugin] = {}


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.places: dict[int, tuple[Plugin, str, str | None]] = {}
        for plugin in plugins.loaded:
            for name, module in plugin.modules.items():
                self.places[id(module)] = (plugin, name, None)
                for attribute, value in vars(module).items():
                    if callable(value) and getattr(value, "__module__", None) == name:
                        self.places[id(value)] = (plugin, name, attribute)

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Plugin):
            return _plugin, (thing.token, thing.path, thing.sources)
        if place := self.places.get(id(thing)):
            return _member, place
        # Numba's functions go by name. By value they lose their cache, and compile for seconds.
        if isinstance(thing, Dispatcher) and thing.__module__ != "__main__":
            name = thing.py_func.__qualname__
            if getattr(sys.modules.get(thing.__module__), name, None) is thing:
                return name
        return super().reducer_override(thing)


def _plugin(token: str, path: Path, sources: dict[Path, bytes]) -> Plugin:
    if token not in _received:
        if len(_received) >= MOST_PLUGINS_KEPT:  # a cluster's workers outlive many commands
            del _received[next(iter(_received))]
        _received[token] = Plugin(path, sources)
        _received[token].token = token
    return _received[token]


def _member(plugin: Plugin, name: str, attribute: str | None) -> Any:
    if name not in plugin.modules:
        with plugin.active():
            __import__(name)
    return getattr(plugin.modules[name], attribute) if attribute else plugin.modules[name]


def pickled(things: Sequence[Any]) -> list[bytes]:
    """The session's own modules go by value where they can, since their files may have changed."""
    with suppress(Exception), _own_modules_by_value():
        if len(first := _dumps(things[0])) <= LARGEST_JOB_WITH_MODULES:
            return [first, *map(_dumps, things[1:])]
    try:
        return [_dumps(thing) for thing in things]
    except TypeError as error:
        raise VizbenchError(
            f"A function of yours cannot be sent to other processes ({error}). Put it in a file "
            "and name it as my_file.py:function, or use workers=1."
        ) from None


def run_pickled(job: bytes, folder: Path) -> Any:
    os.chdir(folder)
    return cloudpickle.loads(job)()


def value_digest(function: Callable[..., Any]) -> str:
    """A digest of a function with its closure and the user's own globals and helpers that it names.

    Equal functions can have different digests, which only costs their results being made again.
    """
    try:
        return hashlib.sha256(pickled([function])[0]).hexdigest()
    except VizbenchError:
        return os.urandom(32).hex()


def _dumps(thing: Any) -> bytes:
    _Pickler(file := io.BytesIO()).dump(thing)
    return file.getvalue()


@contextmanager
def _own_modules_by_value() -> Iterator[None]:
    already = cloudpickle.list_registry_pickle_by_value()
    own = [m for name, m in list(sys.modules.items()) if name not in already and _is_own(name, m)]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _is_own(name: str, module: Any) -> bool:
    """A single file outside the libraries, or a package beside the script or notebook."""
    if "." in name or name in ("vizbench", "__main__") or not isinstance(module, ModuleType):
        return False
    file = vars(module).get("__file__") or ""
    if not file.endswith(".py") or plugins.is_in_library(file) or module.__name__ != name:
        return False
    path = Path(file)
    return path.stem != "__init__" or path.parents[1] in (Path.cwd(), Path(sys.path[0]))
