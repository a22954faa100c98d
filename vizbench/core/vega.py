"""Altair's charts, and Vega-Lite's and Vega's, as SVG."""

import json
import math
import sys
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from vizbench.core import svg
from vizbench.core.errors import VizbenchError
from vizbench.core.vega_guides import svg_with_guides

CHART_KEYS = {"mark", "marks", "layer", "spec", "concat", "hconcat", "vconcat"}
DATA_KEYS = ("data", "datasets")


def is_chart(drawn: Any) -> bool:
    if isinstance(drawn, Mapping):
        return not CHART_KEYS.isdisjoint(drawn)
    altair = sys.modules.get("altair")
    return altair is not None and isinstance(drawn, altair.TopLevelMixin)


def svg_of(chart: Any) -> str:
    import vl_convert

    spec = _with_fallback_fonts(_spec_of(chart))
    spec["config"] = spec.get("config", {}) | {"aria": False}
    try:
        if "marks" in spec:
            return vl_convert.vega_to_svg(spec)
        return svg_with_guides(_compiled(spec), vl_convert.vega_to_svg)
    except (ValueError, RuntimeError) as error:
        raise VizbenchError(f"Vega cannot draw its chart: {svg.cause_of(error)}") from None


def _compiled(spec: dict[str, Any]) -> dict[str, Any]:
    """Vega-Lite as Vega. Charts that differ only in their named tables are compiled once."""
    import vl_convert

    if "datasets" not in spec:
        return vl_convert.vegalite_to_vega(spec)
    text, tables = json.dumps({key: spec[key] for key in spec if key != "datasets"}), {}
    for number, (name, rows) in enumerate(spec.get("datasets", {}).items()):
        if name.startswith("data-"):  # Altair names a table after its content
            text, name = text.replace(json.dumps(name), f'"table-{number}"'), f"table-{number}"
        tables[name] = {"values": rows}
    compiled = _compiled_text(text)
    return compiled | {"data": [d | tables.get(d["name"], {}) for d in compiled.get("data", ())]}


@lru_cache(32)
def _compiled_text(text: str) -> dict[str, Any]:
    import vl_convert

    return vl_convert.vegalite_to_vega(text)


def _spec_of(chart: Any) -> dict[str, Any]:
    if isinstance(chart, Mapping):  # it may hold dates, and NumPy's numbers
        return json.loads(json.dumps(chart, default=_as_json))
    transformers = sys.modules["altair"].data_transformers
    transformers.register("vizbench", _rows_inside)
    with transformers.enable("vizbench"):
        return chart.to_dict(validate=False)


def _as_json(value: Any) -> Any:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    raise VizbenchError(f"its chart holds a {type(value).__name__}. Give rows as a list of dicts.")


def _rows_inside(data: Any) -> Any:
    """However many there are. A frame of plain numbers and text needs none of Altair's cleaning."""
    pandas = sys.modules.get("pandas")
    if pandas and type(data) is pandas.DataFrame and data.columns.is_unique:
        columns = {name: column.tolist() for name, column in data.items()}
        if all(isinstance(name, str) and _is_plain(values) for name, values in columns.items()):
            rows = zip(*columns.values(), strict=True)
            return {"values": [dict(zip(columns, row, strict=True)) for row in rows]}
    import narwhals.stable.v1 as narwhals  # the version of its API that Altair uses

    return sys.modules["altair"].to_values(narwhals.from_native(data, pass_through=True))


def _is_plain(values: list[Any]) -> bool:
    kinds = set(map(type, values))
    return kinds in ({str}, {int}) or (kinds == {float} and all(map(math.isfinite, values)))


def _with_fallback_fonts(part: Any, key: str = "") -> Any:
    """Text in a font that is not installed would be given no room."""
    if key in DATA_KEYS:
        return part
    if isinstance(part, Mapping):
        return {name: _with_fallback_fonts(value, name) for name, value in part.items()}
    if isinstance(part, list):
        return [_with_fallback_fonts(item) for item in part]
    names_font = isinstance(part, str) and str(key).endswith(("font", "Font"))
    return svg.with_fallback(part) if names_font else part
