"""What training must know about a kind of network. Nothing here imports torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from vizbench.core.specs import Options
from vizbench.store.dataset_manifest import TaskInfo


def _as_given(task: TaskInfo, per_cell: bool, options: Options) -> Options:
    return options


@dataclass(frozen=True)
class Architecture:
    """A network that timm builds by name, or that a user's function builds."""

    builder: str | Callable[..., Any]
    summary: str = ""
    version: int = 1
    """Raise it when the same name and options would give another network."""
    learning_rate: float = 1e-3
    examples: int = 64_000
    epoch_factor: int = 1
    """How many times the usual epochs it can take on a small dataset without overfitting."""
    recipe: Mapping[str, Any] = field(default_factory=dict)
    """What else it changes in the `quick` recipe."""
    has_fixed_part: bool = False
    """Whether the module is `fixed`, which turns pictures into bytes, followed by `trained`."""
    arguments: Callable[[TaskInfo, bool, Options], Options] = _as_given
    """timm's arguments, from the task, whether a logit per cell is due, and the user's options.

    If they include `num_classes`, the network gives the logits per cell without a further head.
    """
    initialize: Callable[[Any], None] | None = None
    is_from_timm: bool = False
    """Whether a user named it as timm does, and so may ask for its published weights."""
