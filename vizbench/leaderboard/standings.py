"""The tables of both boards, as the page and the JSON and CSV files show them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vizbench.analysis.intervals import Sample, score_interval
from vizbench.core.metrics import gain, skill_metric
from vizbench.core.scoring import has_learned
from vizbench.leaderboard.entries import BOARDS, REFERENCE, Entry
from vizbench.leaderboard.ranking import board_ranks, overall_ranks
from vizbench.leaderboard.records import Rerun
from vizbench.store.audit_record import Audit
from vizbench.store.suite import Suite, SuiteTask

SETTINGS = ("zero-shot", "trained")
TRACKS = ("full", "short")
Key = tuple[str, str, str | None, str, str]
"""A contest's board, task, technique, setting and track."""


@dataclass(frozen=True)
class Row:
    entry: Entry
    rerun: Rerun | None
    fields: dict[str, Any]
    """The row of the CSV file."""

    @property
    def audit(self) -> Audit:
        """A rerun's, where there is one: the entry's own is the submitter's word."""
        return self.rerun.audit if self.rerun else self.entry.manifest.audit


@dataclass(frozen=True)
class Contest:
    """Entries that are ranked against each other."""

    board: str
    task: SuiteTask
    technique: str | None
    setting: str
    track: str
    rows: list[Row]


@dataclass(frozen=True)
class Overall:
    board: str
    setting: str
    track: str
    family: str
    contests: list[str]
    rows: list[dict[str, Any]]


def contests_of(
    entries: Sequence[Entry], reruns: Mapping[str, Rerun], suite: Suite
) -> list[Contest]:
    """`reruns` go by entry digest."""
    groups: dict[Key, list[tuple[str, Entry]]] = {}
    for entry in entries:
        stored = entry.manifest
        technique = stored.technique if stored.board == "models" else None
        own = (stored.board, stored.task, technique, stored.setting, TRACKS[bool(stored.items)])
        groups.setdefault(own, []).append((stored.name, entry))
        # The reference model on official pictures is the baseline that other models meet.
        if not technique and (official := entry.task.config_with(stored.images_digest)):
            baseline = ("models", stored.task, official, "trained", "full")
            groups.setdefault(baseline, []).append((REFERENCE, entry))
    _fill_short_track(groups)
    return [
        Contest(board, task, technique, setting, track, _rows(key, task, groups[key], reruns))
        for board in BOARDS
        for track in TRACKS
        for task, technique in _tables(board, list(suite.manifest.tasks.values()))
        for setting in SETTINGS
        if (key := (board, task.name, technique, setting, track)) in groups
    ]


def _fill_short_track(groups: dict[Key, list[tuple[str, Entry]]]) -> None:
    """Where pictures have a short entry, their full ones stand beside it on the same items."""
    for pictures in {key[:3] for key in groups if key[4] == "short"}:
        for setting in SETTINGS:
            short = groups.get((*pictures, setting, "short"), [])
            entered = {name for name, _ in short}
            for name, entry in groups.get((*pictures, setting, "full"), []):
                if entry.shortened and name not in entered:
                    short.append((name, entry.shortened))
            if short:
                groups[*pictures, setting, "short"] = short


def _tables(board: str, tasks: Sequence[SuiteTask]) -> Iterator[tuple[SuiteTask, str | None]]:
    for task in tasks:
        yield from ((task, t) for t in (task.techniques if board == "models" else [None]))


def _rows(
    key: Key, task: SuiteTask, named: list[tuple[str, Entry]], reruns: Mapping[str, Rerun]
) -> list[Row]:
    board, *_, track = key
    failed = {digest for digest, rerun in reruns.items() if not rerun.reproduced}
    if board == "visualizations":  # the reference model's failure is not the technique's
        skill = skill_metric(task.metric)
        failed |= {entry.digest for _, entry in named if not has_learned(entry.seed_scores[skill])}
    named.sort(key=lambda p: (p[1].digest in failed, -gain(task.metric, p[1].items.mean()), p[0]))
    ranked = [entry.items for _, entry in named if entry.digest not in failed]
    ranks = [*board_ranks(task.metric, ranked), *[None] * (len(named) - len(ranked))]
    return [
        _row(board, track, name, rank, entry, reruns.get(entry.digest))
        for (name, entry), rank in zip(named, ranks, strict=True)
    ]


def _row(
    board: str, track: str, name: str, rank: int | None, entry: Entry, rerun: Rerun | None
) -> Row:
    stored, task = entry.manifest, entry.task
    score, skill = score_interval(task.metric, Sample(entry.items)), skill_metric(task.metric)
    if rerun:
        status = "reproduced" if rerun.reproduced else "did not hold up"
    else:
        status = "not rerunnable" if stored.why_not_rerunnable else "not rerun"
    fields = {
        "board": board,
        "task": task.name,
        "technique": stored.technique,
        "setting": stored.setting,
        "track": track,
        "items": entry.items.shape[1],
        "rank": rank,
        "name": name,
        "author": stored.author,
        "metric": task.metric,
        "score": score.mean,
        "low": score.low,
        "high": score.high,
        "skill_metric": skill,
        "skill": float(np.mean(entry.seed_scores[skill])),
        "seeds": len(entry.items),
        "seeds_not_learned": sum(not has_learned(value) for value in entry.seed_scores[skill]),
        "learned": has_learned(entry.seed_scores[skill]),
        "unreadable": entry.unreadable,
        "unreadable_share": entry.unreadable / entry.items.size,
        "colour": stored.picture_channels == 3,
        "status": status,
        "rerun_score": rerun.score if rerun else None,
        "model": stored.training.model.spec if stored.training else None,
        "package": stored.package,
        "notes": stored.notes,
        "command": stored.command,
        "entry": stored.place,
    }
    return Row(entry, rerun, fields)


def overalls_of(contests: Sequence[Contest], suite: Suite) -> list[Overall]:
    """For each family of tasks. No technique draws both graphs and grids, so none spans them."""
    families: dict[str, list[SuiteTask]] = {}
    for task in suite.manifest.tasks.values():
        families.setdefault(task.family, []).append(task)
    ranks = {
        (c.board, c.setting, c.track, c.task.name, c.technique): {
            row.fields["name"]: row.fields["rank"] for row in c.rows if row.fields["rank"]
        }
        for c in contests
    }
    found = []
    for board, setting, track in sorted({key[:3] for key in ranks}, reverse=True):
        for family, tasks in families.items():
            tables = {
                " / ".join(filter(None, (task.name, technique))): ranks.get(
                    (board, setting, track, task.name, technique), {}
                )
                for task, technique in _tables(board, tasks)
            }
            if board == "visualizations":  # a task that nobody was ranked on tells none apart
                entered = {c.task.name for c in contests if c.board == board}
                tables = {name: t for name, t in tables.items() if t or name not in entered}
            if len(tasks) > 1 and any(tables.values()):
                rows = _overall_rows(tables)
                found.append(Overall(board, setting, track, family, list(tables), rows))
    return found


def _overall_rows(tables: Mapping[str, Mapping[str, int]]) -> list[dict[str, Any]]:
    overall = overall_ranks(list(tables.values()))
    names = sorted({name for ranks in tables.values() for name in ranks})
    rows: list[dict[str, Any]] = [
        {
            "rank": overall[name][0] if name in overall else None,
            "name": name,
            "mean_rank": overall[name][1] if name in overall else None,
            "entered": sum(name in ranks for ranks in tables.values()),
            "of": len(tables),
        }
        for name in names
    ]
    return sorted(rows, key=lambda row: (row["rank"] or np.inf, -row["entered"]))
