"""The one way in which commands write what a user may go on to edit.

A folder records the digest of each file that vizbench wrote. Only a file that still has its digest
is replaced or removed unasked. Any other stops the command, and `--overwrite` keeps a copy of it.
"""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from vizbench.core.errors import VizbenchError
from vizbench.core.plugins import file_digest
from vizbench.execution.progress import note
from vizbench.files.writing import holding_folder, write_bytes
from vizbench.store.manifests import Manifest

REPLACED = ".vizbench-replaced"
Files = Mapping[str, bytes | str | Path]
"""Contents by name. A path is a finished scratch file, which is moved into place."""


class Contents(Manifest):
    FILE = "vizbench-contents.json"
    KIND = "list of contents"
    FORMAT = 2

    kind: str
    files: dict[str, list[str]]
    """Each file's digest; two while it is being replaced, and none if that was not recorded."""

    @classmethod
    def migrated(cls, stored: dict[str, Any], version: int) -> dict[str, Any]:
        return stored | {"files": {name: [] for name in stored["files"]}}


def write_folder(folder: Path, kind: str, files: Files, overwrite: bool) -> None:
    """Write a folder that is made once. The same files again complete an interrupted command."""
    with holding_folder(folder, kind, recognised=holds(folder, kind)):
        wanted, held = _digests(files), _digests_in(folder, [*files, *_recorded(folder)])
        if (other := [name for name in held if held[name] != wanted.get(name)]) and not overwrite:
            raise VizbenchError(
                f"{folder} holds another {kind}, or one that was edited: {other[0]} differs. "
                "Choose another --out, or add --overwrite."
            )
        write_files(folder, kind, files, overwrite)


def holds(folder: Path, kind: str) -> bool:
    """Whether the folder lists contents of this kind. Another kind is refused."""
    if not Contents.is_readable_in(folder):
        return False
    if (found := Contents.read(folder).kind) != kind:
        raise VizbenchError(f"{folder} holds a vizbench {found}. Choose another folder.")
    return True


def check_unedited(folder: Path, overwrite: bool) -> None:
    """Refuse before any work what `write_files` would refuse after it."""
    recorded = _recorded(folder)
    for name, digest in {} if overwrite else _digests_in(folder, recorded).items():
        if recorded[name] and digest not in recorded[name]:
            raise not_replaced(folder / name, "was edited")


def write_files(
    folder: Path, kind: str, files: Files, overwrite: bool, unrecorded: Iterable[str] = ()
) -> None:
    """Make `files` all that vizbench has recorded in a folder that the caller holds.

    `unrecorded` names what a release that kept no digests wrote there. Such files may have been
    edited, so they are set aside rather than refused or lost.
    """
    recorded = _recorded(folder)
    if not Contents.is_in(folder):
        recorded = {name: [] for name in (*unrecorded, *files)}
    wanted, held = _digests(files), _digests_in(folder, [*files, *recorded])
    theirs = [n for n in held if held[n] not in (wanted.get(n), *recorded.get(n, ()))]
    for name in () if overwrite else theirs:
        if name not in recorded:
            raise not_replaced(folder / name, "was not written by vizbench")
        if recorded[name]:
            raise not_replaced(folder / name, "was edited")
    if theirs:
        set_aside(folder, theirs)
    either = {n: [d[n] for d in (held, wanted) if n in d] for n in (*held, *wanted)}
    Contents(kind=kind, files=either).write(folder)
    for name in held.keys() - wanted.keys():
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        if isinstance(content, Path):
            content.replace(folder / name)
        elif held.get(name) != wanted[name]:
            write_bytes(folder / name, _as_bytes(content))
    Contents(kind=kind, files={name: [wanted[name]] for name in sorted(wanted)}).write(folder)


def not_replaced(path: Path, reason: str) -> VizbenchError:
    return VizbenchError(
        f"{path} {reason}, and this command would replace it. Move it or write elsewhere; or add "
        f"--overwrite, which keeps it under {REPLACED}."
    )


def set_aside(folder: Path, names: Iterable[str]) -> None:
    """Move files to a new numbered folder, so that nothing set aside earlier is lost either."""
    aside = next(p for n in count(1) if not (p := folder / REPLACED / str(n)).exists())
    for name in names:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).rename(aside / name)
    note(f"Replaced files that may hold your edits are kept in {aside}.")


def _recorded(folder: Path) -> dict[str, list[str]]:
    return Contents.read(folder).files if Contents.is_in(folder) else {}


def _as_bytes(content: bytes | str) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _digests(files: Files) -> dict[str, str]:
    return {
        name: file_digest(data) if isinstance(data, Path) else sha256(_as_bytes(data)).hexdigest()
        for name, data in files.items()
    }


def _digests_in(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Of those that exist. A list from a stranger may name a file outside, which never counts."""
    inside = [n for n in names if (folder / n).parent.resolve().is_relative_to(folder.resolve())]
    return _digests({name: folder / name for name in inside if (folder / name).is_file()})
