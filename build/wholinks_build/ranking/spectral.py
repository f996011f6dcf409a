"""Rankings from powers of the adjacency matrix: eigenvector, Katz and HITS. They are scaled as in NetworkX."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wholinks.errors import InputError
from wholinks_build.ranking.core import Core
from wholinks_build.ranking.result import DEFAULT_STOP, Scores, Stop, Vector
from wholinks_build.ranking.sweeps import BlockedGraph, Rows

# Keeps every entry positive, which the bound on the eigenvalue needs, and clear of slow subnormal numbers.
_FLOOR = 1e-150
_LARGEST_SUM = 1e150
_LARGEST_DEFAULT_FACTOR = 0.1
_DEFAULT_FACTOR_STOP = Stop(tolerance=1e-2, max_rounds=30)
_LIMIT_STOP = Stop(tolerance=1e-7)
# A cycle makes the largest eigenvalue at least 1. This leaves room for rounding.
_SURELY_ACYCLIC = 0.999


def eigenvector(graph: BlockedGraph, stop: Stop = DEFAULT_STOP) -> Scores:
    """The leading left eigenvector, of length 1. A graph with links but no cycle has none to converge to."""
    core = Core(graph)
    converged = not graph.links or stop.reached("eigenvector", _PowerMethod(core).rounds())
    values = core.last_sweep(lambda _, sums: sums if graph.links else sums + 1)
    return Scores.iterated(_of_length_one(graph, values), "eigenvector", converged)


def katz(graph: BlockedGraph, factor: float | None = None, stop: Stop = DEFAULT_STOP) -> Scores:
    """The walks that end at each host, with one of k steps counted as `factor ** k`, scaled to length 1.

    The factor must be below 1 over the largest eigenvalue. By default it is about half of that, and at most 0.1.
    """
    if factor is not None and not 0 < factor < math.inf:
        raise InputError(f"The Katz factor must be a number above 0, not {factor}.")
    core = Core(graph)
    limit = _katz_limit(core, factor) if graph.links else math.inf
    weight = min(_LARGEST_DEFAULT_FACTOR, limit / 2) if factor is None else factor
    if weight >= limit:
        raise InputError(
            f"The Katz factor {weight:g} is past the limit for this graph: it must be below {limit:.6g}, "
            "which is 1 over the largest eigenvalue."
        )

    def step(block: slice) -> float:
        core.following[block] = 1 + weight * core.inbound.sums(block, core.current)
        return float(core.following[block].sum())

    def rounds() -> Iterator[float]:
        total = graph.fill(core.inbound, core.current, lambda _: 1.0)
        while True:
            before, total = total, graph.total(core.inbound, step)
            if max(total, 1) * weight > _LARGEST_SUM:
                raise InputError(f"With a Katz factor of {weight:g} the scores overflow. Give a smaller one.")
            core.swap()
            # No entry ever falls, so the growth of the sum is the change in the L1 norm.
            yield (total - before) / max(total, 1)

    converged = stop.reached("katz", rounds())
    values = core.last_sweep(lambda _, sums: 1 + weight * sums)
    return Scores.iterated(_of_length_one(graph, values), "katz", converged)


def hits(graph: BlockedGraph, stop: Stop = DEFAULT_STOP) -> tuple[Scores, Scores]:
    """Hub and authority scores. Each sum to 1."""
    hubs, authorities = graph.zeros(graph.hosts, np.float64), graph.zeros(graph.hosts, np.float64)
    for vector in (hubs, authorities):
        vector.fill(1 / max(graph.hosts, 1))

    def pull(rows: Rows, source: Vector, opposite: Rows, target: Vector) -> float:
        # A value is counted once for each of its host's links, so the new sum is known beforehand.
        total = graph.total(opposite, lambda block: float((source[block] * opposite.degrees(block)).sum()))
        return graph.total(rows, lambda block: _replace(target[block], rows.sums(block, source) / total))

    def rounds() -> Iterator[float]:
        while True:
            change = pull(graph.inbound, hubs, graph.outbound, authorities)
            yield change + pull(graph.outbound, authorities, graph.inbound, hubs)

    converged = not graph.links or stop.reached("authority", rounds())
    return Scores.iterated(hubs, "hub", converged), Scores.iterated(authorities, "authority", converged)


def authority(graph: BlockedGraph) -> Scores:
    _, authorities = hits(graph)
    return authorities


class _BlockProduct(NamedTuple):
    total: float
    largest_growth: float


class _PowerMethod:
    """Powers of A + I, which has the eigenvectors of A and does not swing on a periodic graph."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.estimate = 0.0
        """Of the largest eigenvalue."""
        self.bound = math.inf
        """The eigenvalue is at most this (Collatz and Wielandt)."""

    def rounds(self) -> Iterator[float]:
        core = self.core
        core.current.fill(1 / core.size)
        while True:
            parts = core.graph.each(core.inbound, self._multiply)
            self.estimate = math.fsum(part.total for part in parts)
            self.bound = min(self.bound, max(part.largest_growth for part in parts))
            yield core.graph.total(core.inbound, self._shift_and_scale)

    def _multiply(self, block: slice) -> _BlockProduct:
        core = self.core
        core.following[block] = sums = core.inbound.sums(block, core.current)
        return _BlockProduct(float(sums.sum()), float((sums / core.current[block]).max()))

    def _shift_and_scale(self, block: slice) -> float:
        current = self.core.current[block]
        return _replace(current, np.maximum((current + self.core.following[block]) / (self.estimate + 1), _FLOOR))


def _katz_limit(core: Core, factor: float | None) -> float:
    """Never above the true limit, and as close to it as it takes to judge the factor."""
    method = _PowerMethod(core)

    def limit() -> float:
        # Without a cycle the eigenvalue is 0, and any factor will do.
        return math.inf if method.bound < _SURELY_ACYCLIC else 1 / method.bound

    def gaps() -> Iterator[float]:
        for change in method.rounds():
            settled = (factor or 2 * _LARGEST_DEFAULT_FACTOR) < limit()
            yield 0 if settled else max(change, 1 - method.estimate / method.bound)

    (_DEFAULT_FACTOR_STOP if factor is None else _LIMIT_STOP).reached("katz (finding its limit)", gaps())
    return limit()


def _replace(old: Vector, new: Vector) -> float:
    """Overwrite `old`, and return how far it moved in the L1 norm."""
    change = float(np.abs(new - old).sum())
    old[:] = new
    return change


def _of_length_one(graph: BlockedGraph, values: Vector) -> Vector:
    length = math.sqrt(graph.total(graph.inbound, lambda block: float(np.square(values[block]).sum())))
    values /= length or 1
    return values
