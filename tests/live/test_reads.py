import random

import networkx as nx
import numpy as np
import pytest

from wholinks.errors import InputError
from wholinks_build import Index
from wholinks_build.live import NotConvergedWarning
from wholinks_build.ranking import RANKINGS


@pytest.fixture(scope="module")
def graph():
    graph = nx.gnm_random_graph(60, 200, seed=3, directed=True)
    return nx.relabel_nodes(graph, lambda number: f"h{number}.example")


@pytest.fixture(scope="module", params=["stored", "with unsaved changes"])
def index(request, fresh, graph):
    if request.param == "stored":
        index = Index.open(fresh(graph.edges))
    else:
        links, wrong = list(graph.edges), list(nx.complement(graph.subgraph(list(graph)[:6])).edges)
        random.Random(1).shuffle(links)
        index = Index.open(fresh(links[:50] + wrong))
        index.add_links(*zip(*links[40:], strict=True))
        index.remove_links(*zip(*wrong, strict=True))
    yield index
    index.close(discard=True)


@pytest.fixture
def names(index):
    return index.names_of(range(len(index)))


@pytest.fixture
def dense(graph, names):
    return nx.to_numpy_array(graph, names)


def test_matrices(index, dense):
    assert (index.matrix().toarray() == dense).all()
    assert (index.matrix(transpose=True, dtype=np.int8).toarray() == dense.T).all()
    assert ((index.matrix() @ index.matrix()).toarray() == dense @ dense).all()
    assert (index.matrix()[[3, 1]].toarray() == dense[[3, 1]]).all()
    assert index.transition_matrix().toarray() == pytest.approx(dense / np.maximum(dense.sum(1), 1)[:, None])


def test_lists_and_matrices_are_views_of_the_files(small):
    index = Index.open(small)
    for matrix, ids in ((index.matrix(), index.successors("b.com")), (index.matrix(True), index.predecessors("b.com"))):
        assert np.shares_memory(matrix.indices, ids)
        assert not ids.flags.writeable
    index.close()
    assert ids.tolist() == [0]


@pytest.mark.parametrize("steps", [0, 1, 4])
def test_walks(index, dense, names, steps):
    power = np.linalg.matrix_power(dense.astype(np.int64), steps)
    assert index.walks(steps).tolist() == power.sum(0).tolist()
    assert index.walks(steps, names[7]).tolist() == power[7].tolist()
    assert index.walks(steps, [2, 7], "in").tolist() == power[:, [2, 7]].sum(1).tolist()


def test_counts_too_large_to_be_exact_are_refused(index):
    with pytest.raises(InputError, match="exact below"):
        index.walks(100)


def test_subgraphs(index, graph, names):
    expected = graph.subgraph(names[10:40])
    assert nx.utils.graphs_equal(index.to_networkx(names[10:40] * 2), expected)
    handed = index.to_igraph(range(10, 40))
    assert handed.vs["name"] == names[10:40]
    assert {(names[10 + a], names[10 + b]) for a, b in handed.get_edgelist()} == set(expected.edges)


@pytest.mark.parametrize("cap", [0, 5, 12])
def test_two_hops_follows_the_shortest_lists_up_to_the_cap(index, graph, names, cap):
    reached, skipped = index.two_hops_many(names, cap=cap)
    for row, host in enumerate(names):
        left = set(index.names_of(skipped[row]))
        followed = set(graph[host]) - left
        spent = sum(map(graph.out_degree, followed))
        assert spent <= cap
        assert all(spent + graph.out_degree(other) > cap for other in left)
        assert set(index.names_of(reached[row])) == {b for a in followed for b in graph[a]} - {host, *graph[host]}
        assert index.two_hops(host, cap=cap).ids.tolist() == reached[row].tolist()


def test_rankings(index, graph, names):
    weights = {names[1]: 3, names[5]: 1}
    hubs, authorities = nx.hits(graph)
    for ours, theirs in (
        (index.pagerank(), nx.pagerank(graph, tol=1e-12)),
        (index.pagerank(0.5, weights), nx.pagerank(graph, 0.5, weights, tol=1e-12)),
        (index.pagerank(personalise=names[1]), nx.pagerank(graph, personalization={names[1]: 1}, tol=1e-12)),
        (index.katz(0.1), nx.katz_centrality(graph, 0.1, tol=1e-12)),
        (index.eigenvector(), nx.eigenvector_centrality(graph, tol=1e-12)),
        (index.harmonic(), nx.harmonic_centrality(graph)),
        (index.scores("indegree"), dict(graph.in_degree)),
        *zip(index.hits(), (hubs, authorities), strict=True),
    ):
        assert np.asarray(ours) == pytest.approx([theirs[name] for name in names], abs=1e-7), ours.label
        assert index.top(1, ours) == [max(names, key=theirs.get)]


@pytest.mark.parametrize("name", RANKINGS)
def test_the_stored_ranking_is_the_one_asked_for(fresh, graph, name):
    index = Index.open(fresh(graph.edges, rank_by=name))
    best = index.top(len(index) + 1, index.scores(name).values.astype(np.float32))
    assert index.top(len(index)) == best
    assert index.ranks[index.ids_of(best)].tolist() == list(range(1, len(index) + 1))


def test_a_ranking_that_does_not_converge_warns(index):
    with pytest.warns(NotConvergedWarning, match="pagerank"):
        assert not index.pagerank(max_rounds=1).converged


def test_hosts_are_taken_as_people_write_them(fresh):
    index = Index.open(fresh([("xn--bcher-kva.example", "a.com")]))
    forms = ["Bücher.example", "https://user@BÜCHER.example.:8080/x?y", 1, np.uint32(1)]
    assert index.names_of(forms) == ["xn--bcher-kva.example"] * 4
    assert index.ids_of(np.array(["a.com"])).tolist() == index.under(".com").tolist() == [0]


def test_empty_batches(index):
    assert len(index.successors_many([])) == len(index.mutuals_many([])) == len(index.two_hops_many([]).ids) == 0
    assert index.names_of([]) == index.has_links([], []).tolist() == index.top(0, index.pagerank()) == []


@pytest.mark.parametrize(
    ("host", "named"),
    [
        ("Nobody.example", "nobody.example"),
        (60, "id 60"),
        (-1, "id -1"),
        (2**70, "id 1180"),
        ("a.\x1b b", r"a.\\x1b b"),
    ],
)
def test_an_unknown_host_raises_a_key_error_that_names_it(index, host, named):
    assert host not in index
    for ask in (index.id_of, index.successors, index.in_degree, index.mutuals, lambda host: index.has_link(0, host)):
        with pytest.raises(KeyError, match=named):
            ask(host)
    for batch in ([0, host], np.array([host])):
        with pytest.raises(KeyError, match=named):
            index.predecessors_many(batch)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.successors_many("h1.example"), "list or an array"),
        (lambda index: index.successors(1.0), "not a host"),
        (lambda index: index.ids_of(np.array([True, False])), "not a host"),
        (lambda index: index.has_links([0, 1], [2]), "as many of each"),
        (lambda index: index.two_hops(0, "up"), "'in' or 'out'"),
        (lambda index: index.two_hops(0, cap=-1), "at least 0"),
        (lambda index: index.walks(-1), "at least 0"),
        (lambda index: index.pagerank(personalise=[]), "at least one host"),
        (lambda index: index.pagerank(personalise={0: -1, 1: 2}), "negative"),
        (lambda index: index.katz(0.9), r"must be below 0\.\d+"),
        (lambda index: index.top(1, np.ones(3)), "3 scores for 60 hosts"),
    ],
)
def test_wrong_calls_are_refused(index, call, message):
    with pytest.raises(InputError, match=message):
        call(index)
