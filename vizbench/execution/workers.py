"""Running jobs on a `concurrent.futures.Executor`, or in this process when one is enough."""

import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import loky
from loky.backend.context import LokyContext

from vizbench.core import activity, library_shortcuts
from vizbench.core.errors import VizbenchError
from vizbench.execution.garbage import collect_rarely
from vizbench.execution.pickling import pickled, run_pickled
from vizbench.execution.watching import STEP_SUFFIX, WorkerWatch, slow_steps_noted

Result = TypeVar("Result")
POLL_SECONDS = 0.25
SECONDS_TO_SAVE = 30
ROWS_WORTH_WORKERS = 3000
"""Fewer graphs than this are laid out in the time that workers take to start."""
CHECKED_ROWS_WORTH_WORKERS = 15_000
WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "Agg",
    "PYTHONHASHSEED": "0",  # or the order of a set of strings would differ between workers
}


class _Pool(NamedTuple):
    executor: Executor
    watch: WorkerWatch


remote_executor: ContextVar[Executor | None] = ContextVar("remote_executor", default=None)
"""Where it is set, all jobs go there."""
_kept_pool: ContextVar[_Pool | None] = ContextVar("kept_pool", default=None)


def worker_count(asked: int | None, option: str = "--workers") -> int:
    """By default, the cores that this process may use, which a container or scheduler can limit."""
    if asked is not None and asked < 1:
        raise VizbenchError(f"{option} must be at least 1, not {asked}.")
    return asked or min(loky.cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK", sys.maxsize)))


def run_jobs(
    jobs: Sequence[Callable[[], Result]],
    workers: int,
    watch: Callable[[list[int]], None],
    in_process: bool = False,
) -> list[Result]:
    """The jobs' results, in order. `watch` is often given the indices of the finished jobs."""
    if jobs and (remote := remote_executor.get()):
        futures = [remote.submit(run_pickled, job, Path.cwd()) for job in pickled(jobs)]
        try:
            return _results(futures, watch)
        finally:
            for future in futures:
                future.cancel()
    return run_here(jobs, watch) if in_process else run_on_this_machine(jobs, workers, watch)


def run_here(
    jobs: Sequence[Callable[[], Result]], watch: Callable[[list[int]], None] = lambda done: None
) -> list[Result]:
    results = []
    with slow_steps_noted():
        for job in jobs:
            results.append(job())
            watch(list(range(len(results))))
    return results


def run_on_this_machine(
    jobs: Sequence[Callable[[], Result]],
    workers: int,
    watch: Callable[[list[int]], None] = lambda done: None,
) -> list[Result]:
    """On the workers that are kept, or else on new ones."""
    if not jobs:
        return []
    with kept_workers(min(workers, len(jobs))) as executor:
        pool = _kept_pool.get()
        assert pool

        def watch_workers_too(done: list[int]) -> None:
            pool.watch.check()
            watch(done)

        try:
            futures = [executor.submit(run_pickled, job, Path.cwd()) for job in pickled(jobs)]
            pool.watch.check()
            return _results(futures, watch_workers_too)
        except loky.BrokenProcessPool:
            raise pool.watch.death() from None


def _results(futures: list[Future[Result]], watch: Callable[[list[int]], None]) -> list[Result]:
    pending = set(futures)
    while pending:
        done, pending = wait(pending, POLL_SECONDS, FIRST_COMPLETED)
        for future in done:
            _raise_failure(future)
        watch([index for index, future in enumerate(futures) if future not in pending])
    return [future.result() for future in futures]


def workers_are_kept() -> bool:
    return _kept_pool.get() is not None


@contextmanager
def kept_workers(workers: int) -> Iterator[Executor]:
    """Within this block, all jobs go to the same processes, which start with the first job.

    Inside another such block, that one's workers serve.
    """
    if pool := _kept_pool.get():
        yield pool.executor
        return
    with tempfile.TemporaryDirectory(prefix="vizbench-", ignore_cleanup_errors=True) as steps:
        watch = WorkerWatch(Path(steps))
        # loky starts fresh interpreters but, unlike multiprocessing, does not run the user's
        # script again in them, so scripts need no `__main__` guard and notebooks work.
        executor = loky.ProcessPoolExecutor(
            workers,
            context=LokyContext(),
            initializer=_follow_parent,
            initargs=(os.getpid(), Path(steps)),
            env=WORKER_ENVIRONMENT,
        )
        token = _kept_pool.set(_Pool(executor, watch))
        try:
            yield executor
        finally:
            _kept_pool.reset(token)
            executor.shutdown(kill_workers=True)


def _follow_parent(parent: int, steps: Path) -> None:
    """Leave Ctrl-C to the parent, and exit if it is killed."""

    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        shutil.rmtree(steps, ignore_errors=True)
        os.kill(os.getpid(), signal.SIGTERM)  # a training saves its checkpoint first
        time.sleep(SECONDS_TO_SAVE)
        os._exit(1)

    collect_rarely()
    library_shortcuts.allowed = True
    activity.share_in(steps / f"{os.getpid()}{STEP_SUFFIX}")
    # Workers are killed in the end, so what their libraries leave behind must go with this folder.
    os.environ["TMPDIR"] = tempfile.tempdir = str(steps)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # what a user's code prints must not mix with --json
    if os.name == "posix":
        threading.Thread(target=exit_when_orphaned, daemon=True).start()


def _raise_failure(future: Future[Any]) -> None:
    try:
        future.result()
    except VizbenchError as error:
        raise error from None
