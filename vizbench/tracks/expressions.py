"""What the command language's expressions mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from vizbench.core.errors import VizbenchError, unknown
from vizbench.tracks.metrics import METRICS, By, metric_track
from vizbench.tracks.syntax import Call, number
from vizbench.tracks.track import Track

PAIRWISE: dict[str, Callable[[Track, Track], Track]] = {
    "subtract": Track.subtract,
    "errors": Track.errors,
    "unmatched": Track.unmatched,
    "match": Track.match,
}
MANY: dict[str, Callable[[Track, Track], Track]] = {
    "union": Track.union,
    "intersection": Track.intersection,
}
USAGE = {
    **{verb: f"{verb} A B ..." for verb in MANY},
    **{verb: f"{verb} A B" for verb in PAIRWISE},
    "negate": "negate A",
    "threshold": "threshold A 0.5",
    "filter": "filter A angle>60&duration>2",
    **{verb: f"{verb} PREDICTED REFERENCE [event|SECONDS]" for verb in METRICS},
    "roc": "roc PREDICTED REFERENCE [SECONDS]",
    "show": "show A ...",
    "hide": "hide A ...",
    "remove": "remove A ...",
    "rename": "rename A NAME",
    "color": "color A #rrggbb",
    "order": "order [A ...]",
    "help": "help [COMMAND]",
}


class Value(Protocol):
    """A track as it is now: a row of the workspace, or a step computed from rows."""

    @property
    def track(self) -> Track: ...


Resolver = Callable[[str], Sequence[Value]]


@dataclass(frozen=True, eq=False)
class Step:
    """An operation tied to its inputs, so that it can be repeated when a threshold moves."""

    verb: str
    function: Callable[..., Track]
    inputs: Sequence[Value]
    setting: str = ""

    @property
    def track(self) -> Track:
        return self.function(*(value.track for value in self.inputs))

    def __str__(self) -> str:
        words = [
            f"({value})" if isinstance(value, Step) else value.track.id for value in self.inputs
        ]
        return " ".join([self.verb, *words, self.setting]).strip()


def misuse(verb: str, fault: str = "") -> VizbenchError:
    return VizbenchError(f"{fault}Write it like: {USAGE[verb]}")


def bind(call: Call, resolve: Resolver) -> Step:
    verb, operands = call.verb, call.operands
    if verb in MANY:
        return Step(verb, partial(_folded, MANY[verb]), values_of(operands, resolve))
    if verb in PAIRWISE:
        return Step(verb, PAIRWISE[verb], exactly(2, verb, operands, resolve))
    if verb == "negate":
        return Step(verb, Track.negate, exactly(1, verb, operands, resolve))
    if verb == "filter":
        if call.condition is None:
            raise misuse(verb)
        keep = partial(Track.filter, condition=call.condition)
        return Step(verb, keep, exactly(1, verb, operands, resolve), str(call.condition))
    if verb == "threshold":
        cutoff = cutoff_of(call)
        cut = partial(Track.threshold, cutoff=cutoff)
        return Step(verb, cut, exactly(1, verb, operands[:-1], resolve), f"{cutoff:g}")
    if verb in METRICS:
        pair, by = compared(call, resolve)
        setting = f"{by:g}" if isinstance(by, float) else "event" * (by == "event")
        return Step(verb, partial(metric_track, verb, by=by), pair, setting)
    if verb in USAGE:
        raise VizbenchError(f"{verb} gives no track, so it cannot stand inside an expression.")
    raise unknown("command", verb, USAGE)


def values_of(operands: Sequence[Call | str], resolve: Resolver) -> list[Value]:
    found: list[Value] = []
    for operand in operands:
        found += [bind(operand, resolve)] if isinstance(operand, Call) else resolve(operand)
    return found


def exactly(
    count: int, verb: str, operands: Sequence[Call | str], resolve: Resolver
) -> list[Value]:
    values = values_of(operands, resolve)
    if len(values) != count:
        raise misuse(verb, f"{verb} takes {count} track{'s' * (count > 1)}, not {len(values)}. ")
    return values


def cutoff_of(call: Call) -> float:
    if len(call.operands) < 2 or isinstance(call.operands[-1], Call):
        raise misuse("threshold")
    return number(call.operands[-1], "The threshold")


def compared(call: Call, resolve: Resolver) -> tuple[list[Value], By]:
    """A metric's two tracks, and what it counts."""
    pair, rest = exactly(2, call.verb, call.operands[:2], resolve), call.operands[2:]
    if len(rest) > 1 or any(isinstance(word, Call) for word in rest):
        raise misuse(call.verb)
    if not rest or rest[0] == "duration":
        return pair, "duration"
    return pair, "event" if rest[0] in ("event", "events") else number(rest[0], "The segment")


def _folded(operation: Callable[[Track, Track], Track], *tracks: Track) -> Track:
    """A result that stays small takes in track after track cheaply. One that grows is set aside."""
    first, *others = tracks
    piles, small = [first], 2 * max(len(track.edges) for track in tracks)
    for track in others or [first]:
        piles.append(operation(piles.pop(), track) if len(piles[-1].edges) <= small else track)
    return piles[0] if len(piles) == 1 else _folded(operation, *piles)
