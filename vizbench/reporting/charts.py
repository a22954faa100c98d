"""The look that charts share, as pieces of Vega-Lite specifications."""

from typing import Any, NamedTuple

from vizbench.analysis.results import Results
from vizbench.core.specs import folder_name

Spec = dict[str, Any]
Rows = list[dict[str, Any]]

# Okabe and Ito's colours, which most colour-blind readers tell apart.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999933"]
PALETTE += ["#882255", "#44aa99", "#332288", "#aa4499"]  # and Tol's, for long lists
PANEL = {"width": 210, "height": 140}
PANELS_ACROSS = 3
DASH_LEGEND = {"symbolType": "stroke", "symbolSize": 700, "symbolStrokeColor": "#333"}
SHAPE_LEGEND = {"symbolFillColor": "#333"}
THEME = {
    "font": "Liberation Sans, Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {"gridColor": "#eceef1", "titleFontWeight": "normal", "labelOverlap": True},
    "legend": {
        "orient": "top",
        "title": None,
        "labelFontSize": 12,
        "labelLimit": 400,
        "layout": {"direction": "vertical", "margin": 4},
    },
    "title": {"fontSize": 12, "anchor": "start"},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "title": None},
}


class Figure(NamedTuple):
    name: str
    caption: str
    svg: str
    pdf: bytes = b""


class Chart(NamedTuple):
    name: str
    caption: str
    spec: Spec


def themed(name: str, caption: str, spec: Spec) -> Chart:
    return Chart(folder_name(name, {}), caption, spec | {"config": THEME})


def number(field: str, name: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": name} | more


def category(field: str, name: str | None, order: list[str]) -> Spec:
    slant = -40 if sum(map(len, order)) > 34 and len(order) > 1 else 0
    angle = {"axis": {"labelAngle": slant, "labelOverlap": len(order) > 16}} if field != "y" else {}
    return {"field": field, "type": "ordinal", "title": name, "scale": {"domain": order}} | angle


def technique_colours(results: Results) -> dict[str, str]:
    return {name: PALETTE[at % len(PALETTE)] for at, name in enumerate(results.techniques)}


def coloured(field: str, colours: dict[str, str]) -> Spec:
    scale = {"domain": list(colours), "range": list(colours.values())}
    return {"field": field, "type": "nominal", "scale": scale, "legend": {"columns": 4}}


def by_model(results: Results, channel: str) -> Spec:
    keys: dict[str, Spec] = {
        "strokeDash": {"legend": DASH_LEGEND},
        "shape": {"legend": SHAPE_LEGEND},
    }
    encoding = {"field": "model", "type": "nominal", "sort": None} | keys.get(channel, {})
    return {channel: encoding} if len(results.models) > 1 else {}


def side_by_side(panels: list[Spec]) -> Spec:
    return {"concat": panels, "columns": PANELS_ACROSS, "resolve": {"scale": {"y": "shared"}}}
