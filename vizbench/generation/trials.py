"""Trying techniques out: refusing one that cannot work before any time is spent on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import pyarrow as pa

from vizbench.core.errors import VizbenchError
from vizbench.core.legibility import Detail
from vizbench.core.pictures import Picture
from vizbench.core.pixels import Pixels, is_blank
from vizbench.core.plugins import Plugin
from vizbench.core.technique import Measures, Technique
from vizbench.execution.progress import note
from vizbench.execution.workers import kept_workers, run_here, run_on_this_machine, worker_count
from vizbench.generation.drawing import Build, Painter, draw_rows, paint
from vizbench.generation.scaling import Extent, extents_to_scale, legibility_remark, shared_scale
from vizbench.store.dataset_manifest import Design, Drawing
from vizbench.store.digests import image_row_digest, short_digest
from vizbench.store.shards import columns_of

Result = TypeVar("Result")
ROWS_DRAWN_TWICE = 3


@dataclass(frozen=True)
class Trial:
    """What a technique's first pictures show. It holds none of its code, so it travels freely."""

    record: Drawing
    colour: bool
    extent: Extent | None
    """None for a technique that draws to the size that it is given."""


class _Survey:
    """Each of some rows' pictures, fitted to the canvas by itself, and how large they were."""

    def __init__(self, technique: Technique, rows: pa.Table, design: Design, build: Build) -> None:
        self.canvas, self.made_to_size = design.task.canvas, technique.knows_canvas
        self.images: list[Pixels] = []
        self.scales: list[float] = []
        self.measures: Measures = {}
        self.detail: Detail | None = None
        self.is_in_inches = self.fills_canvas = True
        draw_rows(technique, rows, design, build, self._look)

    def _look(self, picture: Picture, measures: Measures) -> None:
        self.images.append(picture.on(self.canvas).copy())
        self.scales.append(picture.largest_scale(self.canvas))
        self.measures = self.measures or measures
        self.is_in_inches &= picture.is_in_inches
        self.made_to_size &= (has_its_size := picture.is_made_for(self.canvas))
        is_square = picture.width == picture.height
        self.fills_canvas &= is_square if picture.is_in_inches else has_its_size
        if not (self.made_to_size or self.detail):
            self.detail = Detail.of(picture)

    @property
    def extent(self) -> Extent | None:
        varies = len(set(self.scales)) > 1
        extent = Extent(min(self.scales), varies, self.is_in_inches, self.fills_canvas)
        return None if self.made_to_size else extent


def try_out(technique: Technique, first_rows: pa.Table, design: Design, build: Build) -> Trial:
    survey = _Survey(technique, first_rows, design, build)
    images, measures = survey.images, survey.measures
    digests = [image_row_digest([], image) for image in images]
    _check_shows_something(technique, images, digests)
    if taken := measures.keys() & columns_of(design, images=True).keys():
        raise VizbenchError(
            f"{technique.config} returns a measure called {min(taken)}, and the dataset has such a "
            "column already. Rename the measure."
        )
    if technique.runs_users_code:
        rows = list(reversed(range(min(ROWS_DRAWN_TWICE, len(images)))))
        again = paint(technique, first_rows.take(rows), design, build)
        for row, image in zip(rows, again, strict=True):
            if image_row_digest([], image) != digests[row]:
                raise not_repeatable(technique, first_rows["id"][row].as_py())
    record = Drawing(
        **dict(technique.info),
        first_images_digest=short_digest(digests),
        helpers=technique.home.helpers if isinstance(technique.home, Plugin) else {},
        measures=list(measures),
        detail=survey.detail,
    )
    return Trial(record, any(image.ndim == 3 for image in images), survey.extent)


def _check_shows_something(
    technique: Technique, images: list[Pixels], digests: list[bytes]
) -> None:
    if all(map(is_blank, images)):
        raise VizbenchError(
            f"{technique.config} draws blank pictures. Check that it draws inside the image, in "
            "another colour than the background."
        )
    if len(images) > 1 and len(set(digests)) == 1:
        raise VizbenchError(
            f"{technique.config} draws the same picture for every instance. Make it use the "
            "instance that it is given."
        )


def not_repeatable(technique: Technique, instance_id: str) -> VizbenchError:
    return VizbenchError(
        f"{technique.config} drew two different pictures of instance {instance_id}, so its "
        "pictures would depend on --workers and on the order of drawing. Take random numbers from "
        "a parameter `rng`, set any style before making the figure, and keep no state."
    )


def needs_own_process(technique: Technique) -> bool:
    """There it can be stopped and named if it hangs or crashes."""
    return technique.runs_users_code and not technique.is_of_this_session


def run_for_each(
    techniques: Sequence[Technique],
    jobs: Sequence[Callable[[], Result]],
    in_workers: Callable[[Technique], bool] = needs_own_process,
) -> list[Result]:
    """Each technique's job, where that technique belongs."""
    apart = [job for technique, job in zip(techniques, jobs, strict=True) if in_workers(technique)]
    results = iter(run_on_this_machine(apart, worker_count(None)))
    return [next(results) if job in apart else run_here([job])[0] for job in jobs]


def painter_of(technique: Technique, trial: Trial, build: Build, scale: float | None) -> Painter:
    record = trial.record.model_copy(update={"scale": scale if trial.extent else None})
    return Painter(technique, record, trial.colour, build)


def preview(
    techniques: Sequence[Technique], rows: pa.Table, design: Design, build: Build
) -> dict[str, list[Pixels]]:
    """These rows by each technique, at one scale. Nothing is refused for being blank."""
    with kept_workers(1):
        jobs = [partial(_Survey, technique, rows, design, build) for technique in techniques]
        surveys = run_for_each(techniques, jobs)
        extents = extents_to_scale([survey.extent for survey in surveys])
        scale, pictures = shared_scale(extents), {}
        for technique, survey, extent in zip(techniques, surveys, extents, strict=True):
            pictures[technique.config] = survey.images
            if not extent:
                continue
            if set(survey.scales) != {scale}:
                job = partial(paint, technique, rows, design, build, scale)
                (pictures[technique.config],) = run_for_each([technique], [job])
            if remark := legibility_remark(technique.config, survey.detail, scale):
                note(remark)
    return pictures
