"""A comparison's figures."""

from collections import Counter
from itertools import cycle
from typing import Any

import numpy as np

from vizbench.analysis.difficulty import OVERALL
from vizbench.analysis.findings import Findings
from vizbench.analysis.learning import Curves
from vizbench.analysis.results import Results
from vizbench.core.metrics import error_title, title
from vizbench.core.specs import join_spec
from vizbench.reporting.charts import (
    PALETTE,
    PANEL,
    PANELS_ACROSS,
    Chart,
    Rows,
    Spec,
    by_model,
    category,
    coloured,
    number,
    side_by_side,
    technique_colours,
    themed,
)
from vizbench.reporting.pages import data_url
from vizbench.reporting.winner_charts import winner_maps
from vizbench.store.verdicts import in_order

MOST_CONFUSION_BINS = 41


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
    x = number("mean", f"Test {title(metric)}")
    spec = {
        "data": {"values": rows},
        "width": 460,
        "height": {"step": 32},
        "encoding": {
            "y": category("y", None, [row["y"] for row in rows]) | {"axis": {"labelLimit": 320}},
            "color": coloured("technique", technique_colours(results)) | {"legend": None},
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
    return themed("scores", "Each seed's score (circles), their mean and its 95% interval.", spec)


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
    return themed("stimuli", "One test instance, as each technique draws it.", spec)


def sweeps(results: Results, findings: Findings) -> list[Chart]:
    """For each swept option, a line for each technique and value of the other options."""
    settings, found = findings.conclusion.sweep, []
    standings = {row["technique"]: row for row in findings.ranking}
    for option in dict.fromkeys(name for setting in settings for name in setting.values):
        rows: Rows = [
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
        y = number("score", f"Test {title(results.task.metric)}", scale={"zero": False})
        lines = dict(zip(dict.fromkeys(row["line"] for row in rows), cycle(PALETTE), strict=False))
        spec = {
            "data": {"values": rows},
            "width": 300,
            "height": 180,
            "encoding": {
                "x": category("value", option, in_order(row["value"] for row in rows)),
                "color": coloured("line", lines),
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
        found.append(themed(f"sweep {option}", caption, spec))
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
        "x": number("x", "Examples seen"),
        "y": number("error", f"Validation {error_title(results.task.metric)}"),
        "color": coloured("technique", technique_colours(results)),
        "detail": {"field": "seed"},
    }
    spec = {
        "data": {"values": rows},
        "width": 520 if len(results.models) == 1 else 260,
        "height": 200,
        "mark": {"type": "line", "strokeWidth": 1.5, "opacity": 0.8},
        "encoding": encoding | by_model(results, "column"),
    }
    return themed("learning-curves", "Error during training, a line for each seed.", spec)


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
            encoding[axis] = category(axis, name, list(map(str, results.task.labels.values)))
        else:
            tight = {"scale": {"zero": False, "nice": False}, "axis": {"tickMinStep": step}}
            encoding |= {axis: number(axis, name, **tight), f"{axis}2": {"field": f"{axis}2"}}
    scale = {"type": "sqrt", "domain": [0, 1], "range": ["#f1f5fa", "#08306b"]}
    encoding["color"] = number("share", scale=scale, legend={"format": "%", "orient": "right"})
    encoding["facet"] = {"field": "panel", "columns": PANELS_ACROSS, "sort": None, "title": None}
    spec = {"data": {"values": rows}, "width": 210, "height": 210, "mark": "rect"}
    caption = "What the models answered, as a share of each right answer's test items."
    return themed("confusion", caption, spec | {"encoding": encoding})


def _condition_panel(results: Results, rows: Rows, parameter: str, measure: str) -> Spec:
    rows = [row for row in rows if row["parameter"] == parameter]
    name = error_title(results.task.metric) if measure == "error" else measure
    y = number(measure, name[0].upper() + name[1:])
    layers: list[Spec] = [
        {"mark": "line", "encoding": {"y": y} | by_model(results, "strokeDash")},
        {"mark": {"type": "circle", "opacity": 1}, "encoding": {"y": y}},
    ]
    if measure == "error":
        ends = {"y": y | {"field": "error_low"}, "y2": {"field": "error_high"}}
        layers.append({"mark": {"type": "rule", "opacity": 0.5}, "encoding": ends})
    encoding = {
        "x": category("value", parameter, list(dict.fromkeys(row["value"] for row in rows))),
        "color": coloured("technique", technique_colours(results)),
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
            figures.append(themed(f"{measure} by parameter{where}", caption, side_by_side(panels)))
    return figures
