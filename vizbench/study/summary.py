"""An analysis in words."""

from collections.abc import Iterator
from typing import Protocol

from vizbench.core.errors import first_few
from vizbench.core.metrics import error_title
from vizbench.reporting.result_tables import with_interval
from vizbench.study.agreement import Agreement
from vizbench.study.responses import ERROR_RATE, TIME
from vizbench.study.significance import Row
from vizbench.study.subjects import OUTLYING_SD

HALF = 50


class Findings(Protocol):
    """The parts of an analysis that are put into words."""

    measures: list[str]
    accuracy: dict[str, float]
    participants: dict[str, int]
    techniques: list[Row]
    effects: list[Row]
    outliers: list[Row]
    dropped: list[str]
    robustness: list[Row]
    agreement: Agreement | None
    remarks: list[str]
    time_unit: str | None

    def technique_contrasts(self, measure: str | None = None) -> list[Row]: ...


def measure_title(measure: str) -> str:
    return measure.replace("_", " ") if measure in (ERROR_RATE, TIME) else error_title(measure)


def summary(found: Findings) -> str:
    parts = [_techniques(found), findings(found), found.remarks]
    return "\n\n".join(filter(None, map("\n".join, parts)))


def findings(found: Findings) -> list[str]:
    agreement = _agreement(found.agreement) if found.agreement else ()
    return [*_differences(found), *_subjects(found), *agreement]


def _techniques(found: Findings) -> Iterator[str]:
    for name, accuracy in found.accuracy.items():
        yield f"{name}: accuracy {accuracy:.3f}, {found.participants[name]:,} participants"
        for row in (row for row in found.techniques if row["technique"] == name):
            unit = f" {found.time_unit}" if row["measure"] == TIME and found.time_unit else ""
            estimate = with_interval(row["mean"], row["low"], row["high"])
            yield f"  {measure_title(row['measure'])} {estimate}{unit}"


def _differences(found: Findings) -> Iterator[str]:
    for measure in found.measures:
        title, pairs = measure_title(measure), found.technique_contrasts(measure)
        p = "p" if len(pairs) == 1 else "Holm-corrected p"
        for row in pairs:
            lower, higher = ("a", "b") if row["mean_a"] < row["mean_b"] else ("b", "a")
            test = "rank-sum" if row["paired_p"] is None else "signed-rank"
            if row["significant"]:
                yield (
                    f"The {title} is lower with {row[lower]} than with {row[higher]} "
                    f"({test} test, {p} = {row['corrected_p']:.2g})."
                )
        if pairs and not any(row["significant"] for row in pairs):
            least = min(row["corrected_p"] for row in pairs)
            sign = "=" if len(pairs) == 1 else "≥"
            yield f"The {title} shows no difference between techniques ({p} {sign} {least:.2g})."
        effects = [row for row in found.effects if row["measure"] == measure and row["significant"]]
        if names := sorted({row["parameter"] for row in effects} - {"technique"}):
            yield f"The {title} depends on {', '.join(names)}."


def _subjects(found: Findings) -> Iterator[str]:
    outliers = sorted({row["participant"] for row in found.outliers})
    if outliers:
        kept = "" if set(outliers) <= set(found.dropped) else " They are kept; see --drop-outliers."
        yield f"Beyond {OUTLYING_SD} SD in error or time: {first_few(outliers, 20)}.{kept}"
    if found.dropped:
        yield f"Dropped: {first_few(found.dropped, 20)}."
    if halved := [row["spearman"] for row in found.robustness if row["percent"] == HALF]:
        yield (
            "Half of the participants repeat the order of conditions with Spearman "
            f"{min(halved):.2f} to {max(halved):.2f}."
        )


def _agreement(agreement: Agreement) -> Iterator[str]:
    for row in agreement.winners:
        if row["same_winner"] is not None:
            yield (
                f"{'The same winner' if row['same_winner'] else 'Opposite winners'} of {row['a']} "
                f"and {row['b']}: {row['people_winner']} for people, {row['model_winner']} for "
                f"{row['model']}."
            )
    if leaning := [
        row["same_direction"] for row in agreement.winners if row["same_winner"] is None
    ]:
        yield (
            f"People or the model name no winner in {len(leaning)} pair(s) of techniques; they "
            f"lean the same way in {sum(leaning)}."
        )
    by_model: dict[str, list[str]] = {}
    for row in agreement.correlations:
        if row["within"] == "all" and row["measure"] != TIME and row["spearman"] is not None:
            said = by_model.setdefault(f"{row['model']} on {row['technique']}", [])
            said.append(f"{row['parameter']} {row['spearman']:+.2f}")
    yield from (f"Spearman with {who}: {', '.join(said)}." for who, said in by_model.items())
    for row in agreement.consistency:
        kappa = with_interval(row["kappa"], row["low"], row["high"])
        yield f"Error consistency with {row['model']} on {row['technique']}: kappa {kappa}."
