"""How many instances go in each split."""

import re

from vizbench.core.errors import VizbenchError
from vizbench.core.task import MAX_SIZE, SPLIT_TENTHS, Task
from vizbench.execution.progress import note

SizeLike = int | str | None
"""The instances of all splits together, or those of each as in `"300/30/300"`."""
Sizes = dict[str, int]


def asked_size(size: SizeLike) -> int | Sizes | None:
    if size is None:
        return None
    parts = str(size).replace(" ", "").split("/")
    if len(parts) not in (1, 3) or not all(
        re.fullmatch(r"-?\d[\d_]{0,30}(?<!_)", p) for p in parts
    ):
        raise VizbenchError(
            f"--size {size} is neither a whole number nor three as TRAIN/VALIDATION/TEST."
        )
    counts = [int(part.replace("_", "")) for part in parts]
    if min(counts) < 1 or sum(counts) > MAX_SIZE:
        raise VizbenchError(f"--size must be from 1 to {MAX_SIZE:,}, not {size}.")
    return counts[0] if len(counts) == 1 else dict(zip(SPLIT_TENTHS, counts, strict=True))


def split_sizes(task: Task, size: int | Sizes | None) -> Sizes:
    """A total becomes 80/10/10 in whole balanced blocks. Sizes by split are only rounded up."""
    n_labels = task.answers.n_strata if task.balanced else 1
    if isinstance(size, dict):
        rounded = {split: -(-count // n_labels) * n_labels for split, count in size.items()}
        most = _in_tenths(task, task.max_size, n_labels) if task.max_size else rounded
        return {split: min(count, most[split]) for split, count in rounded.items()}
    wanted = size or task.size
    if task.max_size and wanted > task.max_size:
        raise VizbenchError(
            f"This task has only {task.max_size:,} different instances. Lower --size to that."
        )
    sizes = _in_tenths(task, wanted, n_labels)
    if size and (total := sum(sizes.values())) != size:
        note(f"--size {size:,} is rounded up to {total:,}, so that every split is balanced.")
    return sizes


def _in_tenths(task: Task, wanted: int, n_labels: int) -> Sizes:
    block = task.block or n_labels
    blocks = 10 * -(-wanted // (10 * block))
    if task.max_size:
        blocks = min(blocks, task.max_size // block)
    held = max(round(blocks / 10), 1) * block
    return {"train": blocks * block - 2 * held, "validation": held, "test": held}
