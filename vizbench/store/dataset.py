"""Reading a dataset folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.instances import Instance
from vizbench.store import png
from vizbench.store.dataset_manifest import INSTANCES, PRACTICE, DatasetManifest, Shard
from vizbench.store.digests import config_digest, file_checksum, shard_digest, short_digest
from vizbench.store.shards import instances_of, pngs_of, read_shard, row_digests


@dataclass(frozen=True)
class Dataset:
    """A finished dataset. It can be passed wherever a path can."""

    path: Path
    manifest: DatasetManifest

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        return cls(Path(folder), DatasetManifest.read(Path(folder)))

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        task, configs = self.manifest.task.name, ", ".join(self.digests)
        return f"Dataset({str(self.path)!r}: {task}, {self.manifest.size:,} rows; {configs})"

    @property
    def digests(self) -> dict[str, str]:
        return self.manifest.digests

    def practice_digest(self, config: str) -> str | None:
        shards = self.shards(config, PRACTICE)
        return short_digest(*(shard.digest for shard, _ in shards)) if shards else None

    def config_of(self, technique: str) -> str:
        """The config that a name, or the spec that it was drawn with, stands for."""
        drawn = self.manifest.techniques
        named = {info.spec: config for config, info in drawn.items()} | {c: c for c in drawn}
        if technique not in named:
            raise unknown(f"technique in {self.path}", technique, drawn)
        return named[technique]

    def shards(self, config: str, split: str | None = None) -> list[tuple[Shard, Path]]:
        listed = self.manifest.shards[config]
        return [(s, self.path / config / s.name) for s in listed if split in (None, s.split)]

    def tables(
        self, config: str, split: str | None = None, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        return (read_shard(path, columns) for _, path in self.shards(config, split))

    def rows(self, split: str, names: Sequence[str] = ()) -> dict[str, NDArray]:
        """A split's ids, labels and parameters, or the named ones."""
        names = names or ["id", "label", *self.manifest.parameters]
        return as_arrays(pa.concat_tables(self.tables(INSTANCES, split, names)))

    def measures(self, config: str, split: str) -> dict[str, NDArray]:
        """What a technique returned beside its pictures, by name, in the order of `rows`."""
        if not (names := self.manifest.techniques[config].measures):
            return {}
        return as_arrays(pa.concat_tables(self.tables(config, split, names)))

    def pngs(self, config: str, split: str, limit: int | None = None) -> list[bytes]:
        found: list[bytes] = []
        for table in self.tables(config, split, ["image"]):
            found += pngs_of(table)[:limit].to_pylist()
            if limit is not None and len(found) >= limit:
                break
        return found[:limit]

    def instances(self, split: str | None = None) -> Iterator[Instance]:
        for table in self.tables(INSTANCES, split):
            yield from instances_of(table, self.manifest)

    def row_digests(self, shard: Path) -> bytes:
        """Of what the shard holds now."""
        try:
            return row_digests(read_shard(shard), self.manifest)
        except png.DAMAGE:
            raise VizbenchError(f"{shard} is damaged. Repeat the command that made it.") from None

    def changed_files(self, config: str) -> list[Path]:
        return [
            path
            for shard, path in self.shards(config)
            if not path.is_file() or file_checksum(path) != shard.checksum
        ]

    def check(self, config: str) -> None:
        """Refuse a config whose content is not what its digest says."""
        if self.changed_files(config):
            self.check_content(config, self.row_digests)

    def check_content(self, config: str, digests_of: Callable[[Path], bytes]) -> None:
        rows = [(shard, digests_of(path)) for shard, path in self.shards(config)]
        found = config_digest((shard.split, digests) for shard, digests in rows)
        if found != self.digests[config] or any(
            shard.digest != shard_digest(shard.split, digests) for shard, digests in rows
        ):
            where = [*self.changed_files(config), self.path / config][0]
            raise VizbenchError(
                f"{where} does not match the digest of {config}: it was changed or damaged. "
                "Repeat the command that made it."
            )

    def remove(self, configs: Sequence[str]) -> None:
        """Delete only the files that the manifest lists: the user's own beside them stay."""
        for config in configs:
            for _, path in self.shards(config):
                path.unlink(missing_ok=True)
            with suppress(OSError):
                (self.path / config).rmdir()


def as_arrays(table: pa.Table) -> dict[str, NDArray]:
    arrays = {name: table[name].to_numpy() for name in table.column_names}
    return {n: a.astype(np.str_) if a.dtype == object else a for n, a in arrays.items()}
