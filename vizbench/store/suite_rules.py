"""Whether runs follow the rules of the official suite, and so can enter a board."""

from collections.abc import Sequence

from vizbench.store.dataset import Dataset
from vizbench.store.manifests import differences
from vizbench.store.run import ModelChoice, RunSettings
from vizbench.store.suite import OFFICIAL, SHORT_TRACK, Suite, SuiteTask


def is_language_model(model: ModelChoice) -> bool:
    """Only those are named KIND:NAME. They see no examples, and answer once."""
    return ":" in model.name and model.origin in ("built-in", "package")


def seeds_for(task: SuiteTask, model: ModelChoice | None) -> list[int]:
    """Those that an entry holds. Without a model, its answers were made outside vizbench."""
    return task.seeds if model and not is_language_model(model) else task.seeds[:1]


def seed_fault(task: SuiteTask, model: ModelChoice, seeds: Sequence[int]) -> str | None:
    if set(seeds_for(task, model)) <= set(seeds):
        return None
    return f"the suite needs the seeds {', '.join(map(str, task.seeds))}: --seeds {len(task.seeds)}"


def reference_fault(task: SuiteTask, run: RunSettings, picture_channels: int) -> str | None:
    """Why a run on the official instances cannot enter the Visualizations board, if it cannot."""
    if run.model != task.model:
        return f"the reference model is {task.model.spec}, not {run.model.spec}"
    if not run.recipe:
        return "the reference model is trained"
    if changes := differences(task.recipe, run.recipe):
        return f"the recipe is not the suite's ({changes[0]})"
    if run.channels != (channels := max(task.channels, picture_channels)):
        return (
            f"the network takes {run.channels} channels, and the suite gives these pictures "
            f"{channels}; compare them on {OFFICIAL}{task.name} without a colour technique"
        )
    return None


def board_for(
    task: SuiteTask, run: RunSettings, seeds: Sequence[int], picture_channels: int
) -> tuple[str | None, str | None]:
    """The board that these runs can enter; or None, and the reason."""
    if run.instances_digest != task.instances_digest:
        return None, f"the instances are not those of {OFFICIAL}{task.name}"
    if run.items and run.items < SHORT_TRACK:
        return None, f"the short track needs --items {SHORT_TRACK}, or more"
    if run.model.origin not in ("built-in", "package"):
        return None, "others cannot run your own observer; submit its predictions.parquet instead"
    if fault := seed_fault(task, run.model, seeds):
        return None, fault
    if not (fault := reference_fault(task, run, picture_channels)):
        whole = "the Visualizations board needs all test items; drop --items"
        return (None, whole) if run.items else ("visualizations", None)
    other_model = (run.model, run.recipe) != (task.model, task.recipe)
    return (
        ("models", None) if other_model and task.config_with(run.images_digest) else (None, fault)
    )


def submission_notice(dataset: Dataset, runs: Sequence[tuple[str, RunSettings]]) -> list[str]:
    """For each technique and model of these runs, whether it could be submitted."""
    name = dataset.manifest.task.name
    if not (task := Suite.open().manifest.tasks.get(name)):
        return [f"This cannot be submitted to the leaderboard: {name} is not an official task."]
    track = "'s short track" if runs and runs[0][1].items else ""
    channels = {dataset.digests[c]: n for c, n in dataset.manifest.channels.items()}
    outcomes: dict[tuple[str | None, str | None], list[str]] = {}
    groups: dict[str, list[RunSettings]] = {}
    for config, run in runs:
        groups.setdefault(f"{config} with {run.model.spec}", []).append(run)
    for label, group in groups.items():
        seeds = [run.seed for run in group]
        outcome = board_for(task, group[0], seeds, channels[group[0].images_digest])
        outcomes.setdefault(outcome, []).append(label)
    return [
        f"{'This' if len(outcomes) == 1 else ', '.join(labels)} "
        + (
            f"can be submitted to the {board.capitalize()} board{track}."
            if board
            else f"cannot be submitted to the leaderboard: {fault}."
        )
        for (board, fault), labels in outcomes.items()
    ]
