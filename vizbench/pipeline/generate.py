"""`generate`: a task's instances, drawn by each technique, as a hub folder."""

from collections.abc import Sequence
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.resolve import TaskLike, TechniquesLike
from vizbench.execution.cluster import on_cluster
from vizbench.execution.workers import worker_count
from vizbench.generation.building import build_dataset
from vizbench.generation.data_source import DataLike
from vizbench.generation.planning import plan_dataset
from vizbench.store.dataset import Dataset


def generate(
    task: TaskLike,
    techniques: TechniquesLike | None = None,
    *,
    out: PathLike,
    edition: str | None = None,
    size: int | str | None = None,
    seed: int | None = None,
    graphs: Sequence[PathLike] = (),
    data: DataLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Dataset:
    """Write a balanced dataset that `datasets.load_dataset(out, technique)` opens.

    `size` counts all splits, or each as in `"300/30/300"`, and is rounded up to keep them balanced.
    Calling this again resumes an interrupted call, and adds any new technique to the folder.
    `graphs` are graph files, folders or patterns, and `data` is a CSV file or a data frame, to take
    the instances from. `scheduler` is a Dask address.

    >>> generate("node-count", ["node-link", "matrix:order=random"], size=810, out="data")
    """
    workers = worker_count(workers)
    source, resolved = plan_dataset(task, techniques, edition, size, seed, graphs, data)
    with on_cluster(scheduler, out):
        return build_dataset(Path(out), source, resolved, workers, overwrite)
