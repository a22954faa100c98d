"""`study export`: a plan as a study for reVISit."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.store.comparison import ComparisonManifest
from vizbench.store.folders import write_folder
from vizbench.study.counterbalancing import DESIGNS
from vizbench.study.revisit_study import CONFIG, RevisitStudy
from vizbench.study.stored_plan import Plan

STUDY_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
LONGEST_LIMIT = 3600
LARGEST_ZOOM = 8


@dataclass(frozen=True)
class ExportedStudy:
    path: Path
    name: str
    groups: int
    trials: int

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return (
            f"Study: {self.path}, {self.trials} trials for each participant. Recruit a multiple "
            f"of {self.groups} to fill its groups evenly.\n"
            f"1. In {CONFIG}, fill in authors, date and contactEmail, and add a consent form.\n"
            f"2. Copy it to public/{self.name} in reVISit, and list it in public/global.json.\n"
            "3. For remote participants, set up Firebase or Supabase, and name it as "
            "VITE_STORAGE_ENGINE in reVISit's .env. With localStorage, their answers stay in "
            "their own browsers, and you get none.\n"
            f"4. On the deployed site, open analysis/stats/{self.name}/manage and turn "
            "Development Mode and Data Sharing off. Both start on, and let participants skip "
            "trials and see the right answers and everyone's data. Turn on sign-in under Settings, "
            "so that only you can change them.\n"
            "5. Take part once, download the tidy CSV, and run `vizbench study analyze` on it."
        )


def export(
    source: Plan | PathLike,
    *,
    out: PathLike,
    trials: int | None = None,
    design: str = "within",
    practice: int = 3,
    time_limit: float = 30,
    zoom: int = 2,
    name: str | None = None,
    overwrite: bool = False,
) -> ExportedStudy:
    """Write a reVISit study from a plan, or from a comparison and a number of `trials`.

    `practice` is the number of practice trials for each technique, and `time_limit` the seconds
    for each other trial (0 for none). `name` is the study's folder in reVISit, by default `out`'s.

    >>> export("plan", design="between", out="outlier-study")
    """
    folder = Path(out)
    name = name or folder.resolve().name
    if not STUDY_NAME.fullmatch(name):
        raise VizbenchError(
            f"{name!r} cannot be part of a study's address. Give a --name of letters, digits, "
            "'-' and '_'."
        )
    if design not in DESIGNS:
        raise unknown("design", design, DESIGNS)
    if not 0 <= time_limit <= LONGEST_LIMIT:
        raise VizbenchError(f"--time-limit is in seconds, from 0 (none) to {LONGEST_LIMIT:,}.")
    if not 1 <= zoom <= LARGEST_ZOOM:
        raise VizbenchError(f"--zoom must be from 1 to {LARGEST_ZOOM}, not {zoom}.")
    plan = _plan_of(source, trials)
    available = min(map(len, plan.manifest.practice.values()))
    if not 0 <= practice <= available:
        raise VizbenchError(f"--practice must be from 0 to {available}, not {practice}.")
    groups = DESIGNS[design](len(plan.techniques))
    with Image.open(io.BytesIO(next(iter(plan.pictures.values())))) as picture:
        study = RevisitStudy(plan, name, groups, practice, time_limit, zoom * picture.width)
    write_folder(folder, "study", study.files(), overwrite)
    return ExportedStudy(folder, name, len(groups), len(plan.manifest.trials))


def _plan_of(source: Plan | PathLike, trials: int | None) -> Plan:
    if isinstance(source, Plan) or not ComparisonManifest.is_in(Path(source)):
        if trials is not None:
            raise VizbenchError("--trials goes with a comparison. A plan has its trials already.")
        return source if isinstance(source, Plan) else Plan.open(source)
    if trials is None:
        raise VizbenchError(f"{source} is a comparison. Add --trials N, or give a study plan.")
    from vizbench.study.planning import plan

    return plan(source, trials=trials)
