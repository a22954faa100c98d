"""The process-wide settings of matplotlib, Altair and Plotly, kept apart for each technique."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

Settings = dict[str, Any]
COLOUR_LETTERS = "bgrcmyk"
"""Colours that seaborn's themes redefine."""


class _Matplotlib:
    def __init__(self) -> None:
        self.library = import_module("matplotlib")
        self.colours = import_module("matplotlib.colors").get_named_colors_mapping()
        self.letters = import_module("matplotlib.colors").BASE_COLORS

    def _defaults(self) -> Settings:
        # As plain dicts, since reading `backend` from rcParams would choose one.
        return {k: v for k, v in dict.items(self.library.rcParamsOrig) if k != "backend"}

    def read(self) -> Settings:
        now, registry = dict(dict.items(self.library.rcParams)), self.library.colormaps
        changed = {k: now[k] for k, v in self._defaults().items() if now[k] != v}
        letters = {c: self.colours[c] for c in COLOUR_LETTERS if self.colours[c] != self.letters[c]}
        added = registry._cmaps.keys() - set(registry._builtin_cmaps)
        return changed | letters | {f"colormap {name}": registry._cmaps[name] for name in added}

    def write(self, settings: Settings) -> None:
        defaults = self._defaults()
        dict.update(self.library.rcParams, {k: settings.get(k, v) for k, v in defaults.items()})
        for letter in COLOUR_LETTERS:
            self.colours[letter] = settings.get(letter, self.letters[letter])
        for key in settings:  # none is removed, since libraries register theirs only once
            if key.startswith("colormap "):
                self.library.colormaps._cmaps[key.removeprefix("colormap ")] = settings[key]


class _Altair:
    def __init__(self) -> None:
        self.themes = import_module("altair").theme

    def read(self) -> Settings:
        if (name := self.themes.active) == "default":
            return {}
        return {"theme": (name, self.themes.get(), self.themes.options)}

    def write(self, settings: Settings) -> None:
        name, theme, options = settings.get("theme", ("default", None, {}))
        if theme:
            self.themes.register(name, enable=False)(getattr(theme, "func", theme))
        self.themes.enable(name, **options)


class _Plotly:
    def __init__(self) -> None:
        self.templates = import_module("plotly.io").templates

    def read(self) -> Settings:
        name = self.templates.default
        return {} if name == "plotly" else {"template": (name, name and self.templates[name])}

    def write(self, settings: Settings) -> None:
        name, template = settings.get("template", ("plotly", None))
        if template:
            self.templates[name] = template
        self.templates.default = name


class _PlotlyExpress:
    def __init__(self) -> None:
        self.defaults = import_module("plotly.express").defaults

    def read(self) -> Settings:
        fresh = type(self.defaults)()
        now = {name: getattr(self.defaults, name) for name in self.defaults.__slots__}
        return {name: value for name, value in now.items() if value != getattr(fresh, name)}

    def write(self, settings: Settings) -> None:
        self.defaults.reset()
        for name, value in settings.items():
            setattr(self.defaults, name, value)


LIBRARIES: dict[str, Any] = {
    "matplotlib": _Matplotlib,
    "altair": _Altair,
    "plotly.io._templates": _Plotly,
    "plotly.express": _PlotlyExpress,
}


@dataclass
class Style:
    """The settings that differ from the defaults, by library."""

    changed: dict[str, Settings] = field(default_factory=dict)

    @classmethod
    def current(cls) -> "Style":
        found = {name: kind().read() for name, kind in LIBRARIES.items() if sys.modules.get(name)}
        return cls({name: settings for name, settings in found.items() if settings})

    def _install(self) -> None:
        for name, kind in LIBRARIES.items():
            if name in self.changed or sys.modules.get(name):
                kind().write(self.changed.get(name, {}))

    def add_to_current(self) -> None:
        for name, settings in self.changed.items():
            library = LIBRARIES[name]()
            library.write(library.read() | settings)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Within the block only this style holds, and what is changed there becomes part of it."""
        outer = Style.current()
        self._install()
        try:
            with _colormaps_replaceable():
                yield
        finally:
            self.changed = Style.current().changed
            outer._install()

    @contextmanager
    def applied_to_own_figures(self) -> Iterator[None]:
        with self.applied(), own_figures({}):
            yield


@contextmanager
def _colormaps_replaceable() -> Iterator[None]:
    """A file is run once for each of its techniques, and may register its colormap each time."""
    registry = getattr(sys.modules.get("matplotlib"), "colormaps", None)
    if registry is None or "register" in vars(registry):
        yield
        return

    def register(cmap: Any, *, name: str | None = None, force: bool = False) -> None:
        registry.unregister(name or cmap.name)
        type(registry).register(registry, cmap, name=name, force=force)

    registry.register = register
    try:
        yield
    finally:
        del registry.register


@contextmanager
def own_figures(figures: dict[int, Any]) -> Iterator[None]:
    """Within the block pyplot has only these figures open, so `plt.plot` reaches nobody else's."""

    def swap(wanted: dict[int, Any]) -> dict[int, Any]:
        helpers = sys.modules.get("matplotlib._pylab_helpers")
        open_now = helpers.Gcf.figs if helpers else {}
        before = dict(open_now)
        open_now.clear()
        open_now.update(wanted)
        return before

    outer = swap(figures)
    try:
        yield
    finally:
        figures.clear()
        figures.update(swap(outer))
