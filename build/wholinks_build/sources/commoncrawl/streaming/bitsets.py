"""Sets of vertices, as one bit for each id."""

import numpy as np

from wholinks_build.work.arrays import Ids, Keys
from wholinks_build.work.kernel import kernel

_SHIFT, _PLACE, _ONE, _HALF = np.uint64(5), np.uint64(31), np.uint64(1), np.uint64(32)


def empty(vertices: int) -> Ids:
    return np.zeros(vertices // 32 + 1, np.uint32)


def of(ids: Ids, vertices: int) -> Ids:
    bits = empty(vertices)
    np.bitwise_or.at(bits, ids >> 5, np.uint32(1) << (ids & 31))
    return bits


def size(bits: Ids) -> int:
    return int(np.bitwise_count(bits).sum(dtype=np.int64))


def numbered(bits: Ids) -> Keys:
    """Each word with the number of members before it in its upper half, so that one read gives `member_number`."""
    counts = np.bitwise_count(bits)
    return (np.cumsum(counts, dtype=np.uint64) - counts) << _HALF | bits


@kernel
def add(bits: Ids, vertex: np.uint32) -> None:
    bits[np.uint64(vertex) >> _SHIFT] |= _ONE << (np.uint64(vertex) & _PLACE)


@kernel
def has(bits: Ids | Keys, vertex: np.uint32) -> np.uint64:
    """1 or 0, also for a set that is `numbered`."""
    return (np.uint64(bits[np.uint64(vertex) >> _SHIFT]) >> (np.uint64(vertex) & _PLACE)) & _ONE


@kernel
def member_number(words: Keys, vertex: np.uint32) -> np.uint64:
    """How many members of a `numbered` set have a lower id."""
    word = words[np.uint64(vertex) >> _SHIFT]
    lower, count = word & ((_ONE << (np.uint64(vertex) & _PLACE)) - _ONE), np.uint64(0)
    # The compiler makes one instruction of this loop.
    while lower:
        lower &= lower - _ONE
        count += _ONE
    return np.uint64((word >> _HALF) + count)
