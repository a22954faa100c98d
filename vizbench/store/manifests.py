"""Reading and writing the JSON file at the top of each stored folder."""

import json
from contextlib import AbstractContextManager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ValidationError

from vizbench import __version__
from vizbench.core.errors import VizbenchError, first_fault, newer_format
from vizbench.files.writing import holding_folder, write_text


class Manifest(BaseModel):
    FILE: ClassVar[str]
    KIND: ClassVar[str]
    FORMAT: ClassVar[int] = 1

    format_version: int = 1
    """Always `FORMAT`, since an older file is migrated as it is read."""

    def model_post_init(self, context: Any) -> None:
        self.format_version = self.FORMAT

    @classmethod
    def migrated(cls, stored: dict[str, Any], version: int) -> dict[str, Any]:
        """A file of format `version` in the next format. Whoever raises `FORMAT` writes this."""
        raise NotImplementedError(f"{cls.KIND} format {version} has no migration")

    @classmethod
    def holding(cls, folder: Path) -> AbstractContextManager[None]:
        """Hold a folder to write this kind into. Someone else's, or a newer one, is refused."""
        return holding_folder(folder, cls.KIND, recognised=cls.is_readable_in(folder))

    @classmethod
    def is_readable_in(cls, folder: Path) -> bool:
        """Whether the folder has this manifest, and not just a file of its name."""
        try:
            cls._parsed(folder / cls.FILE)
        except (OSError, ValueError, KeyError, TypeError):
            return False
        return True

    @classmethod
    def is_in(cls, folder: Path) -> bool:
        return (folder / cls.FILE).is_file()

    @classmethod
    def is_started_in(cls, folder: Path) -> bool:
        """Whether the folder is of this kind, finished or not."""
        return cls.is_in(folder) or (folder / f".vizbench-{cls.KIND}").exists()

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / cls.FILE
        if not folder.exists():
            raise VizbenchError(f"There is no folder {folder}.")
        if cls.is_started_in(folder) and not path.is_file():
            raise VizbenchError(
                f"The {cls.KIND} in {folder} is unfinished. Repeat its command to resume it."
            )
        if not path.is_file():
            raise VizbenchError(f"{folder} is not a vizbench {cls.KIND}: it has no {cls.FILE}.")
        try:
            return cls._parsed(path)
        except ValidationError as error:
            cause = first_fault(error.errors())
        except (ValueError, KeyError, TypeError) as error:
            cause = repr(error)
        raise VizbenchError(f"{path} is damaged ({cause}). Restore it, or use a new folder.")

    @classmethod
    def _parsed(cls, path: Path) -> Self:
        stored = json.loads(path.read_bytes())
        found = stored["format_version"]
        if found > cls.FORMAT:
            raise newer_format(path, cls.KIND, found, cls.FORMAT)
        if found < 1:
            raise ValueError(f"there is no format {found}")
        for older in range(found, cls.FORMAT):
            stored = cls.migrated(stored, older)
        return cls.model_validate(stored)

    @property
    def text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def write(self, folder: Path) -> None:
        write_text(folder / self.FILE, self.text)


@cache
def _version(library: str) -> str:
    return version(library)


def library_versions(*names: str) -> dict[str, str]:
    return {"vizbench": __version__} | {name: _version(name) for name in names}


def differences(stored: BaseModel, asked: BaseModel, prefix: str = "") -> list[str]:
    """Where two records differ, in words."""
    found = []
    for name in type(asked).model_fields:
        old, new = getattr(stored, name), getattr(asked, name)
        if isinstance(old, BaseModel) and isinstance(new, BaseModel):
            found += differences(old, new, f"{prefix}{name} ")
        elif old != new:
            brief = "digest" not in name and len(f"{old}{new}") < 120
            values = f" {old} there, {new} asked for" if brief else " changed"
            found.append(f"{prefix}{name.removesuffix('_digest')}".replace("_", " ") + values)
    return found
