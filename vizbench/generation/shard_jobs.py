"""The unit of generation: one shard's instances, and their pictures by each technique."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from vizbench.generation.drawing import Painter
from vizbench.generation.sampling import Sampler, instances_table
from vizbench.store import png
from vizbench.store.dataset_manifest import INSTANCES, Design, Shard
from vizbench.store.digests import file_checksum, image_row_digest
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
            written[INSTANCES] = self._written(path, row_digests(instances, self.design), 0)
        for painter in self.painters:
            written[painter.technique.config] = self._draw(painter, instances)
        return written

    def _draw(self, painter: Painter, instances: pa.Table) -> Written:
        path = self.folders[painter.technique.config] / self.shard.name
        resumed = path.exists()
        if resumed:
            images = (png.decode(image.as_py()) for image in pngs_of(read_shard(path)))
        else:
            images = (pixels for pixels in painter.paint(instances, self.design))
        pngs, digests, channels = [], [], 1
        for row, pixels in zip(described_rows(instances, self.design), images, strict=True):
            digests.append(image_row_digest(row, pixels))
            channels = 3 if pixels.ndim == 3 else channels
            if not resumed:
                pngs.append(png.encode(pixels))
        if not resumed:
            question = self.design.question(painter.record)
            write_shard(path, image_table(instances, self.design, pngs, question))
        return self._written(path, b"".join(digests), channels)

    def _written(self, path: Path, digests: bytes, channels: int) -> Written:
        file = {"bytes": path.stat().st_size, "checksum": file_checksum(path)}
        return Written(self.shard.model_copy(update=file), digests, channels)
