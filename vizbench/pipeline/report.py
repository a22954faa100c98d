"""`report`: the verdicts and analyses of finished runs."""

from collections.abc import Sequence
from pathlib import Path

from vizbench.analysis.findings import Findings
from vizbench.analysis.gathering import results_of
from vizbench.core.arguments import PathLike, as_list
from vizbench.core.errors import VizbenchError
from vizbench.reporting.comparison_report import ComparisonReport
from vizbench.store.sealed_files import check_replaceable


def report(
    *sources: PathLike,
    out: PathLike | None = None,
    dataset: PathLike | None = None,
    within: str | None = None,
    maps: Sequence[str] = (),
    paper: PathLike | None = None,
    overwrite: bool = False,
) -> Findings:
    """Analyse comparisons or runs. `out` gets the HTML page, `paper` figures, tables and methods.

    `within` names a parameter to analyse difficulty within. Each of `maps` names one parameter,
    or two as "a,b", to map the winner over.

    >>> report("out/outliers", within="type").difficulty.conditions
    """
    if out is not None:
        _check_page(Path(out), overwrite)
    with results_of(sources, dataset) as results:
        findings = Findings.of(results, within, as_list(maps))
        written = ComparisonReport(results, findings)
        if paper is not None:
            written.write_paper_files(Path(paper), overwrite)
        if out is not None:
            written.write_page(Path(out), overwrite)
    return findings


def _check_page(page: Path, overwrite: bool) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise VizbenchError(f"The report is a web page, so name it like report.html, not {page}.")
    check_replaceable(page, "report", overwrite)
