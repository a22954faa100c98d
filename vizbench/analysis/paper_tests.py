"""The significance tests of Giovannangeli et al., which stand beside the verdict.

They take one seed's model as fixed, so they also call two seeds of the same technique different.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from vizbench.analysis.results import Results
from vizbench.core.metrics import item_errors
from vizbench.store.run import BEST_EPOCHS, Run


def kruskal_p(groups: list[NDArray]) -> float:
    if len(groups) < 2 or np.ptp(np.concatenate(groups)) == 0:
        return 1.0
    return float(stats.kruskal(*groups).pvalue)


def _wilcoxon_p(a: NDArray, b: NDArray) -> float:
    # Left to choose, SciPy enumerates permutations for few, tied pairs, which takes seconds.
    return 1.0 if np.array_equal(a, b) else float(stats.wilcoxon(a, b, method="approx").pvalue)


def _trained_pairs(results: Results) -> list[tuple[str, str, str]]:
    return [(model, a, b) for model, a, b in results.pairs if results.is_trained(model, a)]


def error_tests(results: Results) -> list[dict[str, Any]]:
    """The first seed's test errors, at the epoch that each metric would choose."""
    error = "mae" if results.task.labels.is_quantity else "accuracy"
    rows = []
    for model, a, b in _trained_pairs(results):
        tables = [results.groups[model, name][0].table(BEST_EPOCHS) for name in (a, b)]
        for chooser in dict.fromkeys(tables[0]["metric"].tolist()):
            errors = [
                item_errors(error, results.labels, table["prediction"][table["metric"] == chooser])
                for table in tables
            ]
            rows.append(
                {"model": model, "a": a, "b": b, "epoch_chosen_by": chooser}
                | {"error_a": float(errors[0].mean()), "error_b": float(errors[1].mean())}
                | {"wilcoxon_p": _wilcoxon_p(*errors), "kruskal_wallis_p": kruskal_p(errors)}
            )
    return rows


def best_epoch_tests(results: Results) -> list[dict[str, Any]]:
    """Whether one technique reaches its best epoch sooner, over seeds and metrics."""

    def epochs(runs: tuple[Run, ...]) -> NDArray:
        return np.array([epoch for run in runs for epoch in run.manifest.best_epochs.values()])

    rows = []
    for model, a, b in _trained_pairs(results):
        paired = zip(results.groups[model, a], results.groups[model, b], strict=False)
        first, second = map(epochs, zip(*paired, strict=True))
        rows.append(
            {"model": model, "a": a, "b": b}
            | {"best_epoch_a": float(first.mean()), "best_epoch_b": float(second.mean())}
            | {"wilcoxon_p": _wilcoxon_p(first, second)}
        )
    return rows
