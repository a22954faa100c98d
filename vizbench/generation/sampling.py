"""Dealing labels in shuffled balanced blocks, and sampling an instance for each."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from vizbench.core.arguments import PathLike, as_list
from vizbench.core.canvas import Canvas
from vizbench.core.errors import VizbenchError, first_few, unknown
from vizbench.core.frames import is_frame
from vizbench.core.instances import Graph, Grid, Instance
from vizbench.core.labels import Label
from vizbench.core.plugins import blamed_on, global_generators_kept, seed_global_generators
from vizbench.core.resolve import TaskLike, resolve_task
from vizbench.core.streams import stream
from vizbench.core.task import Parameters, Slot, Task, shuffled
from vizbench.generation.data_source import DataLike, read_data
from vizbench.generation.graph_sources import graph_records, read_graphs
from vizbench.generation.sizes import SizeLike, asked_size, split_sizes
from vizbench.generation.technique_defaults import technique_defaults
from vizbench.store.columns import Column, Fields, fields_of, frame_layouts, infer_columns, to_arrow
from vizbench.store.dataset_manifest import PRACTICE, Design, TaskInfo
from vizbench.store.digests import instance_id, short_digest
from vizbench.store.shards import columns_of

FIRST_ROWS = 24
MOST_PRACTICE = 8000
TRIES_PER_LABEL = 500
RESERVED_COLUMNS = ("id", "image", "label", "question", "split")
POSITIONS = {"positions": Column(dtype="float64", depth=2), "order": Column(dtype="int32", depth=1)}


class Row(NamedTuple):
    id: str
    instance: Instance
    fields: Fields
    parameters: Parameters
    label: Label


@dataclass(frozen=True)
class Sampler:
    task: Task
    key: tuple[object, ...]
    sizes: dict[Any, int]
    own_code: bool

    @property
    def practice(self) -> int:
        """Half as many rows as the training split has, if the task offers any."""
        return min(self.sizes["train"] // 2, MOST_PRACTICE) if "ease" in self.task.wants else 0

    def rows(self, split: str, indices: range) -> list[Row]:
        with global_generators_kept():
            return [self._row(split, index) for index in indices]

    def _row(self, split: str, index: int) -> Row:
        labels = self.task.answers
        n_strata = labels.n_strata if self.task.balanced else 1
        block, place = divmod(index, n_strata)
        stratum = int(shuffled(n_strata, *self.key, "labels", split, block)[place])
        before = list(self.sizes.values())[: [*self.sizes, PRACTICE].index(split)]
        ease = 1 - index / self.practice if split == PRACTICE else 0.0
        slot = Slot(split, block, sum(before) // n_strata + block, (*self.key, stratum), ease)
        key = (*self.key, split, index)
        rng = stream(*key)
        if self.own_code:
            seed_global_generators(repr(key))
        reached = set()
        with blamed_on(f"Sampling {split} instance {index}"):
            for _ in range(TRIES_PER_LABEL * n_strata):
                aim = labels.values[stratum] if self.task.balanced else None
                if labels.kind == "real" and self.task.balanced:
                    low, high = map(float, labels.values[stratum : stratum + 2])
                    aim = low + (high - low) * (rng.bit_generator.random_raw() >> 11) / 2**53
                instance, parameters, label = self.task.attempt(rng, aim, slot, self.own_code)
                if not self.task.balanced or labels.stratum(label) == stratum:
                    fields = fields_of(instance)
                    return Row(instance_id(key, fields), instance, fields, parameters, label)
                reached.add(labels.stratum(label))
        aimed = "label" in self.task.wants
        missed = [stratum] if aimed else [s for s in range(n_strata) if s not in reached]
        names = first_few([labels.stratum_name(s) for s in missed], limit=20)
        raise VizbenchError(
            f"Could not reach the label(s) {names} in {TRIES_PER_LABEL * n_strata:,} samples. "
            "Remove them from the task's labels, or let `sample` take `label` and aim at it."
        )


def instances_table(rows: Sequence[Row], design: Design) -> pa.Table:
    columns = columns_of(design, images=False)
    shared = design.fields.keys() & design.parameters.keys()
    if any(row.parameters.get(name) != row.fields.get(name) for name in shared for row in rows):
        raise VizbenchError(
            f"{min(shared)} names both a parameter and another field of the instance. Rename one."
        )
    described = [{"id": r.id, "label": r.label, **r.fields, **r.parameters} for r in rows]
    stored = {name: column for name, column in columns.items() if column and name != "question"}
    arrays = to_arrow(described, stored) | {"question": pa.repeat(design.question(None), len(rows))}
    return pa.table({name: arrays[name] for name in columns})


@dataclass(frozen=True)
class Source:
    """A dataset's design with the code that samples it."""

    design: Design
    sampler: Sampler
    first_rows: pa.Table
    build: Callable[..., Instance] | None
    """The task's own dataclass, if its instances are of one."""


def plan_source(
    task: TaskLike,
    edition: str,
    size: SizeLike,
    seed: int,
    graphs: Sequence[PathLike],
    data: DataLike | None = None,
) -> Source:
    asked = asked_size(size)
    loaded, graph_files = read_graphs(as_list(graphs))
    built, found, options = resolve_task(task, edition, loaded)
    if loaded and not built.built_from_graphs:
        from vizbench.tasks.own_graphs import on_own_graphs

        built = on_own_graphs(built, loaded, asked if isinstance(asked, int) else None, seed)
    data_source = None
    if data is not None:
        if not built.from_data:
            raise VizbenchError("--data needs a built-in table task, such as read-value. Drop it.")
        given, data_source = read_data(data, seed)
        built = replace(built.from_data(given), pixels=built.pixels)
    sizes = split_sizes(built, asked)
    sampler = Sampler(built, (seed, found.name), sizes, own_code=found.origin != "built-in")
    first = sampler.rows("train", range(min(FIRST_ROWS, sizes["train"])))
    example = first[0].instance
    fields, parameters = _columns(first)
    declared = list(parameters if built.nuisance is None else built.nuisance)
    if stray := [name for name in declared if name not in parameters and not loaded]:
        raise unknown("nuisance parameter", stray[0], parameters)
    canvas = Canvas.of(built.pixels)
    info = TaskInfo(
        name=found.name,
        reference=found.reference,
        folder=found.folder,
        options=options,
        version=built.version,
        origin=found.origin,
        source_digest=found.source_digest,
        question=built.question,
        labels=built.answers,
        balanced=built.balanced,
        metric=built.main_metric,
        nuisance=[name for name in parameters if name in declared or (loaded and name == "graph")],
        pixels=canvas.width,
        height=None if canvas.height == canvas.width else canvas.height,
        techniques=[t for t in built.techniques if isinstance(t, str)],
        technique_options=technique_defaults(built, example),
        model=built.model,
    )
    design = Design(
        task=info,
        edition=edition,
        seed=seed,
        sizes=sizes,
        practice=sampler.practice,
        graphs=graph_records(loaded, graph_files, example),
        data=data_source,
        instance_type=_instance_type(example),
        fields=fields,
        frames=frame_layouts([row.instance for row in first]),
        parameters=parameters,
        first_rows_digest=short_digest([(r.id, r.label, r.parameters) for r in first]),
    )
    build = type(example) if dataclasses.is_dataclass(example) else None
    return Source(design, sampler, instances_table(first, design), build)


def _instance_type(example: Instance) -> Literal["graph", "grid", "table", "record"]:
    if is_frame(example):
        return "table"
    return "graph" if type(example) is Graph else "grid" if type(example) is Grid else "record"


def _columns(first: Sequence[Row]) -> tuple[dict[str, Column], dict[str, Column]]:
    fields = infer_columns([row.fields for row in first])
    parameters = infer_columns([row.parameters for row in first])
    if isinstance(first[0].instance, Graph) and fields.keys() & POSITIONS.keys():
        fields |= POSITIONS  # some graph files have positions, others not
    if taken := [name for name in (*fields, *parameters) if name in RESERVED_COLUMNS]:
        raise VizbenchError(f"A field or parameter cannot be called {taken[0]!r}. Rename it.")
    if arrays := [name for name, column in parameters.items() if column.depth]:
        raise VizbenchError(f"The parameter {arrays[0]} must be a single number or string.")
    if not fields:
        raise VizbenchError("The task's instances are empty. Give them the data to draw.")
    return fields, parameters
