"""`list`: the tasks, techniques, models and recipes that can be named."""

import inspect
from typing import Any

from vizbench.core import registry
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.metrics import title
from vizbench.core.resolve import resolve_task
from vizbench.core.specs import join_spec, option_defaults
from vizbench.core.technique import supplied_parameters
from vizbench.observers.asked import SUPPLIED
from vizbench.store.run import RunManifest
from vizbench.store.zoo import ZOO, zoo_runs
from vizbench.training.architecture import Architecture
from vizbench.training.recipes import PAPER_SUMMARY, RECIPES

Entry = dict[str, str]


def catalogue(kind: str | None = None) -> dict[str, list[Entry]]:
    """What `vizbench list` prints: entries with a `name` and a `summary`, by kind."""
    makers = {"tasks": _tasks, "techniques": _techniques, "models": _models, "recipes": _recipes}
    makers["zoo"] = _zoo
    if kind is not None and kind not in makers:
        raise unknown("list", kind, makers)
    return {name: make() for name, make in makers.items() if kind in (None, name)}


def _summary(function: Any) -> str:
    return (inspect.getdoc(function) or "").split("\n")[0]


def _options(function: Any, supplied: Any = ()) -> str:
    return join_spec("", option_defaults(function, supplied)).removeprefix(":")


def _task(name: str) -> Entry:
    task, found, _ = resolve_task(name)
    return {
        "summary": task.question,
        "sensitive to": task.sensitive_to or "not stated",
        "techniques": ", ".join(getattr(t, "__name__", str(t)) for t in task.techniques),
        "options": _options(found.value) if callable(found.value) else "",
    }


def _technique(name: str) -> Entry:
    draw = registry.find("technique", name).value
    return {"summary": _summary(draw), "options": _options(draw, supplied_parameters(draw))}


def _observer(name: str) -> Entry:
    found = registry.find("observer", name).value
    if isinstance(found, Architecture):
        return {"summary": found.summary}
    return {"summary": _summary(found), "options": _options(found, SUPPLIED)}


def _described(kind: registry.Kind, describe: Any) -> list[Entry]:
    entries = []
    for name in registry.names(kind):
        try:
            entries.append({"name": name, **describe(name)})
        except VizbenchError as error:  # one broken package must not hide the rest
            entries.append(
                {"name": name, "summary": f"Cannot be used: {str(error).splitlines()[-1]}"}
            )
    return entries


def _tasks() -> list[Entry]:
    return _described("task", _task)


def _techniques() -> list[Entry]:
    return _described("technique", _technique)


def _models() -> list[Entry]:
    timm = {
        "name": "resnet18, ...",
        "summary": "Any timm name; add :pretrained=true for its weights",
    }
    return [*_described("observer", _observer), timm]


def _zoo() -> list[Entry]:
    entries = []
    for name, folder in zoo_runs().items():
        run = RunManifest.read(folder)
        score = f"{title(run.metric)} {run.metrics[run.metric]:.3g}"
        entries.append({"name": ZOO + name, "summary": f"{run.model.spec}, test {score}"})
    return entries


def _recipes() -> list[Entry]:
    named = [{"name": name, "summary": _summary(recipe)} for name, recipe in RECIPES.items()]
    return [*named, {"name": "paper", "summary": PAPER_SUMMARY}]
