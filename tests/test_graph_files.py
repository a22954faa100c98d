import json

import igraph
import networkx as nx
import numpy as np
import pytest

from vizbench.core.errors import VizbenchError
from vizbench.graphs import listing
from vizbench.graphs.files import read_graph

SAMPLES = {
    "recipe.json": (258, 1089, False),
    "USAir97.net": (332, 2126, True),
    "Les_Miserables.gexf": (77, 254, True),
    "US_Airports.gexf": (235, 1297, True),
    "football.graphml": (115, 613, False),
    "gephi_edges.csv": (176, 224, False),
    "jazz.net": (198, 2742, False),
    "karate.gml": (34, 78, False),
    "utf8_with_bom.net": (10, 6, True),
}
WRITERS = {
    "nx.graphml": nx.write_graphml,
    "nx.gml": nx.write_gml,
    "nx.net": nx.write_pajek,
    "nx.edgelist": nx.write_edgelist,
    "1.1.gexf": lambda graph, path: nx.write_gexf(graph, path, version="1.1draft"),
    "1.2.gexf": nx.write_gexf,
    "links.json": lambda g, path: path.write_text(json.dumps(nx.node_link_data(g, edges="links"))),
    "edges.json": lambda g, path: path.write_text(json.dumps(nx.node_link_data(g, edges="edges"))),
    "cytoscape.cyjs": lambda graph, path: path.write_text(json.dumps(nx.cytoscape_data(graph))),
    **{
        f"igraph.{extension}": lambda graph, path: igraph.Graph.TupleList(graph.edges()).write(
            str(path)
        )
        for extension in ("graphml", "gml", "net", "ncol")
    },
}


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        return path

    return save


def named_edges(file):
    return {frozenset((file.labels[a], file.labels[b])) for a, b in file.graph.edges}


@pytest.mark.parametrize("name", SAMPLES)
def test_public_samples(shared_data, name):
    graph = read_graph(shared_data / "graphs" / name).graph
    assert (graph.n_nodes, len(graph.edges), graph.positions is not None) == SAMPLES[name]


def test_recipe_with_its_side_tables(shared_data):
    recipe = shared_data / "graphs" / "recipe.json"
    file = read_graph(f"{recipe}:positions=recipe_positions.tsv,order=recipe_order.csv")
    assert file.name == "recipe"
    assert file.graph.positions[file.ids.index("almond")].tolist() == [335.59, 901.63]
    assert [file.ids[node] for node in file.graph.order[:2]] == ["basil", "beef"]
    distances = nx.floyd_warshall_numpy(file.graph.to_networkx())
    assert (distances == 2).sum() == 2 * 5593


@pytest.mark.filterwarnings("ignore:Weights attribute")
@pytest.mark.parametrize("name", WRITERS)
def test_files_that_other_tools_write(tmp_path, name):
    graph = nx.florentine_families_graph()
    WRITERS[name](graph, tmp_path / name)
    file = read_graph(tmp_path / name)
    assert named_edges(file) == set(map(frozenset, graph.edges))
    assert file.graph.positions is None
    assert file.graph.order.tolist() == list(range(15))
    assert file.reductions == []


@pytest.mark.parametrize("name", ["nx.graphml", "nx.gml", "nx.net", "1.2.gexf", "links.json"])
def test_reduction_is_reported(tmp_path, capsys, name):
    WRITERS[name](nx.MultiDiGraph(["ab", "ba", "ab", "cc", "bc"]), tmp_path / name)
    assert named_edges(read_graph(tmp_path / name)) == {frozenset("ab"), frozenset("bc")}
    assert "direction dropped, 1 loop removed, 2 repeated edges merged" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "gephi.gexf",
            '<gexf xmlns="http:///www.gexf.net/1.1draft" xmlns:viz="v"><graph><nodes>'
            '<node id="a" label="é"><viz:position x="1" y="-2"/></node>'
            '<node id="b"><viz:position x="3" y="-4"/></node></nodes>'
            '<edges><edge source="a" target="b"/></edges></graph></gexf>',
        ),
        (
            "gephi.graphml",
            '<graphml><key id="x" attr.name="x" for="node"><default>1</default></key>'
            '<key id="k" attr.name="y" for="node"/><key id="l" attr.name="label" for="node"/>'
            '<graph><node id="a"><data key="k">-2</data><data key="l">é</data></node>'
            '<node id="b"><data key="x">3</data><data key="k">-4</data></node>'
            '<edge source="a" target="b"/></graph></graphml>',
        ),
        (
            "yed.graphml",
            '<graphml xmlns:y="y"><graph><node id="a"><data key="d"><y:ShapeNode>'
            '<y:Geometry x="0" y="0" width="2" height="4"/><y:NodeLabel>é</y:NodeLabel>'
            '</y:ShapeNode></data></node><node id="b"><data key="d"><y:ShapeNode>'
            '<y:Geometry x="2" y="3" width="2" height="2"/></y:ShapeNode></data></node>'
            '<edge source="a" target="b"/></graph></graphml>',
        ),
        (
            "gephi.gml",
            'graph [ Creator "Gephi" node [ id a label "é" graphics [ x 1.0 y -2.0 ] ]\n'
            "node [ id b graphics [ x 3.0 y -4.0 ] ] edge [ source a target b ] ]",
        ),
        (
            "graphology.json",
            '{"nodes": [{"key": "a", "attributes": {"label": "é", "x": 1, "y": 2}}, '
            '{"key": "b", "attributes": {"x": 3, "y": 4}}], '
            '"edges": [{"source": "a", "target": "b"}]}',
        ),
        (
            "simulated.json",
            '{"nodes": [{"id": "a", "name": "é", "x": 1, "y": 2}, {"id": "b", "x": 3, "y": 4}], '
            '"links": [{"source": {"id": "a"}, "target": {"id": "b"}}]}',
        ),
    ],
)
def test_ids_labels_and_positions_with_y_downwards(saved, name, text):
    file = read_graph(saved(name, text))
    assert (file.ids, file.labels) == (["a", "b"], ["é", "b"])
    assert file.graph.edges.tolist() == [[0, 1]]
    assert file.graph.positions.tolist() == [[1, 2], [3, 4]]


def test_json_numbers_are_ids_before_they_are_places_in_the_list(saved):
    links = '"links": [{"source": 0, "target": 1}]'
    by_id = saved("a.json", f'{{"nodes": [{{"id": 2}}, {{"id": 1}}, {{"id": 0}}], {links}}}')
    by_place = saved("b.json", f'{{"nodes": [{{"name": "2"}}, {{"name": "1"}}], {links}}}')
    assert named_edges(read_graph(by_id)) == {frozenset("01")}
    assert named_edges(read_graph(by_place)) == {frozenset("21")}


@pytest.mark.parametrize(
    "text",
    ["SOURCE;target\n1;2\n2;3", "w,To,From\n9,1,2\n9,2,3", "node_1\tnode_2\n1\t2.0\n2\t3.0"],
)
def test_edge_table_headers(saved, text):
    assert named_edges(read_graph(saved("e.csv", text))) == {frozenset("12"), frozenset("23")}


def test_ids_stay_as_written(saved):
    file = read_graph(saved("e.csv", "Source,Target\n007,7\nNA,#tag\n#tag,1e3\n"))
    assert file.ids == ["007", "7", "NA", "#tag", "1e3"]


def test_side_tables_match_on_id_or_name(saved):
    graph = saved("g.net", '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Edges\n1 2\n')
    saved("xy.csv", "Id,X,Y\n3,5,6\n1,1,2\n2,3,4\n9,0,0\n")
    saved("ranked.csv", "name,rank\na,10\nb,30\nc,4\n")
    saved("listed.csv", "name\nb\nc\na\n")
    read = read_graph(f"{graph}:positions=xy.csv,order=ranked.csv").graph
    assert np.array_equal(read.positions, [[1, 2], [3, 4], [5, 6]])
    assert read.order.tolist() == [2, 0, 1]
    assert read_graph(f"{graph}:order=listed.csv").graph.order.tolist() == [1, 2, 0]
    saved("short.csv", "name\nb\nc\n")
    for options, message in [
        ("order=short.csv", "no row for 'a'"),
        ("position=xy.csv", "Did you mean positions"),
        ("order=absent.csv", "no file"),
    ]:
        with pytest.raises(VizbenchError, match=message):
            read_graph(f"{graph}:{options}")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gephi", "", "export it as"),
        ("a.gexf", "<gexf><graph>", "not valid XML"),
        ("a.graphml", "<html/>", "no GEXF or GraphML graph"),
        ("a.graphml", "<graphml><graph/><graph/></graphml>", "2 graphs"),
        ("a.gexf", "<gexf><graph/></gexf>", "no nodes"),
        ("a.gml", "graph [ node 3 ]", "not valid GML"),
        ("a.net", "hello", "not valid Pajek"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "not valid Pajek"),
        ("a.net", "*Vertices 2000000000\n", "limit"),
        ("a.json", "[1, 2]", "not node-link JSON"),
        ("a.json", '{"nodes": [1, 1], "links": []}', "repeats the node ids '1'"),
        ("a.json", '{"nodes": ["a"], "links": [["a", "b"]]}', "edge to 'b'"),
        ("a.json", '{"nodes": ["a"], "links": [{"source": "a"}]}', "without a source or a target"),
        ("a.csv", "Source,Target\na,b\nc,\n", "line 3"),
        ("a.csv", "name,age\nann,31\n", "needs a header"),
    ],
)
def test_what_is_no_graph_gets_one_line(saved, name, text, message):
    with pytest.raises(VizbenchError, match=message) as error:
        read_graph(saved(name, text))
    assert name in str(error.value) and "\n" not in str(error.value)


def test_an_oversized_file_is_refused_unread(saved, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FILE_BYTES", 10)
    with pytest.raises(VizbenchError, match="limit"):
        read_graph(saved("a.gexf", "not even XML at all"))


@pytest.mark.parametrize(
    ("other", "mentioned"), [("ZOË.", True), ("Zoe\u0308", True), ("Zo", False)]
)
def test_names_that_look_alike_stay_two_nodes_and_are_mentioned(tmp_path, capsys, other, mentioned):
    (file := tmp_path / "edges.csv").write_text(f"source,target\nZoë,1.1\n11,{other}", "utf-8")
    assert len(read_graph(file).ids) == 4
    assert ("are read as two nodes" in capsys.readouterr().err) == mentioned
