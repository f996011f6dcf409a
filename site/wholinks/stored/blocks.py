"""A block of hosts that follow each other in name order, and one host in it."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from wholinks.fetch.query import Chunk, Query, Stream
from wholinks.format.chunks import Heads, Names, Tail, require
from wholinks.format.fields import Field
from wholinks.format.layout import HEAD, HEADS, TAILS, Direction, Kind, stamp, tail_chunks
from wholinks.names import reverse
from wholinks.stored.lists import RankList

# The sections of a block are: in tails, in heads, names, out heads, out tails.
_NAMES = 2
_HEADS: dict[Direction, int] = {"in": 1, "out": 3}
_TAILS: dict[Direction, int] = {"in": 0, "out": 4}


class Block:
    names: Names

    def __init__(
        self, rows: Stream, build: int, first_id: int, address: int, sections: Sequence[int], common_linkers: Field
    ) -> None:
        self._rows = rows
        self._build = build
        self._first_id = first_id
        self._sections = sections
        self._common_linkers = common_linkers
        self._addresses = list(accumulate(sections, initial=address))
        self.heads: dict[Direction, Heads] = {}

    def load(self, directions: Sequence[Direction]) -> Query["Block"]:
        """Read the names, and with them the heads of the lists in `directions`."""
        linked = [direction for direction in directions if self._sections[_HEADS[direction]]]
        wanted = [self._chunk(_HEADS[direction], HEADS[direction], Heads) for direction in linked]
        self.names, *heads = yield [self._chunk(_NAMES, Kind.NAMES, Names), *wanted]
        self.heads = dict(zip(linked, heads, strict=True))
        return self

    def _chunk(self, section: int, kind: Kind, decoded: type) -> Chunk:
        place = stamp(self._build, kind, self._first_id)
        return Chunk(self._rows, self._addresses[section], self._sections[section], place, decoded)

    def find(self, key: str) -> "Host | None":
        row = bisect_left(self.names.keys, key)
        return Host(self, row) if self.names.keys[row : row + 1] == [key] else None

    def hosts_between(self, low: str, high: str) -> list["Host"]:
        return [Host(self, row) for row in range(bisect_left(self.names.keys, low), bisect_left(self.names.keys, high))]

    def neighbours(self, row: int, direction: Direction) -> RankList:
        counts = self.names.counts[direction]
        if not (count := counts[row]):
            return RankList([])
        require(direction in self.heads, "a block lacks its lists")
        heads = self.heads[direction]
        head, first = heads.head(counts, row, self._common_linkers if direction == "in" else b"")
        if count <= HEAD:
            return RankList(head)

        def tail(piece: int) -> Chunk:
            start, stop = heads.tail_addresses[first + piece : first + piece + 2]
            place = stamp(self._build, TAILS[direction], self._first_id + row, piece)
            return Chunk(self._rows, self._addresses[_TAILS[direction]] + start, stop - start, place, Tail)

        lasts = list(accumulate(heads.tail_spans[first : first + tail_chunks(count)], initial=head[-1]))[1:]
        return RankList(head, count, lasts, tail)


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

    def neighbours(self, direction: Direction) -> RankList:
        """The block must have been loaded with that direction."""
        return self.block.neighbours(self.row, direction)
