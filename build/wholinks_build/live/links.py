"""The links as they are now, by id: the stored lists merged with the chains."""

import mmap
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wholinks.errors import InputError, quoted
from wholinks.format.layout import Direction
from wholinks_build.csr.files import Csr, IndexFiles
from wholinks_build.live.batches import Flags, Lists, among, unpack
from wholinks_build.live.chains import ADDED, UNCHANGED, Chains
from wholinks_build.live.stored import StoredLists
from wholinks_build.ranking.sweeps import Rows
from wholinks_build.work.arrays import Ids, Keys, Offsets, frozen, spans, zeros_within

_HOSTS_A_STEP = 1 << 16


def require_direction(direction: Direction) -> Direction:
    if direction not in ("in", "out"):
        raise InputError(f"The direction must be 'in' or 'out', not {quoted(direction)}.")
    return direction


def require_whole(files: IndexFiles) -> None:
    if "cut" in files.facts:
        raise InputError(
            f"{files.folder} is cut from a larger graph, whose ranks and degrees it shows. Change the whole graph."
        )


class _Merged(NamedTuple):
    changes: int
    """How many there were when it was merged."""
    csr: Csr


class Links:
    """Every id given here must be a host's, and every batch a writable, contiguous array."""

    def __init__(self, files: IndexFiles, capacity: int) -> None:
        self.stored: dict[Direction, StoredLists] = {
            "out": StoredLists(files.outbound, files.folder, "out"),
            "in": StoredLists(files.inbound, files.folder, "in"),
        }
        self.chains: Chains | None = None
        self._files, self._capacity = files, capacity
        self._merged: dict[Direction, _Merged] = {}

    @property
    def changes(self) -> int:
        return self.chains.count if self.chains else 0

    def writable(self) -> Chains:
        if self.chains is None:
            require_whole(self._files)
            # Each change can bring two new hosts.
            self.chains = Chains(self.stored["out"].csr.hosts + 2 * self._capacity, self._capacity)
        return self.chains

    def one(self, host: int, direction: Direction) -> Ids:
        if self.chains and self.chains.touches(host, direction):
            return frozen(self.many(np.array([host], np.uint32), direction).ids)
        return self.stored[direction].one(host)

    def many(self, hosts: Ids, direction: Direction) -> Lists:
        stored = self.stored[direction].many(hosts)
        if self.chains is None:
            return stored
        changed, exist = self.chains.changes_at(hosts, direction)
        if not len(changed):
            return stored
        if not len(stored.ids):
            return Lists.of_keys(changed[exist], len(hosts))
        keys = stored.packed
        # The stable sort merges the two ascending runs in one pass.
        merged = np.sort(np.concatenate([keys[~among(keys, changed)], changed[exist]]), kind="stable")
        return Lists.of_keys(merged, len(hosts))

    def degree(self, host: int, direction: Direction) -> int:
        if self.chains and self.chains.touches(host, direction):
            return int(self.degrees(np.array([host], np.uint32), direction)[0])
        return self.stored[direction].degree(host)

    def degrees(self, hosts: Ids, direction: Direction) -> Offsets:
        starts, stops = self.stored[direction].bounds(hosts)
        degrees = stops - starts
        if self.chains:
            changed, exist = self.chains.changes_at(hosts, direction)
            rows, neighbours = unpack(changed)
            np.add.at(degrees, rows, exist.astype(np.int64) - self.stored[direction].hold(hosts[rows], neighbours))
        return degrees

    def has(self, source: int, target: int) -> bool:
        if self.chains and self.chains.touches(source, "out"):
            return bool(self.exist(np.array([source], np.uint32), np.array([target], np.uint32))[0])
        return self.stored["out"].holds(source, target)

    def exist(self, sources: Ids, targets: Ids) -> Flags:
        found = self.stored["out"].hold(sources, targets)
        if self.chains is None:
            return found
        kinds = self.chains.kinds_of(sources, targets)
        return np.where(kinds == UNCHANGED, found, kinds == ADDED)

    def count(self) -> int:
        stored = self.stored["out"]
        changed, exist = self.changed()
        return len(stored.csr.ids) + int(exist.sum()) - int(stored.hold(*unpack(changed)).sum())

    def changed(self) -> tuple[Keys, Flags]:
        """Ascending keys of (source, target) for the changed links, and which of those now exist."""
        return self.chains.changes() if self.chains else (np.empty(0, np.uint64), np.empty(0, np.bool_))

    def whole(self, direction: Direction, hosts: int, scratch: Path) -> Csr:
        """The stored files themselves, or after a change a merged copy in nameless files. Verify them first."""
        if not self.changes:
            return self.stored[direction].csr
        if direction not in self._merged or self._merged[direction].changes != self.changes:
            self._merged[direction] = _Merged(self.changes, self._merge(direction, hosts, scratch))
        return self._merged[direction].csr

    def _merge(self, direction: Direction, hosts: int, scratch: Path) -> Csr:
        stored = self.stored[direction].csr
        steps = [(block.start, block.stop) for block in Rows(stored).blocks]
        steps += [(stored.hosts + a, stored.hosts + b) for a, b in spans(hosts - stored.hosts, _HOSTS_A_STEP)]
        offsets = zeros_within(0, scratch, hosts + 1, np.int64)
        with tempfile.TemporaryFile(dir=scratch) as file:
            for start, stop in steps:
                lists = self.many(np.arange(start, stop, dtype=np.uint32), direction)
                offsets[start : stop + 1] = offsets[start] + lists.offsets
                file.write(lists.ids.data)
            file.flush()
            ids = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if offsets[-1] else b""
            return Csr(frozen(offsets), np.frombuffer(ids, np.uint32))
