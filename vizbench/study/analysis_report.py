"""An analysis as one offline page, with its tables as CSV and its figures as SVG."""

import vl_convert

from vizbench.analysis.difficulty import OVERALL
from vizbench.core.specs import folder_name
from vizbench.files.tables import csv_text
from vizbench.reporting.charts import PALETTE, PANEL, PANELS_ACROSS, THEME, Figure, Rows, Spec
from vizbench.reporting.pages import render_page
from vizbench.reporting.rendering import with_even_widths
from vizbench.reporting.result_tables import plain_table
from vizbench.study.analysis import Analysis
from vizbench.study.responses import TIME
from vizbench.study.summary import findings, measure_title

CAPTIONS = {
    "techniques": "Means over participants, with 95% intervals.",
    "conditions": "By technique and parameter: means over participants, with 95% intervals.",
    "effects": "Whether conditions differ at all. The paired test (Friedman, or signed-rank for "
    "two conditions) decides where the same people answered all; corrected p is Holm's.",
    "contrasts": "Which conditions differ. The paired test is Wilcoxon's signed-rank. Only the "
    "last p, the deciding test's, is corrected, by Holm's method.",
    "outliers": "Participants beyond 1.5 SD of their peers, who saw the same techniques.",
    "robustness": "The mean Spearman correlation of ten random subsets with all participants.",
    "winners": "Each side's winner. A dash means undecided.",
    "correlations": "People's means by condition against the model's error on the test split.",
    "consistency": "Error consistency: kappa is 0 for independent errors and 1 for the same ones.",
    "items": "Each item's error rate, for people and for the model's seeds.",
}
MOST_ROWS_SHOWN = 500


def report_files(found: Analysis, source: str) -> dict[str, bytes | str]:
    parts = vars(found) | (vars(found.agreement) if found.agreement else {})
    rows = {name: parts[name] for name in CAPTIONS if parts.get(name)}
    figures = {
        "techniques": [_techniques(found)],
        "conditions": _conditions(found),
        "robustness": [_robustness(found.robustness)] if found.robustness else [],
        "items": [_items(rows["items"])] if "items" in rows else [],
    }
    tables = {
        name: plain_table(
            CAPTIONS[name] + f" The rest is in {name}.csv." * (len(table) > MOST_ROWS_SHOWN),
            [_titled(row) for row in table[:MOST_ROWS_SHOWN]],
        )
        for name, table in rows.items()
    }
    values = {"found": found, "source": source, "findings": findings(found)}
    page = render_page(__package__, "analysis.html.jinja", figures=figures, tables=tables, **values)
    drawn = {f"{figure.name}.svg": figure.svg for group in figures.values() for figure in group}
    return {
        "report.html": page,
        **drawn,
        **{f"{n}.csv": csv_text(table) for n, table in rows.items()},
    }


def _titled(row: Spec) -> Spec:
    return row | ({"measure": measure_title(row["measure"])} if "measure" in row else {})


def _drawn(name: str, caption: str, panels: list[Spec], scale: str = "independent") -> Figure:
    scales = {"y": scale, "xOffset": "independent"}
    spec = {"concat": panels, "columns": PANELS_ACROSS, "resolve": {"scale": scales}}
    svg = vl_convert.vegalite_to_svg(spec | {"config": THEME | {"range": {"category": PALETTE}}})
    return Figure(folder_name(name, {}), caption, with_even_widths(svg))


def _estimates(found: Analysis, rows: Rows, field: str, title: str | None) -> Spec:
    measure = rows[0]["measure"]
    unit = f" ({found.time_unit})" if measure == TIME and found.time_unit else ""
    y = {"field": "mean", "type": "quantitative", "title": measure_title(measure) + unit}
    order = _merged_order(rows, field)
    colour = {"field": "technique", "scale": {"domain": list(found.accuracy)}}
    slant = {"labelAngle": -40 if sum(map(len, order)) > 30 else 0, "labelOverlap": False}
    encoding = {
        "x": {"field": field, "title": title, "sort": order, "axis": slant},
        "color": colour,
    }
    if field != "technique":
        encoding["xOffset"] = colour
    layers = [
        {"mark": "rule", "encoding": {"y": y | {"field": "low"}, "y2": {"field": "high"}}},
        {"mark": {"type": "circle", "size": 50, "opacity": 1}, "encoding": {"y": y}},
    ]
    return {"data": {"values": rows}, "encoding": encoding, "layer": layers} | PANEL


def _merged_order(rows: Rows, field: str) -> list[str]:
    """Each technique lists its conditions in order, but may lack some."""
    order: list[str] = []
    place, technique = 0, None
    for row in rows:
        if row["technique"] != technique and field != "technique":
            place, technique = 0, row["technique"]
        if row[field] not in order:
            order.insert(place, row[field])
        place = order.index(row[field]) + 1
    return order


def _split(rows: Rows, *keys: str) -> dict[tuple[str, ...], Rows]:
    groups: dict[tuple[str, ...], Rows] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def _techniques(found: Analysis) -> Figure:
    by_measure = _split(found.techniques, "measure").values()
    panels = [_estimates(found, rows, "technique", None) for rows in by_measure]
    return _drawn("techniques", CAPTIONS["techniques"], panels)


def _conditions(found: Analysis) -> list[Figure]:
    figures = []
    for (measure, within), rows in _split(found.conditions, "measure", "within").items():
        by_parameter = _split(rows, "parameter").items()
        panels = [_estimates(found, part, "value", name) for (name,), part in by_parameter]
        where = f" within {within}" * (within != OVERALL)
        caption = f"The {measure_title(measure)} by parameter{where}, with 95% intervals."
        figures.append(_drawn(f"{measure} by parameter{where}", caption, panels, "shared"))
    return figures


def _robustness(rows: Rows) -> Figure:
    scheme = "tableau10" if len(_split(rows, "parameter")) <= 10 else "tableau20"
    encoding = {
        "x": {"field": "percent", "type": "quantitative", "title": "% of participants kept"},
        "y": {"field": "spearman", "type": "quantitative", "title": "Spearman"},
        "color": {"field": "parameter", "scale": {"scheme": scheme}},
    }
    panels = [
        {"data": {"values": part}, "title": measure_title(measure), "mark": "line"}
        | {"encoding": encoding, "width": 340, "height": 200}
        for (measure,), part in _split(rows, "measure").items()
    ]
    return _drawn("robustness", CAPTIONS["robustness"], panels, "shared")


def _items(rows: Rows) -> Figure:
    def rate(who: str) -> Spec:
        field = {"field": f"{who}_error_rate", "type": "quantitative"}
        return field | {"title": f"error rate of the {who}", "scale": {"domain": [0, 1]}}

    panels = [
        {"data": {"values": part[:MOST_ROWS_SHOWN]}, "title": f"{technique}, {model}"}
        | {"mark": {"type": "circle", "opacity": 0.4, "size": 50, "color": PALETTE[0]}}
        | {"encoding": {"x": rate("model"), "y": rate("people")}}
        | PANEL
        for (model, technique), part in _split(rows, "model", "technique").items()
    ]
    return _drawn("items", CAPTIONS["items"], panels)
