"""The commands: their output, their folders, and what they say about bad tables."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from vizbench.sets import load

TABLES = {
    "members": "member,speed,height\nAnn,1.5,170\nBo,2.5,181\nCy,0.5,165\nDi,3,190\n",
    "sets": "set,member,weight\nA,Ann,1\nA,Bo,2\nB,Cy,1\nC,Bo,1\nC,Di,0.5\nD,Di,1\nD,Ann,1\n",
    "outcomes": "set,Score\nA,1.5\nB,0.5\nC,3\nD,2\n",
}


@pytest.fixture
def fit(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, code=0, out="model", **changed):
        arguments = []
        for name, text in (TABLES | changed).items():
            Path(f"{name}.csv").write_text(text, encoding="utf-8")
            arguments += [f"--{name}", f"{name}.csv"]
        return cli("sets", "fit", *arguments, "--steps", 3, "--out", out, *options, code=code)

    return run


def test_fit_predict_and_suggest(fit, cli):
    assert fit("--json").json == {
        "members": 4,
        "sets": 4,
        "structure": ["set"],
        "outcomes": ["Score"],
        "held_out": None,
        "warnings": [
            "There are too few sets to hold some out, so nothing vouches for predictions."
        ],
    }
    Path("new.csv").write_text("set,member\nZ,Ann\nY,Ed\nZ,Di\n")
    Path("more.csv").write_text("height,member,speed\n175,Ed,2\n")
    predict = ("sets", "predict", "model", "--sets", "new.csv", "--members", "more.csv")
    rows = cli(*predict, "--json").json["predictions"]
    assert [row["set"] for row in rows] == ["Z", "Y"]
    assert all(0.5 <= row["Score"] <= 3 and row["Score_sd"] > 0 for row in rows)
    assert cli(*predict).out.split()[:3] == ["set", "Score", "Score_sd"]
    Path("free.csv").write_text("member\nBo\nCy\n")
    suggest = ("sets", "suggest", "model", "--available", "free.csv", "--size", 2)
    (only,) = cli(*suggest, "--want", "score=max", "--json").json["suggestions"]
    assert {seat["member"] for seat in only["members"]} == {"Bo", "Cy"}
    assert "Cy" in cli(*suggest, "--at=-0.5,0.5").out
    assert "--at=0.3,-0.5" in cli(*suggest, "--at", "left", code=2).err
    assert "Score=max" in cli(*suggest, "--want", "Score", code=2).err


def test_a_spreadsheets_file_gives_the_same_model(fit):
    fit()
    saved = {
        name: "\ufeffMy table\r\n\r\n"
        + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
        for name, text in TABLES.items()
    }
    assert "already holds" in fit(**saved).err
    assert "already holds" in fit(members=TABLES["members"] + "Total,7.5,706\n").err


def test_names_that_look_the_same_are_the_same(fit):
    members, seats = TABLES["members"], TABLES["sets"]
    fit(members=members.replace("Cy", "Zoe\u0308\xa0Li"), sets=seats.replace("Cy", "Zoë Li"))
    assert "Zoë Li" in load("model").data.members.features


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        ("sets", "B,Cy", "B,Cyy", "sets.csv, line 4: Unknown member 'Cyy'. Did you mean Cy?"),
        ("sets", "B,Cy", "B,", "sets.csv, line 4: set 'B' is empty"),
        ("sets", "B,Cy,1", "B,Cy,0", "sets.csv, line 4: set 'B': It is empty"),
        ("sets", "A,Bo,2", "A,Bo,-2", "sets.csv, line 3: weight is negative"),
        ("sets", "A,Bo,2", "A,Bo,", "sets.csv, line 3: weight is missing"),
        ("sets", "A,Bo", ",Bo", "sets.csv, line 3: set is missing"),
        ("sets", "set,", "team,", "needs a header with the columns set, member"),
        ("members", "2.5", "NA", "members.csv, line 3: speed is missing"),
        ("members", "2.5", "fast", "members.csv, line 3: speed 'fast' is not a number. Correct"),
        ("members", "2.5", "1e300", "members.csv, line 3: speed is too large"),
        ("members", "Di,", "Bo,", "members.csv, line 5: member 'Bo' is on line 3 too"),
        ("members", "height", "speed", "more than one column 'speed'"),
        ("outcomes", "C,3", "E,3", "outcomes.csv, line 4: Unknown set 'E'"),
        ("outcomes", "C,3", "C,", "outcomes.csv, line 4: score is missing"),
        ("outcomes", "Score", "map_x", "results use the name 'map_x'"),
        ("outcomes", "C,3\nD,2\n", "", "at least 3 rows of outcomes"),
    ],
)
def test_bad_tables_get_one_line_that_names_the_row(fit, table, old, new, message):
    error = fit(code=2, **{table: TABLES[table].replace(old, new)}).err
    assert message in error
    assert len(error.splitlines()) == 1
    assert not Path("model").exists()


def test_extra_columns_only_colour(fit):
    members = re.sub(r"\n(?=.)|\n$", ",north\n", TABLES["members"]).replace("north", "Club", 1)
    assert "--extra 'club'" in fit(members=members, code=2).err
    fit("--extra", "Club", members=members)
    fitted = load("model").data.members
    assert (fitted.columns, fitted.extras["club"]["Bo"]) == (["height", "speed"], "north")


def test_the_stated_structure_overrides_the_columns(fit):
    games = "set,opponent,lead\nA,B,1\nB,C,-2\nC,D,1\n"
    assert fit("--json", outcomes=games).json["structure"] == ["set", "opponent"]
    assert fit("--json", "--structure", "set", out="b", outcomes=games).json["structure"] == ["set"]
    assert "set, condition" in fit("--structure", "set × condition", code=2, outcomes=games).err


def test_nothing_is_overwritten_by_default(fit, cli):
    fit()
    before = Path("model/model.safetensors").read_bytes()
    assert "--overwrite" in fit("--seed", 1, code=2).err
    assert "other data" in fit(code=2, outcomes=TABLES["outcomes"] + "A,2\n").err
    assert Path("model/model.safetensors").read_bytes() == before
    fit("--seed", 1, "--overwrite")
    assert Path("model/model.safetensors").read_bytes() != before
    assert "never replaces" in fit("--overwrite", out=".", code=2).err
    assert "steps cannot be -1" in fit("--steps", -1, code=2).err
    Path("later.csv").write_text("set,score\nA,9\n")
    cli("sets", "fit", "--start", "model", "--outcomes", "later.csv", "--out", "next")
    assert [seen.values[0] for seen in load("next").data.observations] == [9, 0.5, 3, 2]


def test_a_file_that_vizbench_did_not_write_is_never_lost(fit):
    Path("mine").mkdir()
    Path("mine/set_model.json").write_text('{"mine": true}')
    assert "never replaces" in fit("--overwrite", out="mine", code=2).err
    fit()
    Path("model/data.json").write_text("my notes")
    fit("--overwrite")
    assert "my notes" in [path.read_text() for path in Path("model").rglob("data.json")]
    assert len(load("model").data.sets) == 4


def test_damaged_and_newer_models_are_refused(fit, cli):
    fit()
    predict = ("sets", "predict", "model", "--sets", "sets.csv")
    Path("model/model.safetensors").write_bytes(b"cut short")
    assert "model.safetensors is missing, changed or damaged" in cli(*predict, code=2).err
    manifest = Path("model/set_model.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 3}))
    assert "Upgrade vizbench" in cli(*predict, code=2).err


def test_reading_tables_needs_no_torch():
    code = "import sys, vizbench.cli.sets, vizbench.sets.reading; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
