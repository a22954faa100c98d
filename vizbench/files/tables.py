"""The one reader of users' tables, and the one writer of tables for their spreadsheets."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, compress, filterfalse, islice
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, unknown
from vizbench.execution.progress import note
from vizbench.files.delimited import (
    LINES_BEFORE_HEADER,
    Layout,
    Roles,
    opened_text,
    plain_title,
    spelled,
)
from vizbench.files.numbers import AMBIGUOUS_NUMBER, looks_grouped, number_in, shows_decimal_mark
from vizbench.files.writing import write_text

BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null"})
"""How spreadsheets, R and pandas write an empty cell, in lower case."""
IN_MILLISECONDS = re.compile(r"(^|[\W_])(?<!ss\.)(ms|msecs?|millis(econds)?)\W*$", re.IGNORECASE)
QUALTRICS_IDS = '{"ImportId"'

Header = Sequence[str]
Named = Mapping[str, str | Sequence[str]]
"""The titles that the user gave for some roles."""


@dataclass(frozen=True)
class Table:
    """Cells as stripped text, by lower-case column name, and the line that each row is on."""

    name: str
    columns: dict[str, list[str]]
    lines: list[int]
    titles: dict[str, str] = field(default_factory=dict)
    """Each column's name as the file spells it. Empty without a header."""
    delimiter: str = ","

    def where(self, keep: Sequence[bool]) -> "Table":
        columns = {name: list(compress(cells, keep)) for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=list(compress(self.lines, keep)))

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def mistake(self, row: int, problem: object) -> VizbenchError:
        return VizbenchError(f"{self.place(row)}: {problem}")

    def mention_lookalikes(self, names: Iterable[str], things: str) -> None:
        """Names that differ only in case, punctuation or how an accent is stored may be slips."""
        seen: dict[str, str] = {}
        for name in filterfalse(str.isdigit, dict.fromkeys(names)):
            plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
            if plain and not plain.isdigit() and seen.setdefault(plain, name) != name:
                note(f"{self.name}: {seen[plain]!r} and {name!r} are read as two {things}.")
                return

    def numbers(self, column: str, alongside: Header = ()) -> list[float]:
        """The column as numbers. Those `alongside` help to tell which mark is the decimal one."""
        cells = self.columns[column]
        doubtful = self._doubtful_marks(column, alongside)
        if not doubtful:
            with suppress(ValueError):  # the usual case, ten times as fast
                if all(map(math.isfinite, plain := list(map(float, cells)))):
                    return plain
        values = list(map(number_in, cells))
        for row, cell in enumerate(cells):
            if AMBIGUOUS_NUMBER.fullmatch(cell) and cell[-4] in doubtful:
                raise self.mistake(
                    row,
                    f"{column} {cell!r} may hold a decimal mark or a thousands separator. "
                    f"Write {cell[:-4]}{cell[-3:]} or {cell[:-4]}.{cell[-3:]}0, and the others "
                    "alike.",
                )
            if math.isnan(values[row]):
                raise self.mistake(row, f"{column} {cell!r} is not a number.")
        return values

    def _doubtful_marks(self, column: str, alongside: Header) -> str:
        """Which of the marks in 1,234 and 1.234 may separate thousands in this column."""
        cells = self.columns[column]
        text = "".join(cells)
        if shows_decimal_mark(",", (self.columns[name] for name in {column, *alongside})):
            return "."
        comma = "," if "," in text else ""
        if "." not in text or shows_decimal_mark(".", [cells]):
            return comma
        if looks_grouped(cells) or IN_MILLISECONDS.search(self.titles.get(column, column)):
            return f"{comma}."
        # Semicolons come from where the decimal mark is a comma.
        if self.delimiter == ";" and not shows_decimal_mark(".", self.columns.values()):
            return f"{comma}."
        return comma


def read_text(path: PathLike) -> str:
    with opened_text(path) as file:
        return file.read()


def read_table(
    path: PathLike,
    required: Header,
    *,
    synonyms: Sequence[Header] = (),
    most_rows: int | None = None,
) -> Table:
    """Read a delimited text file whose header names the `required` lower-case columns.

    Lines above the header, blank rows, comments and repeats of the header are skipped. Each of
    `synonyms` is another way to name all the required columns. A file with more than `most_rows`
    is refused as soon as it passes that.
    """
    roles = {titles[0]: spelled(titles) for titles in zip(required, *synonyms, strict=True)}
    layout = Layout.of(path, roles, required)
    if len(layout.places) < len(roles):
        raise layout.lacks(required)
    _refuse_repeats(layout, layout.titles)
    return _table(layout, roles, most_rows)


def read_any_table(path: PathLike) -> Table:
    """Read a table with any titles. The header is the first row that is as full as the others."""
    layout = Layout.of(path, {}, ())
    if layout.delimiter == " " and layout.path.suffix.lower() in (".csv", ".tsv"):
        layout = replace(layout, delimiter="\t")  # one column, whose cells hold spaces
    top = list(islice(layout.rows(), LINES_BEFORE_HEADER))
    if not top:
        raise VizbenchError(f"{layout.path.name} is empty. Give a table with a header.")
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in top]
    # A title above the header is one cell or a few, and the header may leave its corner blank.
    layout = layout.with_header(*next(compress(top, (2 * n > max(filled) for n in filled))))
    _refuse_repeats(layout, layout.titles)
    return _table(layout, {})


def read_roles(
    path: PathLike, roles: Roles, telling: Collection[str], named: Named | None = None
) -> Table:
    """Read a table whose columns go by many names, or by none.

    The header names one of the `telling` roles at least. Without one, the columns are called "1",
    "2", ... and have no titles. The titles in `named` come before those in `roles`, and an empty
    one says that no column has that role.
    """
    roles = _with_named(roles, named or {})
    layout = Layout.of(path, roles, telling)
    _refuse_repeats(layout, [layout.titles[at] for at in layout.places.values()])
    return _table(layout, roles)


def check_named(paths: Iterable[PathLike], roles: Roles, telling: Header, named: Named) -> None:
    """Refuse a title that none of the files has. A number is a place in a file without a header."""
    if not named:
        return
    layouts = [Layout.of(path, _with_named(roles, named), telling) for path in paths]
    known = {title for layout in layouts for title in layout.titles if title}
    headerless = any(not layout.titles for layout in layouts)
    for title in chain.from_iterable(map(titles_in, named.values())):
        if title.isdigit() and headerless:
            continue
        if title and plain_title(title) not in map(plain_title, known):
            raise unknown("column", title, known)


def titles_in(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _with_named(roles: Roles, named: Named) -> Roles:
    if stray := [role for role in named if role not in roles]:
        raise unknown("kind of column", stray[0], roles)
    # Named roles come first, so that no other role takes their column.
    own = {role: titles_in(given) for role, given in named.items()}
    chosen = {r: spelled(titles) + list(roles[r]) * ("" not in titles) for r, titles in own.items()}
    return chosen | {role: patterns for role, patterns in roles.items() if role not in named}


def _refuse_repeats(layout: Layout, titles: Iterable[str]) -> None:
    header = [title.lower() for title in layout.titles]
    for title in map(str.lower, titles):
        if title and header.count(title) > 1:
            raise VizbenchError(f"{layout.path.name} has more than one column {title!r}. Keep one.")


def _table(layout: Layout, roles: Collection[str], most_rows: int | None = None) -> Table:
    name = layout.path.name
    limited = islice(data_rows(layout), None if most_rows is None else most_rows + 1)
    # Tuples, as the garbage collector would keep searching lists.
    rows = {line: tuple(cells) for line, cells in limited}
    if most_rows is not None and len(rows) > most_rows:
        raise VizbenchError(f"{name} has more than the limit of {most_rows:,} rows. Give fewer.")
    places = dict(layout.places)
    for at, title in enumerate(map(str.lower, layout.titles)):
        if title and at not in layout.places.values():
            places[f"{title} {at + 1}" if title in places or title in roles else title] = at
    titles = {column: layout.titles[at] for column, at in places.items()}
    if not layout.titles:
        places = {str(at + 1): at for at in range(max(map(len, rows.values()), default=0))}
    columns = {
        column: [cells[at].strip() if at < len(cells) else "" for cells in rows.values()]
        for column, at in places.items()
    }
    return Table(name, columns, list(rows), titles, layout.delimiter)


def data_rows(layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """The layout's rows, without the further rows and the repeats of its header."""
    rows = layout.rows()
    if not layout.titles:
        yield from rows
        return
    top = list(islice(rows, 2))
    header = [title.lower() for title in layout.titles]
    width, opening = len(header), {header[0], layout.titles[0], header[0].upper()}
    for line, cells in chain(top[_further_header_rows(layout, top) :], rows):
        if cells[0].strip() in opening and [cell.strip().lower() for cell in cells] == header:
            continue
        if len(cells) > width and "".join(cells[width:]).strip():
            raise VizbenchError(
                f"{layout.path.name}, line {line}: more cells than the header has columns. "
                f"Quote cells that hold {layout.delimiter!r}."
            )
        yield line, cells


def _further_header_rows(layout: Layout, top: Sequence[tuple[int, list[str]]]) -> int:
    """Qualtrics adds a row of questions, in which other columns repeat their titles, then ids."""
    for count, (_, cells) in enumerate(top, start=1):
        if cells[0].startswith(QUALTRICS_IDS):
            return count
    pairs = zip(layout.titles, top[0][1] if top else (), strict=False)
    return int(sum(plain_title(a) == plain_title(b) != "" for a, b in pairs) > 1)


def write_csv(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    write_text(path, csv_text(rows))


def csv_text(rows: Iterable[Mapping[str, object]]) -> str:
    """Rows written so that no spreadsheet runs a cell of text as a formula."""
    records = [{inert(key): inert(value) for key, value in row.items()} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in records for key in row)))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def inert(cell: object) -> object:
    """The cell, behind an apostrophe if a spreadsheet would take it for a formula."""
    runs = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if runs and not re.fullmatch(r"-[\d.]+", str(cell)) else cell
