"""How well predictions agree with a reference: by duration, by fixed segment or by event."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError, unknown
from vizbench.tracks import edges as sets
from vizbench.tracks.axis import SECOND, to_ticks
from vizbench.tracks.blocks import SCORE, Blocks
from vizbench.tracks.track import Track, aligned

METRICS = ("jaccard", "accuracy", "precision", "recall", "f1")
By = Literal["duration", "event"] | float
"""What counts as one: a second, an event, or a segment of this many seconds."""
Metrics = dict[str, float | None]


@dataclass(frozen=True)
class Tally:
    """Seconds, segments or events. `found` and `right` differ only for events."""

    found: float = 0
    """Of the reference, what is predicted."""
    missed: float = 0
    right: float = 0
    """Of the predictions, what is in the reference."""
    false: float = 0
    true_negative: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def metrics(self) -> Metrics:
        """None stands for 0 out of 0."""
        wrong, agreed = self.missed + self.false, self.found + self.true_negative
        precision = _ratio(self.right, self.right + self.false)
        recall = _ratio(self.found, self.found + self.missed)
        f1 = 2 * precision * recall / (precision + recall) if precision and recall else 0.0
        return {
            "jaccard": _ratio(self.found, self.found + wrong),
            "accuracy": _ratio(agreed, agreed + wrong),
            "precision": precision,
            "recall": recall,
            "f1": None if precision is None and recall is None else f1,
        }


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _segment_ticks(by: By) -> int:
    if isinstance(by, str):
        raise VizbenchError(f"Count by duration, by event or by a segment's seconds, not {by!r}.")
    if not 1e-6 <= by <= 1e8:
        raise VizbenchError(f"A segment lasts from 0.000001 to 100,000,000 seconds, not {by:g}.")
    return int(to_ticks(by))


def _in_units(predicted: Track, reference: Track, by: By) -> tuple[Track, Track, int]:
    """The tracks as they are counted, and the ticks in one unit."""
    pair = aligned([predicted, reference])
    if by in ("duration", "event"):
        return pair[0], pair[1], SECOND
    segment = _segment_ticks(by)
    axis = pair[0].axis.padded(segment)
    return _snapped(pair[0].on(axis), segment), _snapped(pair[1].on(axis), segment), segment


def _snapped(track: Track, segment: int) -> Track:
    """Each block grown to the segments that it touches, counted from its recording's start."""
    blocks = track.blocks
    origins = track.axis.offsets[track.axis.recording_at(blocks.starts)]
    starts = blocks.starts - (blocks.starts - origins) % segment
    ends = blocks.ends + (origins - blocks.ends) % segment
    # An instant on the line between two segments touches neither.
    on_line = (starts == blocks.starts) | (ends == blocks.ends)
    ends = np.where(on_line & (blocks.ends - blocks.starts == 1), starts, ends)
    scores = {} if blocks.scores is None else {SCORE: blocks.scores}
    return replace(track, blocks=Blocks.tidied(starts, ends, scores))


def tally(predicted: Track, reference: Track, by: By = "duration") -> Tally:
    return _tally(*_in_units(predicted, reference, by), by)


def _tally(predicted: Track, reference: Track, unit: int, by: By) -> Tally:
    if by == "event":
        found, right = (
            int(reference.hit_by(predicted).sum()),
            int(predicted.hit_by(reference).sum()),
        )
        return Tally(found, len(reference) - found, right, len(predicted) - right)
    both = sets.length(sets.combine(predicted.edges, reference.edges, sets.INTERSECTION))
    missed, false = sets.length(reference.edges) - both, sets.length(predicted.edges) - both
    neither = sets.length(predicted.axis.edges) - both - missed - false
    return Tally(*(ticks / unit for ticks in (both, missed, both, false, neither)))


def score(predicted: Track, reference: Track, by: By = "duration") -> Metrics:
    """Jaccard, accuracy, precision, recall and F1."""
    return tally(predicted, reference, by).metrics


def metric_track(metric: str, predicted: Track, reference: Track, by: By = "duration") -> Track:
    """A metric laid out in time: containers for its denominator, filled by its numerator."""
    if metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    predicted, reference = aligned([predicted, reference])
    said, true, unit = _in_units(predicted, reference, by)
    by_event = by == "event"
    if metric in ("precision", "recall"):
        containers, other = (said, true) if metric == "precision" else (true, said)
        filled = containers.match(other) if by_event else containers & other
    elif by_event:
        containers, filled = true | (said // true), true.match(said)
    elif metric == "accuracy":
        containers, filled = Track(said.axis, Blocks.of_edges(said.axis.edges)), ~(said ^ true)
    else:
        containers, filled = said | true, said & true
    value = _tally(said, true, unit, by).metrics[metric]
    blocks = Blocks.covering(containers.edges, said.axis)
    track = Track(said.axis, blocks, metric, metric, "metric", filling=filled.edges, value=value)
    return track.on(predicted.axis)


@dataclass(frozen=True)
class Roc:
    """A point for each threshold, falling from +inf (no events) to -inf (unscored time too)."""

    thresholds: NDArray[np.float64]
    false_positive_rate: NDArray[np.float64]
    true_positive_rate: NDArray[np.float64]

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))


def roc(predicted: Track, reference: Track, by: By = "duration") -> Roc:
    """The ROC curve of a track with scores. A moment's score is the highest of its windows'."""
    if not predicted.scored:
        raise VizbenchError(f"{predicted.id} has no scores, so it has no ROC curve.")
    if by == "event":
        raise VizbenchError("Events have no true negatives. Take the ROC by duration or segment.")
    curve = pooled_roc([(predicted, reference)], by)
    if curve is None:
        raise VizbenchError(f"An ROC curve needs time both inside and outside {reference.id}.")
    return curve


def pooled_roc(pairs: Iterable[tuple[Track, Track]], by: By) -> Roc | None:
    """One curve for several classes. None if the references hold all the time, or none."""
    weighed = [_weighed_scores(*_in_units(*pair, by)[:2]) for pair in pairs]
    scores, positive, negative = (np.concatenate(column) for column in zip(*weighed, strict=True))
    if not (positive.any() and negative.any()):
        return None
    order = np.argsort(-scores)
    ranked = scores[order]
    last_of_ties = np.append(ranked[1:] != ranked[:-1], True)
    false, true = (np.cumsum(w[order], dtype=float)[last_of_ties] for w in (negative, positive))
    return Roc(
        np.append(np.inf, ranked[last_of_ties]),
        np.append(0, false / false[-1]),
        np.append(0, true / true[-1]),
    )


def _weighed_scores(predicted: Track, reference: Track) -> Sequence[NDArray]:
    """Each score with its ticks inside and outside the reference. Unscored time scores -inf."""
    starts, ends, _, scores = predicted.blocks.skyline
    positive = reference.odometer.before(ends) - reference.odometer.before(starts)
    negative = ends - starts - positive
    inside = sets.length(reference.edges)
    outside = sets.length(reference.axis.edges) - inside
    return (
        np.append(np.ones(len(starts)) if scores is None else scores, -np.inf),
        np.append(positive, inside - positive.sum()),
        np.append(negative, outside - negative.sum()),
    )
