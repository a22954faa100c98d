"""`tracks versions`: running each version of a repository's classifiers once, and keeping it."""

import hashlib
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note
from vizbench.store.manifests import Manifest
from vizbench.tracks.blocks import Blocks
from vizbench.tracks.bundle import SUFFIX, save
from vizbench.tracks.git_history import DECLARATION, Version, check_out, declared_versions
from vizbench.tracks.reading import AS_WRITTEN, UNLABELLED, Reading, read_file
from vizbench.tracks.track import Track, as_id
from vizbench.tracks.track_set import TrackSet

PROCESS = Path(__file__).with_name("classifier_process.py")


class VersionsManifest(Manifest):
    FILE = "versions.json"
    KIND = "model-versions"

    data_digest: str


@dataclass(frozen=True)
class Versions:
    """What a call did, by "name version". It can be passed wherever a path can."""

    path: Path
    ran: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)

    def __fspath__(self) -> str:
        return str(self.path)


def versions(
    repository: PathLike,
    *,
    data: PathLike,
    out: PathLike,
    timeout: float = 3600,
    score_step: float = 0.0,
) -> Versions:
    """Run the classifier versions that `out` does not hold yet. This runs the repository's code.

    A classifier is a committed Python file with a literal `CLASSIFIER = {"name": ...,
    "version": ..., "parameters": {...}}` and a function `predict(data, **parameters)`.
    """
    done, how = Versions(Path(out)), replace(AS_WRITTEN, score_step=score_step)
    history = declared_versions(Path(repository))
    if not history:
        raise VizbenchError(
            f"No commit in {repository} declares a classifier. Commit a Python file with "
            f'{DECLARATION} = {{"name": ..., "version": ..., "parameters": {{...}}}} and predict().'
        )
    if done.path.resolve().is_relative_to(Path(data).resolve()):
        raise VizbenchError(f"{out} would change the data in {data}. Choose a folder outside it.")
    manifest = VersionsManifest(data_digest=_digest(Path(data)))
    with manifest.holding(done.path):
        # Reading refuses a file of that name that vizbench did not write.
        earlier = manifest.read(done.path) if manifest.is_in(done.path) else manifest
        if earlier != manifest and any(done.path.glob(f"*{SUFFIX}")):
            raise VizbenchError(f"{out} holds results for other data than {data}. Use a new --out.")
        manifest.write(done.path)
        for first, *later in history:
            bundle = done.path / _file_name(first)
            if later and later[-1].source != first.source:
                note(f"{first.file} changed after {first} was declared. Raise its version.")
            if bundle.exists():
                done.kept.append(str(first))
                continue
            # A version that was committed broken gets a second chance in its last form.
            for version in [first, *later[-1:]]:
                note(f"Running {version} from commit {version.commit.hash[:8]}")
                try:
                    save(_run(Path(repository), version, Path(data), timeout, how), bundle)
                except VizbenchError as error:
                    done.failed[str(version)] = f"{version.commit.hash[:8]}: {error}"
                else:
                    done.failed.pop(str(version), None)
                    done.ran.append(str(version))
                    break
    return done


def _file_name(version: Version) -> str:
    """The digest tells apart names that a file system would not."""
    identity = json.dumps([version.declared.name, version.declared.version]).encode()
    stem = as_id(str(version)).lstrip(".")[:60]
    return f"{stem}-{hashlib.sha256(identity).hexdigest()[:8]}{SUFFIX}"


def _digest(data: Path) -> str:
    if not data.exists():
        raise VizbenchError(f"There is no file or folder {data}.")
    digest = hashlib.sha256()
    for path in sorted(data.rglob("[!.]*")) if data.is_dir() else [data]:
        if path.is_file():
            with path.open("rb") as file:
                digest.update(path.relative_to(data).as_posix().encode())
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _run(repository: Path, version: Version, data: Path, timeout: float, how: Reading) -> TrackSet:
    with tempfile.TemporaryDirectory(prefix="vizbench-") as folder:
        scratch = Path(folder).resolve()
        table = scratch / "predictions.csv"
        arguments = [version.file, data.resolve(), json.dumps(version.declared.parameters), table]
        try:
            ended = subprocess.run(
                [sys.executable, "-P", PROCESS, *map(str, arguments)],
                cwd=check_out(repository, version.commit.hash, scratch),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise VizbenchError(f"it ran for over {timeout:g} s. Raise --timeout.") from None
        if ended.returncode or not table.exists():
            last_line = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise VizbenchError(last_line or f"it ended early, with code {ended.returncode}")
        read = read_file(table, "classifier", how)
    nothing = Track(read.axis, Blocks.of_edges(read.axis.edges[:0]), "", UNLABELLED, "classifier")
    tracks = [_signed(track, version) for track in read.tracks or [nothing]]
    return TrackSet(tracks, read.axis)


def _signed(track: Track, version: Version) -> Track:
    declared, commit = version.declared, version.commit
    id = as_id(declared.name + "".join(commit.author.split()[:1]) + declared.version)
    details = {
        **(declared.model_extra or {}),
        "classifier": declared.name,
        "version": declared.version,
        "parameters": declared.parameters,
        "file": version.file,
        "commit": commit.hash,
        "author": commit.author,
        "date": commit.date,
        "message": commit.message,
    }
    labelled = track.name != UNLABELLED
    return replace(
        track,
        id=as_id(f"{track.name}@{id}") if labelled else id,
        name=track.name if labelled else declared.name,
        cutoff=track.cutoff if declared.threshold is None else declared.threshold,
        details=details,
    )
