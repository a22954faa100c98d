"""Drawing a task's pictures and asking an observer, as `compare` does before its report."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from vizbench.analysis.gathering import gather_results
from vizbench.analysis.results import Results
from vizbench.core.resolve import TaskLike, TechniqueLike
from vizbench.generation.building import build_dataset
from vizbench.generation.planning import plan_dataset
from vizbench.generation.sizes import SizeLike
from vizbench.observers.base import Observer, RunJob
from vizbench.observers.choosing import (
    Asked,
    ObserverLike,
    choose_observers,
    input_channels,
    items_to_ask,
)
from vizbench.observers.glance import PRACTICE
from vizbench.observers.run_jobs import make_runs
from vizbench.store.comparison import run_folder
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import Design


@dataclass(frozen=True)
class Examiner:
    """One observer, and how it is asked."""

    model: ObserverLike
    asked: Asked
    items: int | None
    size: SizeLike
    workers: int
    device: str
    overwrite: bool

    def observe(
        self, folder: Path, task: TaskLike | Dataset, techniques: Mapping[str, TechniqueLike]
    ) -> Results:
        """Each size of dataset has its own folder, so no observer's score depends on another's."""
        if isinstance(task, Dataset):
            dataset = task
        else:
            source, to_draw = plan_dataset(task, techniques, size=self.size)
            if enough := self._enough(self._observer(source.design)[1]):
                source, to_draw = plan_dataset(task, techniques, size=enough)
            folder /= "-".join(map(str, source.design.sizes.values()))
            dataset = build_dataset(
                folder / "dataset", source, to_draw, self.workers, self.overwrite
            )
        label, observer = self._observer(dataset.manifest.design)
        configs, items = list(techniques), items_to_ask(dataset.manifest.design, self.items)
        channels = input_channels(dataset, configs, None)
        jobs = [
            RunJob(
                run_folder(folder, config, label, seed),
                dataset,
                config,
                observer,
                observer.settings(dataset, config, seed, channels, items),
                self.device,
                self.workers if observer.uses_threads else 1,
                self.overwrite,
            )
            for seed in range(observer.seeds)
            for config in configs
        ]
        runs = make_runs(jobs, self.workers, root=folder / "runs")
        return gather_results(runs, dict.fromkeys(configs, dataset))

    def _observer(self, design: Design) -> tuple[str, Observer]:
        ((label, observer),) = choose_observers(self.model, design, self.asked, None).items()
        observer.prepare(design.task, self.device)
        return label, observer

    def _enough(self, observer: Observer) -> str | None:
        """The baselines need practice pictures even where the observer does not."""
        if self.size is not None or not observer.needs:
            return None
        practice, test = observer.needs
        return f"{max(practice, PRACTICE)}/1/{self.items or max(test, 1)}"
