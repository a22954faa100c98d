"""Turning a comparison, or a file of predictions, into the files of entries."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from vizbench.analysis.scores import unreadable_caution
from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.execution.progress import note
from vizbench.files.answers import answers_for, read_answer_table
from vizbench.generation.audit import audit_dataset
from vizbench.generation.locations import datasets_of, open_dataset
from vizbench.generation.planning import official_dataset
from vizbench.leaderboard.entries import (
    PREDICTIONS,
    SAMPLES,
    Answers,
    EntryManifest,
    Training,
    predictions_file,
    samples_file,
    sha256,
)
from vizbench.leaderboard.scoring import score_file
from vizbench.leaderboard.technique_code import Code, code_of
from vizbench.store.audit_record import combine_audits
from vizbench.store.comparison import Comparison
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES
from vizbench.store.run import Run
from vizbench.store.suite import OFFICIAL, SHORT_TRACK, Suite, SuiteTask
from vizbench.store.suite_rules import board_for, is_language_model, seeds_for


@dataclass(frozen=True)
class Draft:
    manifest: EntryManifest
    files: dict[str, bytes]
    """All of them, entry.json included."""


@dataclass(frozen=True)
class Drafter:
    suite: Suite
    name: str | None
    author: str
    notes: str
    dataset: PathLike | None
    setting: Literal["trained", "zero-shot"] | None
    items: int | None
    """Given for the short track."""

    def from_comparison(
        self, comparison: Comparison, techniques: Sequence[str], sources: Sequence[PathLike]
    ) -> Iterator[Draft]:
        stored = comparison.manifest
        task = self.suite.task(stored.dataset.task.name)
        if strange := [name for name in techniques if name not in stored.techniques]:
            raise unknown(f"technique in {comparison.path}", strange[0], stored.techniques)
        groups: dict[tuple[str, str], dict[int, Run]] = {}
        for run in comparison.runs:
            key = (run.manifest.technique, run.manifest.model.spec)
            if key[0] in (techniques or stored.techniques):
                groups.setdefault(key, {})[run.manifest.seed] = run
        refusals = []
        for (config, model), runs in groups.items():
            first = next(iter(runs.values()))
            with ExitStack() as stack:
                # The digest comes first: other data is refused without being generated again.
                board, fault = board_for(task, first.manifest, list(runs), first.manifest.channels)
                if board:
                    data = stack.enter_context(datasets_of({config: first}, self.dataset))[config]
                    channels = data.manifest.channels[config]
                    board, fault = board_for(task, first.manifest, list(runs), channels)
                if not board:
                    refusals.append(f"{config} with {model} cannot be submitted: {fault}.")
                    continue
                code = code_of(data, config, sources, comparison.path.resolve().parent)
                entered = [runs[seed] for seed in seeds_for(task, first.manifest.model)]
                yield self._from_runs(task, board, entered, data, code)
        if len(refusals) == len(groups):
            raise VizbenchError(refusals[0])
        for refusal in refusals:
            note(refusal)

    def _from_runs(
        self, task: SuiteTask, board: str, runs: list[Run], dataset: Dataset, code: Code
    ) -> Draft:
        first = runs[0].manifest
        settled = {"instances_digest", "images_digest", "model", "recipe", "channels"}
        for run in runs:
            if run.manifest.model_dump(include=settled) != first.model_dump(include=settled):
                raise VizbenchError(
                    f"{run.path} and {runs[0].path} differ in more than the seed. Repeat the "
                    "comparison's command."
                )
        is_official = first.drawing.spec in task.specs.values()
        technique = task.config_of(first.drawing.spec) if is_official else first.technique
        name, setting = first.model.spec if board == "models" else technique, "trained"
        if is_language_model(first.model):
            name, setting = first.model.label, "zero-shot"
        items = SHORT_TRACK if first.items else self.items
        described = {
            "board": board,
            "name": self.name or name,
            "technique": technique,
            "setting": self.setting or setting,
            "items": items,
            "training": Training(**{name: getattr(first, name) for name in Training.model_fields}),
            "versions": dataset.manifest.versions | first.versions,
        }
        answers = {run.manifest.seed: run.answers.said[:items] for run in runs}
        return self._draft(task, dataset, first.technique, code, answers, described)

    def from_predictions(self, file: Path, task_name: str, technique: str) -> Draft:
        task = self.suite.task(task_name.removeprefix(OFFICIAL))
        config = task.config_of(technique)
        data = (
            open_dataset(self.dataset, [config])
            if self.dataset
            else official_dataset(task, [config])
        )
        wanted = {INSTANCES: task.instances_digest, config: task.techniques[config].digest}
        if not wanted.items() <= data.digests.items():
            raise VizbenchError(
                f"{data.path} does not hold the official {config} pictures of {task.name}. Give "
                "the published dataset with --dataset."
            )
        ids = data.rows("test", ["id"])["id"].tolist()
        table, asked = read_answer_table(file), data.manifest.task
        said = answers_for(table, "test", ids, asked.labels, self.items, question=asked.question)
        if None in said:
            note(unreadable_caution(asked.labels, said.count(None), len(said)))
        described = {
            "board": "models",
            "name": self.name,
            "technique": config,
            "setting": self.setting,
            "items": self.items,
            "training": None,
            "versions": data.manifest.versions,
        }
        code = Code(data.manifest.techniques[config], {})
        return self._draft(task, data, config, code, {task.seeds[0]: said}, described)

    def _draft(
        self,
        task: SuiteTask,
        dataset: Dataset,
        config: str,
        code: Code,
        answers: Answers,
        described: dict[str, Any],
    ) -> Draft:
        dataset.check(config)
        files = {PREDICTIONS: predictions_file(answers), SAMPLES: samples_file(dataset, config)}
        files |= code.files
        labels = self.suite.test_labels[task.name][: described["items"]]
        audit = dataset.manifest.audit or audit_dataset(dataset, [config])
        manifest = EntryManifest(
            **described,
            suite_version=self.suite.manifest.version,
            author=self.author,
            notes=self.notes,
            task=task.name,
            instances_digest=dataset.digests[INSTANCES],
            drawing=code.drawing,
            images_digest=dataset.digests[config],
            picture_channels=dataset.manifest.channels[config],  # type: ignore[arg-type]
            package=code.package,
            audit=combine_audits({config: audit}),
            scores=score_file(files[PREDICTIONS], task, labels, len(answers)).means,
            files={name: sha256(content) for name, content in files.items()},
        )
        text = manifest.model_dump_json(indent=1) + "\n"
        return Draft(manifest, files | {EntryManifest.FILE: text.encode()})
