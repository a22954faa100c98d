import csv

import pytest

from vizbench.core.errors import VizbenchError
from vizbench.files.tables import read_pairs, read_roles, read_table, write_csv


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


@pytest.mark.parametrize(
    "text",
    [
        "# SNAP, from a to b\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "% KONECT\n1 2 1 1262304000\n2  3 1 1262304001\n",
        "1,2,0.5\n# a remark\n2,3,1e3\n",
        "1 2 {'weight': 4, 'kind': 'a'}\n2 3 {}\n",
    ],
)
def test_pairs_need_no_header(saved, text):
    assert read_pairs(saved(text), [("a", "b")]).columns == {"a": ["1", "2"], "b": ["2", "3"]}


@pytest.mark.parametrize(
    "text",
    [
        "person,friend\nann,bob\nbob,cy\n",
        "name,x,y\nann,1,2\n",
        "0.5,0.25\n0.25,0.75\n",
        "1 2 3 4\n2 3\n",
        "Dear reader,\nthis is no graph at all.\n",
    ],
)
def test_other_tables_are_not_taken_for_pairs(saved, text):
    with pytest.raises(VizbenchError, match="needs a header"):
        read_pairs(saved(text), [("a", "b")])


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
