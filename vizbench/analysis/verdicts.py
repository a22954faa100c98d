"""Which technique wins, and what a reader should know before believing it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vizbench.analysis.contests import Contest, Test
from vizbench.analysis.intervals import ALPHA, score_interval, seeds_needed
from vizbench.analysis.results import Results
from vizbench.analysis.scores import GROUP
from vizbench.analysis.track_record import relative_gap, track_record
from vizbench.core.errors import first_few, unknown
from vizbench.core.metrics import gain, skill_metric, title
from vizbench.core.ranks import shared_ranks
from vizbench.core.scoring import LEARNED_ABOVE
from vizbench.store.verdicts import Conclusion, Setting, Standing, Status, Verdict

CEILING = 0.995


def conclude(
    results: Results, baseline: str | None = None, sweep: Sequence[Setting] = ()
) -> Conclusion:
    """Each model's ranking, and a verdict on every pair, or on each technique and `baseline`.

    This reads nothing but the answers.
    """
    if baseline is not None and baseline not in results.techniques:
        raise unknown("baseline", baseline, results.techniques)
    alpha, rankings, verdicts = ALPHA / len(results.models), {}, []
    for model, contest in results.contests.items():
        tests = contest.tests(alpha)
        rankings[model] = _ranking(model, contest, tests)
        if baseline and baseline in contest.samples:
            tests = contest.tests_against(baseline, alpha)
        warnings = {name: cautions(results, model, name) for name in contest.samples}
        for (a, b), test in tests.items():
            remarks = [r for r, names in results.audit.subjects.items() if set(names) <= {a, b}]
            both = list(dict.fromkeys(warnings[a] + warnings[b] + remarks))
            verdicts.append(_verdict(results, model, a, b, test, both))
    return Conclusion(rankings, verdicts, baseline, _with_best_marked(results, sweep))


def _with_best_marked(results: Results, sweep: Sequence[Setting]) -> list[Setting]:
    """By the first model. Each base technique's settings are ranked among themselves."""
    model, best = results.models[0], set()
    whole = results.contests[model]
    for base in {setting.base for setting in sweep}:
        samples = {s.technique: whole.samples[s.technique] for s in sweep if s.base == base}
        contest = Contest(whole.metric, samples, [n for n in whole.learned if n in samples])
        rows = _ranking(model, contest, contest.tests(ALPHA))
        best |= {row["technique"] for row in rows if row["rank"] == 1}
    return [replace(setting, is_best=setting.technique in best) for setting in sweep]


def _ranking(model: str, contest: Contest, tests: Mapping[tuple[str, str], Test]) -> list[Standing]:
    wins = set()
    for (a, b), test in tests.items():
        if winner := contest.winner(a, b, contest.difference(a, b, test.alpha)):
            wins.add((a, b) if winner == a else (b, a))
    ranks = shared_ranks(contest.best_first, wins)
    rows = []
    for name, sample in contest.samples.items():
        score, low, high = score_interval(contest.metric, sample)
        rows.append(
            Standing(
                technique=name,
                rank=ranks.get(name),
                score=score,
                low=low,
                high=high,
                model=model,
                metric=contest.metric,
                status="ranked" if name in ranks else "not-learned",
            )
        )
    return sorted(rows, key=lambda row: (not row["rank"], -gain(contest.metric, row["score"])))


def _verdict(
    results: Results, model: str, a: str, b: str, test: Test, warnings: list[str]
) -> Verdict:
    contest = results.contests[model]
    first, second = contest.samples[a], contest.samples[b]
    difference = contest.difference(a, b, test.alpha)
    winner = contest.winner(a, b, difference)
    status: Status = "decided" if winner else "undecided"
    if failed := {a, b} - set(contest.learned):
        status = "not-learned" if len(failed) == 1 else "neither-learned"
    elif not winner and _at_ceiling(results, model, a) and _at_ceiling(results, model, b):
        status = "both-at-ceiling"
    models = f"{len(results.models)} models" * (len(results.models) > 1)
    gap = relative_gap(*(float(results.errors(model, name).mean()) for name in (a, b)))
    return Verdict(
        model=model,
        metric=contest.metric,
        a=a,
        b=b,
        difference=difference.mean,
        low=difference.low,
        high=difference.high,
        confidence=1 - test.alpha,
        corrected_for=" and ".join(filter(None, [test.correction, models])),
        winner=winner,
        status=status,
        score_a=first.mean,
        score_b=second.mean,
        seeds=min(len(first.scores), len(second.scores)),
        seeds_a=len(first.scores),
        seeds_b=len(second.scores),
        seeds_needed=seeds_needed(first, second, test.alpha) if status == "undecided" else None,
        cautions=warnings,
        track_record=track_record(results.groups[model, a][0].manifest, gap) if winner else [],
    )


def _at_ceiling(results: Results, model: str, technique: str) -> bool:
    metric = "r2" if results.task.labels.kind == "real" else "accuracy"
    return bool(results.scores(model, technique, metric).mean() >= CEILING)


def cautions(results: Results, model: str, technique: str) -> list[str]:
    runs, metric = results.groups[model, technique], results.task.metric
    failure = f"failed to learn ({title(skill_metric(metric))} at most {LEARNED_ABOVE})"
    found = []
    if not results.learned(model, technique):
        found.append(
            f"On {technique}, {model} is not shown to have read the picture: it {failure}. That "
            "does not show that people would fail, so the technique has no rank."
        )
    else:
        if failed := [run.manifest.seed for run in runs if not run.learned]:
            found.append(f"On {technique}, {model} {failure} with seed {first_few(failed)}.")
        found += _no_better_than_blind(results, model, technique)
    if unanswered := np.mean(~results.column(model, technique, "answered")):
        found.append(
            f"On {technique}, {unanswered:.1%} of the answers of {model} are missing or cannot be "
            "read. They count as wrong."
        )
    if GROUP in results.rows["test"] and results.item_groups is None:
        found.append("All test items come from one graph, so the result holds for that graph only.")
    return found + results.audit.shortcuts(technique)


def _no_better_than_blind(results: Results, model: str, technique: str) -> list[str]:
    metric = results.task.metric
    bounds = score_interval(metric, results.contests[model].samples[technique])
    least = min(gain(metric, value) for value in bounds if value is not None)
    blind = [p for p in results.audit.probes if p.source not in ("chance", "ink", "thumbnail")]
    return [
        f"On {technique}, {model} is not shown to do better than a guess from the {probe.source} "
        f"alone, which gives {title(metric)} {probe.score:.3g}."
        for probe in blind
        if probe.technique in (None, technique) and least <= gain(metric, probe.score)
    ]


def metric_rows(results: Results) -> list[dict[str, Any]]:
    """Every metric of every model and technique, with its 95% interval and each seed's score."""
    rows = []
    for model, technique in results.groups:
        for metric in results.task.labels.metrics:
            scores = results.scores(model, technique, metric)
            rows.append(
                {"model": model, "technique": technique, "metric": metric}
                | score_interval(metric, results.sample(model, technique, scores))._asdict()
                | {"seeds": scores.mean(axis=1).tolist()}
            )
    return rows
