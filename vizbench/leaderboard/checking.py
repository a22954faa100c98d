"""`leaderboard check`: recompute every score, and refuse what breaks the rules. Runs no entry."""

import io
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from pydantic_core import from_json

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.specs import split_spec
from vizbench.generation.locations import is_installed
from vizbench.leaderboard.entries import (
    BOARDS,
    N_SAMPLES,
    PREDICTIONS,
    REFERENCE,
    SAMPLES,
    SOURCE,
    Entry,
    EntryManifest,
    sha256,
)
from vizbench.leaderboard.scoring import Scored, score_file
from vizbench.store.hub import HubName, fetch
from vizbench.store.suite import SHORT_TRACK, Suite, SuiteTask
from vizbench.store.suite_rules import is_language_model, reference_fault, seeds_for

MOST_ENTRIES = 5000
MOST_FILES = 20
LARGEST_FILE = 2**20
LARGEST_SOURCE = 100 * 2**10
SOURCE_NAME = re.compile(rf"{SOURCE}/\w[\w.-]*", re.ASCII)
BESIDE_ENTRIES = re.compile(r"README\.md|\..*")
LITTER = ".DS_Store"


@dataclass(frozen=True)
class BoardCheck:
    entries: list[Entry]
    problems: list[str]

    @property
    def passed(self) -> bool:
        return not self.problems

    def raise_problems(self) -> None:
        if self.problems:
            more = f" (1 of {len(self.problems)} problems)" * (len(self.problems) > 1)
            raise VizbenchError(self.problems[0] + more)


def check_leaderboard(board: PathLike = "leaderboard") -> BoardCheck:
    """Check a board, or one entry of it. A board is a folder or `owner/name@revision`.

    >>> check_leaderboard("leaderboard").problems
    []
    """
    with board_folder(board) as folder:
        return check_folder(folder, Suite.open())


@contextmanager
def board_folder(board: PathLike) -> Iterator[Path]:
    if not (on_hub := HubName.parse(board)):
        yield Path(board)
        return
    with tempfile.TemporaryDirectory(prefix="vizbench-") as scratch:
        # The client's cache is made of links, which an entry may not hold.
        yield Path(shutil.copytree(fetch(on_hub, "dataset", ["*"]), Path(scratch) / "board"))


def check_folder(folder: Path, suite: Suite) -> BoardCheck:
    if not folder.is_dir():
        raise VizbenchError(f"There is no folder {folder}. Give the board's, or an entry's.")
    is_entry = EntryManifest.is_in(folder)
    places, problems = ([folder], []) if is_entry else entry_folders(folder)
    entries = []
    for place in places:
        try:
            entry = check_entry(place, suite)
            if not is_entry and place != folder / entry.manifest.place:
                raise VizbenchError(
                    f"{place} is in the wrong place. Move it to {entry.manifest.place}."
                )
            entries.append(entry)
        except VizbenchError as error:
            problems.append(str(error))
    return BoardCheck(entries, problems + clashes([entry.manifest for entry in entries]))


def entry_folders(board: Path) -> tuple[list[Path], list[str]]:
    """The folders at BOARD/NAME/TASK, and a problem for whatever else is there."""
    top = [path for path in sorted(board.iterdir()) if not BESIDE_ENTRIES.fullmatch(path.name)]
    strays = [path for path in top if path.name not in BOARDS]
    level = [path for path in top if path.name in BOARDS]
    for depth in range(3):
        if depth:
            level = [p for parent in level for p in sorted(parent.iterdir()) if p.name != LITTER]
        strays += [path for path in level if path.is_symlink() or not path.is_dir()]
        level = [path for path in level if path.is_dir() and not path.is_symlink()]
    if len(level) > MOST_ENTRIES:
        raise VizbenchError(f"{board} has more than the limit of {MOST_ENTRIES:,} entries.")
    return level, [
        f"{path} is no part of a leaderboard. Give the board's own folder, or move this out."
        for path in strays
    ]


def clashes(entries: Sequence[EntryManifest]) -> list[str]:
    """A name stands for one technique or model on all tasks, and pictures are entered once."""
    problems = []
    named: dict[str, EntryManifest] = {}
    drawn: dict[str, EntryManifest] = {}
    for entry in entries:
        first = named.setdefault(entry.place.rpartition("/")[0], entry)
        if _identity(first) != _identity(entry):
            problems.append(
                f"{entry.place} and {first.place} share a name but are not the same "
                f"{'model' if entry.board == 'models' else 'technique'}. Give one another --name."
            )
        if entry.board == "visualizations":
            twin = drawn.setdefault(entry.images_digest, entry)
            if twin is not entry:
                problems.append(f"{entry.place} has the same pictures as {twin.place}. Keep one.")
    return problems


def _identity(entry: EntryManifest) -> object:
    if entry.board == "models":
        return entry.name, entry.setting, entry.training and entry.training.model
    if entry.drawing.origin == "images":  # a folder holds one task's pictures
        return entry.name
    return entry.name, entry.drawing.spec, entry.drawing.source_digest


def check_entry(folder: Path, suite: Suite) -> Entry:
    with _blamed(folder):
        files = _read_files(folder)
        _check_json(files[EntryManifest.FILE])
    manifest = EntryManifest.read(folder)
    with _blamed(folder):
        digest = sha256(files.pop(EntryManifest.FILE))
        task = _official_task(manifest, suite)
        _check_listing(manifest, files)
        _check_rules(manifest, task)
        _check_technique(manifest)
        labels = suite.test_labels[task.name][: manifest.items]
        _check_samples(files[SAMPLES], manifest, task, min(N_SAMPLES, len(labels)))
        scored = score_file(files[PREDICTIONS], task, labels, len(task.seeds))
        _check_scores(manifest, task, scored)
        if changed := [n for n, content in files.items() if sha256(content) != manifest.files[n]]:
            raise VizbenchError(f"{changed[0]} does not match its digest")

    def entry(found: Scored, shortened: Entry | None = None) -> Entry:
        scores = (found.items, found.seed_scores, found.unreadable)
        return Entry(folder, manifest, task, digest, *scores, shortened)

    if len(labels) <= SHORT_TRACK or not task.config_with(manifest.images_digest):
        return entry(scored)
    short = score_file(files[PREDICTIONS], task, labels, len(task.seeds), SHORT_TRACK)
    return entry(scored, entry(short))


@contextmanager
def _blamed(folder: Path) -> Iterator[None]:
    try:
        yield
    except VizbenchError as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise VizbenchError(f"{folder}: {cause}. Make the entry with `vizbench submit`.") from None


def _read_files(folder: Path) -> dict[str, bytes]:
    """Only plain files with an entry's names and sizes are ever opened."""
    found = {item.name: item for item in os.scandir(folder)}
    if SOURCE in found and found[SOURCE].is_dir(follow_symlinks=False):
        found |= {f"{SOURCE}/{item.name}": item for item in os.scandir(found.pop(SOURCE).path)}
    found = {name: item for name, item in found.items() if item.name != LITTER}
    if len(found) > MOST_FILES:
        raise VizbenchError(f"it has more than the limit of {MOST_FILES} files")
    for name, item in found.items():
        if item.is_symlink():
            raise VizbenchError(f"{name} is a link, which could leave the entry")
        known = name in (EntryManifest.FILE, PREDICTIONS, SAMPLES) or SOURCE_NAME.fullmatch(name)
        if not (known and item.is_file()):
            raise VizbenchError(f"{name} is no part of an entry")
        limit = LARGEST_FILE if name in (PREDICTIONS, SAMPLES) else LARGEST_SOURCE
        if item.stat().st_size > limit:
            raise VizbenchError(f"{name} is larger than the limit of {limit >> 10:,} KB")
    if missing := [
        name for name in (EntryManifest.FILE, PREDICTIONS, SAMPLES) if name not in found
    ]:
        raise VizbenchError(f"{missing[0]} is missing")
    return {name: Path(item.path).read_bytes() for name, item in found.items()}


def _check_json(content: bytes) -> None:
    """Python's own reader lets NaN and broken characters through, which would spoil the site."""
    try:
        from_json(content, allow_inf_nan=False)
    except ValueError as error:
        raise VizbenchError(f"{EntryManifest.FILE} is not JSON ({error})") from None


def _official_task(manifest: EntryManifest, suite: Suite) -> SuiteTask:
    if manifest.suite_version != suite.manifest.version:
        raise VizbenchError(
            f"it is for suite {manifest.suite_version}, and this is suite {suite.manifest.version}"
        )
    return suite.task(manifest.task)


def _check_listing(manifest: EntryManifest, files: dict[str, bytes]) -> None:
    if outside := sorted(manifest.files.keys() - files.keys()):
        raise VizbenchError(f"it lists {outside[0]!r}, which is not a file inside the entry")
    if unlisted := sorted(files.keys() - manifest.files.keys()):
        raise VizbenchError(f"it does not list its file {unlisted[0]}")


def _check_rules(manifest: EntryManifest, task: SuiteTask) -> None:
    if manifest.instances_digest != task.instances_digest:
        raise VizbenchError("its instances digest is not the suite's")
    if manifest.name == REFERENCE:
        raise VizbenchError(f"the name {REFERENCE} is reserved")
    if manifest.items is not None and (manifest.board, manifest.items) != ("models", SHORT_TRACK):
        raise VizbenchError(f"only the Models board has a short track, of {SHORT_TRACK} items")
    official = task.techniques.get(manifest.technique)
    claims_official = manifest.drawing.spec in task.specs.values()
    if manifest.board == "models":
        if not official or (official.spec, official.digest) != (
            manifest.drawing.spec,
            manifest.images_digest,
        ):
            raise VizbenchError(
                f"its pictures digest is not that of {first_few([*task.techniques])}"
            )
        practised = manifest.training and not is_language_model(manifest.training.model)
        if practised and manifest.setting != "trained":
            raise VizbenchError("it was trained, so it is not zero-shot")
        return
    if claims_official and task.config_with(manifest.images_digest) != task.config_of(
        manifest.drawing.spec
    ):
        raise VizbenchError(
            f"its pictures digest is not that of the official {manifest.drawing.spec}"
        )
    if not manifest.training or manifest.setting != "trained":
        raise VizbenchError("an entry on the Visualizations board is trained by vizbench")
    settings = manifest.training.settings(task, task.instances_digest, manifest.images_digest, 0)
    if fault := reference_fault(task, settings, manifest.picture_channels):
        raise VizbenchError(fault)


def _check_technique(manifest: EntryManifest) -> None:
    drawing = manifest.drawing
    if drawing.origin == "images":
        return
    if drawing.origin == "file":
        whole = manifest.source_file in manifest.files
        whole = whole and manifest.files[str(manifest.source_file)] == drawing.source_digest
    else:
        whole = is_installed(drawing)
        whole = whole and (drawing.origin == "package") == bool(manifest.package)
    if not whole or split_spec(drawing.spec)[0] != drawing.reference:
        raise VizbenchError(
            f"the technique {drawing.spec!r} is neither built in, in a package, nor the file "
            f"under {SOURCE}/ that drew the pictures"
        )


def _check_samples(content: bytes, manifest: EntryManifest, task: SuiteTask, count: int) -> None:
    wanted = ((count * task.pixels, task.pixels), "RGB" if manifest.picture_channels == 3 else "L")
    try:
        with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
            found = (image.size, image.mode)
            image.verify()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise VizbenchError(f"{SAMPLES} is not a PNG picture") from None
    if found != wanted:
        raise VizbenchError(f"{SAMPLES} is not {count} of the entry's pictures side by side")


def _check_scores(manifest: EntryManifest, task: SuiteTask, scored: Scored) -> None:
    model = manifest.training.model if manifest.training else None
    seeds = [str(seed) for seed in seeds_for(task, model)]
    if scored.seeds != seeds:
        raise VizbenchError(
            f"it has the seeds {first_few(scored.seeds)}, and needs {first_few(seeds)}"
        )
    means = scored.means
    for metric in sorted(means.keys() | manifest.scores.keys()):
        stated, found = manifest.scores.get(metric, math.nan), means.get(metric, math.nan)
        if not math.isclose(stated, found, rel_tol=1e-9, abs_tol=1e-12):
            raise VizbenchError(
                f"it states {metric} {stated:.10g}, but its predictions give {found:.10g}"
            )
