"""Reading anyone's answers, lined up with a split's ids."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.labels import Label, Labels
from vizbench.core.scoring import LARGEST_ANSWER
from vizbench.files.numbers import AMBIGUOUS_NUMBER
from vizbench.files.tables import Table, read_table

COLUMNS = ["id", "prediction"]
MOST_ROWS = 20_000_000


def read_answer_table(path: PathLike, required: Sequence[str] = COLUMNS) -> Table:
    if Path(path).suffix.lower() == ".parquet":
        return _read_parquet(Path(path), required)
    return read_table(path, required, most_rows=MOST_ROWS)


def answers_for(
    table: Table,
    split: str,
    ids: list[str],
    labels: Labels,
    items: int | None = None,
    what: str | None = None,
) -> list[Label | None]:
    """An answer for each of the split's `ids`, or its first `items`; None if it cannot be read.

    Rows of other splits must be marked as such. `what` names the split in messages.
    """
    if "split" in table.columns:
        table = table.where([cell.lower() == split for cell in table.columns["split"]])
    wanted, unasked = ids[:items], set(ids[items:] if items else ())
    table = table.where([cell.lower() not in unasked for cell in table.columns["id"]])
    found = [cell.lower() for cell in table.columns["id"]]
    _check_ids(table.name, found, wanted, what or f"the {split} split")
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


def answer_in(text: str, labels: Labels) -> Label | None:
    with suppress(VizbenchError):
        return _answers(Table("", {"prediction": [text.strip()]}, [0]), labels)[0]
    return None


def _read_parquet(path: Path, required: Sequence[str]) -> Table:
    if not path.is_file():
        raise VizbenchError(f"There is no file {path}.")
    try:
        with pq.ParquetFile(path) as file:
            names = {name.lower(): name for name in file.schema_arrow.names}
            if not names.keys() >= set(required):
                raise VizbenchError(f"{path.name} needs the columns {', '.join(required)}.")
            if file.metadata.num_rows > MOST_ROWS:
                raise VizbenchError(f"{path.name} has more than the limit of {MOST_ROWS:,} rows.")
            used = (*required, "split", "seed")
            stored = file.read([names[name] for name in used if name in names])
    except (OSError, pa.ArrowException):
        raise VizbenchError(f"{path} is not a whole Parquet file. Save it again.") from None
    columns = {
        name.lower(): ["" if cell is None else str(cell).strip() for cell in cells]
        for name, cells in stored.to_pydict().items()
    }
    return Table(path.name, columns, list(range(1, len(stored) + 1)))


def _check_ids(name: str, ids: list[str], wanted: list[str], what: str) -> None:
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
            f"{name} needs one row for each of the {len(wanted):,} ids of {what}. "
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
    return answer_in(cell, labels) is not None
