"""`tracks serve` and `tracks bundle`: from sources to the viewer, or to one file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from vizbench.core.arguments import as_list
from vizbench.execution.progress import note
from vizbench.tracks.sources import Paths, Source, opened
from vizbench.tracks.track import Track
from vizbench.tracks.workspace import Workspace

if TYPE_CHECKING:
    from fastapi import FastAPI


def prepared(tracks: Iterable[Track], commands: Sequence[str]) -> Workspace:
    space = Workspace(tracks)
    for command in as_list(commands):
        note(space.run(command).message)
    return space


@contextmanager
def viewer_app(
    *sources: Source,
    commands: Sequence[str] = (),
    sensor: Paths = (),
    video: Paths = (),
    video_offset: float = 0.0,
    **options: Any,
) -> Iterator["FastAPI"]:
    """The viewer, ready to be served. `options` are those of `open_tracks`."""
    from vizbench.tracks.viewer.app import create_viewer
    from vizbench.tracks.viewer.media import match_videos, read_sensor

    with opened(*sources, **options) as found:
        space = prepared(found.tracks, commands)
        sensors = [read_sensor(path, space.axis) for path in as_list(sensor)]
        videos = match_videos(as_list(video), space.axis)
        yield create_viewer(space, found.items, sensors, videos, video_offset)


def serve(*sources: Source, port: int = 0, open_browser: bool = False, **options: Any) -> None:
    """Show tracks in the browser until Ctrl+C. `options` are those of `viewer_app`.

    >>> serve("model.csv", reference="labels.csv", video="session.mp4")
    """
    from vizbench.web.server import serve as serve_app

    with viewer_app(*sources, **options) as app:
        serve_app(app, port, open_browser)
