"""`audit`: what can be told about the labels without reading the pictures."""

from vizbench.core.arguments import PathLike
from vizbench.execution.workers import CHECKED_ROWS_WORTH_WORKERS, worker_count
from vizbench.generation.audit import audit_dataset
from vizbench.generation.locations import open_dataset
from vizbench.store.audit_record import Audit


def audit(dataset: PathLike) -> Audit:
    """Probe a dataset afresh for shortcuts, imbalance and leaks between its splits.

    >>> audit("data").passed
    """
    data = open_dataset(dataset)
    for config in data.digests:
        data.check(config)
    large = data.manifest.size > CHECKED_ROWS_WORTH_WORKERS
    return audit_dataset(data, workers=worker_count(None) if large else 1)
