"""Stored set models of each format. The samples in stored/ are never written again."""

from pathlib import Path

import pytest

from vizbench import sets
from vizbench.sets.viewer.scene import Request, Scene

STORED = Path(__file__).parent / "stored"
LINEUP = [{"set": "new", "member": name} for name in ("m00000", "m00005")]


def test_a_model_of_format_1_shows_suggests_and_continues_with_a_warning():
    model = sets.load(STORED / "set-model-1")
    assert "earlier vizbench" in model.warnings()[0]
    scene = Scene(model)
    request = Request(set=(0, 0), want="max", layers={"set": "uncertainty"})
    assert scene.view(request)["prediction"] and scene.suggestion(request)["members"]
    assert sets.fit(start=model, steps=0).predictor.has_traits


def test_a_model_of_format_2_predicts_as_ever():
    model = sets.load(STORED / "set-model-2")
    (row,) = sets.predict(model, sets=LINEUP)
    assert (row["score"], row["score_sd"]) == pytest.approx((-0.119, 0.547), abs=0.005)
    assert model.held_out.sets == 12
