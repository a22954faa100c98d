"""A comparison as one offline page, and as files for a paper."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from vizbench.analysis.findings import Findings
from vizbench.analysis.results import Results
from vizbench.analysis.winner_map import disagreements
from vizbench.core.errors import first_few
from vizbench.core.specs import folder_name
from vizbench.execution.progress import note
from vizbench.files.tables import csv_text
from vizbench.files.writing import holding_folder
from vizbench.reporting import comparison_charts
from vizbench.reporting.charts import Figure
from vizbench.reporting.latex import latex_methods, latex_table
from vizbench.reporting.methods import methods_paragraph, repeat_command
from vizbench.reporting.pages import render_page
from vizbench.reporting.rendering import render
from vizbench.reporting.result_tables import (
    ResultTable,
    backbone_agreement,
    cell_text,
    result_tables,
)
from vizbench.store.digests import short_digest
from vizbench.store.folders import Files, holds, write_files
from vizbench.store.sealed_files import write_sealed

SAMPLES = 4
PAPER_KIND = "paper-folder"
LONG_TABLES = ("contrasts", "winners")
"""Only as CSV: no page of a paper holds them."""
NO_CHARTS = (
    "The charts are left out, because their renderer could not run. It needs several gigabytes of "
    "address space, which `ulimit -v` may deny. `vizbench report` draws them later."
)


def write_report(
    results: Results,
    findings: Findings,
    page: Path | None,
    paper: Path | None,
    overwrite: bool,
    workers: int,
) -> None:
    if not (page or paper):
        return
    sections = comparison_charts.sections(results, findings)
    sections |= {"stimuli": [comparison_charts.stimuli(results, findings)]} if paper else {}
    specs = [figure.spec for group in sections.values() for figure in group]
    rendered = render(specs, pdf=bool(paper), workers=workers)
    if rendered is None:
        note(NO_CHARTS)
    pictures = iter(rendered or ())
    figures = {
        name: [Figure(c.name, c.caption, *p) for c, p in zip(group, pictures, strict=False)]
        for name, group in sections.items()
    }
    report = _Report(results, findings, figures, result_tables(results, findings))
    if page:
        write_sealed(page, "report", report.page().encode(), overwrite)
    if paper:
        earlier = _first_release_files(paper)
        with holding_folder(paper, PAPER_KIND, holds(paper, PAPER_KIND) or bool(earlier)):
            write_files(paper, PAPER_KIND, report.paper_files(), overwrite, unrecorded=earlier)


@dataclass(frozen=True)
class _Report:
    results: Results
    findings: Findings
    figures: dict[str, list[Figure]]
    tables: dict[str, ResultTable]

    @cached_property
    def methods(self) -> tuple[str, str]:
        """The paragraph, and the command that repeats the comparison."""
        baseline = self.findings.conclusion.baseline
        return methods_paragraph(self.results, baseline), repeat_command(self.results, baseline)

    def page(self) -> str:
        results = self.results
        pictures = {name: results.datasets[name].pngs(name, "test") for name in results.techniques}
        cells = [cell for found in self.findings.maps for cell in found.cells]
        several = cells and len(results.models) > 1
        return render_page(
            __package__,
            "report.html.jinja",
            results=results,
            task=results.task,
            findings=self.findings,
            figures=self.figures,
            no_charts="" if self.figures["scores"] else NO_CHARTS,
            tables=self.tables,
            samples=[self._item(row, pictures) for row in range(min(SAMPLES, len(results.labels)))],
            partings=self._partings(pictures),
            agreement=backbone_agreement(cells, len(results.models)) if several else "",
            methods=self.methods[0],
            command=self.methods[1],
        )

    def _item(self, row: int, pictures: dict[str, list[bytes]]) -> dict[str, Any]:
        values = {name: column[row].item() for name, column in self.results.rows["test"].items()}
        return {
            "id": values.pop("id"),
            "label": cell_text(values.pop("label")),
            "parameters": ", ".join(f"{name} {cell_text(v)}" for name, v in values.items()),
            "pictures": {technique: pngs[row] for technique, pngs in pictures.items()},
        }

    def _partings(self, pictures: dict[str, list[bytes]]) -> list[dict[str, Any]]:
        """Of the first observer, for each technique and the reference."""
        items, model = [], self.results.models[0]
        reference = self.findings.conclusion.reference
        pairs = [
            (a, b) for seen, a, b in self.results.pairs if seen == model and reference in (a, b)
        ]
        for a, b in pairs:
            for row in disagreements(self.results, model, a, b, 2 if len(pairs) < 3 else 1):
                answers = {name: self._said(model, name, row) for name in (a, b)}
                items.append(self._item(row, pictures) | {"model": model, "answers": answers})
        return items

    def _said(self, model: str, technique: str, row: int) -> str:
        runs = self.results.groups[model, technique]
        said = [run.answers.said[row] for run in runs]
        return first_few(["nothing" if answer is None else cell_text(answer) for answer in said])

    def paper_files(self) -> Files:
        paragraph, command = self.methods
        files: dict[str, str | bytes] = {
            "methods.txt": f"{paragraph} To repeat it:\n\n{command}\n",
            "methods.tex": latex_methods(paragraph, command),
        }
        # So that the tables of two comparisons can stand in one paper.
        runs = [(run.manifest.images_digest, run.manifest.model.spec) for run in self.results.runs]
        label = f"tab:{folder_name(self.results.task.name, {})}-{short_digest(runs)[:4]}"
        for figure in chain(*self.figures.values()):
            files |= {f"{figure.name}.svg": figure.svg, f"{figure.name}.pdf": figure.pdf}
        for name, table in self.tables.items():
            files[f"{name}.csv"] = csv_text(table.rows)
            if name not in LONG_TABLES:
                files[f"{name}.tex"] = latex_table(
                    table.caption, f"{label}-{name}", table.header, table.values
                )
        return files


def _first_release_files(folder: Path) -> list[str]:
    """That release listed a paper folder's files in contents.json, starting with these two."""
    with suppress(OSError, ValueError):
        match json.loads((folder / "contents.json").read_bytes()):
            case ["methods.txt", "methods.tex", *_] as names:
                return [*map(str, names), "contents.json"]
    return []
