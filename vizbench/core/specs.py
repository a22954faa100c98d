"""The text that names a task, technique or model with its options: `matrix:order=random`."""

import hashlib
import inspect
import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from vizbench.core.errors import VizbenchError, unknown

Options = dict[str, Any]
SPEC = re.compile(r"(?P<name>(?![\w-]+:[\w-]+=).+?\.py:\w+|[^:]+)(?::(?P<options>.*))?", re.DOTALL)
LONGEST_NAME = 60


def split_spec(spec: str) -> tuple[str, Options]:
    """The name and the options, whose values are still text."""
    if not (match := SPEC.fullmatch(spec.strip())):
        raise VizbenchError(f"Cannot read {spec!r}. Write NAME or NAME:option=value,option=value.")
    options = {}
    # A comma starts a new option only before `name=`, so that a value can be a list.
    for piece in re.split(r",\s*(?=[\w-]+=)", match["options"]) if match["options"] else []:
        key, equals, value = piece.partition("=")
        if not equals:
            raise VizbenchError(f"Cannot read {piece!r} in {spec!r}. Write it as option=value.")
        options[key.strip().replace("-", "_")] = value.strip()
    return match["name"], options


def join_spec(name: str, options: Mapping[str, Any]) -> str:
    pairs = ",".join(f"{key}={_text(value)}" for key, value in sorted(options.items()))
    return f"{name}:{pairs}" if pairs else name


def folder_name(name: str, options: Mapping[str, Any]) -> str:
    """A name that is safe as a folder and a hub config: `matrix-order-random`."""
    spec = join_spec(name, options)
    plain = re.sub(r"[^A-Za-z0-9_.]+", "-", spec).strip("-.")
    if 0 < len(plain) <= LONGEST_NAME:
        return plain
    return f"{plain[: LONGEST_NAME - 9]}-{hashlib.sha256(spec.encode()).hexdigest()[:8]}".strip("-")


def literal(text: str) -> Any:
    """`3`, `0.5`, `true` or `[1,2]` as that value; anything else stays text."""
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text


def typed_options(
    owner: str, function: Callable[..., Any], given: Options, supplied: Collection[str] = ()
) -> Options:
    """Check options against the parameters of `function`, and give each its parameter's type.

    vizbench itself passes the parameters named in `supplied`, so those are not options.
    """
    parameters = inspect.signature(function).parameters
    named = {n: p for n, p in parameters.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    options = {}
    for key, value in given.items():
        if key in supplied or not (key in named or takes_any):
            raise unknown(f"option of {owner}", key, set(named) - set(supplied))
        try:
            options[key] = _typed(value, named.get(key))
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise VizbenchError(f"{owner}: {key}={value} is not allowed. {reason}.") from None
    for key, parameter in named.items():
        if parameter.default is parameter.empty and key not in (*options, *supplied):
            raise VizbenchError(f"{owner} needs a value for {key}. Add :{key}=VALUE to its name.")
    return options


def option_defaults(function: Callable[..., Any], supplied: Collection[str] = ()) -> Options:
    parameters = inspect.signature(function).parameters.items()
    return {n: p.default for n, p in parameters if p.default is not p.empty and n not in supplied}


def changed(options: Options, defaults: Mapping[str, Any]) -> Options:
    return {k: v for k, v in options.items() if k not in defaults or defaults[k] != v}


def _typed(value: Any, parameter: inspect.Parameter | None) -> Any:
    annotation: Any = parameter.annotation if parameter else None
    if parameter and annotation is not parameter.empty and not isinstance(annotation, str):
        return TypeAdapter(annotation).validate_python(value)
    stays_text = parameter and isinstance(parameter.default, str)
    return literal(value) if isinstance(value, str) and not stays_text else value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
