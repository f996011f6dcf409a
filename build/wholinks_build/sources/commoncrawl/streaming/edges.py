"""The two passes over the edges. The first finds the neighbours, the second their degrees and the links among them.

A link counts once, however often it is written. Parts are sorted and dealt by target, so its repeats lie side by side.
The first pass finds the targets of which that is not sure. The second sets their links aside, to be sorted on disk.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from wholinks.errors import DataError
from wholinks.provenance import SourceFile
from wholinks_build.indexing.numbering import NO_HOST
from wholinks_build.indexing.runs import key_ranges, save_run
from wholinks_build.sources.checksums import Checksum
from wholinks_build.sources.commoncrawl.streaming import bitsets
from wholinks_build.sources.commoncrawl.streaming.bitsets import add, has, member_number
from wholinks_build.sources.commoncrawl.streaming.vertices import NO_IDS, Aliases
from wholinks_build.sources.commoncrawl.text import Published, edge_blocks
from wholinks_build.work.arrays import Ids, Keys
from wholinks_build.work.kernel import kernel

_HALF, _LAST_KEY = np.uint64(32), np.uint64((1 << 64) - 1)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# A host with the greatest degree that the stats claim has about so many of its links sampled, and so is never missed.
_SAMPLES_OF_A_HUB = 40
_LINKS_A_RUN = 1 << 20


@dataclass
class Seen:
    """What the first pass found in one part or in several. The sets are bitsets."""

    sources: Ids
    targets: Ids
    unsure: Ids
    """Targets whose links may have repeats that lie apart."""
    neighbours: Ids = field(default_factory=NO_IDS.copy)
    hubs: Ids = field(default_factory=NO_IDS.copy)
    """A sample of the vertices, in which are those with the greatest degrees."""
    parts: dict[int, tuple[int, SourceFile]] = field(default_factory=dict)
    """Each one's count of lines, and its checksum."""

    @classmethod
    def nothing(cls, vertices: int) -> Seen:
        return cls(bitsets.empty(vertices), bitsets.empty(vertices), bitsets.empty(vertices))

    def add(self, other: Seen) -> None:
        self.unsure |= other.unsure | (self.targets & other.targets)
        self.sources |= other.sources
        self.targets |= other.targets
        self.neighbours, self.hubs = united(self.neighbours, other.neighbours), united(self.hubs, other.hubs)
        self.parts |= other.parts


def united(*ids: Ids) -> Ids:
    """Ascending, and each once."""
    return _each_once(np.sort(np.concatenate([NO_IDS, *ids])))


def _each_once[Array: (Ids, Keys)](ascending: Array) -> Array:
    return np.concatenate([ascending[:1], ascending[1:][ascending[1:] != ascending[:-1]]])


def find_neighbours(path: Published, number: int, vertices: int, listed: Ids, claims: dict[str, int]) -> Seen:
    """`listed` is a bitset."""
    seen, checksum, lines = Seen.nothing(vertices), Checksum(path.name), 0
    limits = np.array([_sampling_limit(claims.get(key)) for key in ("maxoutdegree", "maxindegree")], np.uint64)
    neighbours, hubs, last_key, is_sorted = [], [], np.zeros(1, np.uint64), True
    for sources, targets in edge_blocks(path, vertices, checksum):
        is_sorted &= _mark(sources, targets, seen.sources, seen.targets, last_key)
        found = np.empty((2, 2 * len(sources)), np.uint32)
        near, sampled = _find(sources, targets, listed, limits, found[0], found[1])
        neighbours.append(found[0, :near].copy())
        hubs.append(found[1, :sampled].copy())
        lines += len(sources)
    seen.neighbours, seen.hubs = united(*neighbours), united(*hubs)
    seen.parts[number] = lines, checksum.described()
    if not is_sorted:
        seen.unsure = seen.targets
    return seen


def _sampling_limit(greatest_degree: int | None) -> int:
    """A link is sampled if 32 bits of its hash are below this."""
    return 0 if greatest_degree is None else (_SAMPLES_OF_A_HUB << 32) // max(greatest_degree, 1)


@kernel
def _key(source: np.uint32, target: np.uint32) -> np.uint64:
    return (np.uint64(source) << _HALF) | np.uint64(target)


@kernel
def _mark(sources: Ids, targets: Ids, seen_sources: Ids, seen_targets: Ids, last_key: Keys) -> bool:
    """Returns whether the links go on in order from `last_key`, which it moves on."""
    is_sorted, previous = True, last_key[0]
    for link in range(len(sources)):
        add(seen_sources, sources[link])
        add(seen_targets, targets[link])
        key = _key(sources[link], targets[link])
        is_sorted &= key >= previous
        previous = key
    last_key[0] = previous
    return is_sorted


@kernel
def _find(sources: Ids, targets: Ids, listed: Ids, limits: Keys, neighbours: Ids, hubs: Ids) -> tuple[int, int]:
    """Returns how many `neighbours` and `hubs` it wrote."""
    near = sampled = 0
    for link in range(len(sources)):
        source, target = sources[link], targets[link]
        if has(listed, source) | has(listed, target):
            neighbours[near], neighbours[near + 1] = source, target
            near += 2
        mixed = _key(source, target) * _MIXER
        chance = ((mixed ^ (mixed >> _HALF)) * _MIXER) >> _HALF
        if chance < limits[0]:
            hubs[sampled] = source
            sampled += 1
        if chance < limits[1]:
            hubs[sampled] = target
            sampled += 1
    return near, sampled


@dataclass
class Counts:
    """What the second pass found in one part or in several."""

    degrees: Ids
    """The in-degrees and the out-degrees of the tracked hosts, with one spare column."""
    links: int = 0
    set_aside: list[Path] = field(default_factory=list)
    """Sorted runs of the links that are not counted yet."""

    def add(self, other: Counts) -> None:
        self.degrees += other.degrees
        self.links += other.links
        self.set_aside += other.set_aside


@dataclass(frozen=True)
class Tracking:
    """What the second pass looks for."""

    vertices: int
    tracked: Keys
    """A numbered bitset of the hosts whose degrees are counted."""
    in_cut: Ids
    """For each of those, its number in the cut, or `NO_HOST`."""
    irregular: Ids
    """A bitset of the vertices whose links are set aside."""
    aliases: Aliases
    nameless: Ids

    def no_counts(self) -> Counts:
        return Counts(np.zeros((2, len(self.in_cut) + 1), np.uint32))

    def count_part(self, path: Published, lines: int, pairs: Path) -> Counts:
        """The cut's links go to the file `pairs`. `lines` is what the first pass counted."""
        counts, last_key, aside = self.no_counts(), np.array([_LAST_KEY]), list[Keys]()

        def save_aside() -> None:
            counts.set_aside.append(save_run(Path(f"{pairs}-aside-{len(counts.set_aside)}"), np.concatenate(aside)))
            aside.clear()

        with pairs.open("wb") as file:
            for sources, targets in edge_blocks(path, self.vertices):
                lines -= len(sources)
                keys = np.empty(len(sources), np.uint64)
                regular, irregular = _sift(sources, targets, self.irregular, last_key, keys)
                self.count(sources[:regular], targets[:regular], counts, file)
                if irregular:
                    aside.append(self._between_hosts(keys[:irregular]))
                    if sum(map(len, aside)) >= _LINKS_A_RUN:
                        save_aside()
        if aside:
            save_aside()
        if lines:
            raise DataError(f"{path} changed between its two readings.")
        return counts

    def count(self, sources: Ids, targets: Ids, counts: Counts, file: BinaryIO | None) -> None:
        """The links must differ from each other, and from all that were counted before."""
        pairs = np.empty((len(sources), 2), np.uint32)
        kept = _count(sources, targets, self.tracked, self.in_cut, counts.degrees[0], counts.degrees[1], pairs)
        counts.links += len(sources)
        if file:
            file.write(pairs[:kept].ravel().data)

    def _between_hosts(self, keys: Keys) -> Keys:
        sources, targets = map(self.aliases.resolved, _ends(keys))
        is_link = (sources != targets) & ~np.isin(sources, self.nameless) & ~np.isin(targets, self.nameless)
        between: Keys = (sources[is_link].astype(np.uint64) << _HALF) | targets[is_link]
        return between


def links_in(runs: list[Path]) -> Iterator[tuple[Ids, Ids]]:
    """The links that were set aside, each once."""
    for key_range in key_ranges(runs, _LINKS_A_RUN, np.array([0, _LAST_KEY], np.uint64)):
        yield _ends(_each_once(key_range.read()))


def _ends(keys: Keys) -> tuple[Ids, Ids]:
    return (keys >> _HALF).astype(np.uint32), keys.astype(np.uint32)


@kernel
def _sift(sources: Ids, targets: Ids, irregular: Ids, last_key: Keys, aside: Keys) -> tuple[int, int]:
    """Drops self-links and adjacent repeats. Returns how many links it moved to the front, and how many to `aside`."""
    front, others, previous = np.uint64(0), 0, last_key[0]
    for link in range(len(sources)):
        source, target = sources[link], targets[link]
        key = _key(source, target)
        if key == previous or source == target:
            continue
        previous = key
        if has(irregular, source) | has(irregular, target):
            aside[others] = key
            others += 1
        else:
            sources[front], targets[front] = source, target
            front += np.uint64(1)
    last_key[0] = previous
    return int(np.int64(front)), others


@kernel
def _count(sources: Ids, targets: Ids, tracked: Keys, in_cut: Ids, inward: Ids, outward: Ids, pairs: Ids) -> int:
    """Returns how many `pairs` it wrote."""
    kept = np.uint64(0)
    for link in range(len(sources)):
        target, has_target = member_number(tracked, targets[link]), has(tracked, targets[link])
        # Adding 0 to another host's degree is quicker than a branch that cannot be predicted.
        inward[target] += has_target
        if has(tracked, sources[link]):
            source = member_number(tracked, sources[link])
            outward[source] += 1
            pairs[kept, 0], pairs[kept, 1] = in_cut[source], in_cut[target * has_target]
            kept += has_target & np.uint64((pairs[kept, 0] != NO_HOST) & (pairs[kept, 1] != NO_HOST))
    return int(np.int64(kept))
