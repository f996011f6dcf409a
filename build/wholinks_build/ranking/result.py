"""What a ranking returns, and when an iteration stops."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wholinks.errors import InputError
from wholinks_build.work.progress import progress

Vector = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Scores:
    values: Vector
    """By id. Higher is better, and none is negative."""
    label: str
    """Such as "pagerank", "harmonic (estimated)" or "katz (not converged)"."""
    converged: bool = True

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, ids: Any) -> Any:
        return self.values[ids]

    @classmethod
    def iterated(cls, values: Vector, name: str, converged: bool) -> Scores:
        return cls(values, name if converged else f"{name} (not converged)", converged)


@dataclass(frozen=True)
class Stop:
    tolerance: float = 1e-9
    max_rounds: int = 1000

    def __post_init__(self) -> None:
        if not 0 < self.tolerance < 1:
            raise InputError(f"The tolerance must be above 0 and below 1, not {self.tolerance}.")
        if self.max_rounds < 1:
            raise InputError(f"max_rounds must be at least 1, not {self.max_rounds}.")

    def reached(self, name: str, errors: Iterator[float]) -> bool:
        """Run an iteration that yields its error after each round. True if that fell within the tolerance."""
        with progress(f"Ranking by {name}", 1) as bar:
            for rounds, error in enumerate(islice(errors, self.max_rounds), 1):
                if error <= self.tolerance:
                    bar.update(1 - bar.n)
                    return True
                # Errors shrink by a steady factor, so their logarithm tells the time left.
                done = max(bar.n, rounds / self.max_rounds, math.log(error, self.tolerance))
                bar.update(done - bar.n)
        return False


DEFAULT_STOP = Stop()
