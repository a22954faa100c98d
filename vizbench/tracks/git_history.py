"""Finding the classifiers that a git repository has ever declared, without running any."""

import ast
import io
import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError
from pydantic_core import to_json

from vizbench.core.errors import VizbenchError, first_fault
from vizbench.execution.progress import note

DECLARATION = "CLASSIFIER"
COMMITS_AT_ONCE = 500


class Declaration(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    name: str = Field(min_length=1)
    version: str = Field(min_length=1)
    parameters: dict[str, JsonValue] = {}
    threshold: float | None = None


@dataclass(frozen=True)
class Commit:
    hash: str
    author: str
    date: str
    message: str


@dataclass(frozen=True)
class Version:
    declared: Declaration
    file: str
    source: bytes
    commit: Commit

    def __str__(self) -> str:
        return f"{self.declared.name} {self.declared.version}"


def git(repository: Path, *arguments: str, feed: bytes = b"", index: Path | None = None) -> bytes:
    # A git hook that calls vizbench would otherwise pass on its own repository and index.
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    try:
        ended = subprocess.run(
            ["git", "-C", str(repository), *arguments],
            input=feed,
            capture_output=True,
            env=environment | ({"GIT_INDEX_FILE": str(index)} if index else {}),
        )
    except FileNotFoundError:
        raise VizbenchError("Model versions need git. Install it.") from None
    if ended.returncode > (arguments[0] == "grep"):  # grep ends with 1 when it finds nothing
        cause = ended.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise VizbenchError(f"git cannot read {repository} ({cause}). Give a repository's folder.")
    return ended.stdout


def check_out(repository: Path, commit: str, scratch: Path) -> Path:
    """The commit's files in a new folder. The repository's own files and index stay as they are."""
    tree, index = scratch / "tree", scratch / "index"
    tree.mkdir()
    store = git(repository, "rev-parse", "--absolute-git-dir").decode().strip()
    elsewhere = (f"--git-dir={store}", f"--work-tree={tree}", "-c", "core.sparseCheckout=false")
    git(tree, *elsewhere, "read-tree", "--reset", "-u", commit, index=index)
    return tree


def declared_versions(repository: Path) -> list[list[Version]]:
    """For each name and version on the current branch, its sightings, oldest first."""
    log = git(
        repository,
        *("log", "--reverse", "--date-order", "--full-history", "--no-show-signature"),
        *("--format=%H%x00%an%x00%at%x00%s", "HEAD", "--", "*.py"),
    )
    commits = {}
    for line in filter(None, log.decode(errors="replace").split("\n")):
        hash, author, seconds, message = line.split("\0")
        date = datetime.fromtimestamp(int(seconds), UTC).isoformat()
        commits[hash] = Commit(hash, author, date, message)
    sightings: dict[tuple[str, str], list[Version]] = {}
    faulty = set()
    for hash, file, source in _declaring_files(repository, list(commits)):
        declared = _declaration(source)
        if isinstance(declared, Declaration):
            seen = sightings.setdefault((declared.name, declared.version), [])
            if seen and seen[-1].commit.hash == hash:
                note(f"{file} at {hash[:8]} is skipped: {seen[-1].file} is {seen[-1]} too.")
            else:
                seen.append(Version(declared, file, source, commits[hash]))
        elif declared and source not in faulty:
            faulty.add(source)
            note(f"{file} at {hash[:8]} is skipped: {declared}.")
    return list(sightings.values())


def _declaring_files(repository: Path, commits: Sequence[str]) -> Iterator[tuple[str, str, bytes]]:
    known: dict[bytes, bytes] = {}
    for at in range(0, len(commits), COMMITS_AT_ONCE):
        search = ("grep", "-lzw", "--full-name", "--no-color", DECLARATION)
        listed = git(repository, *search, *commits[at : at + COMMITS_AT_ONCE], "--", "*.py")
        names = [name for name in listed.split(b"\0") if name and b"\n" not in name]
        feed = b"".join(name + b"\n" for name in names)
        contents = io.BytesIO(git(repository, "cat-file", "--batch", feed=feed))
        for name in names:
            blob, _, size = contents.readline().split()
            source = known.setdefault(blob, contents.read(int(size) + 1)[:-1])
            hash, _, file = os.fsdecode(name).partition(":")
            yield hash, file, source


@cache
def _declaration(source: bytes) -> Declaration | str | None:
    """What the file declares, or what is wrong with that, or None if it declares nothing."""
    try:
        for node in ast.parse(source).body:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                if isinstance(target, ast.Name) and target.id == DECLARATION:
                    # Through JSON's types, so that a tuple of sensors is as good as a list.
                    return Declaration.model_validate_json(to_json(ast.literal_eval(node.value)))
    except SyntaxError as error:
        return f"line {error.lineno}: {error.msg}"
    except ValidationError as error:
        return f"{DECLARATION} {first_fault(error.errors())}"
    except (ValueError, TypeError):
        return f"{DECLARATION} must be a dict of plain values, with no names or calls in it"
    return None
