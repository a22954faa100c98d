"""The `tracks` commands."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from vizbench.cli.columns import Columns, named_columns
from vizbench.cli.output import AsJson, columns, emit
from vizbench.core.errors import VizbenchError

app = Typer(no_args_is_help=True, help="Compare predictions over time, or runs over test items.")

Sources = Annotated[
    list[str] | None,
    Argument(
        metavar="FILE|RUN...",
        help="Tables of intervals or scores, bundles, model versions, runs or comparisons.",
    ),
]
References = Annotated[list[Path] | None, Option(help="A table of labels. Repeat for more.")]
Predictions = Annotated[list[Path] | None, Option(help="A table of predictions. Repeat for more.")]
Protocols = Annotated[
    list[Path] | None, Option(help="A table whose labels share one track. Repeat for more.")
]
Durations = Annotated[
    str | None,
    Option(
        metavar="FILE|SECONDS",
        help="The recordings' lengths: a table of recording and duration, or one number for all.",
        show_default="up to the last event",
    ),
]
Threshold = Annotated[
    float | None, Option(help="Least score of an event.", show_default="0.5, or as stored")
]
Window = Annotated[
    float | None,
    Option(help="Seconds that a row without an end lasts.", show_default="the usual step"),
]
Gap = Annotated[float, Option(help="Join predictions that are at most this many seconds apart.")]
ScoreStep = Annotated[
    float, Option(help="Round scores down to multiples of this, so that similar ones merge.")
]
SortedBy = Annotated[
    str | None,
    Option(
        help="For runs: the parameter that sorts the items.", show_default="label, or the first"
    ),
]
DatasetOfRuns = Annotated[str | None, Option(help="For runs: their dataset, if it has moved.")]
Commands = Annotated[
    list[str] | None,
    Option("--command", "-c", help="A command to run first, as 'errors A B'. Repeat for more."),
]


def _durations(given: str | None) -> str | float | None:
    with suppress(ValueError):
        return float(given or "")
    return given


def _how_to_open(context: Context) -> dict[str, Any]:
    """The options that `serve` and `bundle` both pass on to `open_tracks`."""
    given = context.params
    files = {name: given[name] or [] for name in ("reference", "predicted", "protocol")}
    settings = ("threshold", "window", "gap", "score_step", "by", "dataset")
    return (
        files
        | {name: given[name] for name in settings}
        | {"durations": _durations(given["durations"]), "columns": named_columns(given["column"])}
    )


@app.command("eval")
def evaluate(
    reference: Annotated[Path, Option(help="The table of labels.")],
    predicted: Annotated[Path, Option(help="The table of predictions or scores.")],
    segment: Annotated[
        float | None, Option(metavar="SECONDS", help="Count segments of this length.")
    ] = None,
    events: Annotated[bool, Option("--events", help="Count events that overlap at all.")] = False,
    threshold: Threshold = None,
    durations: Durations = None,
    window: Window = None,
    gap: Gap = 0.0,
    column: Columns = None,
    as_json: AsJson = False,
) -> None:
    """Score predictions against labels, by duration unless --segment or --events is given."""
    from vizbench import tracks

    result = tracks.evaluate(
        reference=reference,
        predicted=predicted,
        segment=segment,
        events=events,
        threshold=threshold,
        durations=_durations(durations),
        window=window,
        gap=gap,
        columns=named_columns(column),
    )
    rows = [("all classes", result.metrics)]
    if len(result.classes) > 1:
        rows += [("class average", result.class_average), *result.classes.items()]
    by = result.by if segment is None else f"{segment:g} s segment"
    cells = [
        [name, *("–" if v is None else f"{v:.4f}" for v in row.values())] for name, row in rows
    ]
    emit(as_json, result.as_dict(), columns([[f"by {by}", *result.metrics], *cells]))


@app.command()
def serve(
    context: Context,
    sources: Sources = None,
    reference: References = None,
    predicted: Predictions = None,
    protocol: Protocols = None,
    sensor: Annotated[
        list[Path] | None, Option(help="A table of raw data: time, then channels. Repeat for more.")
    ] = None,
    video: Annotated[
        list[Path] | None,
        Option(help="Video or sound, named after its recording. Repeat for more."),
    ] = None,
    video_offset: Annotated[
        float, Option(help="Seconds into the video at which its recording starts.")
    ] = 0.0,
    durations: Durations = None,
    threshold: Threshold = None,
    window: Window = None,
    gap: Gap = 0.0,
    score_step: ScoreStep = 0.0,
    column: Columns = None,
    by: SortedBy = None,
    dataset: DatasetOfRuns = None,
    command: Commands = None,
    port: Annotated[int, Option(help="Port on 127.0.0.1.", show_default="a free one")] = 0,
    open_browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Show tracks in the browser, with their algebra on a command line."""
    from vizbench import tracks

    tracks.serve(
        *sources or [],
        **_how_to_open(context),
        sensor=sensor or [],
        video=video or [],
        video_offset=video_offset,
        commands=command or [],
        port=port,
        open_browser=open_browser,
    )


@app.command()
def bundle(
    context: Context,
    out: Annotated[Path, Option(help="The file to write, such as tracks.json.gz.")],
    sources: Sources = None,
    reference: References = None,
    predicted: Predictions = None,
    protocol: Protocols = None,
    durations: Durations = None,
    threshold: Threshold = None,
    window: Window = None,
    gap: Gap = 0.0,
    score_step: ScoreStep = 0.0,
    column: Columns = None,
    by: SortedBy = None,
    dataset: DatasetOfRuns = None,
    command: Commands = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier bundle.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save tracks as one compressed file that can be shared without the raw data."""
    from vizbench.tracks import open_tracks, save
    from vizbench.tracks.bundle import check_writable
    from vizbench.tracks.serving import prepared

    check_writable(out, overwrite)
    found = open_tracks(*sources or [], **_how_to_open(context))
    kept = prepared(found, command or []).tracks
    save(kept, out, overwrite=overwrite)
    listed = [{"id": t.id, "kind": t.kind, "events": len(t), "duration": t.duration} for t in kept]
    table = columns([[t.id, t.kind, t.summary] for t in kept])
    emit(as_json, {"tracks": listed}, f"{table}\nSaved in {out}")


@app.command()
def versions(
    repository: Annotated[Path, Argument(help="A git repository of classifiers that you trust.")],
    data: Annotated[Path, Option(help="The file or folder that each predict() is given.")],
    out: Annotated[Path, Option(help="Folder that keeps each version's tracks.")],
    timeout: Annotated[float, Option(min=0, max=1e6, help="Seconds for one version.")] = 3600,
    score_step: ScoreStep = 0.0,
    as_json: AsJson = False,
) -> None:
    """Run the classifier versions that are not stored yet. This runs the repository's code."""
    from vizbench import tracks

    done = tracks.versions(repository, data=data, out=out, timeout=timeout, score_step=score_step)
    emit(
        as_json,
        {"ran": done.ran, "kept": done.kept, "failed": done.failed},
        f"Ran {len(done.ran)} and kept {len(done.kept)}. Compare them: vizbench tracks serve {out}",
    )
    if done.failed:
        causes = "; ".join(f"{name} failed at {cause}" for name, cause in done.failed.items())
        raise VizbenchError(f"{causes.rstrip('.')}. The other versions are stored.")
