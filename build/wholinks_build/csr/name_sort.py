"""Sorting and searching names in memory, in byte order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import DataError
from wholinks_build.csr.name_table import NameTable
from wholinks_build.work.arrays import Bytes, Ids, Keys, Offsets
from wholinks_build.work.kernel import kernel

_WORD = 8
_LAST_BYTE = np.uint64(0xFF)
# Up to so many names are sorted by insertion.
_FEW = 24
# Pivots are picked by Park and Miller's generator.
_MULTIPLIER, _MODULUS = 48271, 2**31 - 1


class Matches(NamedTuple):
    places: Offsets
    """For each key, how many names come before it."""
    found: NDArray[np.bool_]
    """Whether the name in that place is the key."""


def distinct(names: NameTable) -> tuple[NameTable, Ids | None]:
    """The names sorted, each once, and where each went. None where they were so already."""
    if _ascending(names.data, names.offsets):
        return names, None
    order = np.arange(len(names), dtype=np.uint32)
    starts_run = np.zeros(len(names), np.uint8)
    _sort(names.data, names.offsets, order, np.empty(len(names), np.uint64), starts_run)
    places = np.empty(len(names), np.uint32)
    places[order] = np.cumsum(starts_run, dtype=np.uint32) - 1
    return names.take(order[starts_run.view(np.bool_)]), places


def search(names: NameTable, keys: NameTable) -> Matches:
    """Binary search in sorted `names`. It checks each offset that it reads."""
    places, found = np.empty(len(keys), np.int64), np.zeros(len(keys), np.bool_)
    if not _search(names.data, names.offsets, keys.data, keys.offsets, places, found):
        raise DataError("A table of names holds an offset that is out of order. The index is damaged; build it again.")
    return Matches(places, found)


def positions(names: NameTable, keys: NameTable) -> Offsets:
    return search(names, keys).places


@kernel
def _ascending(data: Bytes, offsets: Offsets) -> bool:
    for name in range(1, len(offsets) - 1):
        one, two, end = offsets[name - 1], offsets[name], offsets[name + 1]
        split = two
        while one < split and two < end and data[one] == data[two]:
            one += 1
            two += 1
        if two == end or (one < split and data[one] > data[two]):
            return False
    return True


@kernel
def _search(
    data: Bytes, offsets: Offsets, key_data: Bytes, key_offsets: Offsets, places: Offsets, found: NDArray[np.bool_]
) -> bool:
    for key in range(len(places)):
        low, high = 0, len(offsets) - 1
        while low < high:
            middle = (low + high) // 2
            at, end = offsets[middle], offsets[middle + 1]
            if not 0 <= at <= end <= len(data):
                return False
            key_at, key_end = key_offsets[key], key_offsets[key + 1]
            while at < end and key_at < key_end and data[np.uint64(at)] == key_data[np.uint64(key_at)]:
                at += 1
                key_at += 1
            if key_at < key_end and (at == end or data[at] < key_data[key_at]):
                low = middle + 1
            else:
                high = middle
                found[key] = at == end and key_at == key_end
        places[key] = low
    return True


@kernel
def _sort(data: Bytes, offsets: Offsets, order: Ids, words: Keys, starts_run: Bytes) -> None:
    """Sort by eight bytes at a time: quicksort on those, then the same for each run that they leave tied."""
    pending = [(0, len(order), 0, True)]
    seed = 1
    while pending:
        low, high, depth, unread = pending.pop()
        if unread:
            for at in range(low, high):
                start, end = offsets[order[at]] + depth, offsets[order[at] + 1]
                word = np.uint64(0)
                for byte in range(start, start + _WORD):
                    word = (word << np.uint64(8)) | np.uint64(data[byte] if byte < end else 0)
                words[at] = word
        if high - low > _FEW:
            seed = (seed * _MULTIPLIER) % _MODULUS
            pivot = words[low + seed % (high - low)]
            # Without a branch, since it could not be predicted. If nothing is below the pivot, its equals go first.
            split = low
            for bound in (pivot, pivot + np.uint64(1)):
                for at in range(low, high):
                    word, name = words[at], order[at]
                    words[at], order[at] = words[split], order[split]
                    words[split], order[split] = word, name
                    split += word < bound
                if split > low:
                    break
            pending.append((split, high, depth, False))
            if bound == pivot:
                pending.append((low, split, depth, False))
                continue
            high = split
        else:
            for at in range(low + 1, high):
                word, name, hole = words[at], order[at], at
                while hole > low and words[hole - 1] > word:
                    words[hole], order[hole] = words[hole - 1], order[hole - 1]
                    hole -= 1
                words[hole], order[hole] = word, name
        while low < high:
            stop = low + 1
            while stop < high and words[stop] == words[low]:
                stop += 1
            starts_run[low] = 1
            names_go_on = (words[low] & _LAST_BYTE) != 0
            if stop - low > 1 and names_go_on:
                pending.append((low, stop, depth + _WORD, True))
            low = stop
