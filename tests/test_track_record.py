import json
from types import SimpleNamespace

import pytest

from vizbench.analysis.track_record import FILE, band_of, relative_gap, track_record
from vizbench.generation.planning import plan_dataset
from vizbench.observers.choosing import Asked, choose_observer


def said(task, model="glance", gap=0.3):
    design = plan_dataset(task, None, size="1/1/1")[0].design
    observer = choose_observer(model, design, Asked())
    run = SimpleNamespace(model=observer.choice, model_version=observer.version, dataset=design)
    return track_record(run, gap)


def test_the_record_is_of_this_glance_and_quotes_gaps_of_the_same_size():
    pairs = json.loads(FILE.read_text())["glance"]["gaps"][2]
    (sentence,) = said("ratio")
    assert "25 to 50%" in sentence
    assert f"same winner in {pairs['same']} of {sum(pairs.values())} pairs" in sentence


def test_a_task_unlike_the_studies_is_called_so():
    assert "unlike those studies: in none did glance read a cell from a grid" in said("outliers")[1]
    assert "was run with this task" in said("trend")[1]


def test_other_settings_have_no_record():
    assert said("ratio", "glance:noise=0") == []


@pytest.mark.parametrize(("errors", "band"), [((0, 0), 0), ((4, 3), 2), ((3, 4), 2), ((0, 1), 3)])
def test_a_gap_is_a_share_of_the_larger_error(errors, band):
    assert band_of(relative_gap(*errors)) == band
