"""Bringing a dataset folder up to what was asked for, and reusing all that is there.

What users' own code made is made again, since nobody can know all that it depends on, and the
stored files stay if they come out equal.

New shards wait in a hidden folder that is named after all they are known to depend on. A repeated
command finds them again, and nothing that the folder held is touched until its successor is whole.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from vizbench.core.errors import VizbenchError
from vizbench.core.plugins import Plugin
from vizbench.core.technique import Technique
from vizbench.execution.pickling import value_digest
from vizbench.execution.progress import note, progress
from vizbench.execution.workers import ROWS_WORTH_WORKERS, kept_workers, run_jobs, workers_are_kept
from vizbench.generation.audit import audit_dataset
from vizbench.generation.drawing import Build, Painter, check_image_folder
from vizbench.generation.picture_checks import note_picture_faults
from vizbench.generation.sampling import FIRST_ROWS, Sampler, Source
from vizbench.generation.scaling import UNNOTICED_SHRINKING, extents_to_scale, shared_scale
from vizbench.generation.shard_jobs import ShardJob, SpotCheck, Written
from vizbench.generation.trials import (
    Trial,
    needs_own_process,
    not_repeatable,
    painter_of,
    run_for_each,
    try_out,
)
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_card import remove_dataset_card, write_dataset_card
from vizbench.store.dataset_manifest import INSTANCES, DatasetManifest, Design, Drawing, Shard
from vizbench.store.digests import config_digest, short_digest
from vizbench.store.folders import check_unedited
from vizbench.store.manifests import differences, library_versions
from vizbench.store.shards import plan_shards, read_shard

STAGING = ".partial"
FEWEST_ROWS_SHARED = 100
"""Among workers, for users' code, which may be very slow."""
PICTURES_WORTH_WORKERS = 6000
PICTURES_WORTH_KEPT_WORKERS = 1000
SPOT_CHECKS = 12
SPOT_CHECKS_AFTER_RESUMING = 200


def build_dataset(
    folder: Path,
    source: Source | None,
    techniques: Sequence[Technique],
    workers: int,
    overwrite: bool,
) -> Dataset:
    """Without a `source`, the folder's own instances are drawn with further techniques."""
    design = source.design if source else Dataset.open(folder).manifest.design
    crew = _Crew(design, workers)
    with kept_workers(workers if design.size > FEWEST_ROWS_SHARED else 1):
        # Trying them first means that a faulty technique leaves no folder behind.
        functions = [t for t in techniques if not isinstance(t.source, Path)]
        trials = crew.try_out(functions, source.first_rows, source.build) if source else {}
        with DatasetManifest.holding(folder):
            builder = _Builder(folder, source, crew, overwrite)
            later = [t for t in techniques if t.config not in trials]
            if later or (builder.kept and builder.samples_again):
                builder.settle_instances()
            trials |= builder.try_out(later)
            builder.draw([(technique, trials[technique.config]) for technique in techniques])
            dataset = builder.finish()
    note_picture_faults(dataset.manifest, [technique.config for technique in techniques])
    return dataset


class _Crew:
    """Which work goes to the workers, and which stays in this process."""

    def __init__(self, design: Design, workers: int) -> None:
        self.design, self.workers = design, workers
        self.running = 1
        """How many workers have been at work, and so stay on for the audit."""
        self.were_kept = workers_are_kept()
        self.shares_users_code = workers > 1 and design.size > FEWEST_ROWS_SHARED

    def is_apart(self, technique: Technique) -> bool:
        return needs_own_process(technique) or (
            technique.runs_users_code and self.shares_users_code
        )

    def shares(self, painters: Sequence[Painter]) -> bool:
        if any(
            painter.record.origin != "built-in" or painter.technique.runs_users_code
            for painter in painters
        ):
            return self.shares_users_code
        worth = PICTURES_WORTH_KEPT_WORKERS if self.were_kept else PICTURES_WORTH_WORKERS
        size = self.design.size
        return self.workers > 1 and (size > ROWS_WORTH_WORKERS or size * len(painters) > worth)

    def try_out(
        self, techniques: Sequence[Technique], rows: pa.Table, build: Build
    ) -> dict[str, Trial]:
        jobs = [partial(try_out, technique, rows, self.design, build) for technique in techniques]
        trials = run_for_each(techniques, jobs, self.is_apart)
        return {t.config: trial for t, trial in zip(techniques, trials, strict=True)}


class _Builder:
    def __init__(self, folder: Path, source: Source | None, crew: _Crew, overwrite: bool) -> None:
        self.folder, self.source, self.crew, self.overwrite = folder, source, crew, overwrite
        self.design, self.build = crew.design, source.build if source else None
        self.old = Dataset.open(folder) if DatasetManifest.is_in(folder) else None
        self.kept = self.old
        if self.old and source is None:
            self.old.check(INSTANCES)
        if self.old:
            # A folder keeps the practice that it has, or its lack of any.
            as_stored = self.design.model_copy(update={"practice": self.old.manifest.practice})
            changes = differences(self.old.manifest.essentials(), as_stored.essentials())
            self.kept = None if self._conflict(changes, "a dataset") else self.old
            self.design = as_stored if self.kept else self.design
        self.shards = (
            self.kept.manifest.shards[INSTANCES] if self.kept else plan_shards(self.design)
        )
        self.samples_again = bool(source and self.design.task.origin != "built-in")
        self.instances_settled = not (
            source and (self.samples_again or not self._is_whole(INSTANCES))
        )
        self.folders = {INSTANCES: folder / INSTANCES}
        self.records: dict[str, Drawing] = {}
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

    def _stage(self, config: str, *depends_on: object) -> None:
        name = f"{config}-{short_digest(self.design, *depends_on)}"
        self.folders[config] = self.folder / STAGING / name

    def _discard(self, config: str) -> None:
        shutil.rmtree(self.folders[config], ignore_errors=True)

    def settle_instances(self) -> None:
        if not self.instances_settled:
            self._write([])
            if self._differs(
                INSTANCES, "a dataset", "the task now gives other instances or answers"
            ):
                self.kept = None

    def try_out(self, techniques: Sequence[Technique]) -> dict[str, Trial]:
        if not techniques:
            return {}
        paths = [self.folders[INSTANCES] / shard.name for shard in self.shards]
        for folder in (t.source for t in techniques if isinstance(t.source, Path)):
            ids = [row for path in paths for row in read_shard(path, ["id"])["id"].to_pylist()]
            check_image_folder(folder, ids)
        return self.crew.try_out(techniques, read_shard(paths[0])[:FIRST_ROWS], self.build)

    def draw(self, tried: Sequence[tuple[Technique, Trial]]) -> None:
        extents = extents_to_scale([trial.extent for _, trial in tried])
        tried = [
            (t, replace(trial, extent=e)) for (t, trial), e in zip(tried, extents, strict=True)
        ]
        scaled = [technique.config for technique, trial in tried if trial.extent]
        scale = shared_scale(extents)
        while True:
            scale = self._scale_beside_stored(
                scale, [technique.config for technique, _ in tried], scaled
            )
            painters = [painter_of(*pair, self.build, scale) for pair in tried]
            painters = [painter for painter in painters if not self._is_current(painter)]
            self._write(painters)
            self._spot_check([p for p in painters if p.technique.runs_users_code])
            needed = [part.largest_scale for c in scaled for part in self.written.get(c, ())]
            if min(needed, default=scale) >= scale * UNNOTICED_SHRINKING:
                break
            scale = min(needed)
            note(f"Later pictures are larger than the first, so all are drawn at {scale:.0%}.")
        for technique, _ in tried:
            if (config := technique.config) in self.written:
                self._differs(config, f"pictures named {config}", self._cause(config))

    def _cause(self, config: str) -> str:
        stored = self.kept.manifest.techniques.get(config) if self.kept else None
        before, now = stored and stored.scale, self.records[config].scale
        if before and now and before != now:
            return f"scaled to {before:.0%} there, and to {now:.0%} beside these techniques"
        return "it now draws other pictures"

    def _scale_beside_stored(self, scale: float, asked: list[str], scaled: list[str]) -> float:
        """Techniques that are added to a folder take the scale of those in it, if they fit."""
        drawn = self.kept.manifest.techniques if self.kept and scaled else {}
        stored = {c: d.scale for c, d in drawn.items() if d.scale and c not in asked}
        fitting = [other for other in stored.values() if other * UNNOTICED_SHRINKING <= scale]
        if stored and not fitting and self.source is None:
            other, its_scale = next(iter(stored.items()))
            raise VizbenchError(
                f"{other} is stored at a scale of {its_scale:.0%}, at which {' or '.join(scaled)} "
                "does not fit. Give all as functions, so that they are drawn at one scale."
            )
        return max(fitting, default=scale)

    def _is_current(self, painter: Painter) -> bool:
        config, record = painter.config, painter.record
        if self.records.get(config) == record:
            return True
        drawn = self.kept.manifest.techniques if self.kept else {}
        if twins := [name for name in drawn if name.lower() == config.lower() and name != config]:
            raise VizbenchError(f"{config} and {twins[0]} differ only in case. Rename one.")
        if config not in drawn:
            check_unedited(self.folder, self.overwrite)
            return False
        # Whatever else has changed matters only if the pictures have, which drawing them shows.
        telling = {"legend", "first_images_digest"}
        if record.origin == "built-in" and not painter.technique.runs_users_code:
            telling |= {"reference", "options", "version"}
        asked = drawn[config].model_copy(update={name: getattr(record, name) for name in telling})
        if self._conflict(differences(drawn[config], asked), f"pictures named {config}"):
            return False
        trusted = not painter.technique.runs_users_code and config not in self.written
        return trusted and drawn[config] == record and self._is_whole(config)

    def _write(self, painters: Sequence[Painter]) -> None:
        sampler = None
        if self.source and not self.instances_settled:
            sampler, self.instances_settled = self.source.sampler, True
            self._stage(INSTANCES)
            if self.samples_again:
                self._discard(INSTANCES)
        for painter in painters:
            technique, self.records[painter.config] = painter.technique, painter.record
            is_object = technique.is_of_this_session and callable(technique.source)
            values = value_digest(technique.source) if is_object else None  # type: ignore[arg-type]
            self._stage(painter.config, painter.record, values)
        if self.crew.shares(painters):
            self.crew.running = self.crew.workers
            self._run(sampler, painters, in_process=False)
        else:
            here = [p for p in painters if not needs_own_process(p.technique)]
            self._run(sampler, here, in_process=True)
            self._run(None, [p for p in painters if p not in here], in_process=False)

    def _run(self, sampler: Sampler | None, painters: Sequence[Painter], in_process: bool) -> None:
        if not (sampler or painters):
            return
        jobs = [
            ShardJob(self.design, shard, self._start(shard), dict(self.folders), sampler, painters)
            for shard in self.shards
        ]
        what = ", ".join(painter.config for painter in painters) or INSTANCES
        rows = sum(shard.rows for shard in self.shards)
        with progress(f"Generating {rows:,} × {what}", rows) as update:
            results = run_jobs(
                jobs,
                self.crew.workers,
                lambda done: update(sum(self.shards[index].rows for index in done)),
                in_process,
            )
        self.written |= {config: [result[config] for result in results] for config in results[0]}

    def _start(self, shard: Shard) -> int:
        return sum(
            s.rows for s in self.shards if s.split == shard.split and s.number < shard.number
        )

    def _spot_check(self, painters: Sequence[Painter]) -> None:
        """With the code in a fresh state: its file run again, or in the session that passed it."""
        resumed = {p.config for p in painters if any(w.resumed for w in self.written[p.config])}
        checks = []
        for painter in painters:
            if isinstance(painter.technique.home, Plugin):
                painter.technique.home.renew()
            count = SPOT_CHECKS_AFTER_RESUMING if painter.config in resumed else SPOT_CHECKS
            folders = self.folders[INSTANCES], self.folders[painter.config]
            checks.append(SpotCheck(self.design, painter, *folders, self.shards, count))
        found = run_for_each([painter.technique for painter in painters], checks)
        for painter, differing in zip(painters, found, strict=True):
            if differing:
                self._discard(painter.config)
                if painter.config not in resumed:
                    raise not_repeatable(painter.technique, differing)
                note(f"{painter.config} has changed since the interruption, so it starts again.")
                self._write([painter])
                self._spot_check([painter])

    def _digest(self, config: str) -> str:
        return config_digest((part.shard.split, part.row_digests) for part in self.written[config])

    def _differs(self, config: str, what: str, cause: str) -> bool:
        """Whether what was just made differs from what is stored. Equal files stay untouched."""
        if not (self.kept and config in self.kept.digests):
            return False
        shards, stored = (
            [part.shard for part in self.written[config]],
            self.kept.manifest.shards[config],
        )
        same_practice = [shard.digest for shard in shards] == [shard.digest for shard in stored]
        if self._digest(config) != self.kept.digests[config] or not same_practice:
            if not self.overwrite:
                self._discard(config)
            return self._conflict([cause], what)
        if shards == stored and self._is_whole(config):
            del self.written[config]
            self._discard(config)
            self.folders[config] = self.folder / config
        return False

    def finish(self) -> Dataset:
        manifest = self._manifest()
        dataset = Dataset(self.folder, manifest)
        if self.kept and not self.written and (self.folder / "README.md").exists():
            stored = self.kept.manifest
            if manifest != stored:
                manifest.write(self.folder)
            shutil.rmtree(self.folder / STAGING, ignore_errors=True)
            if manifest.arguments({**manifest.techniques}) != stored.arguments(
                {**stored.techniques}
            ):
                with suppress(
                    VizbenchError
                ):  # a card that was edited is worth more than its command
                    write_dataset_card(dataset, overwrite=False)
            return dataset
        remove_dataset_card(self.folder, self.overwrite)
        if self.old:
            self.old.remove([c for c in self.old.digests if not self.kept or c in self.written])
        for config in self.written:
            (self.folder / config).mkdir(exist_ok=True)
            for shard in self.shards:
                (self.folders[config] / shard.name).replace(self.folder / config / shard.name)
        manifest.write(self.folder)
        shutil.rmtree(self.folder / STAGING, ignore_errors=True)
        manifest.audit = audit_dataset(dataset, workers=self.crew.running)
        manifest.write(self.folder)
        write_dataset_card(dataset, self.overwrite)
        return dataset

    def _manifest(self) -> DatasetManifest:
        base = dict(self.kept.manifest if self.kept else {}) | dict(self.design)
        if self.written:
            libraries = ("numpy", "numba", "pillow", "pyarrow", "scipy", "igraph")
            base |= {"versions": library_versions(*libraries), "audit": None}
        manifest = DatasetManifest.model_validate(base).model_copy(deep=True)
        manifest.techniques |= self.records
        for config in (c for c in (INSTANCES, *self.records) if c in self.written):
            parts = self.written[config]
            manifest.shards[config] = [part.shard for part in parts]
            manifest.digests[config] = self._digest(config)
            if config != INSTANCES:
                manifest.channels[config] = max(part.channels for part in parts)
        return manifest
