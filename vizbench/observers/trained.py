"""Observers that are networks, which vizbench trains on each technique."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vizbench.core.registry import at_home
from vizbench.observers.base import Observer, ReportShare, RunJob
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import TaskInfo
from vizbench.store.folders import write_files
from vizbench.store.run import RUN_FILES, RunSettings, model_card
from vizbench.training.architecture import Architecture


@dataclass(frozen=True, kw_only=True)
class TrainedObserver(Observer):
    SEEDS_SHARE_WORK = False

    architecture: Architecture
    home: Any = None

    def prepare(self, task: TaskInfo, device: str) -> None:
        # Importing torch costs seconds, so a built-in network as it comes is taken on trust.
        as_it_comes = not (self.architecture.is_from_timm or self.choice.options)
        if self.choice.origin == "built-in" and as_it_comes and device == "auto":
            return
        from vizbench.training.runs import try_network

        assert self.recipe
        with at_home(self.home):
            try_network(self.architecture, self.choice, self.recipe, task, device)

    def settings(
        self, dataset: Dataset, config: str, seed: int, channels: int, items: int | None = None
    ) -> RunSettings:
        settings = super().settings(dataset, config, seed, channels, items)
        if self.recipe and self.recipe.practice_share:
            settings.practice_digest = dataset.practice_digest(config)
        return settings

    def observe(self, jobs: Sequence[RunJob], report_share: ReportShare) -> None:
        from vizbench.training.runs import Training

        (job,) = jobs
        design = job.dataset.manifest
        splits = design.stored_splits if job.settings.practice_digest else design.sizes
        rows = {split: job.rows(split) for split in splits}
        training = Training(
            job.folder, self.architecture, job.settings, design.task, rows, job.pngs
        )
        with at_home(self.home):
            details = training.run(job.device, job.threads, report_share)
        manifest = job.manifest(RUN_FILES, **details)
        card = {"README.md": model_card(manifest)} if manifest.architecture else {}
        write_files(job.folder, manifest.KIND, card, job.overwrite)
        manifest.write(job.folder)
        for finished in job.folder.glob(".checkpoint-*.pt"):
            finished.unlink()
