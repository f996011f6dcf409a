"""Scores of hosts, from the four link files alone.

Scores do not depend on the number of threads or on the memory budget, to the last bit: work is cut into
blocks by the graph alone, each sum runs in one fixed order, and nothing goes through BLAS.
"""

from collections.abc import Callable
from pathlib import Path

from wholinks.errors import InputError, quoted
from wholinks_build.csr.files import Csr
from wholinks_build.ranking.harmonic import harmonic
from wholinks_build.ranking.pagerank import pagerank
from wholinks_build.ranking.result import Scores
from wholinks_build.ranking.spectral import authority, eigenvector, katz
from wholinks_build.ranking.sweeps import BlockedGraph, indegree, open_graph
from wholinks_build.work.workers import Workers

__all__ = ["RANKINGS", "Scores", "harmonic", "named", "pagerank", "scores"]

RANKINGS: dict[str, Callable[[BlockedGraph], Scores]] = {
    "pagerank": pagerank,
    "harmonic": harmonic,
    "indegree": indegree,
    "katz": katz,
    "eigenvector": eigenvector,
    "authority": authority,
}


def named(name: str) -> Callable[[BlockedGraph], Scores]:
    if name not in RANKINGS:
        raise InputError(f"There is no ranking {quoted(name)}. Choose from {', '.join(RANKINGS)}.")
    return RANKINGS[name]


def scores(name: str, graph: Path, workers: Workers, scratch: Path) -> Scores:
    """Rank the graph whose `out` and `in` files lie in that folder. Vectors past the budget go to `scratch`."""
    with open_graph(Csr.open(graph, "out"), Csr.open(graph, "in"), workers, scratch) as opened:
        return named(name)(opened)
