"""pandas and Polars data frames as plain columns, and back."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from vizbench.core.errors import VizbenchError

Frame = Any
"""A pandas or Polars data frame, or a `DataTable`."""
MARK = "mark"
"""The column that names the rows which a question is about. It is empty in the other rows."""


class DataTable(dict[str, NDArray]):
    """A data frame as an array per column, which is far quicker to make and to read.

    Built-in tasks and techniques use it. Anyone else's technique gets it as a pandas frame.
    """

    @classmethod
    def of(cls, frame: Frame) -> "DataTable":
        if isinstance(frame, DataTable):
            return frame
        table = _as_arrow(frame)
        return cls({name: _as_numpy(name, table[name]) for name in table.column_names})

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.values()), ()))

    def take(self, rows: NDArray) -> "DataTable":
        return DataTable({name: column[rows] for name, column in self.items()})

    def names_of(self, kinds: str) -> list[str]:
        """The columns whose NumPy kind is among `kinds`, without the marks."""
        return [name for name in self if name != MARK and self[name].dtype.kind in kinds]


class FrameColumn(BaseModel):
    name: int | str
    times: str | None = None
    """The NumPy type of dates or times, which are stored as text."""
    time_zone: str | None = None
    categories: list[str] | None = None
    ordered: bool = False
    index: bool = False


class FrameLayout(BaseModel):
    """What plain columns leave out of a data frame."""

    library: Literal["pandas", "polars"]
    columns: dict[str, FrameColumn]

    @classmethod
    def of(cls, frames: Sequence[Frame]) -> "FrameLayout":
        columns: dict[str, FrameColumn] = {}
        for frame in frames:
            for name, column in _described_columns(frame).items():
                if columns.setdefault(name, column).categories != column.categories:
                    columns[name].categories = []  # each frame has those that it holds
        return cls(
            library="polars" if _library(frames[0]) == "polars" else "pandas", columns=columns
        )

    def table(self, stored: Mapping[str, NDArray]) -> DataTable:
        times = {name: column.times for name, column in self.columns.items() if column.times}
        return DataTable({n: a.astype(times[n]) if n in times else a for n, a in stored.items()})

    def frame(self, table: DataTable) -> Frame:
        import narwhals

        arrays = {name: _restored(values, self.columns[name]) for name, values in table.items()}
        frame = narwhals.from_arrow(pa.table(arrays), backend=self.library).to_native()
        if index := [name for name in table if self.columns[name].index]:
            frame = frame.set_index(index)
        if numbered := {n: c.name for n, c in self.columns.items() if c.name != n}:
            frame = frame.rename(columns=numbered)
        return frame


def is_frame(value: object) -> bool:
    return isinstance(value, DataTable) or _library(value) in ("pandas", "polars")


def _library(value: object) -> str | None:
    """Told without importing either library, which takes longer than drawing a dataset."""
    frames = [kind for kind in type(value).__mro__ if kind.__name__ == "DataFrame"]
    return frames[-1].__module__.partition(".")[0] if frames else None


def _index_names(frame: Frame) -> list[Any]:
    """The columns that a pandas index becomes. Plain row numbers become none."""
    if _library(frame) != "pandas" or (frame.index.name is None and frame.index.dtype.kind == "i"):
        return []
    return list(frame.reset_index().columns[: frame.index.nlevels])


def _as_arrow(frame: Frame) -> pa.Table:
    import narwhals

    if _library(frame) == "pandas":
        frame = frame.reset_index(drop=not _index_names(frame)).rename(columns=str)
    try:
        return narwhals.from_native(frame, eager_only=True).to_arrow()
    except (pa.ArrowException, ValueError) as error:
        raise VizbenchError(
            f"the data frame cannot be stored ({error}). Give each column a name of its own and "
            "one type."
        ) from None


def _as_numpy(name: str, column: pa.ChunkedArray) -> NDArray:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _texts(column.to_pylist())
    if types.is_null(kind) or "string" in str(kind).partition("<")[0]:
        return _texts(column.to_pylist())
    if types.is_decimal(kind) or (types.is_boolean(kind) and column.null_count):
        column = column.cast(pa.float64())
    values = column.to_numpy()
    if values.dtype.kind not in "biufM":
        raise VizbenchError(
            f"the column {name} holds {kind} values. Convert it to numbers, text or dates."
        )
    return values


def _texts(values: Sequence[Any]) -> NDArray:
    texts = [None if value is None else str(value) for value in values]
    return np.array(texts, object if None in texts else str)


def _described_columns(frame: Frame) -> dict[str, FrameColumn]:
    columns = {
        name: FrameColumn(name=name, times=values.dtype.name if values.dtype.kind == "M" else None)
        for name, values in DataTable.of(frame).items()
    }
    if isinstance(frame, DataTable):
        return columns
    table = _as_arrow(frame)
    for name, column in columns.items():
        kind = table[name].type
        column.time_zone = getattr(kind, "tz", None)
        if pa.types.is_dictionary(kind):
            column.categories = list(map(str, table[name].combine_chunks().dictionary.to_pylist()))
            column.ordered = kind.ordered
    for name in _index_names(frame):
        columns[str(name)].index = True
    for name in frame.columns:
        if isinstance(name, int):
            columns[str(name)].name = name
    return columns


def _restored(values: NDArray, column: FrameColumn) -> pa.Array:
    array = pa.array(values, pa.string() if values.dtype.kind in "UO" else None, from_pandas=True)
    if column.time_zone:
        return array.cast(pa.timestamp(array.type.unit, column.time_zone))
    if column.categories is None:
        return array
    names = [*column.categories, *sorted({*values.tolist()} - {None, *column.categories})]
    place = {name: number for number, name in enumerate(names)}
    codes = pa.array([place.get(value) for value in values.tolist()], pa.int32())
    return pa.DictionaryArray.from_arrays(
        codes, pa.array(names, pa.string()), ordered=column.ordered
    )


def occurrences(values: NDArray) -> NDArray[np.int64]:
    """For each value, how many equal ones stand before it."""
    order = np.argsort(values, kind="stable")
    ordered, counts = values[order], np.empty(len(values), np.int64)
    counts[order] = np.arange(len(values)) - ordered.searchsorted(ordered)
    return counts
