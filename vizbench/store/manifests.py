"""Reading and writing the JSON file at the top of each stored folder."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ValidationError

from vizbench import __version__
from vizbench.core.errors import VizbenchError, first_fault, newer_format
from vizbench.files.writing import write_text


class Manifest(BaseModel):
    FILE: ClassVar[str]
    KIND: ClassVar[str]
    FORMAT: ClassVar[int] = 1

    format_version: int = 1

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
            stored = json.loads(path.read_bytes())
            found = stored["format_version"]
            if found > cls.FORMAT:
                raise newer_format(path, cls.KIND, found, cls.FORMAT)
            return cls.model_validate(stored)
        except ValidationError as error:
            cause = first_fault(error.errors())
        except (ValueError, KeyError, TypeError) as error:
            cause = repr(error)
        raise VizbenchError(f"{path} is damaged ({cause}). Restore it, or use a new folder.")

    def write(self, folder: Path) -> None:
        write_text(folder / self.FILE, self.model_dump_json(indent=1) + "\n")


def library_versions(*names: str) -> dict[str, str]:
    return {"vizbench": __version__} | {name: version(name) for name in names}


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
