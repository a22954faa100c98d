"""Training the runs that are missing, all alike but for technique, model and seed."""

import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vizbench.core.errors import OutOfMemory, VizbenchError
from vizbench.execution.progress import note, progress
from vizbench.execution.workers import remote_executor, run_jobs
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES
from vizbench.store.manifests import differences
from vizbench.store.run import Run, RunManifest, RunSettings

PROGRESS_FILE = ".progress"
SMALLEST_MICRO_BATCH = 4
"""Below this, uneven parts could be single rows, which batch norm refuses."""


@dataclass(frozen=True)
class RunJob:
    folder: Path
    dataset: Dataset
    config: str
    settings: RunSettings
    device: str
    threads: int

    @property
    def stored(self) -> Run | None:
        return Run.open(self.folder) if RunManifest.is_in(self.folder) else None

    def is_done(self, overwrite: bool) -> bool:
        if not (run := self.stored):
            return False
        changes = differences(run.manifest, self.settings)
        if run.manifest.technique != self.config:
            changes.insert(0, f"technique {run.manifest.technique} there, {self.config} asked for")
        if changes and not overwrite:
            raise VizbenchError(
                f"{self.folder} holds a run made differently ({changes[0]}). Use another --out, or "
                "--overwrite to replace it."
            )
        return not changes and not run.changed_files()

    def with_micro_batch(self, size: int) -> "RunJob":
        recipe = self.settings.recipe.model_copy(update={"micro_batch": size})
        return replace(self, settings=self.settings.model_copy(update={"recipe": recipe}))

    def __call__(self, report_share: Callable[[float], None] | None = None) -> None:
        with RunManifest.holding(self.folder):
            from vizbench.training.runs import fit_run

            if not self.is_done(overwrite=True):  # a cluster repeats a job whose worker is lost
                what = (self.folder, self.dataset, self.config, self.settings)
                fit_run(*what, self.device, self.threads, report_share or self._share_writer())
            (self.folder / PROGRESS_FILE).unlink(missing_ok=True)

    def _share_writer(self) -> Callable[[float], None]:
        """A worker's progress goes through a file, which works for any kind of executor."""
        last_write = 0.0

        def write_share(share: float) -> None:
            nonlocal last_write
            if time.monotonic() - last_write > 1:
                last_write = time.monotonic()
                (self.folder / PROGRESS_FILE).write_text(str(share))

        return write_share

    def share_done(self) -> float:
        with suppress(OSError, ValueError):
            return float((self.folder / PROGRESS_FILE).read_text())
        return 0.0


def train_runs(
    jobs: Sequence[RunJob], workers: int, overwrite: bool, root: Path | None = None
) -> list[Run]:
    """Finish the jobs. Where memory runs out, all runs of that model get a smaller micro-batch.

    The runs of a comparison lie under `root`. Those that vizbench itself outdates, by a smaller
    micro-batch or by colour channels, are moved beside it and come back when they fit again.
    """
    sizes: dict[str, int] = {}
    for job in jobs:
        label, run = job.settings.model.label, job.stored
        same_recipe = run and run.manifest.recipe.name == job.settings.recipe.name
        size = (run.manifest if run and same_recipe else job.settings).recipe.micro_batch
        sizes[label] = min(size, sizes.get(label, size))
    while True:
        jobs = [job.with_micro_batch(sizes[job.settings.model.label]) for job in jobs]
        for job in jobs:
            if root:
                _swap_outdated(job, root)
        try:
            _train([job for job in jobs if not job.is_done(overwrite)], len(jobs), workers)
            return [Run.open(job.folder) for job in jobs]
        except OutOfMemory as error:
            label = error.args[0]
        sizes[label] //= 2
        if sizes[label] < SMALLEST_MICRO_BATCH:
            raise VizbenchError(f"{label} does not fit the device's memory. Use a smaller model.")
        note(f"{label} ran out of memory, so its runs now take {sizes[label]} pictures at a time.")


def _swap_outdated(job: RunJob, root: Path) -> None:
    def aside(settings: RunSettings) -> Path:
        kind = f"{'rgb' if settings.channels == 3 else 'grey'}-{settings.recipe.micro_batch}"
        return root.with_name(f"{root.name}-{kind}") / job.folder.relative_to(root)

    if (run := job.stored) and differences(old := run.manifest, job.settings):
        as_before = job.with_micro_batch(old.recipe.micro_batch).settings
        if not differences(old, as_before.model_copy(update={"channels": old.channels})):
            shutil.rmtree(aside(old), ignore_errors=True)
            aside(old).parent.mkdir(parents=True, exist_ok=True)
            job.folder.rename(aside(old))
            note(
                f"All techniques must meet the same network, so {job.folder} moves to {aside(old)}."
            )
    if aside(job.settings).exists() and not job.folder.exists():
        aside(job.settings).rename(job.folder)


def _train(waiting: list[RunJob], total: int, workers: int) -> None:
    if not waiting:
        return
    for config in {INSTANCES, *(job.config for job in waiting)}:
        waiting[0].dataset.check(config)
    reused = f" ({total - len(waiting)} more are reused)" if len(waiting) < total else ""
    with progress(f"Training {len(waiting)} run(s){reused}", len(waiting)) as update:

        def watch(done: list[int]) -> None:
            update(sum(1 if at in done else job.share_done() for at, job in enumerate(waiting)))

        if workers > 1 or remote_executor.get():
            run_jobs(waiting, workers, watch)
        else:
            for at, job in enumerate(waiting):
                job(lambda share, at=at: update(at + share))  # type: ignore[misc]
