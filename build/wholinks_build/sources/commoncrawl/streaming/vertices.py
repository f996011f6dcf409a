"""Passes over the vertices: one that surveys them all, and others that pick a few."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholinks.names import reverse
from wholinks.provenance import SourceFile
from wholinks_build.csr.name_sort import distinct
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.cutting import ids_of_site
from wholinks_build.sources.checksums import Checksum
from wholinks_build.sources.commoncrawl.naming import Lines, Named, numbers_of, vertex_lines
from wholinks_build.sources.commoncrawl.text import Published
from wholinks_build.work.arrays import Ids, Keys

BUCKETS = 1 << 16
NO_IDS = np.empty(0, np.uint32)

type Choice = Callable[[Lines], NDArray[np.intp]]


def buckets_of(hashes: Keys) -> NDArray[np.intp]:
    return (hashes[:, 1] >> np.uint64(48)).view(np.intp)


def add_to_sums(sums: Keys, hashes: Keys) -> None:
    """Two lists of names have the same sum in a bucket if they have the same names there, in whatever order."""
    np.add.at(sums, buckets_of(hashes), hashes[:, 0])


class SiteList:
    def __init__(self, sites: Sequence[str]) -> None:
        self._sites = {reverse(site): site for site in sites}
        self._keys = sorted(self._sites)

    def within(self, names: NameTable) -> Iterator[tuple[str, range]]:
        """Where sorted names lie in each site. A long list costs little, as only the sites near them are tried."""
        first, last = names[0], names[len(names) - 1]
        begun = [first[:length] for length in range(len(first)) if first[:length] in self._sites]
        for key in begun + self._keys[bisect_left(self._keys, first) : bisect_right(self._keys, last)]:
            for ids in ids_of_site(names, self._sites[key]):
                yield self._sites[key], ids


@dataclass
class Survey:
    """What one file of vertices holds."""

    named: Named
    described: SourceFile = field(init=False)
    sums: Keys = field(default_factory=lambda: np.zeros(BUCKETS, np.uint64))
    ends: list[str] = field(default_factory=list)
    """Its first and its last name, if it has any."""
    is_ascending: bool = True
    listed: list[Ids] = field(default_factory=list)
    """Without those that are withheld."""
    withheld: list[Ids] = field(default_factory=list)
    nameless: list[Ids] = field(default_factory=list)
    listed_sites: set[str] = field(default_factory=set)
    withheld_sites: set[str] = field(default_factory=set)


def survey(path: Published, listed: SiteList, withheld: SiteList) -> Survey:
    found, checksum = Survey(Named(path)), Checksum(path.name)
    for lines in vertex_lines(found.named, checksum):
        hashes, odd = lines.hashed()
        add_to_sums(found.sums, hashes)
        names = lines.names(odd, found.named)
        ordered, places = distinct(names)
        found.is_ascending &= places is None and (not found.ends or found.ends[1] < names[0])
        found.ends = [found.ends[0] if found.ends else names[0], names[len(names) - 1]]
        is_listed, is_withheld = np.zeros((2, len(ordered)), np.bool_)
        for site, ids in withheld.within(ordered):
            is_withheld[ids.start : ids.stop] = True
            found.withheld_sites.add(site)
        for site, ids in listed.within(ordered):
            is_listed[ids.start : ids.stop] = ~is_withheld[ids.start : ids.stop]
            if is_listed[ids.start : ids.stop].any():
                found.listed_sites.add(site)
        is_nameless = ordered.lengths == 0
        for kind, chosen in (found.listed, is_listed), (found.withheld, is_withheld), (found.nameless, is_nameless):
            if chosen.any():
                kind.append(lines.numbers[chosen if places is None else chosen[places]].astype(np.uint32))
    found.described = checksum.described()
    return found


def are_ascending(surveys: Sequence[Survey]) -> bool:
    """Then no name is there twice."""
    ends = [part.ends for part in surveys if part.ends]
    in_order = all(ends[at - 1][1] < ends[at][0] for at in range(1, len(ends)))
    return in_order and all(part.is_ascending for part in surveys)


class Picked(NamedTuple):
    """Some vertices, in the order of their ids."""

    names: NameTable
    hashes: Keys
    """Of the names as they are written, which is how the ranks have them."""

    @classmethod
    def joined(cls, parts: Sequence[Picked]) -> Picked:
        names = NameTable.joined([NameTable.of([]), *(part.names for part in parts)])
        return cls(names, np.concatenate([np.empty((0, 2), np.uint64), *(part.hashes for part in parts)]))

    @property
    def ids(self) -> Ids:
        return numbers_of(self.hashes)


def pick(path: Published, choice: Choice) -> Picked:
    parts = []
    for lines in vertex_lines(Named(path)):
        if len(chosen := choice(lines)):
            hashes, odd = (some := lines.take(chosen)).hashed()
            parts.append(Picked(some.names(odd), hashes))
    return Picked.joined(parts)


def with_ids(ids: Ids, lines: Lines) -> NDArray[np.intp]:
    """`ids` are ascending."""
    first = int(lines.numbers[0])
    start, stop = np.searchsorted(ids, np.array([first, first + len(lines.numbers)], np.uint32))
    return ids[start:stop].astype(np.intp) - first


def with_ids_or_buckets(ids: Ids, buckets: NDArray[np.bool_], lines: Lines) -> NDArray[np.intp]:
    chosen = buckets[buckets_of(lines.hashed()[0])]
    chosen[with_ids(ids, lines)] = True
    return np.flatnonzero(chosen)


def with_host_hashes(hashes: Keys, lines: Lines) -> NDArray[np.intp]:
    return np.flatnonzero(np.isin(_host_hashes(lines), hashes))


def share_of_host_hashes(path: Published, share: int, shares: int) -> Keys:
    every = map(_host_hashes, vertex_lines(Named(path)))
    return np.concatenate([np.empty(0, np.uint64), *(hashes[hashes % np.uint64(shares) == share] for hashes in every)])


def _host_hashes(lines: Lines) -> Keys:
    """64 bits for each name, which are the same for two spellings of one host."""
    hashes, odd = lines.hashed()
    if odd.any():
        names = lines.names(odd)
        hashes, _ = Lines(names.data.copy(), lines.numbers, names.offsets[:-1].copy(), names.lengths).hashed()
    return hashes[:, 0]


class Aliases(NamedTuple):
    """The vertices that share their name with another. The first of each name stands for all."""

    ids: Ids = NO_IDS
    """Ascending."""
    firsts: Ids = NO_IDS

    @classmethod
    def among(cls, picked: Picked) -> Aliases:
        _, places = distinct(picked.names)
        if places is None:
            return cls()
        _, firsts, counts = np.unique(places, return_index=True, return_counts=True)
        shared = (counts[places] > 1) & (picked.names.lengths > 0)
        return cls(picked.ids[shared], picked.ids[firsts[places[shared]]])

    @property
    def surplus(self) -> Ids:
        surplus: Ids = self.ids[self.ids != self.firsts]
        return surplus

    def resolved(self, ids: Ids) -> Ids:
        if not len(self.ids):
            return ids
        at = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[at] == ids, self.firsts[at], ids)
