"""The scores of one set of answers, with their intervals."""

from typing import Any

from numpy.typing import NDArray

from vizbench.analysis.intervals import Sample, score_interval
from vizbench.core.labels import Labels
from vizbench.core.scoring import Answered

GROUP = "graph"
"""The parameter that names what several items were cut from."""


def groups_of(rows: dict[str, NDArray]) -> NDArray | None:
    """The graph of each item, if items share graphs and there are several."""
    return rows[GROUP] if len(set(rows.get(GROUP, ()))) > 1 else None


def unreadable_caution(declared: Labels, unreadable: int, items: int) -> str:
    return (
        f"{unreadable:,} of {items:,} answers cannot be read ({unreadable / items:.1%}), and count "
        f"as wrong. {declared.answer_form}"
    )


class Scores(dict[str, float]):
    """Each metric's score. `rows` has them with 95% intervals over the items."""

    def __init__(self, declared: Labels, answers: Answered, groups: NDArray | None) -> None:
        super().__init__(answers.scores(declared.metrics))
        self.items_scored, self.unreadable = len(answers.given), int((~answers.given).sum())
        self.rows: list[dict[str, Any]] = []
        for metric, score in self.items():
            _, low, high = score_interval(metric, Sample(answers.item_scores(metric)[None], groups))
            self.rows.append({"metric": metric, "score": score, "low": low, "high": high})
        self.cautions: list[str] = []
        if self.unreadable:
            self.cautions.append(unreadable_caution(declared, self.unreadable, self.items_scored))

    @property
    def intervals(self) -> dict[str, tuple[float | None, float | None]]:
        return {row["metric"]: (row["low"], row["high"]) for row in self.rows}
