"""Graphs as tables: lists of edges, and adjacency matrices."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note
from vizbench.files.delimited import Layout, is_placeholder, spelled
from vizbench.files.numbers import NUMBER
from vizbench.files.tables import BLANKS, Table, check_named, data_rows
from vizbench.graphs import listing as limits
from vizbench.graphs.listing import ListedNode, Listing, check_counts, check_size, malformed

ROLES = {
    "source": [
        "source(id|node)?",
        "from(id|node|nodeid)?",
        "src|origin|sender|(node|vertex|id|protein)1|nodea",
        "u|v1",
    ],
    "target": [
        "target(id|node)?",
        "to(id|node|nodeid)?",
        "dst|dest|tgt|destination|receiver|(node|vertex|id|protein)2|nodeb",
        "v|v2",
    ],
    "weight": ["weight"],
    "type": ["type"],
}
ENDS = ("source", "target")
NAME_THEM = (
    "Or name them after the path, as in edges.csv:source=person,target=friend. A matrix must be "
    "square and all numbers, with any names the same above and beside it."
)
MAX_NUMBERS_AFTER_PAIR = 2  # a weight and a time
MAX_MATRIX_NODES = 5_000
WHOLE_FLOAT = re.compile(r"\d+\.0")
FRACTION = re.compile(r"[-+]?\d*\.\d*[1-9]0*")
NETWORKX_WEIGHT = re.compile(r"'weight':\s*(?:np\.\w+\()?([-+\d.eE]+)")

Rows = Iterable[tuple[int, list[str]]]


def read_edge_table(path: Path, named: Mapping[str, str] | None = None) -> Listing:
    """`named` gives the titles of the source, target or weight column. An empty one means none."""
    named = named or {}
    check_counts(path, rb"[\r\n][ \t]*[^\s#%]")
    roles = ROLES | {role: spelled([title]) for role, title in named.items()}
    layout = Layout.of(path, roles, ENDS)
    if set(ENDS) <= layout.places.keys():
        check_named([path], roles, ENDS, named)
        return _under_header(layout)
    plain = Layout.of(path, {}, ())
    if any(named.values()):
        raise layout.lacks(list(filter(None, named.values())))
    return _matrix(plain) or _without_header(plain, weighted="weight" not in named)


def _under_header(layout: Layout) -> Listing:
    places = [layout.places.get(role) for role in ROLES]
    rows = (
        (line, ["" if at is None or at >= len(cells) else cells[at].strip() for at in places])
        for line, cells in data_rows(layout)
    )
    listing = _listed(layout, rows)
    titles = [layout.titles[layout.places[end]] for end in ENDS]
    is_short = all(len(title) <= 2 for title in titles)
    if is_short and any(node.id in titles for node in listing.nodes):
        raise VizbenchError(
            f"{layout.path.name}, line {layout.start}: {' and '.join(titles)} may be a header or "
            "an edge. Start the file with a line that names the columns source and target."
        )
    return listing


def _without_header(layout: Layout, weighted: bool) -> Listing:
    """Every row, the first included, must plainly be an edge."""
    no_header = layout.lacks(ENDS, NAME_THEM)
    rows = layout.rows()
    top = list(islice(rows, 2))
    if not top:
        raise no_header
    first_line, first = top[0][0], [cell.strip() for cell in top[0][1]]
    # pandas numbers its rows in a first column without a title.
    skipped = int(is_placeholder(first) and not first[0])
    numbered = first[:2] == ["0", "1"] and all(cell.strip().isdigit() for cell in top[-1][1][:2])
    has_header = is_placeholder(first) and not numbered
    widths: set[int] = set()

    def edges() -> Iterator[tuple[int, list[str]]]:
        for line, cells in chain(top[has_header:], rows):
            extra, weight = _numbers_after_pair(cells[skipped + 2 :])
            ends = [cell.strip() for cell in cells[skipped : skipped + 2]]
            if extra is None or len(ends) < 2 or (line == first_line and not all(ends)):
                raise no_header
            widths.add(extra)
            yield line, [*ends, weight if weighted else "", ""]

    listing = _listed(layout, edges())
    recurs = any(listing.ends.count(name) > 1 for name in first[:2])
    is_edge = recurs or any(first[2:]) or any(name.isdigit() for name in first)
    unknown_header = not (has_header or is_edge or layout.path.suffix.lower() == ".ncol")
    measurements = any(FRACTION.fullmatch(node.id) for node in listing.nodes)
    adjacency_lists = max(widths, default=0) > 1 and len(widths) > 1
    if unknown_header or measurements or adjacency_lists:
        raise no_header
    if numbered and is_placeholder(first) and layout.delimiter == ",":
        doubt = f"{layout.path.name}, line {first_line}: 0,1 may be an edge, or pandas' header."
        fix = "Start the file with the line source,target, in its place or above it."
        if not recurs and len(listing.arrows) > 1:
            raise VizbenchError(f"{doubt} {fix}")
        note(f"{doubt} It is read as an edge. {fix}")
    return listing


def _numbers_after_pair(cells: Sequence[str]) -> tuple[int | None, str]:
    """How many there are, and the first. None if there is more than numbers or networkx's {...}."""
    if not cells:
        return 0, ""
    if cells[0].lstrip().startswith("{"):
        weight = NETWORKX_WEIGHT.search(" ".join(cells))
        return 0, weight[1] if weight else ""
    extra = [cell for raw in cells if (cell := raw.strip())]
    if len(extra) > MAX_NUMBERS_AFTER_PAIR or not all(map(NUMBER.fullmatch, extra)):
        return None, ""
    return len(extra), cells[0].strip()


def _listed(layout: Layout, rows: Rows) -> Listing:
    """From rows of source, target, weight and type."""
    name, listing = layout.path.name, Listing()
    known: dict[str, str] = {}
    weights: dict[str, int] = {}  # each spelling's first line
    written: list[str] = []
    for line, (source, target, weight, kind) in rows:
        if not (source and target):
            raise VizbenchError(
                f"{name}, line {line}: an edge needs two nodes. Fill in or remove the row."
            )
        # One text for all mentions of a node saves most of the memory.
        listing.ends += known.setdefault(source, source), known.setdefault(target, target)
        listing.arrows.append(kind.lower() == "directed")
        written.append(weight)
        weights.setdefault(weight, line)
        if len(known) > limits.MAX_NODES:
            check_size(name, len(known), 0)
    table = Table(name, {"weight": list(weights)}, list(weights.values()), {}, layout.delimiter)
    values = _weights(table)
    listing.weights.extend(values.get(weight, math.nan) for weight in written)
    # pandas writes 7 as 7.0 in a column that once had a gap, and as 7 in the other.
    if len({all(map(WHOLE_FLOAT.fullmatch, listing.ends[side::2])) for side in (0, 1)}) > 1:
        listing.ends = [end.removesuffix(".0") for end in listing.ends]
    listing.nodes = [ListedNode(node) for node in dict.fromkeys(listing.ends)]
    table.mention_lookalikes((node.id for node in listing.nodes), "nodes")
    return listing


def _weights(table: Table) -> dict[str, float]:
    """The value of each spelling. Few tasks use weights, so bad ones do not cost the graph."""
    table = table.where([cell.lower() not in BLANKS for cell in table.columns["weight"]])
    try:
        return dict(zip(table.columns["weight"], table.numbers("weight"), strict=True))
    except VizbenchError as error:
        note(f"{error} The weights are not used.")
        return {}


def _matrix(layout: Layout) -> Listing | None:
    """None unless the table is square, apart from the nodes' names above or beside it."""
    rows = layout.rows()
    if layout.delimiter == " ":  # spaces may pad a row's end
        rows = ((line, list(filter(None, cells))) for line, cells in rows)
    table = list(islice(rows, 2))
    padded = bool(table) and not any(cells[-1].strip() for _, cells in table)
    width = len(table[-1][1]) - padded if table else 0
    if not 2 <= width <= MAX_MATRIX_NODES + 1:
        return None
    table += islice(rows, width)
    if padded:  # each row ends with a delimiter
        table = [(line, cells[:-1]) for line, cells in table]
    first, body = [cell.strip() for cell in table[0][1]], table[1:]
    beside = [cells[0].strip() for _, cells in body]
    has_corner = len(first) < width or not NUMBER.fullmatch(first[0])
    # Two edges under pandas' header and beside its row numbers look like a matrix.
    least = 3 if is_placeholder(first) else 2
    if (
        has_corner
        and len(body) == width - 1 >= least
        and sorted(first[-len(body) :]) == sorted(beside)
    ):
        names, order = beside, [first[-len(body) :].index(name) for name in beside]
        numbers = _square(layout, [(line, cells[1:]) for line, cells in body])
        return None if numbers is None else _listed_matrix(layout, names, numbers[:, order])
    if not first[0]:
        return None
    if len(body) == width and (is_placeholder(first) or not any(map(NUMBER.fullmatch, first))):
        names, numbers = first, _square(layout, body)
    else:
        names, numbers = [str(node) for node in range(width)], _square(layout, table)
    if numbers is None or len(names) != width:
        return None
    if width <= 2 + MAX_NUMBERS_AFTER_PAIR and not _is_plainly_matrix(layout, numbers):
        return None
    return _listed_matrix(layout, names, numbers)


def _square(layout: Layout, rows: Sequence[tuple[int, list[str]]]) -> NDArray[np.float64] | None:
    numbers = []
    for line, written in rows:
        cells = [cell.strip() or "0" for cell in written]
        if len(cells) != len(rows) or not all(map(NUMBER.fullmatch, set(cells))):
            return None
        row = Table(layout.path.name, {"cell": cells}, [line] * len(cells), {}, layout.delimiter)
        numbers.append(np.array(row.numbers("cell")))
    return np.array(numbers)


def _is_plainly_matrix(layout: Layout, numbers: NDArray[np.float64]) -> bool:
    """A few rows of as many numbers could be edges too."""
    symmetric, hollow = np.array_equal(numbers, numbers.T), not numbers.diagonal().any()
    if (symmetric and hollow) or (len(numbers) > 2 and np.isin(numbers, (0, 1)).all()):
        return True
    if len(numbers) > 2 and (symmetric or hollow):
        raise VizbenchError(
            f"{layout.path.name} may be a matrix or a list of edges. Add the nodes' names above "
            "and beside a matrix, or the header source, target to a list."
        )
    return False


def _listed_matrix(layout: Layout, names: Sequence[str], numbers: NDArray[np.float64]) -> Listing:
    check_size(layout.path.name, len(names), int(np.count_nonzero(numbers)) // 2)
    sources, targets = np.nonzero(numbers)
    return _listed_entries(names, sources, targets, numbers[sources, targets])


def _listed_entries(
    names: Sequence[str], sources: NDArray, targets: NDArray, values: NDArray
) -> Listing:
    """A symmetric matrix is an undirected graph, and one of ones has no weights."""
    forth, back = np.lexsort([targets, sources]), np.lexsort([sources, targets])
    pairs = [(sources, targets), (values, values), (targets, sources)]
    symmetric = all(np.array_equal(one[forth], other[back]) for one, other in pairs)
    kept = (sources <= targets) | (not symmetric)
    listing = Listing([ListedNode(name) for name in names])
    listing.ends = [names[end] for end in np.column_stack([sources, targets])[kept].flat]
    listing.arrows = bytearray([not symmetric]) * int(kept.sum())
    listing.weights.extend(np.where((values == 1).all(), np.nan, values[kept]))
    return listing


def read_matrix_market(path: Path) -> Listing:
    from scipy import io as formats
    from scipy import sparse

    # The Network Repository's files start with one percent sign, where the format asks for two.
    content = re.sub(rb"\A(\xef\xbb\xbf)?%+\s*", b"%%", path.read_bytes())
    try:
        n_rows, n_columns, n_entries, _, kind, _ = formats.mminfo(io.BytesIO(content))
        check_size(path.name, max(n_rows, n_columns), n_entries)
        if n_rows != n_columns:
            raise VizbenchError(
                f"{path.name} is {n_rows:,} by {n_columns:,}. A graph's matrix must be square."
            )
        matrix = sparse.coo_array(formats.mmread(io.BytesIO(content)))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise malformed(path, "Matrix Market", error) from None
    matrix.eliminate_zeros()
    values = np.abs(matrix.data) if kind == "complex" else matrix.data
    return _listed_entries([str(n + 1) for n in range(n_rows)], matrix.row, matrix.col, values)
