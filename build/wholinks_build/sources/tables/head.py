"""Takes a table's first rows apart into titles, a header and data, and tells what each column holds."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from wholinks.errors import InputError, quoted
from wholinks.names import is_address
from wholinks_build.sources.tables.hosts import host_in
from wholinks_build.sources.tables.table import Layout, Table

_THING = "(?:page|url|uri|host|hostname|domain|site|website|address|node|id|name|link)"
SOURCE = re.compile(rf"{_THING}?(?:source|src|from|origin|referring|referr?er|linking|linker|backlink){_THING}{{0,2}}")
TARGET = re.compile(rf"{_THING}?(?:target|tgt|destination|dest|dst|to|linked){_THING}{{0,2}}")
# These name an end only beside a column that names the other.
PAGE = re.compile(r"page|pageurl|url|address")
LINK = re.compile(r"link|links?url|href|outlink")
_NUMBER = re.compile(r"[0-9]+(?:\.0)?")
_SEARCHED_COLUMNS = 500
_SHOWN_COLUMNS, _SHOWN_CHARACTERS = 30, 40
# A URL has its two slashes within so many characters.
_LONGEST_SCHEME = 10


class NoColumnsError(InputError):
    """The table's link columns cannot be told."""


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def looks_like_host(cell: str) -> bool:
    """Stricter than the name rule, which takes any word or number."""
    if "//" in cell[:_LONGEST_SCHEME]:
        return host_in(cell) is not None
    is_one_word = len(cell.split(maxsplit=1)) == 1
    host = host_in(cell) if is_one_word else None
    if host is None:
        return False
    if host.startswith("["):
        return ":" in host
    return is_address(host) or re.search(r"\.[a-z][a-z0-9-]+$", host) is not None


def count_link_ends(row: Sequence[str], could_be_end: Callable[[str], bool] = looks_like_host) -> int:
    """How many of a link's two ends the row could give."""
    return min(2, sum(map(could_be_end, row[:_SEARCHED_COLUMNS])))


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith(("#", "%", "sep=", "```"))


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


class _Row(NamedTuple):
    number: int
    cells: list[str]


class Head:
    """A table's first rows, taken apart into a header and the data below it."""

    def __init__(self, table: Table, asked: Sequence[str] = ()) -> None:
        self.label, self.spaced = table.label, table.spaced
        rows = [_Row(number, cells) for number, cells in enumerate(table.head) if "".join(cells).strip()]
        body = [row for row in rows if not _is_comment(row.cells)]
        start = _first_data(body)
        data = [row.cells for row in body if row.number >= start]
        width = Counter(map(len, data)).most_common(1)[0][0] if data else 0
        numbered = [row for row in rows if row.number < start and not self.spaced and _is_numbered(row.cells, width)]
        body = sorted(body + numbered)
        first_link = next((row.number for row in body if count_link_ends(row.cells) == 2), start)
        known_headers = [
            _Row(number, names)
            for number, cells in rows
            if number <= max(start, first_link)
            and _names_columns(names := cells if (number, cells) in numbered else _uncommented(cells), asked)
            and (len(names) == width or not _is_comment(cells))
        ]
        if table.named:
            headers = rows[:1]
        elif known_headers:
            headers = known_headers
        else:
            fewest_names = min(2, max(map(_filled, data), default=0))
            titles = [row for row in body if row.number < start]
            headers = [row for row in titles if _filled(row.cells) >= fewest_names and len(row.cells) >= width]
        self.is_known = bool(known_headers or table.named)
        self.header = [name.strip() for name in headers[-1].cells] if headers else None
        self.skip = headers[-1].number + 1 if headers else _past_titles(body, start)
        self.body = [row.cells for row in body]
        self.comments = [row.cells for row in rows if row.number < start and _is_comment(row.cells)]
        self.rows = [row.cells for row in body if row.number >= self.skip]
        self.width = len(self.header) if self.header else width
        self.names = [plain(name) for name in self.header or ()]
        self.hosts = [at for at in range(min(self.width, _SEARCHED_COLUMNS)) if self._holds_hosts(at)]

    def _holds_hosts(self, at: int) -> bool:
        """Whether at least a third of the column's cells do."""
        cells = self.column(at)
        hosts = sum(map(looks_like_host, cells))
        return hosts > 0 and 3 * hosts >= len(cells)

    def holds_words(self, at: int) -> bool:
        """Whether the column would give more names such as `External` or `7` than real hosts."""
        cells = self.column(at)
        return sum(host_in(cell) is not None for cell in cells) > 2 * sum(map(looks_like_host, cells))

    def holds_urls(self, at: int) -> bool:
        """Whether most cells are plainly URLs, absolute or from the root, among those and all that name a host."""
        cells = [cell for cell in map(str.strip, self.column(at)) if cell.startswith("/") or host_in(cell)]
        return 2 * sum(cell.startswith("/") or "//" in cell[:_LONGEST_SCHEME] for cell in cells) > len(cells)

    def holds_addresses(self, at: int) -> bool:
        """Whether the column holds nothing but bare IP addresses."""
        return all(is_address(host_in(cell) or "") and "/" not in cell for cell in self.column(at))

    def column(self, at: int) -> list[str]:
        return [row[at] for row in self.rows if at < len(row) and row[at].strip()]

    def layout(self, wanted: Sequence[int], ends: int = 2) -> Layout:
        return Layout(self.skip, tuple(wanted), max(self.width, max(wanted) + 1), self.header, ends)

    def find(
        self, names: Sequence[str], taken: Sequence[int], fits: Callable[[list[str]], bool] | None = None
    ) -> int | None:
        """The column with the first of these plain names that is not taken, and whose filled cells fit."""
        found = (self.names.index(name) for name in names if name in self.names)
        return next((at for at in found if at not in taken and (fits is None or fits(self.column(at)))), None)

    def pick(self, name: str) -> int:
        exact = [at for at, own in enumerate(self.header or ()) if own == name.strip()]
        found = exact or [at for at, own in enumerate(self.names) if own and own == plain(name)]
        if len(found) == 1:
            return found[0]
        if not found and name.strip().isdecimal() and 1 <= int(name) <= self.width:
            return int(name) - 1
        raise self.refusal(f"it has {'several columns' if found else 'no column'} {quoted(name)}")

    def refusal(self, cause: str, fix: str = "") -> NoColumnsError:
        fix = fix or "Say which columns hold the links with --columns SOURCE,TARGET, by name or by number from 1."
        cells = self.header or next(iter(self.rows), [])
        shown = ", ".join(quoted(cell, _SHOWN_CHARACTERS) for cell in cells[:_SHOWN_COLUMNS])
        return NoColumnsError(
            f"{self.label}: {cause}. Its {'columns are' if self.header else 'first row is'} {shown}. {fix}"
        )


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_numbered(row: list[str], width: int) -> bool:
    """Whether it is no comment but a header, in which `#` names the column of the rows' numbers."""
    return row[0].strip() == "#" and len(row) == _filled(row) == width > 1 and not any(map(looks_like_host, row))


def _uncommented(row: list[str]) -> list[str]:
    if not _is_comment(row):
        return row
    first = row[0].lstrip("#% ")
    return [first, *row[1:]] if first else row[1:]


def _names_columns(row: list[str], asked: Sequence[str]) -> bool:
    names = [plain(cell) for cell in row if "//" not in cell]
    if words := [plain(name) for name in asked if name and not is_number(name)]:
        return all(word in names for word in words)
    sources, targets, pages, links = ({*filter(kind.fullmatch, names)} for kind in (SOURCE, TARGET, PAGE, LINK))
    return bool(sources | pages) and bool(targets | links) and not any(map(looks_like_host, row))


def _is_pair(row: list[str]) -> bool:
    return len(row) > 1 and all(map(host_in, row[:2]))


def _first_data(body: list[_Row]) -> int:
    """The first row that has as many hosts, or else numbers, as most rows have."""
    for test in (looks_like_host, is_number):
        counts = [count_link_ends(row.cells, test) for row in body]
        with_two, with_any = counts.count(2), len(counts) - counts.count(0)
        usual = 2 if with_two and 2 * with_two >= with_any else 1
        first = next((at for at, count in enumerate(counts) if count >= usual), None)
        if first is None:
            continue
        if usual == 1 and test is looks_like_host and (below_titles := _first_of_a_list(body)) != first:
            return body[below_titles].number
        # Rows with one host are data too, if they are as full as the first with two.
        while first and counts[first - 1] and _filled(body[first - 1].cells) >= min(2, _filled(body[first].cells)):
            first -= 1
        # Names of one label are hosts too. A row of them is a header only if the table has no others like it.
        pairs = [_is_pair(row.cells) and not count for row, count in zip(body, counts, strict=True)]
        if first and pairs[first - 1]:
            later = {cell.strip() for row in body[first:] for cell in row.cells if not is_number(cell)} - {""}
            if sum(pairs) > 1 or later.intersection(map(str.strip, body[first - 1].cells)):
                first = pairs.index(True)
        return body[first].number
    return next((row.number for row in body if _filled(row.cells) > 1), body[0].number if body else 0)


def _first_of_a_list(body: list[_Row]) -> int:
    """Where rows have one host each: the first of the usual shape. A title has its host elsewhere, or nothing else."""
    shapes = {
        at: (next(place for place, cell in enumerate(row.cells) if looks_like_host(cell)), _filled(row.cells) > 1)
        for at, row in enumerate(body)
        if count_link_ends(row.cells)
    }
    ((usual, _),) = Counter(reversed(shapes.values())).most_common(1)
    first, first_usual = min(shapes), next(at for at, shape in shapes.items() if shape == usual)
    has_header_between = any(at not in shapes and _filled(body[at].cells) > 1 for at in range(first, first_usual))
    return first_usual if has_header_between else first


def _past_titles(body: list[_Row], start: int) -> int:
    """Without a header, a row above the data that has a host in it is a row, to be counted."""
    return next((row.number for row in body if row.number < start and any(map(looks_like_host, row.cells))), start)
