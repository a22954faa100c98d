"""One offline page with people against the observers, study by study, and its tables as CSV."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vizbench.core.metrics import error_title
from vizbench.experiments.findings import REPORT, Agreement
from vizbench.experiments.scoring import BASELINES, Row
from vizbench.experiments.studies import Study
from vizbench.files.tables import csv_text
from vizbench.reporting.charts import PALETTE, THEME, Spec
from vizbench.reporting.pages import render_page
from vizbench.reporting.rendering import render
from vizbench.reporting.result_tables import plain_table

WIDTH, ROW_HEIGHT, Z_95 = 190, 17, 1.96
MEASURES = {"log_jnd": "log JND", "log_error": "log error", "error_rate": "error rate"}


class Shown(NamedTuple):
    """What a report shows of an experiment besides its figures."""

    study: str
    experiment: str
    question: str
    metric: str
    pictures: Mapping[str, bytes]


def report_files(
    found: Agreement, studies: Mapping[str, Study], shown: Sequence[Shown], workers: int
) -> dict[str, bytes | str]:
    charts = render([_chart(found, one) for one in shown], False, workers) if shown else []
    wrong = [
        row
        for row in found.pairs
        if row["model"] not in BASELINES
        if row["people"] != row["leans_to" if row["people"] else "verdict"]
    ]
    columns = ("model", "experiment", "a", "b", "people", "leans_to", "verdict", "gap")
    page = render_page(
        __package__,
        "agreement.html.jinja",
        found=found,
        studies=studies,
        shown=list(zip(shown, charts or [None] * len(shown), strict=True)),  # type: ignore[list-item]
        misses={
            name: plain_table("", [{c: r[c] for c in columns} for r in wrong if r["study"] == name])
            for name in studies
        },
        controls=plain_table("", found.controls),
    )
    files: dict[str, bytes | str] = {REPORT: page}
    for name in ("overall", "studies", "conditions", "pairs", "controls"):
        if rows := getattr(found, name):
            files[f"{name}.csv"] = csv_text(rows)
    return files


def _chart(found: Agreement, shown: Shown) -> Spec:
    """A panel for people and one for each observer, with the designs in people's order."""
    by_model: dict[str, list[Row]] = {}
    for row in found.conditions:
        if (row["study"], row["experiment"]) == shown[:2] and row["model"] not in BASELINES:
            by_model.setdefault(row["model"], []).append(row)
    first, people = next(iter(by_model.values())), []
    measure: str = first[0]["measure"]
    for row in first:
        mean = 1 - row["people"] if measure == "accuracy" else row["people"]
        reach = Z_95 * (row["se"] or 0)
        people.append(row | {"error": mean, "low": mean - reach, "high": mean + reach})
    order = [row["design"] for row in sorted(people, key=lambda row: row["error"])]
    title = "error rate" if measure == "accuracy" else MEASURES.get(measure, measure)
    panels = [_panel("People", title, [row | {"learned": True} for row in people], order, 0)]
    for at, (model, rows) in enumerate(by_model.items(), start=1):
        panels.append(_panel(model, error_title(shown.metric), rows, order, at))
    return {"hconcat": panels, "config": THEME}


def _panel(who: str, measure: str, rows: list[Row], order: list[str], place: int) -> Spec:
    colour = PALETTE[(place - 1) % len(PALETTE)] if place else "#000000"
    scale = {"zero": "log" not in measure}
    x: Spec = {"field": "error", "type": "quantitative", "title": measure, "scale": scale}
    x["axis"] = {"tickCount": 4}
    y = {
        "field": "design",
        "sort": order,
        "title": None,
        "axis": {"labels": not place, "grid": True},
    }
    fill = {"condition": {"test": "datum.learned", "value": colour}, "value": "white"}
    dot = {"type": "point", "size": 55, "opacity": 1, "stroke": colour}
    layers = [{"mark": dot, "encoding": {"x": x, "fill": fill}}]
    if not place:
        layers.append(
            {"mark": "rule", "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}}}
        )
    sizes = {"width": WIDTH, "height": ROW_HEIGHT * len(order)}
    return {"title": who, "data": {"values": rows}, "encoding": {"y": y}, "layer": layers} | sizes
