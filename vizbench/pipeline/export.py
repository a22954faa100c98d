"""`export`: instances as JSON lines, for drawing them in another program."""

import json
from collections.abc import Container
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.instances import Graph
from vizbench.execution.progress import progress
from vizbench.execution.workers import ROWS_WORTH_WORKERS, run_jobs, worker_count
from vizbench.files.writing import write_text
from vizbench.generation.locations import open_dataset
from vizbench.graphs import layouts, orderings
from vizbench.store.columns import json_fields_of
from vizbench.store.dataset_manifest import INSTANCES, Design
from vizbench.store.folders import check_unedited, write_files
from vizbench.store.manifests import Manifest
from vizbench.store.shards import instances_of, read_shard

LINES = "instances.jsonl"


class ExportManifest(Manifest):
    FILE = "export.json"
    KIND = "export"

    instances_digest: str
    rows: int
    size: int
    canvas: tuple[int, int] | None = None
    """The width and height of pictures that are not square."""
    layout: str
    order: str


def export(
    dataset: PathLike,
    *,
    out: PathLike,
    layout: str | None = None,
    order: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Write `instances.jsonl`, without labels, and return its path.

    Graphs come with the `positions` (in pixels) and `order` that node-link and matrix use on this
    task, unless `layout` or `order` name others. Draw each line as `<id>.png`, and compare the
    folder as the technique `images:FOLDER`. `size` is the picture's, so an instance's own field of
    that name is written as `instance_size`.
    """
    data = open_dataset(dataset)
    data.check(INSTANCES)
    design, folder = data.manifest.design, Path(out)
    defaults = design.task.technique_options
    layout = layout or defaults.get("node-link", {}).get("layout", "gem")
    order = order or defaults.get("matrix", {}).get("order", "louvain")
    for kind, name, known in (
        ("layout", layout, layouts.Layout),
        ("order", order, orderings.Ordering),
    ):
        if name not in get_args(known):
            raise unknown(kind, name, get_args(known))
    summary = ExportManifest(
        instances_digest=data.digests[INSTANCES],
        rows=design.size + design.practice,
        size=design.task.canvas.size,
        canvas=design.task.canvas if design.task.height else None,
        layout=layout,
        order=order,
    )
    with ExportManifest.holding(folder):
        check_unedited(folder, overwrite)
        if not overwrite and summary.is_in(folder) and summary.read(folder) != summary:
            raise VizbenchError(
                f"{folder} holds another export. Use another --out, or --overwrite."
            )
        shards = data.shards(INSTANCES)
        parts = [folder / f".{shard.name}.jsonl" for shard, _ in shards]
        jobs = [
            partial(_export_shard, path, part, design, layout, order)
            for (_, path), part in zip(shards, parts, strict=True)
        ]
        with progress(f"Exporting {summary.rows:,} instances", len(jobs)) as update:
            small = design.size <= ROWS_WORTH_WORKERS
            run_jobs(jobs, worker_count(workers), lambda done: update(len(done)), in_process=small)
        with (joined := folder / f".{LINES}.tmp").open("wb") as lines:
            for part in parts:
                lines.write(part.read_bytes())
                part.unlink()
        write_files(folder, summary.KIND, {LINES: joined, summary.FILE: summary.text}, overwrite)
    return folder / LINES


def _free_name(name: str, taken: Container[str]) -> str:
    return _free_name(f"instance_{name}", taken) if name in taken else name


def _export_shard(shard: Path, part: Path, design: Design, layout: Any, order: Any) -> None:
    table, size = read_shard(shard), design.task.canvas.size
    sizes = {"size": size} | ({"canvas": design.task.canvas} if design.task.height else {})
    lines = []
    for instance_id, instance in zip(
        table["id"].to_pylist(), instances_of(table, design), strict=True
    ):
        fields: dict[str, Any] = {"id": instance_id, **sizes}
        for name, value in json_fields_of(instance).items():
            fields[_free_name(name, fields)] = value
        if isinstance(instance, Graph):
            fields["positions"] = layouts.layout(instance, layout, size).round(3)
            fields["order"] = orderings.order(instance, order)
        lines.append(json.dumps(fields, separators=(",", ":"), default=np.ndarray.tolist) + "\n")
    write_text(part, "".join(lines))
