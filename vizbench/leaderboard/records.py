"""The records of reruns. They are kept outside the board, where no pull request can put one."""

from datetime import datetime
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.labels import Label
from vizbench.core.metrics import title
from vizbench.leaderboard.entries import Entry
from vizbench.store.audit_record import Audit
from vizbench.store.manifests import Manifest
from vizbench.store.suite import home_folder


class Rerun(Manifest):
    FILE = "rerun.json"
    KIND = "rerun"

    entry: str
    entry_digest: str
    """A changed entry has another, and so loses its mark."""
    finished: datetime
    data_seed: int
    seeds: list[int]
    metric: str
    claimed: float
    score: float
    tolerance: float
    same_pictures: bool
    reproduced: bool
    sample_labels: list[Label]
    audit: Audit
    versions: dict[str, str]

    def __str__(self) -> str:
        pictures = "" if self.same_pictures else " Its code does not draw its sample pictures."
        return (
            f"{self.entry} {'is reproduced' if self.reproduced else 'did not hold up'}: "
            f"{title(self.metric)} {self.score:.4g} on fresh data, {self.claimed:.4g} claimed, "
            f"tolerance {self.tolerance:.2g}.{pictures}"
        )


def records_folder(given: PathLike | None, board: Path) -> Path:
    folder = Path(given) if given else home_folder() / "reruns"
    if folder.resolve().is_relative_to(board.resolve()):
        raise VizbenchError(
            f"{folder} is inside {board}, where a submitter could write. Keep --records outside."
        )
    return folder


def latest_rerun(records: Path, entry: Entry) -> tuple[Rerun, Path] | None:
    folders = [file.parent for file in records.glob(f"{entry.digest}/*/{Rerun.FILE}")]
    found = [(Rerun.read(folder), folder) for folder in folders]
    own = [pair for pair in found if pair[0].entry_digest == entry.digest]
    return max(own, key=lambda pair: pair[0].finished, default=None)
