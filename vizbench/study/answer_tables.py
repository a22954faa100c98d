"""A file of responses, reVISit's or anyone's, as a table with one row for each answered trial."""

import re
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few
from vizbench.files.tables import AMBIGUOUS_NUMBER, BLANKS, Table, read_roles
from vizbench.study.trial_notes import RESPONSE_ID, TRIAL_NAME, TrialNote

TIME = "(time|rt|(response|reaction|completion)time|duration)"
ROLES = {
    "participant": ["(participant|subject|worker|user)(id)?", "pid"],
    "technique": ["(parameters)?technique", "visuali[sz]ation|vis", "condition"],
    "answer": ["answer", "response", "prediction"],
    "truth": ["truth|groundtruth|correctanswer|trueanswer", "label|expected|solution"],
    "id": ["(instance|item|stimulus)id", "id", "instance|item|stimulus"],
    "milliseconds": ["cleanedduration", rf"{TIME}\(?(ms|milliseconds)\)?"],
    "seconds": [rf"{TIME}\(?(s|sec|seconds)\)?", "seconds"],
    "time": [TIME],
    "trialid": ["trialid"],
    "responseid": ["responseid"],
}
REQUIRED = ("participant", "technique", "answer")
REVISIT_COLUMNS = {"participantid", "trialid", "responseid"}
NOT_ANSWERS = ("windowEvents", "metaData", "participantTags")
MISSING = BLANKS | {"undefined"}  # as older versions of reVISit write


@dataclass(frozen=True)
class AnswerTable:
    table: Table
    """Its columns are named by `ROLES`."""
    others: dict[str, str]
    """The columns that may hold parameters: each one's name in `table`, by its title."""
    trial_notes: list[TrialNote] = field(default_factory=list)
    """One for each row, if vizbench exported the study."""
    remarks: list[str] = field(default_factory=list)


def read_answer_table(path: PathLike, include_unfinished: bool) -> AnswerTable:
    table = read_roles(path, ROLES, REQUIRED)
    others = {title: column for column, title in table.titles.items() if column not in ROLES}
    found = AnswerTable(table, others)
    titles = {re.sub(r"[\W_]", "", title.lower()) for title in table.titles.values()}
    if titles and not table.lines:
        raise VizbenchError(f"{table.name} holds no responses, only a header.")
    if titles >= REVISIT_COLUMNS:
        found = _from_revisit(table, include_unfinished)
    if missing := [role for role in REQUIRED if role not in found.table.columns]:
        has = (
            f"it has {first_few(list(table.titles.values()), 12)}"
            if table.titles
            else "it has none"
        )
        raise VizbenchError(
            f"{table.name} needs a header with the column(s) {', '.join(missing)}; {has}."
        )
    if not found.table.lines:
        raise VizbenchError(" ".join([f"{table.name} holds no responses.", *found.remarks]))
    return found


def _from_revisit(table: Table, include_unfinished: bool) -> AnswerTable:
    table = table.where([name not in NOT_ANSWERS for name in table.columns["responseid"]])
    exported = {name: TRIAL_NAME.fullmatch(name) for name in set(table.columns["trialid"])}
    trials = {name: match for name, match in exported.items() if match}
    if trials:
        # A trial that ran out of time is saved without any response, like a page of text.
        rows = zip(table.columns["trialid"], table.columns["responseid"], strict=True)
        table = table.where([name in trials and part in (RESPONSE_ID, "") for name, part in rows])
    else:
        table = _scored_rows(table)
    table, remarks = _finished(table, include_unfinished)
    names, columns = table.columns["trialid"], dict(table.columns)
    if table.titles.get("time", "").lower() == "duration":
        columns["milliseconds"] = _durations(table)
    if trials:
        columns |= {part: [trials[name][part] for name in names] for part in ("technique", "id")}
        table = replace(table, columns=columns)
        return AnswerTable(table, {}, _trial_notes(table), remarks)
    given = {t.removeprefix("parameters_"): c for c, t in table.titles.items() if c not in ROLES}
    others = {title: column for title, column in given.items() if column.startswith("parameters_")}
    return AnswerTable(replace(table, columns={"id": names} | columns), others, [], remarks)


def _durations(table: Table) -> list[str]:
    """Without the time spent in other windows, wherever reVISit could tell it."""
    whole = table.columns["time"]
    cleaned = zip(table.columns.get("milliseconds", whole), whole, strict=True)
    durations = [b if a.lower() in MISSING or a[0] == "-" else a for a, b in cleaned]
    for row, duration in enumerate(durations):
        if AMBIGUOUS_NUMBER.fullmatch(duration):
            raise table.mistake(
                row,
                f"the duration {duration!r} is not in whole "
                "milliseconds. Save the file without thousands separators.",
            )
    return durations


def _scored_rows(table: Table) -> Table:
    """In a study from elsewhere, the trials are the components that have a correct answer."""
    if "truth" not in table.columns:
        raise VizbenchError(
            f"{table.name} has no correctAnswer. Download it again with that column."
        )
    names = table.columns["trialid"]
    keyed = [truth.lower() not in MISSING for truth in table.columns["truth"]]
    trials = {name for name, has_key in zip(names, keyed, strict=True) if has_key}
    rows = zip(names, table.columns["responseid"], keyed, strict=True)
    return table.where([has_key or (name in trials and not part) for name, part, has_key in rows])


def _finished(table: Table, include_unfinished: bool) -> tuple[Table, list[str]]:
    statuses = [status.lower() for status in table.columns.get("status", [])]
    unwanted = {"rejected": "Left out as rejected in reVISit"}
    if not include_unfinished:
        unwanted["in progress"] = "Left out as still in progress (see --include-unfinished)"
    remarks = []
    for status, why in unwanted.items():
        rows = zip(table.columns["participant"], statuses, strict=False)
        if who := sorted({participant for participant, found in rows if found == status}):
            remarks.append(f"{why}: {first_few(who)}.")
    if statuses:
        table = table.where([status not in unwanted for status in statuses])
    # reVISit lists the trials that a participant has not reached yet too, without a duration.
    signs = [table.columns[c] for c in ("answer", "time", "milliseconds") if c in table.columns]
    if len(signs) > 1:
        rows_of_signs = zip(*signs, strict=True)
        table = table.where([not MISSING.issuperset(map(str.lower, r)) for r in rows_of_signs])
    if len(stages := sorted(set(table.columns.get("stage", [])))) > 1:
        remarks.append(f"The stages {first_few(stages)} are analysed together.")
    return table, remarks


def _trial_notes(table: Table) -> list[TrialNote]:
    notes: dict[str, TrialNote] = {}
    descriptions = table.columns.get("description", [])
    if not any(descriptions):
        return []
    for row, description in enumerate(descriptions):
        try:
            if description not in notes:
                notes[description] = TrialNote.model_validate_json(description)
        except ValidationError:
            raise table.mistake(
                row,
                "the description is not one that this vizbench "
                "exports. Delete that column and add --against COMPARISON.",
            ) from None
    return [notes[description] for description in descriptions]
