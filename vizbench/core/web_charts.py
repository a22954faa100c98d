"""Drawing SVG, and Altair's, Vega-Lite's and Plotly's charts."""

import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

from vizbench.core.errors import VizbenchError
from vizbench.core.extras import require_extra

PLOTLY_SIZE = (700, 500)
PLOTLY_FONT_SIZE = 12
VEGA_KEYS = {"mark", "marks", "layer", "spec", "concat", "hconcat", "vconcat"}


def png_of_svg(svg: str, scale: float) -> bytes:
    import vl_convert

    try:
        return vl_convert.svg_to_png(svg, scale=scale)
    except ValueError as error:
        raise VizbenchError(f"its SVG cannot be drawn: {_cause(error)}") from None


def is_vega(drawn: Any) -> bool:
    if isinstance(drawn, Mapping):
        return not VEGA_KEYS.isdisjoint(drawn)
    altair = sys.modules.get("altair")
    return altair is not None and isinstance(drawn, altair.TopLevelMixin)


def svg_of_vega(chart: Any) -> str:
    import vl_convert

    if not isinstance(chart, Mapping):
        with sys.modules["altair"].data_transformers.enable("default", max_rows=None):
            chart = chart.to_dict(validate=False)
    convert = vl_convert.vega_to_svg if "marks" in chart else vl_convert.vegalite_to_svg
    try:
        return convert(chart)
    except ValueError as error:
        raise VizbenchError(f"Vega cannot draw its chart: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    """Without the JavaScript stack."""
    lines = [line for line in str(error).splitlines() if not line.lstrip().startswith("at ")]
    return " ".join(lines[1:] or lines)


def is_plotly(drawn: Any) -> bool:
    types = sys.modules.get("plotly.basedatatypes")
    return types is not None and isinstance(drawn, types.BaseFigure)


def plotly_size(figure: Any) -> tuple[float, float]:
    own, template = figure.layout, figure.layout.template.layout
    return own.width or template.width or PLOTLY_SIZE[
        0
    ], own.height or template.height or PLOTLY_SIZE[1]


def png_of_plotly(figure: Any, scale: float) -> bytes:
    width, height = plotly_size(figure)
    options = {"format": "png", "width": width, "height": height, "scale": scale}
    return _kaleido().calc_fig_sync(figure.to_dict(), opts=options)


@cache
def _kaleido() -> Any:
    """With one browser for all figures, since each start of it takes seconds."""
    require_extra("plotly", "A Plotly figure")
    import kaleido

    kaleido.start_sync_server(mathjax=False, silence_warnings=True)
    return kaleido
