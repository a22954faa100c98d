"""What could come next on the command line."""

import re
from contextlib import suppress

from vizbench.core.errors import VizbenchError
from vizbench.tracks.expressions import USAGE
from vizbench.tracks.metrics import METRICS
from vizbench.tracks.rows import Row
from vizbench.tracks.workspace import Workspace

MAX_SUGGESTIONS = 10


def complete(space: Workspace, text: str) -> list[dict[str, object]]:
    """Whole command lines that finish the last word, best first, with the row that each names."""
    typed = re.split(r"[\s()&|^!~,]", text)[-1]
    head, wanted = text.removesuffix(typed), typed.casefold()
    clause = head
    while (shorter := re.sub(r"\([^()]*\)", " _ ", clause)) != clause:
        clause = shorter
    verb, *given = clause.rpartition("(")[2].split() or [""]
    verb = verb.lower()

    options: list[tuple[str, str, int | None]] = []
    if not verb or verb == "help":
        options += [(name, usage, None) for name, usage in USAGE.items() if name.startswith(wanted)]
    if verb == "filter" and given:
        with suppress(VizbenchError):
            names = space.resolve(given[0])[0].track.attribute_names
            options += [(name, "attribute", None) for name in names if name.startswith(wanted)]
    elif verb in METRICS and len(given) == 2:
        options += [
            (by, "or seconds", None) for by in ("duration", "event") if by.startswith(wanted)
        ]
    elif verb != "help" and not (given and verb in ("threshold", "rename", "color", "negate")):
        fitting = [row for row in space.rows if wanted in row.track.id.casefold()]
        for row in _suited(space, fitting, verb, given, wanted):
            options.append((row.track.id, row.track.kind, row.key))
    return [
        {"text": head + word, "word": word, "hint": hint, "key": key}
        for word, hint, key in options[:MAX_SUGGESTIONS]
    ]


def _suited(
    space: Workspace, rows: list[Row], verb: str, given: list[str], wanted: str
) -> list[Row]:
    """Only tracks that the command can take, and the likeliest for it first."""
    if verb in ("threshold", "roc") and not given:
        rows = [row for row in rows if row.track.scored]
    if verb == "remove":
        rows = [row for row in rows if row.track.kind in ("derived", "metric")]
    kind = ("label" if given else "classifier") if verb in (*METRICS, "roc") else None
    classes = {row.track.name for row in space.rows if row.track.id in given}
    return sorted(
        rows,
        key=lambda row: (
            row.track.id in given,
            row.visible == (verb == "show"),
            kind is not None and row.track.kind != kind,
            not row.track.id.casefold().startswith(wanted),
            row.track.name not in classes,
        ),
    )
