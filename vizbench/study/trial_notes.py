"""How an exported trial comes back in reVISit's tidy CSV, so that the CSV can be read alone.

The component's name is always there. Its description is there by default, and unlike the correct
answer also for a trial that ran out of time.
"""

import re
from typing import Literal, Self

from pydantic import BaseModel

from vizbench.core.labels import Label, Labels
from vizbench.study.stored_plan import Value

RESPONSE_ID = "answer"
TRIAL_NAME = re.compile(r"trial_(?P<technique>.+)_(?P<id>[0-9a-z]{16})")


def component_name(role: Literal["trial", "practice"], technique: str, instance_id: str) -> str:
    return f"{role}_{technique}_{instance_id}"


class Scoring(BaseModel):
    """The declarations of a task that settle how answers to it are scored."""

    kind: Literal["whole", "real", "nominal", "cell"] = "nominal"
    metric: Literal["accuracy", "mae", "mse", "percent10", "delta10"] = "accuracy"
    percent: bool = False
    span: tuple[float, float] | None = None
    """The lowest and the highest label, if they are known quantities."""

    @classmethod
    def of(cls, labels: Labels, metric: str) -> Self:
        span = (labels.values[0], labels.values[-1]) if labels.is_quantity else None
        return cls.model_validate(
            {"kind": labels.kind, "metric": metric, "percent": labels.percent, "span": span}
        )


class TrialNote(BaseModel):
    """A trial's `description`, which reVISit shows to the experimenter only."""

    format_version: Literal[1] = 1
    scoring: Scoring
    truth: Label
    parameters: dict[str, Value]
    conditions: dict[str, str]
