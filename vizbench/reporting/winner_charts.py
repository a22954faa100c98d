"""The figures that show where the winner changes."""

from vizbench.analysis.findings import Findings
from vizbench.analysis.results import Results
from vizbench.analysis.winner_map import WinnerMap
from vizbench.core.metrics import title
from vizbench.reporting.charts import (
    PANEL,
    Chart,
    Spec,
    by_model,
    category,
    coloured,
    number,
    side_by_side,
    technique_colours,
    themed,
)

NO_WINNER, NO_WINNER_COLOUR = "undecided", "#b4b9c2"


def winner_maps(results: Results, findings: Findings) -> list[Chart]:
    figures = []
    for a, b in dict.fromkeys((found.a, found.b) for found in findings.maps):
        maps = [found for found in findings.maps if (found.a, found.b) == (a, b)]
        colours = {name: technique_colours(results)[name] for name in (a, b)} | {
            NO_WINNER: NO_WINNER_COLOUR
        }
        what = f"{title(results.task.metric)} of {a} minus that of {b}"
        if lines := [_difference_panel(results, m, colours) for m in maps if len(m.axes) == 1]:
            caption = (
                f"{what}, coloured by the winner. A parameter's intervals hold together at 95%."
            )
            figures.append(themed(f"winner {a} {b}", caption, side_by_side(lines)))
        for found in maps:
            if len(found.axes) == 2:
                name = f"winner {a} {b} by {' '.join(found.parameters)}"
                caption = f"{what}. Cells are coloured by the winner, jointly at 95%."
                figures.append(themed(name, caption, _winner_grid(results, found, colours)))
    return figures


def _cells(found: WinnerMap) -> Spec:
    return {"values": [cell | {"winner": cell["winner"] or NO_WINNER} for cell in found.cells]}


def _difference_panel(results: Results, found: WinnerMap, colours: dict[str, str]) -> Spec:
    y = number("difference", f"Difference in {title(results.task.metric)}")
    at = {
        "x": category("x", found.parameters[0], found.axes[0]),
        "color": coloured("winner", colours),
    } | by_model(results, "xOffset")
    point = {"type": "point", "filled": True, "size": 55, "opacity": 1}
    layers = [
        {"mark": {"type": "rule", "color": "#555"}, "encoding": {"y": {"datum": 0}}},
        {"mark": "rule", "encoding": at | {"y": y | {"field": "low"}, "y2": {"field": "high"}}},
        {"mark": point, "encoding": at | {"y": y} | by_model(results, "shape")},
    ]
    return {"data": _cells(found), "layer": layers} | PANEL


def _winner_grid(results: Results, found: WinnerMap, colours: dict[str, str]) -> Spec:
    across, up = found.parameters
    grid = {
        "width": {"step": 52},
        "height": {"step": 26},
        "encoding": {
            "x": category("x", across, found.axes[0]),
            "y": category("y", up, found.axes[1][::-1]),
        },
        "layer": [
            {
                "mark": {"type": "rect", "stroke": "white", "opacity": 0.55},
                "encoding": {"color": coloured("winner", colours)},
            },
            {"mark": "text", "encoding": {"text": number("difference", format=".2~r")}},
        ],
    }
    if len(results.models) > 1:
        grid = {"facet": {"field": "model", "title": None}, "columns": 2, "spec": grid}
    return {"data": _cells(found)} | grid
