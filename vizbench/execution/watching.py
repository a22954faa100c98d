"""Naming users' code that hangs or crashes."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from vizbench.core import activity
from vizbench.core.activity import Activity
from vizbench.core.errors import VizbenchError

SECONDS_BEFORE_NOTE = 15
TIME_LIMIT, DEFAULT_TIME_LIMIT = "VIZBENCH_PICTURE_SECONDS", "60"
LONGEST_TICK = 1.0
"""A longer gap means that the machine or the command was suspended, which is nobody's fault."""
KILLED = -9
STEP_SUFFIX = ".vizbench-step"

_watching_this_process = threading.Lock()


class Stopwatch:
    """How long the step in each process has lasted."""

    def __init__(self) -> None:
        self.seconds: dict[tuple[int, Activity], float] = {}
        self.last = time.monotonic()
        self.noted: set[str] = set()

    def tick(self, under_way: Mapping[int, Activity]) -> None:
        self.last, gap = time.monotonic(), min(time.monotonic() - self.last, LONGEST_TICK)
        self.seconds = {key: self.seconds.get(key, -gap) + gap for key in under_way.items()}
        for (_, step), seconds in self.seconds.items():
            if step.number and seconds > SECONDS_BEFORE_NOTE and step.description not in self.noted:
                self.noted.add(step.description)
                print(
                    f"{step.description} has taken over {SECONDS_BEFORE_NOTE} s.", file=sys.stderr
                )


class WorkerWatch:
    """Reads the steps that workers write down in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.stopwatch = folder, Stopwatch()
        self.processes: dict[int | None, multiprocessing.process.BaseProcess] = {}
        limit = os.environ.get(TIME_LIMIT, DEFAULT_TIME_LIMIT)
        if not limit.isdecimal():
            raise VizbenchError(f"{TIME_LIMIT} must be a whole number of seconds, not {limit!r}.")
        self.limit = int(limit)

    def _under_way(self) -> dict[int, Activity]:
        steps = {int(f.stem): activity.shared_in(f) for f in self.folder.glob(f"*{STEP_SUFFIX}")}
        return {pid: step for pid, step in steps.items() if step.number}

    def check(self) -> None:
        self.processes |= {child.pid: child for child in multiprocessing.active_children()}
        self.stopwatch.tick(self._under_way())
        for (_, step), seconds in self.stopwatch.seconds.items():
            if step.has_time_limit and seconds > self.limit:
                raise VizbenchError(
                    f"{step.description} did not end within {self.limit} seconds. Look for an "
                    f"endless loop or a wait for input, or set {TIME_LIMIT} higher."
                )

    def death(self) -> VizbenchError:
        """Once one worker has died, the pool kills the rest, as the system does for memory."""
        under_way = self._under_way()
        for pid, step in under_way.items():
            if (code := self._exit_code(pid)) != KILLED:
                cause = f"exit code {code}" if code >= 0 else signal.Signals(-code).name
                return VizbenchError(
                    f"{step.description} ended its process ({cause}). Call it on its own to find "
                    "the crash."
                )
        steps = "".join(f" {step.description} was under way." for step in under_way.values())
        return VizbenchError(
            f"A worker process died, which usually means that memory ran out.{steps} Repeat the "
            "command to resume, with fewer --workers if it happens again."
        )

    def _exit_code(self, pid: int) -> int:
        with suppress(KeyError, ValueError):
            self.processes[pid].join(1)
            if (code := self.processes[pid].exitcode) is not None:
                return code
        return KILLED


@contextmanager
def slow_steps_noted() -> Iterator[None]:
    """For users' code in this process, which cannot be stopped but can be named."""
    if not _watching_this_process.acquire(blocking=False):
        yield
        return
    stopwatch, ended = Stopwatch(), threading.Event()

    def watch() -> None:
        while not ended.wait(LONGEST_TICK):
            stopwatch.tick({0: activity.current})

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        _watching_this_process.release()
