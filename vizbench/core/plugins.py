"""Loading users' files, each with helper modules and chart styles that no other file sees."""

import builtins
import hashlib
import inspect
import os
import site
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial, update_wrapper
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import Any
from uuid import uuid4
from weakref import WeakSet

from vizbench.core.blame import blamed_on as blamed_on
from vizbench.core.blame import global_generators_kept as global_generators_kept
from vizbench.core.blame import seed_global_generators as seed_global_generators
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.styles import Style, own_figures

MODULE_PREFIX = "vizbench_plugin_"

loaded: "WeakSet[Plugin]" = WeakSet()
_latest: dict[Path, "Plugin"] = {}
_styles_set_on_import: dict[str, Style] = {}


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def code_digest(code: object) -> str:
    """A digest of a function's text, where Python still knows it."""
    try:
        text = inspect.getsource(code)  # type: ignore[arg-type]
    except (OSError, TypeError):
        text = getattr(code, "__qualname__", type(code).__name__)
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _library_folders() -> tuple[str, ...]:
    standard = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    folders = [*standard, *site.getsitepackages(), site.getusersitepackages()]
    return tuple(f"{folder}{os.sep}" for folder in folders)


def is_in_library(path: object) -> bool:
    return f"{path}{os.sep}".startswith(_library_folders())


@cache
def _is_library(name: str) -> bool:
    """Such a module wins over a file of its name, so that a technique may live in `altair.py`."""
    if name in sys.stdlib_module_names or name in ("vizbench", "__main__"):
        return True
    return PathFinder.find_spec(name, list(filter(is_in_library, sys.path))) is not None


class Plugin:
    """One run of a user's file. `sources` are texts to use in place of those on disk."""

    def __init__(self, path: Path, sources: Mapping[Path, bytes] | None = None) -> None:
        self.path = path.expanduser().resolve()
        if not (sources or self.path.is_file()):
            raise VizbenchError(f"There is no file {self.path}.")
        self.sources = dict(sources or {})
        self.modules: dict[str, types.ModuleType] = {}
        self.renew()
        self._style, self._figures = Style(), dict[int, Any]()
        self._folders = [str(self.path.parent)]
        self._outer_path: list[str] | None = None
        self._moved_to: Path | None = None
        self._imported: set[str] = set()
        files = [*self.path.parent.glob("*.py"), *self.path.parent.glob("*/__init__.py")]
        self._names = {f.parent.name if f.stem == "__init__" else f.stem for f in files}
        # numba's cache finds a module by name, so the name is the same for the same file.
        identity = hashlib.sha256(bytes(self.path) + self._source(self.path)).hexdigest()
        self.main = self.modules[MODULE_PREFIX + identity[:12]] = types.ModuleType(
            MODULE_PREFIX + identity[:12]
        )
        self.main.__file__ = str(self.path)
        self._names.add(self.main.__name__)
        with blamed_on(f"Loading {self.path.name}"), self.active():
            self.run(self.path, self.main)
        loaded.add(self)

    def renew(self) -> None:
        """Make workers run the file again before they next use it."""
        self.token = uuid4().hex

    def get(self, name: str) -> Any:
        if not hasattr(self.main, name):
            public = [defined for defined in vars(self.main) if not defined.startswith("_")]
            raise unknown(f"name in {self.path.name}", name, public)
        return getattr(self.main, name)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.sources[self.path]).hexdigest()

    @property
    def helpers(self) -> dict[str, str]:
        """The digest of each of the user's other files that has been imported, as it was run."""
        folder = self.path.parent
        found = {}
        for path, source in sorted(self.sources.items()):
            name = path.relative_to(folder).as_posix() if folder in path.parents else path.name
            if path != self.path:
                found[name] = hashlib.sha256(source).hexdigest()
        return found

    def is_unchanged(self) -> bool:
        return all(p.is_file() and p.read_bytes() == text for p, text in self.sources.items())

    def counterpart(self, kind: Any) -> Any:
        """This plug-in's own copy of a class that another defined from the same file."""
        module = self.modules.get(getattr(kind, "__module__", ""))
        ours = getattr(module, getattr(kind, "__name__", ""), None)
        same = getattr(ours, "__annotations__", {}).keys() == kind.__annotations__.keys()
        return ours if isinstance(ours, type) and same else kind

    @contextmanager
    def active(self) -> Iterator[None]:
        """Within the block, the plug-in's own helpers, chart styles and working folder hold."""
        with self.importing(), self._style.applied(), own_figures(self._figures):
            outer = Path.cwd()
            os.chdir(self._moved_to or outer)
            try:
                yield
            finally:
                self._moved_to = Path.cwd() if Path.cwd() != outer else None
                os.chdir(outer)

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Within the block, the names of the files beside this one stand for its own modules."""
        if self._outer_path is not None:
            yield
            return
        hidden = self._take_from_sys_modules()
        sys.modules.update(self.modules)
        self._outer_path = outer = sys.path[:]
        sys.path += self._folders
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self._folders = self._own_folders()
            sys.path[:] = outer + [e for e in sys.path if e not in outer and is_in_library(e)]
            self._outer_path = None
            self.modules = self._take_from_sys_modules()
            sys.modules.update(hidden)

    def _take_from_sys_modules(self) -> dict[str, types.ModuleType]:
        present = [n for n in self._names if n in sys.modules and not _is_library(n)]
        taken = {name: sys.modules.pop(name) for name in present}
        if packages := tuple(f"{n}." for n, module in taken.items() if hasattr(module, "__path__")):
            taken |= {n: sys.modules.pop(n) for n in list(sys.modules) if n.startswith(packages)}
        return taken

    def _own_folders(self) -> list[str]:
        """The file's folder, and those that its code has added to `sys.path`."""
        added = [e for e in sys.path if e not in (self._outer_path or ()) and not is_in_library(e)]
        return list(dict.fromkeys([*added, *self._folders]))

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if path is not None and top not in self._names:
            return None
        spec = PathFinder.find_spec(name, self._own_folders() if path is None else path)
        if spec is None or _is_library(top):
            return None
        if path is None and spec.origin is None and self._is_found_elsewhere(name):
            return None  # a mere folder of that name
        self._names.add(top)
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _HelperLoader(self, name, spec.loader.path)
        return spec

    def _is_found_elsewhere(self, name: str) -> bool:
        others = [finder for finder in sys.meta_path if not isinstance(finder, Plugin)]
        return any(getattr(finder.find_spec(name, None), "origin", None) for finder in others)

    def _source(self, path: Path) -> bytes:
        if path not in self.sources:
            self.sources[path] = path.read_bytes()
        return self.sources[path]

    def run(self, path: Path, module: types.ModuleType) -> None:
        """From the text, since cached bytecode misses an edit within the same second."""
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        exec(compile(self._source(path), str(path), "exec", dont_inherit=True), vars(module))

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
    ) -> types.ModuleType:
        """A library is run only once, yet a style that it sets belongs to all who import it."""
        parts = name.split(".")
        wanted = [".".join(parts[: length + 1]) for length in range(len(parts))]
        wanted += [f"{name}.{item}" for item in fromlist or ()]
        load = partial(builtins.__import__, name, globals, locals, fromlist, level)
        with self.importing():
            if level or parts[0] in self._names or self._imported.issuperset(wanted):
                return load()
            new = [module for module in wanted if module not in sys.modules]
            with (style := Style()).applied():
                module = load()
        if new := [module for module in new if module in sys.modules or module in self.modules]:
            _styles_set_on_import[new[-1]] = style
        for key in wanted:
            if key in _styles_set_on_import and key not in self._imported:
                _styles_set_on_import[key].add_to_current()
        if parts[0] in self._names:  # a helper after all, from a folder added to `sys.path`
            for key in new:
                _styles_set_on_import.pop(key, None)
        self._imported.update(wanted)
        return module


class _HelperLoader(SourceFileLoader):
    def __init__(self, plugin: Plugin, name: str, path: str) -> None:
        super().__init__(name, path)
        self.plugin = plugin

    def exec_module(self, module: types.ModuleType) -> None:
        self.plugin.run(Path(self.path).resolve(), module)


class Bound:
    """A plug-in's function, which imports the plug-in's own helpers whenever it is called."""

    def __init__(self, plugin: Plugin, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.plugin, self.function = plugin, function

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        with self.plugin.importing():
            return self.function(*arguments, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return Bound, (self.plugin, self.function)


def load_name(path: Path, name: str) -> Any:
    """A value from a user's file, which is run again only once it or a helper has changed."""
    path = path.expanduser().absolute()
    if path not in _latest or not _latest[path].is_unchanged():
        _latest[path] = Plugin(path)
    value = _latest[path].get(name)
    return Bound(_latest[path], value) if inspect.isfunction(value) else value


def spec_in_file(value: Any) -> str | None:
    """`path/file.py:name`, if the value stands under its own name in a user's file."""
    if not isinstance(value, Bound):
        return None
    module = value.plugin.modules.get(getattr(value.function, "__module__", ""))
    name = getattr(value.function, "__name__", "")
    if module and not module.__package__ and vars(module).get(name) is value.function:
        return f"{module.__file__}:{name}"
    return None
