"""What `agreement` found, as plain rows."""

from dataclasses import dataclass, field
from pathlib import Path

from vizbench.experiments.scoring import Row, overall_row
from vizbench.reporting.result_tables import ResultTable, cell_text, plain_table

REPORT = "report.html"
OVERALL = {
    "model": "Model",
    "right": "Contrasts right",
    "named": "Winner named",
    "spearman": "Spearman",
    "of_ceiling": "Of the ceiling",
    "invented": "Invented",
    "error_ratio": "Error ÷ people's",
    "controls": "Controls passed",
}
BY_STUDY = {
    "model": "Model",
    "right": "Contrasts right",
    "named": "Winner named",
    "spearman": "Spearman",
    "ceiling": "Ceiling",
    "invented": "Invented",
    "error_ratio": "Error ÷ people's",
}


@dataclass
class Agreement:
    """Observers and baselines against people. docs/agreement.md describes every key."""

    path: Path
    studies: list[Row] = field(default_factory=list)
    conditions: list[Row] = field(default_factory=list)
    pairs: list[Row] = field(default_factory=list)
    controls: list[Row] = field(default_factory=list)
    skipped: list[Row] = field(default_factory=list)

    @property
    def report(self) -> Path:
        return self.path / REPORT

    @property
    def overall(self) -> list[Row]:
        """A row for each model, averaged over the studies."""
        models = dict.fromkeys(row["model"] for row in (*self.studies, *self.controls))
        return [
            {"model": model} | overall_row([row for row in self.studies if row["model"] == model])
            for model in models
        ]

    def overall_table(self) -> ResultTable:
        rows = []
        for row in self.overall:
            passed = [one["passed"] for one in self.controls if one["model"] == row["model"]]
            shares = {
                k: f"{row[k]:.0%}" for k in ("right", "named", "invented") if row[k] is not None
            }
            rows.append(_rounded(row) | shares | {"controls": _out_of(sum(passed), len(passed))})
        return plain_table("Each study weighs the same.", rows, OVERALL)

    def study_table(self, study: str | None = None) -> ResultTable:
        rows = [
            _rounded(row)
            | {"right": _out_of(row["right"], row["contrasts"])}
            | {"named": _out_of(row["named"], row["contrasts"])}
            | {"invented": _out_of(row["invented"], row["ties"])}
            for row in self.studies
            if study in (None, row["study"])
        ]
        return plain_table("", rows, BY_STUDY if study else {"study": "Study"} | BY_STUDY)

    def __repr__(self) -> str:
        tables = [self.study_table()] * bool(self.studies) + [self.overall_table()]
        remarks = [f"Skipped {row['study']}. {row['reason']}" for row in self.skipped]
        remarks += [
            f"{row['model']} fails the control {row['control']}. It must {row['must']}, and its "
            f"{row['metric']} goes from {row['before']:.3g} to {row['after']:.3g}."
            for row in self.controls
            if not row["passed"]
        ]
        return "\n\n".join(
            [*map(_as_text, tables), "\n".join([*remarks, f"Report: {self.report}"])]
        )


def _rounded(row: Row) -> Row:
    return {key: f"{v:.2f}" if isinstance(v, float) else v for key, v in row.items()}


def _out_of(count: float | None, total: int) -> str | None:
    return f"{cell_text(count)} of {total}" if total and count is not None else None


def _as_text(table: ResultTable) -> str:
    rows = [table.header, *table.cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
