"""`publish`: a dataset, a run or a built leaderboard as a tagged version on the hub."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note
from vizbench.generation.locations import holds_pictures_of, open_dataset
from vizbench.generation.planning import official_dataset
from vizbench.store.cards import OFFICIAL_DATA_LICENCE, ZOO_LICENCE, with_licence
from vizbench.store.comparison import ComparisonManifest
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_card import CARD_FILES
from vizbench.store.dataset_manifest import DatasetManifest
from vizbench.store.hub import HubName
from vizbench.store.privacy import check_nothing_private
from vizbench.store.run import RUN_FILES, Run, RunManifest, model_card
from vizbench.store.site import PICTURE, SiteManifest
from vizbench.store.suite import OFFICIAL, PACKAGED, Suite, official_task, suite_folder
from vizbench.store.uploads import Upload, check_repo_id, commit_and_tag
from vizbench.store.zoo import zoo_folder

MOST_FILES = 10_000
TAG = re.compile(r"(?!.*\.\.|[0-9a-f]{40}$)[A-Za-z0-9]([\w.-]{0,58}\w)?", re.ASCII)
SHARD = r"[^/]+/(train|validation|test)-\d{5}\.parquet"
CARD = "README.md"


@dataclass(frozen=True)
class Publication:
    repo: str
    repo_type: str
    tag: str
    files: dict[str, int]
    """Bytes by name."""
    commit: str | None = None
    private: bool | None = None
    """None after a dry run, as is `commit`."""

    def __str__(self) -> str:
        what = f"{len(self.files)} files, {sum(self.files.values()) / 1e6:,.1f} MB"
        if not self.commit:
            listed = [f"{size:>12,}  {name}" for name, size in self.files.items()]
            ending = f"Would publish {what}, as the {self.repo_type} {self.repo}@{self.tag}."
            return "\n".join([*listed, ending])
        who = "private" if self.private else "public"
        return f"{self.repo}@{self.tag} is commit {self.commit} ({who} {self.repo_type}; {what})."


def publish(
    folder: PathLike,
    repo_id: str,
    *,
    tag: str = "v1",
    public: bool = False,
    dataset: str | None = None,
    license: str | None = None,
    dry_run: bool = False,
    overwrite: bool = False,
) -> Publication:
    """Put a dataset, a run or a built leaderboard on the hub, under a version tag.

    Calling this again finishes an interrupted call. A tag that holds other content is refused.
    For a run, `dataset` names its published data as `owner/name@revision`. `license` is a licence
    id of the hub, for the card. Your own work gets none unless you name one.

    >>> publish("data", "OWNER/NAME", tag="v1", public=True).commit
    """
    check_repo_id(repo_id)
    if not TAG.fullmatch(tag):
        raise VizbenchError(f"{tag!r} cannot be a tag. Write one like v1 or v1.2.0.")
    path = (
        open_dataset(folder).path if official_task(folder) else zoo_folder(folder) or Path(folder)
    )
    upload = _upload_of(path, HubName(repo_id, tag), dataset)
    if missing := [c for c in upload.files.values() if isinstance(c, Path) and not c.is_file()]:
        raise VizbenchError(f"{missing[0]} is missing. Repeat the command that made it.")
    if licence := license or _our_licence(folder):
        card = upload.files[CARD]
        text = card if isinstance(card, bytes) else card.read_bytes()
        upload = replace(upload, files={**upload.files, CARD: with_licence(text, licence)})
    if len(upload.files) > MOST_FILES:
        raise VizbenchError(f"{folder} has more than the limit of {MOST_FILES:,} files.")
    check_nothing_private(upload.files, path)
    sizes = {
        n: len(c) if isinstance(c, bytes) else c.stat().st_size for n, c in upload.files.items()
    }
    if dry_run:
        return Publication(repo_id, upload.repo_type, tag, sizes)
    commit, private = commit_and_tag(upload, tag, public, overwrite)
    if public and private:
        note(f"{repo_id} existed and stays private. Make it public in its settings on the hub.")
    return Publication(repo_id, upload.repo_type, tag, sizes, commit, private)


def publish_suite(
    owner: str,
    tasks: Sequence[str] = (),
    *,
    public: bool = False,
    dry_run: bool = False,
    workers: int | None = None,
) -> list[Publication]:
    """Generate the official datasets, and publish each as `OWNER/vizbench-TASK@suite-vN`."""
    suite, published = Suite.open(), []
    chosen = [suite.task(name) for name in tasks or suite.manifest.tasks]
    for task in chosen:
        check_repo_id(repo_id := f"{owner}/vizbench-{task.name}")
        dataset = official_dataset(task, workers=workers)
        if any(dataset.digests[config] != t.digest for config, t in task.techniques.items()):
            raise VizbenchError(
                f"The pictures of {task.name} come out otherwise than the suite fixes. Install "
                "the library versions that it was frozen with."
            )
        tag = f"suite-v{suite.manifest.version}"
        licence = _our_licence(OFFICIAL + task.name)
        published.append(
            publish(dataset, repo_id, tag=tag, public=public, license=licence, dry_run=dry_run)
        )
    return published


def _our_licence(name: PathLike) -> str | None:
    if zoo_folder(name):
        return ZOO_LICENCE
    return OFFICIAL_DATA_LICENCE if official_task(name) and suite_folder() == PACKAGED else None


def _upload_of(folder: Path, name: HubName, dataset: str | None) -> Upload:
    if RunManifest.is_started_in(folder):
        return _run_upload(Run.open(folder), name, dataset)
    if dataset:
        raise VizbenchError(f"--dataset goes with a run, and {folder} is none. Drop it.")
    if SiteManifest.is_started_in(folder):
        names = [*SiteManifest.read(folder).files, SiteManifest.FILE]
        return Upload(name.repo, "space", {n: folder / n for n in names}, names[-1], PICTURE)
    if ComparisonManifest.is_started_in(folder):
        raise VizbenchError(
            f"{folder} is a comparison. Publish its dataset/ folder, or a run under runs/."
        )
    if folder.is_dir() and not DatasetManifest.is_started_in(folder):
        raise VizbenchError(f"{folder} is not a dataset, a run or a built leaderboard. Give one.")
    return _dataset_upload(Dataset.open(folder), name)


def _dataset_upload(dataset: Dataset, name: HubName) -> Upload:
    files: dict[str, Path | bytes] = {
        file: dataset.path / file for file in (*CARD_FILES, DatasetManifest.FILE)
    }
    for config in dataset.digests:
        dataset.check(config)
        files |= {f"{config}/{shard.name}": path for shard, path in dataset.shards(config)}
    if (card := dataset.path / CARD).is_file():
        files[CARD] = re.sub(
            rb'load_dataset\("path/or/hub-id/of/this/dataset", ("[^"]+")',
            rf'load_dataset("{name.repo}", \1, revision="{name.revision}"'.encode(),
            card.read_bytes(),
        )
    return Upload(name.repo, "dataset", files, DatasetManifest.FILE, SHARD)


def _run_upload(run: Run, name: HubName, dataset: str | None) -> Upload:
    run.check_network()
    run.check()
    manifest = run.manifest.model_copy(update={"dataset_path": _published_data(run, dataset)})
    card = run.path / CARD
    # What the user has added to the card is kept; what vizbench wrote learns its address.
    if card.is_file() and (text := card.read_text("utf-8")) != model_card(run.manifest):
        text = re.sub(r'"local-dir:[^"]*"', f'"hf-hub:{name}"', text)
    else:
        text = model_card(manifest, f"hf-hub:{name}")
    files: dict[str, Path | bytes] = {
        CARD: text.encode(),
        RunManifest.FILE: manifest.model_dump_json(indent=1).encode(),
    }
    files |= {file: run.path / file for file in RUN_FILES}
    return Upload(name.repo, "model", files, RunManifest.FILE, generated="")


def _published_data(run: Run, dataset: str | None) -> str | None:
    """The dataset's name on the hub. A local path, even a relative one, can name the user."""
    if not dataset:
        return run.manifest.dataset_path if HubName.parse(run.manifest.dataset_path) else None
    if not HubName.parse(dataset):
        raise VizbenchError(f"--dataset takes owner/name@revision, not {dataset}.")
    data = open_dataset(dataset, [])
    if not holds_pictures_of(data, run):
        raise VizbenchError(f"{dataset} does not hold the pictures that {run.path} saw.")
    return str(HubName.of_snapshot(data) or dataset)
