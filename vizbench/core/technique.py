"""A technique: a function from an instance to an image. It sees neither task nor label."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from vizbench.core.errors import VizbenchError
from vizbench.core.instances import Instance
from vizbench.core.pixels import Pixels, as_pixels, read_pixels
from vizbench.core.plugins import blamed_on, seed_global_generators
from vizbench.core.registry import Origin
from vizbench.core.specs import Options, join_spec, option_defaults
from vizbench.core.streams import stream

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
    """Which of instance, size and rng each parameter of `draw` receives, by the parameter's name.

    `size` and `rng` are matched by name, and other required parameters by position. A `size` with
    a default is an option where another parameter needs the picture's size.
    """
    parameters = list(inspect.signature(draw).parameters.values())
    if not parameters:
        raise VizbenchError("A technique takes the instance first: def draw(instance, size, rng).")
    supplied = {parameters[0].name: "instance"}
    supplied |= {p.name: p.name for p in parameters[1:] if p.name in ("size", "rng")}
    required = [p.name for p in parameters[1:] if _is_required(p) and p.name != "rng"]
    if "size" in supplied and required[:1] == [parameters[1].name] and "size" not in required:
        del supplied["size"]
    for parameter, role in zip(parameters[1:], ("size", "rng"), strict=False):
        if _is_required(parameter) and role not in supplied.values():
            supplied.setdefault(parameter.name, role)
    return supplied


def _is_required(parameter: inspect.Parameter) -> bool:
    return (
        parameter.kind is parameter.POSITIONAL_OR_KEYWORD and parameter.default is parameter.empty
    )


class TechniqueInfo(BaseModel):
    """What a dataset records of a technique. With equal instances, equal records mean reuse."""

    reference: str
    options: Options
    version: int
    origin: Origin
    source_digest: str | None
    legend: str

    @property
    def spec(self) -> str:
        return join_spec(self.reference, self.options)


@dataclass(frozen=True)
class Technique:
    """A `draw` function with its options, or a folder of pictures, under its config name."""

    config: str
    info: TechniqueInfo
    source: Callable[..., Any] | Path
    arguments: Mapping[str, Any]

    @cached_property
    def _supplied(self) -> list[tuple[str, str]]:
        assert callable(self.source)
        return list(supplied_parameters(self.source).items())[1:]

    def render(self, instance: Instance, size: int, instance_id: str) -> Pixels:
        with blamed_on(f"Drawing instance {instance_id} with {self.config}"):
            if isinstance(self.source, Path):
                return read_pixels(self.source / f"{instance_id}.png", size)
            if self.info.origin != "built-in":
                seed_global_generators(instance_id)
            given = {
                name: size if role == "size" else stream("draw", instance_id)
                for name, role in self._supplied
            }
            drawn = self.source(instance, **given, **self.arguments)
            return as_pixels(drawn[0] if isinstance(drawn, tuple) else drawn, size)


def legend_of(draw: Callable[..., Any], arguments: Options) -> str:
    legend = description_of(draw).legend
    return legend(option_defaults(draw) | arguments) if callable(legend) else legend
