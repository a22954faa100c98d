"""Everything that a set of responses shows, as plain rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from vizbench.analysis.conditions import MOST_NAMES
from vizbench.analysis.difficulty import OVERALL
from vizbench.core.errors import unknown
from vizbench.core.metrics import limits
from vizbench.study import significance
from vizbench.study.agreement import Agreement
from vizbench.study.participant_means import Grouping, Means, conditions_of, mean_interval
from vizbench.study.responses import ERROR_RATE, TIME, Responses
from vizbench.study.significance import Row
from vizbench.study.subjects import robustness
from vizbench.study.summary import summary

TECHNIQUE = "technique"
MOST_PARAMETERS = 12


@dataclass
class Analysis:
    """Means are over participants' own means. `within` is `all`, or one parameter's value."""

    measures: list[str]
    accuracy: dict[str, float] = field(default_factory=dict)
    participants: dict[str, int] = field(default_factory=dict)
    techniques: list[Row] = field(default_factory=list)
    conditions: list[Row] = field(default_factory=list)
    effects: list[Row] = field(default_factory=list)
    contrasts: list[Row] = field(default_factory=list)
    outliers: list[Row] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    robustness: list[Row] = field(default_factory=list)
    agreement: Agreement | None = None
    remarks: list[str] = field(default_factory=list)
    time_unit: str | None = None
    """`s`, or None if the file does not say."""

    @classmethod
    def of(cls, responses: Responses, by: Sequence[str], within: str | None, seed: int) -> Self:
        found = cls(list(responses.measures))
        people = Grouping.by_name(responses.participants)
        techniques = Grouping.by_name(responses.techniques)
        groupings = found._groupings(responses, by, within)
        sequences = []
        for measure, values in responses.measures.items():
            overall = Means.of(people, techniques, values)
            found._compare_techniques(responses, measure, overall)
            breakdowns = [
                (where | {"parameter": name, "measure": measure}, Means.of(people, part, values))
                for where, members in _slices(techniques, groupings, within)
                for name, part in ((n, g.among(members)) for n, g in groupings.items())
            ]
            found._break_down([pair for pair in breakdowns if len(pair[1].names) > 1])
            if measure in (responses.main_measure, TIME):
                pooled = {name: Means.of(people, part, values) for name, part in groupings.items()}
                sequences += [
                    ({"parameter": name, "measure": measure}, means)
                    for name, means in ({TECHNIQUE: overall} | pooled).items()
                ]
        found.robustness = robustness(people.names, sequences, seed)
        return found

    def technique_contrasts(self, measure: str | None = None) -> list[Row]:
        rows = (row for row in self.contrasts if row["parameter"] == TECHNIQUE)
        return [row for row in rows if measure in (None, row["measure"])]

    def __repr__(self) -> str:
        return summary(self)

    def _groupings(
        self, responses: Responses, by: Sequence[str], within: str | None
    ) -> dict[str, Grouping]:
        columns, split = responses.parameters, [within] if within else []
        if stray := [name for name in (*by, *split) if name not in columns]:
            raise unknown("parameter", stray[0], columns)
        # A parameter that is asked for by name is shown as it is, not as the plan merged it.
        planned = responses.planned.keys() - {*by, *split}
        if not by:
            sizes = {name: len(np.unique(values)) for name, values in columns.items()}
            free_text = {
                n for n in columns if columns[n].dtype.kind == "U" and sizes[n] > MOST_NAMES
            }
            by = [name for name in columns if sizes[name] > 1 and name not in free_text]
            if len(by) > MOST_PARAMETERS:
                by = by[:MOST_PARAMETERS]
                self.remarks.append(f"Only {', '.join(by)} are analysed. Choose others with --by.")
        return {
            name: Grouping.by_name(responses.planned[name], columns[name])
            if name in planned
            else Grouping.by_conditions(conditions_of(columns[name]), columns[name])
            for name in (*by, *split)
        }

    def _compare_techniques(self, responses: Responses, measure: str, means: Means) -> None:
        for name, sample in means.samples.items():
            theirs = responses.techniques == name
            counts = {"responses": theirs, "unanswered": theirs & ~responses.answered}
            self.techniques.append(
                {TECHNIQUE: name, "measure": measure}
                | {title: int(rows.sum()) for title, rows in counts.items()}
                | _estimate(measure, sample)
            )
            if measure == ERROR_RATE:
                self.accuracy[name] = round(1 - float(sample.mean()), 10)
                self.participants[name] = len(sample)
        if len(means.names) > 1:
            where = {TECHNIQUE: OVERALL, "within": OVERALL, "parameter": TECHNIQUE}
            self.effects += significance.effects([(where | {"measure": measure}, means)])
            self.contrasts += significance.contrasts(where | {"measure": measure}, means)

    def _break_down(self, breakdowns: list[tuple[Row, Means]]) -> None:
        effects = significance.effects(breakdowns)
        self.effects += effects
        for (where, means), effect in zip(breakdowns, effects, strict=True):
            self.conditions += [
                where | {"value": name} | _estimate(where["measure"], sample)
                for name, sample in means.samples.items()
            ]
            if effect["significant"]:
                self.contrasts += significance.contrasts(where, means)


def _slices(
    techniques: Grouping, groupings: dict[str, Grouping], within: str | None
) -> Iterator[tuple[Row, np.ndarray]]:
    for code, technique in enumerate(techniques.names):
        theirs = techniques.codes == code
        yield {TECHNIQUE: technique, "within": OVERALL}, theirs
        for place, value in enumerate(groupings[within].names if within else ()):
            members = theirs & (groupings[str(within)].codes == place)
            yield {TECHNIQUE: technique, "within": f"{within}={value}"}, members


def _estimate(measure: str, sample: np.ndarray) -> Row:
    found = mean_interval(sample, *((0.0, np.inf) if measure == TIME else limits(measure)))
    return {"participants": len(sample)} | found._asdict()
