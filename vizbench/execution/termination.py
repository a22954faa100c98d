"""Putting off SIGTERM, which schedulers send shortly before they kill, until work is saved."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_deferring = threading.Event()
requested = threading.Event()


def listen() -> Any:
    """Install the handler, which only the main thread can do, and return the one before it."""

    def handle(*_: object) -> None:
        if _deferring.is_set():
            requested.set()
        else:
            signal.signal(signal.SIGTERM, before)
            signal.raise_signal(signal.SIGTERM)

    before = signal.signal(signal.SIGTERM, handle)
    return before


@contextmanager
def deferred() -> Iterator[None]:
    """SIGTERM sets `requested`, and takes effect when the block ends."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = listen() if in_main_thread else None
    _deferring.set()
    try:
        yield
    finally:
        _deferring.clear()
        if in_main_thread:
            signal.signal(signal.SIGTERM, before)
        if requested.is_set():
            requested.clear()
            if not in_main_thread:
                os._exit(128 + signal.SIGTERM)
            signal.raise_signal(signal.SIGTERM)
