"""The garbage collector, in processes that are vizbench's own."""

import atexit
import gc

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def collect_rarely() -> None:
    """Searching the libraries' objects, as they load and at exit, is a fifth of a short command."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
