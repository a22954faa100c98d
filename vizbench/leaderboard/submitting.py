"""`submit`: put checked entries in a board's folder, and on request in a pull request."""

import re
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vizbench.core.arguments import PathLike, as_list
from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note
from vizbench.files.writing import write_bytes
from vizbench.leaderboard.checking import check_entry, clashes, entry_folders
from vizbench.leaderboard.drafts import Draft, Drafter
from vizbench.leaderboard.entries import LONGEST, EntryManifest, sha256
from vizbench.store.comparison import Comparison
from vizbench.store.privacy import check_nothing_private
from vizbench.store.suite import SHORT_TRACK, Suite
from vizbench.store.uploads import Upload, check_repo_id, open_pull_request


@dataclass(frozen=True)
class Submission:
    entries: list[Path]
    scores: list[dict[str, float]]
    title: str
    pull_request: str | None

    def __str__(self) -> str:
        lines = [f"Checked: {entry}" for entry in self.entries]
        if self.pull_request:
            return "\n".join([*lines, f"Pull request: {self.pull_request}"])
        branch = "submit-" + "-".join(self.entries[0].parts[-2:])
        steps = [
            ["git", "switch", "-c", branch],
            ["git", "add", "--", *map(str, self.entries)],
            ["git", "commit", "-m", self.title],
            ["git", "push", "-u", "origin", branch],
            ["gh", "pr", "create", "--fill"],
        ]
        opening = "To open the pull request from your fork of the board's repository:"
        return "\n".join([*lines, opening, *(f"  {shlex.join(step)}" for step in steps)])


def submit(
    source: PathLike,
    *,
    board: PathLike = "leaderboard",
    techniques: str | Sequence[str] = (),
    name: str | None = None,
    author: str = "",
    notes: str = "",
    sources: Sequence[PathLike] = (),
    task: str | None = None,
    setting: Literal["trained", "zero-shot"] | None = None,
    items: int | None = None,
    dataset: PathLike | None = None,
    hub: str | None = None,
    overwrite: bool = False,
) -> Submission:
    """Make entries of a comparison on an official task, or one entry of a predictions file.

    Predictions need `task`, one technique, `name` and `setting`. `sources` are a technique's
    file and those that it imports. `items=60` enters the short track. `hub` names a board on
    the hub to open a pull request on.

    >>> submit("out/counting", techniques="my-matrix", author="A. Author").entries
    """
    for field, text in {"name": name, "author": author, "notes": notes}.items():
        if text is not None and len(text) > LONGEST[field]:
            raise VizbenchError(f"--{field} is over {LONGEST[field]} characters. Shorten it.")
    if items not in (None, SHORT_TRACK):
        raise VizbenchError(
            f"The board takes all test items, or the first {SHORT_TRACK} on its short track. Give "
            f"--items {SHORT_TRACK}, which leaves out any later ones."
        )
    if hub:
        check_repo_id(hub)
    path, folder = Path(source), Path(board)
    techniques = as_list(techniques)
    drafter = Drafter(Suite.open(), name and name.strip(), author, notes, dataset, setting, items)
    held = _entries_in(folder)
    if path.is_dir():
        if task:
            raise VizbenchError("--task goes with predictions. Drop it.")
        drafts = list(drafter.from_comparison(Comparison.open(path), techniques, sources))
    elif not path.is_file():
        raise VizbenchError(f"There is no comparison or predictions file {path}.")
    elif task and len(techniques) == 1 and drafter.name and setting in ("trained", "zero-shot"):
        drafts = [drafter.from_predictions(path, task, techniques[0])]
    else:
        raise VizbenchError(
            "Predictions need --task TASK, one -t TECHNIQUE, --name MODEL, and either "
            "--zero-shot or --trained."
        )
    drafts = _admitted(drafts, held, folder, overwrite)
    files = {f"{d.manifest.place}/{n}": content for d in drafts for n, content in d.files.items()}
    check_nothing_private(files, path)
    _place(drafts, files, folder, drafter.suite)
    names = ", ".join(dict.fromkeys(draft.manifest.place.split("/")[1] for draft in drafts))
    title = f"Submit {names} on {drafts[0].manifest.task}"
    return Submission(
        [folder / draft.manifest.place for draft in drafts],
        [draft.manifest.scores for draft in drafts],
        title,
        _pull_request(hub, drafts, files, title) if hub else None,
    )


def _entries_in(board: Path) -> list[EntryManifest]:
    if board.is_file():
        raise VizbenchError(f"{board} is a file. Give the board's folder with --board.")
    places, strays = entry_folders(board) if board.exists() else ([], [])
    if strays:
        raise VizbenchError(strays[0])
    return [EntryManifest.read(place) for place in places]


def _admitted(
    drafts: list[Draft], held: list[EntryManifest], board: Path, overwrite: bool
) -> list[Draft]:
    """Without the baselines that a comparison shares with the board."""
    by_place = {entry.place: entry for entry in held}
    by_pictures = {entry.images_digest: entry for entry in held if entry.board == "visualizations"}
    admitted = []
    for draft in drafts:
        new, old = draft.manifest, by_place.get(draft.manifest.place)
        twin = by_pictures.get(new.images_digest) if new.board == "visualizations" else None
        if twin and twin != new and not (overwrite and twin is old):
            note(f"The pictures of {new.technique} are on the board already, as {twin.place}.")
        elif old and old != new and not overwrite:
            raise VizbenchError(
                f"{board / new.place} holds another entry. Choose another --name, or --overwrite."
            )
        else:
            admitted.append(draft)
    places = [draft.manifest.place for draft in admitted]
    if not admitted:
        raise VizbenchError("The board has all of this already. Use --overwrite to replace it.")
    if len(set(places)) < len(places):
        raise VizbenchError(
            "Several entries would share the name. Pick one with -t, or drop --name."
        )
    kept = [entry for entry in held if entry.place not in places]
    known = clashes(kept)
    for problem in clashes([*kept, *(draft.manifest for draft in admitted)]):
        if problem not in known:
            raise VizbenchError(problem)
    return admitted


def _place(drafts: list[Draft], files: dict[str, bytes], board: Path, suite: Suite) -> None:
    """Each entry appears whole, and only after all have passed."""
    board.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=board) as scratch:
        staging = Path(scratch)
        for name, content in files.items():
            write_bytes(staging / name, content)
        for draft in drafts:
            try:
                check_entry(staging / draft.manifest.place, suite)
            except VizbenchError as error:
                cause = str(error).removeprefix(f"{staging}/").partition(" Make the entry")[0]
                raise VizbenchError(cause) from None
        for number, draft in enumerate(drafts):
            target = board / draft.manifest.place
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                target.rename(staging / f"replaced-{number}")
            (staging / draft.manifest.place).rename(target)


def _pull_request(repo: str, drafts: list[Draft], files: dict[str, bytes], title: str) -> str:
    replaced = "|".join(f"{re.escape(draft.manifest.place)}/.*" for draft in drafts)
    upload = Upload(repo, "dataset", files, manifest="", generated=replaced)
    content = sha256(b"".join(draft.files[EntryManifest.FILE] for draft in drafts))
    return open_pull_request(upload, f"{title} ({content[:8]})")
