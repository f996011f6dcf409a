"""A block of hosts that follow each other in name order, and one host in it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from wholinks.fetch.query import Chunk, Query, Stream
from wholinks.format.chunks import Heads, Leaf, Names, Root, Tail, require
from wholinks.format.layout import HEAD, HEADS, MOST_TAIL_CHUNKS, TAILS, Direction, Kind, stamp, tail_chunks
from wholinks.graph.neighbours import NeighbourList
from wholinks.names import reverse

# Tails up to this size are read on a guess with their heads, which saves a round.
_GUESSED_TAILS = 200_000


class Block:
    names: Names

    def __init__(
        self, streams: Mapping[str, Stream], build: int, root: Root, number: int, leaf: Leaf, slot: int
    ) -> None:
        """Entry `slot` of the leaf of that `number`."""
        self._streams, self._build = streams, build
        self._root, self._number, self._leaf, self._slot = root, number, leaf, slot
        self.first_id = root.first_ids[number] + leaf.first_ids[slot]
        require(self.first_id < root.first_ids[-1], "the directory lists too many hosts")
        self.heads: dict[Direction, Heads] = {}

    def load(self, directions: Sequence[Direction], tails: bool = False) -> Query[Block]:
        """Read the names and the heads in `directions`. `tails` says that more than a first page may be wanted."""
        linked = [direction for direction in directions if self._leaf.sizes[direction][self._slot]]
        wanted = [self._chunk("names", Kind.NAMES, Names), *[self._chunk(side, HEADS[side], Heads) for side in linked]]
        for side in linked if tails else ():
            stream, (start, stop) = self._streams[side], self._tails(side)
            if 0 < stop - start <= _GUESSED_TAILS and stream.in_one_file(start, stop - start):
                key = stamp(self._build, TAILS[side], self.first_id, MOST_TAIL_CHUNKS)
                wanted.append(Chunk(stream, start, stop - start, key, Tail, several=True))
        self.names, *heads = yield wanted
        self.heads = dict(zip(linked, heads, strict=False))
        return self

    def _address(self, stream: str, slot: int) -> int:
        return self._root.addresses[stream][self._number] + self._leaf.addresses[stream][slot]

    def _chunk(self, stream: str, kind: Kind, decoded: type) -> Chunk:
        address, size = self._address(stream, self._slot), self._leaf.sizes[stream][self._slot]
        return Chunk(self._streams[stream], address, size, stamp(self._build, kind, self.first_id), decoded)

    def _tails(self, direction: Direction) -> tuple[int, int]:
        start = self._address(direction, self._slot) + self._leaf.sizes[direction][self._slot]
        return start, self._address(direction, self._slot + 1)

    def find(self, key: str) -> Host | None:
        row = self.names.row_of(key)
        return None if row is None else Host(self, row)

    def hosts_between(self, low: str, high: str) -> list[Host]:
        return [Host(self, row) for row in range(bisect_left(self.names.keys, low), bisect_left(self.names.keys, high))]

    def neighbours(self, row: int, direction: Direction) -> NeighbourList:
        counts = self.names.counts[direction]
        if not (count := counts[row]):
            return NeighbourList([])
        require(direction in self.heads, "a block lacks its lists")
        heads = self.heads[direction]
        head, first = heads.head(counts, row, self._root.common_linkers if direction == "in" else b"")
        if count <= HEAD:
            return NeighbourList(head)

        tails, _ = self._tails(direction)

        def tail(piece: int) -> Chunk:
            start, stop = heads.tail_addresses[first + piece : first + piece + 2]
            place = stamp(self._build, TAILS[direction], self.first_id + row, piece)
            return Chunk(self._streams[direction], tails + start, stop - start, place, Tail)

        lasts = list(accumulate(heads.tail_spans[first : first + tail_chunks(count)], initial=head[-1]))[1:]
        return NeighbourList(head, count, lasts, tail)


class Host(NamedTuple):
    block: Block
    row: int

    @property
    def name(self) -> str:
        return reverse(self.block.names.keys[self.row])

    @property
    def position(self) -> int:
        """The host's place in rank order among this graph's hosts, from 0. Lists hold positions."""
        return self.block.names.positions[self.row]

    @property
    def rank(self) -> int:
        """From 1, and in the whole graph if this one is a cut."""
        return self.position + 1 + self.block.names.skipped_ranks[self.row]

    @property
    def captured(self) -> bool:
        return not self.block.names.uncaptured[self.row]

    def missing(self, direction: Direction) -> int:
        """How many of its links a cut left out."""
        return self.block.names.missing[direction][self.row]

    def degree(self, direction: Direction) -> int:
        """In the whole graph."""
        return self.block.names.counts[direction][self.row] + self.missing(direction)

    def neighbours(self, direction: Direction) -> NeighbourList:
        """The block must have been loaded with that direction."""
        return self.block.neighbours(self.row, direction)
