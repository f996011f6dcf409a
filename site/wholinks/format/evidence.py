"""The chunks that hold evidence. Each is made from its fields, in the order of its arguments."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import accumulate
from operator import add
from typing import Literal, NamedTuple

from wholinks.format.chunks import as_bytes, lines, require, same_length, starts
from wholinks.format.fields import Field
from wholinks.format.layout import TABLES, Direction

Tally = Literal["anchors", "targets"]
TALLIES: tuple[Tally, ...] = ("anchors", "targets")
SUMMARIES_A_CHUNK = 256

# A stored backlink's marks. The lowest two bits are its kind.
KIND_BITS, HAS_ANCHOR, HAS_REL, COUNTED, FOLDED = 3, 4, 8, 16, 32
# A link's flags: bit `k` says that it has a backlink of kind `k`, and bit `k + 4` that it has a followed one.
FOLLOWED_SHIFT = 4
ANY_KIND = 0b1111

_CONTROLS = bytes([*range(10), *range(11, 32), 127])
# After its scheme a URL goes on with a port or a path. Anything else would add to its host.
_HOSTLESS_LINES = re.compile(r"(?:(?:[a-z][a-z0-9+.-]*+://)?(?::[0-9]*+)?(?:[/?].*+)?\n)*+")


class Lacks(IntEnum):
    """The other flags: what is not on record for some backlink."""

    RELS = 1 << 8
    ANCHORS = 1 << 9
    URLS = 1 << 10
    BACKLINKS = 1 << 11
    """Some are only counted, or not even that."""
    THE_REST = 1 << 12
    """A pair of hosts has more than a site lists."""


# The flags of a link without evidence. Its kind is 0, which is not known.
NOTHING_KNOWN = 1 | Lacks.RELS | Lacks.ANCHORS | Lacks.URLS | Lacks.BACKLINKS


class Place(NamedTuple):
    """Of a table's chunk."""

    first_row: int
    rows: int
    address: int
    size: int


class Summary(NamedTuple):
    """Of one link."""

    start: int
    stop: int
    """Its rows in the table of backlinks."""
    listed: int
    backlinks: int
    first: int
    last: int
    flags: int


class Backlink(NamedTuple):
    page: str
    url: str
    anchor: str
    rel: str
    linker_prefix: str
    target_prefix: str
    """What the hosts have before their domains."""
    marks: int
    first: int
    last: int
    counted: int

    @property
    def is_listed(self) -> bool:
        return not self.marks & FOLDED and bool(self.page or self.url or self.marks & HAS_ANCHOR)

    @property
    def stands_for(self) -> int:
        return self.counted if self.marks & COUNTED else int(self.is_listed)


class Tables:
    """Where each page of offsets lies, and what its chunks come to."""

    def __init__(self, pages: Field, page_bytes: Field, rows: Field, chunk_bytes: Field) -> None:
        same_length(page_bytes, rows, chunk_bytes)
        require(len(pages) >= len(TABLES) and sum(pages) == len(rows), "the tables do not match their pages")
        self.first_pages = starts(pages)
        self.page_addresses = starts(page_bytes)
        self.rows, self.chunk_bytes = rows, chunk_bytes


class Offsets:
    """The rows and the size of each of a run of a table's chunks."""

    def __init__(self, rows: Field, sizes: Field) -> None:
        same_length(rows, sizes)
        self.first_rows, self.addresses = starts(rows), starts(sizes)


class Totals:
    """For a block's hosts: what their links in come to, and where their rows lie in the other tables."""

    def __init__(
        self,
        first_rows: Field,
        listed: Field,
        unlisted: Field,
        flags: Field,
        anchors: Field,
        targets: Field,
        *heads: Field,
    ) -> None:
        same_length(listed, unlisted, flags, anchors, targets)
        self.size = len(listed)
        self.listed, self.unlisted, self.flags = listed, unlisted, flags
        first_in, first_out, first_anchor, first_target = first_rows
        self.first_links: dict[Direction, int] = {"in": first_in, "out": first_out}
        self.tally_rows: dict[Tally, list[int]] = {
            "anchors": list(accumulate(anchors, initial=first_anchor)),
            "targets": list(accumulate(targets, initial=first_target)),
        }
        self.head_chunks: dict[Direction, list[Place]] = {"in": _places(*heads[:3]), "out": _places(*heads[3:])}


def _places(numbers: Field, addresses: Field, sizes: Field) -> list[Place]:
    return [
        Place(number * SUMMARIES_A_CHUNK, SUMMARIES_A_CHUNK, address, size)
        for number, address, size in zip(numbers, addresses, sizes, strict=True)
    ]


class Summaries:
    def __init__(
        self,
        jumps: Field,
        listed: Field,
        unlisted_rows: Field,
        unlisted: Field,
        firsts: Field,
        lasts: Field,
        flags: Field,
    ) -> None:
        same_length(jumps, listed, unlisted_rows, unlisted, firsts, lasts, flags)
        self.size = len(jumps)
        self._fields = jumps, listed, unlisted_rows, unlisted, firsts, lasts, flags

    def rows(self) -> list[Summary]:
        found, stop = [], 0
        for jump, listed, unlisted_rows, unlisted, first, last, flags in zip(*self._fields, strict=True):
            start = stop + (~(jump >> 1) if jump & 1 else jump >> 1)
            stop = start + listed + unlisted_rows
            flags = flags if start < stop else NOTHING_KNOWN
            found.append(Summary(start, stop, listed, listed + unlisted, first, last and (last - 1) ^ first, flags))
        return found


class Backlinks:
    def __init__(
        self,
        pages: Field,
        urls: Field,
        url_places: Field,
        anchors: Field,
        anchor_places: Field,
        rels: Field,
        rel_places: Field,
        linker_prefixes: Field,
        linker_places: Field,
        target_prefixes: Field,
        target_places: Field,
        marks: Field,
        firsts: Field,
        lasts: Field,
        counts: Field,
    ) -> None:
        self._pages = _urls(pages)
        self._repeated = [
            _Repeated(_urls(urls), url_places),
            _Repeated(_texts(anchors), anchor_places),
            _Repeated(_texts(rels), rel_places),
            _Repeated(lines(linker_prefixes), linker_places),
            _Repeated(lines(target_prefixes), target_places),
        ]
        self._numbers = marks, firsts, lasts, counts
        same_length(self._pages, *(each.places for each in self._repeated), *self._numbers)
        self.size = len(marks)

    def columns(self) -> list[Iterable[str] | Iterable[int]]:
        """As the fields of `Backlink`."""
        marks, firsts, lasts, counts = self._numbers
        lasts = [last and (last - 1) ^ first for first, last in zip(firsts, lasts, strict=True)]
        return [self._pages, *self._repeated, marks, firsts, lasts, counts]

    def rows(self) -> list[Backlink]:
        return list(map(Backlink._make, zip(*self.columns(), strict=True)))


class Tallies:
    """Anchors, or the pages that are linked to."""

    def __init__(self, texts: Field, prefixes: Field, prefix_places: Field, hosts: Field, more: Field) -> None:
        self._texts = self._read(texts)
        same_length(self._texts, prefix_places, hosts, more)
        self._prefixes, self._hosts, self._more = _Repeated(lines(prefixes), prefix_places), hosts, more
        self.size = len(hosts)

    def _read(self, texts: Field) -> list[str]:
        return _texts(texts)

    def rows(self) -> list[tuple[str, str, int, int]]:
        """The text, its host's prefix, and the numbers of hosts and of backlinks."""
        return list(
            zip(self._texts, self._prefixes, self._hosts, map(add, self._hosts, self._more, strict=True), strict=True)
        )


class UrlTallies(Tallies):
    def _read(self, texts: Field) -> list[str]:
        return _urls(texts)


class _Repeated:
    """A column as its distinct texts, and each row's place among them."""

    def __init__(self, texts: list[str], places: Field) -> None:
        require(max(places, default=0) < len(texts), "a row names a text that its chunk lacks")
        self._texts, self.places = texts, places

    def __iter__(self) -> Iterator[str]:
        return map(self._texts.__getitem__, self.places)


def _text(field: Field) -> str:
    encoded = as_bytes(field)
    require(len(encoded.translate(None, _CONTROLS)) == len(encoded), "a chunk's text holds a control character")
    require(encoded.endswith(b"\n"), "a chunk's text is cut")
    return encoded.decode()


def _texts(field: Field) -> list[str]:
    return _text(field).split("\n")[:-1]


def _urls(field: Field) -> list[str]:
    require(_HOSTLESS_LINES.fullmatch(text := _text(field)), "a chunk holds something that is not a URL")
    return text.split("\n")[:-1]
