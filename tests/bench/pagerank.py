"""PageRank against igraph, NetworKit and scikit-network, on the same cores and to the same error.

Each peer runs once. wholinks then runs with that peer's error as its tolerance. The errors are L1 distances from a
reference that SciPy solves. Loading a graph is not timed, nor is compiling.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import igraph
import networkit
import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import LinearOperator, bicgstab
from sknetwork.ranking import PageRank

from support.matrices import power_law_matrix, save_links
from wholinks_build.csr.files import Csr
from wholinks_build.ranking import pagerank
from wholinks_build.ranking.result import Stop
from wholinks_build.ranking.sweeps import open_graph
from wholinks_build.work.workers import start_workers

DAMPING = 0.85
CORES = len(os.sched_getaffinity(0))


def timed(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def reference(matrix):
    shares = DAMPING / np.maximum(np.diff(matrix.indptr), 1)
    system = LinearOperator(matrix.shape, lambda scores: scores - matrix.T @ (scores * shares), dtype=float)
    ones = np.ones(matrix.shape[0])
    scores, _ = bicgstab(system, ones, rtol=1e-14, maxiter=100)
    bound = 2 * np.abs(system @ scores - ones).sum() / (1 - DAMPING) / scores.sum()
    return scores / scores.sum(), bound


def with_igraph(matrix):
    graph = igraph.Graph(matrix.shape[0], np.column_stack(matrix.nonzero()), directed=True)
    yield "igraph (PRPACK)", *timed(lambda: graph.pagerank(damping=DAMPING, implementation="prpack"))


def with_networkit(matrix):
    networkit.setNumberOfThreads(CORES)
    graph = networkit.Graph(matrix.shape[0], directed=True)
    graph.addEdges(tuple(ends.astype(np.uint64) for ends in matrix.nonzero()))
    # Scores are scaled to sum to 1 afterwards, which equals handing out the sinks' share and is quicker.
    ranking = networkit.centrality.PageRank(graph, damp=DAMPING, tol=1e-7)
    ranking.norm = networkit.centrality.Norm.L1_NORM
    yield "NetworKit", timed(ranking.run)[0], ranking.scores()


def with_scikit_network(matrix):
    # Its other solvers treat hosts without links in another way, and so converge to other scores.
    matrix = csr_matrix(matrix)
    for solver in ("RH", "diteration"):
        ranking = PageRank(DAMPING, solver=solver, n_iter=30, tol=1e-9)
        yield f"scikit-network ({solver})", *timed(lambda ranking=ranking: ranking.fit_predict(matrix))


def ours(folder, tolerance):
    with (
        start_workers(jobs=CORES) as workers,
        open_graph(Csr.open(folder, "out"), Csr.open(folder, "in"), workers, folder) as graph,
    ):
        return pagerank(graph, DAMPING, stop=Stop(tolerance)).values


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=32_000_000, help="there is one host to 16 links")
    parser.add_argument("--linking", type=float, default=0.25, help="the share of the hosts that link")
    options = parser.parse_args()
    matrix = power_law_matrix(options.links // 16, options.links, options.linking)
    truth, bound = reference(matrix)

    def error_of(scores):
        scores = np.asarray(scores, float)
        return np.abs(scores / scores.sum() - truth).sum()

    print(f"{matrix.shape[0]:,} hosts, {options.linking:.0%} of which link; {matrix.nnz:,} links; {CORES} cores.")
    print(f"The reference is within {bound:.0e}.\n")
    print("| peer | its time | its L1 error | wholinks | its L1 error | ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = save_links(matrix, Path(scratch))
        ours(folder, 0.5)
        for peer in (with_igraph, with_networkit, with_scikit_network):
            for name, seconds, scores in peer(matrix):
                error = error_of(scores)
                our_seconds, our_scores = timed(lambda error=error: ours(folder, min(max(error, 1e-13), 0.5)))
                print(
                    f"| {name} | {seconds:.3f} s | {error:.1e} | {our_seconds:.3f} s | {error_of(our_scores):.1e} "
                    f"| {seconds / our_seconds:.1f}x |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
