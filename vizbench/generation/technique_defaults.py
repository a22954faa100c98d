"""Options that follow from a task's instances, so that a built-in technique's legend is true."""

from typing import Any

from vizbench.core.frames import DataTable, is_frame
from vizbench.core.instances import Graph, Instance
from vizbench.core.task import Task


def technique_defaults(task: Task, example: Instance) -> dict[str, dict[str, Any]]:
    options: dict[str, dict[str, Any]] = {}
    if isinstance(example, Graph):
        for name, direction, weights in (
            ("node-link", "arrows", "width"),
            ("matrix", "rows", "shade"),
        ):
            if example.directed:
                options.setdefault(name, {})["direction"] = direction
            if example.weights is not None:
                options.setdefault(name, {})["weights"] = weights
    elif is_frame(example) and (numbers := DataTable.of(example).names_of("iuf")):
        options["pie"] = {"value": numbers[0]}  # its legend is otherwise the one for `ratio`
    for name, given in task.technique_options.items():
        options[name] = options.get(name, {}) | dict(given)
    return options
