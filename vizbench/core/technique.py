"""A technique: a function from an instance to an image. It sees neither task nor label."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from vizbench.core.canvas import Canvas
from vizbench.core.errors import VizbenchError
from vizbench.core.figures import figure_in
from vizbench.core.instances import Instance
from vizbench.core.pictures import Picture, picture_of
from vizbench.core.pixels import Pixels
from vizbench.core.plugins import Plugin, seed_global_generators
from vizbench.core.registry import Origin
from vizbench.core.specs import Options, join_spec, option_defaults
from vizbench.core.streams import stream
from vizbench.core.styles import Style

Measures = dict[str, float]
CODE_IN_FILE = re.compile(r".+\.py:\w+")
Draw = TypeVar("Draw", bound=Callable[..., Any])


@dataclass(frozen=True)
class Description:
    legend: str | Callable[[Options], str] = ""
    draws: type | None = None
    version: int = 1


def technique(
    *, legend: str | Callable[[Options], str] = "", draws: type | None = None, version: int = 1
) -> Callable[[Draw], Draw]:
    """Describe a `draw` function. This is optional: a bare function is a technique too.

    `legend` opens the dataset's question and explains the encoding; it may be a function of the
    options. `draws` is the type of instance that the function can draw.
    """

    def describe(draw: Draw) -> Draw:
        draw.vizbench = Description(legend, draws, version)  # type: ignore[attr-defined]
        return draw

    return describe


def description_of(draw: object) -> Description:
    return getattr(draw, "vizbench", Description())


def supplied_parameters(draw: Callable[..., Any]) -> dict[str, str]:
    """Which of instance, size, canvas and rng each parameter of `draw` receives, by its name.

    `size`, `canvas` and `rng` are matched by name, and other required parameters by position. In a
    function that takes the `canvas`, a `size` with a default is an option.
    """
    parameters = list(inspect.signature(draw).parameters.values())
    if not parameters:
        raise VizbenchError("A technique takes the instance first: def draw(instance, size, rng).")
    supplied = {parameters[0].name: "instance"}
    required = [p.name for p in parameters[1:] if p.default is p.empty]
    supplied |= {p.name: p.name for p in parameters[1:] if p.name in ("size", "rng")}
    if "canvas" in required:
        supplied["canvas"] = "canvas"
        if "size" not in required:
            supplied.pop("size", None)
    for parameter, role in zip(parameters[1:], ("size", "rng"), strict=False):
        if _is_required(parameter) and role not in supplied.values():
            supplied.setdefault(parameter.name, role)
    return supplied


def _is_required(parameter: inspect.Parameter) -> bool:
    return (
        parameter.kind is parameter.POSITIONAL_OR_KEYWORD and parameter.default is parameter.empty
    )


class TechniqueInfo(BaseModel):
    """What a dataset records of a technique."""

    reference: str
    folder: str = ""
    """What goes before a file's or folder's name in a command. It is never absolute."""
    options: Options
    version: int
    origin: Origin
    source_digest: str | None
    legend: str
    comes_with_task: bool = False
    """True for a function that only its task's file can name."""

    @property
    def spec(self) -> str:
        return join_spec(self.reference, self.options)

    @property
    def command_spec(self) -> str:
        """What names it in the folder where the command was given."""
        prefix = "images:" if self.origin == "images" else ""
        return prefix + self.folder + self.spec.removeprefix(prefix)


def names_code(options: Mapping[str, Any]) -> bool:
    """Whether an option is a user's function, as in `node-link:layout=mine.py:arrange`."""
    return any(callable(value) or CODE_IN_FILE.fullmatch(str(value)) for value in options.values())


@dataclass(frozen=True)
class Technique:
    """A `draw` function with its options, or a folder of pictures, under its config name."""

    config: str
    info: TechniqueInfo
    source: Callable[..., Any] | Path
    arguments: Mapping[str, Any]
    home: Plugin | Style | None = None

    @cached_property
    def runs_users_code(self) -> bool:
        """What such code depends on cannot be known, so its pictures are never reused unseen."""
        return self.info.origin not in ("built-in", "images") or names_code(self.arguments)

    @property
    def is_of_this_session(self) -> bool:
        """Whether it was passed as an object, and so may rely on the caller's own process."""
        return self.info.origin == "python" and not isinstance(self.home, Plugin)

    @cached_property
    def _supplied(self) -> list[tuple[str, str]]:
        return list(supplied_parameters(self.source).items())[1:] if callable(self.source) else []

    @property
    def knows_canvas(self) -> bool:
        return not callable(self.source) or any(role != "rng" for _, role in self._supplied)

    def draw(
        self, instance: Instance, canvas: Canvas, instance_id: str
    ) -> tuple[Picture, Measures]:
        if isinstance(self.source, Path):
            return picture_of(picture_file(self.source, instance_id)), {}
        if self.runs_users_code:
            seed_global_generators(instance_id)
        sizes = {"size": canvas.size, "canvas": canvas}
        given = {
            name: sizes[role] if role in sizes else stream("draw", instance_id)
            for name, role in self._supplied
        }
        drawn = self.source(instance, **given, **self.arguments)
        if not isinstance(drawn, tuple) or len(drawn) != 2:
            return picture_of(drawn), {}
        return picture_of(drawn[0]), {} if figure_in(drawn[1]) else _checked_measures(drawn[1])

    def render(self, instance: Instance, size: int, instance_id: str) -> Pixels:
        return self.draw(instance, Canvas(size, size), instance_id)[0].on(Canvas(size, size))


PICTURE_SUFFIXES = (".png", ".svg", ".jpg", ".jpeg", ".PNG", ".SVG", ".JPG", ".JPEG")


def picture_file(folder: Path, instance_id: str) -> Path:
    """The first of `<id>.png`, `<id>.svg` and `<id>.jpg` that exists."""
    paths = (folder / f"{instance_id}{suffix}" for suffix in PICTURE_SUFFIXES)
    return next((path for path in paths if path.is_file()), folder / f"{instance_id}.png")


def _checked_measures(measures: Any) -> Measures:
    if not isinstance(measures, Mapping) or not all(
        isinstance(name, str) and isinstance(value, Real) for name, value in measures.items()
    ):
        raise VizbenchError(
            'what comes with a picture must be a dict of numbers, as in {"crossings": 12}.'
        )
    return {name: float(value) for name, value in measures.items()}


def legend_of(draw: Callable[..., Any], arguments: Options) -> str:
    legend = description_of(draw).legend
    return legend(option_defaults(draw) | arguments) if callable(legend) else legend
