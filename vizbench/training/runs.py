"""From pictures to a run's files, and from a run back to predictions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from vizbench.core.errors import OutOfMemory
from vizbench.core.scoring import Answered
from vizbench.store.dataset_manifest import PRACTICE, TaskInfo
from vizbench.store.digests import short_digest
from vizbench.store.manifests import library_versions
from vizbench.store.run import (
    BEST_EPOCHS,
    CONFIG,
    HISTORY,
    PREDICTIONS,
    WEIGHTS,
    Hardware,
    ModelChoice,
    Recipe,
    Run,
    RunManifest,
    RunSettings,
)
from vizbench.store.shards import write_shard
from vizbench.training.answers import Answers
from vizbench.training.architecture import Architecture
from vizbench.training.devices import choose_hardware, free_device, tuned_process
from vizbench.training.feed import Feed, training_feed
from vizbench.training.fitting import Fitting, Logits, Record
from vizbench.training.loop import predict, to_device
from vizbench.training.networks import Network, build_network

Rows = dict[str, dict[str, NDArray]]


@dataclass(frozen=True)
class Training:
    """One network's training, from the pictures to the files of its run."""

    folder: Path
    kind: Architecture
    settings: RunSettings
    task: TaskInfo
    rows: Rows
    pngs: Callable[[str], list[bytes]]
    """A split's pictures."""

    def run(
        self, device: str, threads: int, report_share: Callable[[float], None]
    ) -> dict[str, Any]:
        """Write the run's files, and give what its manifest says of them."""
        with free_device(device) as free:
            hardware = choose_hardware(free, threads)
            with tuned_process(hardware), suppress(torch.OutOfMemoryError):
                return self._fit(hardware, report_share)
        raise OutOfMemory(self.settings.model.spec)  # out here, no traceback keeps tensors alive

    def _fit(self, hardware: Hardware, report_share: Callable[[float], None]) -> dict[str, Any]:
        folder, settings, task, recipe = self.folder, self.settings, self.task, self.settings.recipe
        assert recipe
        labels = {split: columns["label"] for split, columns in self.rows.items()}
        answers = Answers.for_task(task, recipe, labels["train"])
        checkpoint = folder / f".checkpoint-{short_digest(settings)}.pt"
        torch.manual_seed(settings.seed)
        network = build_network(self.kind, settings.model, recipe, task, settings.channels, answers)
        answers, target = network.answers, torch.device(hardware.device)
        pngs = {split: self.pngs(split) for split in labels}
        pngs["train"] += pngs.pop(PRACTICE, [])
        feeds = {
            split: training_feed(pngs.pop(split), network, target, held_out=split != "train")
            for split in list(pngs)
        }
        fitting = Fitting(network, recipe, settings.seed, task, hardware, feeds, labels, checkpoint)
        record, tested = fitting.run(report_share)
        # Without these two nothing loads the folder, so a kill from here on leaves no mixture.
        for name in (RunManifest.FILE, CONFIG):
            (folder / name).unlink(missing_ok=True)
        logits = {"validation": record.validation, "test": tested[task.metric]}
        _write_tables(folder, record, logits, tested, self.rows, answers)
        network.save(folder)
        (folder / WEIGHTS).chmod((folder / CONFIG).stat().st_mode)  # safetensors makes it private
        said = answers.predictions(tested[task.metric]).tolist()
        return {
            "architecture": network.architecture,
            "needs_vizbench": (network.architecture or "").startswith("vizbench_"),
            "hardware": hardware,
            "versions": library_versions("torch", "timm"),
            "epochs_run": record.epochs,
            "best_epochs": {metric: epoch for metric, (_, epoch) in record.best.items()},
            "metrics": Answered.of(task.labels, labels["test"], said).scores(task.labels.metrics),
        }


def _write_tables(
    folder: Path, record: Record, held_out: Logits, tested: Logits, rows: Rows, answers: Answers
) -> None:
    def table(of_split: str, **columns: Any) -> pa.Table:
        ids = rows[of_split]["id"][: len(columns["prediction"])]
        return pa.table({"id": ids} | {n: np.full(len(ids), value) for n, value in columns.items()})

    tables = {
        PREDICTIONS: [
            table(
                split,
                split=split,
                label=rows[split]["label"],
                prediction=answers.predictions(logits),
                loss=answers.losses(logits, rows[split]["label"]),
            )
            for split, logits in held_out.items()
        ],
        HISTORY: [
            table("validation", examples=seen, epoch=epoch, prediction=said, loss=loss.numpy())
            for seen, epoch, said, loss in record.checks
        ],
        BEST_EPOCHS: [
            table(
                "test", metric=metric, epoch=epoch, prediction=answers.predictions(tested[metric])
            )
            for metric, (_, epoch) in record.best.items()
        ],
    }
    for name, parts in tables.items():
        write_shard(folder / name, pa.concat_tables(parts))


def run_predictions(run: Run, pngs: list[bytes], device: str, threads: int) -> NDArray:
    hardware = choose_hardware(device, threads)
    with tuned_process(hardware):
        network, target = Network.load(run.path), torch.device(hardware.device)
        logits = predict(to_device(network, target), Feed(pngs, network, target))
    return network.answers.predictions(logits)


def try_network(
    kind: Architecture, choice: ModelChoice, recipe: Recipe, task: TaskInfo, device: str
) -> None:
    """Raise what building this network, or using this device, would raise later."""
    choose_hardware(device, 1)
    with tuned_process(choose_hardware("cpu", 1)):
        answers = Answers.for_task(task, recipe, np.array(task.labels.values))
        build_network(kind, choice, recipe, task, 1, answers)
