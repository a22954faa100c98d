"""From the comparisons and runs that a user names to results that can be analysed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from vizbench.analysis.results import Results, check_comparable
from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.generation.audit import audit_dataset
from vizbench.generation.locations import datasets_of, runs_of
from vizbench.store.audit_record import combine_audits
from vizbench.store.dataset import Dataset
from vizbench.store.run import Run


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
