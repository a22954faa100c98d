"""The unit of generation: one shard's instances, and their pictures by each technique."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vizbench.files.writing import write_text
from vizbench.generation.drawing import Painted, Painter
from vizbench.generation.sampling import Sampler, instances_table
from vizbench.store import png
from vizbench.store.dataset_manifest import INSTANCES, Design, Shard
from vizbench.store.digests import file_checksum, image_row_digest, shard_digest
from vizbench.store.shards import (
    described_rows,
    image_table,
    pngs_of,
    read_shard,
    row_digests,
    write_shard,
)


class Written(NamedTuple):
    shard: Shard
    row_digests: bytes
    channels: int
    largest_scale: float
    """At which all of the shard's pictures fit."""
    resumed: bool = False


@dataclass(frozen=True)
class ShardJob:
    design: Design
    shard: Shard
    start: int
    folders: dict[str, Path]
    sampler: Sampler | None
    """None when the instances are stored already."""
    painters: Sequence[Painter]

    def __call__(self) -> dict[str, Written]:
        path = self.folders[INSTANCES] / self.shard.name
        if self.sampler and not path.exists():
            rows = self.sampler.rows(
                self.shard.split, range(self.start, self.start + self.shard.rows)
            )
            write_shard(path, instances_table(rows, self.design))
        instances = read_shard(path)
        written = {}
        if self.sampler:
            written[INSTANCES] = self._written(path, row_digests(instances, self.design))
        for painter in self.painters:
            path = self.folders[painter.config] / self.shard.name
            written[painter.config] = self._resume(path, instances) or self._draw(
                painter, path, instances
            )
        return written

    def _draw(self, painter: Painter, path: Path, instances: pa.Table) -> Written:
        rows = iter(described_rows(instances, self.design))
        pngs, digests, scales, channels = [], [], [], {1}
        measures: dict[str, list[float]] = {name: [] for name in painter.record.measures}

        def keep(painted: Painted) -> None:
            pngs.append(png.encode(painted.pixels))
            digests.append(image_row_digest(next(rows), painted.pixels))
            scales.append(painted.largest_scale)
            channels.add(painted.pixels[0, 0].size)
            for name, value in painted.measures.items():
                measures[name].append(value)

        painter.paint(instances, self.design, keep)
        question = self.design.question(painter.record)
        write_text(path.with_suffix(".scale"), repr(min(scales)))
        write_shard(path, image_table(instances, self.design, pngs, question, measures))
        return self._written(path, b"".join(digests), max(channels), min(scales))

    def _resume(self, path: Path, instances: pa.Table) -> Written | None:
        """A shard that an interrupted command drew, if that was of these very instances."""
        if not (path.exists() and path.with_suffix(".scale").exists()):
            return None
        table, rows = read_shard(path), described_rows(instances, self.design)
        if repr(described_rows(table, self.design)) != repr(rows):  # NaN is not equal to itself
            return None
        digests, channels = [], 1
        for row, image in zip(rows, pngs_of(table), strict=True):
            digests.append(image_row_digest(row, pixels := png.decode(image.as_py())))
            channels = max(channels, pixels[0, 0].size)
        scale = float(path.with_suffix(".scale").read_text())
        return self._written(path, b"".join(digests), channels, scale)._replace(resumed=True)

    def _written(
        self, path: Path, digests: bytes, channels: int = 0, scale: float = math.inf
    ) -> Written:
        file = {"bytes": path.stat().st_size, "checksum": file_checksum(path)}
        file["digest"] = shard_digest(self.shard.split, digests)
        return Written(self.shard.model_copy(update=file), digests, channels, scale)


@dataclass(frozen=True)
class SpotCheck:
    """Draws some rows again, last first, and gives the id of one that comes out differently."""

    design: Design
    painter: Painter
    instances: Path
    pictures: Path
    shards: Sequence[Shard]
    count: int

    def __call__(self) -> str | None:
        start = sum(shard.rows for shard in self.shards)
        every = max(start // self.count, 1)
        for shard in reversed(self.shards):
            start -= shard.rows
            if rows := [
                row for row in reversed(range(shard.rows)) if (start + row + 1) % every == 0
            ]:
                instances = read_shard(self.instances / shard.name).take(rows)
                stored = read_shard(self.pictures / shard.name).take(rows)
                if differing := self._differing(instances, stored):
                    return differing
        return None

    def _differing(self, instances: pa.Table, stored: pa.Table) -> str | None:
        pictures, equal = iter(pngs_of(stored).to_pylist()), []

        def compare(painted: Painted) -> None:
            equal.append(np.array_equal(painted.pixels, png.decode(next(pictures))))

        self.painter.paint(instances, self.design, compare)
        return None if all(equal) else stored["id"][equal.index(False)].as_py()
