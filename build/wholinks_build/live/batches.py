"""The answer for a batch of hosts, and the packed form in which such answers are combined.

A key is `(row << 32) | id`. The keys of a batch ascend, so set operations on all its lists are one array operation.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks_build.work.arrays import Ids, Keys, Offsets

Flags = NDArray[np.bool_]

_HALF = np.uint64(32)


@dataclass(frozen=True, eq=False)
class Lists:
    """One ascending list of ids for each host asked about: list `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    offsets: Offsets
    ids: Ids

    @classmethod
    def of_keys(cls, keys: Keys, rows: int) -> Lists:
        firsts = np.arange(rows + 1, dtype=np.uint64) << _HALF
        return cls(keys.searchsorted(firsts), keys.astype(np.uint32))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Ids:
        row = range(len(self))[row]
        return self.ids[self.offsets[row] : self.offsets[row + 1]]

    def __iter__(self) -> Iterator[Ids]:
        return (self.ids[start:stop] for start, stop in pairwise(self.offsets))

    @property
    def lengths(self) -> Offsets:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def rows(self) -> Ids:
        """For each of `ids`, the number of its list."""
        return np.repeat(np.arange(len(self), dtype=np.uint32), self.lengths)

    @property
    def packed(self) -> Keys:
        return pack(self.rows, self.ids)


def pack(high: NDArray[Any], low: NDArray[Any]) -> Keys:
    keys = high.astype(np.uint64)
    keys <<= _HALF
    keys |= low.astype(np.uint32, copy=False)
    return keys


def unpack(keys: Keys) -> tuple[Ids, Ids]:
    return (keys >> _HALF).astype(np.uint32), keys.astype(np.uint32)


def among(values: NDArray[Any], ascending: NDArray[Any]) -> Flags:
    """Which values are in the sorted array. Unlike `np.isin`, this sorts nothing."""
    if not len(ascending):
        return np.zeros(len(values), np.bool_)
    found: Flags = ascending.take(ascending.searchsorted(values), mode="clip") == values
    return found


def run_starts(ascending: NDArray[Any]) -> Flags:
    """Marks the first of each run of equal values."""
    starts = np.ones(len(ascending), np.bool_)
    np.not_equal(ascending[1:], ascending[:-1], out=starts[1:])
    return starts
