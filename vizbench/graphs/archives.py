"""Graph files inside gzip and zip archives."""

import gzip
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory

from vizbench.core.errors import VizbenchError, first_few, unknown
from vizbench.graphs import listing

NO_GRAPHS = (".", "__macosx", "readme", "licen", "citation")
"""How the names of the other files in an archive start."""


def inner_name(path: Path) -> str:
    """The name of what a gzip file holds, and of any other file its own."""
    if path.suffix.lower() == ".graphmlz":
        return path.name[:-1]
    return path.stem if path.suffix.lower() == ".gz" else path.name


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def members(path: Path, suffixes: Collection[str]) -> list[str]:
    """The names of the graph files in a zip archive."""
    with _unpacking(path), zipfile.ZipFile(path) as archive:
        sizes = {
            member.filename: member.file_size
            for member in archive.infolist()
            if (name := PurePosixPath(member.filename.lower())).suffix in suffixes
            and not member.is_dir()
            and not any(part.startswith(NO_GRAPHS) for part in name.parts)
        }
    if not sizes:
        raise VizbenchError(f"{path.name} holds no graph file. Unpack it, and name the graph.")
    check_bytes(path, sum(sizes.values()))
    return sorted(sizes)


@contextmanager
def unpacked(path: Path, member: str | None, suffixes: Collection[str]) -> Iterator[Path]:
    """The graph file itself, for the duration. `member` chooses among those of a zip archive."""
    if member is not None and not is_zip(path):
        raise VizbenchError(f"file= chooses from a zip archive, and {path.name} is none. Drop it.")
    if not is_zip(path) and inner_name(path) == path.name:
        check_bytes(path, path.stat().st_size)
        yield path
        return
    name = _chosen(path, member, suffixes) if is_zip(path) else inner_name(path)
    with TemporaryDirectory(prefix="vizbench-") as scratch:
        # Windows paths know both kinds of slash, and drives.
        file = Path(scratch, PureWindowsPath(name).name)
        with _unpacking(path), file.open("wb") as written:
            for chunk in _chunks(path, name):
                check_bytes(path, written.tell() + len(chunk))
                written.write(chunk)
        yield file


def check_bytes(path: Path, size: int) -> None:
    if size > listing.MAX_FILE_BYTES:
        raise VizbenchError(
            f"{path.name} holds more than the limit of {listing.MAX_FILE_BYTES >> 20} MB. "
            "Export a part of the graph, or fewer attributes."
        )


def _chosen(path: Path, member: str | None, suffixes: Collection[str]) -> str:
    names = members(path, suffixes)
    if member is None and len(names) > 1:
        raise VizbenchError(
            f"{path.name} holds {first_few(names)}. Choose one, as in {path.name}:file={names[0]}."
        )
    if member is not None and member not in names:
        raise unknown(f"graph file in {path.name}", member, names)
    return member or names[0]


def _chunks(path: Path, name: str) -> Iterator[bytes]:
    if is_zip(path):
        with zipfile.ZipFile(path) as archive, archive.open(name) as packed:
            yield from iter(lambda: packed.read(2**20), b"")
    else:
        with gzip.open(path) as stream:
            yield from iter(lambda: stream.read(2**20), b"")


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    # zipfile raises RuntimeError for a password, and for a method that it lacks.
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError):
        raise VizbenchError(
            f"{path.name} cannot be unpacked: it is damaged, locked or of another kind. "
            "Unpack it yourself, or download it again."
        ) from None
