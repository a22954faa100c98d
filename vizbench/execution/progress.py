"""Notes and progress bars, on stderr so that stdout stays free for results."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

SECONDS_BETWEEN_LOG_LINES = 20

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(message: str) -> None:
    console.print(message)


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far.

    Terminals and notebooks with widgets get a bar; all else gets a line now and then.
    """
    live = bool(find_spec("ipywidgets")) if console.is_jupyter else console.is_terminal
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    last_line = time.monotonic()
    with Progress(*columns, console=console, disable=not live) as bar:
        row = bar.add_task(description, total=total)

        def update(done: float) -> None:
            nonlocal last_line
            bar.update(row, completed=done)
            if not live and time.monotonic() - last_line > SECONDS_BETWEEN_LOG_LINES:
                last_line = time.monotonic()
                note(f"{description}: {done / total:.0%}")

        if not live:
            note(description)
        yield update
