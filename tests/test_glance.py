from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from vizbench import Labels, Trials
from vizbench.observers import features, glance
from vizbench.techniques.raster import Raster


def test_a_peak_is_found_where_it_is():
    maps = torch.full((1, 2, 5, 9), 0.01)
    maps[0, 0, 0, 6], maps[0, 1, 3, 0] = 2, 4
    peaks, places = features._peaks(maps)
    assert peaks.tolist() == [[2, 4]]
    assert (places / peaks)[0].T.numpy() == pytest.approx(np.array([(-1, 0.5), (0.5, -1)]))


def test_glance_tells_whether_two_marks_have_one_colour(weights, monkeypatch):
    monkeypatch.setattr(features, "SIDE", 48)
    rng, differ, pictures = np.random.default_rng(0), np.arange(200) % 2, []
    for step in differ:
        raster, colour = Raster(48, 48), rng.uniform(60, 200, 3)
        colours = [colour, colour + 30 * step * rng.choice([-1, 1], 3)]
        raster.rings(np.array([(12, 24), (36, 24)]), -1, 6, colours, 1)
        pictures.append(raster.pixels)
    known = differ.astype(str)
    trials = Trials(
        "", Labels.nominal("01"), pictures[:140], known[:140], pictures[140:], [], "", "cpu"
    )
    (said,) = glance.glance(trials, [rng], threads=1)
    assert np.mean(said == known[140:]) > 0.85


@pytest.mark.parametrize("shape", [(9, 400), (33, 35)])
def test_glance_takes_pictures_of_any_shape(shape, weights):
    pictures = list(np.random.default_rng(0).integers(256, size=(2, *shape, 3), dtype=np.uint8))
    with ThreadPoolExecutor(1) as pool, features.Eye.opened(glance.BACKBONE, weights, "cpu") as eye:
        (cues,) = eye.features([pictures], None, pool)
    assert all(np.isfinite(cue).all() and (cue[0] != cue[1]).any() for cue in cues)
