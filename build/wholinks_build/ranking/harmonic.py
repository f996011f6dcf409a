"""Harmonic centrality: for each host, the sum of 1 / distance from every other.

Breadth-first searches run 64 at a time, one to a bit, and start only at hosts that link. On a large graph they
start at a sample of those. Direct links are never sampled: half of their weight comes from the in-degree.
"""

import math

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError
from wholinks_build.ranking.core import linking_hosts
from wholinks_build.ranking.result import Scores, Vector
from wholinks_build.ranking.sweeps import BlockedGraph
from wholinks_build.work.arrays import Ids, Offsets, frozen, spans
from wholinks_build.work.kernel import kernel
from wholinks_build.work.progress import progress

Bits = NDArray[np.uint64]

SAMPLES = 1024
# Exact while (hosts that link) x (hosts + links) is at most this, which takes seconds.
EXACT_WORK = 1 << 36
_SEARCHES = 64
# Sums are kept in whole multiples of 1 / _UNIT, so that the order of adding does not matter.
# Every distance up to 16 divides it.
_UNIT = math.lcm(*range(1, 17)) << 12
# Links are followed one by one while they are at most this part of the graph, and fit in memory.
_FEW_LINKS_DIVISOR, _MEMORY_A_LINK = 8, 256


def harmonic(graph: BlockedGraph, samples: int | None = None) -> Scores:
    """Searches from at most `samples` hosts. If that is all that link, the scores are exact."""
    if samples is not None and samples < 1:
        raise InputError(f"samples must be at least 1, not {samples}.")
    search = _Search(graph)
    linking = linking_hosts(graph)
    if samples is None:
        samples = len(linking) if len(linking) * (graph.hosts + graph.links) <= EXACT_WORK else SAMPLES
    exact = samples >= len(linking)
    sources = linking if exact else _sample(linking, samples)
    with progress("Ranking by harmonic", len(sources)) as bar:
        for start, stop in spans(len(sources), _SEARCHES):
            search.run(sources[start:stop])
            bar.update(stop - start)
    scale = 1 if exact else len(linking) / len(sources)

    def score(block: slice) -> Vector:
        linkers = graph.inbound.degrees(block)
        return np.maximum(linkers, linkers / 2 + search.sums[block] / _UNIT * scale)

    values = search.sums.view(np.float64)
    graph.fill(graph.inbound, values, score)
    return Scores(values, "harmonic" if exact else "harmonic (estimated)")


def _sample(hosts: Ids, count: int) -> Ids:
    """One from each of `count` equal stretches, so that every part of the name space has its share."""
    cuts = np.arange(count + 1) * len(hosts) // count
    # Unlike a Generator's methods, the raw stream is the same in every NumPy.
    draws = (np.random.PCG64(0).random_raw(count) >> np.uint64(1)).astype(np.int64)
    return np.asarray(hosts.take(cuts[:-1] + draws % np.diff(cuts)))


class _Search:
    """`seen` has for each host a bit for each search that has reached it. `sums` adds up 1 / max(distance, 2).

    While few links leave the frontier, one thread follows them. Otherwise every host asks its linkers.
    """

    def __init__(self, graph: BlockedGraph) -> None:
        self.graph = graph
        worth_following = (graph.hosts + graph.links) // _FEW_LINKS_DIVISOR
        self.few = max(_SEARCHES, min(worth_following, graph.spare_memory // _MEMORY_A_LINK))
        self.frontiers = graph.zeros(2 * self.few, np.uint32).reshape(2, -1)
        self.bits = graph.zeros(2 * self.few, np.uint64).reshape(2, -1)
        self.seen = graph.zeros(graph.hosts, np.uint64)
        self.before = graph.zeros(graph.hosts, np.uint64)
        self.sums = graph.zeros(graph.hosts, np.int64)

    def run(self, sources: Ids) -> None:
        out = self.graph.outbound
        self.seen.fill(0)
        self.seen[sources] = np.uint64(1) << np.arange(len(sources), dtype=np.uint64)
        frontier, distance = sources, 1
        while len(frontier):
            self.frontiers[0, : len(frontier)] = frontier
            self.bits[0, : len(frontier)] = self.seen[frontier]
            distance = _follow_links(
                out.offsets, out.ids, self.seen, self.sums, self.frontiers, self.bits, len(frontier), distance
            )
            if not distance:
                return
            while self._ask_linkers(distance) > self.few:
                distance += 1
            distance += 1
            frontier = np.concatenate(self.graph.each(out, self._frontier_in))

    def _ask_linkers(self, distance: int) -> int:
        """Go one step, and return the number of links that leave the new frontier."""
        graph = self.graph
        self.seen, self.before = self.before, self.seen

        def step(block: slice) -> int:
            seen, before = self.seen[block], frozen(self.before)
            _merge_neighbours(graph.inbound.bounds(block), graph.inbound.ids, before, before[block], seen)
            arrived = np.bitwise_count(seen ^ before[block])
            self.sums[block] += arrived * np.int64(_UNIT // max(distance, 2))
            return int((graph.outbound.degrees(block) * (arrived > 0)).sum())

        return sum(graph.each(graph.inbound, step))

    def _frontier_in(self, block: slice) -> Ids:
        changed = (self.seen[block] != self.before[block]) & (self.graph.outbound.degrees(block) > 0)
        return np.arange(block.start, block.stop, dtype=np.uint32).compress(changed)


@kernel
def _merge_neighbours(offsets: Offsets, ids: Ids, bits: Bits, own: Bits, merged: Bits) -> None:
    for row in range(len(merged)):
        word = own[row]
        is_unseen_by_some = ~word != 0
        if is_unseen_by_some:
            for link in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                word |= bits[ids[link]]
        merged[row] = word


@kernel
def _follow_links(
    offsets: Offsets, ids: Ids, seen: Bits, sums: Offsets, frontiers: Ids, bits: Bits, size: int, distance: int
) -> int:
    """Step on until the searches end (0), or up to the distance whose frontier might not fit, which is returned."""
    side = 0
    while size:
        links = 0
        for place in range(size):
            links += offsets[frontiers[side, place] + 1] - offsets[frontiers[side, place]]
        if links > frontiers.shape[1]:
            return distance
        weight, found = _UNIT // max(distance, 2), 0
        for place in range(size):
            for link in range(offsets[frontiers[side, place]], offsets[frontiers[side, place] + 1]):
                host = ids[link]
                new = bits[side, place] & ~seen[host]
                if new:
                    seen[host] |= new
                    frontiers[1 - side, found], bits[1 - side, found] = host, new
                    found += 1
                    while new:
                        new &= new - np.uint64(1)  # Clears the lowest set bit.
                        sums[host] += weight
        side, size, distance = 1 - side, found, distance + 1
    return 0
