"""A comparison as one offline page, and as files for a paper."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import vl_convert

from vizbench.analysis.findings import MOST_PAIRS_MAPPED, Findings
from vizbench.analysis.results import Results
from vizbench.analysis.winner_map import disagreements
from vizbench.files.tables import write_csv
from vizbench.files.writing import holding_folder, write_bytes, write_text
from vizbench.reporting import charts
from vizbench.reporting.charts import Figure
from vizbench.reporting.methods import methods_paragraph, repeat_command
from vizbench.reporting.pages import render_page
from vizbench.reporting.result_tables import (
    ResultTable,
    backbone_agreement,
    cell_text,
    latex_text,
    result_tables,
)

SAMPLES = 4
DISAGREEMENTS_EACH_WAY = 2
CONTENTS = "contents.json"
LONG_TABLES = ("contrasts", "winners")
"""Only as CSV: no page of a paper holds them."""


@dataclass(frozen=True)
class ComparisonReport:
    results: Results
    findings: Findings

    @cached_property
    def figures(self) -> dict[str, list[Figure]]:
        results, findings = self.results, self.findings
        return {
            "scores": [charts.scores(results, findings)],
            "winners": charts.winner_maps(results, findings),
            "difficulty": charts.difficulty(results, findings),
            "learning": [charts.learning_curves(results)],
            "confusion": [charts.confusion(results)],
        }

    @cached_property
    def tables(self) -> dict[str, ResultTable]:
        return result_tables(self.results, self.findings)

    def write_page(self, path: Path) -> None:
        results = self.results
        pictures = {name: results.datasets[name].pngs(name, "test") for name in results.techniques}
        cells = [cell for found in self.findings.maps for cell in found.cells]
        several = cells and len(results.models) > 1
        page = render_page(
            __package__,
            "report.html.jinja",
            results=results,
            task=results.task,
            verdicts=self.findings.verdicts,
            figures=self.figures,
            tables=self.tables,
            samples=[self._item(row, pictures) for row in range(min(SAMPLES, len(results.labels)))],
            partings=self._partings(pictures),
            agreement=backbone_agreement(cells, len(results.models)) if several else "",
            methods=methods_paragraph(results),
            command=repeat_command(results),
        )
        write_text(path, page)

    def _item(self, row: int, pictures: dict[str, list[bytes]]) -> dict[str, Any]:
        values = {name: column[row].item() for name, column in self.results.rows["test"].items()}
        return {
            "id": values.pop("id"),
            "label": cell_text(values.pop("label")),
            "parameters": ", ".join(f"{name} {cell_text(v)}" for name, v in values.items()),
            "pictures": {technique: pngs[row] for technique, pngs in pictures.items()},
        }

    def _partings(self, pictures: dict[str, list[bytes]]) -> list[dict[str, Any]]:
        items = []
        for model, a, b in self.results.pairs[:MOST_PAIRS_MAPPED]:
            pair = (a, b)
            said = {name: self.results.column(model, name, "prediction") for name in pair}
            for row in disagreements(self.results, model, a, b, DISAGREEMENTS_EACH_WAY):
                answers = {n: ", ".join(map(cell_text, said[n][:, row].tolist())) for n in pair}
                items.append(self._item(row, pictures) | {"model": model, "answers": answers})
        return items

    def write_paper_files(self, folder: Path) -> None:
        paragraph, command = methods_paragraph(self.results), repeat_command(self.results)
        texts = {
            "methods.txt": f"{paragraph} To repeat it:\n\n{command}\n",
            "methods.tex": f"{latex_text(paragraph)} To repeat it: "
            rf"\texttt{{{latex_text(command).replace('--', '-{}-')}}}." + "\n",
        }
        figures = [figure for group in self.figures.values() for figure in group]
        texts |= {f"{figure.name}.svg": figure.svg for figure in figures}
        texts |= {f"{n}.tex": t.latex(n) for n, t in self.tables.items() if n not in LONG_TABLES}
        names = [*texts, *(f"{f.name}.pdf" for f in figures), *(f"{n}.csv" for n in self.tables)]
        with holding_folder(folder, "paper-folder", CONTENTS):
            if (folder / CONTENTS).exists():  # a figure of other runs must not pass for a new one
                stale = set(json.loads((folder / CONTENTS).read_bytes())) - set(names)
                for path in folder.iterdir():
                    if path.name in stale:
                        path.unlink()
            write_text(folder / CONTENTS, json.dumps(names, indent=1))
            for name, text in texts.items():
                write_text(folder / name, text)
            for figure in figures:
                write_bytes(folder / f"{figure.name}.pdf", vl_convert.svg_to_pdf(figure.svg))
            for name, table in self.tables.items():
                write_csv(folder / f"{name}.csv", table.rows)
