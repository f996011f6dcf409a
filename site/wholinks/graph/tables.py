"""A table of numbered rows in chunks. Any rows take two rounds: a page of offsets, then the chunks."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from wholinks.fetch.places import Place as Home
from wholinks.fetch.query import Chunk, Query, Stream
from wholinks.format.chunks import require, starts
from wholinks.format.evidence import Offsets, Place, Tables
from wholinks.format.layout import TABLES, Kind, stamp
from wholinks.format.manifest import Build

Span = tuple[int, int]


class Table:
    def __init__(self, home: Home, build: Build, root: Tables, name: str, decoded: Callable[..., Any]) -> None:
        self._build, self._kind, self._decoded = int(build["id"], 16), TABLES[name], decoded
        number = list(TABLES).index(name)
        self._first_page, end = root.first_pages[number : number + 2]
        self._page_addresses = root.page_addresses
        self._first_rows = starts(root.rows[self._first_page : end])
        self._addresses = starts(root.chunk_bytes[self._first_page : end])
        self.size = self._first_rows[-1]
        require(not self.size or name in build["streams"], "a table lacks its stream")
        self._recent: dict[int, Offsets] = {}
        self._offsets = Stream(home, build, "offsets")
        self._stream = Stream(home, build, name if self.size else "offsets")

    def rows(self, spans: Sequence[Span], known: Sequence[Place] = ()) -> Query[list[list[Any]]]:
        """The rows of each span. If the ascending `known` places hold them all, no page is read."""
        chunks = yield from self.chunks(spans, known)
        firsts = list(chunks)
        decoded = [chunk.rows() for chunk in chunks.values()]
        found = []
        for start, stop in spans:
            rows: list[Any] = []
            at = bisect_right(firsts, start) - 1
            while start + len(rows) < stop:
                require(at < len(firsts) and firsts[at] <= start + len(rows), "a table's chunk is too short")
                rows += decoded[at][start + len(rows) - firsts[at] : stop - firsts[at]]
                at += 1
            found.append(rows)
        return found

    def chunks(self, spans: Sequence[Span], known: Sequence[Place] = ()) -> Query[dict[int, Any]]:
        """Those that hold the spans, by their first rows and in that order."""
        spans = [(start, stop) for start, stop in spans if start < stop]
        if not spans:
            return {}
        require(all(0 <= start < stop <= self.size for start, stop in spans), "a row lies outside its table")
        places = _holding(known, spans) or _holding((yield from self.places(spans)), spans)
        require(places, "a table's chunks leave out some rows")
        wanted = [
            Chunk(
                self._stream, place.address, place.size, stamp(self._build, self._kind, place.first_row), self._decoded
            )
            for place in places
        ]
        chunks = dict(zip((place.first_row for place in places), (yield wanted), strict=True))
        sizes = [min(place.rows, self.size - place.first_row) for place in places]
        require([chunk.size for chunk in chunks.values()] == sizes, "a table's chunk has the wrong length")
        return chunks

    def places(self, spans: Iterable[Span]) -> Query[list[Place]]:
        """Of the chunks that hold the spans, in order."""
        by_page: dict[int, list[Span]] = {}
        for start, stop in spans:
            for page in _slots(self._first_rows, start, stop):
                by_page.setdefault(page, []).append((start, stop))
        pages = {page: self._recent[page] for page in by_page if page in self._recent}
        # Even a cached chunk takes a step, which would put this out of step with the queries beside it.
        if unread := sorted(by_page.keys() - pages.keys()):
            pages |= zip(unread, (yield list(map(self._page, unread))), strict=True)
            self._recent = pages
        found = []
        for page, offsets in sorted(pages.items()):
            row, address = self._first_rows[page], self._addresses[page]
            rows, addresses = offsets.first_rows, offsets.addresses
            for at in sorted({at for start, stop in by_page[page] for at in _slots(rows, start - row, stop - row)}):
                size = addresses[at + 1] - addresses[at]
                found.append(Place(row + rows[at], rows[at + 1] - rows[at], address + addresses[at], size))
        return found

    def _page(self, page: int) -> Chunk:
        number = self._first_page + page
        start, stop = self._page_addresses[number : number + 2]
        return Chunk(self._offsets, start, stop - start, stamp(self._build, Kind.OFFSETS, number), Offsets)


def _slots(bounds: Sequence[int], start: int, stop: int) -> range:
    """Of the stretches between the bounds, those that overlap the span."""
    return range(max(0, bisect_right(bounds, start) - 1), min(bisect_right(bounds, stop - 1), len(bounds) - 1))


def _holding(places: Sequence[Place], spans: Sequence[Span]) -> list[Place]:
    """Those of the ascending places that hold the spans, or none if they leave out a row."""
    firsts, needed = [place.first_row for place in places], set()
    for row, stop in spans:
        while row < stop:
            at = bisect_right(firsts, row) - 1
            if at < 0 or row >= firsts[at] + places[at].rows:
                return []
            needed.add(at)
            row = firsts[at] + places[at].rows
    return [places[at] for at in sorted(needed)]
