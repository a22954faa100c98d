"""The table tasks, on made-up rows and on a user's, and data frames as instances."""

import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import vizbench
from vizbench.generation.audit import audit_dataset
from vizbench.generation.sampling import instances_table, plan_source
from vizbench.store.shards import instances_of


def value_of(frame, letter):
    return frame[frame["mark"] == letter].iloc[0, 0]


def by_category(frame):
    return frame.groupby(frame.select_dtypes(exclude=["number", "datetime"]).columns[0])[
        frame.columns[0]
    ]


def slope(frame):
    return stats.linregress(frame.iloc[:, 1].astype("int64"), frame.iloc[:, 0]).slope


ANSWERS = {
    "read-value": lambda frame: value_of(frame, "A"),
    "compare-values": lambda frame: "A" if value_of(frame, "A") > value_of(frame, "B") else "B",
    "find-maximum": lambda frame: by_category(frame).max().idxmax(),
    "compare-means": lambda frame: by_category(frame).mean().idxmax(),
    "correlation": lambda frame: frame.iloc[:, 0].corr(frame.iloc[:, 1]),
    "trend": lambda frame: "rising" if slope(frame) > 0 else "falling",
    "part-of-whole": lambda frame: 100 * value_of(frame, "A") / frame.iloc[:, 0].sum(),
}


def sales(n_rows=300):
    rng = np.random.default_rng(0)
    region = rng.choice(["North", "South", "Zürich"], n_rows)
    return pd.DataFrame(
        {
            "id": np.arange(n_rows),
            "day": pd.date_range("2020-01-01", periods=n_rows).date,
            "region": region,
            "price": (rng.lognormal(3, 0.6, n_rows) + 9 * (region == "North")).round(2),
            "weight.kg": rng.normal(900, 200, n_rows).round(1),
            "label": rng.choice(["new", None], n_rows),
        }
    )


@pytest.fixture(scope="module")
def csv(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "sales.csv"
    sales().to_csv(path, index=False)
    return path


def frames(source, split, count):
    rows = source.sampler.rows(split, range(count))
    return instances_of(instances_table(rows, source.design), source.design), rows


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("name", ANSWERS)
def test_labels_are_what_pandas_finds_and_no_source_row_is_in_two_splits(name, own, csv):
    source = plan_source(name, "standard", None, 0, (), csv if own else None)
    seen = []
    for split in source.design.sizes:
        tables, rows = frames(source, split, 12)
        expected = [ANSWERS[name](table) for table in tables]
        assert [row.label for row in rows] == pytest.approx(expected, abs=0.006)
        seen += set(pd.concat(tables)["id"]) if own else []
    assert len(seen) == len(set(seen))


@pytest.mark.parametrize("name", ["compare-values", "find-maximum", "compare-means"])
def test_the_gap_is_the_one_asked_for(name):
    source = plan_source(f"{name}:gap=7", "standard", None, 0, ())
    assert set(source.first_rows["gap"].to_pylist()) == {7}


def test_a_users_table_becomes_a_dataset_that_verifies_and_exports(cli, csv, tmp_path):
    chosen = f"{csv}:value=WEIGHT.KG,other=price"
    task, out = "compare-means:pixels=128", tmp_path / "data"
    ran = cli("generate", task, "--data", chosen, "-t", "points", "--size", 60, "--out", out)
    assert "value=weight.kg" in ran.err and "are the answers" in cli("verify", out).out
    data = vizbench.store.dataset.Dataset.open(out)
    assert data.manifest.task.question == "Which region has the largest mean weight.kg?"
    assert not audit_dataset(data).failures
    line = vizbench.export(out, out=tmp_path / "lines").read_text().splitlines()[0]
    first = json.loads(line)["table"][0]
    assert first["price"] == sales().loc[first["id"], "price"]


def test_a_spreadsheets_export_gives_the_same_instances(csv, tmp_path):
    saved = tmp_path / "sales.csv"
    table = sales()
    table["day"] = [day.strftime("%d.%m.%Y") for day in table["day"]]
    table["price"] = [f"{price} €".replace(".", ",") for price in table["price"]]
    text = table.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    text += "Total;;;7000,5 €;;\r\n"
    saved.write_text(f"Sales of 2020;;;;;\r\n{text};;;;;\r\n", encoding="utf-8-sig", newline="")
    clean, other = (plan_source("trend", "standard", None, 0, (), p).design for p in (csv, saved))
    assert (clean.first_rows_digest, clean.data.digest) == (
        other.first_rows_digest,
        other.data.digest,
    )


@pytest.mark.parametrize(
    ("task", "options", "edit", "message"),
    [
        ("read-value", ":value=prize", None, "Did you mean price"),
        ("read-value", ":value=region", None, "line 2: region"),
        ("read-value", "", lambda t: t.head(12), "12 complete rows"),
        ("read-value", "", lambda t: t.assign(price=["1O", *t["price"][1:]]), "line 2: price '1O'"),
        ("trend", ":time=region", None, "numbers or dates"),
        ("correlation", "", lambda t: t[["price"]], "two columns of numbers"),
        ("node-count", "", None, "built-in table task"),
    ],
)
def test_a_table_that_does_not_suit_is_refused(task, options, edit, message, tmp_path):
    (edit or pd.DataFrame)(sales()).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(vizbench.VizbenchError, match=message):
        plan_source(task, "standard", None, 0, (), f"{tmp_path / 't.csv'}{options}")


def stored_again(instance):
    task = vizbench.Task(
        question="?", labels=[0, 1], sample=lambda rng: instance, answer=lambda _: 0, balanced=False
    )
    source = plan_source(task, "standard", 10, 0, ())
    return instances_of(source.first_rows, source.design)[0]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(
            {
                "label": ["a", None],
                "id": [1.5, np.nan],
                "size": pd.Categorical(["S", "L"], ["S", "M", "L"], ordered=True),
                "when": pd.to_datetime(["2024-01-31 12:00", None]).tz_localize("Europe/Zurich"),
                "on": [True, False],
            }
        ),
        pd.DataFrame(np.eye(2), index=pd.Index(["a", "b"], name="name")),
    ],
)
def test_a_pandas_frame_comes_back_as_it_was(frame):
    pd.testing.assert_frame_equal(stored_again(frame), frame, check_column_type=False)


def test_a_polars_frame_comes_back_as_it_was_also_inside_a_record():
    frame = pl.DataFrame({"a": [1, 2], "b": ["x", None], "c": [datetime.date(2024, 2, 29), None]})
    assert_frame_equal(stored_again(frame), frame)
    assert_frame_equal(stored_again({"rows": frame, "asked": 1}).rows, frame)
