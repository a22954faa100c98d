"""An observer: whatever looks at pictures and answers. It never sees a test label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from numpy.typing import NDArray

from vizbench.core.labels import Labels
from vizbench.core.pixels import Pixels
from vizbench.core.specs import Options

Look = TypeVar("Look", bound=Callable[..., Any])


@dataclass(frozen=True)
class Trials:
    """What an observer is given. Pictures are height × width × 3 arrays of bytes."""

    question: str
    """The encoding, the question and the form of the answer, in words."""
    labels: Labels
    """The answers that the task can have."""
    practice: Sequence[Pixels]
    practice_labels: NDArray
    pictures: Sequence[Pixels]
    """The test pictures. The observer returns an answer for each, or None."""
    ids: list[str]
    technique: str
    device: str


@dataclass(frozen=True)
class Declaration:
    varies: str = ""
    seeds: int = 3
    practice: int | None = None
    items: int | None = None
    version: int | None = None
    description: str = ""
    prepare: Callable[[Options], object] | None = None


def observer(
    *,
    varies: str = "",
    seeds: int = 3,
    practice: int | None = None,
    items: int | None = None,
    version: int | None = None,
    description: str = "",
    prepare: Callable[[Options], object] | None = None,
) -> Callable[[Look], Look]:
    """Describe a function that answers `Trials`. A bare function is an observer too.

    Parameters
    ----------
    varies
        What differs between its replicates, in words. If nothing does, it is asked once.
    seeds
        How many replicates a comparison gets by default, if anything varies.
    practice, items
        How many practice and test pictures it needs. With both given, no more are drawn.
    version
        With one, stored answers are reused until it or the code changes. Without, the function
        is asked again each time, since it may depend on files that have changed.
    description
        How it answers, in a sentence or two for the methods paragraph.
    prepare
        Called once with the options before any work, to fetch what the observer needs.
    """

    def declare(look: Look) -> Look:
        declared = Declaration(varies, seeds, practice, items, version, description, prepare)
        look.vizbench = declared  # type: ignore[attr-defined]
        return look

    return declare
