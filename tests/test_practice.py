import json

import numpy as np
import pytest
from PIL import Image

import vizbench
from vizbench.core.errors import VizbenchError
from vizbench.generation.planning import plan_dataset
from vizbench.generation.sampling import Sampler
from vizbench.store.shards import read_shard, write_shard

TASKS = ["shortest-path", "adjacent", "common-neighbors", "higher-degree", "two-hop-reach"]


def generate(task, out, techniques="matrix"):
    return vizbench.generate(task, techniques, size=60, out=out, workers=1)


@pytest.mark.parametrize("task", TASKS)
def test_practice_grows_from_small_graphs_towards_the_real_ones(task):
    source = plan_dataset(task, None, size=240)[0]
    rows = source.sampler.rows("practice", range(source.design.practice))
    nodes = [row.instance.n_nodes for row in rows]
    assert len(rows) == source.design.sizes["train"] // 2
    assert np.mean(nodes[:8]) < 16 and 26 < np.mean(nodes[-8:]) <= 30
    assert {row.label for row in rows} == set(source.design.task.labels.values)
    assert rows[0].parameters.keys() == source.design.parameters.keys()


def test_practice_changes_no_digest_and_a_folder_without_it_is_kept(tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(Sampler, "practice", 0)
        without = generate("adjacent", tmp_path / "without")
    assert generate("adjacent", tmp_path / "with").digests == without.digests
    again = generate("adjacent", tmp_path / "without", ["matrix", "node-link"])
    assert again.manifest.practice == 0 and again.practice_digest("node-link") is None


def test_changed_practice_is_refused(tmp_path):
    data = generate("adjacent", tmp_path)
    path = data.shards("matrix", "practice")[0][1]
    write_shard(path, read_shard(path)[1:])
    with pytest.raises(VizbenchError, match="practice-00000"):
        data.check("matrix")


def test_an_own_task_offers_practice_to_a_folder_of_pictures(tmp_path):
    def sample(rng, ease):
        return {"x": rng.uniform(0, 30), "y": rng.uniform(0, 30), "ease": ease}

    task = vizbench.Task(
        question="Left?",
        labels=[True, False],
        sample=sample,
        answer=lambda i: i["x"] < 15,
        pixels=32,
    )
    data = generate(task, tmp_path / "data", lambda i, size: np.eye(size) * i["x"] / 30)
    (pictures := tmp_path / "drawn").mkdir()
    for line in vizbench.export(data, out=tmp_path / "export").read_text().splitlines():
        item, image = json.loads(line), Image.new("L", (32, 32))
        image.putpixel((int(item["x"]), int(item["y"])), 255)
        image.save(pictures / f"{item['id']}.png")
    data = generate(task, tmp_path / "data", f"images:{pictures}")
    assert len(data.pngs("drawn", "practice")) == 24
    assert [i["ease"] for i in data.instances("practice")] == [1 - n / 24 for n in range(24)]
    assert {i["ease"] for i in data.instances("test")} == {0}
