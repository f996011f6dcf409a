"""A host's neighbours as ascending positions, which is best first. Only the tail chunks that matter are read."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from wholinks.fetch.query import Chunk, Query
from wholinks.format.chunks import Tail, require
from wholinks.format.layout import tail_chunk_size


class NeighbourList:
    """A head in memory, then tail chunks that end at `lasts`. A list made in memory is all head."""

    def __init__(
        self,
        head: Sequence[int],
        count: int | None = None,
        lasts: Sequence[int] = (),
        tail: Callable[[int], Chunk] | None = None,
    ) -> None:
        self.head = head
        self.count = len(head) if count is None else count
        self._lasts = lasts
        self._tail = tail
        self._chunk_size = tail_chunk_size(self.count)

    @property
    def in_memory(self) -> bool:
        return not self._lasts

    def between(self, start: int, stop: int) -> Query[list[int]]:
        """The entries numbered `start` to `stop`."""
        stop = min(stop, self.count)
        found = list(self.head[start:stop])
        start, stop = max(0, start - len(self.head)), stop - len(self.head)
        if start < stop:
            first = start // self._chunk_size
            pieces = yield from self._read(range(first, (stop - 1) // self._chunk_size + 1))
            skipped = first * self._chunk_size
            found += list(chain.from_iterable(pieces))[start - skipped : stop - skipped]
        return found

    def count_below(self, position: int) -> Query[int]:
        piece = bisect_left(self._lasts, position)
        if self.in_memory or position <= self.head[-1] + 1:
            return bisect_left(self.head, position)
        if piece == len(self._lasts):
            return self.count
        (values,) = yield from self._read([piece])
        return len(self.head) + piece * self._chunk_size + bisect_left(values, position)

    def within(self, low: int, high: int) -> Query[list[int]]:
        """The entries from position `low` up to `high`."""
        found = list(self.head[bisect_left(self.head, low) : bisect_left(self.head, high)])
        tail = list(chain.from_iterable((yield from self._read(self.pieces_within(low, high)))))
        return found + tail[bisect_left(tail, low) : bisect_left(tail, high)]

    def prefetch(self, low: int, high: int) -> Query[None]:
        """Bring the chunks for those positions into the cache."""
        if self._tail and (pieces := self.pieces_within(low, high)):
            yield [self._tail(number) for number in pieces]

    def keep(self, candidates: Sequence[int]) -> Query[list[int]]:
        """Those of the ascending `candidates` that are in the list."""
        found = []
        for _, values, asked in (yield from self._pieces_for(candidates)):
            if len(asked) * 8 < len(values):
                found += [position for position in asked if values[bisect_left(values, position)] == position]
            else:
                found += sorted(set(values).intersection(asked))
        return found

    def places(self, candidates: Sequence[int]) -> Query[dict[int, int]]:
        """The number in the list of each of the ascending `candidates` that is in it."""
        found = {}
        for first, values, asked in (yield from self._pieces_for(candidates)):
            for position in asked if len(asked) <= len(values) else _among(values, asked):
                if values[place := bisect_left(values, position)] == position:
                    found[position] = first + place
        return found

    def _pieces_for(self, candidates: Sequence[int]) -> Query[Iterator[tuple[int, Sequence[int], Sequence[int]]]]:
        """The head and each tail chunk that could hold some: its first number, its entries and those candidates."""
        wanted: dict[int, Sequence[int]] = {}
        at = in_head = bisect_left(candidates, self.head[-1] + 1) if self.head else 0
        while at < len(candidates) and (piece := bisect_left(self._lasts, candidates[at])) < len(self._lasts):
            stop = bisect_left(candidates, self._lasts[piece] + 1, at)
            wanted[piece], at = candidates[at:stop], stop
        pieces = yield from self._read(list(wanted))
        firsts = [0, *(len(self.head) + piece * self._chunk_size for piece in wanted)]
        return zip(firsts, chain([self.head], pieces), [candidates[:in_head], *wanted.values()], strict=True)

    def first_in_each_piece(self, candidates: Sequence[int]) -> list[int]:
        """For each tail chunk that `keep` would read, the place of the first of the candidates that needs it."""
        firsts: dict[int, int] = {}
        for place, position in enumerate(candidates if self._lasts else ()):
            if self.head[-1] < position <= self._lasts[-1]:
                firsts.setdefault(bisect_left(self._lasts, position), place)
        return list(firsts.values())

    def pieces_within(self, low: int, high: int) -> range:
        if self.in_memory or high <= max(low, self.head[-1] + 1):
            return range(0)
        return range(bisect_left(self._lasts, low), min(len(self._lasts), bisect_left(self._lasts, high - 1) + 1))

    def size_within(self, low: int, high: int) -> int:
        """At least as many as there are, from the skip table alone."""
        in_head = bisect_left(self.head, high) - bisect_left(self.head, low)
        return min(self.count, in_head + len(self.pieces_within(low, high)) * self._chunk_size)

    def end_of_next(self, low: int, count: int) -> int | None:
        """A position before which about `count` tail entries from `low` on lie. None if the list ends sooner."""
        piece = bisect_left(self._lasts, low) + count // self._chunk_size
        return self._lasts[piece] + 1 if piece < len(self._lasts) - 1 else None

    def _read(self, numbers: Sequence[int]) -> Query[Iterator[list[int]]]:
        """Each piece is unpacked only when it is reached, since numbers take twenty times the room of their gaps."""
        tails = (yield [self._tail(number) for number in numbers]) if numbers and self._tail else []
        return map(self._unpack, numbers, tails, strict=True)

    def _unpack(self, number: int, tail: Tail) -> list[int]:
        values = tail.after(self._lasts[number - 1] if number else self.head[-1])
        size = min(self._chunk_size, self.count - len(self.head) - number * self._chunk_size)
        require(len(values) == size and values[-1] == self._lasts[number], "a list does not match its skip table")
        return values


def _among(values: Sequence[int], ascending: Sequence[int]) -> list[int]:
    return [value for value in values if value <= ascending[-1] and ascending[bisect_left(ascending, value)] == value]
