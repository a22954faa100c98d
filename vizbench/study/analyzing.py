"""`study analyze`: what people's responses show, and whether the models foresaw it."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from vizbench.analysis.gathering import results_of
from vizbench.analysis.results import Results
from vizbench.core.arguments import PathLike, as_list
from vizbench.core.errors import VizbenchError, first_few, unknown
from vizbench.core.resolve import TaskLike, resolve_task
from vizbench.files.tables import Named
from vizbench.store.folders import write_folder
from vizbench.study.agreement import Agreement
from vizbench.study.analysis import Analysis
from vizbench.study.analysis_report import report_files
from vizbench.study.answer_files import read_answer_table
from vizbench.study.answer_tables import AnswerTable
from vizbench.study.responses import ERROR_RATE, Responses, score_responses
from vizbench.study.subjects import outlying_participants
from vizbench.study.trial_notes import Scoring


def analyze(
    responses: PathLike,
    *,
    against: PathLike | None = None,
    dataset: PathLike | None = None,
    task: TaskLike | None = None,
    columns: Named | None = None,
    by: Sequence[str] = (),
    within: str | None = None,
    drop_outliers: bool = False,
    exclude: Sequence[str] = (),
    include_unfinished: bool = False,
    seed: int = 0,
    out: PathLike | None = None,
    overwrite: bool = False,
) -> Analysis:
    """Analyse reVISit's tidy CSV, or a table of participant, technique, answer and truth or id.

    `against` is a comparison to hold people against. `task` says how to score a table that comes
    without one. `by` names the parameters to break results down by, by default all. `columns` gives
    the titles of columns that go by other names: `{"answer": "Q1"}`.

    >>> analyze("responses.csv", against="out/outliers").accuracy
    """
    if against is not None and task is not None:
        raise VizbenchError("The comparison names the task already. Drop --task.")
    by, exclude = as_list(by), as_list(exclude)
    read = read_answer_table(responses, include_unfinished, columns or {})
    with nullcontext() if against is None else results_of([against], dataset) as results:
        known, names = (results.rows["test"], results.techniques) if results else (None, [])
        scored = score_responses(read, _scoring(read, results, task), known, names)
        if stray := sorted(set(exclude) - set(scored.participants.tolist())):
            raise unknown("participant", stray[0], set(scored.participants.tolist()))
        scored = _without(scored, exclude)
        outliers = outlying_participants(scored)
        dropped = sorted({*exclude, *(row["participant"] for row in outliers if drop_outliers)})
        scored = _without(scored, dropped)
        found = Analysis.of(scored, by, within, seed)
        found.outliers, found.dropped = outliers, dropped
        found.remarks += [*read.remarks, *_remarks(scored, results)]
        found.time_unit = "s" if read.table.columns.keys() & {"seconds", "milliseconds"} else None
        if results:
            contrasts = found.technique_contrasts(scored.main_measure)
            found.agreement = Agreement.of(scored, results, contrasts, within)
    if out is not None:
        write_folder(Path(out), "study-analysis", report_files(found, read.table.name), overwrite)
    return found


def _scoring(read: AnswerTable, results: Results | None, task: TaskLike | None) -> Scoring:
    if results:
        return Scoring.of(results.task.labels, results.task.metric)
    if task is not None:
        declared = resolve_task(task)[0]
        return Scoring.of(declared.answers, declared.main_metric)
    return read.trial_notes[0].scoring if read.trial_notes else Scoring()


def _without(responses: Responses, participants: Sequence[str]) -> Responses:
    keep = ~np.isin(responses.participants, list(participants))
    if not keep.any():
        raise VizbenchError("No participant is left. Exclude fewer.")
    return responses if keep.all() else responses.where(keep)


def _remarks(responses: Responses, results: Results | None) -> Iterator[str]:
    columns = (responses.participants, responses.techniques, responses.ids)
    trials = [row for row in zip(*(c.tolist() for c in columns), strict=True) if row[2]]
    if repeats := len(trials) - len(set(trials)):
        yield f"{repeats:,} responses repeat a participant's trial. All of them count."
    wrong = "They count as wrong"
    if responses.main_measure != ERROR_RATE:
        wrong += ", and as far off as a label can be"
    if unanswered := np.count_nonzero(~responses.answered):
        yield f"{unanswered:,} trials have no answer. {wrong}."
    if unreadable := np.count_nonzero(responses.unreadable):
        yield f"{unreadable:,} answers are no numbers. {wrong}."
    if results is None:
        return
    ours = np.unique(responses.techniques).tolist()
    strangers = [name for name in ours if name not in results.techniques]
    if strangers == ours:
        raise VizbenchError(
            f"The responses' techniques ({first_few(ours)}) are none of the comparison's "
            f"({first_few(results.techniques)}). Rename them in the file."
        )
    if strangers:
        yield f"The comparison has no model for {first_few(strangers)}."
    if idle := [
        f"{m} on {t}" for m, t in results.groups if t in ours and not results.learned(m, t)
    ]:
        yield f"People are not compared with {first_few(idle)}, which did not learn the task."
    if not np.isin(responses.ids, results.rows["test"]["id"]).any():
        yield "The responses name none of the comparison's instances, so items are not compared."
