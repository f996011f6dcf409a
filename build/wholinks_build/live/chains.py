"""Changes since the index was written, as linked chains in flat arrays.

Each host has a first-out and a first-in record, and each record a next-out and a next-in. A record adds or
removes one link. Records are only ever put at the front, so the first one met for a link is the one that counts,
and an insert searches nothing. Record 0 ends a chain.

The arrays are address space that is reserved once and takes memory only where it is written, so they never move.
"""

import mmap

import numpy as np

from wholinks.errors import InputError
from wholinks.format.layout import Direction
from wholinks.wording import counted
from wholinks_build.live.batches import Flags, pack, run_starts
from wholinks_build.work.arrays import Bytes, Ids, Keys, Offsets
from wholinks_build.work.kernel import kernel

# A record's columns.
_SOURCE, _TARGET, _NEXT_OUT, _NEXT_IN = range(4)
# A host's columns: its first records.
_OUT, _IN = range(2)
_SIDES = {"out": _OUT, "in": _IN}

UNCHANGED, ADDED, REMOVED = 0, 1, 2


class Chains:
    def __init__(self, hosts: int, capacity: int) -> None:
        self.capacity = capacity
        self.count = 0
        self.first = _reserve_table(hosts, columns=2)
        self.records = _reserve_table(capacity + 1, columns=4)
        self.kinds = _reserve(capacity + 1)

    def require_room(self, changes: int) -> None:
        if self.count + changes > self.capacity:
            raise InputError(
                f"An index holds at most {counted(self.capacity, 'unsaved change')}. "
                "Call compact() first, or open it with a larger max_changes."
            )

    def append(self, source: int, target: int, kind: int) -> None:
        self.require_room(1)
        # Counted first: an interrupt then leaves a blank record, and never one that would be written twice.
        self.count += 1
        _append(self.first, self.records, self.kinds, self.count, source, target, kind)

    def extend(self, sources: Ids, targets: Ids, kind: int) -> None:
        self.require_room(len(sources))
        self.count += len(sources)
        _extend(self.first, self.records, self.kinds, self.count - len(sources) + 1, sources, targets, kind)

    def touches(self, host: int, direction: Direction) -> bool:
        return bool(self.first[host, _SIDES[direction]])

    def kinds_of(self, sources: Ids, targets: Ids) -> Bytes:
        """The last change to each of those links."""
        kinds = np.empty(len(sources), np.uint8)
        _last_changes(self.first, self.records, self.kinds, sources, targets, kinds)
        return kinds

    def changes_at(self, hosts: Ids, direction: Direction) -> tuple[Keys, Flags]:
        """Ascending keys of (place in `hosts`, neighbour) for their changed links, and which of those now exist."""
        next_column, neighbour_column = (_NEXT_OUT, _TARGET) if direction == "out" else (_NEXT_IN, _SOURCE)
        heads = self.first[hosts, _SIDES[direction]]
        lengths = np.empty(len(hosts), np.int64)
        _walk(self.records, next_column, heads, lengths, np.empty(0, np.uint32))
        numbers = np.empty(lengths.sum(), np.uint32)
        _walk(self.records, next_column, heads, lengths, numbers)
        rows = np.repeat(np.arange(len(hosts)), lengths)
        return _first_of_each(pack(rows, self.records[numbers, neighbour_column]), self.kinds[numbers])

    def changes(self) -> tuple[Keys, Flags]:
        """Ascending keys of (source, target) for all changed links, and which of those now exist."""
        newest_first = slice(self.count, 0, -1)
        records = self.records[newest_first]
        return _first_of_each(pack(records[:, _SOURCE], records[:, _TARGET]), self.kinds[newest_first])


def _reserve_table(rows: int, columns: int) -> Ids:
    return _reserve(rows * columns * np.dtype(np.uint32).itemsize).view(np.uint32).reshape(rows, columns)


def _reserve(size: int) -> Bytes:
    try:
        return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)
    except OSError as error:
        raise InputError(
            f"Cannot reserve {size:,} bytes for changes: {error.strerror}. Open the index with a smaller max_changes."
        ) from None


def _first_of_each(keys: Keys, kinds: Bytes) -> tuple[Keys, Flags]:
    order = np.argsort(keys, kind="stable")
    order = order[run_starts(keys[order])]
    return keys[order], kinds[order] == ADDED


@kernel
def _append(first: Ids, records: Ids, kinds: Bytes, number: int, source: int, target: int, kind: int) -> None:
    records[number, _SOURCE], records[number, _TARGET] = source, target
    records[number, _NEXT_OUT], records[number, _NEXT_IN] = first[source, _OUT], first[target, _IN]
    kinds[number] = kind
    first[source, _OUT] = first[target, _IN] = number


@kernel
def _extend(first: Ids, records: Ids, kinds: Bytes, number: int, sources: Ids, targets: Ids, kind: int) -> None:
    for link in range(len(sources)):
        _append(first, records, kinds, number + link, sources[link], targets[link], kind)


@kernel
def _walk(records: Ids, next_column: int, heads: Ids, lengths: Offsets, numbers: Ids) -> None:
    """Measure the chains, and list their records if `numbers` has the room."""
    found = 0
    for row in range(len(heads)):
        number, start = heads[row], found
        while number:
            if found < len(numbers):
                numbers[found] = number
            found += 1
            number = records[number, next_column]
        lengths[row] = found - start


@kernel
def _last_changes(first: Ids, records: Ids, kinds: Bytes, sources: Ids, targets: Ids, found: Bytes) -> None:
    """A link's records are in two chains. Walking both in step costs only as much as the shorter."""
    for link in range(len(sources)):
        source, target = sources[link], targets[link]
        leaving, arriving = first[source, _OUT], first[target, _IN]
        found[link] = UNCHANGED
        while leaving and arriving:
            if records[leaving, _TARGET] == target:
                found[link] = kinds[leaving]
                break
            if records[arriving, _SOURCE] == source:
                found[link] = kinds[arriving]
                break
            leaving, arriving = records[leaving, _NEXT_OUT], records[arriving, _NEXT_IN]
