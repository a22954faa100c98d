"""From the way a user names a study to the study."""

import importlib
import os
import pkgutil
from dataclasses import replace
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.plugins import Plugin
from vizbench.core.specs import folder_name
from vizbench.experiments import published
from vizbench.experiments.studies import Condition, Experiment, Study
from vizbench.files.tables import read_table
from vizbench.generation.locations import open_dataset
from vizbench.store.comparison import Comparison

StudyLike = PathLike | Study
AGAINST = ":against="


class NeedsFiles(VizbenchError):
    """The study's stimuli need files that were not given."""


def published_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(published.__path__)]


def find_study(given: StudyLike) -> tuple[str, Study]:
    """The study and its name. The start of a published one's name is enough."""
    if isinstance(given, Study):
        return "study", given
    given = os.fspath(given)
    if given.endswith(".py"):
        plugin = Plugin(Path(given))
        if not isinstance(study := plugin.get("study"), Study):
            raise VizbenchError(f"`study` in {given} is not a vizbench.Study. Make it one.")
        return folder_name(Path(given).stem, {}), study
    if AGAINST in given:
        analysis, _, comparison = given.partition(AGAINST)
        folder = Path(analysis).expanduser()
        return folder_name(folder.resolve().name, {}), analysed_study(folder, comparison)
    names = [name for name in published_names() if name.startswith(given)]
    if len(names) == 1:
        module = f"{published.__name__}.{names[0].replace('-', '_')}"
        return names[0], importlib.import_module(module).study
    if Path(given).is_dir():
        raise VizbenchError(f"Name the comparison too, as in --study {given}{AGAINST}COMPARISON.")
    raise unknown("study", given, [*published_names(), "controls"])


def with_files(name: str, study: Study, files: PathLike | None) -> Study:
    """`files` is the study's own folder, or one that holds a folder of the study's name."""
    if not callable(study.experiments):
        return study
    if files is None:
        raise NeedsFiles(
            "Its stimuli need files that vizbench may not hold. Give their folder with --files."
        )
    folder = Path(files).expanduser()
    experiments = study.experiments(folder / name if (folder / name).is_dir() else folder)
    return replace(study, experiments=experiments)


def analysed_study(analysis: Path, comparison: PathLike) -> Study:
    """People's results from `study analyze`, on the pictures of the comparison that they saw."""
    if not (analysis / "contrasts.csv").is_file():
        raise VizbenchError(
            f"{analysis} holds no contrasts.csv. Give the --out folder of `vizbench study "
            "analyze`, from a study with two techniques or more."
        )
    compared = Comparison.open(Path(comparison).expanduser())
    where = compared.manifest.dataset_path or ""
    dataset = open_dataset(compared.path / where if (compared.path / where).is_dir() else where)
    means = read_table(analysis / "techniques.csv", ("technique", "measure", "mean"))
    measure = means.columns["measure"][0]  # the main one comes first
    means = means.where([cell == measure for cell in means.columns["measure"]])
    conditions = {
        name: Condition(dataset.config_of(name), mean)
        for name, mean in zip(means.columns["technique"], means.numbers("mean"), strict=True)
    }
    columns = ("parameter", "measure", "significant", "a", "b")
    tests = read_table(analysis / "contrasts.csv", columns).columns
    ties = [
        (a, b)
        for parameter, tested, significant, a, b in zip(*map(tests.get, columns), strict=True)
        if (parameter, tested, significant.lower()) == ("technique", measure, "false")
    ]
    experiment = Experiment(dataset.manifest.task.name, dataset, measure, conditions, ties)  # type: ignore[arg-type]
    return Study(credit=f"The responses analysed in {analysis.name}.", experiments=[experiment])
