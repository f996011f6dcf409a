"""Reduced rank extrapolation: a linear iteration's last few steps tell where it is heading.

Groups of hosts that link only to each other make PageRank's error shrink slowly, but along few directions.
The mix of the last iterates whose steps cancel best is free of those.
"""

import math
from itertools import accumulate

import numpy as np

from wholinks_build.ranking.result import Vector
from wholinks_build.ranking.sweeps import BlockedGraph, Rows

WINDOW = 6
# Steps are often nearly parallel. This keeps the equations for their mix solvable.
_RIDGE = 1e-13


class Extrapolation:
    def __init__(self, graph: BlockedGraph, rows: Rows) -> None:
        self.graph, self.rows = graph, rows
        self.steps = [graph.zeros(rows.hosts, np.float64) for _ in range(WINDOW)]
        """The caller writes here by how much each of its last rounds moved the vector, oldest first."""

    def remaining_weights(self) -> list[float] | None:
        """The mix of the steps to add to the newest iterate, or None if that would not bring it closer."""
        products = np.zeros((WINDOW, WINDOW))
        for part in self.graph.each(self.rows, self._products):
            products += part
        if not (products.diagonal() > 0).all():
            return None
        weights = _smallest_mix(products)

        def gain(block: slice) -> float:
            return float(np.abs(self.steps[-1][block]).sum() - np.abs(self.mix(block, weights)).sum())

        if not all(map(math.isfinite, weights)) or self.graph.total(self.rows, gain) <= 0:
            return None
        return [-weight for weight in accumulate(weights[:-1], initial=0.0)]

    def mix(self, block: slice, weights: list[float]) -> Vector:
        mixed = np.zeros(block.stop - block.start)
        for step, weight in zip(self.steps, weights, strict=True):
            mixed += weight * step[block]
        return mixed

    def _products(self, block: slice) -> Vector:
        products = np.empty((WINDOW, WINDOW))
        for i in range(WINDOW):
            for j in range(i + 1):
                products[i, j] = products[j, i] = (self.steps[i][block] * self.steps[j][block]).sum()
        return products


def _smallest_mix(products: Vector) -> list[float]:
    """The weights, summing to 1, of the shortest mix of vectors that have those inner products."""
    system = np.column_stack([products + np.diag(_RIDGE * products.diagonal()), np.ones(WINDOW)])
    # Eliminated by hand, because LAPACK's last bits differ between processors.
    with np.errstate(all="ignore"):
        for pivot in range(WINDOW):
            row = system[pivot] / system[pivot, pivot]
            system -= system[:, [pivot]] * row
            system[pivot] = row
        return list(system[:, -1] / system[:, -1].sum())
