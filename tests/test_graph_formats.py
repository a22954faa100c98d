"""Direction, weights, matrices, archives and limits, and what yEd, igraph and Gephi write."""

import gzip
import json
import zipfile

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy import io

from vizbench.core.errors import VizbenchError
from vizbench.graphs import listing
from vizbench.graphs.files import each_graph, is_graph_file, read_graph


def by_igraph(graph, path):
    rows = graph.edges(data="weight")
    igraph.Graph.TupleList(rows, graph.is_directed(), weights=True).write(str(path))


def as_gephi_table(graph, path):
    kind = "Directed" if graph.is_directed() else "Undirected"
    rows = [f"{a},{b},{kind},{weight}" for a, b, weight in graph.edges(data="weight")]
    path.write_text("\n".join(["Source,Target,Type,Weight", *rows]))


WRITERS = {
    "nx.graphml": nx.write_graphml,
    "nx.gexf": nx.write_gexf,
    "nx.gml": nx.write_gml,
    "nx.net": nx.write_pajek,
    "nx.dot": nx.nx_agraph.write_dot,
    "nx.json": lambda g, path: path.write_text(json.dumps(nx.node_link_data(g, edges="links"))),
    "nx.mtx": lambda graph, path: io.mmwrite(path, nx.to_scipy_sparse_array(graph)),
    "dense.mtx": lambda graph, path: io.mmwrite(path, nx.to_numpy_array(graph)),
    "pandas.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "gephi.csv": as_gephi_table,
    **{f"igraph.{kind}": by_igraph for kind in ("graphml", "graphmlz", "gml", "net", "dot")},
}


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def named(file):
    return nx.relabel_nodes(file.graph.to_networkx(), dict(enumerate(file.labels)))


def pairs(file):
    return sorted("".join(sorted(edge)) for edge in named(file).edges)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_direction_and_weights_come_through(tmp_path, name, directed):
    graph = nx.gnm_random_graph(9, 24, seed=1, directed=directed)
    graph = nx.relabel_nodes(graph, lambda node: str(node + 1))
    for number, edge in enumerate(graph.edges):
        graph.edges[edge]["weight"] = 1e-05 if number == 0 else number / 4
    WRITERS[name](graph, tmp_path / name)
    read = named(read_graph(tmp_path / name, directed=True, weighted=True))
    assert read.is_directed() == directed
    assert nx.utils.edges_equal(read.edges(data="weight"), graph.edges(data="weight"))
    assert all(read.has_edge(*edge) for edge in graph.edges)
    assert len(read_graph(tmp_path / name).graph.edges) == graph.to_undirected().size()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.net", '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcs\n2 1\n*Edgeslist\n2 3'),
        ("a.gv", "digraph { a -> b [dir=back]; b -> c [dir=none] }"),
        ("a.csv", "Source,Target,Type\nb,a,Directed\nb,c,Undirected\n"),
    ],
)
def test_an_edge_among_arrows_goes_both_ways(saved, name, text):
    read = named(read_graph(saved(name, text), directed=True))
    assert sorted(map("".join, read.edges)) == ["ba", "bc", "cb"]


def test_a_plain_list_can_be_given_direction(saved):
    path = saved("a.txt", "2 1\n2 3\n")
    assert not read_graph(path, directed=True).graph.directed
    assert list(named(read_graph(f"{path}:type=directed", directed=True)).edges) == [
        ("2", "1"),
        ("2", "3"),
    ]


def test_dot_groups_labels_and_positions(saved):
    text = """strict graph { node [label="\\N"]; /* x -- y */ a:n -- {b c}
    subgraph cluster_1 { a [pos="1,2!"]; b [label="é" pos="3,4"]; c [pos="5,6"] } }"""
    file = read_graph(saved("a.dot", text))
    assert pairs(file) == ["ac", "aé"]
    assert file.graph.positions.tolist() == [[1, -2], [3, -4], [5, -6]]


@pytest.mark.parametrize(
    "text",
    [
        "# SNAP, from a to b\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "% KONECT\n1 2 1 1262304000\n2  3 1 1262304001\n",
        "1,2,0.5\n# a remark\n2,3,1e3\n",
        "1 2 {'weight': 4, 'kind': 'a'}\n2 3 {}\n",
        '"V1","V2"\n1,2\n2,3\n',
        '"","X1","X2"\n"1",1,2\n"2",2,3\n',
        ",0,1\n0,1,2\n1,2,3\n",
        ";1;2;3\n1;0;1;0\n2;1;0;1\n3;0;1;0\n",
        ",1,2,3,\n1,0,1,0,\n2,1,0,1,\n3,0,1,0,\n",
        "%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n",
    ],
)
def test_a_path_in_many_tables(saved, text):
    assert pairs(read_graph(saved("a.mtx" if "Market" in text else "a.txt", text))) == ["12", "23"]


@pytest.mark.parametrize("size", [3, 4, 5, 12])
@pytest.mark.parametrize("form", ["{rows}", "{names}\n{rows}"])
@pytest.mark.parametrize("delimiter", " ,")
def test_a_matrix_is_no_list_of_edges(saved, size, form, delimiter):
    graph = nx.random_labeled_tree(size, seed=size)
    rows = "\n".join(delimiter.join(map(str, row)) for row in nx.to_numpy_array(graph, dtype=int))
    names = delimiter.join(f"n{node}" for node in graph)
    read = read_graph(saved("m.txt", form.format(rows=rows, names=names))).graph
    assert np.array_equal(nx.to_numpy_array(read.to_networkx()), nx.to_numpy_array(graph))


def test_pandas_default_header_is_no_edge(saved, capsys):
    assert pairs(read_graph(saved("a.csv", "0,1\na,b\nb,c\n"))) == ["ab", "bc"]
    assert pairs(read_graph(saved("a.csv", "0,1\n1,2\n2,3\n"))) == ["01", "12", "23"]
    assert "It is read as an edge" in capsys.readouterr().err


def test_the_columns_can_be_named(saved):
    path = saved("a.csv", "year,person,friend,calls\n1999,a,b,3\n2001,b,a,4\n")
    file = read_graph(f"{path}:source=person,target=Friend,weight=calls", weighted=True)
    assert (pairs(file), file.graph.weights.tolist()) == (["ab"], [7])
    with pytest.raises(VizbenchError, match="Did you mean calls"):
        read_graph(f"{path}:source=person,target=friend,weight=call")
    assert read_graph(f"{saved('b.txt', '1 2 1999')}:weight=", weighted=True).graph.weights is None


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "person,friend\nann,bob\nbob,cy\n", "source=person"),
        ("a.csv", "name,x,y\nann,1,2\n", "needs a header"),
        ("a.csv", "0.5,0.25\n0.25,0.75\n", "needs a header"),
        ("a.txt", "1 2 3 4\n2 3\n", "needs a header"),
        ("a.txt", "Dear reader,\nthis is no graph at all.\n", "needs a header"),
        ("a.txt", "", "is empty"),
        ("a.txt", "0 1 5\n2 0 3\n1 2 0\n", "may be a matrix or a list"),
        ("a.txt", "u v\nv w\n", "may be a header or an edge"),
        ("a.csv", "0,1\n5,6\n6,7\n", "pandas' header"),
        ("a.dot", "graph {\na -- }", "not valid DOT .*line 2"),
        ("a.dot", "", "not valid DOT"),
        ("a.mtx", "1 2\n", "not valid Matrix Market"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n", "square"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n9 9 9000000000\n", "limit"),
        ("a.gml.gz", "graph [ ]", "cannot be unpacked"),
        ("a.zip", "graph [ ]", "cannot be unpacked"),
    ],
)
def test_doubtful_files_get_one_line(saved, capfd, name, text, message):
    with pytest.raises(VizbenchError, match=message) as error:
        read_graph(saved(name, text))
    assert name in str(error.value) and "\n" not in str(error.value)
    assert not capfd.readouterr().err


def test_yed_live_keeps_labels_and_centres(saved):
    text = """<graphml xmlns:y="y"><graph><key id="k" for="node" attr.name="Label"/>
    <node id="1"><data key="l"><y:Label><y:Label.Text>a</y:Label.Text></y:Label></data>
    <data key="g"><y:RectD X="0" Y="2" Width="2" Height="4"/></data></node>
    <node id="2"><data key="k">b</data><data key="g"><y:RectD X="5" Y="6"/></data></node>
    <edge source="1" target="2"/></graph></graphml>"""
    file = read_graph(saved("a.graphml", text))
    assert (file.labels, file.graph.positions.tolist()) == (["a", "b"], [[1, 4], [5, 6]])


@pytest.mark.filterwarnings("ignore:Infinite value")
def test_igraph_may_write_infinity(tmp_path):
    graph = igraph.Graph([(0, 1), (1, 2)])
    graph.vs["label"], graph.vs["depth"] = ["x Inf ", "b", "c"], [np.inf, -np.inf, np.nan]
    graph.write(str(tmp_path / "a.gml"))
    assert read_graph(tmp_path / "a.gml").labels == ["x Inf ", "b", "c"]


def test_a_dynamic_gexf_may_list_a_node_again(saved):
    text = """<gexf><graph mode="{}"><nodes><node id="a" label="old"/><node id="b"/>
    <node id="a" label="new"/></nodes><edges><edge source="a" target="b"/></edges></graph></gexf>"""
    assert read_graph(saved("a.gexf", text.format("dynamic"))).labels == ["old", "b"]
    with pytest.raises(VizbenchError, match="repeats the node ids"):
        read_graph(saved("a.gexf", text.format("static")))


def test_archives(tmp_path):
    (packed := tmp_path / "roads.txt.gz").write_bytes(gzip.compress(b"1 2\n2 3\n"))
    assert (read_graph(packed).name, pairs(read_graph(packed))) == ("roads", ["12", "23"])
    assert is_graph_file(packed) and not is_graph_file(tmp_path / "roads.tar.gz")
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w") as archive:
        for name in ("README.txt", "__MACOSX/._a.gv", "maps/a.gv"):
            archive.writestr(name, "graph { a -- b }")
    assert read_graph(path).name == "a"
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", "from,to\nx,y\n")
    assert [pairs(read_graph(source)) for source in each_graph(path)] == [["xy"], ["ab"]]
    with pytest.raises(VizbenchError, match=r"all\.zip:file=b\.csv"):
        read_graph(path)


def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FILE_BYTES", 2**20)
    content = b"1 2\n" * 2**20
    # The damaged end is never reached.
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(content, 1)[:-8])
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", content)
    for name in ("a.txt.gz", "a.zip"):
        with pytest.raises(VizbenchError, match="limit of 1 MB"):
            read_graph(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "1 2\n" * 12 + '"unclosed'),
        ("a.txt", "".join(f"a{n} b{n} 1\n" for n in range(6)) + '"unclosed'),
        ("a.gml", "graph [" + "edge [ source 1 target 2 ]" * 11),
        ("a.gexf", "<gexf>" + '<node id="1"/>' * 11),
        ("a.json", '{"links": [' + '{"source": 1},' * 11),
        ("a.net", "*Vertices 2\n*Edges\n" + "1 2\n" * 20 + "?"),
        ("a.dot", "graph { {a b c d} -- {e f g} "),
    ],
)
def test_limits_hold_before_the_file_is_parsed(saved, monkeypatch, name, text):
    monkeypatch.setattr(listing, "MAX_NODES", 10)
    monkeypatch.setattr(listing, "MAX_EDGES", 10)
    with pytest.raises(VizbenchError, match="passes the limit"):
        read_graph(saved(name, text))
