import json
import shutil

import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
import timm
import torch

import vizbench
import vizbench.models
from vizbench.models.small_cnn import Patches
from vizbench.store.dataset import Dataset
from vizbench.training.cpu_kernels import CutPatches, PatchProduct, use_quick_kernels
from vizbench.training.feed import Feed
from vizbench.training.networks import Network

TINY = "node-count:nodes=20-24,edges=40-50,degree=6-8,pixels=64"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return vizbench.generate(TINY, "matrix", size=100, out=tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def grids(tmp_path_factory):
    return vizbench.generate(
        "outliers:pixels=64", "grid", size=640, out=tmp_path_factory.mktemp("g")
    )


def answers_through_timm(run, dataset, config, cache):
    """As the model card says, with nothing of vizbench's but the architecture."""
    model = timm.create_model(f"local-dir:{run.path}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    rows = datasets.load_dataset(str(dataset.path), config, split="test", cache_dir=cache)
    with torch.no_grad():
        chances = model(torch.stack([transform(i) for i in rows["image"]])).flatten(1).softmax(1)
    how = json.loads((run.path / "config.json").read_text())["vizbench"]
    likeliest = (chances > 0.9999 * chances.amax(1, keepdim=True)).int().argmax(1)  # of equal cells
    picked = likeliest if how["decode"] == "argmax" else (chances.cumsum(1) < 0.5).sum(1)
    return np.array(how["answers"])[picked].tolist()


@pytest.mark.parametrize(
    ("model", "recipe"),
    [("small-cnn", "quick"), (None, "paper"), ("resnet10t", "quick"), ("test_vit", "quick")],
)
def test_timm_loads_a_run_and_gives_its_predictions(tiny, tmp_path, model, recipe):
    run = vizbench.train(tiny, "matrix", model=model, recipe=recipe, epochs=2, out=tmp_path / "run")
    assert answers_through_timm(run, tiny, "matrix", tmp_path) == run.test["prediction"].tolist()
    assert vizbench.evaluate(run) == run.metrics


@pytest.mark.parametrize(
    ("model", "recipe"), [(None, "quick"), ("small-cnn", "quick"), ("test_resnet", "paper")]
)
def test_any_backbone_answers_with_a_cell(grids, tmp_path, model, recipe):
    run = vizbench.train(grids, "grid", model=model, recipe=recipe, epochs=1, out=tmp_path / "run")
    assert answers_through_timm(run, grids, "grid", tmp_path) == run.test["prediction"].tolist()
    assert run.manifest.needs_vizbench is (model is not None)


def test_the_epoch_is_chosen_on_validation(comparison):
    run = comparison.runs[0]
    labels = Dataset.open(comparison.path / "dataset").rows("validation")["label"]
    history = pq.read_table(run.path / "history.parquet").to_pandas()
    ends = history[history.examples % 800 == 0].groupby("epoch").prediction
    errors = ends.apply(lambda said: np.abs(said - labels).mean())
    assert errors.idxmin() == run.manifest.best_epochs["mae"]


def test_a_run_whose_dataset_is_gone_regenerates_it(cli, comparison, tmp_path):
    run = comparison.runs[0]
    ran = cli("evaluate", shutil.copytree(run.path, tmp_path / "run"), "--json")
    assert ran.json["metrics"] == run.metrics and "generated again" in ran.err


def test_the_feed_is_timms_transform_in_either_precision(comparison):
    dataset = Dataset.open(comparison.path / "dataset")
    feed = Feed(
        dataset.pngs("matrix", "test"), Network.load(comparison.runs[0].path), torch.device("cpu")
    )
    exact, short = (next(feed.batches([np.arange(9)], bfloat16)) for bfloat16 in (False, True))
    assert exact.max() == 0 and exact.min() == -1
    assert torch.equal(exact.bfloat16(), short)


def test_patches_as_a_product_are_the_convolution():
    layer, images = torch.nn.Conv2d(3, 5, 16, 16), torch.randn(2, 3, 32, 48)
    expected = layer(images)
    use_quick_kernels(layer, bfloat16=False)
    assert isinstance(layer, PatchProduct) and torch.allclose(layer(images), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("channels", "side", "width", "bfloat16"),
    [(1, 8, 48, False), (3, 4, 48, False), (1, 8, 45, False), (3, 8, 48, True)],
)
def test_cut_patches_give_the_outputs_and_gradients_of_the_model(channels, side, width, bfloat16):
    torch.manual_seed(0)
    layer, found = Patches(channels, 6, side), []
    images = -torch.rand(2, channels, 32, width).bfloat16().float()
    for quick in (False, True):
        layer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, quick and bfloat16):
            outputs = layer(images.bfloat16() if quick and bfloat16 else images).float()
        outputs.square().mean().backward()
        found.append([outputs, *(weights.grad for weights in layer.parameters())])
        use_quick_kernels(layer, bfloat16)
    assert isinstance(layer, CutPatches)
    for plain, quick in zip(*found, strict=True):
        assert (plain - quick).abs().max() <= plain.abs().max() * (0.02 if bfloat16 else 1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-t", "matirx"], "Did you mean matrix"),
        (["-t", "matrix", "--model", "resnet19"], "Did you mean resnet18"),
        (["-t", "matrix", "--model", "small-cnn:depth=3"], "cannot be built"),
        (["-t", "matrix", "--recipe", "fast"], "Unknown recipe"),
        (["-t", "matrix", "--threads", 0], "--threads must be at least 1"),
        (["-t", "matrix", "--device", "cuda:7"], "no device 'cuda:7'"),
    ],
)
def test_a_mistake_is_one_line(cli, tiny, tmp_path, arguments, message):
    last_line = cli("train", tiny.path, *arguments, "--out", tmp_path, code=2).err.splitlines()[-1]
    assert last_line.startswith("Error: ") and message in last_line


@pytest.fixture
def perfect(tiny):
    rows = tiny.rows("test")
    return [f"{key},{label}" for key, label in zip(rows["id"], rows["label"], strict=True)]


def test_anyones_predictions_are_scored_in_any_order(cli, tiny, perfect, tmp_path):
    wrong = f"{perfect[0][:-2]}{int(perfect[0][-2:]) + 5}"
    (file := tmp_path / "said.csv").write_text("\n".join(["id,prediction", *perfect[:0:-1], wrong]))
    scores = cli("evaluate", tiny.path, "-t", "matrix", "--predictions", file, "--json").json
    assert (scores["metrics"]["accuracy"], scores["metrics"]["mse"]) == (0.9, 2.5)


def test_missing_repeated_and_unknown_ids_are_named(cli, tiny, perfect, tmp_path):
    lines = ["id,prediction", *perfect[1:], perfect[1], "stranger,3"]
    (file := tmp_path / "said.csv").write_text("\n".join(lines))
    error = cli("evaluate", tiny.path, "--predictions", file, code=2).err
    for fault in (
        f"missing: {perfect[0][:16]}",
        f"repeated: {perfect[1][:16]}",
        "unknown: stranger",
    ):
        assert fault in error
