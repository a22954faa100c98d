"""A comparison as one offline page, and as files for a paper."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import vl_convert

from vizbench.analysis.findings import MOST_PAIRS_MAPPED, Findings
from vizbench.analysis.results import Results
from vizbench.analysis.winner_map import disagreements
from vizbench.files.tables import csv_text
from vizbench.files.writing import holding_folder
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
from vizbench.store.folders import holds, write_files
from vizbench.store.sealed_files import write_sealed

SAMPLES = 4
DISAGREEMENTS_EACH_WAY = 2
PAPER_KIND = "paper-folder"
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

    def write_page(self, path: Path, overwrite: bool) -> None:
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
        write_sealed(path, "report", page.encode(), overwrite)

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

    def write_paper_files(self, folder: Path, overwrite: bool) -> None:
        paragraph, command = methods_paragraph(self.results), repeat_command(self.results)
        texts = {
            "methods.txt": f"{paragraph} To repeat it:\n\n{command}\n",
            "methods.tex": f"{latex_text(paragraph)} To repeat it: "
            rf"\texttt{{{latex_text(command).replace('--', '-{}-')}}}." + "\n",
        }
        figures = [figure for group in self.figures.values() for figure in group]
        texts |= {f"{figure.name}.svg": figure.svg for figure in figures}
        texts |= {f"{n}.tex": t.latex(n) for n, t in self.tables.items() if n not in LONG_TABLES}
        texts |= {f"{name}.csv": csv_text(table.rows) for name, table in self.tables.items()}
        pdfs = {f"{figure.name}.pdf": vl_convert.svg_to_pdf(figure.svg) for figure in figures}
        earlier = _first_release_files(folder)
        with holding_folder(folder, PAPER_KIND, holds(folder, PAPER_KIND) or bool(earlier)):
            write_files(folder, PAPER_KIND, {**texts, **pdfs}, overwrite, unrecorded=earlier)


def _first_release_files(folder: Path) -> list[str]:
    """That release listed a paper folder's files in contents.json, starting with these two."""
    with suppress(OSError, ValueError):
        match json.loads((folder / "contents.json").read_bytes()):
            case ["methods.txt", "methods.tex", *_] as names:
                return [*map(str, names), "contents.json"]
    return []
