"""The viewer's routes.

Those that touch the workspace are `async`, so they run one at a time on the server's loop.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from vizbench.core.errors import VizbenchError
from vizbench.tracks.axis import SECOND, to_ticks
from vizbench.tracks.bundle import SUFFIX, bundle_bytes
from vizbench.tracks.completion import complete
from vizbench.tracks.expressions import USAGE
from vizbench.tracks.metrics import roc, score, tally
from vizbench.tracks.rows import COLOR
from vizbench.tracks.runs import Items
from vizbench.tracks.syntax import MAX_LENGTH, parse_command
from vizbench.tracks.viewer import views
from vizbench.tracks.viewer.media import Sensor
from vizbench.tracks.workspace import Cursor, Workspace
from vizbench.web.app import create_app

MAX_LISTED_STEPS, MAX_RIVALS = 500, 20


class Window(BaseModel):
    start: float
    end: float
    width: Annotated[int, Field(ge=1, le=8192)]
    keys: Annotated[list[int], Field(max_length=500)]


class Command(BaseModel):
    text: str
    cursor: Cursor | None = None


class Change(BaseModel):
    """Only the fields that are sent change. `before: null` moves the row to the bottom."""

    visible: bool | None = None
    color: Annotated[str, Field(pattern=f"^{COLOR.pattern}$")] | None = None
    threshold: float | None = None
    before: int | None = None


class Pair(BaseModel):
    predicted: int
    reference: int
    by: Literal["duration", "event"] | float = "duration"


def _json(content: Any) -> Response:
    """Several times as fast as FastAPI's own encoding, and NaN becomes null."""
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")


def _tick(seconds: float) -> int:
    return int(to_ticks(seconds))


def create_viewer(
    space: Workspace,
    items: Items | None = None,
    sensors: Sequence[Sensor] = (),
    videos: Mapping[int, Path] | None = None,
    video_offset: float = 0.0,
) -> FastAPI:
    if not space.axis.extent:
        raise VizbenchError("There are no events to show. Give a file that has some.")
    # Now rather than at the first zoom or command, which would wait for it.
    parse_command("order")
    for row in space.rows:
        views.strips(row.track, np.array([0, 1], np.int64))

    app = create_app("vizbench tracks", Path(__file__).parent / "static")
    for routes in (_viewing(space), _editing(space), _scoring(space)):
        app.include_router(routes, prefix="/api")
    app.include_router(_media(space, items, sensors, videos or {}), prefix="/api")

    @app.get("/api/state")
    async def state() -> Response:
        protocols = [row.track for row in space.rows if row.track.kind == "protocol"]
        steps = [s for track in protocols for s in views.captions(track, slice(MAX_LISTED_STEPS))]
        return _json(
            {
                "axis": views.axis_view(space.axis),
                "rows": _rows(space),
                "steps": steps,
                "usage": list(USAGE.values()),
                "pictures": items is not None,
                "sensors": bool(sensors),
                "videos": list(videos or {}),
                "videoOffset": video_offset,
            }
        )

    return app


def _rows(space: Workspace) -> list[dict[str, Any]]:
    return [views.row_view(row) for row in space.rows]


def _viewing(space: Workspace) -> APIRouter:
    routes = APIRouter()

    @routes.post("/view")
    async def view(window: Window) -> Response:
        start, end = _tick(window.start), _tick(window.end)
        if end <= start:
            raise VizbenchError("The window must end after it starts.")
        bounds = start + np.linspace(0, end - start, window.width + 1).astype(np.int64)
        asked = set(window.keys)
        return _json({r.key: views.strips(r.track, bounds) for r in space.rows if r.key in asked})

    @routes.get("/rows/{key}/block")
    async def block(key: int, at: float, tolerance: float = 0.0) -> Response:
        return _json(views.block_view(space.row(key).track, _tick(at), _tick(tolerance)))

    @routes.get("/rows/{key}")
    async def summary(key: int) -> Response:
        track = space.row(key).track
        return _json({"events": track.summary, "attributes": ", ".join(track.attribute_names)})

    @routes.get("/complete")
    async def completions(text: str) -> Response:
        return _json(complete(space, text) if len(text) <= MAX_LENGTH else [])

    @routes.get("/bundle")
    async def bundle() -> Response:
        headers = {"content-disposition": f'attachment; filename="tracks{SUFFIX}"'}
        return Response(bundle_bytes(space.tracks), headers=headers, media_type="application/gzip")

    return routes


def _editing(space: Workspace) -> APIRouter:
    routes = APIRouter()

    @routes.post("/command")
    async def command(asked: Command) -> Response:
        outcome = space.run(asked.text, asked.cursor)
        key = next((row.key for row in space.rows if row.track is outcome.track), None)
        told = {"message": outcome.message, "key": key, "curve": outcome.curve}
        return _json(told | {"help": outcome.wants_help, "rows": _rows(space)})

    @routes.post("/rows/{key}")
    async def change(key: int, asked: Change) -> Response:
        row = space.row(key)
        if asked.threshold is not None:
            space.set_threshold([row], asked.threshold)
        if "before" in asked.model_fields_set:
            space.move(row, None if asked.before is None else space.row(asked.before))
        row.visible = row.visible if asked.visible is None else asked.visible
        row.color = asked.color or row.color
        return _json({"rows": _rows(space)})

    return routes


def _scoring(space: Workspace) -> APIRouter:
    routes = APIRouter()

    @routes.get("/rows/{key}/reference")
    async def reference(key: int) -> Response:
        row = space.reference_for(space.row(key))
        return _json(row and row.key)

    @routes.get("/errors")
    async def errors() -> Response:
        """Over test items a track already is its errors, so it needs no reference."""
        rows = [row for row in space.rows if row.track.kind in ("classifier", "derived")]
        return _json({row.key: round(row.track.duration) for row in rows})

    @routes.post("/performance")
    async def performance(pair: Pair) -> Response:
        """The pair's metrics, and those of other classifiers of the class, such as its versions."""
        chosen, reference = space.row(pair.predicted), space.row(pair.reference)
        rivals = [
            row
            for row in space.rows
            if row not in (chosen, reference)
            and (row.track.kind, row.track.name) == ("classifier", chosen.track.name)
        ]
        counted = tally(chosen.track, reference.track, pair.by)
        others = {r.key: score(r.track, reference.track, pair.by) for r in rivals[:MAX_RIVALS]}
        return _json({"metrics": {chosen.key: counted.metrics, **others}, "counts": vars(counted)})

    @routes.post("/roc")
    async def curve(pair: Pair) -> Response:
        tracks = space.row(pair.predicted).track, space.row(pair.reference).track
        return _json(views.curve_view(roc(*tracks, pair.by)))

    return routes


def _media(
    space: Workspace, items: Items | None, sensors: Sequence[Sensor], videos: Mapping[int, Path]
) -> APIRouter:
    """Files are asked for by number, so no request can name one that was not given."""
    routes = APIRouter()

    @routes.get("/sensors")
    def excerpts(start: float, end: float) -> Response:
        return _json([sensor.excerpt(_tick(start), _tick(end)) for sensor in sensors])

    @routes.get("/videos/{recording}")
    def video(recording: int) -> FileResponse:
        if recording not in videos or not videos[recording].is_file():
            raise VizbenchError("That recording has no video.")
        return FileResponse(videos[recording])

    @routes.get("/rows/{key}/playable")
    async def next_playable(key: int, number: int, after: float = -1) -> Response:
        """The track's events in recordings that have a video, one at a time.

        It is the first from `number` on that ends `after` that second.
        """
        events = space.row(key).track.events
        playable = events.take(np.isin(space.axis.recording_at(events.starts), list(videos)))
        later = np.flatnonzero(
            (np.arange(len(playable)) >= number) & (playable.ends > _tick(after))
        )
        found: dict[str, float] = {"count": len(playable)}
        if len(later):
            start, end = (ticks[later[0]] / SECOND for ticks in (playable.starts, playable.ends))
            found |= {"number": int(later[0]), "start": start, "end": end}
        return _json(found)

    if items:
        shown = items

        @routes.get("/items/{item}")
        def describe(item: int) -> Response:
            return _json(shown.describe(item))

        @routes.get("/items/{item}/pictures/{run}")
        def picture(item: int, run: int) -> Response:
            return Response(shown.picture(item, run), media_type="image/png")

    return routes
