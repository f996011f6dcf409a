"""A map held against plain sets and NetworkX."""

import io

import networkx as nx


def file_of(site, host, style, **options):
    text = io.StringIO()
    site.write(site.question("map", [host], **options), text, style)
    return text.getvalue()


def graphs_read_back(site, host, **options):
    gexf = nx.read_gexf(io.StringIO(file_of(site, host, "gexf", **options)))
    return gexf, nx.parse_graphml(file_of(site, host, "graphml", **options))


def check_map(site, plain, host, rank=None, **options):
    """Gives the answer, whose hosts and links must be those of plain sets, also in both graph files."""
    answer = site.map(host, **options)
    shape = {name: value for name, value in options.items() if name != "level"}
    neighbours, links = plain.map(host, rank=rank, **shape)
    assert (answer.exact, [row.host for row in answer], sorted(answer.links)) == (
        True,
        [host, *neighbours],
        sorted(links),
    )
    gexf, graphml = graphs_read_back(site, host, **options)
    for graph in (gexf, graphml):
        assert (graph.is_directed(), list(graph), set(graph.edges)) == (True, [host, *neighbours], links)
        for row in answer:
            for name in ("rank", "in_degree", "out_degree", "community"):
                assert graph.nodes[row.host].get(name) == getattr(row, name)
    for each in answer.map.hosts:
        places = gexf.nodes[each.host]["viz"]["position"], graphml.nodes[each.host]
        assert [(place["x"], -place["y"]) for place in places] == [(each.x, each.y)] * 2
    return answer


def share_of_louvain(answer, seed=0):
    """Its modularity as a share of what NetworkX's Louvain reaches, or None where that finds no communities."""
    graph = nx.Graph(link for link in answer.links if answer.host not in link)
    if not graph:
        return None
    ours = [{each.host for each in members} for number, members in answer.map.communities().items() if number]
    theirs = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=seed))
    return nx.community.modularity(graph, ours) / theirs if theirs > 1e-9 else None
