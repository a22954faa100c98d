"""Training epoch by epoch: validation, the best epoch of each metric, and checkpoints."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vizbench.core.errors import VizbenchError
from vizbench.core.metrics import gain, item_metrics, score
from vizbench.core.streams import keyed_bits, permutation, stream
from vizbench.execution import termination
from vizbench.execution.progress import note
from vizbench.files.writing import replacing
from vizbench.store.dataset_manifest import PRACTICE, TaskInfo
from vizbench.store.digests import short_digest
from vizbench.store.run import Hardware, Recipe
from vizbench.training.feed import Feed, in_batches
from vizbench.training.loop import Learner, predict
from vizbench.training.networks import Network
from vizbench.training.optimizers import WindDown
from vizbench.training.pacing import has_ended, with_practice

FEWEST_CHECKS = 8
"""Runs of few epochs are also checked within them, or they would have no learning curve."""
ITEMS_PER_EXTRA_CHECK = 1000
LATEST_FIRST_CHECK = 8192
"""In examples. On a large dataset, the error could be gone before a later one."""
CALIBRATION_BATCHES = 16

Logits = dict[str, Tensor]


@dataclass
class Record:
    """What training has shown so far, in types that a checkpoint can hold without pickled code."""

    epochs: int = 0
    steps: int = 0
    stopped: bool = False
    checks: list[tuple[int, int, list, Tensor]] = field(default_factory=list)
    """Examples seen, epoch, and the validation predictions and losses."""
    best: dict[str, tuple[float, int]] = field(default_factory=dict)
    """By metric: the best validation score, and its epoch."""
    weights: dict[int, dict[str, Tensor]] = field(default_factory=dict)
    """Of those epochs."""
    validation: Tensor = field(default_factory=Tensor)
    """The logits of the main metric's best epoch."""
    wind_down: WindDown | None = None


@dataclass
class Fitting:
    network: Network
    recipe: Recipe
    seed: int
    task: TaskInfo
    hardware: Hardware
    feeds: dict[str, Feed]
    labels: dict[str, NDArray]
    checkpoint: Path

    def run(self, report_share: Callable[[float], None]) -> tuple[Record, Logits]:
        """Train to the end, from any checkpoint, and leave the best weights loaded.

        Also gives the test split's logits at each metric's best epoch.
        """
        recipe = self.recipe
        ordinal = recipe.objective == "ordinal" and self.task.labels.is_quantity
        learner = Learner(
            self.network,
            recipe,
            self.hardware,
            self.labels["train"],
            ordinal,
            self.labels.get(PRACTICE),
        )
        record = self._resume(learner)
        learner.wind_down = record.wind_down
        while record.epochs < recipe.epochs and not record.stopped:
            with termination.deferred():
                self._epoch(learner, record, report_share)
                state = {
                    "module": learner.module.state_dict(),
                    "optimizer": learner.optimizer.state_dict(),
                    "generator": torch.get_rng_state(),
                    "record": vars(record),
                }
                with replacing(self.checkpoint) as scratch, scratch.open("wb") as file:
                    torch.save(state, file)
        return record, self._tested(learner, record)

    def _resume(self, learner: Learner) -> Record:
        if not self.checkpoint.exists():
            return Record()
        try:
            state = torch.load(self.checkpoint, "cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            note(f"{self.checkpoint} is damaged, so training starts again.")
            return Record()
        learner.module.load_state_dict(state["module"])
        learner.optimizer.load_state_dict(state["optimizer"])
        torch.set_rng_state(state["generator"])
        record = Record(**state["record"])
        note(f"Resuming {self.checkpoint.parent} at {record.steps / learner.total_steps:.0%}.")
        return record

    def _epoch(self, learner: Learner, record: Record, report: Callable[[float], None]) -> None:
        """The rest of the current epoch, or as much of it as comes before a SIGTERM."""
        recipe, feed, epoch = self.recipe, self.feeds["train"], record.epochs + 1
        key = ("epoch", self.seed, epoch)
        order = permutation(keyed_bits(*key), len(self.labels["train"])).astype(np.int64)
        batches = in_batches(self._with_practice(order, record.epochs), recipe.batch_size)
        done = record.steps % len(batches)
        if done == 0:
            torch.manual_seed(int(short_digest(*key), 16))
        stages = min(-(-FEWEST_CHECKS // recipe.epochs), len(batches))
        ends = [len(batches) * (stage + 1) // stages for stage in range(stages)]
        while epoch == 1 and ends[0] * recipe.batch_size > LATEST_FIRST_CHECK:
            ends.insert(0, ends[0] // 2)
        for end in [end for end in ends if end > done]:
            for _ in learner.learn(feed, batches[done:end], record.steps):
                done, record.steps = done + 1, record.steps + 1
                report(record.steps / learner.total_steps)
                if termination.requested.is_set() and done < end:
                    return
            learner.recalibrate(feed, in_batches(order, recipe.batch_size)[:CALIBRATION_BATCHES])
            self._check(learner, record, sum(len(rows) for rows in batches[:end]))
            if recipe.schedule == "settling" and not record.stopped:
                self._settle(learner, record, len(batches))
            if record.stopped:
                return

    def _with_practice(self, order: NDArray, epochs_done: int) -> NDArray:
        if PRACTICE not in self.labels or not (share := self.recipe.practice_share):
            return order
        progress = (epochs_done + np.arange(len(order)) / len(order)) / (share * self.recipe.epochs)
        rng = stream(PRACTICE, self.seed, epochs_done)
        return with_practice(order, progress, len(self.labels[PRACTICE]), rng)

    def _settle(self, learner: Learner, record: Record, steps_per_epoch: int) -> None:
        """Once learning has ended, slow down to the end of an epoch, at least half of one away."""
        losses = [float(check[3][:ITEMS_PER_EXTRA_CHECK].mean()) for check in record.checks]
        if record.wind_down:
            record.stopped = record.steps == record.wind_down[1]
        elif has_ended(losses, record.steps / learner.total_steps):
            last_epoch = -(-(record.steps + max(steps_per_epoch // 2, 1)) // steps_per_epoch)
            if last_epoch < self.recipe.epochs:
                record.wind_down = learner.wind_down = (record.steps, last_epoch * steps_per_epoch)

    def _check(self, learner: Learner, record: Record, seen_in_epoch: int) -> None:
        answers, per_epoch, epoch = (
            self.network.answers,
            len(self.labels["train"]),
            record.epochs + 1,
        )
        limit = None if seen_in_epoch == per_epoch else ITEMS_PER_EXTRA_CHECK
        logits = predict(learner.module, self.feeds["validation"], limit)
        if not logits.isfinite().all():
            self._diverged(record)
            return
        losses = torch.from_numpy(answers.losses(logits, self.labels["validation"][:limit]))
        seen = record.epochs * per_epoch + seen_in_epoch
        record.checks.append((seen, epoch, answers.predictions(logits).tolist(), losses))
        if limit is None:
            record.epochs, patience = epoch, self.recipe.patience
            self._keep_best(learner, record, logits)
            waited = epoch - record.best[self.task.metric][1]
            record.stopped = patience is not None and waited >= patience

    def _diverged(self, record: Record) -> None:
        where = f"Training {self.checkpoint.parent} diverged (NaN) in epoch {record.epochs + 1}"
        if not record.best:
            raise VizbenchError(f"{where}. Try another recipe or model.")
        note(f"{where}; it keeps the best epoch before that.")
        record.stopped = True

    def _keep_best(self, learner: Learner, record: Record, validation: Tensor) -> None:
        answers = self.network.answers
        predictions = answers.predictions(validation)
        scores = {
            metric: gain(metric, score(metric, self.labels["validation"], predictions))
            for metric in item_metrics(self.task.labels.kind)
        }
        for metric, value in scores.items():
            if metric not in record.best or value > record.best[metric][0]:
                record.best[metric] = (value, record.epochs)
        if record.best[self.task.metric][1] == record.epochs:
            record.validation = validation
        state = learner.module.state_dict()
        record.weights[record.epochs] = {k: v.to("cpu", copy=True) for k, v in state.items()}
        record.weights = {epoch: record.weights[epoch] for _, epoch in record.best.values()}

    def _tested(self, learner: Learner, record: Record) -> Logits:
        """The main metric's epoch comes last, so that its weights stay loaded."""
        main, by_epoch = record.best[self.task.metric][1], {}
        for epoch in sorted(record.weights, key=main.__eq__):
            learner.module.load_state_dict(record.weights[epoch])
            by_epoch[epoch] = predict(learner.module, self.feeds["test"])
        return {metric: by_epoch[epoch] for metric, (_, epoch) in record.best.items()}
