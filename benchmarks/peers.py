"""What a user would write without vizbench, as whole scripts on all cores.

    python benchmarks/peers.py FUNCTION ARGUMENT...

Each imports only what it needs. All do less than the verb that they stand beside: they are given
the instances, and write no digest, audit, card, interval or report.
"""

import io
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

METRIC_SPLITS = ("validation", "test")


def laid_out(n_nodes, edges):
    import igraph
    import numpy as np

    graph = igraph.Graph(n_nodes, edges)
    places = np.array(graph.layout_fruchterman_reingold().coords)
    places = 8 + 240 * (places - places.min(0)) / np.ptp(places, axis=0)
    return graph, places.tolist(), np.argsort(graph.community_multilevel().membership)


def drawn(n_nodes, edges):
    """A node-link diagram and a matrix as PNG, by igraph and Pillow."""
    import numpy as np
    from PIL import Image, ImageDraw

    graph, places, order = laid_out(n_nodes, edges)
    diagram = Image.new("L", (256, 256), 255)
    pen = ImageDraw.Draw(diagram)
    for a, b in edges:
        pen.line(places[a] + places[b], 0)
    for place in places:
        pen.circle(place, 2, 76)
    cells = 255 - 255 * np.array(graph.get_adjacency().data, np.uint8)[np.ix_(order, order)]
    matrix = Image.fromarray(cells).resize((256, 256), Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(matrix)
    for at in np.linspace(0, 255, len(order) + 1).tolist():
        pen.line((at, 0, at, 255), 208)
        pen.line((0, at, 255, at), 208)
    files = io.BytesIO(), io.BytesIO()
    for image, file in zip((diagram, matrix), files, strict=True):
        image.save(file, "PNG", compress_level=1)
    return [file.getvalue() for file in files]


def _rows(shard):
    import pyarrow.parquet as pq

    return pq.ParquetFile(shard).read().to_pylist()


def _each_shard(function, dataset, pattern):
    with ProcessPoolExecutor() as pool:
        list(pool.map(function, sorted(Path(dataset).glob(pattern))))


def _draw_shard(shard):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pictures = zip(*(drawn(row["n_nodes"], row["edges"]) for row in _rows(shard)), strict=True)
    with tempfile.TemporaryFile() as file:
        pq.write_table(pa.table(list(pictures), ["node-link", "matrix"]), file, compression="none")


def generate(dataset):
    _each_shard(_draw_shard, dataset, "instances/*.parquet")


def _export_shard(shard):
    with tempfile.TemporaryFile("w") as file:
        for row in _rows(shard):
            _, places, order = laid_out(row["n_nodes"], row["edges"])
            print(json.dumps(row | {"positions": places, "order": order.tolist()}), file=file)


def export(dataset):
    _each_shard(_export_shard, dataset, "instances/*.parquet")


def _hash_shard(shard):
    import hashlib

    from PIL import Image

    for row in _rows(shard):
        image = row.pop("image", None)
        pixels = Image.open(io.BytesIO(image["bytes"])).tobytes() if image else b""
        hashlib.sha256(repr(row).encode() + pixels).digest()


def verify(dataset):
    _each_shard(_hash_shard, dataset, "*/*.parquet")


def loader(dataset, config, split, shuffle=False, **options):
    """`datasets`, timm's transform and a `DataLoader`."""
    import datasets
    import timm
    import torch

    prepare = timm.data.create_transform((1, 256, 256), mean=[1], std=[1], crop_pct=1.0)
    cache = Path(dataset).parent / "cache"
    rows = datasets.load_dataset(str(dataset), config, split=split, cache_dir=cache)
    rows = rows.select_columns(["image", "label"]).with_transform(
        lambda batch: batch | {"image": [prepare(image) for image in batch["image"]]}
    )
    return torch.utils.data.DataLoader(rows, 32, shuffle=shuffle, **options)


def _error(model, batches):
    import torch

    model.eval()
    with torch.no_grad():
        return sum((model(b["image"]).argmax(1) - b["label"]).abs().sum() for b in batches)


def train(dataset, *configs):
    import timm
    import torch

    import vizbench.models  # noqa: F401  (the same architecture)

    for config in configs:
        model = timm.create_model("vizbench_small_cnn", in_chans=1, num_classes=20)
        optimizer = torch.optim.AdamW(model.parameters())
        for batch in loader(dataset, config, "train", shuffle=True):
            torch.nn.functional.cross_entropy(model(batch["image"]), batch["label"]).backward()
            optimizer.step()
            optimizer.zero_grad()
        for split in METRIC_SPLITS:
            _error(model, loader(dataset, config, split))


def evaluate(dataset, run):
    import shutil

    import timm

    import vizbench.models  # noqa: F401

    shutil.rmtree(Path(dataset).parent / "cache", ignore_errors=True)
    model = timm.create_model(f"local-dir:{run}", pretrained=True)
    _error(model, loader(dataset, "node-link", "test"))


def score(dataset, predictions):
    import pandas as pd
    from sklearn import metrics

    shards = sorted(Path(dataset).glob("instances/test-*.parquet"))
    rows = pd.read_parquet(shards, columns=["id", "label"]).merge(pd.read_csv(predictions))
    for name in ("accuracy_score", "mean_absolute_error", "r2_score", "matthews_corrcoef"):
        getattr(metrics, name)(rows["label"], rows["prediction"])


def upload(folder):
    from huggingface_hub import HfApi

    api, where = HfApi(), {"repo_id": "lab/data", "repo_type": "dataset"}
    api.create_repo(**where)
    api.upload_folder(folder_path=folder, **where)
    api.create_tag(tag="v1", **where)


def clusters(edge_list):
    import networkx as nx
    from fa2 import ForceAtlas2
    from sklearn.cluster import HDBSCAN

    graph = nx.read_edgelist(edge_list)
    list(nx.community.k_clique_communities(graph, 7))
    layout = ForceAtlas2(linLogMode=True, verbose=False)
    positions = layout.forceatlas2_networkx_layout(graph, iterations=100)
    HDBSCAN(min_cluster_size=7, copy=True).fit_predict(list(positions.values()))


def overlap(reference, predicted):
    """The seconds of each class that are in one file, the other, and both."""
    import bioframe
    import pandas as pd

    def merged(events):
        ticks = (events[["start", "end"]] * 1000).round().astype(int)
        return bioframe.merge(ticks.assign(chrom=events["recording"] + "/" + events["label"]))

    true, said = merged(pd.read_csv(reference)), merged(pd.read_csv(predicted).query("score>=0.5"))
    both = bioframe.overlap(true, said, how="inner", return_overlap=True)
    print(both.groupby(both["chrom"].str.partition("/")[2]).size())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
