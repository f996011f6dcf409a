"""Every ranking against igraph or NetworkX on the real graphs, within the tolerances that the API guide states."""

import gzip

import igraph
import networkx as nx
import numpy as np
import pytest

from support.matrices import matrix_of
from wholinks_build.ranking.harmonic import SAMPLES, harmonic
from wholinks_build.ranking.pagerank import pagerank
from wholinks_build.ranking.spectral import eigenvector, hits, katz
from wholinks_build.ranking.sweeps import indegree

# igraph remarks on every graph that is not strongly connected.
pytestmark = [pytest.mark.real_data, pytest.mark.filterwarnings("ignore:.*Location. src/centrality")]


@pytest.fixture(scope="module", params=["ukwa-1996", "indie-map"])
def matrix(request, real_data):
    with gzip.open(real_data / f"{request.param}.tsv.gz", "rt") as file:
        names = [".".join(name.split(".")[::-1]) for name in file.read().split()]
    ids = {name: number for number, name in enumerate(sorted(set(names)))}
    return matrix_of(len(ids), [ids[name] for name in names[::2]], [ids[name] for name in names[1::2]])


@pytest.fixture(scope="module")
def peer(matrix):
    return igraph.Graph(matrix.shape[0], np.column_stack(matrix.nonzero()), directed=True)


@pytest.fixture(scope="module")
def exact_harmonic(rank, matrix):
    return rank(harmonic, matrix)


def distance(scores, truth):
    assert scores.converged
    truth = np.abs(truth)
    return np.abs(scores.values / scores.values.sum() - truth / truth.sum()).sum()


def test_indegree(rank, matrix, peer):
    assert rank(indegree, matrix).values.tolist() == peer.indegree()


def test_pagerank(rank, matrix, peer):
    assert np.abs(rank(pagerank, matrix).values - peer.pagerank()).sum() < 1e-9


def test_personalised_pagerank(rank, matrix, peer):
    jumps = np.zeros(peer.vcount())
    jumps[[*np.argsort(peer.outdegree())[-3:], 0]] = 0.25
    assert np.abs(rank(pagerank, matrix, jumps=jumps).values - peer.personalized_pagerank(reset=jumps)).sum() < 1e-9


def test_eigenvector(rank, matrix, peer):
    assert distance(rank(eigenvector, matrix), peer.eigenvector_centrality()) < 1e-6


def test_hits(rank, matrix, peer):
    hubs, authorities = rank(hits, matrix)
    assert distance(hubs, peer.hub_score()) < 1e-6
    assert distance(authorities, peer.authority_score()) < 1e-6


def test_katz(rank, matrix):
    graph = nx.DiGraph()
    graph.add_nodes_from(range(matrix.shape[0]))
    graph.add_edges_from(np.column_stack(matrix.nonzero()).tolist())
    truth = nx.katz_centrality(graph, 0.004, tol=1e-9)
    assert distance(rank(katz, matrix, 0.004), [truth[host] for host in graph]) < 1e-6


def test_exact_harmonic(peer, exact_harmonic):
    assert exact_harmonic.label == "harmonic"
    # igraph searches once for each host, so it checks the best 1,200 and a spread of the others.
    order = np.argsort(-exact_harmonic.values)
    hosts = np.r_[order[:1200], order[1200 :: len(order) // 800]]
    truth = peer.harmonic_centrality(hosts.tolist(), mode="in", normalized=False)
    assert np.abs(exact_harmonic[hosts] - truth).max() < 1e-6


def test_estimated_harmonic_finds_the_best_thousand(rank, matrix, exact_harmonic):
    scores = rank(harmonic, matrix, SAMPLES)
    assert scores.label == "harmonic (estimated)"
    best, found = (set(np.argsort(-values, kind="stable")[:1000]) for values in (exact_harmonic.values, scores.values))
    assert len(best & found) >= 950
