"""`--sweep`: a technique for each combination of some options' values."""

from collections.abc import Mapping, Sequence
from functools import partial, update_wrapper
from itertools import product
from math import prod
from typing import Any

from vizbench.core.arguments import as_list
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.plugins import spec_in_file
from vizbench.core.resolve import (
    TechniqueLike,
    TechniquesLike,
    check_distinct,
    named_techniques,
    resolve_technique,
)
from vizbench.core.specs import (
    folder_name,
    join_spec,
    option_defaults,
    split_spec,
    typed_options,
)
from vizbench.core.technique import supplied_parameters
from vizbench.store.verdicts import Setting

SweepLike = str | Sequence[str] | Mapping[str, Sequence[Any]]
MOST_SETTINGS = 64


def swept(
    techniques: TechniquesLike, sweep: SweepLike
) -> tuple[dict[str, TechniqueLike], list[Setting]]:
    """The techniques by name, of which those that have a swept option come once for each value."""
    axes = _axes(sweep)
    expanded: list[tuple[str, TechniqueLike]] = []
    settings, offered = [], set[str]()
    for alias, technique in named_techniques(techniques):
        plain = _without(technique, axes)
        base = resolve_technique(alias, plain, {})
        draw = base.source
        options = option_defaults(draw, supplied_parameters(draw)) if callable(draw) else {}
        offered |= options.keys()
        if not (own := [name for name in axes if name in options]):
            expanded.append((resolve_technique(alias, technique, {}).config, technique))
            continue
        for values in product(*(axes[name] for name in own)):
            chosen = dict(zip(own, values, strict=True))
            config = folder_name(join_spec(base.config, chosen).replace("=-", "=minus"), {})
            expanded.append((config, _with(plain, chosen)))
            settings.append(Setting(technique=config, base=base.config, values=chosen))
    if stray := [name for name in axes if name not in offered]:
        raise unknown("option to sweep", stray[0], offered)
    check_distinct([config for config, _ in expanded])
    return dict(expanded), settings


def _axes(sweep: SweepLike) -> dict[str, list[str]]:
    if isinstance(sweep, Mapping):
        axes = {name: [_as_text(value) for value in values] for name, values in sweep.items()}
    else:
        axes = {}
        for text in as_list(sweep):
            name, _, listed = text.partition("=")
            axes.setdefault(name.strip().replace("-", "_"), []).extend(listed.split(","))
    axes = {name: [*dict.fromkeys(filter(None, map(str.strip, v)))] for name, v in axes.items()}
    for name, values in axes.items():
        if len(values) < 2:
            raise VizbenchError(f"A sweep needs two values or more, as in --sweep {name}=1,2,3.")
    if (count := prod(map(len, axes.values()))) > MOST_SETTINGS:
        raise VizbenchError(
            f"This sweep has {count:,} combinations, and the limit is {MOST_SETTINGS}. Give fewer "
            "values."
        )
    return axes


def _as_text(value: Any) -> str:
    plain = value.item() if hasattr(value, "item") else value  # of a NumPy array
    return join_spec("", {"": plain}).removeprefix(":=")


def _without(technique: TechniqueLike, swept_options: Mapping[str, object]) -> TechniqueLike:
    technique = spec_in_file(technique) or technique
    if not isinstance(technique, str) or technique.startswith("images:"):
        return technique
    name, given = split_spec(technique)
    return join_spec(name, {key: text for key, text in given.items() if key not in swept_options})


def _with(technique: TechniqueLike, values: dict[str, str]) -> TechniqueLike:
    if isinstance(technique, str):
        name, given = split_spec(technique)
        return join_spec(name, given | values)
    typed = typed_options("the technique", technique, values, supplied_parameters(technique))
    return update_wrapper(partial(technique, **typed), technique)
