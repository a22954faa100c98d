"""Reading a file of responses: reVISit's, jsPsych's, Qualtrics' or anyone's."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.files.delimited import plain_title
from vizbench.files.numbers import NUMBER
from vizbench.files.tables import Named, Table, check_named, read_roles
from vizbench.study.answer_tables import (
    LONGEST_CELL,
    MISSING,
    REQUIRED,
    AnswerTable,
    without_participants,
)
from vizbench.study.revisit_answers import from_revisit

TIME = "(time|rt|(response|reaction|completion)time|duration)"
ROLES = {
    "participant": ["(participant|subject|worker|user)(id)?", "pid|prolificpid", "runid"],
    "technique": ["(parameters)?technique", "visuali[sz]ation|vis", "condition"],
    "answer": ["answer", "response", "prediction"],
    "truth": [
        "truth|groundtruth|(correct|true)(answer|response)|correctkey",
        "label|expected|solution",
    ],
    "id": ["(instance|item|stimulus)id", "id", "instance|item|stimulus"],
    "milliseconds": ["cleanedduration", rf"{TIME}\(?(ms|milliseconds)\)?"],
    "seconds": [rf"{TIME}\(?(s|sec|seconds)\)?", "seconds"],
    "time": [TIME],
    "trialid": ["trialid"],
    "responseid": ["responseid"],
}
REVISIT_COLUMNS = {"participantid", "trialid", "responseid"}
JSPSYCH_PLUGIN = re.compile(r".+-response|survey(-.+)?")
JSPSYCH_OWN = re.compile(
    r"trial(type|index)|timeelapsed|internalnodeid|pluginversion|correct|success|timeout|failed.+"
    r"|viewhistory|stimulus|(study|session|run)id|prolificpid"
)
QUALTRICS_OWN = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|duration\(inseconds\)|finished"
    r"|recipient.+|external(data)?reference|location.+|distributionchannel|userlanguage"
)
QUALTRICS_TESTS = {"survey preview", "survey test", "spam", "1", "2", "8"}
"""Statuses, as words or as their codes."""


def read_answer_table(path: PathLike, include_unfinished: bool, named: Named) -> AnswerTable:
    """`named` holds the titles that the user gave for some of the `ROLES`."""
    if Path(path).suffix.lower() == ".json":
        raise VizbenchError(
            f"{Path(path).name} is JSON, and responses are read from a table. In reVISit's "
            "analysis view, download the tidy CSV instead; in jsPsych, save the data as CSV."
        )
    check_named([path], ROLES, REQUIRED, named)
    table = read_roles(path, ROLES, REQUIRED, named)
    titles = set(map(plain_title, table.titles.values()))
    if titles and not table.lines:
        raise VizbenchError(f"{table.name} holds no responses, only a header.")
    if titles >= REVISIT_COLUMNS:
        found = from_revisit(table, include_unfinished)
    elif _is_from_jspsych(table):
        found = _from_jspsych(table)
    elif "responseid" in titles:
        found = _from_qualtrics(table, include_unfinished)
    else:
        found = AnswerTable(table, _parameters(table))
    _check_columns(table, found.table.columns)
    found = _without_screens(found)
    if not found.table.lines:
        raise VizbenchError(" ".join([f"{table.name} holds no responses.", *found.remarks]))
    _refuse_second_header(found.table)
    return found


def _check_columns(table: Table, roles: Collection[str]) -> None:
    if missing := [role for role in REQUIRED if role not in roles]:
        has = first_few(list(table.titles.values()), 25) or "none"
        raise VizbenchError(
            f"{table.name} needs a header with the column(s) {', '.join(missing)}; it has {has}. "
            f"Give a row for each answer, and name a column with --column {missing[0]}=TITLE."
        )


def _parameters(table: Table, own: re.Pattern[str] | None = None) -> dict[str, str]:
    """The columns without a role, but for the program's `own` records."""
    others = {title: column for column, title in table.titles.items() if column not in ROLES}
    return {
        t: column for t, column in others.items() if not (own and own.fullmatch(plain_title(t)))
    }


def _is_from_jspsych(table: Table) -> bool:
    types = (cells for name, cells in table.columns.items() if plain_title(name) == "trialtype")
    return any(map(JSPSYCH_PLUGIN.fullmatch, set(next(types, ()))))


def _from_jspsych(table: Table) -> AnswerTable:
    """It saves a row for every screen. The trials are those with a truth."""
    remarks = []
    if "truth" in table.columns:
        keyed = [truth.lower() not in MISSING for truth in table.columns["truth"]]
        if screens := keyed.count(False):
            remarks.append(f"{screens:,} screens have no correct answer, so they are no trials.")
        table = table.where(keyed)
    columns = dict(table.columns)
    if table.titles.get("time", "").lower() == "rt":
        table = replace(table, titles=table.titles | {"milliseconds": "rt"})
        columns["milliseconds"] = columns.pop("time")
    if max(map(len, columns.get("id", ())), default=0) > LONGEST_CELL:  # the stimulus is a page
        del columns["id"]
    return AnswerTable(
        replace(table, columns=columns), _parameters(table, JSPSYCH_OWN), [], remarks
    )


def _from_qualtrics(table: Table, include_unfinished: bool) -> AnswerTable:
    people = table.columns.get("participant") or table.columns.get("responseid", [])
    table = replace(table, columns=table.columns | {"participant": people})

    def whose(column: str, values: set[str]) -> set[str]:
        rows = zip(people, table.columns.get(column, ()), strict=False)
        return {who for who, cell in rows if cell.lower() in values}

    left_out = {}
    if "finished" in table.columns:
        left_out["previews or spam in Qualtrics"] = whose("status", QUALTRICS_TESTS)
        if not include_unfinished:
            left_out["unfinished (see --include-unfinished)"] = whose("finished", {"false", "0"})
    table, remarks = without_participants(table, left_out)
    return AnswerTable(table, _parameters(table, QUALTRICS_OWN), [], remarks)


def _without_screens(found: AnswerTable) -> AnswerTable:
    """A row with neither an answer nor a truth is no trial, unless its item has one elsewhere."""
    table = found.table
    if "truth" not in table.columns or "trialid" in table.columns:
        return found
    truths, items = table.columns["truth"], table.columns.get("id", [""] * len(table.lines))
    keyed = {
        item for item, truth in zip(items, truths, strict=True) if truth.lower() not in MISSING
    }
    if not keyed:  # the truths are to come from a comparison
        return found
    trials = [
        not {answer.lower(), truth.lower()} <= MISSING or (item != "" and item in keyed)
        for answer, truth, item in zip(table.columns["answer"], truths, items, strict=True)
    ]
    if all(trials):
        return found
    remark = f"{trials.count(False):,} rows have neither answer nor truth, so they are no trials."
    return replace(found, table=table.where(trials), remarks=[*found.remarks, remark])


def _refuse_second_header(table: Table) -> None:
    """Only such a row is the one use of its participant, its technique and its answer."""
    uses = [table.columns[role].count(table.columns[role][0]) for role in REQUIRED]
    others = Counter(table.columns["technique"][1:])
    is_alone = uses == [1, 1, 1] and min(others.values(), default=0) > 1
    if is_alone and not NUMBER.fullmatch(table.columns["answer"][0]):
        cells = ", ".join(table.columns[role][0][:40] for role in REQUIRED)
        raise table.mistake(0, f"this row ({cells}) looks like a second header. Delete it.")
