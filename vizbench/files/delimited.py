"""Delimited text as rows of cells: where the header is, and what separates the cells."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self, TextIO

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError

MAX_TEXT_BYTES = 500 * 2**20
DELIMITERS = "\t;|,"
"""Commas come last: beside another delimiter they are decimal marks."""
LINES_BEFORE_HEADER = 50
COMMENT = re.compile(r"\s*[#%]+(\s|$)")
UNTITLED = re.compile(r"Unnamed: \d+|\.\.\.\d+")
"""What pandas and R call a column without a title, after a table has been through them."""

Roles = Mapping[str, Sequence[str]]
"""Each column's spellings, best first, as patterns for the `plain_title`."""

# jsPsych keeps whole pages and mouse paths in one cell, which passes the default of 128 kB.
csv.field_size_limit(MAX_TEXT_BYTES)


@dataclass(frozen=True)
class Layout:
    path: Path
    delimiter: str
    start: int
    """How many lines come before the first row of data."""
    titles: list[str] = field(default_factory=list)
    """The header's cells, if there is one."""
    places: dict[str, int] = field(default_factory=dict)
    """The column of each role that the header names."""

    @classmethod
    def of(cls, path: PathLike, roles: Roles, telling: Collection[str]) -> Self:
        """The header is the line that names most `roles`, among them one of `telling`."""
        comments, top = _top_lines(path)
        content = [line for line in top[comments:] if line.strip() and not COMMENT.match(line)]
        splitting = (d for d in f"{DELIMITERS} " if _in_most(d, content))
        best = cls(Path(path), next(splitting, "\t"), comments)
        for number, line in enumerate(top):
            # Spaces count on the first line only, or a title could pass for a header.
            for delimiter in DELIMITERS + " " * (number == comments):
                titles = _titles(line, delimiter)
                places = _role_places(titles, roles)
                # A row of data may hold one such word, say the label "stop", beside its numbers.
                needed = min(2, len(telling)) if any(t[:1].isdigit() for t in titles) else 1
                if len(places.keys() & telling) >= needed and len(places) > len(best.places):
                    best = cls(Path(path), delimiter, number + 1, titles, places)
        return best

    def with_header(self, line: int, cells: Sequence[str]) -> Self:
        """With the row that starts on this line as the header."""
        titles = ["" if UNTITLED.fullmatch(cell.strip()) else cell.strip() for cell in cells]
        return replace(self, start=line + "".join(cells).count("\n"), titles=titles)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line that each row starts on, and its cells, not yet stripped."""
        line, cells = self.start + 1, list[str]()
        with opened_text(self.path) as file:
            # The added blank line ends up inside a cell if a quote is never closed.
            reader = csv.reader(
                chain(islice(file, self.start, None), ["\n"]),
                delimiter=self.delimiter,
                skipinitialspace=self.delimiter != "\t",
            )
            for cells in reader:
                text = "".join(cells).strip()
                if text and not (text[0] in "#%" and self._is_comment(cells)):
                    yield line, cells
                last, line = line, self.start + reader.line_num + 1
        if cells:
            raise VizbenchError(f"{self.path.name}, line {last}: a quote is not closed. Close it.")

    def _is_comment(self, cells: Sequence[str]) -> bool:
        is_row = self.titles and self.delimiter != " " and "".join(cells[1:]).strip()
        return not is_row and COMMENT.match(cells[0]) is not None

    def lacks(self, columns: Sequence[str], advice: str = "") -> VizbenchError:
        """The error for a file whose header does not name these columns."""
        comments, top = _top_lines(self.path)
        lines = [top[self.start - 1]] if self.titles else [*top[comments:], *top]
        shown = next((line.strip() for line in lines if line.strip()), "")
        which = "header" if self.titles else "first line"
        found = f"its {which} is {shown[:120]!r}" if shown else "it is empty"
        return VizbenchError(
            f"{self.path.name} needs a header with the columns {', '.join(columns)}; "
            f"{found}. {advice}".rstrip()
        )


@contextmanager
def opened_text(path: PathLike) -> Iterator[TextIO]:
    file = Path(path)
    if not file.is_file():
        raise VizbenchError(f"There is no file {file}.")
    if file.stat().st_size > MAX_TEXT_BYTES:
        raise VizbenchError(f"{file} is larger than the limit of {MAX_TEXT_BYTES >> 20} MB.")
    try:
        with file.open(encoding="utf-8-sig") as text:
            yield text
    except UnicodeDecodeError:
        raise VizbenchError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None


def plain_title(title: str) -> str:
    """`Node_1`, `node 1` and `node1` are one name."""
    return re.sub(r"[\s_.-]", "", title.lower())


def spelled(titles: Sequence[str]) -> list[str]:
    """The patterns for exactly these titles."""
    return [re.escape(plain_title(title)) for title in titles]


def is_placeholder(cells: Sequence[str]) -> bool:
    """Whether a row is the header that pandas, R or Excel give to columns without names."""
    names = [cell.strip() for cell in cells if cell.strip()]
    forms = [("", 0), ("V", 1), ("X", 1), ("Var", 1), ("Column", 1), ("column_", 0), ("column_", 1)]
    return len(names) > 1 and any(
        all(name == f"{prefix}{number}" for number, name in enumerate(names, first))
        for prefix, first in forms
    )


def _top_lines(path: PathLike) -> tuple[int, list[str]]:
    """How many blank lines and comments open the file, and the lines that may hold the header."""
    top: list[str] = []
    with opened_text(path) as file:
        for line in file:
            if line.strip() and line.lstrip()[0] not in "#%":
                return len(top), [*top, line, *islice(file, LINES_BEFORE_HEADER)]
            top.append(line)
    return len(top), top


def _in_most(delimiter: str, lines: Sequence[str]) -> bool:
    # What is quoted, and networkx's {...} after an edge, may hold any delimiter.
    bare = (re.sub(r'"[^"]*"|\s\{.*\}\s*$', "", line[:100_000]) for line in lines)
    return 2 * sum(delimiter in line for line in bare) >= len(lines)


def _titles(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[:100_000].strip("\n")], delimiter=delimiter), [])
    titles = [cell.strip().strip('"') for cell in cells if cell or delimiter != " "]
    return ["" if UNTITLED.fullmatch(title) else title for title in titles]


def _role_places(titles: Sequence[str], roles: Roles) -> dict[str, int]:
    plain = {at: plain_title(title) for at, title in enumerate(titles) if title}
    plain = {at: title for at, title in plain.items() if not title.isdigit()}
    places: dict[str, int] = {}
    for role, patterns in roles.items():
        wholes = (re.compile(f"#?(?:{pattern})") for pattern in patterns)
        fits = (at for whole in wholes for at, title in plain.items() if whole.fullmatch(title))
        if (place := next(fits, None)) is not None:
            places[role] = place
            del plain[place]
    return places
