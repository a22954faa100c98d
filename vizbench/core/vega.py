"""Altair's charts, and Vega-Lite's and Vega's, as SVG."""

import sys
from collections.abc import Mapping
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

    spec = _with_fallback_fonts(chart if isinstance(chart, Mapping) else _spec_of(chart))
    spec["config"] = spec.get("config", {}) | {"aria": False}
    try:
        if "marks" in spec:
            return vl_convert.vega_to_svg(spec)
        return svg_with_guides(vl_convert.vegalite_to_vega(spec), vl_convert.vega_to_svg)
    except (ValueError, RuntimeError) as error:
        raise VizbenchError(f"Vega cannot draw its chart: {svg.cause_of(error)}") from None


def _spec_of(chart: Any) -> dict[str, Any]:
    """With its data inside, however many rows, and not under a name that changes with them."""
    transformers = sys.modules["altair"].data_transformers
    with transformers.enable("default", max_rows=None, consolidate_datasets=False):
        return chart.to_dict(validate=False)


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
