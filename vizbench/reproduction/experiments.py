"""`reproduce`: a paper's experiment, with its table beside the published figures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vizbench.analysis.gathering import results_of
from vizbench.analysis.results import Results
from vizbench.core.arguments import PathLike
from vizbench.core.errors import unknown
from vizbench.core.metrics import title
from vizbench.core.resolve import TechniquesLike
from vizbench.pipeline.compare import compare
from vizbench.reporting.result_tables import cell_text
from vizbench.reproduction import claims
from vizbench.reproduction.claims import Claim

GRAPH_TECHNIQUES = ("node-link", "matrix", "matrix:order=random")


class Experiment(NamedTuple):
    metrics: tuple[str, ...]
    published: Mapping[str, tuple[float, ...]]
    """By technique, the best figure of any of the paper's networks for each metric."""
    claims: Callable[[Results], list[Claim]]
    techniques: tuple[str, ...] = GRAPH_TECHNIQUES
    edition: str = "paper"


EXPERIMENTS = {
    # Giovannangeli et al., "Toward automatic comparison of visualization techniques", Table 2.
    "node-count": Experiment(("mse",), {"node-link": (19.23,), "matrix": (0,)}, claims.on_counting),
    "edge-count": Experiment(
        ("mse",), {"node-link": (606,), "matrix": (0.04,)}, claims.on_counting
    ),
    "max-degree": Experiment(
        ("mse",), {"node-link": (3.37,), "matrix": (2.64,)}, claims.on_counting
    ),
    "shortest-path": Experiment(
        ("accuracy",), {"node-link": (0.79,), "matrix": (0.34,)}, claims.on_paths
    ),
    # Giovannangeli et al., "Impacts of the numbers of colors and shapes on outlier detection".
    "outliers": Experiment(
        ("accuracy", "mcc"), {"grid": (0.76, 0.754)}, claims.on_outliers, ("grid",)
    ),
    # Jacomy, Ficozzi and Munk trained no network.
    "bridge-clusters": Experiment(
        ("accuracy",), {}, claims.on_bridges, ("node-link", "matrix"), "standard"
    ),
}


@dataclass(frozen=True)
class Reproduction:
    rows: list[dict[str, Any]]
    """`technique`, `model`, `epochs`, `metric`, `ours` (the mean), `seeds` and `published`."""
    claims: list[Claim]

    def __repr__(self) -> str:
        """Markdown, which reads well in a terminal too."""
        table = [["Technique", "Model", "Epochs", "Metric", "Ours", "Each seed", "Published best"]]
        table += [
            [
                *map(cell_text, (r["technique"], r["model"], r["epochs"], title(r["metric"]))),
                cell_text(r["ours"]),
                ", ".join(map(cell_text, r["seeds"])),
                "–" if r["published"] is None else f"{r['published']:g}",
            ]
            for r in self.rows
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        table.insert(1, ["-" * width for width in widths])
        lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in table]
        said = [f"- {c.statement}: **{c.outcome}**. {c.evidence}" for c in self.claims]
        return "\n".join([*lines, "", *said])


def reproduce(
    name: str,
    techniques: TechniquesLike | None = None,
    *,
    out: PathLike,
    edition: str | None = None,
    **options: Any,
) -> Reproduction:
    """Run a paper's experiment as a comparison in `out`. `options` are those of `compare`.

    Published figures stand only beside the `paper` edition, which is the default.
    """
    if name not in EXPERIMENTS:
        raise unknown("experiment", name, EXPERIMENTS)
    experiment = EXPERIMENTS[name]
    edition = edition or experiment.edition
    done = compare(name, techniques or experiment.techniques, out=out, edition=edition, **options)
    published = experiment.published if edition == "paper" else {}
    with results_of([done]) as results:
        return Reproduction(
            _rows(results, experiment.metrics, published), experiment.claims(results)
        )


def _rows(
    results: Results, metrics: Sequence[str], published: Mapping[str, Sequence[float]]
) -> list[dict[str, Any]]:
    return [
        {"technique": technique, "model": runs[0].manifest.model.spec, "metric": metric}
        | {"epochs": (recipe := runs[0].manifest.recipe) and recipe.epochs}
        | {"seeds": (seeds := [run.metrics[metric] for run in runs]), "ours": float(np.mean(seeds))}
        | {"published": published[technique][at] if technique in published else None}
        for (_, technique), runs in results.groups.items()
        for at, metric in enumerate(metrics)
    ]
