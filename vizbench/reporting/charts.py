"""A comparison's figures, as Vega-Lite specifications."""

from collections import Counter
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from vizbench.analysis.difficulty import OVERALL
from vizbench.analysis.findings import Findings
from vizbench.analysis.learning import Curves
from vizbench.analysis.results import Results
from vizbench.analysis.winner_map import WinnerMap
from vizbench.core.metrics import error_title, title
from vizbench.core.specs import folder_name, join_spec
from vizbench.reporting.pages import data_url
from vizbench.store.verdicts import in_order

Spec = dict[str, Any]
Rows = list[dict[str, Any]]

# Okabe and Ito's colours, which most colour-blind readers tell apart.
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999933"]
PALETTE += ["#882255", "#44aa99", "#332288", "#aa4499"]  # and Tol's, for long lists
NO_WINNER, NO_WINNER_COLOUR = "undecided", "#b4b9c2"
PANEL = {"width": 210, "height": 140}
PANELS_ACROSS = 3
MOST_CONFUSION_BINS = 41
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


def sections(results: Results, findings: Findings) -> dict[str, list[Chart]]:
    """The figures of each part of a report."""
    trained = [group for group in results.groups if results.is_trained(*group)]
    return {
        "sweep": sweeps(results, findings),
        "scores": [scores(results, findings)],
        "winners": winner_maps(results, findings),
        "difficulty": difficulty(results, findings),
        "learning": [learning_curves(results, trained)] if trained else [],
        "confusion": [confusion(results)],
    }


def _chart(name: str, caption: str, spec: Spec) -> Chart:
    return Chart(folder_name(name, {}), caption, spec | {"config": THEME})


def _number(field: str, name: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": name} | more


def _category(field: str, name: str | None, order: list[str]) -> Spec:
    slant = -40 if sum(map(len, order)) > 34 and len(order) > 1 else 0
    angle = {"axis": {"labelAngle": slant, "labelOverlap": len(order) > 16}} if field != "y" else {}
    return {"field": field, "type": "ordinal", "title": name, "scale": {"domain": order}} | angle


def _colours(results: Results) -> dict[str, str]:
    return {name: PALETTE[at % len(PALETTE)] for at, name in enumerate(results.techniques)}


def _coloured(field: str, colours: dict[str, str]) -> Spec:
    scale = {"domain": list(colours), "range": list(colours.values())}
    return {"field": field, "type": "nominal", "scale": scale, "legend": {"columns": 4}}


def _by_model(results: Results, channel: str) -> Spec:
    keys = {"strokeDash": {"legend": DASH_LEGEND}, "shape": {"legend": SHAPE_LEGEND}}
    encoding = {"field": "model", "type": "nominal", "sort": None} | keys.get(channel, {})
    return {channel: encoding} if len(results.models) > 1 else {}


def _panels(panels: list[Spec]) -> Spec:
    return {"concat": panels, "columns": PANELS_ACROSS, "resolve": {"scale": {"y": "shared"}}}


def scores(results: Results, findings: Findings) -> Chart:
    metric, several = results.task.metric, len(results.models) > 1
    rows = [
        row | {"y": f"{row['technique']}, {row['model']}" if several else row["technique"]}
        for row in findings.metrics
        if row["metric"] == metric
    ]
    order = [standing["technique"] for standing in findings.ranking]
    rows.sort(
        key=lambda row: order.index(row["technique"]) if row["technique"] in order else len(order)
    )
    x = _number("mean", f"Test {title(metric)}")
    spec = {
        "data": {"values": rows},
        "width": 460,
        "height": {"step": 32},
        "encoding": {
            "y": _category("y", None, [row["y"] for row in rows]) | {"axis": {"labelLimit": 320}},
            "color": _coloured("technique", _colours(results)) | {"legend": None},
        },
        "layer": [
            {"mark": "rule", "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}}},
            {"mark": {"type": "tick", "thickness": 3}, "encoding": {"x": x}},
            {
                "transform": [{"flatten": ["seeds"]}],
                "mark": "point",
                "encoding": {"x": x | {"field": "seeds"}},
            },
        ],
    }
    return _chart("scores", "Each seed's score (circles), their mean and its 95% interval.", spec)


def stimuli(results: Results, findings: Findings) -> Chart:
    height, width = (150 * side // max(results.task.shape) for side in results.task.shape)
    rows = [
        {"technique": name, "picture": data_url(results.datasets[name].pngs(name, "test", 1)[0])}
        for name in (standing["technique"] for standing in findings.ranking)
    ]
    spec = {
        "data": {"values": rows},
        "width": width,
        "height": height,
        "mark": {
            "type": "image",
            "x": width / 2,
            "y": height / 2,
            "width": width,
            "height": height,
        },
        "view": {"stroke": "#b4b9c2"},
        "encoding": {
            "url": {"field": "picture"},
            "facet": {"field": "technique", "columns": PANELS_ACROSS, "sort": None, "title": None},
        },
    }
    return _chart("stimuli", "One test instance, as each technique draws it.", spec)


def sweeps(results: Results, findings: Findings) -> list[Chart]:
    """For each swept option, a line for each technique and value of the other options."""
    settings, found = findings.conclusion.sweep, []
    standings = {row["technique"]: row for row in findings.ranking}
    for option in dict.fromkeys(name for setting in settings for name in setting.values):
        rows = [
            {
                **standings[setting.technique],
                "value": setting.values[option],
                "best": setting.is_best,
            }
            | {
                "line": join_spec(
                    setting.base, {k: v for k, v in setting.values.items() if k != option}
                )
            }
            for setting in settings
            if option in setting.values and setting.technique in standings
        ]
        y = _number("score", f"Test {title(results.task.metric)}", scale={"zero": False})
        lines = dict(zip(dict.fromkeys(row["line"] for row in rows), cycle(PALETTE), strict=False))
        spec = {
            "data": {"values": rows},
            "width": 300,
            "height": 180,
            "encoding": {
                "x": _category("value", option, in_order(row["value"] for row in rows)),
                "color": _coloured("line", lines),
            },
            "layer": [
                {"mark": "line", "encoding": {"y": y}},
                {"mark": "rule", "encoding": {"y": y | {"field": "low"}, "y2": {"field": "high"}}},
                {
                    "mark": {"type": "point", "fill": "white", "opacity": 1, "size": 60},
                    "encoding": {"y": y},
                },
                {
                    "transform": [{"filter": "datum.best"}],
                    "mark": {"type": "circle", "opacity": 1, "size": 90},
                    "encoding": {"y": y},
                },
            ],
        }
        caption = f"The score by {option}, with 95% intervals. Filled dots share first place."
        found.append(_chart(f"sweep {option}", caption, spec))
    return found


def learning_curves(results: Results, trained: list[tuple[str, str]]) -> Chart:
    rows = []
    for model, technique in trained:
        curves = Curves.of(results, model, technique)
        rows += [
            {"model": model, "technique": technique, "seed": seed, "x": int(x), "error": error}
            for seed, errors in enumerate(curves.errors.mean(axis=2).tolist())
            for x, error in zip(curves.examples, errors, strict=True)
        ]
    encoding = {
        "x": _number("x", "Examples seen"),
        "y": _number("error", f"Validation {error_title(results.task.metric)}"),
        "color": _coloured("technique", _colours(results)),
        "detail": {"field": "seed"},
    }
    spec = {
        "data": {"values": rows},
        "width": 520 if len(results.models) == 1 else 260,
        "height": 200,
        "mark": {"type": "line", "strokeWidth": 1.5, "opacity": 0.8},
        "encoding": encoding | _by_model(results, "column"),
    }
    return _chart("learning-curves", "Error during training, a line for each seed.", spec)


def confusion(results: Results) -> Chart:
    labels, kind = results.labels, results.task.labels.kind
    step = 1.0
    if results.task.labels.is_quantity:
        step = float(np.ptp(labels)) / (MOST_CONFUSION_BINS - 1) or 1.0
        step = float(np.ceil(step)) if kind == "whole" else step

    def binned(values: np.ndarray) -> list[Any]:
        return (values if kind == "nominal" else (np.round(values / step) - 0.5) * step).tolist()

    rows = []
    for model, technique in results.groups:
        said = results.column(model, technique, "prediction")
        true = binned(np.tile(labels, len(said)))
        totals, panel = Counter(true), technique + f", {model}" * (len(results.models) > 1)
        rows += [
            {"panel": panel, "x": x, "y": y, "share": count / totals[x]}
            | ({} if kind == "nominal" else {"x2": x + step, "y2": y + step})
            for (x, y), count in Counter(zip(true, binned(said.ravel()), strict=True)).items()
        ]
    axes = {"x": "Right answer", "y": "Model's answer"}
    encoding: Spec = {}
    for axis, name in axes.items():
        if kind == "nominal":
            encoding[axis] = _category(axis, name, list(map(str, results.task.labels.values)))
        else:
            tight = {"scale": {"zero": False, "nice": False}, "axis": {"tickMinStep": step}}
            encoding |= {axis: _number(axis, name, **tight), f"{axis}2": {"field": f"{axis}2"}}
    scale = {"type": "sqrt", "domain": [0, 1], "range": ["#f1f5fa", "#08306b"]}
    encoding["color"] = _number("share", scale=scale, legend={"format": "%", "orient": "right"})
    encoding["facet"] = {"field": "panel", "columns": PANELS_ACROSS, "sort": None, "title": None}
    spec = {"data": {"values": rows}, "width": 210, "height": 210, "mark": "rect"}
    caption = "What the models answered, as a share of each right answer's test items."
    return _chart("confusion", caption, spec | {"encoding": encoding})


def _condition_panel(results: Results, rows: Rows, parameter: str, measure: str) -> Spec:
    rows = [row for row in rows if row["parameter"] == parameter]
    name = error_title(results.task.metric) if measure == "error" else measure
    y = _number(measure, name[0].upper() + name[1:])
    layers: list[Spec] = [
        {"mark": "line", "encoding": {"y": y} | _by_model(results, "strokeDash")},
        {"mark": {"type": "circle", "opacity": 1}, "encoding": {"y": y}},
    ]
    if measure == "error":
        ends = {"y": y | {"field": "error_low"}, "y2": {"field": "error_high"}}
        layers.append({"mark": {"type": "rule", "opacity": 0.5}, "encoding": ends})
    encoding = {
        "x": _category("value", parameter, list(dict.fromkeys(row["value"] for row in rows))),
        "color": _coloured("technique", _colours(results)),
    }
    return {"data": {"values": rows}, "encoding": encoding, "layer": layers} | PANEL


def difficulty(results: Results, findings: Findings) -> list[Chart]:
    figures = []
    for within in dict.fromkeys(row["within"] for row in findings.difficulty.conditions):
        rows = [row for row in findings.difficulty.conditions if row["within"] == within]
        shown = Counter(row["parameter"] for row in rows)
        varied = [name for name, count in shown.items() if count > len(results.groups)]
        where = "" if within == OVERALL else f" within {within}"
        captions = {"error": f"Error by parameter{where}, with 95% intervals."}
        if within == OVERALL and any(row["loss"] is not None for row in rows):
            captions["loss"] = "Loss by parameter. It still differs where the error is zero."
        for measure, caption in captions.items() if varied else ():
            panels = [_condition_panel(results, rows, name, measure) for name in varied]
            figures.append(_chart(f"{measure} by parameter{where}", caption, _panels(panels)))
    return figures


def winner_maps(results: Results, findings: Findings) -> list[Chart]:
    figures = []
    for a, b in dict.fromkeys((found.a, found.b) for found in findings.maps):
        maps = [found for found in findings.maps if (found.a, found.b) == (a, b)]
        colours = {name: _colours(results)[name] for name in (a, b)} | {NO_WINNER: NO_WINNER_COLOUR}
        what = f"{title(results.task.metric)} of {a} minus that of {b}"
        if lines := [_difference_panel(results, m, colours) for m in maps if len(m.axes) == 1]:
            caption = (
                f"{what}, coloured by the winner. A parameter's intervals hold together at 95%."
            )
            figures.append(_chart(f"winner {a} {b}", caption, _panels(lines)))
        for found in maps:
            if len(found.axes) == 2:
                name = f"winner {a} {b} by {' '.join(found.parameters)}"
                caption = f"{what}. Cells are coloured by the winner, jointly at 95%."
                figures.append(_chart(name, caption, _winner_grid(results, found, colours)))
    return figures


def _cells(found: WinnerMap) -> Spec:
    return {"values": [cell | {"winner": cell["winner"] or NO_WINNER} for cell in found.cells]}


def _difference_panel(results: Results, found: WinnerMap, colours: dict[str, str]) -> Spec:
    y = _number("difference", f"Difference in {title(results.task.metric)}")
    at = {
        "x": _category("x", found.parameters[0], found.axes[0]),
        "color": _coloured("winner", colours),
    } | _by_model(results, "xOffset")
    point = {"type": "point", "filled": True, "size": 55, "opacity": 1}
    layers = [
        {"mark": {"type": "rule", "color": "#555"}, "encoding": {"y": {"datum": 0}}},
        {"mark": "rule", "encoding": at | {"y": y | {"field": "low"}, "y2": {"field": "high"}}},
        {"mark": point, "encoding": at | {"y": y} | _by_model(results, "shape")},
    ]
    return {"data": _cells(found), "layer": layers} | PANEL


def _winner_grid(results: Results, found: WinnerMap, colours: dict[str, str]) -> Spec:
    across, up = found.parameters
    grid = {
        "width": {"step": 52},
        "height": {"step": 26},
        "encoding": {
            "x": _category("x", across, found.axes[0]),
            "y": _category("y", up, found.axes[1][::-1]),
        },
        "layer": [
            {
                "mark": {"type": "rect", "stroke": "white", "opacity": 0.55},
                "encoding": {"color": _coloured("winner", colours)},
            },
            {"mark": "text", "encoding": {"text": _number("difference", format=".2~r")}},
        ],
    }
    if len(results.models) > 1:
        grid = {"facet": {"field": "model", "title": None}, "columns": 2, "spec": grid}
    return {"data": _cells(found)} | grid
