"""`evaluate`: the metrics of a run's weights, or of anyone's predictions."""

from contextlib import nullcontext
from pathlib import Path

from vizbench.analysis.predictions import read_predictions
from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.metrics import all_scores
from vizbench.core.task import SPLIT_TENTHS
from vizbench.execution.workers import worker_count
from vizbench.generation.locations import datasets_of, open_dataset, open_run
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, DatasetManifest
from vizbench.store.run import CONFIG, WEIGHTS, Run
from vizbench.store.suite import official_task


def evaluate(
    source: PathLike,
    technique: str | None = None,
    *,
    dataset: PathLike | None = None,
    predictions: PathLike | None = None,
    split: str = "test",
    device: str = "auto",
) -> dict[str, float]:
    """Score a run, by default on its own dataset; or score a predictions file against a dataset.

    >>> evaluate("runs/matrix")["mae"]
    >>> evaluate("data", "matrix", predictions="answers.csv")["accuracy"]
    """
    if split not in SPLIT_TENTHS:
        raise unknown("split", split, SPLIT_TENTHS)
    if predictions is None:
        if official_task(source) or DatasetManifest.is_in(Path(source)):
            raise VizbenchError(f"{source} is a dataset. Add --predictions FILE, or give a run.")
        return _evaluate_run(open_run(source), technique, dataset, split, device)
    if dataset is not None:
        raise VizbenchError("With --predictions, give the dataset first and drop --dataset.")
    data = open_dataset(source, [technique] if technique else [])
    if technique:
        data.config_of(technique)
    data.check(INSTANCES)
    said = read_predictions(predictions, data, split)
    return all_scores(data.manifest.task.labels, data.rows(split)["label"], said)


def _evaluate_run(
    run: Run, technique: str | None, dataset: PathLike | None, split: str, device: str
) -> dict[str, float]:
    run.check(WEIGHTS, CONFIG)
    own = run.manifest.technique
    given = {own: open_dataset(dataset, [technique or own])} if dataset else None
    with nullcontext(given) if given else datasets_of({own: run}) as found:
        data = found[own]
        config = data.config_of(technique or own)
        _check_fits(run, data, config)
        data.check(INSTANCES)
        data.check(config)
        from vizbench.training.runs import run_predictions

        said = run_predictions(run, data.pngs(config, split), device, worker_count(None))
        return all_scores(data.manifest.task.labels, data.rows(split)["label"], said)


def _check_fits(run: Run, dataset: Dataset, config: str) -> None:
    trained, asked = run.manifest.dataset.task, dataset.manifest.task
    faults = {
        f"answers {trained.name}, not {asked.name}": (trained.name, trained.labels.kind)
        != (asked.name, asked.labels.kind),
        f"takes {trained.pixels}-pixel pictures, not {asked.pixels}": trained.pixels
        != asked.pixels,
        f"takes grey pictures, and {config} is in colour": run.manifest.channels
        < dataset.manifest.channels[config],
    }
    for fault, found in faults.items():
        if found:
            raise VizbenchError(
                f"{run.path} {fault}. Give a dataset like the one it was trained on."
            )
