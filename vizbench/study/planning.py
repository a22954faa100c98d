"""`study plan`: the conditions, trials and hypotheses that a comparison suggests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vizbench.analysis.gathering import results_of
from vizbench.analysis.results import Results
from vizbench.analysis.verdicts import conclude
from vizbench.core.arguments import PathLike, as_list
from vizbench.core.errors import VizbenchError, unknown
from vizbench.core.streams import keyed_bits
from vizbench.reporting.pages import render_page
from vizbench.store.folders import write_folder
from vizbench.store.verdicts import Verdict
from vizbench.study.reduction import Reduced, reduce_parameters
from vizbench.study.selection import pick_trials
from vizbench.study.stored_plan import Plan, PlanManifest, Trial, picture_name

MOST_TRIALS = 1000
MOST_PRACTICE = 10
MOST_CONDITIONS = 6
TRIALS_PER_CONDITION = 2
"""The fewest that a participant should see of one condition with one technique."""


def plan(
    comparison: PathLike,
    *,
    trials: int,
    techniques: Sequence[str] = (),
    within: str | None = None,
    seed: int = 0,
    dataset: PathLike | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
) -> Plan:
    """Reduce the parameter space, and pick the `trials` test instances that a participant answers.

    `within` names a parameter inside whose values an effect counts too, as in `report`.

    >>> plan("out/outliers", trials=48, out="plan").manifest.hypotheses
    """
    if not 1 <= trials <= MOST_TRIALS:
        raise VizbenchError(f"--trials must be from 1 to {MOST_TRIALS:,}, not {trials}.")
    with results_of([comparison], dataset) as results:
        chosen = _narrowed(results, as_list(techniques))
        made = _plan(chosen, trials, within, seed)
    if out is not None:
        texts = {
            PlanManifest.FILE: made.manifest.model_dump_json(indent=1) + "\n",
            "plan.html": render_page(
                __package__, "plan.html.jinja", plan=made, picture_name=picture_name
            ),
        }
        write_folder(Path(out), PlanManifest.KIND, {**texts, **made.pictures}, overwrite)
    return made


def _narrowed(results: Results, techniques: Sequence[str]) -> Results:
    if stray := [name for name in techniques if name not in results.techniques]:
        raise unknown("technique", stray[0], results.techniques)
    runs = [run for run in results.runs if not techniques or run.manifest.technique in techniques]
    return replace(results, runs=runs)


def _plan(results: Results, count: int, within: str | None, seed: int) -> Plan:
    names, test, labels = results.techniques, results.rows["test"], results.task.labels
    for name in names:
        results.datasets[name].check(name)
    pngs = {name: results.datasets[name].pngs(name, "test") for name in names}
    # Few possible instances can repeat under different ids, which a participant would notice.
    distinct = {png: row for row, png in enumerate(pngs[names[0]])}
    pool = np.sort(list(distinct.values()))
    if not len(names) <= count <= len(pool):
        raise VizbenchError(
            f"--trials must be from {len(names)}, one for each technique, to the {len(pool):,} "
            f"different test instances, not {count}."
        )
    most = int(np.clip(count // (TRIALS_PER_CONDITION * len(names)), 2, MOST_CONDITIONS))
    reduced = reduce_parameters(results, most, within)
    kept = [found for found in reduced if found.factor.conditions]
    strata = np.array([labels.stratum(label) or 0 for label in test["label"][pool].tolist()])
    # Labels are balanced one by one, whatever conditions they were merged into.
    factors = [found.codes[pool] for found in kept if found.factor.parameter != "label"]
    bits = keyed_bits("study-plan", seed)
    picked = pick_trials(bits, strata, labels.is_quantity, factors, count, len(names))
    trials: list[Trial] = []
    pictures: dict[str, bytes] = {}
    for row, trial_set in ((pool[item], trial_set) for item, trial_set in picked):
        trial = _trial(test, row)
        trial.set = trial_set
        for factor, codes, _ in kept:
            trial.conditions[factor.parameter] = factor.conditions[codes[row]].name
            factor.conditions[codes[row]].trials += 1
        trials.append(trial)
        pictures |= {picture_name(name, trial.id): pngs[name][row] for name in names}
    practice = _practice(results, pictures)
    verdicts = list(conclude(results).verdicts)
    manifest = PlanManifest(
        task=results.task,
        instances_digest=results.runs[0].manifest.instances_digest,
        seed=seed,
        legends={run.manifest.technique: run.manifest.drawing.legend for run in results.runs},
        factors=[found.factor for found in reduced],
        hypotheses=_hypotheses(verdicts, reduced, _any_learned(results)),
        cautions=list(dict.fromkeys(_cautions(results, verdicts, kept, strata, picked))),
        trials=sorted(trials, key=lambda trial: trial.id),
        practice=practice,
    )
    return Plan(manifest, pictures)


def _trial(rows: dict[str, NDArray], row: int) -> Trial:
    values = {name: column[row].item() for name, column in rows.items()}
    return Trial(id=values.pop("id"), label=values.pop("label"), parameters=values)


def _practice(results: Results, pictures: dict[str, bytes]) -> dict[str, list[Trial]]:
    """Adds their pictures to `pictures`. Neighbouring rows come from one balanced block."""
    names, rows = results.techniques, results.rows["validation"]
    limit = 4 * MOST_PRACTICE * len(names)
    pngs = {name: results.datasets[name].pngs(name, "validation", limit) for name in names}
    seen = set(pictures.values())
    unseen = list({png: row for row, png in enumerate(pngs[names[0]]) if png not in seen}.values())
    each, supply = min(MOST_PRACTICE, len(unseen) // len(names)), iter(unseen)
    practice: dict[str, list[Trial]] = {name: [] for name in names}
    for name in names:
        for row in islice(supply, each):
            practice[name].append(trial := _trial(rows, row))
            pictures[picture_name(name, trial.id)] = pngs[name][row]
    return practice


def _any_learned(results: Results) -> bool:
    return any(results.learned(*group) for group in results.groups)


def _hypotheses(verdicts: list[Verdict], reduced: list[Reduced], learned: bool) -> list[str]:
    found = [
        f"People err less with {v.winner} than with {v.loser}. The model has {v.evidence}"
        for v in verdicts
        if v.winner
    ]
    found += [one.contrast for one in reduced if one.contrast]
    if learned and (idle := [one.factor.parameter for one in reduced if not one.contrast]):
        found.append(f"Difficulty depends little, if at all, on {', '.join(idle)}.")
    return found


def _cautions(
    results: Results,
    verdicts: list[Verdict],
    kept: list[Reduced],
    strata: NDArray,
    picked: list[tuple[int, int]],
) -> Iterator[str]:
    if not _any_learned(results):
        yield "No model learned the task, so only the labels are balanced. Train for longer."
    yield from (f"Audit failed: {failure}" for failure in results.audit.failures)
    if open_pairs := sum(not verdict.winner for verdict in verdicts):
        yield f"{open_pairs} of {len(verdicts)} verdicts name no winner, so give no hypothesis."
    yield from (caution for verdict in verdicts for caution in verdict.cautions)
    per_label = Counter(strata[item] for item, _ in picked).values()
    if max(per_label) - min(per_label) > 1:
        yield "The test split has too few instances of some labels to balance this many trials."
    for factor, _, _ in kept:
        if thin := [c.name for c in factor.conditions if c.trials < len(results.techniques)]:
            yield (
                f"{factor.parameter} {', '.join(thin)} has fewer trials than there are techniques. "
                "Raise --trials."
            )
