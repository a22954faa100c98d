"""A methods paragraph for a paper, with all that is needed to repeat the comparison."""

import shlex

from vizbench.analysis.results import Results
from vizbench.core.metrics import title
from vizbench.core.specs import Options
from vizbench.store.run import Run


def repeat_command(results: Results, baseline: str | None) -> str:
    """What all observers share is an option of the command. The rest follows each one's name."""
    by_model = _runs_by_model(results)
    own = {spec: _own_options(runs) for spec, runs in by_model.items()}
    words = []
    for name in ("recipe", "epochs", "seeds"):
        values = {options[name] for options in own.values() if name in options}
        if len(values) == 1:
            words += [f"--{name}", str(*values)]
            for options in own.values():
                options.pop(name, None)
    for spec, runs in by_model.items():
        words += ["--model", runs[0].manifest.model.spec_with(own[spec])]
    words += ["--baseline", baseline] if baseline else []
    words += ["--items", str(items)] if (items := results.runs[0].manifest.items) else []
    drawings = {run.manifest.technique: run.manifest.drawing for run in results.runs}
    return (
        f"vizbench compare {results.design.arguments({**drawings})} {shlex.join(words)} --out DIR"
    )


def _runs_by_model(results: Results) -> dict[str, list[Run]]:
    by_model: dict[str, list[Run]] = {}
    for run in results.runs:
        by_model.setdefault(run.manifest.model.spec, []).append(run)
    return by_model


def _own_options(runs: list[Run]) -> Options:
    first = runs[0].manifest
    options: Options = {"recipe": r.name, "epochs": r.epochs} if (r := first.recipe) else {}
    if first.varies and not first.model.is_table:
        options["seeds"] = max(run.manifest.seed for run in runs) + 1
    return options


def methods_paragraph(results: Results, baseline: str | None) -> str:
    design, task, runs = results.design, results.task, [run.manifest for run in results.runs]
    sizes = ", ".join(f"{size:,} {split}" for split, size in design.sizes.items())
    pictures = dict.fromkeys(
        f"{run.technique} ({f'{run.drawing.spec}, ' * (run.drawing.spec != run.technique)}version "
        f"{run.drawing.version}, SHA-256 {run.images_digest[:16]})"
        for run in runs
    )
    versions = dict(next(iter(results.datasets.values())).manifest.versions)
    for run in runs:
        versions |= run.versions
    noise = "the graphs" if results.item_groups is not None else "the test items"
    noise = f"both the seeds and {noise}" if any(run.varies for run in runs) else noise
    tested = (
        f"each against {baseline}" if baseline else "the leader against the rest, then in pairs"
    )
    return (
        f"We generated {design.size:,} instances ({sizes}) of the task {task.spec} (version "
        f"{task.version}, {design.edition} edition, seed {design.seed}, SHA-256 "
        f"{runs[0].instances_digest[:16]}) with vizbench, and drew each at {task.canvas} pixels "
        f"as {' and as '.join(pictures)}. {_audit(results)} "
        f"{' '.join(_observer(results, model) for model in results.models)} "
        f"Scores are on {len(results.labels):,} test items, with 95% intervals that count "
        f"{noise} as noise. Techniques were tested {tested}, at a joint error rate of "
        f"5%. Software: {', '.join(f'{name} {version}' for name, version in versions.items())}."
    )


def _audit(results: Results) -> str:
    outcome = "passed" if results.audit.passed else "failed"
    text = (
        f"The dataset {outcome} an audit for label imbalance, instances that stand in two splits "
        "and shortcuts through nuisance parameters."
    )
    rows = next(iter(results.datasets.values())).rows
    if results.design.graphs and (
        shared := set(rows("train")["graph"]) & set(rows("test")["graph"])
    ):
        what = "the same graph" if len(shared) == 1 else f"the same {len(shared)} graphs"
        text += f" Training and test instances come from {what}, so results hold only there."
    if data := results.design.data:
        text += (
            f" Instances were built from the rows of {data.file}, of which none stands in two "
            "splits, so results hold for that table."
        )
    return text


def _observer(results: Results, model: str) -> str:
    groups = [runs for (name, _), runs in results.groups.items() if name == model]
    run = groups[0][0].manifest
    named = model if model == run.model.spec else f"{model} ({run.model.spec})"
    counts = " or ".join(map(str, sorted({len(runs) for runs in groups})))
    seeds = f"{counts} seeds, which differ in {run.varies}" if counts != "1" else "one seed"
    if not (run.recipe and run.hardware):
        described = f" {run.description}" if run.description else ""
        how = f"with {seeds}" if run.varies else "once"
        return f"The observer {named} answered for each technique {how}.{described}"
    recipe = run.recipe
    stops_early = bool(recipe.patience) or recipe.schedule == "settling"
    return (
        f"On each technique we trained the network {named} with {seeds} (recipe {recipe.name} "
        f"version {recipe.version}: {recipe.optimizer}, learning rate {recipe.learning_rate:g}, "
        f"batch {recipe.batch_size}, {'at most ' * stops_early}{recipe.epochs} epochs; "
        f"{run.hardware.device.partition(':')[0]}, {run.hardware.precision}), and chose the epoch "
        f"by validation {title(results.task.metric)}."
    )
