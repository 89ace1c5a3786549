import gzip
import re

import networkx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from netgauntlet.core import BadInput
from scenarios.networks.zoo import Zoo, topology
from tasks.audit import audit
from tests.support.commands import ROOT
from tests.support.episodes import spec

EXAMPLE = ROOT / "docs/examples/alps.gml"
GML = """graph [
  node [ id 0 label "Zürich" ]
  node [ id 1 label "São Paulo" ]
  edge [ source 0 target 1 ]
]
"""
GRAPHML = """<?xml version="1.0" encoding="utf-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="d0" for="node" attr.name="label"/>
  <graph edgedefault="undirected">
    <node id="0"><data key="d0">Zürich</data></node>
    <node id="1"><data key="d0">São Paulo</data></node>
    <edge source="0" target="1"/>
  </graph>
</graphml>
"""
seeded = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def read(tmp_path, content):
    path = tmp_path / "net"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return topology.read(path)


def gml(graph):
    return "\n".join(networkx.generate_gml(graph))


@pytest.mark.parametrize("text", [GML, GRAPHML], ids=["gml", "graphml"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text + "\0\0",
        lambda text: text.encode("cp1252"),
        lambda text: "\n " + text.replace("ü", "&#252;"),
        lambda text: text.replace("node", "Node").replace("label", "Label"),
    ],
)
def test_a_file_is_read_as_people_save_it(tmp_path, text, save):
    assert read(tmp_path, save(text)) == topology.Topology(
        {"zurich": "Zürich", "sao_paulo": "São Paulo"}, [("zurich", "sao_paulo")], []
    )


def test_a_yed_label_names_the_router(tmp_path):
    label = "<y:ShapeNode><y:NodeLabel>Bern<y:LabelModel/></y:NodeLabel></y:ShapeNode>"
    assert list(read(tmp_path, GRAPHML.replace("Zürich", label)).routers) == ["bern", "sao_paulo"]


def test_every_label_gives_a_name_of_its_own(tmp_path):
    labels = ["London", "LONDON", "London 2", "Łódź", "東京", "H1", "?"]
    nodes = "".join(f'node [ id {n} label "{label}" ]' for n, label in enumerate(labels))
    edges = "".join(f"edge [ source 0 target {n} ]" for n in range(1, len(labels)))
    names = list(read(tmp_path, f"graph [ {nodes} {edges} ]").routers)
    assert names == ["london", "london_3", "london_2", "lodz", "r_4", "r_h1", "r_6"]


def test_loops_and_islands_are_left_out_with_a_notice(tmp_path):
    more = 'edge [ source 1 target 0 ]\nedge [ source 1 target 1 ]\nnode [ id 2 label "Oslo" ]\n]'
    shape = read(tmp_path, GML.removesuffix("]\n") + more)
    assert list(shape.routers) == ["zurich", "sao_paulo"] and len(shape.links) == 2
    assert "itself are left out (line 6)" in shape.notices[0] and "Oslo (line 7)" in shape.notices[1]


def test_arrows_there_and_back_are_one_cable(tmp_path):
    assert len(read(tmp_path, gml(networkx.MultiDiGraph([(0, 1), (1, 0), (0, 1), (1, 2)]))).links) == 3


REFUSALS = {
    "line 4: this edge's target is '9'": GML.replace("target 1", "target 9"),
    "line 4: this edge has no source": GML.replace("source 0", ""),
    "line 3: the node on line 2 has the id '0' too": GML.replace("id 1", "id 0"),
    "line 3: this node has no id": GML.replace("id 1", ""),
    "line 1: `graph [` is never closed": GML[:-2],
    "line 2: a quotation mark is never closed": GML.replace('rich"', "rich"),
    "line 6: a second graph": GML + GML,
    "line 7: this edge's target is '9'": GRAPHML.replace('target="1"', 'target="9"'),
    "line 5: the XML is broken: a character is not allowed": GRAPHML.replace("Zürich", "AT&T Labs"),
    "cut short": GRAPHML[:-12],
    "line 7: a hyperedge": GRAPHML.replace("<edge", "<hyperedge"),
    "line 1: entity declarations": '<!DOCTYPE graphml [<!ENTITY a "b">]><graphml/>',
    "<html>, not <graphml>": "<html></html>",
    "is empty": "\n",
    "is compressed": gzip.compress(GML.encode()),
    "no link between two nodes": GML.replace("target 1", "target 0"),
    "limit of 2 MiB": GML + " " * (topology.MOST_MIB << 20),
    "201 connected nodes": gml(networkx.path_graph(201)),
    "435 connected links": gml(networkx.complete_graph(30)),
    "101 links": gml(networkx.star_graph(101)),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, message):
    with pytest.raises(BadInput, match=f"^{re.escape(str(tmp_path / 'net'))}.*{re.escape(message)}"):
        read(tmp_path, REFUSALS[message])


@seeded
@given(
    st.sampled_from([networkx.generate_gml, networkx.generate_graphml]),
    st.lists(st.text('aé東 &<"#[]1', min_size=1, max_size=4), min_size=2, max_size=6, unique_by=str.strip),
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=6),
)
def test_what_networkx_writes_is_read_back(tmp_path, write, labels, extra):
    graph = networkx.path_graph(len(labels), networkx.MultiGraph)
    graph.add_edges_from((a, b) for a, b in extra if a != b and max(a, b) < len(labels))
    named = networkx.relabel_nodes(graph, {n: f"x{label}" for n, label in enumerate(labels)})
    shape = read(tmp_path, "\n".join(write(named)))
    numbers = {name: n for n, name in enumerate(shape.routers)}
    assert sorted((numbers[a], numbers[b]) for a, b in shape.links) == sorted(graph.edges())


@seeded
@given(
    st.sampled_from([GML, GRAPHML]),
    st.integers(0, 350),
    st.integers(0, 9),
    st.text('[]"<>/&#\n\0 a0', max_size=4),
)
def test_any_damage_gives_a_topology_or_a_message(tmp_path, text, at, lost, typed):
    at %= len(text)
    try:
        shape = read(tmp_path, text[:at] + typed + text[at + lost :])
    except BadInput as error:
        assert str(error).startswith(str(tmp_path))
    else:
        assert len(shape.links) == 1 and set(shape.links[0]) == set(shape.routers)
        assert all(re.fullmatch(r"[a-z][a-z0-9_]{0,29}", name) for name in shape.routers)


def test_the_seed_changes_the_addresses_and_not_the_shape():
    one, again, other = (Zoo(str(EXAMPLE)).generate("s", seed) for seed in (0, 0, 1))
    assert one == again != other
    assert one.links == other.links and len(one.devices) == len(other.devices) == 9


def test_the_example_gives_a_valid_case():
    verdict = audit(spec(f"scenario=zoo scenario.path={EXAMPLE} fault=ospf_passive_interface"), later=0)
    assert not verdict.failures and not verdict.unsupported
