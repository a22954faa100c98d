import numpy as np
import pytest

import vizbench
from vizbench.techniques.matrix import matrix


@pytest.mark.parametrize(("edition", "passes"), [("standard", True), ("paper", False)])
def test_max_degree_passes_in_the_standard_edition_only(cli, tmp_path, edition, passes):
    vizbench.generate("max-degree:pixels=128", "matrix", edition=edition, size=980, out=tmp_path)
    found = cli("audit", tmp_path, "--json").json
    assert found["passed"] is passes
    assert (found["scores"]["parameters"] < found["scores"]["chance"] / 3) is not passes
    assert (
        "give the label away" in (tmp_path / "README.md").read_text().split("Failed")[-1][:120]
    ) is not passes


def test_ink_that_solves_a_task_is_said_and_fails_nothing(comparison):
    audit = comparison.manifest.audit
    assert audit.passed and audit.probe("ink", "matrix").skill > 0.95
    assert any("ink alone" in caution for caution in comparison.verdicts[0].cautions)


def test_isomorphic_graphs_across_splits_are_found(tmp_path):
    def renumbered_path(rng, label):
        nodes = rng.permutation(label)
        return vizbench.Graph(label, np.column_stack([nodes[:-1], nodes[1:]]))

    task = vizbench.Task(
        question="How many nodes?",
        labels=range(20, 25),
        sample=renumbered_path,
        answer=lambda graph: graph.n_nodes,
        pixels=64,
    )
    shuffled = lambda graph, size: matrix(graph, size, order="random")  # noqa: E731
    audit = vizbench.generate(task, {"shuffled": shuffled}, size=100, out=tmp_path).manifest.audit
    assert (audit.duplicate_instances, audit.duplicate_images) == (20, {"shuffled": 0})
    assert not audit.passed


def test_equal_pictures_across_splits_are_found(tmp_path):
    def bar(graph, size):
        return np.broadcast_to(np.arange(size) > graph.n_nodes / 2, (size, size))

    audit = vizbench.generate("max-degree:pixels=64", bar, size=280, out=tmp_path).manifest.audit
    assert audit.duplicate_images["bar"] > 40 and not audit.passed


def test_the_distance_between_highlights_is_probed_where_there_are_two(comparison, tmp_path):
    audit = vizbench.generate("shortest-path", "node-link", size=600, out=tmp_path).manifest.audit
    assert audit.probe("highlight distance", "node-link").score > 0.5
    assert comparison.manifest.audit.probe("highlight distance", "node-link") is None
