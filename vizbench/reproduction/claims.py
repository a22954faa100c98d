"""Whether a published claim holds in a comparison's runs."""

import tempfile
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from vizbench.analysis.intervals import Interval, interval
from vizbench.analysis.learning import Curves
from vizbench.analysis.results import Results
from vizbench.analysis.verdicts import conclude
from vizbench.cluster_maps.verb import clusters
from vizbench.graphs.stretching import bridge_cluster_graph
from vizbench.reporting.result_tables import cell_text, with_interval

Outcome = Literal["holds", "does not hold", "undecided"]
RANDOM_ORDER = "matrix-order-random"


class Claim(NamedTuple):
    statement: str
    outcome: Outcome
    evidence: str


def _above_zero(found: Interval) -> Outcome:
    if not found.excludes_zero:
        return "undecided"
    return "holds" if found.mean > 0 else "does not hold"


def _beats(results: Results, statement: str, better: str, worse: str) -> list[Claim]:
    outcomes: dict[str | None, Outcome] = {better: "holds", worse: "does not hold"}
    return [
        Claim(statement, outcomes.get(verdict.winner, "undecided"), verdict.evidence)
        for verdict in conclude(results).verdicts
        if {verdict.a, verdict.b} == {better, worse}
    ]


def _order_matters(results: Results) -> list[Claim]:
    return _beats(results, "A random matrix order does worse than Louvain", "matrix", RANDOM_ORDER)


def on_counting(results: Results) -> list[Claim]:
    first = _beats(results, "H1: matrix beats node-link", "matrix", "node-link")
    return first + _order_matters(results)


def on_paths(results: Results) -> list[Claim]:
    first = _beats(results, "H2: node-link beats matrix", "node-link", "matrix")
    return first + _order_matters(results)


def on_outliers(results: Results) -> list[Claim]:
    """A network's are read off its error during training, since it ends nearly all right."""
    group = results.models[0], results.techniques[0]
    split, errors = "test", results.errors(*group)
    if results.is_trained(*group):
        split, errors = "validation", Curves.of(results, *group).errors.mean(axis=1)
    rows = {name: values[: errors.shape[1]] for name, values in results.rows[split].items()}

    def by_seed(parameter: str) -> dict[str, NDArray]:
        values = rows[parameter]
        return {str(v): errors[:, values == v].mean(axis=1) for v in np.unique(values).tolist()}

    def agreed(per_seed: NDArray) -> tuple[Outcome, str]:
        outcome: Outcome = "holds" if per_seed.all() else "undecided"
        count = f"So in {per_seed.sum()} of {len(per_seed)} seeds."
        return outcome if per_seed.any() else "does not hold", count

    kinds, colours = by_seed("type"), by_seed("n_colors")
    hardest_first = sorted(kinds, key=lambda kind: -kinds[kind].mean())
    order = ", ".join(f"{kind} {kinds[kind].mean():.2f}" for kind in hardest_first)
    easy = np.maximum(kinds["shape"], kinds["redundant"])
    as_network = agreed((kinds["conjunction"] > kinds["color"]) & (kinds["color"] > easy))
    as_people = agreed(kinds["color"] < kinds["shape"])
    trends = [
        stats.spearmanr(range(len(e)), e).statistic for e in np.transpose([*colours.values()])
    ]
    growing = agreed(np.array(trends) > 0)
    by_count = ", ".join(f"{count}: {error.mean():.2f}" for count, error in colours.items())
    return [
        Claim(
            "As for the paper's network, conjunction is hardest, then colour, then shape and "
            "redundant",
            as_network[0],
            f"Mean error{' during training' * (split != 'test')}: {order}. {as_network[1]}",
        ),
        Claim("As for the paper's participants, colour is easier than shape", *as_people),
        Claim(
            "Error grows with the number of colours",
            growing[0],
            f"By number of colours, {by_count}; Spearman {np.mean(trends):.2f}. {growing[1]}",
        ),
    ]


def on_bridges(results: Results) -> list[Claim]:
    claims = [_example_hides_a_cluster()]
    labels, bridged = results.labels, results.rows["test"]["stretchings"] > 0
    for model, technique in results.groups:
        missed = labels - results.column(model, technique, "prediction")
        # A count at the top of the range can only be missed downwards, so like is set against like.
        counts = [n for n in np.unique(labels) if 0 < bridged[labels == n].mean() < 1]
        weights = sum(
            sign * (members := (labels == count) & side) / members.sum()
            for count in counts
            for sign, side in ((1, bridged), (-1, ~bridged))
        )
        weighted = missed * weights * len(labels) / len(counts)
        found = interval(results.sample(model, technique, weighted))
        claims.append(
            Claim(
                f"On {technique}, {model} undercounts where clusters are bridge-like",
                _above_zero(found),
                f"At an equal true count it names {with_interval(*found)} clusters fewer there.",
            )
        )
    return claims


def _example_hides_a_cluster() -> Claim:
    with tempfile.TemporaryDirectory(prefix="vizbench-") as scratch:
        np.savetxt(file := Path(scratch) / "example.txt", bridge_cluster_graph().edges, fmt="%d")
        found = clusters(file, out=Path(scratch) / "clusters", clique_size=100)
    hidden = [f"{c['kind']}, {c['size']} nodes" for c in found.clusters if not c["retrieved"]]
    return Claim(
        "The paper's example hides a cluster",
        "holds" if hidden else "does not hold",
        f"Recall {cell_text(found.recall)}; missed: {'; '.join(hidden) or 'none'}.",
    )
