"""Writing a plan, a study or an analysis without replacing anything unasked."""

from collections.abc import Mapping
from pathlib import Path

from vizbench.core.errors import VizbenchError
from vizbench.files.writing import holding_folder, write_bytes
from vizbench.store.manifests import Manifest


class Contents(Manifest):
    """The files that vizbench wrote, which are the only ones that it ever removes."""

    FILE = "vizbench-contents.json"
    KIND = "study folder"

    kind: str
    files: list[str]


def write_folder(
    folder: Path, kind: str, files: Mapping[str, bytes | str], overwrite: bool
) -> None:
    """Writing the same files again is no change, and completes an interrupted command."""
    wanted = {name: d.encode() if isinstance(d, str) else d for name, d in files.items()}
    earlier = Contents.read(folder) if Contents.is_in(folder) else Contents(kind=kind, files=[])
    if earlier.kind != kind:
        raise VizbenchError(f"{folder} holds a vizbench {earlier.kind}. Choose another --out.")
    with holding_folder(folder, kind, Contents.FILE):
        present = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
        stale = sorted(present.keys() & set(earlier.files) - wanted.keys())
        changed = [n for n in wanted if n in present and present[n].read_bytes() != wanted[n]]
        if (changed or stale) and not overwrite:
            raise VizbenchError(
                f"{folder} holds another {kind}, or one that was edited: {(changed + stale)[0]} "
                "differs. Choose another --out, or add --overwrite."
            )
        for name in stale:
            present[name].unlink()
        Contents(kind=kind, files=sorted(wanted)).write(folder)
        for name, data in wanted.items():
            write_bytes(folder / name, data)
