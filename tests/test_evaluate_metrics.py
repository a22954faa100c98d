import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import metrics

import vizbench

LABELS = [50, 20, 100, 30, 30, 80]
SAID = [55, 23, 89, 30, 40, 80]


def compute(name, predictions, references):
    import evaluate

    metric = evaluate.load(vizbench.metric_path(name), keep_in_memory=True)
    return metric.compute(predictions=predictions, references=references)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("percent10", 3 / 6),
        ("delta10", 5 / 6),
        ("accuracy", metrics.accuracy_score(LABELS, SAID)),
        ("mae", metrics.mean_absolute_error(LABELS, SAID)),
        ("mse", metrics.mean_squared_error(LABELS, SAID)),
        ("r2", metrics.r2_score(LABELS, SAID)),
        ("mcc", metrics.matthews_corrcoef(LABELS, SAID)),
    ],
)
def test_each_metric_loads_through_evaluate(hub, client, name, expected):
    assert client.call(compute, name, SAID, LABELS) == {name: pytest.approx(expected)}
    assert not hub.requests


def test_fractions_and_class_names_arrive_whole(client):
    assert client.call(compute, "mae", [0.9], [0]) == {"mae": pytest.approx(0.9)}
    assert client.call(compute, "accuracy", ["2", "no"], ["2", "yes"]) == {"accuracy": 0.5}
    with pytest.raises(vizbench.VizbenchError, match="Did you mean percent10"):
        vizbench.metric_path("percent")


def test_a_runs_own_predictions_give_its_metrics(tiny, cli):
    file = tiny.run.path / "predictions.parquet"
    scored = cli("evaluate", "official:node-count", "--predictions", file, "--json")
    assert scored.json["metrics"] == pytest.approx(tiny.run.metrics)


def test_predictions_are_matched_by_id_however_they_are_saved(tiny, tmp_path):
    test = pq.read_table(tiny.dataset / "instances" / "test-00000.parquet").to_pydict()
    errors = np.arange(len(test["id"])) / 4
    rows = list(zip(test["id"], test["label"] + errors, strict=True))[::-1]
    file = tmp_path / "said.csv"
    lines = [f"{name.upper()};{said:.2f}".replace(".", ",") for name, said in rows]
    file.write_text("\r\n".join(["My answers", "ID;Prediction", *lines, ";"]), "utf-8-sig")
    assert vizbench.evaluate(tiny.dataset, predictions=file)["mae"] == pytest.approx(errors.mean())


def test_faulty_predictions_are_named(tiny, cli, tmp_path):
    ids = pq.read_table(tiny.dataset / "instances" / "test-00000.parquet")["id"].to_pylist()
    file = tmp_path / "said.parquet"
    for columns, cause in [
        ({"id": ids[1:], "prediction": [20] * (len(ids) - 1)}, f"1 missing: {ids[0]}"),
        ({"id": ids, "prediction": [1e300] * len(ids)}, "is an answer to this task"),
        ({"id": ids, "answer": ids}, "needs the columns id, prediction"),
    ]:
        pq.write_table(pa.table(columns), file)
        assert cause in cli("evaluate", tiny.dataset, "--predictions", file, code=2).err
    file.write_text("id,prediction")
    assert "not a whole Parquet" in cli("evaluate", tiny.dataset, "--predictions", file, code=2).err
