"""A comparison's tables: full rows for CSV, and cells as text for pages and papers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from vizbench.analysis.findings import Findings
from vizbench.analysis.results import Results
from vizbench.core.metrics import error_title, title
from vizbench.core.scoring import LEARNED_ABOVE

Rows = list[dict[str, Any]]
MEANINGS = {
    "mae": "MAE is the mean absolute error",
    "mse": "MSE the mean squared error",
    "percent10": "percent10 the share of answers within 10% of the right one",
    "delta10": "delta10 the share within 10 units of it",
    "log_error": "log error the mean of log2(|error| + 1/8)",
}
SKILLS = {"r2": "R²", "mcc": "MCC (Matthews' correlation)"}


class ResultTable(NamedTuple):
    caption: str
    rows: Rows
    header: list[str]
    values: list[list[Any]]
    """What is shown. A tuple is a number with the ends of its interval."""

    @property
    def cells(self) -> list[list[str]]:
        return [
            [with_interval(*v) if isinstance(v, tuple) else cell_text(v) for v in row]
            for row in self.values
        ]


def cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        text = f"{value:,.0f}" if abs(value) >= 999.5 else f"{value + 0.0:.3g}"
        return re.sub(r"^-", "−", text)
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def with_interval(mean: float, low: float | None, high: float | None) -> str:
    bounds = "" if low is None else f" [{cell_text(low)}, {cell_text(high)}]"
    return cell_text(mean) + bounds


def plain_table(caption: str, rows: Rows, headings: Mapping[str, str] | None = None) -> ResultTable:
    """`headings` picks and names the columns that are shown; by default all, by their keys."""
    headings = headings or {key: key.replace("_", " ").capitalize() for row in rows for key in row}
    cells = [[row.get(key) for key in headings] for row in rows]
    return ResultTable(caption, rows, list(headings.values()), cells)


def result_tables(results: Results, findings: Findings) -> dict[str, ResultTable]:
    audit, difficulty = results.audit, findings.difficulty
    who = {"model": "Model", "technique": "Technique"}
    where = who | {"within": "Within", "parameter": "Parameter"}
    pair = {"model": "Model", "a": "A", "b": "B"}
    error = error_title(results.task.metric)
    learning = (
        " Examples is the number seen until the validation error is half of chance's; a dash means "
        "never."
    ) * any(results.is_trained(*group) for group in results.groups)
    tables = {
        "ranking": _ranking(findings),
        "verdicts": _verdicts(findings),
        "metrics": _metrics(results, findings.metrics),
        "seeds": _seeds(results),
        "difficulty": plain_table(
            "Difficulty by condition." + learning,
            difficulty.conditions,
            where
            | {"value": "Value", "items": "Items", "error": error[0].upper() + error[1:]}
            | ({"loss": "Loss", "examples_to_level": "Examples"} if learning else {}),
        ),
        "effects": plain_table(
            "Whether a parameter matters: Kruskal-Wallis over test items, Holm-corrected.",
            difficulty.effects,
        ),
        "contrasts": plain_table(
            "Which of its values differ: rank-sum tests, Holm-corrected.", difficulty.contrasts
        ),
        "winners": plain_table(
            "The difference A − B in each cell of each map.",
            [
                {"a": found.a, "b": found.b, "parameters": ", ".join(found.parameters)} | cell
                for found in findings.maps
                for cell in found.cells
            ],
        ),
        "audit": plain_table(
            "What a forest of trees achieves without reading the picture. Chance is the best "
            "constant answer, and parameters are those that should say nothing of the label. Ink "
            "is how many pixels the picture has of each shade, and a thumbnail is the picture "
            "shrunk to 8 × 8.",
            [{"probe": p.name, "score": p.score, "skill": round(p.skill, 3)} for p in audit.probes],
            {"probe": "Guessing from", "score": title(audit.metric)}
            | {"skill": title(audit.skill_metric)},
        ),
        "error-tests": plain_table(
            "The first seed's test errors, at the epoch that each metric would choose.",
            findings.error_tests,
            pair
            | {"epoch_chosen_by": "Epoch chosen by", "error_a": "Error A", "error_b": "Error B"}
            | {"wilcoxon_p": "Wilcoxon p", "kruskal_wallis_p": "Kruskal-Wallis p"},
        ),
        "best-epoch-tests": plain_table(
            "The mean best epoch, over seeds and metrics.",
            findings.best_epoch_tests,
            pair
            | {"best_epoch_a": "Epoch A", "best_epoch_b": "Epoch B", "wilcoxon_p": "Wilcoxon p"},
        ),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _ranking(findings: Findings) -> ResultTable:
    conclusion = findings.conclusion
    cells = [
        [
            str(row["rank"] or "not learned"),
            row["technique"],
            (row["score"], row["low"], row["high"]),
        ]
        for row in findings.ranking
    ]
    header = ["Rank", "Technique", title(findings.ranking[0]["metric"])]
    return ResultTable(conclusion.legend, [dict(row) for row in findings.ranking], header, cells)


def _verdicts(findings: Findings) -> ResultTable:
    cells = [
        [
            *(v.model, v.a, v.b, (v.difference, v.low, v.high)),
            *(f"{100 * v.confidence:.4g}%", v.winner or v.status.replace("-", " ")),
        ]
        for v in findings.verdicts
    ]
    corrections = dict.fromkeys(
        f" Those at {100 * v.confidence:.4g}% are corrected for {v.corrected_for}."
        for v in findings.verdicts
        if v.corrected_for
    )
    return ResultTable(
        "".join(
            ["Differences in the main metric, with intervals over seeds and items.", *corrections]
        ),
        [
            asdict(v) | {"cautions": " ".join(v.cautions), "track_record": " ".join(v.track_record)}
            for v in findings.verdicts
        ],
        ["Model", "A", "B", "A − B", "Interval", "Winner"],
        cells,
    )


def _metrics(results: Results, rows: Rows) -> ResultTable:
    by_group: dict[tuple[str, str], list[Any]] = {}
    for row in rows:
        estimate = row["mean"], row["low"], row["high"]
        by_group.setdefault((row["model"], row["technique"]), []).append(estimate)
    metrics = results.task.labels.metrics
    meanings = [MEANINGS[metric] for metric in metrics if metric in MEANINGS]
    named = [name for metric, name in SKILLS.items() if metric in metrics]
    skills = f"{' and '.join(named)} {'are' if len(named) > 1 else 'is'}"
    return ResultTable(
        f"Test scores on {len(results.labels):,} items, with 95% intervals over seeds and items. "
        + f"{', '.join(meanings)}. " * bool(meanings)
        + f"{skills} 0 for guessing and 1 for right answers.",
        [{key: value for key, value in row.items() if key != "seeds"} for row in rows],
        ["Model", "Technique", *map(title, dict.fromkeys(row["metric"] for row in rows))],
        [[*group, *estimates] for group, estimates in by_group.items()],
    )


def _seeds(results: Results) -> ResultTable:
    rows = [
        {"model": model, "technique": technique, "seed": run.manifest.seed}
        | run.metrics
        | {"best_epoch": run.manifest.best_epochs.get(results.task.metric), "learned": run.learned}
        for (model, technique), runs in results.groups.items()
        for run in runs
    ]
    headings = {
        key: title(key).replace("_", " ")
        for key in rows[0]
        if any(r[key] is not None for r in rows)
    }
    caption = f"Every run. One has learned if its R² or MCC is above {LEARNED_ABOVE}."
    return plain_table(caption, rows, {k: v[0].upper() + v[1:] for k, v in headings.items()})


def backbone_agreement(cells: Sequence[dict[str, Any]], n_models: int) -> str:
    counts = Counter(cell["models"] for cell in cells)
    return ", ".join(f"{how} in {count // n_models}" for how, count in sorted(counts.items()))
