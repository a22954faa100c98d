"""What the verbs know of an observer, and of a run that it has yet to make."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError
from vizbench.core.plugins import file_digest
from vizbench.observers.vision import as_seen
from vizbench.store import png
from vizbench.store.comparison import relative_path
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, TaskInfo
from vizbench.store.manifests import differences
from vizbench.store.run import ModelChoice, Recipe, Run, RunManifest, RunSettings

ReportShare = Callable[[float], None]


@dataclass(frozen=True, kw_only=True)
class Observer(ABC):
    """An observer with its options."""

    SEEDS_SHARE_WORK: ClassVar[bool]
    """Whether all seeds of a technique are made in one call, or each in its own."""
    TECHNIQUES_SHARE_WORK: ClassVar[bool] = False
    """Whether that call makes those of all techniques."""

    choice: ModelChoice
    version: str
    varies: str
    seeds: int
    description: str = ""
    uses_threads: bool = False
    """Whether it spreads over the cores by itself, which spares each a copy of its model."""
    is_reusable: bool = True
    """Whether `version` stands for all that its answers depend on."""
    recipe: Recipe | None = None
    needs: tuple[int, int] | None = None
    """How many practice and test pictures are enough, if not a whole dataset."""

    @abstractmethod
    def prepare(self, task: TaskInfo, device: str) -> None:
        """Fetch what is needed, and raise now what would otherwise be raised after much work."""

    @abstractmethod
    def observe(self, jobs: Sequence["RunJob"], report_share: ReportShare) -> None:
        """Write these runs, whose folders the caller holds."""

    def settings(
        self, dataset: Dataset, config: str, seed: int, channels: int, items: int | None = None
    ) -> RunSettings:
        return RunSettings(
            instances_digest=dataset.digests[INSTANCES],
            images_digest=dataset.digests[config],
            metric=dataset.manifest.task.metric,
            model=self.choice,
            model_version=self.version,
            recipe=self.recipe,
            seed=seed,
            channels=channels if self.recipe else 3,
            items=items,
        )


@dataclass(frozen=True)
class RunJob:
    folder: Path
    dataset: Dataset
    config: str
    observer: Observer
    settings: RunSettings
    device: str
    threads: int
    overwrite: bool = False

    @property
    def stored(self) -> Run | None:
        return Run.open(self.folder) if RunManifest.is_in(self.folder) else None

    def is_done(self) -> bool:
        if not (run := self.stored):
            return False
        changes = differences(run.manifest, self.settings)
        if run.manifest.technique != self.config:
            changes.insert(0, f"technique {run.manifest.technique} there, {self.config} asked for")
        if changes and not self.overwrite:
            raise VizbenchError(
                f"{self.folder} holds a run made differently ({changes[0]}). Use another --out, or "
                "--overwrite to replace it."
            )
        return self.observer.is_reusable and not changes and not run.changed_files()

    def with_micro_batch(self, size: int) -> "RunJob":
        assert self.settings.recipe
        recipe = self.settings.recipe.model_copy(update={"micro_batch": size})
        return replace(self, settings=self.settings.model_copy(update={"recipe": recipe}))

    def rows(self, split: str) -> dict[str, NDArray]:
        limit = self.settings.items if split == "test" else None
        return {name: column[:limit] for name, column in self.dataset.rows(split).items()}

    def pngs(self, split: str, limit: int | None = None) -> list[bytes]:
        """The pictures as the observer's eyes get them."""
        limit = self.settings.items if split == "test" else limit
        return seen_pngs(self.dataset.pngs(self.config, split, limit), self.settings.model.vision)

    def manifest(self, files: Sequence[str], **details: Any) -> RunManifest:
        """Of the finished run, once its `files` are written."""
        return RunManifest(
            **dict(self.settings),
            **details,
            technique=self.config,
            drawing=self.dataset.manifest.techniques[self.config],
            dataset=self.dataset.manifest.design,
            dataset_path=relative_path(self.dataset.path, self.folder),
            varies=self.observer.varies,
            description=self.observer.description,
            digests={name: file_digest(self.folder / name) for name in files},
        )


def seen_pngs(pngs: list[bytes], vision: str) -> list[bytes]:
    if vision == "normal":
        return pngs
    return [png.encode(as_seen(png.decode(picture), vision)) for picture in pngs]
