"""The option that names a table's columns."""

from typing import Annotated

from typer import Option

from vizbench.core.errors import VizbenchError

Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=TITLE",
        help="The column that has a role, by its title. Repeatable; no title means none.",
    ),
]


def named_columns(options: list[str] | None) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for option in options or ():
        role, equals, title = option.partition("=")
        if not equals:
            raise VizbenchError(f"--column takes ROLE=TITLE, not {option!r}.")
        named.setdefault(role.strip().lower(), []).append(title.strip())
    return named
