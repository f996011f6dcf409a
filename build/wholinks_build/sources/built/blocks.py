"""A site's graph in name order, as runs of blocks that any thread may decode."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wholinks.format.chunks import Leaf, Root, decode, require
from wholinks.format.layout import Direction, Kind
from wholinks.graph.graph import Graph
from wholinks.reader import SiteReader
from wholinks_build.csr.name_table import NameTable
from wholinks_build.sources.built.fields import Fields
from wholinks_build.sources.built.streams import StreamReader, Stretch
from wholinks_build.work.arrays import Bytes, Ids, Offsets, offsets_of
from wholinks_build.work.batches import in_batches
from wholinks_build.work.kernel import kernel

_BYTES_A_RUN = 1 << 20
# Blocks that pack very well still take room once they are decoded.
_LEAST_BYTES_A_BLOCK = _BYTES_A_RUN // 128


class Section(NamedTuple):
    """What a run of blocks has in one stream."""

    stretch: Stretch
    addresses: Offsets
    sizes: Offsets
    """Of each block's first chunk. The tails of its lists follow their heads."""


@dataclass(frozen=True)
class Run:
    graph: Graph
    root: Root
    first_ids: Offsets
    """Of each block, and then the end of the last."""
    sections: dict[str, Section]


class Hosts:
    """What `wholinks.format.chunks.Names` holds, for a whole run."""

    def __init__(self, run: Run) -> None:
        stretch, addresses, sizes = run.sections["names"]
        fields = Fields(stretch.chunks(Kind.NAMES, run.first_ids[:-1], addresses, sizes), 9)
        rows = np.diff(run.first_ids)
        self._rests = fields.names(8, rows)
        require(np.array_equal(fields.counts[0], rows), "a chunk's columns have the wrong length")
        self._shared = fields.bytes(0)
        self.first_rows = offsets_of(rows)
        self._lengths = self._shared + np.diff(self._rests.starts) - 1
        can_share = np.roll(self._lengths, 1)
        can_share[self.first_rows[:-1]] = 0
        require((self._shared <= can_share).all(), "a name shares more than the one before it has")
        self.counts: dict[Direction, Ids] = {"in": fields.column(1, rows), "out": fields.column(2, rows)}
        self.missing: dict[Direction, Ids] = {"in": fields.column(3, rows), "out": fields.column(4, rows)}
        self.skipped_ranks = fields.column(5, rows)
        self.uncaptured = fields.column(6, rows)
        self.positions = fields.column(7, rows)
        require(self.positions.max() < run.graph.hosts, "A rank is past the number of hosts.")

    def degrees(self, direction: Direction) -> Ids:
        """In the whole graph."""
        return self.counts[direction] + self.missing[direction]

    def keys(self) -> NameTable:
        rests, starts = self._rests
        offsets = offsets_of(self._lengths)
        text = np.empty(offsets[-1], np.uint8)
        _expand(self._shared, rests, starts, offsets, text)
        return NameTable(text, offsets)


@kernel
def _expand(shared: Bytes, rests: Bytes, starts: Offsets, offsets: Offsets, text: Bytes) -> None:
    previous = 0
    for row in range(len(shared)):
        at = offsets[row]
        for step in range(shared[row]):
            text[np.uint64(at + step)] = text[np.uint64(previous + step)]
        previous, at = at, at + shared[row]
        for step in range(starts[row + 1] - starts[row] - 1):
            text[np.uint64(at + step)] = rests[np.uint64(starts[row] + step)]


def every_run(site: SiteReader, graph: Graph, directions: Sequence[Direction]) -> Iterator[Run]:
    root = site.run(graph.root())
    streams = {name: StreamReader(site, graph, name) for name in ("names", *directions)}
    for number, leaf in enumerate(_leaves(site, graph, root)):
        hosts = root.first_ids[number + 1] - root.first_ids[number]
        require(leaf.first_ids[-1] == hosts, "the directory lists too many hosts, or too few")
        for name, stream in streams.items():
            stream.require_within(root.addresses[name][number] + leaf.addresses[name][-1])
        first_ids = np.array(leaf.first_ids) + root.first_ids[number]
        addresses = {name: np.array(leaf.addresses[name]) + root.addresses[name][number] for name in streams}
        sizes = {name: np.array(list(leaf.sizes[name])) for name in streams}
        weights = np.maximum(sum(np.diff(each) for each in addresses.values()), _LEAST_BYTES_A_BLOCK).tolist()
        for slots in in_batches(range(len(weights)), weights.__getitem__, _BYTES_A_RUN):
            start, stop = slots[0], slots[-1] + 1
            sections = {
                name: Section(
                    stream.read(int(addresses[name][start]), int(addresses[name][stop])),
                    addresses[name][start:stop],
                    sizes[name][start:stop],
                )
                for name, stream in streams.items()
            }
            yield Run(graph, root, first_ids[start : stop + 1], sections)


def _leaves(site: SiteReader, graph: Graph, root: Root) -> Iterator[Leaf]:
    stream = StreamReader(site, graph, "leaves")
    for number in range(len(root.keys)):
        start, stop = root.leaf_addresses[number : number + 2]
        (content,) = stream.read(start, stop).chunks(Kind.LEAF, *np.array([[number], [start], [stop - start]]))
        yield decode(content, Leaf)
