import numpy as np
import pytest
import torch
from test_training import answers_through_timm

import vizbench
from vizbench.models.scrutiny import Scrutiny
from vizbench.store.run import WEIGHTS, Recipe
from vizbench.training import fitting
from vizbench.training.optimizers import Muon, orthogonalized, rate_share
from vizbench.training.pacing import has_ended, with_practice


def sample(rng, ease):
    return {"x": rng.uniform(4, 44), "y": rng.uniform(4, 28), "radius": 2 + 2 * ease}


def dot(spot, size):
    rows, columns = np.indices((32, 48))
    return np.hypot(columns - spot["x"], rows - spot["y"]) > spot["radius"]


@pytest.fixture(scope="module")
def dots(tmp_path_factory):
    task = vizbench.Task(
        question="On which side is the dot?",
        labels=["left", "right"],
        sample=sample,
        answer=lambda spot: "left" if spot["x"] < 24 else "right",
        pixels=(48, 32),
    )
    return vizbench.generate(task, dot, size=240, out=tmp_path_factory.mktemp("dots"), workers=1)


def train(data, out, **options):
    return vizbench.train(
        data, "dot", model="scrutiny", out=out, threads=1, **{"epochs": 4} | options
    )


@pytest.fixture(scope="module")
def run(dots, tmp_path_factory):
    return train(dots, tmp_path_factory.mktemp("run"))


def test_it_learns_after_practice_and_timm_gives_its_answers(dots, run, tmp_path):
    assert run.metrics["accuracy"] > 0.8
    assert run.manifest.practice_digest == dots.practice_digest("dot")
    assert answers_through_timm(run, dots, "dot", tmp_path) == run.test["prediction"].tolist()


def test_a_killed_run_resumes_to_the_same_weights(dots, run, tmp_path, monkeypatch):
    check = fitting.Fitting._check

    def dying(self, learner, record, seen):
        if record.epochs == 1:
            raise KeyboardInterrupt
        check(self, learner, record, seen)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(fitting.Fitting, "_check", dying)
        train(dots, tmp_path)
    assert list(tmp_path.glob(".checkpoint-*"))
    assert train(dots, tmp_path).manifest.digests[WEIGHTS] == run.manifest.digests[WEIGHTS]


def test_it_winds_down_once_learning_has_ended(dots, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "has_ended", lambda losses, share_done: True)
    assert train(dots, tmp_path, epochs=10).manifest.epochs_run == 2


def test_it_answers_with_a_cell(tmp_path):
    grids = vizbench.generate("outliers:pixels=64", "grid", size="64/64/64", out=tmp_path / "data")
    run = vizbench.train(grids, "grid", model="scrutiny", epochs=1, out=tmp_path / "run")
    assert answers_through_timm(run, grids, "grid", tmp_path) == run.test["prediction"].tolist()


def test_learning_has_ended_when_solved_or_stalled_late():
    assert has_ended([0.7, 0.01], 0.1)
    assert has_ended([0.7, 0.5, 0.51, 0.5, 0.52], 0.5)
    assert not has_ended([0.7, 0.7, 0.7, 0.7], 0.4)
    assert not has_ended([0.7, 0.5, 0.55, 0.48, 0.52], 0.8)


def test_practice_starts_with_the_easiest_and_then_gives_way():
    order, progress = np.arange(8000), np.linspace(0, 2, 8000)
    rows = with_practice(order, progress, 1000, np.random.default_rng(0))
    easy = rows >= 8000
    assert easy[:400].mean() > 0.9 and 0.1 < easy[4000:].mean() < 0.2
    assert rows[:400].max() < 8400 and rows[4000:][easy[4000:]].min() >= 8599 and rows.max() < 9000
    assert (rows[~easy] == order[~easy]).all()


def test_winding_down_leaves_the_schedule_smoothly_and_ends_near_zero():
    settings = {"name": "", "objective": "classes", "optimizer": "muon", "learning_rate": 1}
    recipe = Recipe(**settings, schedule="settling", batch_size=1, micro_batch=1, epochs=1)
    shares = [rate_share(recipe, step, 1000, (500, 600)) for step in range(600)]
    assert shares[:501] == pytest.approx([rate_share(recipe, step, 1000) for step in range(501)])
    assert max(shares) == 1 and np.diff(shares[500:]).max() < 0 < shares[-1] < 0.01


def test_orthogonalizing_keeps_the_singular_vectors():
    matrix = torch.randn(16, 60, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    in_those_axes = left.T @ orthogonalized(matrix) @ right.T
    assert torch.allclose(in_those_axes, torch.diag(in_those_axes.diag()), atol=1e-3)
    assert in_those_axes.diag().min() > 0.6 and in_those_axes.diag().max() < 1.25


def test_a_step_in_bfloat16_moves_every_weight():
    torch.manual_seed(0)
    network = Scrutiny(num_classes=2, widths=(8, 8), depths=(0, 1), hidden=8)
    before = [weights.clone() for weights in network.parameters()]
    optimizer = Muon(network, 0.0, torch.bfloat16)
    with torch.autocast("cpu", torch.bfloat16):
        logits = network(-torch.rand(4, 3, 32, 32).round())
    torch.nn.functional.cross_entropy(logits.float(), torch.tensor([0, 1, 1, 1])).backward()
    optimizer.step()
    assert logits.dtype == torch.bfloat16
    for old, new in zip(before, network.parameters(), strict=True):
        assert new.isfinite().all() and not torch.equal(old, new)
