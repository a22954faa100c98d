"""Bringing a dataset folder up to what was asked for, and reusing all that is there.

New shards wait in a hidden folder that is named after all they depend on. A repeated command finds
them again, and nothing that the folder held is touched until its replacement is whole.
"""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from vizbench.core.errors import VizbenchError
from vizbench.core.technique import Technique
from vizbench.execution.progress import progress
from vizbench.execution.workers import ROWS_WORTH_WORKERS, kept_workers, run_jobs
from vizbench.generation.audit import audit_dataset
from vizbench.generation.drawing import Painter, check_image_folder, try_out
from vizbench.generation.sampling import FIRST_ROWS, Source
from vizbench.generation.shard_jobs import ShardJob, Written
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_card import remove_dataset_card, write_dataset_card
from vizbench.store.dataset_manifest import INSTANCES, DatasetManifest, Design, Shard
from vizbench.store.digests import config_digest, short_digest
from vizbench.store.folders import check_unedited
from vizbench.store.manifests import differences, library_versions
from vizbench.store.shards import plan_shards, read_shard

STAGING = ".partial"
FEWEST_ROWS_SHARED = 100
"""Among workers, for a technique from elsewhere, which may be very slow."""


def build_dataset(
    folder: Path,
    source: Source | None,
    techniques: Sequence[Technique],
    workers: int,
    overwrite: bool,
) -> Dataset:
    """Without a `source`, the folder's own instances are drawn with further techniques."""
    functions = [t for t in techniques if not isinstance(t.source, Path)]
    # Trying them first means that a faulty technique leaves no folder behind.
    painters = [
        try_out(t, source.first_rows, source.design, source.build) for t in functions if source
    ]
    with DatasetManifest.holding(folder), ExitStack() as stack:
        builder = _Builder(folder, source, workers, overwrite, stack)
        later = [t for t in techniques if source is None or t not in functions]
        if later and source:
            builder.add([])  # pictures from a folder are checked against the instances' ids
        painters += [builder.try_out(technique) for technique in later]
        order = [technique.config for technique in techniques]
        builder.add(sorted(painters, key=lambda painter: order.index(painter.technique.config)))
        return builder.finish()


class _Builder:
    def __init__(
        self, folder: Path, source: Source | None, workers: int, overwrite: bool, stack: ExitStack
    ) -> None:
        self.stack, self.running = stack, 1
        self.folder, self.source, self.workers, self.overwrite = folder, source, workers, overwrite
        self.old = Dataset.open(folder) if source is None or DatasetManifest.is_in(folder) else None
        self.kept = self.old
        if source is None and self.old:
            self.old.check(INSTANCES)
            self.design: Design = self.old.manifest.design
        elif source:
            self.design = source.design
        if self.old and self._conflict(differences(self.old.manifest, self.design), "a dataset"):
            self.kept = None
        self.shards = (
            self.kept.manifest.shards[INSTANCES] if self.kept else plan_shards(self.design)
        )
        self.folders = {INSTANCES: folder / INSTANCES}
        self.painters: dict[str, Painter] = {}
        self.written: dict[str, list[Written]] = {}

    def _conflict(self, found: list[str], what: str) -> bool:
        if found and not self.overwrite:
            raise VizbenchError(
                f"{self.folder} holds {what} made differently ({found[0]}). Use another --out, "
                "or --overwrite to replace it."
            )
        return bool(found)

    def _is_whole(self, config: str) -> bool:
        kept = self.kept
        return bool(kept and config in kept.digests and not kept.changed_files(config))

    def _is_current(self, painter: Painter) -> bool:
        config = painter.technique.config
        drawn = self.kept.manifest.techniques if self.kept else {}
        if twins := [name for name in drawn if name.lower() == config.lower() and name != config]:
            raise VizbenchError(f"{config} and {twins[0]} differ only in case. Rename one.")
        changes = differences(drawn[config], painter.record) if config in drawn else []
        return not self._conflict(changes, f"pictures named {config}") and self._is_whole(config)

    def _stage(self, config: str, *depends_on: object) -> None:
        name = f"{config}-{short_digest(self.design, *depends_on)}"
        self.folders[config] = self.folder / STAGING / name

    def try_out(self, technique: Technique) -> Painter:
        paths = [self.folders[INSTANCES] / shard.name for shard in self.shards]
        if isinstance(technique.source, Path):
            ids = [row for path in paths for row in read_shard(path, ["id"])["id"].to_pylist()]
            check_image_folder(technique.source, ids, self.design.task.pixels)
        build = self.source.build if self.source else None
        return try_out(technique, read_shard(paths[0])[:FIRST_ROWS], self.design, build)

    def add(self, painters: Sequence[Painter]) -> None:
        painters = [painter for painter in painters if not self._is_current(painter)]
        sampler = None
        if self.source and INSTANCES not in self.written and not self._is_whole(INSTANCES):
            sampler = self.source.sampler
            self._stage(INSTANCES)
        for painter in painters:
            self.painters[painter.technique.config] = painter
            self._stage(painter.technique.config, painter.record)
        if not (sampler or painters):
            return
        check_unedited(self.folder, self.overwrite)
        jobs = [
            ShardJob(self.design, shard, self._start(shard), dict(self.folders), sampler, painters)
            for shard in self.shards
        ]
        built_in = all(p.record.origin == "built-in" for p in painters)
        quick = self.design.size <= (ROWS_WORTH_WORKERS if built_in else FEWEST_ROWS_SHARED)
        if not quick and self.running == 1 < self.workers:  # they stay on for the audit
            self.running = min(self.workers, len(jobs))
            self.stack.enter_context(kept_workers(self.running))
        what = ", ".join(p.technique.config for p in painters) or INSTANCES
        with progress(f"Generating {self.design.size:,} × {what}", self.design.size) as update:
            results = run_jobs(
                jobs,
                self.running,
                lambda done: update(sum(self.shards[index].rows for index in done)),
                in_process=self.running == 1,
            )
        self.written |= {config: [result[config] for result in results] for config in results[0]}

    def _start(self, shard: Shard) -> int:
        return sum(
            s.rows for s in self.shards if s.split == shard.split and s.number < shard.number
        )

    def finish(self) -> Dataset:
        if self.kept and not self.written and (self.folder / "README.md").exists():
            return self.kept
        manifest = self._manifest()
        remove_dataset_card(self.folder, self.overwrite)
        if self.old:
            self.old.remove([c for c in self.old.digests if not self.kept or c in self.written])
        for config in self.written:
            (self.folder / config).mkdir(exist_ok=True)
            for shard in self.shards:
                (self.folders[config] / shard.name).replace(self.folder / config / shard.name)
        manifest.write(self.folder)
        shutil.rmtree(self.folder / STAGING, ignore_errors=True)
        dataset = Dataset(self.folder, manifest)
        manifest.audit = audit_dataset(dataset, workers=self.running)
        manifest.write(self.folder)
        write_dataset_card(dataset, self.overwrite)
        return dataset

    def _manifest(self) -> DatasetManifest:
        versions = library_versions("numpy", "numba", "pillow", "pyarrow", "scipy", "igraph")
        base = dict(self.kept.manifest if self.kept else self.design)
        manifest = DatasetManifest.model_validate(base | {"versions": versions}).model_copy(
            deep=True
        )
        for config, parts in self.written.items():
            manifest.audit = None
            manifest.shards[config] = [part.shard for part in parts]
            manifest.digests[config] = config_digest((p.shard.split, p.row_digests) for p in parts)
            if config != INSTANCES:
                manifest.techniques[config] = self.painters[config].record
                manifest.channels[config] = max(part.channels for part in parts)
        return manifest
