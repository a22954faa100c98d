"""`show`: a sheet of a task's instances, to look at before any time is spent on them."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.resolve import TaskLike, TechniquesLike
from vizbench.generation.data_source import DataLike
from vizbench.generation.planning import plan_dataset
from vizbench.generation.sampling import instances_table
from vizbench.generation.trials import preview
from vizbench.store.sealed_files import write_sealed
from vizbench.store.sheets import contact_sheet, label_text, png_bytes

MOST_COLUMNS = 50


def show(
    task: TaskLike,
    techniques: TechniquesLike | None = None,
    *,
    out: PathLike | None = None,
    count: int = 6,
    edition: str | None = None,
    seed: int | None = None,
    graphs: Sequence[PathLike] = (),
    data: DataLike | None = None,
    overwrite: bool = False,
) -> Image.Image:
    """The first `count` instances that `generate` would write, a row per technique."""
    if not 1 <= count <= MOST_COLUMNS:
        raise VizbenchError(f"--count must be from 1 to {MOST_COLUMNS}, not {count}.")
    if out is not None and Path(out).suffix.lower() != ".png":
        raise VizbenchError(f"The sheet is a PNG picture, so name it like sheet.png, not {out}.")
    source, resolved = plan_dataset(task, techniques, edition, None, seed, graphs, data)
    rows = source.sampler.rows("train", range(min(count, source.design.sizes["train"])))
    table = instances_table(rows, source.design)
    pictures = preview(resolved, table, source.design, source.build)
    sheet = contact_sheet(pictures, [f"label: {label_text(row.label)}" for row in rows])
    if out is not None:
        write_sealed(Path(out), "sheet", png_bytes(sheet), overwrite)
    return sheet
