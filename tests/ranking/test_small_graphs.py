"""Every ranking against NetworkX and dense linear algebra, on graphs of every shape."""

import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.matrices import matrix_of, power_law_matrix
from wholinks.errors import InputError
from wholinks_build.ranking import RANKINGS, named
from wholinks_build.ranking.harmonic import harmonic
from wholinks_build.ranking.pagerank import pagerank
from wholinks_build.ranking.result import Stop
from wholinks_build.ranking.spectral import eigenvector, hits, katz


@st.composite
def matrices(draw):
    hosts = draw(st.integers(1, 90))
    links = draw(st.lists(st.tuples(*[st.integers(0, hosts - 1)] * 2), max_size=4 * hosts))
    return matrix_of(hosts, [link[0] for link in links], [link[1] for link in links])


def chain(hosts):
    return matrix_of(hosts, range(hosts - 1), range(1, hosts))


def clique(hosts):
    return matrix_of(hosts, *np.indices((hosts, hosts)).reshape(2, -1))


def networkx_of(matrix):
    return nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)


def by_id(scores):
    return np.array([scores[host] for host in range(len(scores))])


@given(matrices(), st.sampled_from([0, 0.5, 0.85, 0.99]), st.booleans())
def test_pagerank_is_within_its_tolerance(rank, matrix, damping, personal):
    hosts = matrix.shape[0]
    jumps = (np.arange(hosts) % 3 == 0) / len(range(0, hosts, 3)) if personal else None
    weights = None if jumps is None else dict(enumerate(jumps))
    truth = by_id(nx.pagerank(networkx_of(matrix), damping, weights, max_iter=10_000, tol=1e-16 * 10))
    for tolerance in (1e-3, 1e-9):
        scores = rank(pagerank, matrix, damping, jumps, Stop(tolerance))
        assert scores.converged
        assert np.abs(scores.values - truth).sum() <= tolerance
        assert scores.values.min() >= 0


def test_closed_groups_do_not_slow_pagerank(rank):
    # The plain power method takes some 90 rounds here.
    assert rank(pagerank, power_law_matrix(20_000, 200_000), stop=Stop(1e-9, 30)).converged


@given(matrices())
def test_harmonic_is_exact(rank, matrix):
    scores = rank(harmonic, matrix)
    assert scores.label == "harmonic"
    assert scores.values == pytest.approx(by_id(nx.harmonic_centrality(networkx_of(matrix))), abs=1e-7)


def test_harmonic_crosses_long_chains_between_dense_parts(rank):
    graph = nx.DiGraph(nx.barbell_graph(70, 300))
    scores = rank(harmonic, nx.to_scipy_sparse_array(graph, range(len(graph))))
    assert scores.values == pytest.approx(by_id(nx.harmonic_centrality(graph)), abs=1e-6)


def test_harmonic_of_a_large_graph_is_estimated_and_says_so(rank):
    hosts = 200_000
    star = matrix_of(hosts, range(hosts), np.zeros(hosts))
    scores = rank(harmonic, star)
    assert scores.label == "harmonic (estimated)"
    assert scores.values[0] == pytest.approx(hosts - 1)
    assert not scores.values[1:].any()


@given(matrices(), st.sampled_from([0.1, 0.9]))
def test_katz_solves_its_equation(rank, matrix, share_of_limit):
    dense = matrix.toarray()
    factor = share_of_limit / max(1, np.abs(np.linalg.eigvals(dense)).max())
    truth = np.linalg.solve(np.eye(len(dense)) - factor * dense.T, np.ones(len(dense)))
    assert rank(katz, matrix, factor).values == pytest.approx(truth / np.linalg.norm(truth), abs=1e-6)


@given(matrices())
def test_the_default_katz_factor_always_converges(rank, matrix):
    assert rank(katz, matrix).label == "katz"


@pytest.mark.parametrize("factor", [0.25, 0.2501, 7])
def test_a_katz_factor_past_the_limit_is_refused_with_the_limit(rank, factor):
    with pytest.raises(InputError, match=r"must be below 0\.25,"):
        rank(katz, clique(5), factor)


def test_the_katz_limit_sees_a_small_dense_group_in_a_large_graph(rank):
    graph = nx.DiGraph(nx.disjoint_union(nx.cycle_graph(20_000), nx.complete_graph(12)))
    matrix = nx.to_scipy_sparse_array(graph)
    assert rank(katz, matrix).converged
    with pytest.raises(InputError) as refusal:
        rank(katz, matrix, 0.1)
    assert float(re.search(r"below ([0-9.]+),", str(refusal.value))[1]) == pytest.approx(1 / 11, rel=1e-5)


def test_katz_has_no_limit_without_a_cycle(rank):
    truth = np.array([1, 6, 31, 156])
    assert rank(katz, chain(4), 5).values == pytest.approx(truth / np.linalg.norm(truth))
    with pytest.raises(InputError, match="overflow"):
        rank(katz, chain(4), 1e200)


def test_eigenvector_converges_on_a_periodic_graph(rank):
    star = nx.to_scipy_sparse_array(nx.DiGraph(nx.star_graph(4)))
    scores = rank(eigenvector, star)
    assert scores.converged
    assert scores.values == pytest.approx(np.array([2, 1, 1, 1, 1]) / 8**0.5)


def test_eigenvector_of_an_acyclic_graph_says_it_did_not_converge(rank):
    scores = rank(eigenvector, chain(5))
    assert (scores.label, scores.converged) == ("eigenvector (not converged)", False)
    assert scores.values.argmax() == 4


@pytest.mark.parametrize("ranking", [pagerank, katz, eigenvector, lambda graph, stop: hits(graph, stop)[1]])
def test_too_few_rounds_are_reported(rank, ranking):
    scores = rank(ranking, power_law_matrix(500, 4000), stop=Stop(max_rounds=2))
    assert not scores.converged
    assert scores.label.endswith(" (not converged)")


@pytest.mark.parametrize("name", RANKINGS)
@pytest.mark.parametrize("hosts", [0, 1, 3])
def test_without_links_all_hosts_tie(rank, name, hosts):
    scores = rank(named(name), matrix_of(hosts, [], []))
    assert scores.label == name
    assert len(scores.values) == hosts
    assert all(0 <= value == scores.values[0] for value in scores.values)


@given(matrices(), st.sampled_from(list(RANKINGS)))
def test_scores_are_finite_and_equal_for_equal_linkers(rank, matrix, name):
    values = rank(named(name), matrix).values
    assert np.isfinite(values).all()
    assert (values >= 0).all()
    by_linkers = {}
    for host, column in enumerate(matrix.toarray().T):
        # A host is not counted in its own harmonic score, so there this holds for hosts that link nowhere.
        if name != "harmonic" or not matrix[[host]].nnz:
            assert by_linkers.setdefault(column.tobytes(), values[host]) == values[host]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: pagerank(graph, 1), "damping"),
        (lambda graph: pagerank(graph, float("nan")), "damping"),
        (lambda graph: katz(graph, -1), "above 0"),
        (lambda graph: harmonic(graph, 0), "at least 1"),
        (lambda _: Stop(0), "tolerance"),
        (lambda _: Stop(max_rounds=0), "max_rounds"),
        (lambda _: named("fame"), "Choose from pagerank, harmonic"),
    ],
)
def test_bad_settings_are_refused(rank, call, message):
    with pytest.raises(InputError, match=message):
        rank(call, chain(3))
