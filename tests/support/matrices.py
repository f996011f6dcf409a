"""Graphs as SciPy matrices, and their four link files, made without the builder."""

import numpy as np
from scipy.sparse import csr_array


def matrix_of(hosts, sources, targets):
    """Without self-links and repeats."""
    sources, targets = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
    kept = sources != targets
    matrix = csr_array((np.ones(kept.sum(), bool), (sources[kept], targets[kept])), shape=(hosts, hosts))
    return matrix.astype(np.float64)


def power_law_matrix(hosts, links, linking=0.25, seed=1):
    """Exactly `links` links, with both degrees skewed and hosts in random order.

    A share `linking` of the hosts link, the most linked ones above all. One in a thousand of those sits in a closed
    pair, as in a real crawl: without such traps PageRank converges in a fraction of the rounds.
    """
    random = np.random.default_rng(seed)
    by_fame = random.permutation(hosts)
    linkers = by_fame[np.argsort(np.arange(hosts) * random.random(hosts))[: int(hosts * linking)]]
    linkers = random.permutation(linkers)
    pairs = len(linkers) // 2000
    left, right, linkers = np.split(linkers, [pairs, 2 * pairs])
    matrix = matrix_of(hosts, np.r_[left, right], np.r_[right, left])
    while (missing := links - matrix.nnz) > 0:
        sources = linkers[(len(linkers) * random.random(missing) ** 2).astype(np.int32)]
        targets = by_fame[(hosts * random.random(missing) ** 3).astype(np.int32)]
        matrix = matrix.maximum(matrix_of(hosts, sources, targets))
    return matrix


def save_links(matrix, folder):
    for direction, rows in (("out", matrix), ("in", matrix.T.tocsr())):
        rows.sort_indices()
        rows.indptr.astype("<u8").tofile(folder / f"{direction}.off")
        rows.indices.astype("<u4").tofile(folder / f"{direction}.dat")
    return folder
