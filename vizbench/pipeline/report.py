"""`report`: the verdicts and analyses of finished runs."""

from collections.abc import Sequence
from pathlib import Path

from vizbench.analysis.findings import Findings
from vizbench.analysis.gathering import results_of
from vizbench.analysis.verdicts import conclude
from vizbench.core.arguments import PathLike, as_list
from vizbench.core.errors import VizbenchError
from vizbench.execution.workers import worker_count
from vizbench.reporting.comparison_report import write_report
from vizbench.store.comparison import ComparisonManifest
from vizbench.store.sealed_files import check_replaceable


def report(
    *sources: PathLike,
    out: PathLike | None = None,
    dataset: PathLike | None = None,
    baseline: str | None = None,
    within: str | None = None,
    maps: Sequence[str] = (),
    paper: PathLike | None = None,
    overwrite: bool = False,
) -> Findings:
    """Analyse comparisons or runs. `out` gets the HTML page, `paper` figures, tables and methods.

    `within` names a parameter to analyse difficulty within. Each of `maps` names one parameter,
    or two as "a,b", to map the winner over. `baseline` is a technique to test each of the others
    against; a lone comparison keeps its own.

    >>> report("out/outliers", within="type").difficulty.conditions
    """
    if out is not None:
        _check_page(Path(out), overwrite)
    with results_of(sources, dataset) as results:
        is_lone = len(sources) == 1 and ComparisonManifest.is_in(Path(sources[0]))
        stored = ComparisonManifest.read(Path(sources[0])) if is_lone else None
        baseline, sweep = (baseline or stored.baseline, stored.sweep) if stored else (baseline, [])
        findings = Findings.of(results, conclude(results, baseline, sweep), within, as_list(maps))
        page, folder = (None if path is None else Path(path) for path in (out, paper))
        write_report(results, findings, page, folder, overwrite, worker_count(None))
    return findings


def _check_page(page: Path, overwrite: bool) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise VizbenchError(f"The report is a web page, so name it like report.html, not {page}.")
    check_replaceable(page, "report", overwrite)
