"""Tables and text for a paper. They need only booktabs, and fit a page of two columns."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

SPELLINGS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": r"\textbar{}",
    "[": "{[}",
    "²": "$^2$",
    "−": "$-$",
    "–": "--",
    "≤": r"$\le$",
    "×": r"$\times$",
} | {character: f"\\{character}" for character in "&%$#_{}"}
# Widths in characters of \footnotesize, for a column of 229 points and a page of 469.
COLUMN_WIDTH, PAGE_WIDTH, GAP = 50, 104, 2
WIDEST_NAME, WIDEST_HEADING = 22, 10
MOST_LINES = 48


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_text: bool

    @property
    def heading_lines(self) -> list[str]:
        room = max(WIDEST_HEADING, *map(len, self.cells))
        return textwrap.wrap(self.heading, room, break_long_words=False) or [""]

    @property
    def width(self) -> int:
        widest = max(map(len, [*self.cells, *self.heading_lines]))
        return min(widest, WIDEST_NAME) if self.is_text else widest

    @property
    def wraps(self) -> bool:
        return self.is_text and max(map(len, self.cells)) > WIDEST_NAME

    def cell(self, row: int) -> list[str]:
        return textwrap.wrap(self.cells[row], self.width) if self.wraps else [self.cells[row]]


def latex_text(text: str) -> str:
    return re.sub(r".", lambda found: SPELLINGS.get(found[0], found[0]), text)


def latex_methods(paragraph: str, command: str) -> str:
    breakable = re.sub(r"([/,:=])", r"\1\\allowbreak{}", latex_text(command).replace("--", "-{}-"))
    return (
        f"{{\\raggedright {latex_text(paragraph)} To repeat it:\\par\n"
        f"\\small\\texttt{{{breakable}}}\\par}}\n"
    )


def latex_table(
    caption: str, label: str, header: Sequence[str], values: Sequence[Sequence[Any]]
) -> str:
    """A value is text, a number, None, or a number with the two ends of its interval.

    What would not fit a page, across or down, goes on in further tables.
    """
    parts = [_columns(h, cells) for h, cells in zip(header, zip(*values, strict=True), strict=True)]
    # A leading name that every row shares is said once.
    count = next((at for at, part in enumerate(parts) if not part[0].is_text), 1)
    keys = [part[0] for part in parts[:count]]
    shared = [key for key in keys if len(set(key.cells)) == 1 < len(values)]
    caption += "".join(f" {key.heading}: {key.cells[0]}." for key in shared)
    keys = [key for key in keys if key not in shared]
    blocks = [list(keys)]
    for part in parts[count:]:
        if len(blocks[-1]) > len(keys) and _width([*blocks[-1], *part]) > PAGE_WIDTH:
            blocks.append(list(keys))
        blocks[-1] += part
    tables: list[str] = []
    for block in blocks:
        for rows in _pages(block):
            opening = rf"\caption{{{latex_text(caption)}}}\label{{{label}}}"
            going_on = rf"\caption{{Table~\ref{{{label}}}, continued.}}"
            tables.append(_table(block, rows, going_on if tables else opening))
    return "".join(tables)


def _columns(heading: str, values: Sequence[Any]) -> list[Column]:
    if any(isinstance(value, str | bool) for value in values):
        words = {True: "yes", False: "no", None: "–"}
        texts = [words[v] if v is None or isinstance(v, bool) else str(v) for v in values]
        return [Column(heading, texts, True)]
    if not isinstance(values[0], tuple):
        return [Column(heading, _aligned(values, heading.lower().split()[-1] == "p"), False)]
    texts = _aligned([number for estimate in values for number in estimate], False)
    ends = zip(texts[1::3], texts[2::3], strict=True)
    intervals = ["" if low == "–" else f"[{low}, {high}]" for low, high in ends]
    return [Column(heading, texts[::3], False), Column("", intervals, False)]


def _aligned(numbers: Sequence[float | None], are_p_values: bool) -> list[str]:
    """With equally many decimals, so that their points line up at the right edge."""
    known = [abs(number) for number in numbers if number and math.isfinite(number)]
    decimals = 0 if all(isinstance(n, int) for n in known) and known else 3
    if decimals and known and not are_p_values:
        decimals = min(max(2 - math.floor(math.log10(max(known))), 0), 6)

    def written(number: float | None) -> str:
        if number is None:
            return "–"
        if are_p_values and number < 0.001:
            return "<0.001"
        return f"{number:z,.{decimals}f}".replace("-", "−")

    return [written(number) for number in numbers]


def _width(columns: Sequence[Column]) -> int:
    return sum(column.width + GAP for column in columns)


def _pages(columns: Sequence[Column]) -> list[list[int]]:
    pages: list[list[int]] = [[]]
    lines = 0
    for row in range(len(columns[0].cells)):
        height = max(len(column.cell(row)) for column in columns)
        if lines + height > MOST_LINES:
            pages.append([])
            lines = 0
        pages[-1].append(row)
        lines += height
    return pages


def _table(columns: Sequence[Column], rows: Sequence[int], caption: str) -> str:
    def line(cells: Sequence[list[str]], anchor: str) -> str:
        stacked = [
            _stacked(lines, c.is_text, anchor) for lines, c in zip(cells, columns, strict=True)
        ]
        return " & ".join(stacked) + r" \\"

    kind = "table" if _width(columns) <= COLUMN_WIDTH else "table*"
    lines = [
        rf"\begin{{{kind}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        caption + r"\smallskip",
        rf"\begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in columns)}}}",
        r"\toprule",
        line([column.heading_lines for column in columns], "b"),
        r"\midrule",
        *(line([column.cell(row) for column in columns], "t") for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _stacked(lines: list[str], is_text: bool, anchor: str) -> str:
    text = r"\\".join(map(latex_text, lines))
    column = "@{}l@{}" if is_text else "@{}r@{}"
    return (
        text if len(lines) < 2 else rf"\begin{{tabular}}[{anchor}]{{{column}}}{text}\end{{tabular}}"
    )
