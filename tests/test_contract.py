"""What holds for every registered task and technique."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import vizbench
from vizbench.core import registry
from vizbench.core.resolve import resolve_task
from vizbench.generation.drawing import paint, resolve_techniques
from vizbench.generation.sampling import instances_table, plan_source
from vizbench.generation.trials import try_out
from vizbench.store.suite import Suite
from vizbench.store.zoo import zoo_runs

HERE = Path(__file__).parent
GOLDEN = json.loads((HERE / "golden.json").read_text())
TABLE_TASKS = [name for name in registry.names("task") if resolve_task(name)[0].from_data]
"""They came after suite 1 was frozen."""


@pytest.mark.parametrize("name", [*registry.names("task"), "shortest-path:directed=true"])
def test_every_task_is_balanced_described_and_drawn_as_ever(name):
    source = plan_source(name, "standard", None, 0, ())
    task, design = source.sampler.task, source.design
    assert task.question.endswith(("?", ".")) and task.sensitive_to and len(task.techniques) > 1
    rows = source.sampler.rows("test", range(2 * task.answers.n_strata))
    assert set(Counter(task.answers.stratum(row.label) for row in rows).values()) == {2}
    assert len({row.id for row in rows}) == len(rows)
    found = {f"instances {task.version}": design.first_rows_digest}
    for technique in resolve_techniques(None, design):
        record = try_out(technique, source.first_rows, design, source.build).record
        found[f"{technique.config} {record.version}"] = record.first_images_digest
        assert record.legend
    assert found == GOLDEN[name], "raise the version of what changed, then update golden.json"


def test_every_technique_is_some_tasks_default():
    drawn = {key.split()[0] for digests in GOLDEN.values() for key in digests}
    assert set(registry.names("technique")) <= drawn


@pytest.mark.parametrize(
    "name", [name for name in registry.names("task") if name not in TABLE_TASKS]
)
def test_every_task_of_the_suite_is_as_it_was_frozen_and_has_its_card(name):
    official = Suite.open().task(name)
    card = (HERE.parent / "dataset_cards" / name / "README.md").read_text(encoding="utf-8")
    assert official.instances_digest in card and "\nPassed" in card
    assert (
        plan_source(name, "standard", None, 0, ()).design.first_rows_digest
        == official.first_rows_digest
    )


@pytest.mark.parametrize("name", zoo_runs())
def test_zoo_weights_give_the_answers_that_their_card_scores(name):
    model = vizbench.load_model(name)
    run, stored = model.run.manifest, model.run.test
    official = Suite.open().task(run.dataset.task.name)
    assert (run.instances_digest, run.recipe) == (official.instances_digest, official.recipe)
    source = plan_source(official.spec, "standard", official.size, official.seed, ())
    table = instances_table(source.sampler.rows("test", range(32)), source.design)
    (technique,) = resolve_techniques(run.drawing.spec, source.design)
    said = model.predict(paint(technique, table, source.design, source.build))
    assert np.sum(said != stored["prediction"][:32]) <= 1  # another CPU may round a near tie
    vizbench.verify(f"zoo:{name}")
    card = (model.run.path / "README.md").read_text(encoding="utf-8")
    assert f"value: {run.metrics[run.metric]}" in card


def test_the_zoo_has_both_default_techniques_of_the_six_main_tasks():
    assert len(zoo_runs()) == 12
