"""Passes over a graph in fixed blocks, on this machine's threads, with vectors that stay within a budget."""

import math
import os
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wholinks_build.csr.files import Csr
from wholinks_build.ranking.result import Scores, Vector
from wholinks_build.work.arrays import Ids, Offsets, frozen, zeros_within
from wholinks_build.work.kernel import kernel
from wholinks_build.work.workers import Workers

BLOCK_HOSTS = 1 << 16
BLOCK_LINKS = 1 << 20
# A block's temporaries: a few vectors of its length.
_TEMPORARIES = 8
_THREAD_MEMORY = _TEMPORARIES * BLOCK_HOSTS * np.dtype(np.float64).itemsize


class Rows:
    """One direction of a graph, cut into blocks of like cost."""

    def __init__(self, csr: Csr) -> None:
        self.offsets, self.ids, self.hosts = frozen(csr.offsets), frozen(csr.ids), csr.hosts
        by_links = np.searchsorted(csr.offsets, np.arange(0, len(csr.ids), BLOCK_LINKS))
        cuts = sorted({*range(0, csr.hosts, BLOCK_HOSTS), *by_links.tolist(), csr.hosts})
        self.blocks = [slice(start, stop) for start, stop in pairwise(cuts)]

    def bounds(self, block: slice) -> Offsets:
        return self.offsets[block.start : block.stop + 1]

    def degrees(self, block: slice) -> Offsets:
        return np.diff(self.bounds(block))

    def sums(self, block: slice, values: Vector) -> Vector:
        """For each host of the block, the sum of its neighbours' values."""
        sums = np.empty(block.stop - block.start)
        _sum_neighbours(self.bounds(block), self.ids, frozen(values), sums)
        return sums


class BlockedGraph:
    def __init__(self, outbound: Csr, inbound: Csr, threads: Executor, memory: int, scratch: Path) -> None:
        self.outbound, self.inbound = Rows(outbound), Rows(inbound)
        self.hosts, self.links = outbound.hosts, len(outbound.ids)
        self.spare_memory = memory
        self._threads, self._scratch = threads, scratch

    def zeros[Scalar: np.generic](self, count: int, dtype: type[Scalar]) -> NDArray[Scalar]:
        """In memory while the budget lasts, then in a file. Ask first for those that are read at random."""
        array = zeros_within(self.spare_memory, self._scratch, count, dtype)
        if array.flags.owndata:
            self._release(-array.nbytes)
            weakref.finalize(array, self._release, array.nbytes)
        return array

    def _release(self, size: int) -> None:
        self.spare_memory += size

    def each[Result](self, rows: Rows, task: Callable[[slice], Result]) -> list[Result]:
        """The task's result for each block, in order."""
        if len(rows.blocks) > 1:
            return list(self._threads.map(task, rows.blocks))
        return [task(block) for block in rows.blocks]

    def total(self, rows: Rows, task: Callable[[slice], float]) -> float:
        return math.fsum(self.each(rows, task))

    def fill(self, rows: Rows, vector: Vector, values_of: Callable[[slice], Vector | Offsets | float]) -> float:
        """Set the vector block by block, and return its sum."""

        def fill_block(block: slice) -> float:
            vector[block] = values_of(block)
            return float(vector[block].sum())

        return self.total(rows, fill_block)


@contextmanager
def open_graph(outbound: Csr, inbound: Csr, workers: Workers, scratch: Path) -> Iterator[BlockedGraph]:
    """Blocks share their vectors, so they run here even when the workers are a cluster."""
    local = isinstance(workers.executor, ThreadPoolExecutor)
    memory = workers.task_memory * (workers.jobs if local else 1)
    jobs = max(1, min(workers.jobs, os.cpu_count() or 1, memory // (2 * _THREAD_MEMORY)))
    with ThreadPoolExecutor(jobs) as threads:
        yield BlockedGraph(outbound, inbound, threads, max(0, memory - jobs * _THREAD_MEMORY), scratch)


def indegree(graph: BlockedGraph) -> Scores:
    values = graph.zeros(graph.hosts, np.float64)
    graph.fill(graph.inbound, values, graph.inbound.degrees)
    return Scores(values, "indegree")


@kernel
def _sum_neighbours(offsets: Offsets, ids: Ids, values: Vector, sums: Vector) -> None:
    for row in range(len(sums)):
        total = 0.0
        for link in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += values[ids[link]]
        sums[row] = total
