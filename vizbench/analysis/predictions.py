"""Reading anyone's predictions, lined up with a dataset's rows."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.labels import Label, Labels
from vizbench.files.numbers import AMBIGUOUS_NUMBER
from vizbench.files.tables import Table, read_table
from vizbench.store.dataset import Dataset

COLUMNS = ["id", "prediction"]
LARGEST_ANSWER = 1e12
"""Beyond this, a number is taken for no answer. Its square must stay finite."""


def read_predictions(path: PathLike, dataset: Dataset, split: str) -> NDArray:
    """One prediction for each row of the split, in its order. Other splits' rows must be marked."""
    return np.array(read_answers(path, dataset, split, strict=True))


def read_answers(path: PathLike, dataset: Dataset, split: str, strict: bool) -> list[Label | None]:
    """As `read_predictions`. Unless `strict`, a cell that holds no answer gives None."""
    is_parquet = Path(path).suffix.lower() == ".parquet"
    table = _read_parquet(Path(path), dataset) if is_parquet else read_table(path, COLUMNS)
    if "split" in table.columns:
        table = table.where([cell.lower() == split for cell in table.columns["split"]])
    wanted = dataset.rows(split)["id"].tolist()
    _check_ids(table.name, [cell.lower() for cell in table.columns["id"]], wanted, split)
    labels = dataset.manifest.task.labels
    if not strict:
        cells = table.columns["prediction"]
        readable = {cell: _is_answer(cell, labels) for cell in set(cells)}
        if not any(readable.values()):
            shown = first_few([repr(cell[:40]) for cell in sorted(readable)], 3)
            raise VizbenchError(
                f"No prediction in {table.name} is an answer to this task: it has {shown}. "
                f"{labels.answer_form}"
            )
        table = table.where([readable[cell] for cell in cells])
    by_id = dict(zip(map(str.lower, table.columns["id"]), _answers(table, labels), strict=True))
    return [by_id.get(instance_id) for instance_id in wanted]


def _read_parquet(path: Path, dataset: Dataset) -> Table:
    if not path.is_file():
        raise VizbenchError(f"There is no file {path}.")
    try:
        with pq.ParquetFile(path) as file:
            names = {name.lower(): name for name in file.schema_arrow.names}
            if not names.keys() >= set(COLUMNS):
                raise VizbenchError(f"{path.name} needs the columns {', '.join(COLUMNS)}.")
            if file.metadata.num_rows > dataset.manifest.size:
                raise VizbenchError(f"{path.name} has more rows than the dataset. Give one per id.")
            stored = file.read([names[name] for name in (*COLUMNS, "split") if name in names])
    except (OSError, pa.ArrowException):
        raise VizbenchError(f"{path} is not a whole Parquet file. Save it again.") from None
    columns = {
        name.lower(): ["" if cell is None else str(cell).strip() for cell in cells]
        for name, cells in stored.to_pydict().items()
    }
    return Table(path.name, columns, list(range(1, len(stored) + 1)))


def _check_ids(name: str, ids: list[str], wanted: list[str], split: str) -> None:
    counts, known = Counter(ids), set(wanted)
    problems = {
        "repeated": [instance_id for instance_id, count in counts.items() if count > 1],
        "unknown": [instance_id for instance_id in counts if instance_id not in known],
        "missing": [instance_id for instance_id in wanted if instance_id not in counts],
    }
    if found := [
        f"{len(some_ids):,} {kind}: {first_few([_shown(one) for one in some_ids])}"
        for kind, some_ids in problems.items()
        if some_ids
    ]:
        raise VizbenchError(
            f"{name} needs one row for each of the {len(wanted):,} ids of the {split} split. "
            f"Ids {'; '.join(found)}."
        )


def _shown(instance_id: str) -> str:
    return instance_id[:40] if instance_id.isalnum() else repr(instance_id[:40])


def _plain(answer: str) -> str | float:
    """Spreadsheets change letter case, and write 2 as 2.0."""
    with suppress(ValueError):
        return float(answer)
    return answer.casefold()


def _classes(table: Table, labels: Labels) -> list[str]:
    names = [str(value) for value in labels.values]
    spellings = {_plain(name): name for name in names}
    found = []
    for row, cell in enumerate(table.columns["prediction"]):
        if cell not in names and _plain(cell) not in spellings:
            raise table.mistake(row, f"{cell!r} is none of {first_few(names, 12)}.")
        found.append(cell if cell in names else spellings[_plain(cell)])
    return found


def _numbers(table: Table) -> list[float]:
    values = table.numbers("prediction")
    for row, value in enumerate(values):
        if abs(value) > LARGEST_ANSWER:
            raise table.mistake(row, f"{value:g} is too large for an answer.")
    return values


def _answers(table: Table, labels: Labels) -> Sequence[Label]:
    return _classes(table, labels) if labels.kind == "nominal" else _numbers(table)


def _is_answer(cell: str, labels: Labels) -> bool:
    if labels.kind != "nominal" and AMBIGUOUS_NUMBER.fullmatch(cell):
        return True  # the rest of the column tells what 1,234 means, or the file is refused
    with suppress(VizbenchError):
        _answers(Table("", {"prediction": [cell]}, [0]), labels)
        return True
    return False
