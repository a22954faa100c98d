"""How often people agreed with an observer, as recorded by benchmarks/agreement.py."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from vizbench.store.dataset_manifest import Design
from vizbench.store.run import RunManifest

FILE = Path(__file__).with_name("track_records.json")
BANDS = ((0.0, 0.1), (0.1, 0.25), (0.25, 0.5), (0.5, 1.0))


def relative_gap(error_a: float, error_b: float) -> float:
    """The difference as a share of the larger error."""
    return abs(error_a - error_b) / (max(error_a, error_b) or 1.0)


def band_of(gap: float) -> int:
    return sum(gap >= low for low, _ in BANDS[1:])


def kind_of(design: Design) -> str:
    labels = design.task.labels
    answer = (
        "a quantity" if labels.is_quantity else "a cell" if labels.kind == "cell" else "a class"
    )
    shown = design.instance_type if design.instance_type in ("graph", "grid") else "chart"
    return f"{answer} from a {shown}"


@cache
def _records() -> dict[str, Any]:
    return json.loads(FILE.read_bytes())


def track_record(run: RunManifest, gap: float) -> list[str]:
    """What is known of such a gap. A record holds for one version, with its default options."""
    model, record = run.model.spec, _records().get(run.model.spec)
    if not record or record["version"] != run.model_version:
        return []
    (low, high), pairs = BANDS[band_of(gap)], record["gaps"][band_of(gap)]
    said = [
        f"In published studies, where the better design had {100 * low:g} to {high:.0%} less error "
        f"for {model}, people showed the same winner in {pairs['same']} of {sum(pairs.values())} "
        f"pairs, the other in {pairs['other']} and none in {pairs['none']}."
    ]
    if (kind := kind_of(run.dataset)) not in record["kinds"]:
        said.append(f"This task is unlike those studies: in none did {model} read {kind}.")
    elif run.dataset.task.origin != "built-in" or run.dataset.task.name not in record["tasks"]:
        said.append("None of those studies was run with this task, so it may fare otherwise.")
    return said
