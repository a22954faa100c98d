"""A task: a question, a way to sample instances, and the right answer."""

import inspect
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizbench.core.canvas import Canvas
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.instances import Instance
from vizbench.core.labels import Label, Labels
from vizbench.core.metrics import item_metrics
from vizbench.core.streams import keyed_bits, permutation

Parameters = dict[str, int | float | str | bool]
SPLIT_TENTHS = {"train": 8, "validation": 1, "test": 1}
MAX_SIZE = 20_000_000
UNWRITABLE = ("Cc", "Cs", "Zl", "Zp")
"""Unicode's categories for control characters, half characters and line breaks."""


@dataclass(frozen=True)
class Slot:
    """The place in a dataset that an instance is sampled for, for tasks with a factorial design."""

    split: str
    block: int
    """How many earlier rows of this split were asked for the same label."""
    turn: int
    """The same count over all splits."""
    key: tuple[object, ...]
    ease: float = 0.0

    def deal(self, n_choices: int, turn: int | None = None, deck: object = "") -> int:
        """One of `n_choices`, at random, but each once for this label before any comes again."""
        round_, place = divmod(self.turn if turn is None else turn, n_choices)
        return int(shuffled(n_choices, *self.key, deck, round_)[place])


@lru_cache(maxsize=512)
def shuffled(length: int, *key: object) -> NDArray[np.int32]:
    return permutation(keyed_bits(*key), length)


@dataclass(frozen=True, kw_only=True)
class Task:
    """Everything that vizbench needs to know about a question. See docs/own-task.md."""

    question: str
    labels: Labels | Sequence[Any]
    """The answers to balance: whole numbers, class names, `Labels.real` or `Labels.cells`."""
    sample: Callable[..., Any]
    """`sample(rng)` returns an instance, or an instance and a dict of its parameters.

    It is called until the answer is the one that is due. To aim at that answer, add a parameter
    `label`; to follow a factorial design, add `slot`. To offer practice, add `ease`, which is 0 for
    real instances and runs from 1 for the easiest practice down towards 0.
    """
    answer: Callable[[Instance], Any]
    parameters: Callable[[Instance], Parameters] | None = None
    """Parameters that can be read off an instance, and so exist for users' graphs too."""
    name: str = "task"
    """Names a task that is passed as an object; any other goes by the name it is loaded with."""
    nuisance: Sequence[str] | None = None
    """The parameters that must not give the label away. None means all of them."""
    metric: str | None = None
    """The main metric: by default MAE for quantities and accuracy for classes."""
    techniques: Sequence[str | Callable[..., Any]] = ()
    """The default ones: specs, or `draw` functions."""
    technique_options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Options, by technique, that replace its defaults on this task."""
    model: str = "small-cnn"
    sensitive_to: str = ""
    version: int = 1
    pixels: int | str | tuple[int, int] = 256
    """The side of the pictures, or their width and height as `"512x128"`."""
    size: int = 10_000
    max_size: int | None = None
    block: int | None = None
    """The number of rows after which the design is balanced. By default one per label."""
    balanced: bool = True
    built_from_graphs: bool = False
    """True if the task already draws its instances from the graphs that the user gave."""
    from_data: Callable[[Any], "Task"] | None = None
    """For a built-in table task, the same question about the table given with --data."""

    def __post_init__(self) -> None:
        if self.answers.n_strata < 2:
            raise VizbenchError("A task needs at least two labels.")
        for label in map(str, self.answers.values):
            if any(unicodedata.category(c) in UNWRITABLE for c in label.replace("\t", " ")):
                raise VizbenchError(
                    f"The label {label!r} holds a line break or a control character. Write each "
                    "label on one line."
                )
        Canvas.of(self.pixels)
        if not isinstance(self.size, Integral) or not 0 < self.size <= MAX_SIZE:
            raise VizbenchError(f"size={self.size} is not a whole number from 1 to {MAX_SIZE:,}.")
        if self.main_metric not in item_metrics(self.answers.kind):
            raise unknown("main metric", self.main_metric, item_metrics(self.answers.kind))

    @cached_property
    def answers(self) -> Labels:
        return Labels.of(self.labels)

    @property
    def main_metric(self) -> str:
        return self.metric or ("mae" if self.answers.is_quantity else "accuracy")

    @cached_property
    def wants(self) -> frozenset[str]:
        return frozenset(inspect.signature(self.sample).parameters) & {"label", "slot", "ease"}

    def label_of(self, instance: Instance) -> Label:
        """The answer for an instance, which stays as it is whatever `answer` does to it."""
        return self.answers.stored(self.answer(deepcopy(instance)))

    def attempt(
        self, rng: np.random.Generator, label: Label | None, slot: Slot, own_code: bool = True
    ) -> tuple[Instance, Parameters, Label]:
        """Sample once. The label returned is the instance's own answer, whatever was aimed at.

        With `own_code`, each of the task's functions has a copy to itself, as `sample` may reuse
        its buffers and the others may edit what they are given.
        """
        copy: Callable[[Any], Any] = deepcopy if own_code else lambda value: value
        offered = {"label": label, "slot": slot, "ease": slot.ease}
        sampled = copy(self.sample(rng, **{name: offered[name] for name in self.wants}))
        instance, parameters = sampled if isinstance(sampled, tuple) else (sampled, {})
        if self.parameters:
            parameters = copy(self.parameters(copy(instance))) | parameters
        return instance, parameters, self.answers.stored(self.answer(copy(instance)))
