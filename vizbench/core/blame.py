"""Calling users' code so that its failures are named, and its random numbers repeat."""

import hashlib
import os
import random
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vizbench.core import activity
from vizbench.core.errors import VizbenchError

PACKAGE_FOLDER = str(Path(__file__).parents[1])


@contextmanager
def blamed_on(step: str, has_time_limit: bool = False) -> Iterator[None]:
    """Report an exception as a failure of `step`, with the user's part of the traceback.

    In a worker, the step is also named if it crashes, or overruns the time limit that it has.
    """
    outer = activity.current
    activity.begin(step, has_time_limit)
    try:
        yield
    except VizbenchError as error:
        raise VizbenchError(f"{step} failed: {error}") from None
    except SystemExit as error:
        raise VizbenchError(
            f"{step} failed: it called sys.exit({error.code!r}). Remove that call, or put it "
            'under `if __name__ == "__main__":`.'
        ) from None
    except Exception as error:
        frames = error.__traceback__
        while frames and _is_ours(frames.tb_frame.f_code.co_filename):
            frames = frames.tb_next
        text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
        raise VizbenchError(f"{step} failed:\n{text}") from None
    finally:
        activity.resume(outer)


def _is_ours(filename: str) -> bool:
    return filename.startswith(PACKAGE_FOLDER + os.sep) or filename.endswith("contextlib.py")


def seed_global_generators(key: str) -> None:
    """Make code that draws from `random` or `np.random`, as networkx does, repeatable too."""
    seed = int.from_bytes(hashlib.sha256(key.encode()).digest()[:4], "little")
    random.seed(seed)
    np.random.seed(seed)


@contextmanager
def global_generators_kept() -> Iterator[None]:
    states = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
