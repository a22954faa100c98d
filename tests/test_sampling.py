"""What is stored is what was sampled, whatever a task's own code does."""

import networkx as nx
import numpy as np
import pytest

import vizbench
from vizbench.generation.sampling import plan_source

BUFFER, PARAMETERS = np.zeros(4), {}


def fresh(rng):
    return {"values": rng.random(4)}


def reusing(rng):
    BUFFER[:] = rng.random(4)
    PARAMETERS["first"] = BUFFER[0]
    return {"values": BUFFER}, PARAMETERS


def largest(instance):
    return int(instance["values"].argmax())


def sorting(instance):
    answer = largest(instance)
    instance["values"].sort()
    return answer


def task_with(**fields):
    usual = {"question": "Which?", "labels": range(4), "sample": fresh, "answer": largest}
    return vizbench.Task(**usual | fields)


@pytest.mark.parametrize(
    "fields",
    [{"answer": sorting}, {"sample": reusing}, {"parameters": lambda i: {"top": sorting(i)}}],
)
def test_labels_fit_the_stored_instances_though_code_edits_them_in_place(fields):
    stored = plan_source(task_with(**fields), "standard", 40, 0, ()).first_rows.to_pydict()
    values = np.array(stored["values"])
    assert values.argmax(axis=1).tolist() == stored["label"]
    assert stored.get("first", values[:, 0].tolist()) == values[:, 0].tolist()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"labels": ["up\ndown", "flat"]}, "line break"),
        ({"labels": ["up\r", "flat"]}, "line break"),
        ({"pixels": 8}, "pixels=8"),
        ({"pixels": 5000}, "pixels=5000"),
        ({"size": 10**9}, "size=1000000000"),
    ],
)
def test_a_task_past_a_limit_is_refused_when_it_is_made(fields, message):
    with pytest.raises(vizbench.VizbenchError, match=message):
        task_with(**fields)


def graph_files(folder, count):
    for seed in range(count):
        nx.write_graphml(nx.gnm_random_graph(40, 70, seed), folder / f"g{seed}.graphml")
    return sorted(folder.glob("*.graphml"))


def test_the_test_split_of_twelve_graphs_holds_several_of_its_own(tmp_path):
    source = plan_source("shortest-path", "standard", 300, 0, graph_files(tmp_path, 12))
    train, validation, test = (
        {row.parameters["graph"] for row in source.sampler.rows(split, range(size))}
        for split, size in source.design.sizes.items()
    )
    assert len(test) == 4 and len(train) + len(validation) + 4 == len(train | validation | test)


def test_an_answer_that_edits_a_users_graph_changes_no_instance(tmp_path):
    def parity(graph):
        answer = int(graph.degrees[graph.highlight[0]] % 2)
        graph.edges[:] = 0
        return answer

    def sample(rng):
        return vizbench.Graph(2, [(0, 1)], [0])

    task = task_with(labels=range(2), sample=sample, answer=parity)
    source = plan_source(task, "standard", 20, 0, graph_files(tmp_path, 1))
    for row in source.sampler.rows("train", range(16)):
        assert row.instance.to_networkx().degree[row.instance.highlight[0]] % 2 == row.label


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_direction_and_weights_come_back_from_networkx(kind):
    given = kind()
    given.add_nodes_from(range(3))
    given.add_weighted_edges_from([(2, 0, 0.5), (0, 1, 2), (1, 0, 3)])
    graph = vizbench.Graph.from_networkx(given)
    assert np.array_equal(nx.to_numpy_array(graph.to_networkx()), nx.to_numpy_array(given))
    assert graph.undirected().weights.tolist() == [5 if graph.directed else 3, 0.5]
    assert graph.plain().edges.tolist() == [[0, 1], [0, 2]] and graph.plain().weights is None


@pytest.mark.parametrize("n_graphs", [0, 1])
def test_sizes_by_split_are_rounded_and_capped_and_give_the_same_again(tmp_path, n_graphs):
    graphs = graph_files(tmp_path, n_graphs)
    design = plan_source("shortest-path", "standard", "100/4/500", 0, graphs).design
    assert (design.sizes["train"], design.sizes["validation"]) == (102, 6)
    assert design.sizes["test"] < 78 if graphs else design.sizes["test"] == 501  # 780 pairs
    assert plan_source("shortest-path", "standard", design.size_option, 0, graphs).design == design
