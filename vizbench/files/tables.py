"""The one reader of users' tables, and the one writer of tables for their spreadsheets."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, compress, filterfalse
from pathlib import Path

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note
from vizbench.files.writing import write_text

MAX_TEXT_BYTES = 500 * 2**20
DELIMITERS = ",;\t|"
LINES_BEFORE_HEADER = 20
AMBIGUOUS_NUMBER = re.compile(r"[-+−]?[1-9]\d{0,2}[,.]\d{3}")
GROUPED_NUMBER = re.compile(r"[-+−]?\d{1,3}([,.'\s])\d{3}(\1\d{3})*(?!\1)[,.]\d+")
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
FRACTION = re.compile(r"[-+]?\d*\.\d*[1-9]0*")
COMMENT = re.compile(r"\s*[#%]+(\s|$)")
MAX_NUMBERS_AFTER_PAIR = 2  # a weight and a time
BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null"})
"""How spreadsheets, R and pandas write an empty cell, in lower case."""

Header = Sequence[str]
Row = tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """Cells as stripped text, by lower-case column name, and the line that each row is on."""

    name: str
    columns: dict[str, list[str]]
    lines: list[int]
    titles: dict[str, str] = field(default_factory=dict)
    """Each column's name as the file spells it. Empty without a header."""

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
        evidence = [self.columns[name] for name in {column, *alongside}]
        if not any("," in "".join(others) for others in evidence):
            with suppress(ValueError):  # the usual case, ten times as fast
                if all(map(math.isfinite, plain := list(map(float, cells)))):
                    return plain
        # 1,234 could be either; another cell such as 0,5 or 1.234,5 shows that commas are decimal.
        decimal_commas = any(
            cell.rfind(",") > cell.rfind(".") and not AMBIGUOUS_NUMBER.fullmatch(cell)
            for cell in chain(*evidence)
        )
        values = []
        for row, cell in enumerate(cells):
            if AMBIGUOUS_NUMBER.fullmatch(cell) and ("," in cell) != decimal_commas:
                raise self.mistake(
                    row,
                    f"{column} {cell!r} may hold a decimal mark or a thousands separator. "
                    "Write decimal points throughout, and no separators.",
                )
            grouped = GROUPED_NUMBER.fullmatch(cell)
            digits = cell.replace(grouped[1], "") if grouped else cell
            try:
                value = float(digits.replace(",", ".").replace("−", "-"))
            except ValueError:
                value = math.nan
            if not math.isfinite(value):
                raise self.mistake(row, f"{column} {cell!r} is not a number.")
            values.append(value)
        return values


def read_text(path: PathLike) -> str:
    file = Path(path)
    if not file.is_file():
        raise VizbenchError(f"There is no file {file}.")
    if file.stat().st_size > MAX_TEXT_BYTES:
        raise VizbenchError(f"{file} is larger than the limit of {MAX_TEXT_BYTES >> 20} MB.")
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise VizbenchError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None


def read_table(path: PathLike, required: Header, *, synonyms: Sequence[Header] = ()) -> Table:
    """Read a delimited text file whose header names the `required` lower-case columns.

    The header settles the delimiter. Lines above it, blank rows, comments and repeats of the
    header are skipped. Each of `synonyms` is another way to name all the required columns.
    """
    name, lines = Path(path).name, _lines(path)
    table = _with_header(name, lines, [required, *synonyms])
    if table is None:
        raise _needs_header(name, lines, required)
    return table


def read_pairs(path: PathLike, headers: Sequence[Header]) -> Table:
    """Read a list of pairs under one of `headers`, or under none, into the first one's columns.

    Without a header, a row is two names followed by nothing but numbers or networkx's `{...}`.
    """
    name, lines = Path(path).name, _lines(path)
    table = _with_header(name, lines, headers) or _headerless_pairs(name, lines, headers[0])
    if table is None:
        raise _needs_header(name, lines, headers[0])
    return table


def read_roles(path: PathLike, roles: Mapping[str, Header], telling: Header) -> Table:
    """Read a table whose columns go by many names, or by none.

    `roles` gives a column's spellings, best first, as patterns for names in lower case without
    spaces, `_`, `.` or `-`. The header is the line that fills most roles, among them one of
    `telling`. If there is none, the columns are named "1", "2", ... and have no titles.
    """
    name, lines = Path(path).name, _lines(path)
    candidates = []
    for number, delimiter in _header_places(lines):
        written = _cells(lines[number], delimiter)
        places = _role_places(written, roles)
        # A row of data may hold one such word, say the label "stop", beside its numbers.
        needed = 2 if any(cell[:1].isdigit() for cell in written) else 1
        if len(places.keys() & set(telling)) >= needed and len(written) > 1:
            candidates.append((number, delimiter, written, places))
    if not candidates:
        return _headerless(name, lines)
    number, delimiter, written, places = max(candidates, key=lambda found: len(found[3]))
    for at, cell in enumerate(map(str.lower, written)):
        if cell and at not in places.values():
            places[f"{cell} {at + 1}" if cell in places else cell] = at
    return _body(name, lines, number + 1, delimiter, written, places)


def _role_places(written: Header, roles: Mapping[str, Header]) -> dict[str, int]:
    plain = [_plain(cell).lstrip("#") for cell in written]
    places: dict[str, int] = {}
    for role, patterns in roles.items():
        fits = (at for p in patterns for at, cell in enumerate(plain) if re.fullmatch(p, cell))
        if (place := next((at for at in fits if at not in places.values()), None)) is not None:
            places[role] = place
    return places


def _headerless(name: str, lines: Sequence[str]) -> Table:
    start = _content_start(lines)
    bare = ["" if COMMENT.match(line) else line for line in lines]
    sample = [line for line in bare[start : start + LINES_BEFORE_HEADER] if line.strip()]
    # Commas come late: beside another delimiter they are decimal marks.
    splitting = (d for d in "\t;|, " if 2 * sum(d in line for line in sample) >= len(sample))
    rows = _rows(name, bare, start, next(splitting, "\t"))
    columns = (_column(rows.values(), at) for at in range(max(map(len, rows.values()), default=0)))
    filled = [cells for cells in columns if any(cells)]
    numbered = {str(number): cells for number, cells in enumerate(filled, start=1)}
    return Table(name, numbered, list(rows))


def _repeated(name: str, column: str) -> VizbenchError:
    return VizbenchError(f"{name} has more than one column {column!r}. Keep one.")


def _lines(path: PathLike) -> list[str]:
    return io.StringIO(read_text(path)).readlines()


def _needs_header(name: str, lines: Sequence[str], required: Header) -> VizbenchError:
    first = next(
        (line.strip() for line in [*lines[_content_start(lines) :], *lines] if line.strip()), ""
    )
    found = f"its first line is {first[:80]!r}" if first else "it is empty"
    return VizbenchError(f"{name} needs a header with the columns {', '.join(required)}; {found}.")


def _rows(name: str, lines: Sequence[str], start: int, delimiter: str) -> dict[int, Row]:
    """The cells, not yet stripped, of each row that is not blank, by the line that it starts on."""
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows, line = {}, start + 1
    try:
        for cells in reader:
            last = start + reader.line_num
            if last > line and '"' not in lines[last - 1]:
                raise csv.Error("a cell runs to the end of the file")
            if "".join(cells).strip():
                rows[line] = tuple(cells)  # the garbage collector would keep searching lists
            line = last + 1
    except csv.Error as error:
        raise VizbenchError(f"{name}, line {line}: {error}. Close its quote.") from None
    return rows


def _column(rows: Iterable[Row], at: int) -> list[str]:
    return [cells[at].strip() if at < len(cells) else "" for cells in rows]


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[:100_000].strip("\n")], delimiter=delimiter), [])
    return [cell.strip().strip('"') for cell in cells if cell or delimiter != " "]


def _plain(column: str) -> str:
    """`Node_1`, `node 1` and `node1` are one name."""
    return re.sub(r"[\s_.-]", "", column.lower())


def _content_start(lines: Sequence[str]) -> int:
    content = (n for n, line in enumerate(lines) if line.strip() and line.lstrip()[0] not in "#%")
    return next(content, len(lines))


def _header_places(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    start = _content_start(lines)
    for number in range(min(start + LINES_BEFORE_HEADER, len(lines))):
        for delimiter in DELIMITERS:
            yield number, delimiter
    # Spaces come last and only on the first line, or a title could pass for a header.
    if start < len(lines):
        yield start, " "


def _with_header(name: str, lines: Sequence[str], headers: Sequence[Header]) -> Table | None:
    for number, delimiter in _header_places(lines):
        written = _cells(lines[number], delimiter)
        plain = [_plain(cell) for cell in written]
        for accepted in headers:
            renamed = dict(zip(map(_plain, accepted), headers[0], strict=True))
            if set(renamed) <= set(plain):
                if repeated := [column for column in accepted if plain.count(_plain(column)) > 1]:
                    raise _repeated(name, repeated[0])
                places = {column.lower(): at for at, column in enumerate(written) if column}
                places |= {column: plain.index(alias) for alias, column in renamed.items()}
                return _body(name, lines, number + 1, delimiter, written, places)
    return None


def _body(
    name: str,
    lines: Sequence[str],
    start: int,
    delimiter: str,
    written: list[str],
    places: Mapping[str, int],
) -> Table:
    header = [cell.lower() for cell in written]
    if repeated := [cell for cell in header if cell and header.count(cell) > 1]:
        raise _repeated(name, repeated[0])
    rows = _rows(name, lines, start, delimiter)
    # Only rows that are too long, or start like a header or a comment, need a closer look.
    opening = {header[0][:1], written[0][:1].upper(), "#", "%"}
    doubtful = [n for n, c in rows.items() if len(c) > len(header) or c[0].lstrip()[:1] in opening]
    for line in doubtful:
        cells = [cell.strip() for cell in rows[line]]
        is_header = cells[0].lower() == header[0] and [cell.lower() for cell in cells] == header
        if is_header or (COMMENT.match(cells[0]) and not any(cells[1:])):
            del rows[line]
        elif any(cells[len(header) :]):
            raise VizbenchError(
                f"{name}, line {line}: more cells than the header has columns. "
                f"Quote cells that hold {delimiter!r}."
            )
    columns = {column: _column(rows.values(), at) for column, at in places.items()}
    return Table(name, columns, list(rows), {column: written[at] for column, at in places.items()})


def _headerless_pairs(name: str, lines: Sequence[str], columns: Header) -> Table | None:
    """None unless every row, the first included, is plainly a pair."""
    start = _content_start(lines)
    bare = ["" if COMMENT.match(line) else re.sub(r"\s\{.*\}\s*$", "", line) for line in lines]
    first = bare[start] if start < len(bare) else ""
    delimiter = next((d for d in "\t;|, " if len(_cells(first, d)) > 1), None)
    if delimiter is None:
        return None
    rows, widths = _rows(name, bare, start, delimiter), set()
    for cells in rows.values():
        extra = [cell for raw in cells[2:] if (cell := raw.strip())]
        if len(extra) > MAX_NUMBERS_AFTER_PAIR or not all(map(NUMBER.fullmatch, extra)):
            return None
        widths.add(len(extra))
    ends = [_column(rows.values(), at) for at in (0, 1)]
    names = [cell for pair in zip(*ends, strict=True) for cell in pair]
    unknown_header = not any(cell.isdigit() or cell in names[2:] for cell in names[:2])
    measurements = any(map(FRACTION.fullmatch, names))
    adjacency_lists = max(widths, default=0) > 1 and len(widths) > 1
    if unknown_header or not all(names[:2]) or measurements or adjacency_lists:
        return None
    return Table(name, dict(zip(columns, ends, strict=True)), list(rows))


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
