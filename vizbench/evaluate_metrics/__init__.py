"""vizbench's metrics as scripts for Hugging Face's `evaluate.load`."""

from pathlib import Path

from vizbench.core.errors import unknown
from vizbench.core.extras import require_extra
from vizbench.core.metrics import METRICS_BY_KIND


def metric_path(name: str) -> str:
    """What `evaluate.load` takes for this metric. It needs the `evaluate` extra.

    >>> evaluate.load(metric_path("percent10")).compute(predictions=[52], references=[50])
    {'percent10': 1.0}
    """
    known = {metric for metrics in METRICS_BY_KIND.values() for metric in metrics}
    if name not in known:
        raise unknown("metric", name, known)
    require_extra("evaluate", "metric_path")
    return str(Path(__file__).with_name(f"{name}.py"))
