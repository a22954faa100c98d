"""`report`: the verdicts and analyses of finished runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from vizbench.analysis.audit import audit_dataset
from vizbench.analysis.findings import Findings
from vizbench.analysis.results import Results, check_comparable
from vizbench.core.arguments import listed
from vizbench.core.errors import VizbenchError
from vizbench.core.files import PathLike
from vizbench.pipeline.locations import datasets_of, runs_of
from vizbench.reporting.comparison_report import ComparisonReport
from vizbench.reporting.pages import GENERATOR
from vizbench.store.audit_record import combine_audits
from vizbench.store.dataset import Dataset
from vizbench.store.run import Run


def report(
    *sources: PathLike,
    out: PathLike | None = None,
    dataset: PathLike | None = None,
    within: str | None = None,
    maps: Sequence[str] = (),
    paper: PathLike | None = None,
) -> Findings:
    """Analyse comparisons or runs. `out` gets the HTML page, `paper` figures, tables and methods.

    `within` names a parameter to analyse difficulty within. Each of `maps` names one parameter,
    or two as "a,b", to map the winner over.

    >>> report("out/outliers", within="type").difficulty.conditions
    """
    if out is not None:
        _check_replaceable(Path(out))
    with results_of(sources, dataset) as results:
        findings = Findings.of(results, within, listed(maps))
        written = ComparisonReport(results, findings)
        if paper is not None:
            written.write_paper_files(Path(paper))
        if out is not None:
            written.write_page(Path(out))
    return findings


def _check_replaceable(page: Path) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise VizbenchError(f"The report is a web page, so name it like report.html, not {page}.")
    if page.exists() and GENERATOR.encode() not in page.read_bytes():
        raise VizbenchError(f"{page} exists and is not a vizbench report. Choose another --out.")


@contextmanager
def results_of(sources: Sequence[PathLike], dataset: PathLike | None = None) -> Iterator[Results]:
    """The runs of these comparisons and runs, with their pictures at hand for the duration."""
    runs = runs_of(*sources)
    if not runs:
        raise VizbenchError("Give a comparison, or runs.")
    check_comparable(runs)
    with datasets_of({run.manifest.technique: run for run in runs}, dataset) as datasets:
        yield gather_results(runs, datasets)


def gather_results(runs: Sequence[Run], datasets: Mapping[str, Dataset]) -> Results:
    audits = {
        technique: dataset.manifest.audit or audit_dataset(dataset, [technique])
        for technique, dataset in datasets.items()
    }
    return Results(runs, datasets, combine_audits(audits))
