"""Parquet files: a dataset's shards and a run's tables."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from vizbench.core.errors import VizbenchError
from vizbench.core.frames import DataTable
from vizbench.core.instances import Graph, Grid, Instance, Record
from vizbench.files.writing import replacing
from vizbench.store import png
from vizbench.store.columns import TABLE, Column, from_arrow, with_frames
from vizbench.store.dataset_manifest import Design, Shard
from vizbench.store.digests import image_row_digest, instance_row_digest

IMAGES_PER_ROW_GROUP = 100
IMAGE_TYPE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
IMAGE_FEATURE = {"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})}
LABEL_TYPES = {"whole": "int64", "cell": "int64", "real": "float64", "nominal": "string"}
INSTANCE_TYPES: dict[str, Callable[..., Instance]] = {
    "graph": Graph,
    "grid": Grid,
    "table": DataTable,
    "record": Record,
}


def plan_shards(design: Design) -> list[Shard]:
    """About 32: enough to keep many cores busy, few enough for one hub commit."""
    step = min(max(design.size // 30, 100), 8000)
    return [
        Shard(split=split, number=number, rows=min(step, size - start))
        for split, size in design.stored_splits.items()
        for number, start in enumerate(range(0, size, step))
    ]


def columns_of(design: Design, images: bool) -> dict[str, Column | None]:
    """A config's columns in order. None stands for the image."""
    text = Column(dtype="string")
    content: dict[str, Column | None] = {"image": None} if images else {**design.fields}
    label = Column(dtype=LABEL_TYPES[design.task.labels.kind])
    return {"id": text, **content, "label": label, "question": text, **design.parameters}


def image_table(
    instances: pa.Table,
    design: Design,
    pngs: Sequence[bytes],
    question: str,
    measures: Mapping[str, Sequence[float]],
) -> pa.Table:
    parts = [pa.array(pngs, pa.binary()), pa.nulls(len(pngs), pa.string())]
    own = {
        "image": pa.StructArray.from_arrays(parts, fields=list(IMAGE_TYPE)),
        "question": pa.repeat(question, len(pngs)),
    }
    columns = {n: own[n] if n in own else instances[n] for n in columns_of(design, images=True)}
    columns |= {name: pa.array(values, pa.float64()) for name, values in measures.items()}
    return pa.table(columns, metadata=IMAGE_FEATURE)


def write_shard(path: Path, table: pa.Table) -> None:
    images = "image" in table.column_names
    with replacing(path) as scratch:
        pq.write_table(
            table,
            scratch,
            row_group_size=IMAGES_PER_ROW_GROUP if images else None,
            write_page_index=True,
            compression="none" if images else "zstd",  # PNG is compressed already
            use_dictionary=["question"],
            write_statistics=[field.name for field in table.schema if not field.type.num_fields],
        )


def read_shard(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            return file.read(columns, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        cause = "missing" if isinstance(error, FileNotFoundError) else "damaged"
        raise VizbenchError(f"{path} is {cause}. Repeat the command that made it.") from None


def pngs_of(table: pa.Table) -> pa.Array:
    return table["image"].combine_chunks().field("bytes")


def instances_of(
    table: pa.Table,
    design: Design,
    build: Callable[..., Instance] | None = None,
    native_frames: bool = True,
) -> list[Instance]:
    rows = [with_frames(f, design.frames, native_frames) for f in from_arrow(table, design.fields)]
    if design.instance_type == "table":
        return [fields[TABLE] for fields in rows]
    build = build or INSTANCE_TYPES[design.instance_type]
    return [build(**fields) for fields in rows]


def described_rows(table: pa.Table, design: Design) -> list[list[Any]]:
    """Each row's id, label and parameters."""
    columns = [table[name].to_pylist() for name in ("id", "label", *sorted(design.parameters))]
    return [list(row) for row in zip(*columns, strict=True)]


def instance_digests(table: pa.Table, design: Design) -> bytes:
    rows = zip(described_rows(table, design), from_arrow(table, design.fields), strict=True)
    return b"".join(instance_row_digest(*row) for row in rows)


def row_digests(table: pa.Table, design: Design) -> bytes:
    """The joined digests of a stored shard's rows, of either kind."""
    if "image" not in table.column_names:
        return instance_digests(table, design)
    rows = zip(described_rows(table, design), pngs_of(table), strict=True)
    return b"".join(image_row_digest(row, png.decode(image.as_py())) for row, image in rows)
