"""The trials in reVISit's tidy CSV."""

from dataclasses import replace

from pydantic import ValidationError

from vizbench.core.errors import VizbenchError, first_few
from vizbench.files.numbers import AMBIGUOUS_NUMBER
from vizbench.files.tables import Table
from vizbench.study.answer_tables import MISSING, AnswerTable, without_participants
from vizbench.study.trial_notes import RESPONSE_ID, TRIAL_NAME, TrialNote

NOT_ANSWERS = ("windowEvents", "metaData", "participantTags")


def from_revisit(table: Table, include_unfinished: bool) -> AnswerTable:
    table = table.where([name not in NOT_ANSWERS for name in table.columns["responseid"]])
    exported = {name: TRIAL_NAME.fullmatch(name) for name in set(table.columns["trialid"])}
    trials = {name: match for name, match in exported.items() if match}
    if trials:
        # A trial that ran out of time is saved without any response, like a page of text.
        rows = zip(table.columns["trialid"], table.columns["responseid"], strict=True)
        table = table.where([name in trials and part in (RESPONSE_ID, "") for name, part in rows])
    else:
        table = _scored_rows(table)
    table, remarks = _finished(table, include_unfinished, exported=bool(trials))
    names, columns = table.columns["trialid"], dict(table.columns)
    if table.titles.get("time", "").lower() == "duration":
        columns["milliseconds"] = _durations(table)
    if trials:
        columns |= {part: [trials[name][part] for name in names] for part in ("technique", "id")}
        table = replace(table, columns=columns)
        return AnswerTable(table, {}, _trial_notes(table), remarks)
    given = {title.removeprefix("parameters_"): column for column, title in table.titles.items()}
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


def _finished(table: Table, include_unfinished: bool, exported: bool) -> tuple[Table, list[str]]:
    """The trials that were seen, of the participants who count."""
    people, seen = table.columns["participant"], _seen(table)
    statuses = [status.lower() for status in table.columns.get("status", [""] * len(people))]

    def whose(status: str) -> set[str]:
        return {who for who, found in zip(people, statuses, strict=True) if found == status}

    left_out = {"rejected in reVISit": whose("rejected")}
    if not include_unfinished:
        left_out["still in progress (see --include-unfinished)"] = whose("in progress")
    # Someone who declines consent skips to the end, and is marked as completed.
    saw = {who for who, was_seen in zip(people, seen, strict=True) if was_seen}
    left_out["having seen no trial"] = set(people) - saw
    if exported and not include_unfinished:
        missed = {who for who, was_seen in zip(people, seen, strict=True) if not was_seen}
        left_out["having stopped early (see --include-unfinished)"] = missed
    table, remarks = without_participants(table.where(seen), left_out)
    if len(stages := sorted(set(table.columns.get("stage", [])))) > 1:
        remarks.append(f"The stages {first_few(stages)} are analysed together.")
    return table, remarks


def _seen(table: Table) -> list[bool]:
    """reVISit lists the trials that were never reached too, with no answer and a time of −1."""
    blank = [""] * len(table.lines)
    answered = [cell.lower() not in MISSING for cell in table.columns.get("answer", blank)]
    if times := [table.columns[c] for c in ("time", "milliseconds") if c in table.columns]:
        shown = [any(cell[:1].isdigit() for cell in row) for row in zip(*times, strict=True)]
    else:  # then only someone who went through the whole study is known to have run out of time
        people = table.columns["participant"]
        active = {who for who, has in zip(people, answered, strict=True) if has}
        progress = (table.columns.get(c, blank) for c in ("status", "percentcomplete"))
        shown = [
            who in active and status != "in progress" and percent[:3] in ("", "100")
            for who, status, percent in zip(people, *progress, strict=True)
        ]
    return [a or b for a, b in zip(answered, shown, strict=True)]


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
