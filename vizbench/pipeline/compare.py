"""`compare`: draw a task with each technique, let the observers answer, and rank the techniques."""

from collections.abc import Sequence
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.resolve import TaskLike, TechniquesLike
from vizbench.core.technique import Technique
from vizbench.execution.cluster import on_cluster
from vizbench.execution.progress import note
from vizbench.execution.workers import kept_workers, worker_count
from vizbench.generation.building import build_dataset
from vizbench.generation.data_source import DataLike
from vizbench.generation.extending import names_a_dataset, with_techniques
from vizbench.generation.locations import is_installed, open_dataset
from vizbench.generation.planning import plan_dataset
from vizbench.generation.sampling import Source
from vizbench.generation.sizes import SizeLike
from vizbench.generation.sweeps import SweepLike, swept
from vizbench.observers.base import Observer, RunJob
from vizbench.observers.choosing import (
    Asked,
    ObserverLike,
    choose_observers,
    input_channels,
    items_to_ask,
)
from vizbench.observers.run_jobs import make_runs
from vizbench.store.comparison import (
    PAPER,
    REPORT,
    Comparison,
    ComparisonManifest,
    relative_path,
    run_folder,
)
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES
from vizbench.store.folders import check_unedited
from vizbench.store.hub import HubName
from vizbench.store.run import Run
from vizbench.store.sealed_files import check_replaceable
from vizbench.store.suite import official_task
from vizbench.store.suite_rules import submission_notice
from vizbench.store.verdicts import Setting

PRACTICE_FOR_STUDIES = 30
"""Validation instances where no observer needs any. A study's practice trials come from there."""


def compare(
    source: TaskLike | PathLike,
    techniques: TechniquesLike | None = None,
    *,
    out: PathLike,
    models: ObserverLike | Sequence[ObserverLike] = (),
    baseline: str | None = None,
    sweep: SweepLike = (),
    vision: str = "normal",
    recipe: str = "quick",
    epochs: int | None = None,
    seeds: int | None = None,
    items: int | None = None,
    edition: str | None = None,
    size: SizeLike | None = None,
    seed: int | None = None,
    graphs: Sequence[PathLike] = (),
    data: DataLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Comparison:
    """Find out which technique makes a task easier.

    Calling this again resumes, and makes only the runs that a new technique, model or seed adds.

    Parameters
    ----------
    source
        A task, or a dataset.
    techniques
        Specs or `draw` functions, or a dict that names them. By default the task's.
    out
        The folder for the dataset, the runs and the report.
    models
        The observers: names, specs, functions or tables of answers. The first gives the ranking.
    baseline
        A technique to test each of the others against, in place of all pairs.
    sweep
        Options to vary in the techniques that have them, as "width=1,2,3" or {"width": [1, 2, 3]}.
    vision
        Whose eyes the observers get the pictures with, such as "deuteranopia".
    recipe, epochs
        How networks are trained.
    seeds
        The replicates of each observer on each technique. By default the observer's own number.
    items
        How many test items to ask. They are the first ones, whose labels are balanced.
    edition, size, seed, graphs, data
        How to generate the dataset, as in `generate`.
    workers, scheduler, device
        Where to work: a number of processes or a Dask address, and a torch device.
    overwrite
        Replace results that were made with other settings.

    >>> compare("ratio", models="glance", out="out/ratio").ranking
    """
    folder, workers = Path(out), 1 if scheduler else worker_count(workers)
    given, planned, official = None, None, official_task(source)

    def plan(size: SizeLike) -> tuple[Source, list[Technique]]:
        return plan_dataset(source, techniques, edition, size, seed, graphs, data)  # type: ignore[arg-type]

    if names_a_dataset(source):
        if (edition, size, seed) != (None, None, None) or graphs or data is not None:
            raise VizbenchError(
                f"{source} is a dataset, so drop --edition, --size, --seed, --graph and --data."
            )
        given = open_dataset(source)  # type: ignore[arg-type]
        design = given.manifest.design
        usual: TechniquesLike = {c: d.spec for c, d in given.manifest.techniques.items()}
    else:
        planned, to_draw = plan(size)
        design = planned.design
        usual = planned.sampler.task.techniques or [one.info.spec for one in to_draw]
    asked = Asked(recipe, epochs, seeds, vision=vision)
    observers = choose_observers(models, design, asked, official)
    settings: list[Setting] = []
    if sweep:
        if (
            given
            and not techniques
            and not all(map(is_installed, given.manifest.techniques.values()))
        ):
            raise VizbenchError("A sweep draws anew, so name the techniques' files with -t.")
        techniques, settings = swept(techniques or usual, sweep)
    if planned:
        enough = None if size or official else _enough(observers, items)
        if enough or sweep:
            planned, to_draw = plan(enough or size)
            design = planned.design
        _check_baseline(baseline, [technique.config for technique in to_draw])
    items = items_to_ask(design, items)
    for observer in observers.values():
        observer.prepare(design.task, "auto" if scheduler else device)
    with on_cluster(scheduler, out), ComparisonManifest.holding(folder):
        check_replaceable(folder / REPORT, "report", overwrite)
        check_unedited(folder / PAPER, overwrite)
        if given:
            dataset, configs = with_techniques(
                given, techniques, folder / "dataset", workers, overwrite
            )
            _check_baseline(baseline, configs)
        else:
            with kept_workers(workers):  # even a small dataset has many pictures here
                dataset = build_dataset(folder / "dataset", planned, to_draw, workers, overwrite)
            configs = [technique.config for technique in to_draw]
        channels = input_channels(dataset, configs, official)
        # A run per core is faster than several cores per run, so threads only take up spare cores.
        sittings = sum(1 if o.SEEDS_SHARE_WORK else o.seeds for o in observers.values())
        threads = max(workers // (len(configs) * sittings), 1)
        jobs = [
            RunJob(
                run_folder(folder, config, label, replicate),
                dataset,
                config,
                observer,
                observer.settings(dataset, config, replicate, channels, items),
                device,
                workers if observer.uses_threads else threads,
                overwrite,
            )
            for label, observer in observers.items()
            for replicate in range(observer.seeds)
            for config in configs
        ]
        note("\n".join(submission_notice(dataset, [(job.config, job.settings) for job in jobs])))
        if overwrite:  # its verdicts may be about to stop being true
            (folder / ComparisonManifest.FILE).unlink(missing_ok=True)
        runs = make_runs(jobs, workers, root=folder / "runs")
        is_official = official and official.instances_digest == dataset.digests[INSTANCES]
        origin = source if is_official else given and HubName.of_snapshot(given)
        named = str(origin) if origin else None
        return _conclude(folder, dataset, runs, baseline, settings, named, workers, overwrite)


def _check_baseline(baseline: str | None, configs: Sequence[str]) -> None:
    if baseline is not None and baseline not in configs:
        raise unknown("baseline", baseline, configs)


def _enough(observers: dict[str, Observer], items: int | None) -> str | None:
    """The splits' sizes, if no observer needs a whole dataset."""
    needs = [observer.needs for observer in observers.values() if observer.needs]
    if len(needs) < len(observers):
        return None
    practice, test = map(max, zip(*needs, strict=True))
    return f"{max(practice, PRACTICE_FOR_STUDIES)}/{PRACTICE_FOR_STUDIES}/{max(items or test, 1)}"


def _conclude(
    folder: Path,
    dataset: Dataset,
    runs: list[Run],
    baseline: str | None,
    sweep: list[Setting],
    source: str | None,
    workers: int,
    overwrite: bool,
) -> Comparison:
    """The ranking is stored before anything is drawn for the report."""
    # Imported late, so that the workers start without waiting for SciPy.
    from vizbench.analysis.findings import Findings
    from vizbench.analysis.gathering import gather_results
    from vizbench.analysis.verdicts import conclude
    from vizbench.reporting.comparison_report import write_report

    results = gather_results(runs, {run.manifest.technique: dataset for run in runs})
    conclusion = conclude(results, baseline, sweep)
    firsts = {model: group[0].manifest for (model, _), group in results.groups.items()}
    versions = dict(dataset.manifest.versions)
    for run in firsts.values():
        versions |= run.versions
    manifest = ComparisonManifest(
        dataset=dataset.manifest.design,
        dataset_path=relative_path(dataset.path, folder),
        source=source,
        techniques={name: dataset.manifest.techniques[name] for name in results.techniques},
        models={model: run.model for model, run in firsts.items()},
        recipes={model: run.recipe for model, run in firsts.items() if run.recipe},
        seeds={m: [run.manifest.seed for run in group] for (m, _), group in results.groups.items()},
        digests={name: dataset.digests[name] for name in (INSTANCES, *results.techniques)},
        versions=versions,
        rankings=dict(conclusion.rankings),
        verdicts=list(conclusion.verdicts),
        baseline=baseline,
        sweep=list(conclusion.sweep),
        audit=results.audit,
    )
    manifest.write(folder)
    findings = Findings.of(results, conclusion)
    write_report(results, findings, folder / REPORT, folder / PAPER, overwrite, workers)
    return Comparison(folder, manifest)
