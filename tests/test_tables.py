import csv

import pytest

from vizbench.core.errors import VizbenchError
from vizbench.files.tables import read_any_table, read_roles, read_table, write_csv


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "id,value\na,1.5\nb c,2\n",
        "\ufeffID;Value\r\na;1,5\r\nb c;2\r\n",
        "value\tid\tmore\n1.5\ta\n2\tb c\tx\n",
        'Results\n\n"id", "value"\n"a", 1.5\n,\n# a remark\nid,value\n"b c",2',
        'id  value\na  1.5\n"b c"  2\n',
    ],
)
def test_the_same_table_in_several_spellings(saved, text):
    table = read_table(saved(text), ["id", "value"])
    assert table.columns["id"] == ["a", "b c"]
    assert table.numbers("value") == [1.5, 2]


def test_synonyms_are_read_under_the_required_names(saved):
    table = read_table(saved("Node_Name,x\na,1\n"), ["id", "x"], synonyms=[["node name", "x"]])
    assert table.columns["id"] == ["a"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1\xa0500", "1,234,567", "2'000"], [1500, 1234567, 2000]),
        (["1,234.5", "−2"], [1234.5, -2]),
        (["1.234,5", "1\xa0234,5", "1e-3"], [1234.5, 1234.5, 0.001]),
    ],
)
def test_numbers(saved, cells, values):
    text = "id;x\n" + "".join(f"a;{cell}\n" for cell in cells)
    assert read_table(saved(text), ["id", "x"]).numbers("x") == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("id,y\na,1\n", "needs a header with the columns id, x"),
        ("id,x,x\na,1,2\n", "more than one column 'x'"),
        ("id,x\na,1\nb,2,3\n", "line 3: more cells"),
        ("id;x\na;1,234\n", "line 2.*thousands separator"),
        ("id;x\na;0,5\nb;1.234\n", "line 3.*thousands separator"),
        ("id;x\na;1.234\nb;2.500\n", "line 2.*Write 1234 or 1.2340"),
        ("id,x\na,987\nb,1.234\n", "line 3.*thousands separator"),
        ("id\tx\na\t12\nb\t1.200\n", "line 3.*thousands separator"),
        ("id,x\n\na,nan\n", "line 3.*not a number"),
        ('id,x,note\na,1,"oops\nb,2,\nc,3,\n', "line 2.*quote"),
    ],
)
def test_mistakes_are_named(saved, text, message):
    with pytest.raises(VizbenchError, match=message):
        read_table(saved(text), ["id", "x"]).numbers("x")


def test_a_quoted_cell_may_span_lines(saved):
    table = read_table(saved('id,x\n"a\nb",1\nc,2\n'), ["id", "x"])
    assert (table.columns["id"], table.lines) == (["a\nb", "c"], [2, 4])


def test_written_text_is_no_formula(tmp_path):
    cells = ["=1+1", "@ann", "+x", "-x", "-1.5", "plain, quoted"]
    write_csv(tmp_path / "out.csv", [{"text": cell, "number": -2} for cell in cells])
    with (tmp_path / "out.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == ["'=1+1", "'@ann", "'+x", "'-x", *cells[4:]]
    assert {row["number"] for row in rows} == {"-2"}


ROLES = {"start": ["start|onset"], "end": ["end|stop"], "label": ["label", "class"]}


def test_roles_go_to_the_best_spelling_on_the_fullest_line(saved):
    text = "Start,Monday\nClass;Onset;Label;STOP;Top Speed\nx;1;a;2;9\n"
    table = read_roles(saved(text), ROLES, ["start", "end"])
    assert [table.columns[name] for name in ("start", "end", "label")] == [["1"], ["2"], ["a"]]
    assert (table.titles["end"], table.titles["top speed"]) == ("STOP", "Top Speed")


@pytest.mark.parametrize("text", ["1,5\t2\tstop\n3\t4\tgo\n", "# remark\n1,5;2;stop;\n3;4;go;\n"])
def test_columns_without_a_header_are_numbered(saved, text):
    table = read_roles(saved(text), ROLES, ["start", "end"])
    assert (table.titles, table.numbers("1"), table.columns["3"]) == ({}, [1.5, 3], ["stop", "go"])


def test_a_neighbouring_column_settles_the_decimal_mark(saved):
    table = read_table(saved("a;b\n0,5;1,250\n"), ["a", "b"])
    assert table.numbers("b", alongside=["a"]) == [1.25]


@pytest.mark.parametrize(
    "text", ["x\ty\n1.250\ta\n20.000\tb\n", "x,y\n1.250,a\n0,b\n", "x;y\n1.250;0.5\n20.000;1\n"]
)
def test_three_decimals_are_read_where_nothing_speaks_for_thousands(saved, text):
    assert read_table(saved(text), ["x"]).numbers("x")[0] == 1.25


def test_milliseconds_with_three_decimals_may_be_thousands(saved):
    with pytest.raises(VizbenchError, match="thousands separator"):
        read_table(saved("rt_ms,y\n1.250,a\n"), ["rt_ms"]).numbers("rt_ms")


@pytest.mark.parametrize(
    "text",
    [
        "Town,Rain\nOslo,1.5\nRome,2\n",
        "Weather report\n\nTown;Rain\nOslo;1,5\nRome;2\n",
        '"",Town,Rain\n1,Oslo,1.5\n2,Rome,2\n',
        "Weather,,\nUnnamed: 0,Town,Rain\n0,Oslo,1.5\n1,Rome,2\n",
    ],
)
def test_a_table_with_any_titles(saved, text):
    table = read_any_table(saved(text))
    assert (list(table.titles.values()), table.numbers("rain")) == (["Town", "Rain"], [1.5, 2])


def test_one_column_of_words_is_not_split_at_spaces(saved):
    table = read_any_table(saved("Home town\nSan Remo\nRome\n"))
    assert table.columns == {"home town": ["San Remo", "Rome"]}


def test_a_named_column_comes_before_the_usual_one(saved):
    path = saved("start,end,label,Call (A)\n0,1,x,y\n")
    assert read_roles(path, ROLES, ["start"], {"label": "call (a)"}).columns["label"] == ["y"]
    assert "label" not in read_roles(path, ROLES, ["start"], {"label": ""}).columns
    with pytest.raises(VizbenchError, match="Did you mean label"):
        read_roles(path, ROLES, ["start"], {"lable": "x"})


def test_too_many_rows_are_refused_before_the_rest_is_read(saved):
    with pytest.raises(VizbenchError, match="limit of 3 rows"):
        read_table(saved("a,b\n" + "1,2\n" * 4 + "too,many,cells\n"), ["a"], most_rows=3)
