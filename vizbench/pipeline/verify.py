"""`verify`: whether a dataset or run still holds what it says."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.plugins import blamed_on
from vizbench.core.resolve import TaskLike, resolve_task
from vizbench.core.task import Task
from vizbench.execution.progress import progress
from vizbench.execution.workers import CHECKED_ROWS_WORTH_WORKERS, run_jobs, worker_count
from vizbench.generation.audit import is_balanced
from vizbench.generation.locations import is_installed, open_dataset_or_run
from vizbench.store.dataset import Dataset
from vizbench.store.run import Run


@dataclass(frozen=True)
class Verification:
    digests: dict[str, str]
    checks: list[str]
    """What was found to hold, and what could not be checked."""


def verify(folder: PathLike, *, task: TaskLike | None = None) -> Verification:
    """Recompute a folder's digests, and a dataset's labels and balance. A mismatch raises.

    Labels are recomputed for built-in and installed tasks; give a task of your own as `task`.
    """
    dataset = open_dataset_or_run(folder)
    if isinstance(dataset, Run):
        return _verify_run(dataset)
    manifest = dataset.manifest
    _check_digests(dataset)
    checks = [f"The digests of {len(dataset.digests)} configs match their content."]
    if manifest.task.balanced:
        for split in manifest.sizes:
            if not is_balanced(manifest.task, dataset.rows(split)["label"]):
                raise VizbenchError(f"The labels of {split} in {folder} are not balanced.")
        checks.append("Labels are balanced in every split.")
    else:
        checks.append("Labels are not balanced, as this edition declares.")
    if task is None and is_installed(manifest.task):
        task = manifest.task.spec
    if task is None:
        spec = manifest.task.folder + manifest.task.spec
        checks.append(f"Labels were not recomputed; that needs --task {spec}.")
    else:
        _check_labels(dataset, resolve_task(task)[0])
        checks.append(f"All {manifest.size:,} labels are the answers for their instances.")
    return Verification(dataset.digests, checks)


def _check_digests(dataset: Dataset) -> None:
    shards = [path for config in dataset.digests for _, path in dataset.shards(config)]
    jobs = [partial(dataset.row_digests, shard) for shard in shards]
    small = dataset.manifest.size < CHECKED_ROWS_WORTH_WORKERS
    with progress(f"Verifying {dataset.path}", len(jobs)) as update:
        found = run_jobs(jobs, worker_count(None), lambda done: update(len(done)), in_process=small)
    for config in dataset.digests:
        dataset.check_content(config, dict(zip(shards, found, strict=True)).__getitem__)


def _check_labels(dataset: Dataset, task: Task) -> None:
    for split in dataset.manifest.sizes:
        rows = dataset.rows(split)
        with blamed_on("Recomputing the labels"):
            answers = [task.answers.stored(task.answer(one)) for one in dataset.instances(split)]
        right = np.isclose if task.answers.kind == "real" else np.equal
        if wrong := rows["id"][~right(answers, rows["label"])].tolist():
            raise VizbenchError(
                f"In {dataset.path}, the labels of {first_few(wrong)} are not the task's answers."
            )


def _verify_run(run: Run) -> Verification:
    run.check()
    answers = run.manifest.dataset.task.labels
    for metric, value in run.answers.scores(answers.metrics).items():
        if not np.isclose(value, run.metrics.get(metric, np.nan)):
            raise VizbenchError(f"The {metric} in {run.path} is not what its predictions give.")
    checks = ["The digests match the files.", "The metrics are those of the predictions."]
    return Verification(run.manifest.digests, checks)
