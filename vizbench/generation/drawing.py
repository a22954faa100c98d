"""Drawing stored instances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from PIL import Image

from vizbench.core import library_shortcuts
from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.figures import new_figures_closed
from vizbench.core.frames import DataTable
from vizbench.core.instances import Instance
from vizbench.core.pictures import Picture, picture_of
from vizbench.core.pixels import Pixels, as_rgb
from vizbench.core.plugins import Plugin, blamed_on, global_generators_kept
from vizbench.core.registry import at_home
from vizbench.core.resolve import (
    TechniquesLike,
    check_distinct,
    named_techniques,
    resolve_technique,
)
from vizbench.core.technique import Measures, Technique, description_of, picture_file
from vizbench.store.dataset_manifest import Design, Drawing
from vizbench.store.shards import INSTANCE_TYPES, instances_of

Build = Callable[..., Instance] | None
"""The task's own dataclass, if its instances are of one."""


class Painted(NamedTuple):
    pixels: Pixels
    measures: Measures
    largest_scale: float


@dataclass(frozen=True)
class Painter:
    """A technique that has drawn a dataset's first instances."""

    technique: Technique
    record: Drawing
    colour: bool
    build: Build

    @property
    def config(self) -> str:
        return self.technique.config

    def paint(self, table: pa.Table, design: Design, keep: Callable[[Painted], None]) -> None:
        """`keep` gets each picture before the next is drawn, perhaps into the same array."""
        canvas, names = design.task.canvas, set(self.record.measures)

        def scale(picture: Picture, measures: Measures) -> None:
            if measures.keys() != names:
                raise VizbenchError(
                    f"only some pictures come with {min(measures.keys() ^ names)}. Return the same "
                    "measures every time, with NaN for one that does not apply."
                )
            pixels = picture.on(canvas, self.record.scale)
            pixels = as_rgb(pixels) if self.colour else pixels
            keep(Painted(pixels, measures, picture.largest_scale(canvas)))

        draw_rows(self.technique, table, design, self.build, scale)


def draw_rows(
    technique: Technique,
    table: pa.Table,
    design: Design,
    build: Build,
    use: Callable[[Picture, Measures], None],
) -> None:
    """`use` runs in the technique's own style, since figures and charts are drawn late."""
    if isinstance(technique.home, Plugin) and design.instance_type == "record" and build:
        build = technique.home.counterpart(build)
    # Decoded anew for each technique, so that one which edits its instance misleads no other.
    native_frames = description_of(technique.source).draws is not DataTable
    instances, canvas = instances_of(table, design, build, native_frames), design.task.canvas
    with global_generators_kept(), at_home(technique.home):
        for instance, instance_id in zip(instances, table["id"].to_pylist(), strict=True):
            library_shortcuts.take()
            step = f"Drawing instance {instance_id} with {technique.config}"
            with blamed_on(step, technique.runs_users_code), new_figures_closed():
                use(*technique.draw(instance, canvas, instance_id))


def paint(
    technique: Technique, table: pa.Table, design: Design, build: Build, scale: float | None = None
) -> list[Pixels]:
    """A few pictures, drawn in this process."""
    pictures: list[Pixels] = []

    def keep(picture: Picture, _: Measures) -> None:
        pictures.append(picture.on(design.task.canvas, scale).copy())

    draw_rows(technique, table, design, build, keep)
    return pictures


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


def check_image_folder(folder: Path, ids: Sequence[str]) -> None:
    problems: dict[str, list[str]] = {}
    for path in (picture_file(folder, instance_id) for instance_id in ids):
        try:
            if path.suffix.lower() == ".svg":
                picture_of(path)
            else:
                Image.open(path).close()
        except FileNotFoundError:
            problems.setdefault("missing", []).append(path.name)
        except (OSError, Image.DecompressionBombError, VizbenchError):
            problems.setdefault("unreadable", []).append(path.name)
    if problems:
        listed = "; ".join(f"{len(v):,} {k}: {first_few(v, limit=10)}" for k, v in problems.items())
        raise VizbenchError(
            f"{folder} needs a picture <id>.png, <id>.svg or <id>.jpg for each of the "
            f"{len(ids):,} instances that `vizbench export` lists. {listed}."
        )
