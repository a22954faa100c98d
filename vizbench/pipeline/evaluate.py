"""`evaluate`: the metrics of a run's weights, or of anyone's predictions."""

import json
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vizbench.analysis.scores import Scores, groups_of
from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few, unknown
from vizbench.core.labels import Label
from vizbench.core.scoring import Answered
from vizbench.core.task import SPLIT_TENTHS
from vizbench.execution.workers import worker_count
from vizbench.files.answers import answers_for, read_answer_table
from vizbench.generation.locations import datasets_of, open_dataset, open_run
from vizbench.observers.base import seen_pngs
from vizbench.observers.choosing import items_to_ask
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, DatasetManifest
from vizbench.store.run import CONFIG, Run
from vizbench.store.suite import official_task


def evaluate(
    source: PathLike,
    technique: str | None = None,
    *,
    dataset: PathLike | None = None,
    predictions: PathLike | None = None,
    split: str = "test",
    items: int | None = None,
    device: str = "auto",
) -> Scores:
    """Score a run, by default on its own dataset; or score a predictions file against a dataset.

    The result is a dict of metrics, with `intervals`, `rows`, `unreadable` and `cautions`. With
    `items`, only the split's first items are scored, as in `compare`.

    >>> evaluate("runs/matrix")["mae"]
    >>> evaluate("data", "matrix", predictions="answers.csv")["accuracy"]
    """
    if split not in SPLIT_TENTHS:
        raise unknown("split", split, SPLIT_TENTHS)
    if predictions is None:
        if official_task(source) or DatasetManifest.is_in(Path(source)):
            raise VizbenchError(f"{source} is a dataset. Add --predictions FILE, or give a run.")
        return _evaluate_run(open_run(source), technique, dataset, split, items, device)
    if dataset is not None:
        raise VizbenchError("With --predictions, give the dataset first and drop --dataset.")
    data = open_dataset(source, [technique] if technique else [])
    if technique:
        data.config_of(technique)
    data.check(INSTANCES)
    task, items = data.manifest.task, items_to_ask(data.manifest, items, split)
    ids = data.rows(split, ["id"])["id"].tolist()
    table = read_answer_table(predictions)
    said = answers_for(table, split, ids, task.labels, items, question=task.question)
    return _scores(data, split, said)


def _scores(data: Dataset, split: str, said: list[Label | None]) -> Scores:
    rows = {name: column[: len(said)] for name, column in data.rows(split).items()}
    labels = data.manifest.task.labels
    return Scores(labels, Answered.of(labels, rows["label"], said), groups_of(rows))


def _evaluate_run(
    run: Run,
    technique: str | None,
    dataset: PathLike | None,
    split: str,
    items: int | None,
    device: str,
) -> Scores:
    own = run.manifest.technique
    as_stored = (technique or own, dataset, split) == (own, None, "test")
    if run.manifest.architecture or not as_stored:
        run.check_network()
    given = {own: open_dataset(dataset, [technique or own])} if dataset else None
    with nullcontext(given) if given else datasets_of({own: run}) as found:
        data = found[own]
        data.check(INSTANCES)
        limit = items_to_ask(data.manifest, items, split)
        if as_stored and items is None:
            limit = run.manifest.items
        if not run.manifest.architecture:
            if len(stored := run.answers.said) < (limit or data.manifest.sizes[split]):
                raise VizbenchError(
                    f"{run.path} holds only {len(stored):,} answers. Give --items up to that."
                )
            return _scores(data, split, stored[:limit])
        config = data.config_of(technique or own)
        _check_fits(run, data, config)
        data.check(config)
        from vizbench.training.runs import run_predictions

        pngs = seen_pngs(data.pngs(config, split, limit), run.manifest.model.vision)
        said = run_predictions(run, pngs, device, worker_count(None))
        scores = _scores(data, split, said.tolist())
        scores.cautions += _out_of_reach(run, data.rows(split)["label"][:limit])
        return scores


def _out_of_reach(run: Run, labels: NDArray) -> list[str]:
    """A network can give only the answers that it was built with."""
    answers = np.array(json.loads((run.path / CONFIG).read_bytes())["vizbench"]["answers"])
    if run.manifest.dataset.task.labels.is_quantity:
        beyond = (labels < answers.min()) | (labels > answers.max())
        offered = f"{answers.min():g} to {answers.max():g}"
    else:
        beyond, offered = ~np.isin(labels, answers), first_few(answers.tolist())
    which = (
        "any of these items" if beyond.all() else f"{beyond.sum():,} of these {len(labels):,} items"
    )
    caution = f"The network can only answer {offered}, so no right answer was possible for {which}."
    return [caution] if beyond.any() else []


def _check_fits(run: Run, dataset: Dataset, config: str) -> None:
    trained, asked = run.manifest.dataset.task, dataset.manifest.task
    faults = {
        f"answers {trained.name}, not {asked.name}": (trained.name, trained.labels.kind)
        != (asked.name, asked.labels.kind),
        f"takes {trained.canvas} pixels, not {asked.canvas}": trained.canvas != asked.canvas,
        f"takes grey pictures, and {config} is in colour": run.manifest.channels
        < dataset.manifest.channels[config],
    }
    for fault, found in faults.items():
        if found:
            raise VizbenchError(
                f"{run.path} {fault}. Give a dataset like the one it was trained on."
            )
