"""From the way a user names tasks and techniques to objects that are ready to use."""

import hashlib
import inspect
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vizbench.core import registry
from vizbench.core.canvas import Canvas
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.instances import Graph
from vizbench.core.paths import portable, portable_folder, without_paths
from vizbench.core.plugins import Bound, Plugin, blamed_on, code_digest, spec_in_file
from vizbench.core.registry import Found, at_home
from vizbench.core.specs import (
    Options,
    changed,
    folder_name,
    option_defaults,
    split_spec,
    typed_options,
)
from vizbench.core.styles import Style
from vizbench.core.task import Task
from vizbench.core.technique import (
    PICTURE_SUFFIXES,
    Technique,
    TechniqueInfo,
    description_of,
    legend_of,
    supplied_parameters,
)

TaskLike = str | Task | Callable[..., Task]
TechniqueLike = str | Callable[..., Any]
TechniquesLike = TechniqueLike | Sequence[TechniqueLike] | Mapping[str, TechniqueLike]

EDITIONS = ("standard", "paper")
ALIASED = re.compile(r"(?P<alias>[^:=/\\]+)=(?P<spec>.+)")
CONFIG_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}")
RESERVED_CONFIGS = ("instances", "card", "readme.md", "vizbench.json")


def resolve_task(
    task: TaskLike, edition: str = "standard", graphs: Mapping[str, Graph] | None = None
) -> tuple[Task, Found, Options]:
    """The task, where it came from, and the options that differ from its defaults."""
    if edition not in EDITIONS:
        raise unknown("edition", edition, EDITIONS)
    if isinstance(task, str):
        name, given = split_spec(task)
        found = registry.find("task", name)
    else:
        code = task.sample if isinstance(task, Task) else task
        name = task.name if isinstance(task, Task) else _name_of(task)
        found, given = Found(task, name, name, "python", code_digest(code)), {}
    make = (lambda: found.value) if isinstance(found.value, Task) else found.value
    if not callable(make):
        raise _not_a_task(found)
    takes = inspect.signature(make).parameters
    if edition != "standard" and "edition" not in takes:
        raise VizbenchError(f"The task {found.name} has only the standard edition.")
    pixels = given.pop("pixels", None)
    supplied = {k: v for k, v in {"edition": edition, "graphs": graphs or {}}.items() if k in takes}
    options = changed(typed_options(found.name, make, given, supplied), option_defaults(make))
    with blamed_on(f"Setting up {found.name}"), at_home(found.home):
        built = make(**supplied, **options)
    if not isinstance(built, Task):
        raise _not_a_task(found)
    if pixels is not None and (canvas := Canvas.of(pixels)) != Canvas.of(built.pixels):
        options["pixels"] = canvas.option
        built = replace(built, pixels=canvas.option)
    if isinstance(found.home, Plugin):
        built = _bound_to(found.home, built)
    if (question := without_paths(built.question, options)) != built.question:
        built = replace(built, question=question)
    return built, found, portable(options)


def _bound_to(plugin: Plugin, task: Task) -> Task:
    def bound(function: Any) -> Any:
        return Bound(plugin, function) if callable(function) else function

    return replace(
        task,
        sample=bound(task.sample),
        answer=bound(task.answer),
        parameters=bound(task.parameters),
        techniques=[bound(technique) for technique in task.techniques],
    )


def _not_a_task(found: Found) -> VizbenchError:
    return VizbenchError(
        f"{found.reference} is not a task. Give a vizbench.Task, or a function that returns one."
    )


def named_techniques(techniques: TechniquesLike) -> list[tuple[str | None, TechniqueLike]]:
    """Each technique with its alias, if it has one."""
    if isinstance(techniques, Mapping):
        return list(techniques.items())
    if isinstance(techniques, str) or callable(techniques):
        techniques = [techniques]
    matches = [(isinstance(t, str) and ALIASED.fullmatch(t), t) for t in techniques]
    return [(match["alias"], match["spec"]) if match else (None, t) for match, t in matches]


def resolve_technique(
    alias: str | None, technique: TechniqueLike, task_options: Mapping[str, Mapping[str, Any]]
) -> Technique:
    technique = spec_in_file(technique) or technique  # so that a command can name it again
    if isinstance(technique, str) and technique.startswith("images:"):
        return _image_folder(alias, Path(technique.removeprefix("images:")).expanduser())
    if isinstance(technique, str):
        name, given = split_spec(technique)
        found = registry.find("technique", name)
    else:
        found, given = _passed_function(technique), {}
    draw = found.value
    if not callable(draw):
        raise VizbenchError(f"{found.reference} is not a function, so it cannot draw.")
    by_task = dict(task_options.get(found.reference, {}) if isinstance(technique, str) else {})
    typed = typed_options(found.name, draw, given, supplied_parameters(draw))
    options = changed(typed, option_defaults(draw) | by_task)
    with blamed_on(f"The legend of {found.name}"), at_home(found.home):
        legend = legend_of(draw, by_task | options)
    info = TechniqueInfo(
        reference=found.reference,
        folder=found.folder,
        options=portable(options),
        version=description_of(draw).version,
        origin=found.origin,
        source_digest=found.source_digest,
        legend=without_paths(legend, by_task | options),
        comes_with_task=isinstance(technique, Bound),
    )
    config = _config_name(alias or folder_name(found.name, info.options))
    return Technique(config, info, draw, by_task | options, found.home)


def _passed_function(draw: Any) -> Found:
    """It is drawn in the chart style that holds where it comes from."""
    home: Plugin | Style = draw.plugin if isinstance(draw, Bound) else Style.current()
    draw = draw.function if isinstance(draw, Bound) else draw
    return Found(draw, _name_of(draw), _name_of(draw), "python", code_digest(draw), home=home)


def check_distinct(configs: Sequence[str]) -> None:
    folded = [config.lower() for config in configs]  # some file systems ignore case
    if repeated := [config for config in configs if folded.count(config.lower()) > 1]:
        raise VizbenchError(
            f"Two techniques are both named {repeated[0]}. Drop one, or name it as ALIAS=SPEC."
        )


def _image_folder(alias: str | None, folder: Path) -> Technique:
    if not folder.is_dir():
        raise VizbenchError(f"There is no folder {folder} to take pictures from.")
    above, folder = portable_folder(folder.resolve()), folder.resolve()
    content = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in PICTURE_SUFFIXES and path.is_file():
            content.update(os.fsencode(path.name) + path.read_bytes())
    info = TechniqueInfo(
        reference=f"images:{folder.name}",
        folder=above,
        options={},
        version=1,
        origin="images",
        source_digest=content.hexdigest(),
        legend="",
    )
    return Technique(_config_name(alias or folder_name(folder.name, {})), info, folder, {})


def _config_name(name: str) -> str:
    if not CONFIG_NAME.fullmatch(name) or name.lower() in RESERVED_CONFIGS:
        raise VizbenchError(
            f"{name!r} cannot name a technique. Give it another as ALIAS=SPEC, of up to 60 "
            "letters, digits, '-', '_' and '.'."
        )
    return name


def _name_of(function: Any) -> str:
    named = getattr(function, "func", function)  # functools.partial
    return getattr(named, "__name__", type(named).__name__).strip("<>_")
