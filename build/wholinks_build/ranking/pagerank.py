"""PageRank. A surfer at a host without links jumps, as one who is bored does."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from wholinks.errors import InputError
from wholinks_build.ranking.core import Core
from wholinks_build.ranking.extrapolation import Extrapolation
from wholinks_build.ranking.result import DEFAULT_STOP, Scores, Stop, Vector
from wholinks_build.ranking.sweeps import BlockedGraph
from wholinks_build.work.arrays import Ids


def pagerank(
    graph: BlockedGraph, damping: float = 0.85, jumps: Vector | None = None, stop: Stop = DEFAULT_STOP
) -> Scores:
    """Scores that sum to 1, and are within the tolerance of the true ones in the L1 norm.

    `jumps` is by id the chance that a jump lands on each host. By default all are alike.
    """
    if not 0 <= damping < 1:
        raise InputError(f"The damping factor must be at least 0 and below 1, not {damping}.")
    walk = _Walk(Core(graph), damping, jumps)
    converged = stop.reached("pagerank", walk.rounds())
    values = walk.core.last_sweep(walk.arrivals)
    return Scores.iterated(values, "pagerank" if jumps is None else "personalised pagerank", converged)


class _BlockStep(NamedTuple):
    held: float
    """The sum of the block's new scores."""
    change: float


class _Walk:
    """The power method, with all the hosts that link nowhere lumped into one state.

    The core's vectors hold what a host passes along each of its links.
    """

    def __init__(self, core: Core, damping: float, jumps: Vector | None) -> None:
        self.core, self.damping, self.jumps = core, damping, jumps
        graph, offsets = core.graph, core.graph.outbound.offsets
        self.scores = graph.zeros(core.size, np.float64)
        self.shares = graph.zeros(core.size, np.float64)
        self.held, self.jumping = 0.0, 1.0
        graph.fill(
            core.inbound,
            self.shares,
            lambda block: damping / (offsets[1:][core.hosts[block]] - offsets[core.hosts[block]]),
        )

    def arrivals(self, hosts: slice | Ids, by_links: Vector) -> Vector:
        if self.jumps is None:
            by_links += self.jumping / self.core.graph.hosts
        else:
            by_links += self.jumping * self.jumps[hosts]
        return by_links

    def rounds(self) -> Iterator[float]:
        core, graph = self.core, self.core.graph
        extrapolation = Extrapolation(graph, core.inbound)
        self._hold(graph.total(core.inbound, self._start))
        while True:
            for step in extrapolation.steps:
                parts = graph.each(core.inbound, partial(self._step, step))
                before = self.held
                self._hold(math.fsum(part.held for part in parts))
                change = math.fsum(part.change for part in parts) + abs(self.held - before)
                # Each round shrinks the error by the damping factor at least, and the last sweep is one more.
                yield change * self.damping**2 / (1 - self.damping)
            if weights := extrapolation.remaining_weights():
                self._hold(graph.total(core.inbound, partial(self._leap, extrapolation, weights)))

    def _start(self, block: slice) -> float:
        return self._set(block, self.arrivals(self.core.hosts[block], np.zeros(block.stop - block.start)))

    def _step(self, step: Vector, block: slice) -> _BlockStep:
        core = self.core
        scores = self.arrivals(core.hosts[block], core.inbound.sums(block, core.current))
        np.subtract(scores, self.scores[block], out=step[block])
        return _BlockStep(self._set(block, scores), float(np.abs(step[block]).sum()))

    def _leap(self, extrapolation: Extrapolation, weights: list[float], block: slice) -> float:
        return self._set(block, np.maximum(self.scores[block] + extrapolation.mix(block, weights), 0))

    def _set(self, block: slice, scores: Vector) -> float:
        self.scores[block] = scores
        np.multiply(scores, self.shares[block], out=self.core.following[block])
        return float(scores.sum())

    def _hold(self, held: float) -> None:
        """End a round in which the core's scores came to that sum."""
        self.core.swap()
        self.held, self.jumping = held, max(0, 1 - self.damping * held)
