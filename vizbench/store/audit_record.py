"""An audit's findings, as datasets and comparisons store them."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from pydantic import BaseModel, computed_field

from vizbench.core.metrics import title

SOLVED_ABOVE = 0.9
ProbeSource = Literal["chance", "parameters", "ink", "thumbnail", "highlight distance"]


@dataclass(frozen=True, kw_only=True)
class Probe:
    """How well the label can be told from `source` alone, without reading the picture."""

    source: ProbeSource
    technique: str | None = None
    score: float
    """The task's main metric."""
    skill: float
    """R² or MCC."""

    @property
    def name(self) -> str:
        return f"{self.source} of {self.technique}" if self.technique else self.source


class Audit(BaseModel):
    metric: str
    skill_metric: str
    probes: list[Probe]
    """Chance comes first."""
    balanced: bool
    duplicate_instances: int
    duplicate_images: dict[str, int]
    instance_failures: list[str]
    picture_failures: dict[str, list[str]] = {}
    """By technique."""
    remarks: list[str]
    subjects: dict[str, list[str]] = {}
    """The techniques that a remark is about, for those that are about any."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def failures(self) -> list[str]:
        shared = [
            f"{count:,} held-out pictures of {technique} are identical to one in another split."
            for technique, count in self.duplicate_images.items()
            if count
        ]
        return [*self.instance_failures, *shared, *chain(*self.picture_failures.values())]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return not self.failures

    def probe(self, source: str, technique: str | None = None) -> Probe | None:
        return next(
            (p for p in self.probes if (p.source, p.technique) == (source, technique)), None
        )

    def shortcuts(self, technique: str | None = None) -> list[str]:
        """Where ink or a thumbnail is enough. That is part of the drawing, so it fails nothing."""
        found = []
        for name in [technique] if technique else self.duplicate_images:
            sources = [
                f"{probe.source} alone ({title(self.metric)} {probe.score:.3g})"
                for probe in self.probes
                if probe.technique == name and probe.skill >= SOLVED_ABOVE
            ]
            if sources:
                found.append(f"On {name}, {' or '.join(sources)} largely solves the task.")
        return found


def combine_audits(audits: Mapping[str, Audit]) -> Audit:
    """One audit of just these techniques, from audits of datasets with equal instances."""
    first = next(iter(audits.values()))
    probes = [probe for probe in first.probes if probe.technique is None]
    probes += [p for name, audit in audits.items() for p in audit.probes if p.technique == name]
    duplicates = {name: audit.duplicate_images[name] for name, audit in audits.items()}
    subjects = {
        remark: names
        for audit in audits.values()
        for remark, names in audit.subjects.items()
        if audits.keys() >= set(names)
    }
    combined = {
        "probes": probes,
        "duplicate_images": duplicates,
        "picture_failures": {
            name: audit.picture_failures[name]
            for name, audit in audits.items()
            if name in audit.picture_failures
        },
        "remarks": [remark for remark in first.remarks if remark not in first.subjects]
        + [*subjects],
        "subjects": subjects,
    }
    return first.model_copy(update=combined)
