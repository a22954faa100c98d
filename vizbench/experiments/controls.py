"""Whether an observer sees what people see, no more and no less.

Each control changes one thing about a drawing. People would not mind the change, or would be
blinded by it, or could not use the answer that it hides in the picture.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from vizbench.analysis.results import Results
from vizbench.core.errors import unknown
from vizbench.core.metrics import ERRORS, gain
from vizbench.core.specs import folder_name
from vizbench.experiments.control_drawings import Look, drawing

POINTS_OF_ACCURACY, SHARE_OF_ERROR = 0.03, 0.1
LARGER = "pixels=308"
Must = Literal["score alike", "lose", "gain nothing"]


class Control(NamedTuple):
    change: str
    task: str
    must: Must
    before: Look
    after: Look
    task_options: str = ""

    @property
    def name(self) -> str:
        return f"{self.task}: {self.change}"

    @property
    def sides(self) -> list[tuple[str, Look]]:
        """The task and the look before the change, and after it."""
        changed = ":".join(filter(None, [self.task, self.task_options]))
        return [(self.task, self.before), (changed, self.after)]

    def passes(self, metric: str, before: float, after: float) -> bool:
        gained = gain(metric, after - before)
        margin = SHARE_OF_ERROR * before if metric in ERRORS else POINTS_OF_ACCURACY
        if self.must == "score alike":
            return abs(gained) <= margin
        return gained < -margin if self.must == "lose" else gained <= margin


def _controls_of(task: str, usual: Look, dark_marks: str, near_marks: str) -> Iterator[Control]:
    blind = replace(usual, highlight=usual.marks)
    dark = {"paper": "#181818", "lines": "#ffffff", "marks": dark_marks, "highlight": "#f0625a"}
    changes: dict[Must, dict[str, dict[str, Any]]] = {
        "score alike": {
            "blue highlight": {"highlight": "#2f6fd0"},
            "grey highlight": {"highlight": "#707070"},
            "dark mode": dark,
            "mirrored": {"mirrored": True},
            "tinted background": {"paper": "#fdf3dc"},
        },
        "lose": {
            "marks at 1% contrast": {"marks": "#fdfdfd", "highlight": "#fdfcfc"},
            "colours under 2 ΔE apart": {"highlight": near_marks},
        },
    }
    for must, named in changes.items():
        for name, change in named.items():
            yield Control(name, task, must, usual, replace(usual, **change))
    yield Control("20% larger", task, "score alike", usual, usual, LARGER)
    for hint, name in (
        ("length", "answer at 1% contrast"),
        ("shade", "answer in a shade that varies by 1%"),
        ("size", "answer in a size that varies by under 1%"),
    ):
        yield Control(name, task, "gain nothing", blind, replace(blind, hint=hint))


GRAPH, BARS = Look(), Look(marks="#c8c8c8")
CONTROLS = [
    *_controls_of("shortest-path", GRAPH, "#f0f0f0", "#232020"),
    # Counting edges needs them seen, which a guess from the highlights' distance does not.
    Control("edges at 1% contrast", "edge-count", "lose", GRAPH, Look(lines="#fdfdfd")),
    Control("heavy overplotting", "edge-count", "lose", GRAPH, Look(thickness=24)),
    *_controls_of("ratio", BARS, "#484848", "#cbc8c8"),
    Control("heavy overplotting", "ratio", "lose", BARS, replace(BARS, thickness=8)),
]


def controls_named(word: str) -> list[Control]:
    if not (found := [control for control in CONTROLS if word in f"{control.name} {control.must}"]):
        raise unknown("control", word, [control.name for control in CONTROLS])
    return found


def _config(look: Look) -> str:
    """Named after what it changes, so that it is the same whichever controls are asked for."""
    if changing := [
        control.change for control in CONTROLS if look == control.after != control.before
    ]:
        return folder_name(changing[0].replace("Δ", "d"), {})
    return "unmarked" if look.highlight == look.marks else "usual"


def control_rows(
    controls: Sequence[Control], observe: Callable[[str, dict[str, Any]], Results]
) -> Iterator[dict[str, Any]]:
    """`observe` has one observer answer a task with these techniques."""
    techniques: dict[str, dict[str, Any]] = {}
    for task, look in (side for control in controls for side in control.sides):
        techniques.setdefault(task, {})[_config(look)] = drawing(look)
    results = {task: observe(task, named) for task, named in techniques.items()}
    for control in controls:
        (model,), metric = results[control.task].models, results[control.task].task.metric
        before, after = (
            float(results[task].scores(model, _config(look)).mean()) for task, look in control.sides
        )
        yield {
            "control": control.name,
            "model": model,
            "passed": control.passes(metric, before, after),
            "must": control.must,
            "metric": metric,
            "before": before,
            "after": after,
        }
