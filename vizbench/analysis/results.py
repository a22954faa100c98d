"""Runs that may be compared, lined up as seeds × items matrices."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from vizbench.analysis.contests import Contest
from vizbench.analysis.intervals import Sample
from vizbench.analysis.scores import groups_of
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.metrics import skill_metric
from vizbench.core.scoring import has_learned
from vizbench.store.audit_record import Audit
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import Design, TaskInfo
from vizbench.store.run import Run, labels_of


def check_comparable(runs: Sequence[Run]) -> None:
    """Refuse runs that differ in more than technique, model and seed, or that repeat each other."""
    first_of: dict[object, tuple[Run, object]] = {}
    for run in runs:
        stored = run.manifest
        model, name = stored.model.spec, stored.technique
        # For each fault: among which runs a value must be the same, and the value.
        rules: dict[str, tuple[object, object]] = {
            "were made on different instances": (None, stored.instances_digest),
            "saw pictures of different sizes": (None, stored.dataset.task.shape),
            "have different main metrics": (None, stored.metric),
            "were asked different numbers of items": (None, stored.items),
            "were trained with different recipes": (model, stored.recipe),
            "come from different versions of the model's code": (model, stored.model_version),
            "differ in colour channels; `vizbench compare` makes them equal": (
                model,
                stored.channels,
            ),
            f"are both named {name} but saw different pictures": (name, stored.images_digest),
            "have the same technique, model and seed": ((name, model, stored.seed), run.path),
        }
        for fault, (among, value) in rules.items():
            first, expected = first_of.setdefault((fault, among), (run, value))
            if value != expected:
                raise VizbenchError(
                    f"{first.path} and {run.path} cannot be compared: they {fault}."
                )


@dataclass(frozen=True)
class Results:
    runs: Sequence[Run]
    datasets: Mapping[str, Dataset]
    """For each technique, a dataset that holds its pictures under that name."""
    audit: Audit

    @property
    def design(self) -> Design:
        return self.runs[0].manifest.dataset

    @property
    def task(self) -> TaskInfo:
        return self.design.task

    @cached_property
    def groups(self) -> dict[tuple[str, str], list[Run]]:
        """The runs of each model and technique, by seed."""
        groups: dict[tuple[str, str], list[Run]] = {}
        labels = labels_of(run.manifest.model for run in self.runs)
        for run in self.runs:
            groups.setdefault((labels[run.manifest.model.spec], run.manifest.technique), []).append(
                run
            )
        return {key: sorted(runs, key=lambda r: r.manifest.seed) for key, runs in groups.items()}

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for model, _ in self.groups))

    @property
    def techniques(self) -> list[str]:
        return list(dict.fromkeys(technique for _, technique in self.groups))

    @property
    def pairs(self) -> list[tuple[str, str, str]]:
        """Each model with each pair of techniques that it saw."""
        return [
            (model, a, b)
            for model in self.models
            for a, b in combinations(self.techniques, 2)
            if (model, a) in self.groups and (model, b) in self.groups
        ]

    @cached_property
    def rows(self) -> dict[str, dict[str, NDArray]]:
        """Ids, labels and parameters of the held-out splits."""
        dataset = next(iter(self.datasets.values()))
        asked = self.runs[0].manifest.items
        test = {name: column[:asked] for name, column in dataset.rows("test").items()}
        return {"validation": dataset.rows("validation"), "test": test}

    @cached_property
    def item_groups(self) -> NDArray | None:
        return groups_of(self.rows["test"])

    @property
    def labels(self) -> NDArray:
        return self.rows["test"]["label"]

    @cached_property
    def parameters(self) -> list[str]:
        """What errors can be broken down by. The number of a grid cell is no condition."""
        names = [*self.design.parameters, *["label"] * (self.task.labels.kind != "cell")]
        return [name for name in names if len(np.unique(self.rows["test"][name])) > 1]

    def check_parameter(self, name: str) -> str:
        if name not in self.parameters:
            raise unknown("parameter", name, self.parameters)
        return name

    @cached_property
    def measures(self) -> dict[str, NDArray]:
        """What techniques say of their test pictures: `stress@node-link`, and the mean `stress`."""
        found, by_name = {}, defaultdict(list)
        for technique, dataset in self.datasets.items():
            for name, values in dataset.measures(technique, "test").items():
                found[f"{name}@{technique}"] = values[: len(self.labels)]
                by_name[name].append(values[: len(self.labels)])
        return {name: np.mean(columns, axis=0) for name, columns in by_name.items()} | found

    def to_map_over(self, name: str) -> NDArray:
        """A parameter's or measure's value for each test item."""
        if name in self.parameters:
            return self.rows["test"][name]
        if name not in self.measures:
            raise unknown("parameter or measure", name, [*self.parameters, *self.measures])
        return self.measures[name]

    def column(self, model: str, technique: str, name: str) -> NDArray:
        return np.stack([run.test[name] for run in self.groups[model, technique]])

    def is_trained(self, model: str, technique: str) -> bool:
        """Whether the runs have losses, epochs and learning curves."""
        return all(run.has_history for run in self.groups[model, technique])

    def scores(self, model: str, technique: str, metric: str | None = None) -> NDArray:
        runs, metric = self.groups[model, technique], metric or self.task.metric
        return np.stack([run.answers.item_scores(metric) for run in runs])

    def errors(self, model: str, technique: str) -> NDArray:
        runs = self.groups[model, technique]
        return np.stack([run.answers.item_errors(self.task.metric) for run in runs])

    def sample(self, model: str, technique: str, scores: NDArray) -> Sample:
        """These runs' scores on the test items, with all that their noise depends on."""
        varies = bool(self.groups[model, technique][0].manifest.varies)
        return Sample(scores, self.item_groups, varies)

    def learned(self, model: str, technique: str) -> bool:
        return technique in self.contests[model].learned

    @cached_property
    def contests(self) -> dict[str, Contest]:
        """By model, on the main metric."""
        found, skill = {}, skill_metric(self.task.metric)
        for model in self.models:
            names = [name for name in self.techniques if (model, name) in self.groups]
            samples = {name: self.sample(model, name, self.scores(model, name)) for name in names}
            learned = [name for name in names if has_learned(self.scores(model, name, skill))]
            found[model] = Contest(self.task.metric, samples, learned)
        return found
