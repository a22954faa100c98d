"""Finding the code of a submitted technique, so that others can read it and draw again."""

import ast
import tempfile
from collections.abc import Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.plugins import blamed_on, file_digest
from vizbench.core.specs import join_spec
from vizbench.core.technique import names_code
from vizbench.execution.workers import worker_count
from vizbench.generation.extending import redrawn
from vizbench.leaderboard.entries import SOURCE
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import Drawing


class Code(NamedTuple):
    drawing: Drawing
    files: dict[str, bytes]
    package: str | None = None


def code_of(dataset: Dataset, config: str, sources: Sequence[PathLike], near: Path) -> Code:
    """`sources` are the technique's file and those it uses. It is also looked for `near`."""
    stored, given = dataset.manifest.techniques[config], [Path(path) for path in sources]
    drawing = stored.model_copy(update={"folder": ""})
    if absent := [path for path in given if not path.is_file()]:
        raise VizbenchError(f"There is no file {absent[0]}. Give --source a file's path alone.")
    if names_code(drawing.options):
        raise VizbenchError(
            f"{config} names a file in its options, which an entry cannot. Write a `draw` function "
            "that calls it, and compare that."
        )
    if drawing.origin == "package":
        return Code(drawing, {}, _package_of(drawing))
    if drawing.origin in ("built-in", "images"):
        return Code(drawing, {})
    if drawing.origin == "python":
        if not given:
            raise VizbenchError(
                f"{config} was drawn by a function in a script or notebook. Save "
                f"{drawing.reference} in a file of its own, and give that with --source."
            )
        return _proven_by_drawing(
            dataset, config, _files(given), f"{given[0].name}:{drawing.reference}"
        )
    main = _own_file(stored, config, given, near)
    others = [path for path in given if not path.samefile(main)]
    files = _files([main, *others])
    if nested := [name for name in drawing.helpers if "/" in name]:
        raise VizbenchError(
            f"{main.name} imports {nested[0]}, and an entry holds no folders. Move the file beside "
            "it, and repeat the comparison."
        )
    if missing := [name for name in drawing.helpers if name not in files]:
        raise VizbenchError(
            f"{main.name} imports {missing[0]}. Add --source {main.parent / missing[0]}."
        )
    unproven = [path for path in others if file_digest(path) != drawing.helpers.get(path.name)]
    if not unproven:
        return Code(drawing, {f"{SOURCE}/{name}": text for name, text in files.items()})
    # A comparison may come from a stranger, so a file is run only if the user has named it.
    if len(others) == len(given):
        raise VizbenchError(
            f"{unproven[0]} is not known to be as it was when {config} was drawn. Repeat the "
            f"comparison, or add --source {main} to have the pictures drawn again and compared."
        )
    return _proven_by_drawing(dataset, config, files, drawing.reference)


def _own_file(drawing: Drawing, config: str, given: Sequence[Path], near: Path) -> Path:
    name = drawing.reference.rpartition(":")[0]
    for path in [*given, Path(drawing.folder + name), Path(name), near / name]:
        if path.name == name and path.is_file() and file_digest(path) == drawing.source_digest:
            return path
    raise VizbenchError(
        f"The entry needs {name} as it was when it drew {config}. Give it with --source; if it "
        "has changed since, repeat the comparison."
    )


def _files(paths: Sequence[Path]) -> dict[str, bytes]:
    """Files beside the technique are not published unasked, but a rerun would miss them."""
    files = {path.name: path.read_bytes() for path in paths}
    for path in paths:
        if path.read_bytes() != files[path.name]:
            raise VizbenchError(
                f"Two sources are both called {path.name}. Submit one technique with -t."
            )
        for beside in _imports_beside(path) if path.suffix == ".py" else ():
            if beside.name not in files:
                raise VizbenchError(f"{path.name} imports {beside.name}. Add --source {beside}.")
    return files


def _imports_beside(file: Path) -> list[Path]:
    with blamed_on(f"Reading {file}"):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [one.name for node in nodes if isinstance(node, ast.Import) for one in node.names]
    return [path for module in modules if (path := file.with_name(f"{module}.py")).is_file()]


def _package_of(drawing: Drawing) -> str:
    for point in entry_points(group="vizbench.techniques", name=drawing.reference):
        if point.dist:
            return f"{point.dist.name}=={point.dist.version}"
    raise VizbenchError(f"No installed package has {drawing.reference}. Install it again.")


def _proven_by_drawing(
    dataset: Dataset, config: str, files: dict[str, bytes], reference: str
) -> Code:
    """Files that are not on record count once a copy of them, alone, draws every picture alike."""
    with tempfile.TemporaryDirectory(prefix="vizbench-") as scratch:
        for name, text in files.items():
            Path(scratch, name).write_bytes(text)
        spec = join_spec(f"{scratch}/{reference}", dataset.manifest.techniques[config].options)
        again = redrawn(dataset, config, spec, Path(scratch, ".dataset"), worker_count(None))
    if again.digests[config] != dataset.digests[config]:
        raise VizbenchError(
            f"With {', '.join(files)} as given, {reference} draws other pictures than {config}. "
            "Give the files as they were, or repeat the comparison."
        )
    drawing = again.manifest.techniques[config].model_copy(update={"folder": ""})
    return Code(drawing, {f"{SOURCE}/{name}": text for name, text in files.items()})
