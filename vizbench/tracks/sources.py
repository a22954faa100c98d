"""Opening whatever holds tracks: tables, bundles, stored model versions, runs and comparisons."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vizbench.core.arguments import PathLike, as_list
from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note
from vizbench.files.tables import Named
from vizbench.store.hub import HubName
from vizbench.tracks.axis import SECOND, Axis, joined
from vizbench.tracks.bundle import SUFFIX, is_bundle, read_bundle
from vizbench.tracks.columns import check_columns
from vizbench.tracks.model_versions import VersionsManifest
from vizbench.tracks.reading import Reading, read_file, with_durations
from vizbench.tracks.track import Kind, Track
from vizbench.tracks.track_set import TrackSet
from vizbench.tracks.workspace import Workspace

if TYPE_CHECKING:
    from vizbench.tracks.runs import Items

Source = PathLike | Track | TrackSet
Paths = PathLike | Sequence[PathLike]


@dataclass(frozen=True)
class Opened:
    tracks: TrackSet
    items: "Items | None"
    """For runs: the test items, with their pictures."""


def open_tracks(*sources: Source, **options: Any) -> TrackSet:
    """The tracks of tables, bundles, runs and comparisons, on one axis. See `opened` for options.

    >>> tracks = open_tracks(reference="labels.csv", predicted="model.csv")
    >>> tracks["walk@model"] - tracks["walk@labels"]
    """
    with opened(*sources, **options) as found:
        return found.tracks


@contextmanager
def opened(
    *sources: Source,
    reference: Paths = (),
    predicted: Paths = (),
    protocol: Paths = (),
    durations: PathLike | float | None = None,
    threshold: float | None = None,
    window: float | None = None,
    gap: float = 0.0,
    score_step: float = 0.0,
    columns: Named | None = None,
    by: str | None = None,
    dataset: PathLike | None = None,
) -> Iterator[Opened]:
    """Tracks, with the pictures of any runs at hand for the duration.

    Tables among `sources` are classifiers if they have scores, and else labels; `reference`,
    `predicted` and `protocol` say outright what they are. `by` sorts the test items of runs.
    `columns` gives the titles of columns that go by other names: `{"label": "Call"}`.
    """
    check_columns([*sources, *as_list(reference), *as_list(predicted), *as_list(protocol)], columns)
    how, as_marked = Reading(window, gap, score_step, columns), Reading(window, columns=columns)
    runs = [s for s in sources if not isinstance(s, Track | TrackSet) and _holds_runs(s)]
    if (by or dataset) and not runs:
        raise VizbenchError("--by and --dataset apply to runs. Give runs, or leave them out.")
    parts = [read_source(path, "classifier", how) for path in as_list(predicted)]
    parts += [read_source(s, None, how) for s in sources if not any(s is run for run in runs)]
    parts += [read_source(path, "label", as_marked) for path in as_list(reference)]
    parts += [read_source(path, "protocol", as_marked) for path in as_list(protocol)]
    with ExitStack() as stack:
        items = _items(runs, by, dataset, stack).sorted_as(parts) if runs else None
        if items and len(unsaved := items.tracks(known=[t for part in parts for t in part])):
            parts = [unsaved, *parts]
        if not parts:
            raise VizbenchError("Give a table of intervals, a bundle, runs or a comparison.")
        listing = [track for part in parts for track in part]
        if len(parts) > 1 and not items:  # a class's predictions go next to its labels
            classes = {name: at for at, name in enumerate(dict.fromkeys(t.name for t in listing))}
            listing.sort(key=lambda track: classes[track.name])
        tracks = TrackSet(listing, common_axis(parts, durations))
        yield Opened(tracks if threshold is None else with_threshold(tracks, threshold), items)


def read_source(source: Source, kind: Kind | None, how: Reading) -> TrackSet:
    if isinstance(source, Track | TrackSet):
        return source if isinstance(source, TrackSet) else TrackSet([source])
    path = Path(source)
    # Looking at the manifest refuses a newer format.
    if path.is_dir() and VersionsManifest.is_readable_in(path) and not _bundles_in(path):
        raise VizbenchError(f"{path} holds no model version yet. Repeat `tracks versions`.")
    if bundles := _bundles_in(path):
        parts = [read_bundle(bundle) for bundle in bundles]
        # Stored model versions line up by the date of their commits.
        tracks = sorted(TrackSet.merged(parts), key=lambda t: str(t.details.get("date", "")))
        return TrackSet(tracks, joined([part.axis for part in parts]))
    return read_bundle(path) if is_bundle(path) else read_file(path, kind, how)


def common_axis(parts: Sequence[TrackSet], durations: PathLike | float | None) -> Axis:
    axis = joined([part.axis for part in parts])
    if durations is None:
        return axis
    given = with_durations(axis, durations)
    overrun = axis.ends - given.ends[given.numbers_of(axis.names)]
    if count := int((overrun > 0).sum()):
        note(
            f"Events run up to {overrun.max() / SECOND:g} s past the duration of {count:,} "
            "recording(s), and are cut there."
        )
    return given


def with_threshold(tracks: TrackSet, threshold: float) -> TrackSet:
    if len(tracks) and not any(track.scored for track in tracks):
        raise VizbenchError("No track has scores. Add a score column, or leave out --threshold.")
    space = Workspace(tracks)
    scored = [row for row in space.rows if row.track.scored and not row.derivation]
    space.set_threshold(scored, threshold)
    return space.tracks


def _bundles_in(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"[!.]*{SUFFIX}")) if folder.is_dir() else []


def _holds_runs(source: PathLike) -> bool:
    path = Path(source)
    if path.exists():
        return path.is_dir() and not (_bundles_in(path) or VersionsManifest.is_in(path))
    return str(source).startswith("zoo:") or HubName.parse(str(source)) is not None


def _items(
    sources: Sequence[PathLike], by: str | None, dataset: PathLike | None, stack: ExitStack
) -> "Items":
    # Here, so that scoring two tables does not wait for Arrow and the store.
    from vizbench.generation.locations import datasets_of, runs_of
    from vizbench.tracks.runs import Items, check_same_items

    runs = runs_of(*sources)
    check_same_items(runs)
    datasets = {}
    for run in runs:
        digest, technique = run.manifest.images_digest, run.manifest.technique
        if digest not in datasets:
            datasets[digest] = stack.enter_context(datasets_of({technique: run}, dataset))[
                technique
            ]
    return Items(runs, datasets, by)
