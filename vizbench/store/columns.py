"""Instances and parameters as Arrow columns, and back."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from vizbench.core.errors import VizbenchError
from vizbench.core.frames import DataTable, FrameLayout, is_frame
from vizbench.core.instances import Graph, Instance

Fields = dict[str, Any]
TABLE = "table"
"""The one field of an instance that is a data frame."""


class Column(BaseModel):
    dtype: str
    """A NumPy type name, or `string`."""
    depth: int = 0
    """0 for a single value, otherwise the number of an array's dimensions."""

    @property
    def arrow_type(self) -> pa.DataType:
        element = pa.string() if self.dtype == "string" else pa.from_numpy_dtype(self.dtype)
        for _ in range(self.depth):
            element = pa.list_(element)
        return element


def fields_of(instance: Instance) -> Fields:
    """An instance's fields as they are stored. A data frame's columns are named `field:column`."""
    fields = {}
    for name, value in _parts_of(instance).items():
        if is_frame(value):
            for title, values in DataTable.of(value).items():
                fields[f"{name}:{title}"] = (
                    values.astype(str) if values.dtype.kind == "M" else values
                )
        else:
            fields[name] = value
    return fields


def json_fields_of(instance: Instance) -> Fields:
    """An instance's fields, with a data frame as a list of rows and None for what is missing."""
    fields = _parts_of(instance)
    for name in [name for name in fields if is_frame(fields[name])]:
        columns = {}
        for title, values in DataTable.of(fields[name]).items():
            shown = values.astype(str) if values.dtype.kind == "M" else values
            columns[title] = np.where(
                values == values, shown.astype(object), np.array(None)
            ).tolist()
        rows = zip(*columns.values(), strict=True)
        fields[name] = [dict(zip(columns, row, strict=True)) for row in rows]
    return fields


def _parts_of(instance: Instance) -> Fields:
    if is_frame(instance):
        return {TABLE: instance}
    if isinstance(instance, Graph):  # only a directed graph stores that field
        instance = vars(instance) | {"directed": instance.directed or None}
    elif dataclasses.is_dataclass(instance):
        instance = {
            field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)
        }
    if not isinstance(instance, Mapping):
        hint = (
            "use vizbench.Graph.from_networkx" if hasattr(instance, "adj") else "wrap it in a dict"
        )
        raise VizbenchError(
            f"an instance is a data frame, dataclass or dict, not a {type(instance).__name__}; "
            f"{hint}."
        )
    return {name: value for name, value in instance.items() if value is not None}


def frame_layouts(instances: Sequence[Instance]) -> dict[str, FrameLayout]:
    """The layouts of those fields that hold data frames."""
    frames: dict[str, list[Any]] = {}
    for instance in instances:
        for name, value in _parts_of(instance).items():
            if is_frame(value):
                frames.setdefault(name, []).append(value)
    return {name: FrameLayout.of(found) for name, found in frames.items()}


def with_frames(fields: Fields, layouts: Mapping[str, FrameLayout], native: bool = True) -> Fields:
    """Stored fields with their data frames put together again; as `DataTable` unless `native`."""
    fields = dict(fields)
    for name, layout in layouts.items():
        stored = {title: fields.pop(f"{name}:{title}") for title in layout.columns}
        table = layout.table({title: v for title, v in stored.items() if v is not None})
        fields[name] = None if not table else layout.frame(table) if native else table
    return fields


def as_array(name: str, value: Any) -> np.ndarray:
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    gapped_text = array.dtype == object and array.ndim and _is_text(array)
    if array.dtype.kind not in "biufU" and not gapped_text:
        raise VizbenchError(
            f"{name} is not a number, a string or a rectangular array of them. Convert it to one."
        )
    return array


def _is_text(array: np.ndarray) -> bool:
    return all(value is None or isinstance(value, str) for value in array.flat)


def infer_columns(rows: Sequence[Fields]) -> dict[str, Column]:
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        arrays = [as_array(name, row[name]) for row in rows if name in row]
        arrays = [array for array in arrays if array.size] or arrays  # [] has no type of its own
        dtype = np.result_type(*{array.dtype for array in arrays})
        columns[name] = Column(
            dtype="string" if dtype.kind in "UO" else dtype.name,
            depth=max(array.ndim for array in arrays),
        )
    return columns


def to_arrow(rows: Sequence[Fields], columns: Mapping[str, Column]) -> dict[str, pa.Array]:
    if extra := {name for row in rows for name in row} - set(columns):
        raise VizbenchError(
            f"The first instances had no {min(extra)}, but a later one does. Always give it."
        )
    return {
        name: _column_to_arrow(name, [row.get(name) for row in rows], column)
        for name, column in columns.items()
    }


def _column_to_arrow(name: str, values: list[Any], column: Column) -> pa.Array:
    element = Column(dtype=column.dtype).arrow_type
    arrays = [None if value is None else as_array(name, value) for value in values]
    filled = [array for array in arrays if array is not None and array.size]
    mismatch = VizbenchError(
        f"{name} held {column.dtype} values in {column.depth} dimensions in the first instances, "
        "but not in a later one. Give it the same type every time, for example with float()."
    )
    if any(
        a.ndim != column.depth or (a.dtype.kind in "UO") != (element == pa.string()) for a in filled
    ):
        raise mismatch
    try:
        if column.depth == 0:
            return pa.array([None if a is None else a.item() for a in arrays]).cast(element)
        flat: Any = np.concatenate([array.ravel() for array in filled]) if filled else []
        nested = pa.array(flat).cast(element)
    except pa.ArrowException:
        raise mismatch from None
    empty = (0,) * column.depth
    shapes = np.array([a.shape if a is not None and a.size else empty for a in arrays], np.int64)
    for level in reversed(range(column.depth)):
        lengths = np.repeat(shapes[:, level], shapes[:, :level].prod(axis=1))
        offsets = pa.array(np.concatenate([[0], lengths.cumsum()]), pa.int32())
        absent = pa.array([array is None for array in arrays]) if level == 0 else None
        nested = pa.ListArray.from_arrays(offsets, nested, mask=absent)
    return nested


def from_arrow(table: pa.Table, columns: Mapping[str, Column]) -> list[Fields]:
    decoded = [_column_from_arrow(table[name].combine_chunks(), c) for name, c in columns.items()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*decoded, strict=True)]


def _column_from_arrow(array: pa.Array, column: Column) -> list[Any]:
    if column.depth == 0:
        return array.to_pylist()
    present = array.is_valid().to_pylist()
    bounds, counts = np.arange(len(array) + 1), [np.ones(len(array), np.int64)]
    for _ in range(column.depth):
        offsets = array.offsets.to_numpy()
        bounds = (offsets - offsets[0])[bounds]
        counts.append(np.diff(bounds))
        array = array.flatten()
    flat = array.to_numpy(zero_copy_only=False)
    if not array.null_count:  # only text can be missing
        flat = flat.astype(column.dtype.replace("string", "str"))
    shapes = (np.array(counts[1:]) // np.maximum(counts[:-1], 1)).T.tolist()
    starts = bounds.tolist()
    return [
        flat[starts[row] : starts[row + 1]].reshape(shapes[row]) if present[row] else None
        for row in range(len(present))
    ]
