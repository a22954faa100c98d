"""What to sample and draw for a task, and the official suite's datasets."""

from collections.abc import Sequence

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.resolve import TaskLike, TechniquesLike
from vizbench.core.technique import Technique
from vizbench.execution.progress import note
from vizbench.execution.workers import worker_count
from vizbench.generation.building import build_dataset
from vizbench.generation.data_source import DataLike
from vizbench.generation.drawing import resolve_techniques
from vizbench.generation.sampling import Source, plan_source
from vizbench.generation.sizes import SizeLike, asked_size
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, DatasetManifest
from vizbench.store.suite import OFFICIAL, SuiteTask, home_folder, official_task


def plan_dataset(
    task: TaskLike,
    techniques: TechniquesLike | None,
    edition: str | None = None,
    size: SizeLike = None,
    seed: int | None = None,
    graphs: Sequence[PathLike] = (),
    data: DataLike | None = None,
) -> tuple[Source, list[Technique]]:
    """What to sample and draw. For `official:TASK`, the suite settles whatever is left out."""
    if not (official := official_task(task)):
        source = plan_source(task, edition or "standard", size, seed or 0, graphs, data)
        return source, resolve_techniques(
            techniques or source.sampler.task.techniques, source.design
        )
    fixed = (official.edition, official.size, official.seed)
    asked = (
        edition or official.edition,
        official.size if size is None else size,
        official.seed if seed is None else seed,
    )
    source = plan_source(official.spec, *asked, graphs, data)
    if (asked[0], asked_size(asked[1]), asked[2]) != fixed or graphs:
        note(f"With another --edition, --size, --seed or --graph, this is not {task}'s data.")
    elif source.design.first_rows_digest != official.first_rows_digest:
        raise _other_instances(official)
    return source, resolve_techniques(techniques or official.specs, source.design)


def _other_instances(task: SuiteTask) -> VizbenchError:
    return VizbenchError(
        f"This vizbench makes other instances of {task.name} than the suite fixes. Install the "
        "release that the suite came with, or see `vizbench leaderboard freeze --help`."
    )


def official_dataset(
    task: SuiteTask, techniques: Sequence[str] | None = None, workers: int | None = None
) -> Dataset:
    """The task's data with these of its techniques, or all; generated on first use and kept."""
    configs = list(task.specs if techniques is None else map(task.config_of, techniques))
    specs = {c: task.specs[c] for c in configs or list(task.specs)[:1]}  # a dataset needs one
    folder = home_folder() / "datasets" / f"{task.name}-{task.instances_digest[:12]}"
    dataset = Dataset.open(folder) if DatasetManifest.is_in(folder) else None
    if not (dataset and _holds(dataset, task, list(specs))):
        source, drawn = plan_dataset(OFFICIAL + task.name, specs)
        dataset = build_dataset(folder, source, drawn, worker_count(workers), overwrite=True)
    if dataset.digests[INSTANCES] != task.instances_digest:
        raise _other_instances(task)
    for config in specs:
        if dataset.digests[config] != task.techniques[config].digest:
            note(f"These library versions draw {config} with other pixels than the official ones.")
    return dataset


def _holds(dataset: Dataset, task: SuiteTask, configs: list[str]) -> bool:
    wanted = {config: task.techniques[config].digest for config in configs}
    return (
        (dataset.path / "README.md").exists()  # written last
        and wanted.items() <= dataset.digests.items()
        and not any(map(dataset.changed_files, [INSTANCES, *configs]))
    )
