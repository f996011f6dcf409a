"""The hosts that link, as a graph of their own.

Most hosts of a crawl link nowhere and so pass no score on. An iteration over the others alone reads fewer
links, and a vector small enough to stay in the cache. One last sweep then scores every host.
"""

from collections.abc import Callable

import numpy as np

from wholinks_build.csr.files import Csr
from wholinks_build.ranking.result import Vector
from wholinks_build.ranking.sweeps import BlockedGraph, Rows
from wholinks_build.work.arrays import Ids, Offsets, frozen
from wholinks_build.work.kernel import kernel


def linking_hosts(graph: BlockedGraph) -> Ids:
    """The ids of the hosts with a link out, ascending."""
    out = graph.outbound
    hosts = graph.zeros(sum(graph.each(out, lambda block: int(np.count_nonzero(out.degrees(block))))), np.uint32)
    filled = 0
    for block in out.blocks:
        found = np.flatnonzero(out.degrees(block) > 0)
        hosts[filled : filled + len(found)] = found + block.start
        filled += len(found)
    return hosts


class Core:
    """Row `i` stands for host `hosts[i]`. `current` and `following` are an iteration's two vectors, by row."""

    def __init__(self, graph: BlockedGraph) -> None:
        self.graph = graph
        self.hosts = frozen(linking_hosts(graph))
        self.size = len(self.hosts)
        self.current = graph.zeros(self.size, np.float64)
        self.following = graph.zeros(self.size, np.float64)
        self.inbound = self._renumbered()

    def _renumbered(self) -> Rows:
        graph, whole = self.graph, self.graph.inbound
        row_of = graph.zeros(graph.hosts, np.uint32)
        offsets = graph.zeros(self.size + 1, np.int64)
        _number_rows(self.hosts, whole.offsets, row_of, offsets)
        ids = graph.zeros(int(offsets[-1]), np.uint32)
        rows = Rows(Csr(offsets, ids))
        graph.each(
            rows,
            lambda block: _copy_rows(self.hosts[block], whole.offsets, whole.ids, row_of, rows.bounds(block), ids),
        )
        return rows

    def swap(self) -> None:
        self.current, self.following = self.following, self.current

    def last_sweep(self, score: Callable[[slice, Vector], Vector]) -> Vector:
        """By id: `score(block, sums)`, of the sums of `current` over each host's linkers. This spends the core."""
        graph = self.graph
        del self.inbound.offsets, self.inbound.ids, self.following
        by_id = graph.zeros(graph.hosts, np.float64)
        graph.each(self.inbound, lambda block: by_id.put(self.hosts[block], self.current[block]))
        values = graph.zeros(graph.hosts, np.float64)
        graph.fill(graph.inbound, values, lambda block: score(block, graph.inbound.sums(block, by_id)))
        return values


@kernel
def _number_rows(hosts: Ids, offsets: Offsets, row_of: Ids, row_offsets: Offsets) -> None:
    for row in range(len(hosts)):
        host = np.int64(hosts[row])
        row_of[host] = row
        row_offsets[row + 1] = row_offsets[row] + offsets[host + 1] - offsets[host]


@kernel
def _copy_rows(hosts: Ids, offsets: Offsets, ids: Ids, row_of: Ids, row_offsets: Offsets, rows: Ids) -> None:
    for row in range(len(hosts)):
        source, target = np.uint64(offsets[hosts[row]]), np.uint64(row_offsets[row])
        for step in range(np.uint64(row_offsets[row + 1] - row_offsets[row])):
            rows[target + step] = row_of[ids[source + step]]
