"""The `vizbench` command."""

import io
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

import vizbench
from vizbench.cli import (
    agreement,
    clusters,
    datasets,
    hub,
    leaderboard,
    output,
    runs,
    sets,
    study,
    tracks,
)
from vizbench.core.errors import VizbenchError
from vizbench.execution.garbage import collect_rarely
from vizbench.execution.watching import slow_steps_noted

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts twice as fast
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("list")(datasets.list_names)
for command in (
    datasets.show,
    datasets.generate,
    datasets.verify,
    datasets.audit,
    datasets.export,
    runs.train,
    runs.evaluate,
    runs.compare,
    runs.report,
    runs.reproduce,
    agreement.agreement,
    clusters.clusters,
    hub.publish,
    leaderboard.submit,
):
    app.command()(command)
app.add_typer(leaderboard.app, name="leaderboard")
app.add_typer(sets.app, name="sets")
app.add_typer(study.app, name="study")
app.add_typer(tracks.app, name="tracks")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"vizbench {vizbench.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find out which drawing makes a task easier, and where, before any user study."""
    output.results_stream = sys.stdout
    if not {"-h", "--help"} & set(sys.argv):
        output.reserve_stdout()
        context.with_resource(redirect_stdout(sys.stderr))


def main() -> None:
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with slow_steps_noted():
            app()
    except VizbenchError as error:
        _fail(str(error))
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}. Put that right and repeat the command.")


def _fail(message: str) -> None:
    typer.echo(f"Error: {message}", err=True)
    sys.exit(2)
