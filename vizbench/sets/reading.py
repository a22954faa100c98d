"""From users' tables to `SetData`. Every complaint names its line."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from os import PathLike as AnyPath

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError, first_few, unknown
from vizbench.execution.progress import note
from vizbench.files.tables import BLANKS, Table, read_table
from vizbench.sets.data import (
    INPUTS,
    MAX_FEATURES,
    MAX_MEMBERS,
    MAX_OBSERVATIONS,
    MAX_OUTCOMES,
    MAX_SEATS,
    Extras,
    Input,
    Items,
    Lineup,
    Observation,
    Seat,
    SetData,
    check_count,
    lineup_of,
    merged,
    result_columns,
)
from vizbench.sets.roles import display_lineup

Source = PathLike | Iterable[Mapping[str, object]]
"""A delimited text file, or its rows."""

NAMING = ("member", "role", *INPUTS)
TRUTH_VALUES = {"true": "1", "false": "0"}
MISSING = BLANKS | {"none"}
IDENTIFIER = re.compile(r"index|row|#|(.*[\W_])?id")
LARGEST_NUMBER = 1e100
AS_EXTRA = "Correct it, or keep the column for colouring only with --extra {!r}."


def table_of(source: Source, label: str, required: Sequence[str], most: int) -> Table:
    if isinstance(source, str | AnyPath):
        table = read_table(source, required, most_rows=most)
    else:
        records = source.to_dict("records") if hasattr(source, "to_dict") else source
        rows = list(records)
        keys = dict.fromkeys([*required, *(key for row in rows for key in row)])
        titles = {key.lower(): key for key in keys}
        columns = {name: [_cell(row.get(key)) for row in rows] for name, key in titles.items()}
        table = Table(label, columns, list(range(1, len(rows) + 1)), titles)
    if not table.lines:
        raise VizbenchError(f"{table.name} has no rows. Give at least one.")
    check_count(f"rows in {table.name}", len(table.lines), most)
    named = {
        name: list(map(_tidy, table.columns[name])) for name in NAMING if name in table.columns
    }
    return replace(table, columns=table.columns | named)


@lru_cache(maxsize=MAX_MEMBERS)
def _tidy(name: str) -> str:
    """Names that look the same are the same, whichever program wrote each table."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _cell(value: object) -> str:
    return "" if value is None or value != value else str(value).strip()


def names_in(table: Table, column: str, known: Collection[str] | None = None) -> list[str]:
    names = table.columns[column]
    for row, name in enumerate(names):
        if not name:
            raise table.mistake(row, f"{column} is missing. Fill it in, or remove the row.")
        if known is not None and name not in known:
            raise table.mistake(row, unknown(column, name, known))
    return names


def _numbers(table: Table, columns: Sequence[str], fix: str = AS_EXTRA) -> list[tuple[float, ...]]:
    """The rows of some columns. True and false count as 1 and 0."""
    cells = {}
    for column in columns:
        cells[column] = [TRUTH_VALUES.get(cell.lower(), cell) for cell in table.columns[column]]
        for row, cell in enumerate(cells[column]):
            if cell.lower() in MISSING:
                raise table.mistake(row, f"{column} is missing. Fill it in, or remove the row.")
    # One column's 0,5 tells how to read another's 1,234.
    with_commas = [column for column in columns if any("," in cell for cell in cells[column])]
    numeric, values = replace(table, columns=table.columns | cells), []
    for column in columns:
        try:
            values.append(numeric.numbers(column, with_commas if column in with_commas else ()))
        except VizbenchError as error:
            no_fix = str(error).endswith("not a number.")
            raise VizbenchError(f"{error} {fix.format(column)}") if no_fix else error from None
        if (largest := max(values[-1], key=abs)) and abs(largest) > LARGEST_NUMBER:
            raise table.mistake(values[-1].index(largest), f"{column} is too large. Rescale it.")
    return list(zip(*values, strict=True))


def _extras(table: Table, key: str, columns: Iterable[str]) -> Extras:
    """Columns as numbers if they can be, else as text. Blanks are left out."""
    extras: Extras = {}
    for column in columns:
        filled = table.where([bool(cell) for cell in table.columns[column]])
        values: Sequence[float | str] = filled.columns[column]
        with suppress(VizbenchError):
            values = filled.numbers(column)
        extras[column] = dict(zip(filled.columns[key], values, strict=True))
        if len(set(zip(filled.columns[key], values, strict=True))) > len(extras[column]):
            note(f"{table.name}: {column} varies within a {key}, so it is not used.")
            del extras[column]
    return extras


def _value_columns(
    table: Table, kind: str, skipped: Collection[str], fitted: Sequence[str], most: int
) -> list[str]:
    """The feature or outcome columns: those of an earlier fit, or else all that are left."""
    if absent := [column for column in fitted if column not in table.columns]:
        raise VizbenchError(f"{table.name} lacks the model's {kind} {first_few(absent)}. Add them.")
    columns = list(fitted) or sorted(column for column in table.columns if column not in skipped)
    if not fitted and (ids := list(filter(IDENTIFIER.fullmatch, columns))):
        note(f"{table.name}: identifiers are not used as {kind}: {first_few(ids)}.")
        columns = [column for column in columns if column not in ids]
    if not columns:
        raise VizbenchError(f"{table.name} has no {kind}. Add at least one column of numbers.")
    check_count(f"{kind} in {table.name}", len(columns), most)
    return columns


def read_items(
    source: Source, kind: str, fitted: Sequence[str] = (), extra: Collection[str] = ()
) -> Items:
    """Members or conditions with their features."""
    table = table_of(source, f"{kind}s", [kind], MAX_MEMBERS)
    names = names_in(table, kind)
    first_rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if first_rows.setdefault(name, row) != row:
            earlier = table.lines[first_rows[name]]
            raise table.mistake(row, f"{kind} {name!r} is on line {earlier} too. Keep one.")
    columns = _value_columns(table, "features", {kind, *extra}, fitted, MAX_FEATURES)
    features = dict(zip(names, map(list, _numbers(table, columns)), strict=True))
    if _is_total(names[-1], list(features.values())):
        note(f"{table.place(-1)} holds the column totals, so it is left out.")
        del features[names[-1]]
    others = [column for column in table.columns if column not in (kind, *columns)]
    return Items(columns=columns, features=features, extras=_extras(table, kind, others))


def _is_total(last_name: str, rows: Sequence[Sequence[float]]) -> bool:
    return last_name.lower() in ("total", "totals", "grand total", "sum") and all(
        math.isclose(sum(above), last, rel_tol=1e-3) for *above, last in zip(*rows, strict=True)
    )


def read_lineups(
    source: Source, members: Collection[str], fitted: SetData
) -> tuple[dict[str, Lineup], Table]:
    """The line-ups in the order of the table, and the table."""
    table = table_of(source, "sets", ["set", "member"], MAX_SEATS)
    sets = names_in(table, "set")
    filled = {name for name, member in zip(sets, table.columns["member"], strict=True) if member}
    if (
        empty := next((row for row, name in enumerate(sets) if name not in filled), None)
    ) is not None:
        raise table.mistake(empty, f"set {sets[empty]!r} is empty. Give it a member.")
    seats = zip(
        names_in(table, "member", members), _weights(table), _roles(table, fitted), strict=True
    )
    grouped: dict[str, list[Seat]] = defaultdict(list)
    for name, seat in zip(sets, seats, strict=True):
        grouped[name].append(Seat(*seat))
    lineups = {}
    for name, own in grouped.items():
        try:
            lineups[name] = checked_lineup(own, fitted)
        except VizbenchError as error:
            raise table.mistake(sets.index(name), f"set {name!r}: {error}") from None
    return lineups, table


def checked_lineup(seats: Iterable[Seat], fitted: SetData) -> Lineup:
    if not (lineup := lineup_of(seats)):
        raise VizbenchError("It is empty. Give a member a weight above 0.")
    return display_lineup(lineup, fitted.members) if fitted.displays else lineup


def _weights(table: Table) -> list[float]:
    if "weight" not in table.columns:
        return [1.0] * len(table.lines)
    weights = [weight for (weight,) in _numbers(table, ["weight"], "Correct it.")]
    if (least := min(weights)) < 0:
        raise table.mistake(weights.index(least), "weight is negative. Give 0 or more.")
    return weights


def _roles(table: Table, fitted: SetData) -> list[str]:
    roles = table.columns.get("role", [""] * len(table.lines))
    if fitted.displays:
        return roles
    if fitted.roles == [""] or not (fitted.roles or any(roles)):
        if any(roles):
            note(f"{table.name}: the model was fitted without roles, so they are not used.")
        return [""] * len(roles)
    return names_in(replace(table, columns={"role": roles}), "role", fitted.roles or None)


def read_matches(
    source: Source | None, sets: Table, known: Mapping[str, Collection[str]]
) -> dict[str, list[str]]:
    """What to predict, by input: the rows of `source`, or else each set of the table once.

    The table of sets may give a set's opponent or condition itself.
    """
    table = sets if source is None else table_of(source, "matches", ["set"], MAX_OBSERVATIONS)
    names = {name: names_in(table, name, known[name]) for name in known if name in table.columns}
    if source is not None:
        return names
    distinct = dict.fromkeys(zip(*names.values(), strict=True))
    return dict(zip(names, map(list, zip(*distinct, strict=True)), strict=True))


def parse_structure(text: str) -> tuple[Input, ...]:
    """From `set,opponent` or `set x condition`."""
    words = text.lower().translate(str.maketrans(",×*+", "    ")).split()
    if wrong := [word for word in words if word not in (*INPUTS, "x")]:
        raise unknown("input in the structure", wrong[0], INPUTS)
    return tuple(name for name in INPUTS if name == "set" or name in words)


def read_data(
    *,
    members: Source | None,
    sets: Source | None,
    outcomes: Source | None,
    conditions: Source | None = None,
    structure: str | None = None,
    extra: Sequence[str] = (),
    earlier: SetData | None = None,
) -> SetData:
    """The tables, added to the `earlier` data if there are any."""
    data, extra = earlier or SetData(), [column.strip().lower() for column in extra]
    if earlier is None and any(table is None for table in (members, sets, outcomes)):
        raise VizbenchError("Give --members, --sets and --outcomes, or --run for outlier displays.")
    stated = parse_structure(structure) if structure else None
    if earlier and stated not in (None, earlier.structure):
        raise VizbenchError("A continued fit keeps its structure. Leave --structure out.")
    if earlier and conditions is not None and not earlier.conditions.columns:
        raise VizbenchError("The earlier fit had no features of conditions. Leave them out.")
    for kind, source in (("member", members), ("condition", conditions)):
        if source is not None:
            items = read_items(source, kind, data.items(kind).columns, extra)
            data = data.updated(**{f"{kind}s": items})
    if sets is not None:
        lineups, table = read_lineups(sets, data.members.features, data)
        others = [name for name in table.columns if name not in ("set", *Seat._fields)]
        data = data.updated(sets=lineups, set_extras=_extras(table, "set", others))
    if outcomes is not None:
        data = _with_outcomes(data, outcomes, earlier.structure if earlier else stated, extra)
    if conditions is not None and "condition" not in data.structure:
        raise VizbenchError("Conditions were given, but the outcomes name none. Add that column.")
    offered = merged(data.set_extras, data.members.extras | data.conditions.extras)
    if stray := [column for column in extra if column not in offered]:
        note(
            f"No map can be coloured by "
            f"{first_few(stray)}: no table gives it one value for each item."
        )
    return data


def _with_outcomes(
    data: SetData, source: Source, structure: tuple[Input, ...] | None, extra: Sequence[str]
) -> SetData:
    table = table_of(source, "outcomes", structure or ["set"], MAX_OBSERVATIONS)
    structure = structure or tuple(name for name in INPUTS if name in table.columns)
    fitted = [name.lower() for name in data.outcomes]
    columns = _value_columns(table, "outcomes", {*INPUTS, *extra}, fitted, MAX_OUTCOMES)
    titles = data.outcomes or [table.titles.get(column, column) for column in columns]
    clash, count = Counter([*result_columns(columns), "members"]).most_common(1)[0]
    if count > 1:
        raise VizbenchError(f"{table.name}: results use the name {clash!r}. Rename that column.")
    conditions = data.conditions.features if data.conditions.columns else None
    names = {
        name: names_in(table, name, conditions if name == "condition" else data.sets)
        for name in structure
    }
    rows = zip(zip(*names.values(), strict=True), _numbers(table, columns), strict=True)
    others = [name for name in table.columns if name not in (*INPUTS, *columns)]
    featureless = names.get("condition", []) if conditions is None else []
    return data.model_copy(update={"structure": structure, "outcomes": titles}).updated(
        conditions=Items(features={name: [] for name in featureless}),
        set_extras=_extras(table, "set", others),
        observations=[Observation(*row) for row in rows],
    )
