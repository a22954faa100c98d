"""Outlier displays as sets."""

import base64
from collections import Counter

import numpy as np
import pytest

import vizbench
from vizbench import VizbenchError, sets
from vizbench.sets.displays import read_displays
from vizbench.sets.pictures import display_picture
from vizbench.store import png
from vizbench.store.dataset import Dataset
from vizbench.techniques.grid import SHAPES
from vizbench.techniques.palettes import PALETTES


def name_of(color, shape):
    return f"{SHAPES[shape]} #{PALETTES['dark2'].split()[color]}"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outliers")
    dataset = vizbench.generate(
        "outliers:pixels=128", ["grid"], size=640, workers=1, out=folder / "data"
    )
    run = vizbench.train(dataset, "grid", epochs=1, out=folder / "run")
    return Dataset.open(dataset), run, sets.fit(run=run, steps=10)


def test_a_run_becomes_its_held_out_displays_and_their_difficulty(trained):
    dataset, run, model = trained
    assert len(model.data.sets) == 128
    measured = {seen.names[0]: seen.values for seen in model.data.observations}
    rows = dataset.rows("test")
    for index, grid in enumerate(dataset.instances("test")):
        name = f"grid {rows['id'][index]}"
        lineup = model.data.sets[name]
        cells = Counter(map(name_of, grid.colors, grid.shapes))
        assert {seat.member: seat.weight for seat in lineup} == cells
        shared = {seat.role for seat in lineup} - {"outlier", "unlike"}
        assert (
            shared
            <= {
                "color": {"same shape"},
                "shape": {"same color"},
                "redundant": set(),
                "conjunction": {"same color", "same shape"},
            }[rows["type"][index]]
        )
        assert bool(shared) == (rows["type"][index] != "redundant")
        wrong = run.test["prediction"][index] != run.test["label"][index]
        assert measured[name] == pytest.approx((float(wrong), run.test["loss"][index]))


def test_stimuli_are_measured_from_the_pictures(trained):
    features = trained[2].data.members.features
    assert len(features) == 35
    # CIELAB (D50) of #d95f02.
    assert np.allclose(features["square #d95f02"][:3], (55.6, 46, 65), atol=1.5)
    assert features["square #d95f02"][3] > features["circle #d95f02"][3]
    assert features["triangle #d95f02"][4] < features["diamond #d95f02"][4]


def test_a_display_is_drawn_again_as_the_run_saw_it(trained):
    dataset, _, model = trained
    name = f"grid {dataset.rows('test')['id'][3]}"
    address = display_picture(model.data, model.data.sets[name], name)
    drawn = png.decode(base64.b64decode(address.partition(",")[2]))
    assert np.array_equal(drawn, png.decode(dataset.pngs("grid", "test")[3]))


def test_suggested_displays_fill_the_grid_and_have_one_unique_outlier(trained):
    for row in sets.suggest(trained[2], want={"loss": "min"}, size=5, count=2):
        assert len({seat["member"] for seat in row["members"]}) == 5
        assert [seat["weight"] for seat in row["members"] if seat["role"] == "outlier"] == [1]
        *distractors, outlier = (seat["weight"] for seat in row["members"])
        assert (sum(distractors), outlier) == (63, 1) and min(distractors) >= 2


def test_two_palettes_share_a_map_but_never_a_suggested_display(trained, tmp_path):
    dataset = vizbench.generate(
        "outliers:pixels=128", ["grid:palette=set1"], size=640, workers=1, out=tmp_path / "data"
    )
    run = vizbench.train(dataset, "grid-palette-set1", epochs=1, out=tmp_path / "run")
    both = sets.fit(start=trained[2], run=run)
    assert (len(both.data.members.features), len(both.data.sets)) == (70, 256)
    for row in sets.suggest(both, at=(0, 0), size=6):
        assert len({seat["member"][-6:] in PALETTES["set1"] for seat in row["members"]}) == 1


def test_a_display_needs_a_unique_outlier(trained):
    seat = {"set": "mine", "member": name_of(0, 0)}
    with pytest.raises(VizbenchError, match="one stimulus with the role outlier"):
        sets.predict(trained[2], sets=[seat])
    with pytest.raises(VizbenchError, match="must be unique"):
        sets.predict(trained[2], sets=[seat, seat | {"role": "outlier"}])


def test_an_observer_without_losses_gives_errors_and_may_leave_displays_unanswered(
    trained, tmp_path
):
    dataset, _, earlier = trained
    rows = dataset.rows("test")
    answers = ["", (rows["label"][1] + 1) % 64, *rows["label"][2:]]
    lines = [f"grid,{id},{answer}\n" for id, answer in zip(rows["id"], answers, strict=True)]
    (tmp_path / "answers.csv").write_text("technique,id,prediction\n" + "".join(lines))
    run = vizbench.train(dataset, "grid", model=str(tmp_path / "answers.csv"), out=tmp_path / "run")
    data = read_displays([run])
    assert (data.outcomes, len(data.sets)) == (["error"], len(answers))
    wrong = {seen.names[0] for seen in data.observations if seen.values == (1,)}
    assert wrong == {f"grid {id}" for id in rows["id"][:2]}
    with pytest.raises(VizbenchError, match="has the outcome loss"):
        sets.fit(start=earlier, run=run)
