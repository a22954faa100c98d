"""Responses as a table with one row for each trial, whichever program saved them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from vizbench.core.errors import first_few
from vizbench.files.tables import BLANKS, Table
from vizbench.study.trial_notes import TrialNote

REQUIRED = ("participant", "technique", "answer")
MISSING = BLANKS | {"undefined"}  # as older versions of reVISit write
LONGEST_CELL = 200
"""An array of text gives every cell the room of its longest."""


@dataclass(frozen=True)
class AnswerTable:
    table: Table
    """Its columns are named by their roles."""
    others: dict[str, str]
    """The columns that may hold parameters: each one's name in `table`, by its title."""
    trial_notes: list[TrialNote] = field(default_factory=list)
    """One for each row, if vizbench exported the study."""
    remarks: list[str] = field(default_factory=list)


def without_participants(table: Table, whom: Mapping[str, set[str]]) -> tuple[Table, list[str]]:
    """The table without these participants, and a remark for each reason to leave some out."""
    gone: set[str] = set()
    remarks = []
    for reason, participants in whom.items():
        if new := sorted(participants - gone):
            remarks.append(f"Left out as {reason}: {first_few(new)}.")
        gone |= participants
    return table.where([who not in gone for who in table.columns["participant"]]), remarks
