"""Running jobs on a `concurrent.futures.Executor`, or in this process when one is enough."""

import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import loky
from loky.backend.context import LokyContext
from numba.core.dispatcher import Dispatcher

from vizbench.core import plugins
from vizbench.core.errors import VizbenchError
from vizbench.execution.garbage import collect_rarely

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
}

remote_executor: ContextVar[Executor | None] = ContextVar("remote_executor", default=None)
"""Where it is set, all jobs go there."""
_kept_executor: ContextVar[Executor | None] = ContextVar("kept_executor", default=None)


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
    remote = remote_executor.get()
    if (in_process and not remote) or not jobs:
        results = []
        for job in jobs:
            results.append(job())
            watch(list(range(len(results))))
        return results
    running = remote or _kept_executor.get()
    with nullcontext(running) if running else kept_workers(min(workers, len(jobs))) as executor:
        files = [path for path in plugins.loaded_files if path.is_file()]
        futures = [executor.submit(_run, files, _pickled(job)) for job in jobs]
        pending = set(futures)
        try:
            while pending:
                done, pending = wait(pending, POLL_SECONDS, FIRST_COMPLETED)
                for future in done:
                    _raise_failure(future)
                watch([index for index, future in enumerate(futures) if future not in pending])
        finally:
            for future in pending if remote else ():
                future.cancel()
        return [future.result() for future in futures]


@contextmanager
def kept_workers(workers: int) -> Iterator[Executor]:
    """Within this block, all jobs go to the same processes."""
    # loky starts fresh interpreters but, unlike multiprocessing, does not run the user's script
    # again in them, so scripts need no `__main__` guard and notebooks work.
    executor = loky.ProcessPoolExecutor(
        workers,
        context=LokyContext(),
        initializer=_follow_parent,
        initargs=(os.getpid(),),
        env=WORKER_ENVIRONMENT,
    )
    token = _kept_executor.set(executor)
    try:
        yield executor
    finally:
        _kept_executor.reset(token)
        executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and exit if it is killed."""

    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGTERM)  # a training saves its checkpoint first
        time.sleep(SECONDS_TO_SAVE)
        os._exit(1)

    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # what a user's code prints must not mix with --json
    if os.name == "posix":
        threading.Thread(target=exit_when_orphaned, daemon=True).start()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        """Numba's functions go by name. By value they lose their cache, and compile for seconds."""
        if isinstance(thing, Dispatcher) and thing.__module__ != "__main__":
            name = thing.py_func.__qualname__
            if getattr(sys.modules.get(thing.__module__), name, None) is thing:
                return name
        return super().reducer_override(thing)


def _pickled(job: Callable[[], Any]) -> bytes:
    try:
        _Pickler(file := io.BytesIO()).dump(job)
        return file.getvalue()
    except TypeError as error:
        raise VizbenchError(
            f"A function of yours cannot be sent to other processes ({error}). Put it in a file "
            "and name it as my_file.py:function, or use workers=1."
        ) from None


def _run(files: list[Path], job: bytes) -> Any:
    for file in files:
        plugins.load_file(file)
    return cloudpickle.loads(job)()


def _raise_failure(future: Future[Any]) -> None:
    try:
        future.result()
    except VizbenchError as error:
        raise error from None
    except loky.BrokenProcessPool:
        raise VizbenchError(
            "A worker process died, which usually means that memory ran out. Repeat the command "
            "to resume, with fewer --workers if it happens again."
        ) from None
