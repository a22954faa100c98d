"""Finding the code of a submitted technique, so that others can read it and draw again."""

import ast
from collections.abc import Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.plugins import blamed_on, file_digest
from vizbench.generation.drawing import resolve_techniques, try_out
from vizbench.generation.sampling import FIRST_ROWS
from vizbench.leaderboard.entries import SOURCE
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, Drawing


class Code(NamedTuple):
    drawing: Drawing
    files: dict[str, bytes]
    package: str | None = None


def code_of(dataset: Dataset, config: str, sources: Sequence[PathLike], near: Path) -> Code:
    """`sources` are the technique's file and those it imports. It is also looked for `near`."""
    drawing, given = dataset.manifest.techniques[config], [Path(path) for path in sources]
    if absent := [path for path in given if not path.is_file()]:
        raise VizbenchError(f"There is no file {absent[0]}. Give --source a file's path alone.")
    if drawing.origin == "package":
        return Code(drawing, {}, _package_of(drawing))
    if drawing.origin in ("built-in", "images"):
        return Code(drawing, {})
    if drawing.origin == "python":
        drawing = _saved_in_file(dataset, config, given)
    name = drawing.reference.rpartition(":")[0]
    for path in [*given, Path(name), near / name]:
        if path.is_file() and file_digest(path) == drawing.source_digest:
            _check_imports_given([path, *given])
            files = {
                f"{SOURCE}/{other.name}": other.read_bytes() for other in given if other != path
            }
            return Code(drawing, files | {f"{SOURCE}/{name}": path.read_bytes()})
    raise VizbenchError(
        f"The entry needs {name} as it was when it drew {config}. Give it with --source; if it "
        "has changed since, repeat the comparison."
    )


def _check_imports_given(files: Sequence[Path]) -> None:
    """Files beside the technique are not published unasked, but a rerun would miss them."""
    names = {file.name for file in files}
    for file in (file for file in files if file.suffix == ".py"):
        with blamed_on(f"Reading {file}"):
            nodes = list(ast.walk(ast.parse(file.read_bytes())))
        modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        modules += [
            one.name for node in nodes if isinstance(node, ast.Import) for one in node.names
        ]
        for beside in (file.with_name(f"{module}.py") for module in modules):
            if beside.is_file() and beside.name not in names:
                raise VizbenchError(f"{file.name} imports {beside.name}. Add --source {beside}.")


def _package_of(drawing: Drawing) -> str:
    for point in entry_points(group="vizbench.techniques", name=drawing.reference):
        if point.dist:
            return f"{point.dist.name}=={point.dist.version}"
    raise VizbenchError(f"No installed package has {drawing.reference}. Install it again.")


def _saved_in_file(dataset: Dataset, config: str, given: Sequence[Path]) -> Drawing:
    """A function from a notebook or script counts once a file's copy of it draws the same."""
    drawing, design = dataset.manifest.techniques[config], dataset.manifest.design
    if not given:
        raise VizbenchError(
            f"{config} was drawn by a function in a script or notebook. Save {drawing.reference} "
            "in a file of its own, and give that with --source."
        )
    (technique,) = resolve_techniques({config: f"{given[0]}:{drawing.reference}"}, design)
    first_rows = next(dataset.tables(INSTANCES, "train"))[:FIRST_ROWS]
    redrawn = try_out(technique, first_rows, design, None).record
    if redrawn.first_images_digest != drawing.first_images_digest:
        raise VizbenchError(
            f"{drawing.reference} in {given[0]} draws other pictures than {config}. Save the "
            "function as it was, or repeat the comparison."
        )
    return redrawn
