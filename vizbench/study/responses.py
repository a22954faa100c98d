"""People's responses, scored."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.metrics import item_scores
from vizbench.core.scoring import Answered, farthest_labels
from vizbench.files.numbers import NUMBER
from vizbench.files.tables import Table
from vizbench.study.answer_tables import LONGEST_CELL, MISSING, REQUIRED, AnswerTable
from vizbench.study.trial_notes import Scoring

ERROR_RATE, TIME = "error_rate", "time"
SECONDS_PER_UNIT = {"milliseconds": 0.001, "seconds": 1.0, "time": 1.0}
MOST_TECHNIQUES = 24
# reVISit writes some single answers as a list of one, and spreadsheets add a percent sign.
WRAPPING = re.compile(r'\[\s*"?([^",\]]*)"?\s*\]|(.*\d)\s*%')

Columns = dict[str, NDArray]


@dataclass(frozen=True)
class Responses:
    """Every array has one entry for each response."""

    participants: NDArray[np.str_]
    techniques: NDArray[np.str_]
    ids: NDArray[np.str_]
    """Empty text where the file names no instance."""
    answered: NDArray[np.bool_]
    unreadable: NDArray[np.bool_]
    """Answers that are no number, where a quantity was asked for."""
    measures: Columns
    """The main error first, then other errors and the time. NaN where there is none."""
    parameters: Columns
    planned: Columns
    """The conditions that the study's plan merged some parameters into."""

    @property
    def main_measure(self) -> str:
        return next(iter(self.measures))

    def where(self, keep: NDArray[np.bool_]) -> Self:
        def kept(part: Any) -> Any:
            return {n: c[keep] for n, c in part.items()} if isinstance(part, dict) else part[keep]

        return replace(self, **{name: kept(part) for name, part in vars(self).items()})


def right_answers(kind: str, truths: NDArray, answers: NDArray) -> NDArray[np.bool_]:
    """Nobody hits a real number exactly, so there a tenth either way is right."""
    return item_scores("percent10" if kind == "real" else "accuracy", truths, answers) == 1


def score_responses(
    read: AnswerTable, scoring: Scoring, known: Columns | None, techniques: list[str]
) -> Responses:
    """`known` holds a comparison's test rows, and `techniques` its spellings of their names."""
    table = read.table
    for role in sorted(table.columns.keys() & {*REQUIRED, "truth", "id"}):
        lengths = np.fromiter(map(len, table.columns[role]), int)
        fault = f"the {role} is over {LONGEST_CELL} characters long. Shorten it, or delete the row"
        _refuse_first(table, lengths > LONGEST_CELL, fault)
    for role in ("participant", "technique"):
        _refuse_first(
            table, np.array(table.columns[role]) == "", f"no {role}. Fill it in, or delete the row"
        )
    ids = np.char.lower(table.columns.get("id", [""] * len(table.lines)))
    parameters = _written_parameters(read)
    truths = _Answers.of(table, "truth", [str(note.truth) for note in read.trial_notes])
    if known is not None and (rows := _rows_of(table, ids, known, truths)) is not None:
        stored = _Answers.of(table, "stored", known["label"][rows].astype(str).tolist())
        differing = truths.given & ~truths.equal(stored)
        _refuse_first(table, differing, "the truth is not that instance's label. Correct the key")
        truths = stored
        parameters |= {name: known[name][rows] for name in known.keys() - {"id", "label"}}
    answers = _Answers.of(table, "answer")
    truths = truths.spread_over(ids, ~answers.given)
    fix = "no truth. Give one, or an instance id and --against COMPARISON"
    _refuse_first(table, answers.given & ~truths.given, fix)
    if not read.trial_notes:  # an exported study's widget gives answers of the right kind
        _check_they_meet(table, scoring, truths, answers, known)
    if scoring.kind != "cell":
        parameters["label"] = truths.column
    planned = {
        name: np.array([note.conditions.get(name, "") for note in read.trial_notes])
        for name in (read.trial_notes[0].conditions if read.trial_notes else ())
    }
    return Responses(
        participants=np.array(table.columns["participant"]),
        techniques=_techniques(table, techniques),
        ids=ids,
        answered=answers.given,
        unreadable=answers.given & np.isnan(answers.numbers) & (scoring.kind in ("whole", "real")),
        measures=_errors(scoring, truths, answers) | _times(table, answers.given),
        parameters=dict(sorted(parameters.items())),
        planned=planned,
    )


def _refuse_first(table: Table, faulty: NDArray[np.bool_], fault: str) -> None:
    if faulty.any():
        raise table.mistake(int(faulty.argmax()), f"{fault}.")


@dataclass(frozen=True)
class _Answers:
    """A column in the forms in which its cells are compared: 2, "2 " and 2.0 are one answer."""

    texts: NDArray[np.str_]
    numbers: NDArray[np.float64]
    """NaN for what is no number."""

    @classmethod
    def of(cls, table: Table, column: str, preferred: list[str] | None = None) -> "_Answers":
        cells = preferred or table.columns.get(column, [""] * len(table.lines))
        spellings, firsts, codes = np.unique(cells, return_index=True, return_inverse=True)
        texts = [_bare(cell) for cell in spellings.tolist()]
        numeric = [bool(NUMBER.fullmatch(text)) for text in texts]
        lines = [table.lines[row] for row in firsts]
        distinct = replace(table, columns={column: texts}, lines=lines)
        numbers = np.full(len(texts), np.nan)
        # The times show whether this file's decimal mark is a comma.
        times = [cell for unit in SECONDS_PER_UNIT for cell in table.columns.get(unit, [])[:100]]
        distinct = distinct.where(numeric)
        distinct.columns[TIME] = times
        numbers[numeric] = distinct.numbers(column, alongside=[TIME])
        return cls(np.array(texts)[codes], numbers[codes])

    @property
    def given(self) -> NDArray[np.bool_]:
        return ~np.isin(self.texts, list(MISSING))

    @property
    def column(self) -> NDArray:
        """Whole numbers, real numbers or text, whichever all cells are."""
        if np.isnan(self.numbers).any():
            return self.texts
        is_whole = np.all((self.numbers % 1 == 0) & (np.abs(self.numbers) < 2**53))
        return self.numbers.astype(np.int64) if is_whole else self.numbers

    def equal(self, other: "_Answers") -> NDArray[np.bool_]:
        return (self.texts == other.texts) | np.isclose(self.numbers, other.numbers, 1e-12, 0)

    def spread_over(self, ids: NDArray, wanting: NDArray[np.bool_]) -> "_Answers":
        """A trial that ran out of time has no key in reVISit's file; other rows of its id do."""
        source = dict(zip(ids[self.given].tolist(), np.flatnonzero(self.given), strict=True))
        rows = np.arange(len(ids))
        for row in np.flatnonzero(wanting & ~self.given & (ids != "")):
            rows[row] = source.get(ids[row], row)
        return _Answers(self.texts[rows], self.numbers[rows])


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").casefold().split())


def _bare(cell: str) -> str:
    cell = _folded(cell)
    if wrapped := WRAPPING.fullmatch(cell):
        cell = wrapped[1] or wrapped[2] or ""
    return cell.strip()


def _check_they_meet(
    table: Table, scoring: Scoring, truths: _Answers, answers: _Answers, known: Columns | None
) -> None:
    """Answers such as f and j, against truths such as left and right, would all count as wrong."""
    if len(table.lines) < 2:
        return
    if scoring.metric != "accuracy" or scoring.kind == "real":
        meet = not np.isnan(answers.numbers).all() and not np.isnan(truths.numbers).all()
    else:
        labels = [] if known is None else np.unique(known["label"]).astype(str).tolist()
        possible = [*np.unique(truths.texts[truths.given]), *map(_bare, labels)]
        meet = bool(
            np.any(np.isin(answers.texts, possible) | np.isin(answers.numbers, truths.numbers))
        )
    if not meet:
        said, true = (first_few(np.unique(a.texts[a.given]).tolist(), 3) for a in (answers, truths))
        raise VizbenchError(
            f"In {table.name} the answers ({said or 'none'}) and the truths ({true or 'none'}) "
            "share no value. Write them alike, name their columns with --column answer=TITLE, or "
            "score estimates by their distance with --task."
        )


def _rows_of(table: Table, ids: NDArray, known: Columns, truths: _Answers) -> NDArray | None:
    """Each response's test row. None for a study on other instances, which has its own key."""
    place = {instance_id: row for row, instance_id in enumerate(known["id"].tolist())}
    rows = np.array([place.get(instance_id, -1) for instance_id in ids.tolist()])
    if rows.max() < 0 and (truths.given.any() or "id" not in table.columns):
        return None
    stray = f"{first_few(np.unique(ids[rows < 0]).tolist(), 3)}"
    fault = f"no test instance of the comparison has this id ({stray}). Give the study's comparison"
    _refuse_first(table, rows < 0, fault)
    return rows


def _written_parameters(read: AnswerTable) -> Columns:
    if notes := read.trial_notes:
        columns = {name: [n.parameters.get(name) for n in notes] for name in notes[0].parameters}
        return {name: np.array(cells) for name, cells in columns.items() if None not in cells}
    found = {}
    for title, column in read.others.items():
        cells = read.table.columns[column]
        if max(map(len, cells)) > LONGEST_CELL:  # comments, which are no parameter
            continue
        numeric = all(map(NUMBER.fullmatch, set(cells)))
        found[title] = _Answers.of(read.table, column).column if numeric else np.array(cells)
    return found


def _techniques(table: Table, official: list[str]) -> NDArray[np.str_]:
    written = list(dict.fromkeys(table.columns["technique"]))
    spelling = {_folded(name): name for name in [*reversed(written), *official]}
    unified = {name: spelling[_folded(name)] for name in written}
    if (count := len(set(unified.values()))) > MOST_TECHNIQUES:
        raise VizbenchError(
            f"{table.name} has {count:,} techniques ({first_few(written, 3)}), and the limit is "
            f"{MOST_TECHNIQUES}. Name the right column with --column technique=TITLE."
        )
    table.mention_lookalikes(unified.values(), "techniques")
    return np.array([unified[name] for name in table.columns["technique"]])


def _errors(scoring: Scoring, truths: _Answers, answers: _Answers) -> Columns:
    """A missing or unreadable answer is wrong, and as far off as a label can be."""
    right = answers.given & truths.equal(answers)
    if scoring.kind == "real":
        right = right_answers(scoring.kind, truths.numbers, answers.numbers)
    if scoring.metric == "accuracy" and not scoring.percent:
        return {ERROR_RATE: 1.0 - right}
    labels, readable = truths.numbers, ~np.isnan(answers.numbers)
    low, high = scoring.span or (np.nanmin(labels), np.nanmax(labels))
    filled = np.where(readable, answers.numbers, farthest_labels(labels, low, high))
    answered = Answered(labels, filled, readable)
    errors: Columns = {}
    if scoring.metric != "accuracy":
        errors[scoring.metric] = answered.item_errors(scoring.metric)
    errors[ERROR_RATE] = 1.0 - right
    if scoring.percent:
        errors["log_error"] = answered.item_scores("log_error")
    return errors


def _times(table: Table, answered: NDArray[np.bool_]) -> Columns:
    """The time of a trial that ran out is the limit, not a response time."""
    column = next((name for name in SECONDS_PER_UNIT if name in table.columns), None)
    if column is None:
        return {}
    timed = answered & [cell.lower() not in MISSING for cell in table.columns[column]]
    title = table.titles.get(column, TIME)
    units = {title: column}
    cells = replace(table, columns={title: table.columns[column]}, titles=units).where(
        timed.tolist()
    )
    times = np.full(len(timed), np.nan)
    times[timed] = np.multiply(cells.numbers(title), SECONDS_PER_UNIT[column])
    _refuse_first(table, times < 0, f"{title} is negative. Leave the cell empty if it is unknown")
    return {TIME: times} if timed.any() else {}
