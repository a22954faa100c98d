"""A Dask cluster as the executor of shard and run jobs."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from vizbench import __version__
from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.extras import require_extra
from vizbench.execution import termination
from vizbench.execution.progress import note
from vizbench.execution.workers import remote_executor

CONNECT_SECONDS = 10
# Jobs seed global generators, so two in one process would disturb each other.
_one_job_at_a_time = threading.Lock()


@contextmanager
def on_cluster(address: str | None, out: PathLike) -> Iterator[None]:
    """Within this block, jobs that write to `out` go to the scheduler at `address`, if any."""
    if address is None:
        yield
        return
    require_extra("cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise VizbenchError(
            f"No Dask scheduler answers at {address}. Give its address, as in tcp://HOST:8786."
        ) from None
    beside = Path(out).resolve().parent
    beside.mkdir(parents=True, exist_ok=True)
    with client, tempfile.NamedTemporaryFile(dir=beside, prefix=".vizbench-") as witness:
        if not client.nthreads():
            note(f"Waiting for workers to join {address}.")
        token = remote_executor.set(_Cluster(client.get_executor(pure=False), Path(witness.name)))
        try:
            yield
        finally:
            remote_executor.reset(token)


class _Cluster(Executor):
    def __init__(self, executor: Executor, witness: Path) -> None:
        self.executor, self.witness = executor, witness

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        here = (__version__, Path.cwd(), self.witness)
        return self.executor.submit(_run_on_worker, *here, job, *arguments)


def _run_on_worker(
    version: str, folder: Path, witness: Path, job: Callable[..., Any], *arguments: Any
) -> Any:
    if version != __version__:
        raise VizbenchError(f"A worker has vizbench {__version__}. Install {version} there too.")
    for needed in (witness, folder):
        if not needed.exists():
            raise VizbenchError(
                f"A worker does not see {needed}. Work, and put --out, on a file system that all "
                "nodes share under the same path."
            )
    with _one_job_at_a_time:
        _listen_for_termination()
        return job(*arguments)


@cache
def _listen_for_termination() -> None:
    from distributed import get_worker

    get_worker().loop.add_callback(termination.listen)  # its loop is the main thread
