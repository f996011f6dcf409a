import gzip

import igraph
import networkx
import pytest

from support.graphs import hosts_of, random_links
from support.servers import serve
from wholinks.errors import InputError
from wholinks_build.sources.graphs import gml, graph_file, xml_graphs

AB = {("a.org", "b.org")}
NODES = '<node id="1" label="a.org"/><node id="2" label="b.org"/>'
EDGE = '<edge source="1" target="2"/>'


def gexf(nodes=NODES, edges=EDGE, kind="directed", before=""):
    return (
        f'<gexf xmlns="http://www.gexf.net/1.3draft"><graph defaultedgetype="{kind}">{before}'
        f"<nodes>{nodes}</nodes>\n<edges>{edges}</edges></graph></gexf>"
    )


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("form", ["gexf", "graphml", "gml"])
def test_what_networkx_writes(read, tmp_path, monkeypatch, form, labelled):
    monkeypatch.setattr(graph_file, "_BATCH_ROWS", 100)
    links = random_links(1)
    graph = networkx.DiGraph([*links, ("faß.de", "b.org")])
    graph.add_node("alone.org")
    if labelled:
        graph = networkx.convert_node_labels_to_integers(graph, label_attribute="url")
    getattr(networkx, f"write_{form}")(graph, path := tmp_path / "graph")
    found, links = read(path), links | {("xn--fa-hia.de", "b.org")}
    assert (found.links, found.hosts) == (links, hosts_of(links) | {"alone.org"})


@pytest.mark.parametrize("form", ["graphml", "gml"])
def test_what_igraph_writes_with_repeated_edges(read, tmp_path, form):
    links = [("a.org", "b.org"), ("a.org", "b.org"), ("faß.de", "a.org")]
    igraph.Graph.TupleList(links, directed=True).write(str(path := tmp_path / "graph"), form)
    found = read(gzip.compress(path.read_bytes()))
    assert (found.links, found.raw.rows) == (AB | {("xn--fa-hia.de", "a.org")}, 3)


@pytest.mark.real_data
def test_a_real_archives_graph(read, real_data):
    graph = networkx.read_graphml(real_data / "auk-4867.graphml.gz")
    names = {node: label.lower() for node, label in graph.nodes(data="label")}
    found = read(real_data / "auk-4867.graphml.gz")
    links = {(names[a], names[b]) for a, b in graph.edges() if names[a] != names[b]}
    assert found.links == links - {("bctf.ca", "vrbo%20")}
    assert "'vrbo%20'" in found.raw.left_out["without a host"].example
    assert found.raw.rows == graph.number_of_edges()


@pytest.mark.parametrize(
    "text",
    [
        gexf(kind="undirected", edges='<edge source="1" target="2" type="directed"/>'),
        gexf(nodes='<node id="1" label="a.org"><nodes><node id="2" label="b.org"/></nodes></node>'),
        gexf(
            "".join(
                f'<node id="{n}" label="Blog"><attvalues><attvalue for="0" value="//{x}.org"/></attvalues></node>'
                for n, x in enumerate("ab", 1)
            ),
            before='<attributes class="node"><attribute id="0" title="URL"/></attributes>'
            '<attributes class="edge"><attribute id="0" title="weight"/></attributes>',
        ),
        f"<!-- Saved by hand -->\n{gexf()}",
        f'<?xml version="1.0" encoding="UTF-16"?>{gexf()}'.encode("utf-16"),
        f'<?xml version="1.0" encoding="ISO-8859-1"?><!-- é -->{gexf()}'.encode("latin-1"),
        f'<graphml><graph edgedefault="directed">{EDGE}'
        + "".join(
            f'<node id="{n}"><data key="d6"><y:NodeLabel>{x}.org<y:Model/> </y:NodeLabel></data></node>'
            for n, x in enumerate("ab", 1)
        )
        + "</graph></graphml>",
        '# Saved by hand\nVersion 1 graph\n[ directed 1 node [ id 1 label "a.org" ] node [ id 2 label "b.org" ]\n'
        "edge [ source 1 target 2 ] ]",
    ],
)
def test_dialects(read, text):
    assert read(text).links == AB


def test_mutual_edges_link_both_ways(read):
    assert read(gexf(kind="mutual")).links == AB | {("b.org", "a.org")}


def test_matrix_market_has_a_size_that_is_no_link(read):
    found = read("%%MatrixMarket matrix coordinate real general\n% Two links\n4 4 2\n2 1 0.5\n3 2 1\n")
    assert (found.links, found.hosts) == ({("2", "1"), ("3", "2")}, {"1", "2", "3"})


def test_names_stand_in_for_labels_that_are_no_hosts(read, tmp_path):
    text = gexf('<node id="1" label="Valjean"/><node id="2" label="Cosette"/>')
    with pytest.raises(InputError, match=r"not labelled with hosts.*'Valjean'.*--names"):
        read(text)
    (names := tmp_path / "names.csv").write_text("1,a.org\n2,b.org\n")
    assert read(text, names=names).links == AB


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (gexf(kind="undirected"), "line 2: the edge between '1' and '2' is undirected"),
        (gexf(edges=EDGE * 300 + '<edge source="2" target="1" type="undirected"/>'), "is undirected"),
        ('<graphml><graph edgedefault="directed"><edge source="1" target="2" directed="false"/>', "is undirected"),
        ("graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]", "is undirected"),
        ("# Undirected graph: roads\n1\t2\n", "undirected"),
        ("% sym unweighted\n1 2\n", "undirected"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n", "no square matrix"),
        (gexf(edges='<edge source="1" target="9"/>'), "line 2: the id '9' is not among"),
        (gexf(edges='<edge source="1"/>'), "line 2: an edge lacks"),
        (gexf(edges=""), "no edges"),
        (gexf()[:-9], "line 2: it is not valid XML, or is cut short"),
        ("graph [ directed 1 node [ id 1 ] edge [ source 1", "not valid GML, or is cut short"),
        ("graph [ " + "a [ " * 5000, "not valid GML"),
        ("<gexf>" + "<a>" * 5000, "nested deeper"),
        ('<?xml version="1.0"?><urlset/>', "XML that begins with 'urlset'"),
        ('<?xml version="1.0" encoding="Shift_JIS"?><gexf/>', "encoding cannot be read"),
        ("<!-- An error -->\n<html>", "an HTML page"),
    ],
    ids=lambda value: value[:30],
)
def test_doubt_is_refused(read, text, cause):
    with pytest.raises(InputError, match=f"links.txt.*{cause}"):
        read(text)


@pytest.mark.parametrize(
    "doctype",
    ['[<!ENTITY x "a.org">]', '[<!ENTITY x SYSTEM "{url}x">]', '[<!ENTITY % x SYSTEM "{url}x">%x;]', 'SYSTEM "{url}x"'],
)
def test_no_entity_is_expanded_and_nothing_is_fetched(read, tmp_path, doctype):
    with serve(tmp_path) as host, pytest.raises(InputError, match=r"never expanded|nothing is fetched"):
        read(f"<!DOCTYPE gexf {doctype.format(url=host.url)}>{gexf().replace('a.org', '&x;')}")
    assert host.requests == 0


def test_files_past_the_limits_are_refused(read, inputs, monkeypatch):
    with pytest.raises(InputError, match="a tag or a text is longer"):
        read(b'<gexf><node label="' + b"x" * (20 << 20))
    monkeypatch.setattr(gml, "LARGEST_GML", 100)
    monkeypatch.setattr(xml_graphs, "LARGEST_XML", 100)
    for name in "graph.gml", "graph.gexf":
        with pytest.raises(InputError, match="the limit for"):
            read(inputs / "mend" / name)


@pytest.mark.parametrize("other", [{"domain": "a.com"}, {"label": "index.html"}])
def test_a_nodes_host_beats_its_domain_and_its_pages_name(read, tmp_path, other):
    graph = networkx.DiGraph([("x.a.com", "y.a.com")])
    for node in graph:
        graph.nodes[node].update(other)
    networkx.write_graphml(graph, path := tmp_path / "graph")
    assert read(path).links == {("x.a.com", "y.a.com")}
