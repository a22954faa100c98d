import json
import shutil
from collections import Counter

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from processes import python, result

import vizbench
from vizbench.execution.workers import run_jobs
from vizbench.pipeline import verify
from vizbench.store.dataset import Dataset
from vizbench.tasks import counting

SMALL = "node-count:nodes=20-24,edges=40-50,degree=6-8,pixels=64"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return vizbench.generate(SMALL, size=200, out=tmp_path_factory.mktemp("data") / "small")


@pytest.fixture
def copy(small, tmp_path):
    return shutil.copytree(small.path, tmp_path / "copy")


def test_load_dataset_needs_no_vizbench_and_streams(small, tmp_path):
    script = """
import sys
sys.modules["vizbench"] = None
from datasets import load_dataset
for streaming in (False, True):
    data = load_dataset(sys.argv[1], "matrix", streaming=streaming, cache_dir=sys.argv[2])
    rows = list(data["test"])
    print(sorted(data), len(rows), list(rows[0]), rows[0]["image"].mode, rows[0]["image"].size)
"""
    line = (
        "['test', 'train', 'validation'] 20 "
        "['id', 'image', 'label', 'question', 'n_edges', 'max_degree'] L (64, 64)"
    )
    assert python(script, small.path, tmp_path).splitlines() == [line, line]


def test_configs_line_up_and_the_label_is_the_answer(small, tmp_path):
    configs = {
        name: datasets.load_dataset(str(small.path), name, split="train", cache_dir=tmp_path)
        for name in small.digests
    }
    assert len({tuple(rows["id"]) for rows in configs.values()}) == 1
    assert list(configs["instances"]["n_nodes"]) == list(configs["matrix"]["label"])
    assert np.shape(configs["instances"][0]["edges"]) == (configs["matrix"][0]["n_edges"], 2)
    assert "adjacency matrix" in configs["matrix"][0]["question"]


def test_regenerating_in_place_never_loads_stale_rows(copy, tmp_path):
    def ids():
        return list(datasets.load_dataset(str(copy), "matrix", cache_dir=tmp_path)["test"]["id"])

    before = ids()
    fresh = vizbench.generate(SMALL, size=200, seed=1, out=copy, overwrite=True)
    assert ids() == fresh.rows("test")["id"].tolist() != before


def test_a_size_that_does_not_divide_is_rounded_up_and_said(cli, tmp_path):
    ran = cli("generate", SMALL, "--size", 51, "--out", tmp_path, "--json")
    assert ran.json["sizes"] == {"train": 80, "validation": 10, "test": 10}
    assert "rounded up to 100" in ran.err
    assert set(Counter(Dataset.open(tmp_path).rows("test")["label"]).values()) == {2}


@pytest.mark.slow
def test_digests_do_not_depend_on_workers_or_cpu(tmp_path):
    arguments = ["generate", "node-count", "--size", 3240]
    alone = vizbench.generate("node-count", size=3240, workers=1, out=tmp_path / "alone").digests
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    spread = result(*arguments, "--workers", 2, "--out", tmp_path / "spread", **generic)
    assert spread["digests"] == alone
    assert Dataset.open(tmp_path / "spread").manifest.audit == vizbench.audit(tmp_path / "alone")


def test_workers_keep_numbas_cache_and_verify_as_one_process_does(small, monkeypatch):
    compiled = counting._graph_of_split
    assert run_jobs([lambda: compiled.stats.cache_path], 1, print) == [compiled.stats.cache_path]
    monkeypatch.setattr(verify, "CHECKED_ROWS_WORTH_WORKERS", 0)
    assert vizbench.verify(small).digests == small.digests


def test_a_new_technique_extends_the_folder_and_touches_nothing_else(copy, small):
    stamps = {path: path.stat().st_mtime_ns for path in copy.glob("*/*.parquet")}
    extended = vizbench.generate(SMALL, ["matrix:order=random"], size=200, out=copy)
    assert extended.digests.items() > small.digests.items()
    assert "matrix-order-random" in (copy / "README.md").read_text()
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}


def test_other_content_is_replaced_only_on_request_and_foreign_folders_never(cli, copy, tmp_path):
    refused = cli("generate", SMALL, "--size", 200, "--seed", 5, "--out", copy, code=2)
    assert "seed 0 there, 5 asked for" in refused.err and refused.err.count("\n") == 1
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.tex").write_text("years of work")
    cli("generate", SMALL, "--size", 50, "--out", tmp_path / "mine", "--overwrite", code=2)
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["thesis.tex"]


def test_the_cards_command_rebuilds_the_dataset(cli, small, tmp_path):
    card = (small.path / "README.md").read_text()
    command = next(line for line in card.splitlines() if "vizbench generate" in line).split()
    assert cli(*command[1:-1], tmp_path, "--json").json["digests"] == small.digests
    assert (small.path / "card" / "samples.png").exists() and str(small.path) not in card


def test_verify_names_a_changed_label_and_generate_mends_it(cli, copy, small):
    assert cli("verify", copy, "--json").json["digests"] == small.digests
    shard = copy / "matrix" / "test-00000.parquet"
    table = pq.read_table(shard)
    pq.write_table(table.set_column(2, "label", pa.array([20] * len(table))), shard)
    assert "test-00000.parquet does not match" in cli("verify", copy, code=2).err
    vizbench.generate(SMALL, size=200, out=copy)
    cli("verify", copy)


def test_a_newer_format_is_refused_by_name(cli, copy):
    manifest = json.loads((copy / "vizbench.json").read_text())
    (copy / "vizbench.json").write_text(json.dumps(manifest | {"format_version": 99}))
    assert "dataset format 99" in cli("verify", copy, code=2).err


def test_only_training_imports_torch(small, comparison, tmp_path):
    script = """
import sys, vizbench
from vizbench.cli.main import app
assert not {"numpy", "pydantic"} & set(sys.modules)
task, data, comparison, out = sys.argv[1:]
vizbench.catalogue(), vizbench.show(task), vizbench.generate(task, size=50, out=out + "/data")
vizbench.verify(data), vizbench.audit(data), vizbench.export(data, out=out + "/export")
vizbench.evaluate(comparison + "/dataset",
                  predictions=comparison + "/runs/matrix/small-cnn/0/predictions.parquet")
vizbench.report(comparison)
print("torch" in sys.modules)
"""
    assert python(script, SMALL, small.path, comparison.path, tmp_path).strip() == "False"
