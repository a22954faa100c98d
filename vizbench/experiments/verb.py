"""`agreement`: run observers on published experiments, and score them against people."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from vizbench.analysis.results import Results
from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.specs import folder_name
from vizbench.execution.progress import note
from vizbench.execution.workers import kept_workers, worker_count
from vizbench.experiments.choosing import (
    NeedsFiles,
    StudyLike,
    find_study,
    published_names,
    with_files,
)
from vizbench.experiments.controls import Control, control_rows, controls_named
from vizbench.experiments.findings import Agreement
from vizbench.experiments.observing import Examiner
from vizbench.experiments.report import Shown, report_files
from vizbench.experiments.scoring import BASELINES, Showing, condition_rows, pair_rows, study_row
from vizbench.experiments.studies import Experiment, Study, by_stimuli
from vizbench.files.writing import holding_folder
from vizbench.generation.sizes import SizeLike
from vizbench.observers.choosing import Asked, ObserverLike
from vizbench.store.folders import check_unedited, holds, write_files

KIND, CONTROLS = "agreement", "controls"
DEFAULT_MODEL = "glance"


def agreement(
    models: ObserverLike | Sequence[ObserverLike] = (),
    studies: StudyLike | Sequence[StudyLike] = (),
    *,
    out: PathLike,
    files: PathLike | None = None,
    items: int | None = None,
    seeds: int | None = None,
    size: SizeLike | None = None,
    epochs: int | None = None,
    workers: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
) -> Agreement:
    """Find out how well observers predict what people did in published experiments.

    Calling this again resumes, and makes only the runs that a new model or study adds.

    Parameters
    ----------
    models
        The observers, as in `compare`. By default `glance`. The baselines always take part.
    studies
        Names of published studies, `controls`, `controls:WORD`, a `Study` or a file that defines
        one, or `ANALYSIS:against=COMPARISON`. By default all published ones and the controls.
    out
        The folder for the pictures, the runs and the report.
    files
        The folder with the files that some studies' stimuli need.
    items, seeds, size, epochs
        As in `compare`, for every experiment.
    workers, device
        Where to work: a number of processes, and a torch device.
    overwrite
        Replace results that were made with other settings.

    >>> agreement("glance", "skau2016-arcs-angles", out="out/agreement").studies
    """
    folder, workers = Path(out), worker_count(workers)
    if items is not None and items < 1:
        raise VizbenchError(f"--items must be at least 1, not {items}.")
    examiners = [
        Examiner(model, Asked(epochs=epochs, seeds=seeds), items, size, workers, device, overwrite)
        for model in dict.fromkeys(_listed(models) or [DEFAULT_MODEL])
    ]
    found = Agreement(folder)
    chosen, controls = _chosen(_listed(studies) or [*published_names(), CONTROLS], files, found)
    with holding_folder(folder, KIND, recognised=holds(folder, KIND)), kept_workers(workers):
        check_unedited(folder, overwrite)
        shown = [
            one for name, study in chosen.items() for one in _score(name, study, examiners, found)
        ]
        for examiner in examiners if controls else ():
            found.controls += control_rows(controls, partial(_observe_control, examiner, folder))
        write_files(folder, KIND, report_files(found, chosen, shown, workers), overwrite)
    return found


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _chosen(
    named: Sequence[StudyLike], files: PathLike | None, found: Agreement
) -> tuple[dict[str, Study], list[Control]]:
    studies: dict[str, Study] = {}
    controls: list[Control] = []
    for given in named:
        if isinstance(given, str) and given.partition(":")[0] == CONTROLS:
            controls += [c for c in controls_named(given.partition(":")[2]) if c not in controls]
            continue
        name, study = find_study(given)
        if name == CONTROLS or (name in studies and named.count(given) == 1):
            raise VizbenchError(f"Two studies are both named {name}. Rename or drop one.")
        try:
            studies[name] = with_files(name, study, files)
        except NeedsFiles as reason:
            found.skipped.append({"study": name, "reason": str(reason)})
    return studies, controls


def _observe_control(examiner: Examiner, folder: Path, task: str, techniques: Any) -> Results:
    note(f"Controls on {task}")
    return examiner.observe(folder / CONTROLS / folder_name(task, {}), task, techniques)


def _score(name: str, study: Study, examiners: Sequence[Examiner], found: Agreement) -> list[Shown]:
    """Add the study's rows to `found`. The baselines see the first observer's pictures."""
    showings: dict[str, list[tuple[Experiment, Showing]]] = {}
    baselines: dict[str, list[tuple[Experiment, Showing]]] = {}
    shown = []
    for examiner in examiners:
        observed = list(_observed(name, study, examiner, found.path / name))
        (model,) = observed[0][1].models
        if model in (*showings, *BASELINES):
            raise VizbenchError(f"Two models or baselines are both named {model}. Rename one.")
        showings[model] = [(one, Showing.of(one, results)) for one, results in observed]
        for one, results in observed if examiner is examiners[0] else ():
            for baseline, showing in Showing.of_baselines(study, one, results).items():
                baselines.setdefault(baseline, []).append((one, showing))
            pictures = {d: results.datasets[d].pngs(d, "test", 1)[0] for d in one.conditions}
            shown.append(
                Shown(name, one.name, results.task.question, results.task.metric, pictures)
            )
    for model, its_showings in (showings | baselines).items():
        found.studies.append({"study": name, "model": model} | study_row(study, its_showings))
        for experiment, showing in its_showings:
            where = {"study": name, "experiment": experiment.name, "model": model}
            found.conditions += [where | row for row in condition_rows(experiment, showing)]
            found.pairs += [where | row for row in pair_rows(experiment, showing)]
    return shown


def _observed(
    name: str, study: Study, examiner: Examiner, folder: Path
) -> Iterator[tuple[Experiment, Results]]:
    assert not callable(study.experiments)
    for sharing in by_stimuli(study.experiments):
        note(f"{name}: {', '.join(one.name for one in sharing)}")
        techniques = {d: c.technique for one in sharing for d, c in one.conditions.items()}
        place = folder / folder_name(sharing[0].name, {})
        results = examiner.observe(place, sharing[0].task, techniques)
        yield from ((one, results) for one in sharing)
