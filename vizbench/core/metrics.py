"""Scores of predictions against labels.

percent10 and delta10 are from Giovannangeli et al., "Toward automatic comparison of visualization
techniques": the share of answers within 10% of the label, and within 10 units of it. log_error is
from typing import Any
from Cleveland and McGill, "Graphical perception": log2(|judged − true| + 1/8), in percent points.
"""

import numpy as np
from numpy.typing import NDArray

METRICS_BY_KIND = {
    "whole": ("accuracy", "mae", "mse", "percent10", "delta10", "r2", "mcc"),
    "real": ("mae", "mse", "percent10", "delta10", "r2"),
    "nominal": ("accuracy", "mcc"),
    "cell": ("accuracy", "mcc"),
}
ERRORS = ("mae", "mse", "log_error")
LOWEST = {"r2": -np.inf, "mcc": -1.0, "log_error": -3.0}
"""The floor of each metric that can be negative."""
TITLES = {"mae": "MAE", "mse": "MSE", "r2": "R²", "mcc": "MCC", "log_error": "log error"}


def title(metric: str) -> str:
    return TITLES.get(metric, metric)


def item_metrics(kind: str) -> list[str]:
    """The metrics that judge each item by itself, and so can be a task's main one."""
    return [metric for metric in METRICS_BY_KIND[kind] if metric not in ("r2", "mcc")]


def skill_metric(main_metric: str) -> str:
    """The metric that is 0 for guessing and 1 for perfection, and judges as the main one does."""
    return "mcc" if main_metric == "accuracy" else "r2"


def limits(metric: str) -> tuple[float, float]:
    """The least and the most that a score can be."""
    return LOWEST.get(metric, 0.0), np.inf if metric in ERRORS else 1.0


def gain(metric: str, value: float) -> float:
    """The value, signed so that more is better."""
    return -value if metric in ERRORS else value


def item_scores(metric: str, labels: NDArray, predictions: NDArray) -> NDArray[np.float64]:
    """Each item's share of the metric: their mean is the metric, and their spread its noise."""
    if metric in ("accuracy", "mcc"):
        classes = np.floor(predictions + 0.5) if predictions.dtype.kind == "f" else predictions
        correct = (labels == classes).astype(np.float64)
        return correct if metric == "accuracy" else _matthews(labels, classes, correct)
    distance = np.abs(predictions.astype(np.float64) - labels)
    if metric in ("mae", "mse"):
        return distance if metric == "mae" else distance**2
    if metric == "log_error":
        return np.log2(distance + 1 / 8)
    if metric == "r2":
        spread = np.var(labels)
        return 1 - distance**2 / spread if spread else (distance == 0).astype(np.float64)
    allowed = np.abs(labels) / 10 if metric == "percent10" else 10
    return (distance <= allowed + 1e-9).astype(np.float64)


def item_errors(metric: str, labels: NDArray, predictions: NDArray) -> NDArray[np.float64]:
    """The metric turned into an error, which is 0 for a right answer."""
    scores = item_scores(metric, labels, predictions)
    return scores if metric in ERRORS else 1 - scores


def error_title(metric: str) -> str:
    if metric in ERRORS:
        return title(metric)
    return "error rate" if metric == "accuracy" else f"1 − {metric}"


def score(metric: str, labels: NDArray, predictions: NDArray) -> float:
    return float(item_scores(metric, labels, predictions).mean())


def _matthews(labels: NDArray, predictions: NDArray, correct: NDArray) -> NDArray[np.float64]:
    classes, codes = np.unique(np.concatenate([labels, predictions]), return_inverse=True)
    true, said = (
        np.bincount(half, minlength=len(classes)) / len(labels) for half in np.split(codes, 2)
    )
    spread = (1 - true @ true) * (1 - said @ said)
    return (correct - true @ said) / np.sqrt(spread) if spread > 1e-15 else correct * 0
