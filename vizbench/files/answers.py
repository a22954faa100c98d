"""Reading anyone's answers, lined up with a split's ids."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.labels import Label, Labels
from vizbench.core.replies import answer_in_reply
from vizbench.core.scoring import LARGEST_ANSWER
from vizbench.files.delimited import opened_text
from vizbench.files.numbers import AMBIGUOUS_NUMBER
from vizbench.files.tables import Table, read_table

COLUMNS = ["id", "prediction"]
OPTIONAL = ["split", "seed"]
MOST_ROWS = 20_000_000


def read_answer_table(path: PathLike, required: Sequence[str] = COLUMNS) -> Table:
    if Path(path).suffix.lower() == ".parquet":
        return _read_parquet(Path(path), required)
    if Path(path).suffix.lower() in (".jsonl", ".ndjson"):
        return _read_json_lines(Path(path), required)
    return read_table(path, required, most_rows=MOST_ROWS)


def answers_for(
    table: Table,
    split: str,
    ids: list[str],
    labels: Labels,
    items: int | None = None,
    what: str | None = None,
    question: str = "",
) -> list[Label | None]:
    """An answer for each of the split's `ids`, or its first `items`; None if it cannot be read.

    Rows of other splits must be marked as such. `what` names the split in messages. The task's
    `question` helps to read sentences.
    """
    if "split" in table.columns:
        table = table.where([cell.lower() == split for cell in table.columns["split"]])
    wanted, unasked = ids[:items], set(ids[items:] if items else ())
    table = table.where([cell.lower() not in unasked for cell in table.columns["id"]])
    found = [cell.lower() for cell in table.columns["id"]]
    _check_ids(table.name, found, wanted, what or f"the {split} split")
    cells = table.columns["prediction"]
    worded = {c: _worded(c, labels, question) for c in set(cells) if not _is_plain(c, labels)}
    if worded.keys() == set(cells) and set(worded.values()) == {None}:
        shown = first_few([repr(cell[:40]) for cell in sorted(worded)], 3)
        raise VizbenchError(
            f"No prediction in {table.name} is an answer to this task: it has {shown}. "
            f"{labels.answer_form}"
        )
    by_id = {instance_id: worded.get(cell) for instance_id, cell in zip(found, cells, strict=True)}
    plain = table.where([cell not in worded for cell in cells])
    by_id |= zip(map(str.lower, plain.columns["id"]), _answers(plain, labels), strict=True)
    return [by_id[instance_id] for instance_id in wanted]


def answer_in(text: str, labels: Labels, question: str = "") -> Label | None:
    """The answer that stands alone in `text`, or that its sentences give."""
    alone = _alone(text, labels)
    return _worded(text, labels, question) if alone is None else alone


def _alone(text: str, labels: Labels) -> Label | None:
    if "\n" in text.strip():  # a line break is no thousands separator
        return None
    with suppress(VizbenchError):
        return _answers(Table("", {"prediction": [text.strip()]}, [0]), labels)[0]
    return None


def _worded(text: str, labels: Labels, question: str) -> Label | None:
    answer = answer_in_reply(text, labels, question)
    return None if isinstance(answer, float) and abs(answer) > LARGEST_ANSWER else answer


def _cell(value: object) -> str:
    """A number that was stored as one cannot be taken for 1.234, the thousands."""
    text = "" if value is None else str(value).strip()
    return f"{text}0" if isinstance(value, float) and AMBIGUOUS_NUMBER.fullmatch(text) else text


def _read_json_lines(path: Path, required: Sequence[str]) -> Table:
    rows = {}
    with opened_text(path) as file:
        for number, line in enumerate(file, start=1):
            if not line.strip():
                continue
            try:
                row = {key.strip().lower(): value for key, value in json.loads(line).items()}
            except (ValueError, AttributeError, RecursionError):
                raise VizbenchError(
                    f"{path.name}, line {number}: this is no JSON object. Write one on each line."
                ) from None
            if missing := [name for name in required if name not in row]:
                raise VizbenchError(
                    f"{path.name}, line {number}: the key {missing[0]!r} is missing. Each line "
                    f"needs {', '.join(required)}."
                )
            rows[number] = {key: _cell(row[key]) for key in (*required, *OPTIONAL) if key in row}
    names = {*required, *(key for row in rows.values() for key in row)}
    columns = {name: [row.get(name, "") for row in rows.values()] for name in names}
    return Table(path.name, columns, list(rows))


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
            used = (*required, *OPTIONAL)
            stored = file.read([names[name] for name in used if name in names])
    except (OSError, pa.ArrowException):
        raise VizbenchError(f"{path} is not a whole Parquet file. Save it again.") from None
    columns = {name.lower(): list(map(_cell, cells)) for name, cells in stored.to_pydict().items()}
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
        is_start = 0 < len(ids) < len(wanted) and counts.keys() == set(wanted[: len(ids)])
        raise VizbenchError(
            f"{name} needs one row for each of the {len(wanted):,} ids of {what}. "
            f"Ids {'; '.join(found)}." + f" It has the first: add --items {len(ids)}." * is_start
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


def _is_plain(cell: str, labels: Labels) -> bool:
    if labels.kind != "nominal" and AMBIGUOUS_NUMBER.fullmatch(cell):
        return True  # the rest of the column tells what 1,234 means, or the file is refused
    return _alone(cell, labels) is not None
