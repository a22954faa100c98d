"""The command that writes to the Hugging Face hub."""

from typing import Annotated

from typer import Argument, Option

import vizbench
from vizbench.cli.output import AsJson, emit

Public = Annotated[bool, Option("--public", help="Let anyone read a new repository.")]
DryRun = Annotated[bool, Option("--dry-run", help="List what would go, and send nothing.")]


def publish(
    folder: Annotated[
        str, Argument(metavar="DIR", help="A dataset, a run or a built leaderboard.")
    ],
    repo_id: Annotated[str, Argument(metavar="REPO_ID", help="OWNER/NAME; created if need be.")],
    tag: Annotated[str, Option(help="The version. A tag is never moved.")] = "v1",
    public: Public = False,
    dataset: Annotated[
        str | None, Option(help="For a run: its published data, as owner/name@revision.")
    ] = None,
    license: Annotated[
        str | None, Option(help="A licence id of the hub, such as cc-by-4.0, for the card.")
    ] = None,
    dry_run: DryRun = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Publish into a repository that holds other files.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Put a dataset, run or leaderboard on the hub under a version tag."""
    published = vizbench.publish(
        folder,
        repo_id,
        tag=tag,
        public=public,
        dataset=dataset,
        license=license,
        dry_run=dry_run,
        overwrite=overwrite,
    )
    emit(as_json, vars(published), str(published))
