"""Making the runs that are missing, all alike but for technique, model and seed."""

import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from vizbench.core.errors import OutOfMemory, VizbenchError
from vizbench.execution.progress import note, progress
from vizbench.execution.workers import remote_executor, run_jobs
from vizbench.observers.base import ReportShare, RunJob
from vizbench.store.dataset_manifest import INSTANCES
from vizbench.store.folders import check_unedited, set_aside
from vizbench.store.manifests import differences
from vizbench.store.run import Run, RunManifest, RunSettings

PROGRESS_FILE = ".progress"
SMALLEST_MICRO_BATCH = 4
"""Below this, uneven parts could be single rows, which batch norm refuses."""


@dataclass(frozen=True)
class Sitting:
    """The runs that one process makes in one go."""

    jobs: list[RunJob]

    @property
    def progress_file(self) -> Path:
        """A worker's progress goes through a file, which works for any kind of executor."""
        return self.jobs[0].folder / PROGRESS_FILE

    def __call__(self, report_share: ReportShare | None = None) -> None:
        with ExitStack() as stack:
            for job in self.jobs:
                stack.enter_context(RunManifest.holding(job.folder))
            # A cluster repeats a job whose worker is lost.
            if waiting := [job for job in self.jobs if not job.is_done()]:
                waiting[0].observer.observe(waiting, report_share or self._share_writer())
            self.progress_file.unlink(missing_ok=True)

    def _share_writer(self) -> ReportShare:
        last_write = 0.0

        def write_share(share: float) -> None:
            nonlocal last_write
            if time.monotonic() - last_write > 1:
                last_write = time.monotonic()
                self.progress_file.write_text(str(share))

        return write_share

    def share_done(self) -> float:
        with suppress(OSError, ValueError):
            return float(self.progress_file.read_text())
        return 0.0


def make_runs(jobs: Sequence[RunJob], workers: int, root: Path | None = None) -> list[Run]:
    """Finish the jobs. Where memory runs out, all runs of that model get a smaller micro-batch.

    The runs of a comparison lie under `root`. Those that vizbench itself outdates, by a smaller
    micro-batch or by colour channels, are moved beside it and come back when they fit again.
    """
    sizes = _micro_batches(jobs)
    while True:
        jobs = [
            job.with_micro_batch(sizes[job.settings.model.spec]) if job.settings.recipe else job
            for job in jobs
        ]
        for job in jobs:
            if root and job.settings.recipe:
                _swap_outdated(job, root)
        try:
            _observe([job for job in jobs if not job.is_done()], len(jobs), workers)
            return [Run.open(job.folder) for job in jobs]
        except OutOfMemory as error:
            model = error.args[0]
        sizes[model] //= 2
        if sizes[model] < SMALLEST_MICRO_BATCH:
            raise VizbenchError(f"{model} does not fit the device's memory. Use a smaller model.")
        note(f"{model} ran out of memory, so its runs now take {sizes[model]} pictures at a time.")


def _micro_batches(jobs: Sequence[RunJob]) -> dict[str, int]:
    """For each trained model, the smallest that any of its runs has needed."""
    sizes: dict[str, int] = {}
    for job in jobs:
        if recipe := job.settings.recipe:
            model, earlier = job.settings.model.spec, (run := job.stored) and run.manifest.recipe
            size = (earlier if earlier and earlier.name == recipe.name else recipe).micro_batch
            sizes[model] = min(size, sizes.get(model, size))
    return sizes


def _swap_outdated(job: RunJob, root: Path) -> None:
    def aside(settings: RunSettings) -> Path:
        assert settings.recipe
        kind = f"{'rgb' if settings.channels == 3 else 'grey'}-{settings.recipe.micro_batch}"
        return root.with_name(f"{root.name}-{kind}") / job.folder.relative_to(root)

    if (run := job.stored) and (old := run.manifest).recipe and differences(old, job.settings):
        as_before = job.with_micro_batch(old.recipe.micro_batch).settings
        if not differences(old, as_before.model_copy(update={"channels": old.channels})):
            aside(old).parent.mkdir(parents=True, exist_ok=True)
            if aside(old).exists():
                set_aside(aside(old).parent, [aside(old).name])
            job.folder.rename(aside(old))
            note(
                f"All techniques must meet the same network, so {job.folder} moves to {aside(old)}."
            )
    if aside(job.settings).exists() and not job.folder.exists():
        aside(job.settings).rename(job.folder)


def _sittings(jobs: Sequence[RunJob]) -> list[Sitting]:
    grouped: dict[object, list[RunJob]] = {}
    for job in jobs:
        technique = None if job.observer.TECHNIQUES_SHARE_WORK else job.config
        together = (job.settings.model.spec, technique)
        key = together if job.observer.SEEDS_SHARE_WORK else job.folder
        grouped.setdefault(key, []).append(job)
    return [Sitting(group) for group in grouped.values()]


def _usable_workers(workers: int, device: str) -> int:
    """A GPU takes one run at a time, and every waiting process would keep a context on it."""
    if device == "cpu" or not shutil.which("nvidia-smi"):
        return workers
    from vizbench.training.devices import gpu_count

    return min(workers, gpu_count(device) or workers)


def _observe(waiting: list[RunJob], total: int, workers: int) -> None:
    if not waiting:
        return
    for config in {INSTANCES, *(job.config for job in waiting)}:
        waiting[0].dataset.check(config)
    for job in waiting:
        check_unedited(job.folder, job.overwrite)
    sittings, remote = _sittings(waiting), remote_executor.get()
    workers = workers if remote else _usable_workers(workers, waiting[0].device)
    here = [s for s in sittings if not remote and (workers == 1 or s.jobs[0].observer.uses_threads)]
    apart = [s for s in sittings if not any(s is other for other in here)]
    doing = "Training" if all(job.settings.recipe for job in waiting) else "Making"
    reused = f" ({total - len(waiting)} more are reused)" if len(waiting) < total else ""
    with progress(f"{doing} {len(waiting)} run(s){reused}", len(sittings)) as update:

        def watch(done: list[int]) -> None:
            update(sum(1 if at in done else one.share_done() for at, one in enumerate(apart)))

        if apart:
            run_jobs(apart, workers, watch)
        for at, sitting in enumerate(here, start=len(apart)):
            sitting(lambda share, at=at: update(at + share))  # type: ignore[misc]
