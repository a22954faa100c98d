"""Finding the datasets and runs that a user names, or that a run was trained on."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.technique import names_code
from vizbench.execution.progress import note
from vizbench.execution.workers import worker_count
from vizbench.generation.building import build_dataset
from vizbench.generation.planning import official_dataset, plan_dataset
from vizbench.store.comparison import Comparison, ComparisonManifest
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, DatasetManifest, Design, Drawing, TaskInfo
from vizbench.store.hub import REPO_ID, HubName, NotOnHub, fetch
from vizbench.store.manifests import Manifest
from vizbench.store.run import RUN_FILES, Run, RunManifest
from vizbench.store.suite import OFFICIAL, official_task
from vizbench.store.zoo import zoo_folder


def open_dataset(name: PathLike, techniques: Sequence[str] | None = None) -> Dataset:
    """A folder, `owner/name@revision` or `official:TASK`.

    Naming the `techniques` that will be read spares fetching or drawing the others.
    """
    if task := official_task(name):
        return official_dataset(task, techniques)
    if not (on_hub := HubName.parse(name)):
        return Dataset.open(_folder(name))
    dataset = Dataset.open(_fetch_manifest(on_hub, "dataset", DatasetManifest))
    configs = dataset.manifest.techniques if techniques is None else techniques
    patterns = [f"{config}/*.parquet" for config in (INSTANCES, *map(dataset.config_of, configs))]
    fetch(on_hub._replace(revision=dataset.path.name), "dataset", patterns)
    return dataset


def open_run(name: PathLike) -> Run:
    """A folder, `owner/name@revision` or `zoo:NAME`."""
    if not (on_hub := HubName.parse(name)):
        return Run.open(zoo_folder(name) or _folder(name))
    run = Run.open(_fetch_manifest(on_hub, "model", RunManifest))
    fetch(on_hub._replace(revision=run.path.name), "model", RUN_FILES)
    return run


def runs_of(*sources: PathLike) -> list[Run]:
    """The runs of these comparisons and runs, each once."""
    found = []
    for source in sources:
        is_comparison = ComparisonManifest.is_started_in(Path(source))
        found += Comparison.open(Path(source)).runs if is_comparison else [open_run(source)]
    return list({run.path.resolve(): run for run in found}.values())


def open_dataset_or_run(name: PathLike) -> Dataset | Run:
    if HubName.parse(name):
        try:
            return open_dataset(name)
        except NotOnHub as no_dataset:
            with suppress(NotOnHub):
                return open_run(name)
            raise VizbenchError(str(no_dataset).replace("dataset", "dataset or model", 1)) from None
    folder = zoo_folder(name) or Path(name)
    return open_run(name) if RunManifest.is_started_in(folder) else open_dataset(name)


def _folder(name: PathLike) -> Path:
    folder = Path(name)
    if isinstance(name, str) and re.fullmatch(REPO_ID, name) and not folder.parent.exists():
        raise VizbenchError(
            f"There is no folder {name}. For a hub repository, add a revision: {name}@main."
        )
    return folder


def _fetch_manifest(name: HubName, repo_type: str, manifest: type[Manifest]) -> Path:
    """The snapshot's folder, whose name is the commit. The rest is fetched at that commit."""
    folder = fetch(name, repo_type, [manifest.FILE])
    if not manifest.is_in(folder):
        raise VizbenchError(f"{name} is not a vizbench {manifest.KIND}: it has no {manifest.FILE}.")
    if name.revision != folder.name:
        note(f"{name} is commit {folder.name}.")
    return folder


def holds_pictures_of(dataset: Dataset, run: Run) -> bool:
    trained_on = {
        INSTANCES: run.manifest.instances_digest,
        run.manifest.technique: run.manifest.images_digest,
    }
    return trained_on.items() <= dataset.digests.items()


@contextmanager
def datasets_of(
    runs: Mapping[str, Run], given: PathLike | None = None
) -> Iterator[dict[str, Dataset]]:
    """The dataset of each technique's run. Those that are gone are made again, for the duration."""
    offered = open_dataset(given, list(runs)) if given else None
    found = {technique: _nearby_dataset(run, offered) for technique, run in runs.items()}
    gone = {technique: runs[technique] for technique, dataset in found.items() if not dataset}
    with tempfile.TemporaryDirectory(prefix="vizbench-") as scratch:
        remade = _regenerated(gone, Path(scratch)) if gone else None
        yield {name: dataset for name in runs if (dataset := found[name] or remade)}


def _nearby_dataset(run: Run, offered: Dataset | None) -> Dataset | None:
    if offered and not holds_pictures_of(offered, run):
        raise VizbenchError(f"{offered.path} does not hold the pictures that {run.path} saw.")
    dataset = offered or _recorded_dataset(run)
    return dataset if dataset and holds_pictures_of(dataset, run) else None


def _recorded_dataset(run: Run) -> Dataset | None:
    recorded = run.manifest.dataset_path or ""
    if HubName.parse(recorded) or recorded.startswith(OFFICIAL):
        with suppress(VizbenchError):  # out of reach, so it is made again
            return open_dataset(recorded, [run.manifest.technique])
    folder = run.path.resolve() / recorded
    return Dataset.open(folder) if DatasetManifest.is_in(folder) else None


def _regenerated(runs: Mapping[str, Run], folder: Path) -> Dataset:
    first = next(iter(runs.values()))
    design = first.manifest.dataset
    drawings = {technique: run.manifest.drawing for technique, run in runs.items()}
    # A run may come from a stranger, so no file that it names is ever opened, let alone run.
    if needs := private_files(design, drawings.values()):
        raise VizbenchError(
            f"The dataset of {first.path} is not where it was, and making it again needs "
            f"{needs[0]}. Give its folder with --dataset."
        )
    note(f"The dataset of {first.path} is not where it was, so it is generated again.")
    specs = {technique: drawing.spec for technique, drawing in drawings.items()}
    planned = plan_dataset(design.task.spec, specs, design.edition, design.size_option, design.seed)
    dataset = build_dataset(folder, *planned, worker_count(None), overwrite=False)
    if not all(holds_pictures_of(dataset, run) for run in runs.values()):
        raise VizbenchError(
            f"These versions of vizbench and its libraries make other data than {first.path} saw. "
            "Give the original dataset with --dataset."
        )
    return dataset


def private_files(design: Design, drawings: Iterable[Drawing]) -> list[str]:
    """The code and graphs that a dataset is made from, and that no installation has."""
    parts: list[Drawing | TaskInfo] = [*drawings, design.task]
    code = [part.spec for part in parts if not is_installed(part)]
    return code + [source.file for source in (*design.graphs, design.data) if source]


def is_installed(code: Drawing | TaskInfo) -> bool:
    if names_code(code.options):
        return False
    return code.origin in ("built-in", "package") and bool(re.fullmatch(r"[\w-]+", code.reference))
