"""`compare`: generate, train every technique with every model and seed, and give the verdicts."""

from collections.abc import Sequence
from pathlib import Path

from vizbench.core.arguments import PathLike, as_list
from vizbench.core.errors import VizbenchError
from vizbench.core.resolve import TaskLike, TechniquesLike
from vizbench.execution.cluster import on_cluster
from vizbench.execution.progress import note
from vizbench.execution.workers import worker_count
from vizbench.generation.building import build_dataset
from vizbench.generation.extending import names_a_dataset, with_techniques
from vizbench.generation.locations import open_dataset
from vizbench.generation.planning import plan_dataset
from vizbench.observers.choosing import choose_training, input_channels, run_settings
from vizbench.observers.run_jobs import RunJob, train_runs
from vizbench.store.comparison import (
    REPORT,
    Comparison,
    ComparisonManifest,
    relative_path,
    run_folder,
)
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, Design
from vizbench.store.folders import check_unedited
from vizbench.store.hub import HubName
from vizbench.store.manifests import library_versions
from vizbench.store.run import ModelChoice, Recipe, Run
from vizbench.store.sealed_files import check_replaceable
from vizbench.store.suite import SuiteTask, official_task
from vizbench.store.suite_rules import submission_notice
from vizbench.training.recipes import OWN_MODELS

MOST_SEEDS = 1000
Choices = dict[str, tuple[ModelChoice, Recipe]]


def compare(
    source: TaskLike | PathLike,
    techniques: TechniquesLike | None = None,
    *,
    out: PathLike,
    models: str | Sequence[str] = (),
    recipe: str = "quick",
    epochs: int | None = None,
    seeds: int = 3,
    edition: str | None = None,
    size: int | None = None,
    seed: int | None = None,
    graphs: Sequence[PathLike] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Comparison:
    """Find out which technique makes a task easier. `source` is a task or a dataset.

    `seeds` is the number of trainings per technique and model; `seed` is the data's. Calling this
    again resumes, and trains only what a new technique, model or seed adds.

    >>> compare("node-count", ["node-link", my_draw], size=4050, out="counting").verdicts
    """
    if not 1 <= seeds <= MOST_SEEDS:
        raise VizbenchError(f"--seeds must be from 1 to {MOST_SEEDS}, not {seeds}.")
    folder, workers = Path(out), 1 if scheduler else worker_count(workers)
    given, planned, official = None, None, official_task(source)
    if names_a_dataset(source):
        if (edition, size, seed) != (None, None, None) or graphs:
            raise VizbenchError(
                f"{source} is a dataset, so drop --edition, --size, --seed and --graph."
            )
        given = open_dataset(source)  # type: ignore[arg-type]
        design = given.manifest.design
    else:
        planned, to_draw = plan_dataset(source, techniques, edition, size, seed, graphs)  # type: ignore[arg-type]
        design = planned.design
    choices = _choose_models(
        design, official, models, recipe, epochs, "auto" if scheduler else device
    )
    with (
        on_cluster(scheduler, out),
        ComparisonManifest.holding(folder),
    ):
        check_replaceable(folder / REPORT, "report", overwrite)
        check_unedited(folder / "paper", overwrite)
        if given:
            dataset, configs = with_techniques(
                given, techniques, folder / "dataset", workers, overwrite
            )
        else:
            dataset = build_dataset(folder / "dataset", planned, to_draw, workers, overwrite)
            configs = [technique.config for technique in to_draw]
        channels = input_channels(dataset, configs, official)
        jobs = _plan_runs(folder, dataset, configs, choices, seeds, channels, workers, device)
        named = {f"{job.config} with {job.settings.model.spec}": job.settings for job in jobs}
        note("\n".join(submission_notice(dataset, named, seeds)))
        if overwrite:  # its verdicts may be about to stop being true
            (folder / ComparisonManifest.FILE).unlink(missing_ok=True)
        runs = train_runs(jobs, workers, overwrite, root=folder / "runs")
        is_official = official and official.instances_digest == dataset.digests[INSTANCES]
        origin = source if is_official else given and HubName.of_snapshot(given)
        return _conclude(folder, dataset, configs, runs, str(origin) if origin else None, overwrite)


def _choose_models(
    design: Design,
    official: SuiteTask | None,
    models: str | Sequence[str],
    recipe: str,
    epochs: int | None,
    device: str,
) -> Choices:
    specs: list[str | None] = [*as_list(models)] or [None]
    chosen = [choose_training(design, official, spec, recipe, epochs) for spec in specs]
    unusual = [pair for pair in chosen if pair[0].name not in OWN_MODELS or pair[0].options]
    if unusual or device != "auto":
        # Importing torch here costs seconds, but finds a wrong name before any work, and fetches
        # pretrained weights once rather than in every worker.
        from vizbench.training.runs import try_models

        try_models(unusual, design.task, device)
    return {model.label: (model, recipe) for model, recipe in chosen}


def _plan_runs(
    folder: Path,
    dataset: Dataset,
    configs: list[str],
    choices: Choices,
    seeds: int,
    channels: int,
    workers: int,
    device: str,
) -> list[RunJob]:
    # A run per core is faster than several cores per run, so threads only take up spare cores.
    threads = max(workers // (len(configs) * len(choices) * seeds), 1)
    return [
        RunJob(
            run_folder(folder, config, label, seed),
            dataset,
            config,
            run_settings(dataset, config, *chosen, seed, channels),
            device,
            threads,
        )
        for label, chosen in choices.items()
        for seed in range(seeds)
        for config in configs
    ]


def _conclude(
    folder: Path,
    dataset: Dataset,
    configs: list[str],
    runs: list[Run],
    source: str | None,
    overwrite: bool,
) -> Comparison:
    # Imported late, so that the workers start without waiting for SciPy.
    from vizbench.analysis.findings import Findings
    from vizbench.analysis.gathering import gather_results
    from vizbench.reporting.comparison_report import ComparisonReport

    results = gather_results(runs, dict.fromkeys(configs, dataset))
    report = ComparisonReport(results, Findings.of(results))
    manifest = ComparisonManifest(
        dataset=dataset.manifest.design,
        dataset_path=relative_path(dataset.path, folder),
        source=source,
        techniques={config: dataset.manifest.techniques[config] for config in configs},
        models={run.manifest.model.label: run.manifest.model for run in runs},
        recipes={run.manifest.model.label: run.manifest.recipe for run in runs},
        seeds=sorted({run.manifest.seed for run in runs}),
        digests={config: dataset.digests[config] for config in (INSTANCES, *configs)},
        versions=dataset.manifest.versions | library_versions("torch", "timm"),
        verdicts=report.findings.verdicts,
        audit=results.audit,
    )
    manifest.write(folder)
    report.write_page(folder / REPORT, overwrite)
    report.write_paper_files(folder / "paper", overwrite)
    return Comparison(folder, manifest)
