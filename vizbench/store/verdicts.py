"""What a comparison concludes, and how that is said."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import jinja2
from typing_extensions import TypedDict

from vizbench.core.metrics import ERRORS, title

Status = Literal["decided", "undecided", "not-learned", "neither-learned", "both-at-ceiling"]
BAR_WIDTH = 30


class Standing(TypedDict):
    """A row of a ranking. A technique that was not learned has no rank."""

    technique: str
    rank: int | None
    score: float
    low: float | None
    high: float | None
    model: str
    metric: str
    status: Literal["ranked", "not-learned"]


@dataclass(frozen=True, kw_only=True)
class Setting:
    """A technique of a sweep: `base` with these values of its options."""

    technique: str
    base: str
    values: dict[str, str]
    is_best: bool = False
    """Whether it shares first place among the settings of its base."""


def in_order(values: Iterable[str]) -> list[str]:
    """Each once: numbers by size, and anything else as it was given."""
    distinct = list(dict.fromkeys(values))
    with suppress(ValueError):
        return sorted(distinct, key=float)
    return distinct


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """One observer's answer for one pair of techniques."""

    model: str
    metric: str
    a: str
    b: str
    difference: float
    """a − b."""
    low: float | None
    high: float | None
    """None if the runs cannot show their noise, as a single seed of a network cannot."""
    confidence: float
    corrected_for: str
    winner: str | None
    status: Status
    score_a: float
    score_b: float
    seeds: int
    """The fewer of `seeds_a` and `seeds_b`."""
    seeds_a: int
    seeds_b: int
    seeds_needed: int | None = None
    """For planning a new comparison: how many seeds would likely settle an undecided pair."""
    cautions: list[str] = field(default_factory=list)
    track_record: list[str] = field(default_factory=list)
    """How often people agreed with gaps of this size, if that is known for this observer."""

    @property
    def loser(self) -> str | None:
        return self.winner and (self.b if self.winner == self.a else self.a)

    @property
    def headline(self) -> str:
        return {
            "decided": f"{self.winner} beats {self.loser}",
            "undecided": f"Undecided between {self.a} and {self.b}",
            "not-learned": f"No verdict: the observer learned only one of {self.a} and {self.b}",
            "neither-learned": f"No verdict: the observer learned neither {self.a} nor {self.b}",
            "both-at-ceiling": f"No verdict: {self.a} and {self.b} are both solved",
        }[self.status]

    @property
    def evidence(self) -> str:
        text = (
            f"{title(self.metric)} {self.score_a:.3g} for {self.a}, {self.score_b:.3g} for "
            f"{self.b}; difference {self.difference:.3g}"
        )
        if self.low is not None:
            text += f", {100 * self.confidence:.4g}% interval {self.low:.3g} to {self.high:.3g}"
            text += f", corrected for {self.corrected_for}" if self.corrected_for else ""
        seeds = " and ".join(map(str, dict.fromkeys((self.seeds_a, self.seeds_b))))
        return f"{text} ({self.model}, {seeds} seed{'s' * (seeds != '1')})."

    @property
    def advice(self) -> str:
        if self.status == "undecided" and self.low is None:
            return "One seed cannot tell a difference from the observer's noise. Use --seeds 3."
        if self.status == "both-at-ceiling":
            return "Only a harder task can tell apart the techniques on which it is solved."
        if self.status in ("not-learned", "neither-learned"):
            return "Try another --model; for a network, also a larger --size or more --epochs."
        return ""

    def __repr__(self) -> str:
        parts = [f"{self.headline}.", self.evidence, *self.track_record, self.advice]
        return " ".join(filter(None, parts))

    def _repr_html_(self) -> str:
        return _templates().from_string("<p>{{ text }}</p>").render(text=repr(self))


@dataclass(frozen=True)
class Conclusion:
    """One sentence and one chart, for a terminal, a notebook and the top of a report."""

    rankings: Mapping[str, list[Standing]]
    """By observer. The first is the answer, and the others are a second opinion."""
    verdicts: Sequence[Verdict]
    baseline: str | None = None
    sweep: Sequence[Setting] = ()

    @property
    def ranking(self) -> list[Standing]:
        return next(iter(self.rankings.values()))

    @property
    def reference(self) -> str:
        """The technique that details are shown against."""
        return self.baseline or self.ranking[0]["technique"]

    @property
    def headline(self) -> str:
        return self._sentence(self.ranking)

    @property
    def best_ranges(self) -> list[str]:
        """A sentence for each swept technique."""
        sentences = []
        for base in dict.fromkeys(setting.base for setting in self.sweep):
            tried = [setting for setting in self.sweep if setting.base == base]
            best = [setting for setting in tried if setting.is_best]
            if len(best) in (0, len(tried)):
                sentences.append(f"For {base}, no setting is shown to be better than another.")
            else:
                ranges = [f"{name} {_range(name, best, tried)}" for name in tried[0].values]
                sentences.append(f"For {base}, the best settings have {_in_words(ranges)}.")
        return sentences

    @property
    def legend(self) -> str:
        if not self.ranking:  # format 1 kept no score of a lone technique
            return ""
        first = self.ranking[0]
        better = "lower" if first["metric"] in ERRORS else "higher"
        text = f"The score is the {title(first['metric'])} of {first['model']}; {better} is better."
        if first["low"] is not None:
            text += " Each score has its own 95% interval, which is not corrected."
        if len(self.ranking) > 1:
            text += " Ranks come from paired tests that hold together at 95%."
        return text

    @property
    def remarks(self) -> list[str]:
        """Other observers' answers, then each caution and piece of advice once."""
        others = [
            f"With {model}: {self._sentence(rows)}."
            for model, rows in list(self.rankings.items())[1:]
        ]
        record = sorted(line for verdict in self.verdicts for line in verdict.track_record)
        cautions = [caution for verdict in self.verdicts for caution in verdict.cautions]
        undecided = [verdict.advice for verdict in self.verdicts if verdict.advice]
        return list(dict.fromkeys([*others, *record, *cautions, *undecided]))

    def _sentence(self, rows: Sequence[Standing]) -> str:
        if len(rows) < 2:
            return "One technique gives no ranking; add another with -t"
        model = rows[0]["model"]
        verdicts = [verdict for verdict in self.verdicts if verdict.model == model]
        ranked = [row["technique"] for row in rows if row["rank"]]
        first = [row["technique"] for row in rows if row["rank"] == 1]
        if len(ranked) < 2:
            learned = f"only {ranked[0]}" if ranked else "none of the techniques"
            return f"No winner: {model} learned {learned}"
        if self.baseline in ranked:
            return _against_baseline(self.baseline, verdicts)
        if len(first) == 1:
            learned = " that were learned" * (len(ranked) < len(rows))
            best = f"is the best of {len(ranked)} techniques{learned}"
            return f"{first[0]} {best if len(ranked) > 2 else f'beats {ranked[1]}'}"
        if len(first) < len(ranked):
            return f"{first[0]} scores best, and shares first place with {_in_words(first[1:])}"
        who = _in_words(ranked) if len(ranked) < 4 else f"the {len(ranked)} techniques"
        statuses = {v.status for v in verdicts if v.a in ranked and v.b in ranked}
        if statuses == {"both-at-ceiling"}:
            return f"No winner: {model} solves the task with {who}"
        if "decided" in statuses:
            return f"No winner: {ranked[0]} scores best, but does not beat all the others"
        return f"No winner: {ranked[0]} scores best, but {who} cannot be told apart"

    @property
    def axis(self) -> tuple[float, float]:
        ends = [v for row in self.ranking for v in (row["score"], row["low"], row["high"]) if v]
        return min([0.0, *ends]), max(ends, default=1.0)

    def place(self, value: float) -> float:
        """Where a value lies on the chart, from 0 to 1."""
        least, most = self.axis
        return (value - least) / (most - least)

    def __str__(self) -> str:
        cells = [self._cells(row) for row in self.ranking]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        chart = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        pairs = [self.verdicts[0].evidence] if len(self.verdicts) == 1 else []
        return "\n".join(
            [
                f"{self.headline}.",
                *self.best_ranges,
                "",
                *chart,
                "",
                self.legend,
                *pairs,
                *self.remarks,
            ]
        )

    def _cells(self, row: Standing) -> list[str]:
        def column(value: float) -> int:
            return round(self.place(value) * BAR_WIDTH)

        bar, bounds = [" "] * (BAR_WIDTH + 1), ""
        if row["low"] is not None and row["high"] is not None:
            low, high = column(row["low"]), column(row["high"])
            bar[low : high + 1] = "-" * (high + 1 - low)
            bounds = f"({row['low']:.3g} to {row['high']:.3g})"
        bar[column(row["score"])] = "o"
        cells = [str(row["rank"] or "-"), row["technique"], f"|{''.join(bar)}|"]
        return [*cells, f"{row['score']:.3g}", bounds, "" if row["rank"] else "not learned"]

    def html(self, pictures: Mapping[str, bytes], audit_failures: Sequence[str]) -> str:
        """`pictures` holds a PNG of one instance for each technique."""
        encoded = {name: base64.b64encode(picture).decode() for name, picture in pictures.items()}
        template = _templates().get_template("conclusion.html.jinja")
        return template.render(conclusion=self, pictures=encoded, audit_failures=audit_failures)


def _against_baseline(baseline: str, verdicts: Sequence[Verdict]) -> str:
    groups = {
        "better": [v.a for v in verdicts if v.winner == v.a],
        "worse": [v.a for v in verdicts if v.winner == baseline],
        "not shown to differ": [
            v.a for v in verdicts if not v.winner and "learned" not in v.status
        ],
    }
    parts = [
        f"{_in_words(names)} {'is' if len(names) == 1 else 'are'} {outcome}"
        for outcome, names in groups.items()
        if names
    ]
    return f"Against {baseline}, {'; '.join(parts)}"


def _range(option: str, best: Sequence[Setting], tried: Sequence[Setting]) -> str:
    values = in_order(setting.values[option] for setting in tried)
    places = sorted({values.index(setting.values[option]) for setting in best})
    are_numbers = in_order(reversed(values)) == values
    if are_numbers and 1 < len(places) == places[-1] - places[0] + 1:
        return f"{values[places[0]]} to {values[places[-1]]}"
    return " or ".join(values[place] for place in places)


def _in_words(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("vizbench.store")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
