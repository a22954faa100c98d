"""`leaderboard freeze`: the maintainer's command that writes the official suite."""

import tempfile
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.labels import Label
from vizbench.core.resolve import TechniquesLike
from vizbench.generation.extending import names_a_dataset
from vizbench.generation.locations import open_dataset, private_files
from vizbench.observers.choosing import Asked, choose_network
from vizbench.pipeline.generate import generate
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES
from vizbench.store.manifests import differences
from vizbench.store.suite import OfficialTechnique, Suite, SuiteManifest, SuiteTask, suite_folder

SEEDS = [0, 1, 2]
RECIPE = "quick"


def freeze_suite(
    *sources: PathLike,
    techniques: TechniquesLike | None = None,
    size: int | None = None,
    epochs: int | None = None,
    version: int | None = None,
    add: bool = False,
    workers: int | None = None,
    overwrite: bool = False,
) -> Suite:
    """Make these tasks the suite, each with its default model and the `quick` recipe.

    A source is a task, which is generated, or a dataset, whose techniques become the official
    ones. With `add`, the suite's other tasks stay. Changing or dropping a task voids its entries,
    so it takes a new `version`, or `overwrite`.
    """
    if not sources:
        raise VizbenchError("Name the suite's tasks, or datasets of them.")
    old = Suite.open().manifest if SuiteManifest.is_in(suite_folder()) else None
    tasks = dict(old.tasks) if old and add else {}
    labels: dict[str, list[Label]] = {}
    for source in sources:
        with tempfile.TemporaryDirectory(prefix="vizbench-") as scratch:
            dataset = (
                open_dataset(source)
                if names_a_dataset(source)
                else generate(
                    str(source), techniques, size=size, workers=workers, out=Path(scratch)
                )
            )
            task = _suite_task(dataset, epochs)
            if task.name in labels:
                raise VizbenchError(f"{task.name} is given twice. Drop one.")
            tasks[task.name], labels[task.name] = task, dataset.rows("test")["label"].tolist()
    manifest = SuiteManifest(version=version or (old.version if old else 1), tasks=tasks)
    if old and old.version == manifest.version and not overwrite:
        _check_unchanged(old, manifest)
    suite = Suite(suite_folder(), manifest)
    suite.write(labels)
    return suite


def _check_unchanged(old: SuiteManifest, new: SuiteManifest) -> None:
    for name, task in old.tasks.items():
        if changes := differences(task, new.tasks[name]) if name in new.tasks else ["dropped"]:
            raise VizbenchError(
                f"This changes {name} in suite {old.version} ({changes[0]}), which voids its "
                f"entries. Give --version {old.version + 1}, or --overwrite before a release."
            )


def _suite_task(dataset: Dataset, epochs: int | None) -> SuiteTask:
    manifest, task = dataset.manifest, dataset.manifest.task
    if private := private_files(manifest, manifest.techniques.values()):
        raise VizbenchError(
            f"Anyone must be able to generate the suite, but {task.name} needs {private[0]}. Use "
            "built-in or installed tasks and techniques."
        )
    dataset.check(INSTANCES)
    network = choose_network(manifest, Asked(RECIPE, epochs))
    assert network.recipe
    is_record = manifest.instance_type == "record"
    return SuiteTask(
        name=task.name,
        spec=task.spec,
        question=task.question,
        family="+".join(sorted(manifest.fields)) if is_record else manifest.instance_type,
        edition=manifest.edition,
        size=manifest.size,
        seed=manifest.seed,
        pixels=task.pixels,
        labels=task.labels,
        metric=task.metric,
        first_rows_digest=manifest.first_rows_digest,
        instances_digest=dataset.digests[INSTANCES],
        techniques={
            config: OfficialTechnique(spec=drawing.spec, digest=dataset.digests[config])
            for config, drawing in manifest.techniques.items()
        },
        channels=max(manifest.channels.values()),
        model=network.choice,
        recipe=network.recipe,
        seeds=SEEDS,
    )
