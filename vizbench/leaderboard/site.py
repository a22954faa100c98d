"""`leaderboard build`: a static site, with the same rows as JSON and CSV beside it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.metrics import ERRORS, title
from vizbench.files.tables import csv_text
from vizbench.leaderboard import legend
from vizbench.leaderboard.checking import board_folder, check_folder
from vizbench.leaderboard.entries import N_SAMPLES, SAMPLES, sha256
from vizbench.leaderboard.records import latest_rerun, records_folder
from vizbench.leaderboard.standings import Contest, Overall, contests_of, overalls_of
from vizbench.reporting.pages import render_page
from vizbench.reporting.result_tables import cell_text
from vizbench.store.folders import check_unedited, write_files
from vizbench.store.sheets import label_text
from vizbench.store.site import SiteManifest
from vizbench.store.suite import SHORT_TRACK, Suite

PAGE, CSV, JSON = "index.html", "leaderboard.csv", "leaderboard.json"
SPACE_CARD = """---
title: vizbench leaderboard
sdk: static
tags: [leaderboard, vizbench]
---

Which drawing makes a task easier? Built with `vizbench leaderboard build`.
"""


def build_leaderboard(
    board: PathLike = "leaderboard",
    *,
    out: PathLike,
    records: PathLike | None = None,
    overwrite: bool = False,
) -> Path:
    """Check a board and write its site, which `publish` can make a Space. Gives the page's path.

    `records` is where `rerun_entry` kept its outcomes.

    >>> build_leaderboard("leaderboard", out="out/site")
    """
    suite, folder = Suite.open(), Path(out)
    if records and not Path(records).is_dir():
        raise VizbenchError(f"There is no folder {records}. Give the one that rerun wrote to.")
    with board_folder(board) as source:
        if folder.resolve().is_relative_to(source.resolve()):
            raise VizbenchError(f"{out} is inside the board. Choose an --out beside it.")
        kept = records_folder(records, source)
        checked = check_folder(source, suite)
        checked.raise_problems()
        reruns = {e.digest: found for e in checked.entries if (found := latest_rerun(kept, e))}
        files: dict[str, bytes] = {}
        pictures = {e.digest: _add_picture(files, e.path) for e in checked.entries}
    fresh = {digest: _add_picture(files, path) for digest, (_, path) in reruns.items()}
    contests = contests_of(checked.entries, {d: rerun for d, (rerun, _) in reruns.items()}, suite)
    overalls = overalls_of(contests, suite)
    page = render_page(
        __package__,
        "leaderboard.html.jinja",
        suite=suite.manifest,
        contests=contests,
        overalls=overalls,
        pictures=pictures,
        fresh=fresh,
        sample_labels={
            name: labels[:N_SAMPLES].tolist() for name, labels in suite.test_labels.items()
        },
        errors=ERRORS,
        legend=legend,
        short_track=SHORT_TRACK,
        number=cell_text,
        label_text=label_text,
        title=title,
    )
    files |= {
        JSON: json.dumps(_as_data(suite, contests, overalls, pictures), indent=1).encode(),
        "README.md": SPACE_CARD.encode(),
        PAGE: page.encode(),
    }
    files[CSV] = csv_text(row.fields for contest in contests for row in contest.rows).encode()
    _write(folder, files, overwrite)
    return folder / PAGE


def _add_picture(files: dict[str, bytes], folder: Path) -> str:
    """Named by content, so that entries on the same pictures share one file."""
    content = (folder / SAMPLES).read_bytes()
    files[name := f"pictures/{sha256(content)[:16]}.png"] = content
    return name


def _as_data(
    suite: Suite, contests: Sequence[Contest], overalls: Sequence[Overall], pictures: dict[str, str]
) -> dict[str, Any]:
    rows = [
        row.fields
        | {
            "seed_scores": row.entry.seed_scores,
            "pictures": pictures[row.entry.digest],
            "audit": row.audit.model_dump(),
            "rerun": row.rerun and row.rerun.model_dump(mode="json", exclude={"audit"}),
        }
        for contest in contests
        for row in contest.rows
    ]
    return {
        "format_version": 1,
        "suite_version": suite.manifest.version,
        "rows": rows,
        "overall": [vars(overall) for overall in overalls],
    }


def _write(folder: Path, files: dict[str, bytes], overwrite: bool) -> None:
    with SiteManifest.holding(folder):
        check_unedited(folder, overwrite)
        earlier = SiteManifest.read(folder).files if SiteManifest.is_in(folder) else []
        # Without its manifest the folder is not published, so a kill cannot publish a mixture.
        (folder / SiteManifest.FILE).unlink(missing_ok=True)
        write_files(folder, SiteManifest.KIND, files, overwrite, unrecorded=earlier)
        SiteManifest(files=sorted(files)).write(folder)
