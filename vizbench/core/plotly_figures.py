"""Drawing Plotly's figures, which takes a browser."""

import sys
from functools import cache
from typing import Any

from vizbench.core.errors import VizbenchError
from vizbench.core.extras import require_extra

DEFAULT_WIDTH, DEFAULT_HEIGHT, DEFAULT_FONT_SIZE = 700, 500, 12


def is_figure(drawn: Any) -> bool:
    types = sys.modules.get("plotly.basedatatypes")
    return types is not None and isinstance(drawn, types.BaseFigure)


def size_of(figure: Any) -> tuple[float, float]:
    own, template = figure.layout, figure.layout.template.layout
    width = own.width or template.width or DEFAULT_WIDTH
    return width, own.height or template.height or DEFAULT_HEIGHT


def font_size(figure: Any) -> float:
    return figure.layout.font.size or figure.layout.template.layout.font.size or DEFAULT_FONT_SIZE


def png_of(figure: Any, scale: float) -> bytes:
    width, height = size_of(figure)
    options = {"format": "png", "width": width, "height": height, "scale": scale}
    return _kaleido().calc_fig_sync(figure.to_dict(), opts=options)


@cache
def _kaleido() -> Any:
    """With one browser for all figures, since each start of it takes seconds."""
    require_extra("plotly", "A Plotly figure")
    import kaleido
    from choreographer.browsers.chromium import Chromium

    # Without a browser the server would die in silence, and the first figure wait for ever.
    if not Chromium.find_browser(skip_local=False):
        raise VizbenchError(
            "Plotly needs Chrome or Chromium. Install one, or run plotly_get_chrome."
        )
    kaleido.start_sync_server(mathjax=False, silence_warnings=True)
    return kaleido
