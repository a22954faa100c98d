"""Writing files so that a kill or a second command never leaves a half-written one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from filelock import FileLock, Timeout

from vizbench.core.errors import VizbenchError

LOCK_FILE = ".vizbench.lock"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


@contextmanager
def holding_folder(folder: Path, kind: str, recognised: bool = False) -> Iterator[None]:
    """Hold `folder` for one command that writes a `kind` (dataset, run, ...) into it.

    The folder must be new, empty, or one that vizbench has marked as that kind. Copies often lose
    hidden files, so the caller may have `recognised` it by its content instead.
    """
    if folder.exists() and not folder.is_dir():
        raise VizbenchError(f"{folder} is a file. Give a folder for the {kind}.")
    marker = folder / f".vizbench-{kind}"
    if not marker.exists() and folder.exists():
        content = {path.name for path in folder.iterdir()} - {LOCK_FILE, ".DS_Store"}
        if content and not recognised:
            raise VizbenchError(
                f"{folder} holds files that are not a vizbench {kind}, and vizbench never "
                "replaces those. Choose a new or empty folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK_FILE)
    try:
        lock.acquire(timeout=2)  # the workers of a killed command take a moment to go
    except Timeout:
        raise VizbenchError(
            f"Another vizbench command is writing to {folder}. Wait for it, or use another folder."
        ) from None
    try:
        marker.touch()
        yield
    finally:
        lock.release()


@contextmanager
def first_free(locks: Sequence[Path]) -> Iterator[int]:
    """Hold whichever of these lock files comes free first, and yield its index."""
    for index, path in cycle(enumerate(locks)):
        try:
            held = FileLock(path).acquire(timeout=0.05)
        except Timeout:
            continue
        with held:
            yield index
        return
