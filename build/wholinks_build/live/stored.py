"""Reads of one direction's files. Nothing read from them is used as an index before it is checked."""

from pathlib import Path

import numpy as np

from wholinks.errors import DataError
from wholinks.format.layout import Direction
from wholinks_build.csr.files import Csr
from wholinks_build.live.batches import Flags, Lists
from wholinks_build.work.arrays import Ids, Offsets
from wholinks_build.work.kernel import kernel
from wholinks_build.work.pieces import gather

BAD_ID = "holds an id past the last host"
BAD_OFFSET = "holds an offset that is out of order"


def damaged(path: Path, fault: str) -> DataError:
    return DataError(f"{path} {fault}. The index is damaged; build it again.")


class StoredLists:
    """A host past the last one is new, and has an empty list here."""

    def __init__(self, csr: Csr, folder: Path, direction: Direction) -> None:
        self.csr, self._hosts, self._stem = csr, csr.hosts, folder / direction
        self.trusted = False
        """Set once all the ids have been checked."""

    def one(self, host: int) -> Ids:
        return self._checked(self._unchecked(host))

    def degree(self, host: int) -> int:
        return len(self._unchecked(host))

    def holds(self, host: int, neighbour: int) -> bool:
        return _holds(self._unchecked(host), neighbour)

    def many(self, hosts: Ids) -> Lists:
        starts, stops = self.bounds(hosts)
        ids, offsets = gather(self.csr.ids, starts, stops - starts)
        return Lists(offsets, self._checked(ids))

    def hold(self, hosts: Ids, neighbours: Ids) -> Flags:
        found = np.empty(len(hosts), np.bool_)
        _search_lists(self.csr.ids, *self.bounds(hosts), neighbours, found)
        return found

    def bounds(self, hosts: Ids) -> tuple[Offsets, Offsets]:
        starts, stops = np.empty(len(hosts), np.int64), np.empty(len(hosts), np.int64)
        if not _read_bounds(self.csr.offsets, len(self.csr.ids), hosts, starts, stops):
            raise self._bad_offset()
        return starts, stops

    def _unchecked(self, host: int) -> Ids:
        ids, offsets = self.csr.ids, self.csr.offsets
        if host >= self._hosts:
            return ids[:0]
        start, stop = offsets.item(host), offsets.item(host + 1)
        if not 0 <= start <= stop <= len(ids):
            raise self._bad_offset()
        return ids[start:stop]

    def _checked(self, ids: Ids) -> Ids:
        if not self.trusted and len(ids) and ids.max() >= self._hosts:
            raise damaged(self._stem.with_suffix(".dat"), BAD_ID)
        return ids

    def _bad_offset(self) -> DataError:
        return damaged(self._stem.with_suffix(".off"), BAD_OFFSET)


@kernel
def _read_bounds(offsets: Offsets, links: int, hosts: Ids, starts: Offsets, stops: Offsets) -> bool:
    last = len(offsets) - 1
    for row in range(len(hosts)):
        host = int(hosts[row])
        starts[row], stops[row] = offsets[min(host, last)], offsets[min(host + 1, last)]
        if not 0 <= starts[row] <= stops[row] <= links:
            return False
    return True


@kernel
def _holds(ids: Ids, wanted: int) -> bool:
    low, high = 0, len(ids)
    while low < high:
        middle = (low + high) >> 1
        if ids[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low < len(ids) and ids[low] == wanted


@kernel
def _search_lists(ids: Ids, starts: Offsets, stops: Offsets, wanted: Ids, found: Flags) -> None:
    for row in range(len(wanted)):
        found[row] = _holds(ids[starts[row] : stops[row]], wanted[row])
