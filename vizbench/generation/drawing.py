"""Drawing stored instances, and refusing a technique that cannot work before any time is spent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.frames import DataTable
from vizbench.core.instances import Instance
from vizbench.core.pixels import Pixels, as_rgb
from vizbench.core.plugins import global_generators_kept
from vizbench.core.resolve import (
    TechniquesLike,
    check_distinct,
    named_techniques,
    resolve_technique,
)
from vizbench.core.technique import Technique, description_of
from vizbench.store.dataset_manifest import Design, Drawing
from vizbench.store.digests import image_row_digest, short_digest
from vizbench.store.shards import INSTANCE_TYPES, instances_of

FAINTEST_CONTRAST = 8


@dataclass(frozen=True)
class Painter:
    """A technique that has drawn a dataset's first instances."""

    technique: Technique
    record: Drawing
    colour: bool
    build: Callable[..., Instance] | None

    def paint(self, table: pa.Table, design: Design) -> Iterator[Pixels]:
        for pixels in paint(self.technique, table, design, self.build):
            yield as_rgb(pixels) if self.colour else pixels


def paint(
    technique: Technique, table: pa.Table, design: Design, build: Callable[..., Instance] | None
) -> Iterator[Pixels]:
    # Decoded anew for each technique, so that one which edits its instance misleads no other.
    native_frames = description_of(technique.source).draws is not DataTable
    instances = instances_of(table, design, build, native_frames)
    with global_generators_kept():
        for instance, instance_id in zip(instances, table["id"].to_pylist(), strict=True):
            yield technique.render(instance, design.task.pixels, instance_id)


def resolve_techniques(asked: TechniquesLike | None, design: Design) -> list[Technique]:
    task = design.task
    named = named_techniques(asked or task.techniques)
    if not named and design.instance_type == "graph":
        named = named_techniques(["node-link", "matrix"])
    if not named:
        raise VizbenchError(f"{task.name} has no default technique. Give one with -t FILE.py:draw.")
    techniques = [resolve_technique(*pair, task.technique_options) for pair in named]
    check_distinct([technique.config for technique in techniques])
    for technique in techniques:
        draws = description_of(technique.source).draws
        if (
            draws
            and draws in INSTANCE_TYPES.values()
            and draws is not INSTANCE_TYPES[design.instance_type]
        ):
            raise VizbenchError(
                f"{technique.config} draws a {draws.__name__}, and the instances of {task.name} "
                "are none. Choose another technique."
            )
    return techniques


def try_out(
    technique: Technique,
    first_rows: pa.Table,
    design: Design,
    build: Callable[..., Instance] | None,
) -> Painter:
    images = [pixels.copy() for pixels in paint(technique, first_rows, design, build)]
    if all(np.ptp(image, axis=(0, 1)).max() < FAINTEST_CONTRAST for image in images):
        raise VizbenchError(
            f"{technique.config} draws blank pictures. Check that it draws inside the image, in "
            "another colour than the background."
        )
    digests = [image_row_digest([], image) for image in images]
    if len(images) > 1 and len(set(digests)) == 1:
        raise VizbenchError(
            f"{technique.config} draws the same picture for every instance. Make it use the "
            "instance that it is given."
        )
    record = Drawing(**dict(technique.info), first_images_digest=short_digest(digests))
    return Painter(technique, record, any(image.ndim == 3 for image in images), build)


def check_image_folder(folder: Path, ids: Sequence[str], size: int) -> None:
    problems: dict[str, list[str]] = {}
    for name in (f"{instance_id}.png" for instance_id in ids):
        try:
            with Image.open(folder / name) as image:
                if image.size != (size, size):
                    entry = f"{name} ({image.width} × {image.height})"
                    problems.setdefault(f"not {size} × {size} pixels", []).append(entry)
        except FileNotFoundError:
            problems.setdefault("missing", []).append(name)
        except (OSError, Image.DecompressionBombError):
            problems.setdefault("unreadable", []).append(name)
    if problems:
        listed = "; ".join(f"{len(v):,} {k}: {first_few(v, limit=10)}" for k, v in problems.items())
        raise VizbenchError(
            f"{folder} needs a picture <id>.png for each of the {len(ids):,} instances that "
            f"`vizbench export` lists. {listed}."
        )
