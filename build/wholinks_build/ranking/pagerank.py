"""PageRank. A surfer at a host without links jumps, as one who is bored does."""

import math
from collections.abc import Iterator

import numpy as np

from wholinks.errors import InputError
from wholinks_build.ranking.core import Core
from wholinks_build.ranking.result import DEFAULT_STOP, Scores, Stop, Vector
from wholinks_build.ranking.sweeps import Graph
from wholinks_build.work.arrays import Ids


def pagerank(graph: Graph, damping: float = 0.85, jumps: Vector | None = None, stop: Stop = DEFAULT_STOP) -> Scores:
    """Scores that sum to 1, and are within the tolerance of the true ones in the L1 norm.

    `jumps` is by id the chance that a jump lands on each host. By default all are alike.
    """
    if not 0 <= damping < 1:
        raise InputError(f"The damping factor must be at least 0 and below 1, not {damping}.")
    walk = _Walk(Core(graph), damping, jumps)
    converged = stop.reached("pagerank", walk.rounds())
    values = walk.core.last_sweep(walk.arrivals)
    return Scores.iterated(values, "pagerank" if jumps is None else "personalised pagerank", converged)


class _Walk:
    """The power method, with all the hosts that link nowhere lumped into one state.

    The core's vectors hold what a host passes along each of its links.
    """

    def __init__(self, core: Core, damping: float, jumps: Vector | None) -> None:
        self.core, self.damping, self.jumps = core, damping, jumps
        graph, offsets = core.graph, core.graph.outbound.offsets
        self.scores = graph.zeros(core.size, np.float64)
        self.shares = graph.zeros(core.size, np.float64)
        self.jumping = 1.0
        graph.fill(
            core.inbound,
            self.shares,
            lambda block: damping / (offsets[1:][core.hosts[block]] - offsets[core.hosts[block]]),
        )

    def arrivals(self, hosts: slice | Ids, by_links: Vector) -> Vector:
        by_links += self.jumping / self.core.graph.hosts if self.jumps is None else self.jumping * self.jumps[hosts]
        return by_links

    def rounds(self) -> Iterator[float]:
        core, held = self.core, 0.0
        while True:
            parts = core.graph.each(core.inbound, self._step)
            core.swap()
            before, held = held, math.fsum(part[0] for part in parts)
            change = math.fsum(part[1] for part in parts) + abs(held - before)
            self.jumping = 1 - self.damping * held
            # Each round shrinks the error by the damping factor at least, and the last sweep is one more.
            yield change * self.damping**2 / (1 - self.damping)

    def _step(self, block: slice) -> tuple[float, float]:
        core = self.core
        scores = self.arrivals(core.hosts[block], core.inbound.sums(block, core.current))
        change = np.abs(scores - self.scores[block]).sum()
        self.scores[block] = scores
        np.multiply(scores, self.shares[block], out=core.following[block])
        return float(scores.sum()), float(change)
