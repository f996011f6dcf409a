"""Decides from a table's first rows where its data starts and which columns hold a link's ends.

Names decide the direction. Only a table without a header is taken to run from left to right.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wholinks.errors import InputError, quoted
from wholinks.names import is_address
from wholinks_build.sources.tables.hosts import host_in
from wholinks_build.sources.tables.table import HEAD_ROWS, Layout, Table

_THING = "(?:page|url|uri|host|hostname|domain|site|website|address|node|id|name|link)"
_SOURCE = re.compile(rf"{_THING}?(?:source|src|from|origin|referring|referr?er|linking|linker|backlink){_THING}{{0,2}}")
_TARGET = re.compile(rf"{_THING}?(?:target|tgt|destination|dest|dst|to|linked){_THING}{{0,2}}")
# These name an end only beside a column that names the other.
_PAGE = re.compile(r"page|pageurl|url|address")
_LINK = re.compile(r"link|linkurl|href|outlink")
# In the order in which they are trusted: a link that came back may keep the date on which it was lost.
_LOST = ("lostlink", "islost", "flagdeleted", "loststatus", "lostreason", "lost", "datelost", "lostdate", "linklost")
_STATE = ("linkstatus", "linkstate")
_ID = re.compile(r"id|nodeid|node|index|vertex|name|")
_LABEL = ("label", "host", "hostname", "domain", "url", "name")
_NUMBER = re.compile(r"[0-9]+(?:\.0)?")
_SEARCHED_COLUMNS = 500
_SHOWN_COLUMNS, _SHOWN_CHARACTERS = 30, 40
# A URL has its two slashes within so many characters.
_LONGEST_SCHEME = 10


class NoColumnsError(InputError):
    """The table's link columns cannot be told."""


@dataclass(frozen=True)
class LinkColumns:
    layout: Layout
    """It wants the source, then the target if there is one, then the column that marks lost links, if any."""
    has_target: bool
    lost: str | None
    """That column's plain name."""
    numbered: bool
    """The ends are numbers rather than names."""
    doubtful_header: bool
    """The first row was passed over for its looks alone."""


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
    return is_address(host) or re.search(r"\.[a-z][a-z0-9-]+$", host) is not None


def count_link_ends(row: Sequence[str], could_be_end: Callable[[str], bool] = looks_like_host) -> int:
    """How many of a link's two ends the row could give."""
    return min(2, sum(map(could_be_end, row[:_SEARCHED_COLUMNS])))


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith(("#", "%", "sep=", "```"))


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


class _Row(NamedTuple):
    number: int
    cells: list[str]


class _Head:
    """A table's first rows, taken apart into a header and the data below it."""

    def __init__(self, table: Table, asked: Sequence[str] = ()) -> None:
        self.label = table.label
        rows = [_Row(number, cells) for number, cells in enumerate(table.head) if "".join(cells).strip()]
        body = [row for row in rows if not _is_comment(row.cells)]
        start = _first_data(body)
        data = [row.cells for row in body if row.number >= start]
        width = Counter(map(len, data)).most_common(1)[0][0] if data else 0
        first_link = next((row.number for row in body if count_link_ends(row.cells) == 2), start)
        known_headers = [
            _Row(number, names)
            for number, cells in rows
            if number <= max(start, first_link)
            and _names_columns(names := _uncommented(cells), asked)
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
        self.rows = [row.cells for row in body if row.number >= self.skip]
        self.width = len(self.header) if self.header else width
        self.names = [plain(name) for name in self.header or ()]
        self.hosts = [at for at in range(min(self.width, _SEARCHED_COLUMNS)) if self._holds_hosts(at)]

    def _holds_hosts(self, at: int) -> bool:
        """Whether at least a third of the column's cells do."""
        cells = self.column(at)
        hosts = sum(map(looks_like_host, cells))
        return hosts > 0 and 3 * hosts >= len(cells)

    def column(self, at: int) -> list[str]:
        return [row[at] for row in self.rows if at < len(row) and row[at].strip()]

    def layout(self, wanted: Sequence[int]) -> Layout:
        return Layout(self.skip, tuple(wanted), max(self.width, max(wanted) + 1), self.header)

    def matching(self, pattern: re.Pattern[str], but: int | None = None) -> int | None:
        """The one column of such a name. Among several, hosts beat other values, and URLs beat domains."""
        found = [at for at, name in enumerate(self.names) if pattern.fullmatch(name) and at != but]
        found = [at for at in found if at in self.hosts] or found
        found = [at for at in found if "url" in self.names[at]] or found
        if len(found) > 1:
            raise self.refusal("several columns could be the same end of a link")
        return found[0] if found else None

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


def _uncommented(row: list[str]) -> list[str]:
    if not _is_comment(row):
        return row
    first = row[0].lstrip("#% ")
    return [first, *row[1:]] if first else row[1:]


def _names_columns(row: list[str], asked: Sequence[str]) -> bool:
    names = [plain(cell) for cell in row if "//" not in cell]
    if words := [plain(name) for name in asked if name and not _is_number(name)]:
        return all(word in names for word in words)
    sources, targets, pages, links = ({*filter(kind.fullmatch, names)} for kind in (_SOURCE, _TARGET, _PAGE, _LINK))
    return bool(sources | pages) and bool(targets | links) and not any(map(looks_like_host, row))


def _is_pair(row: list[str]) -> bool:
    return len(row) > 1 and all(map(host_in, row[:2]))


def _first_data(body: list[_Row]) -> int:
    """The first row that has as many hosts, or else numbers, as most rows have."""
    for test in (looks_like_host, _is_number):
        counts = [count_link_ends(row.cells, test) for row in body]
        with_two, with_any = counts.count(2), len(counts) - counts.count(0)
        usual = 2 if with_two and 2 * with_two >= with_any else 1
        first = next((at for at, count in enumerate(counts) if count >= usual), None)
        if first is None:
            continue
        # Rows with one host are data too, if they are as full as the first with two.
        while first and counts[first - 1] and _filled(body[first - 1].cells) >= min(2, _filled(body[first].cells)):
            first -= 1
        # Names of one label are hosts too. A row of them is a header only if the table has no others like it.
        pairs = [_is_pair(row.cells) and not count for row, count in zip(body, counts, strict=True)]
        if first and pairs[first - 1]:
            later = {cell.strip() for row in body[first:] for cell in row.cells if not _is_number(cell)} - {""}
            if sum(pairs) > 1 or later.intersection(map(str.strip, body[first - 1].cells)):
                first = pairs.index(True)
        return body[first].number
    return next((row.number for row in body if _filled(row.cells) > 1), body[0].number if body else 0)


def _past_titles(body: list[_Row], start: int) -> int:
    """Without a header, a row above the data that has a host in it is a row, to be counted."""
    return next((row.number for row in body if row.number < start and any(map(looks_like_host, row.cells))), start)


def link_columns(
    table: Table, asked: tuple[str, str] | None, target_given: bool, keep_lost: bool
) -> LinkColumns | None:
    """None if the table has a header and no rows."""
    chosen = asked or table.columns
    head = _Head(table, chosen or ())
    if not head.rows and len(table.head) < HEAD_ROWS:
        return None
    if chosen:
        ends = [head.pick(name) for name in chosen if name]
        if len(set(ends)) < len(ends):
            raise head.refusal("the source and the target are the same column")
    elif head.header:
        ends = _by_names(head, target_given)
    else:
        ends = _by_values(head)
    if len(ends) < 2 and not target_given:
        raise head.refusal(
            "it has no target column", "If it lists the linkers of one host, --target HOST supplies that."
        )
    if not asked and "type" in head.names and "undirected" in map(plain, head.column(head.names.index("type"))):
        raise head.refusal("its edges are undirected, so it does not say who links to whom")
    lost = None if keep_lost else next((name for name in _LOST + _STATE if name in head.names), None)
    wanted = [*ends, head.names.index(lost)] if lost else ends
    sample = head.column(ends[0])
    numbered = bool(sample) and all(map(_is_number, sample))
    doubtful = bool(chosen and head.header and not head.is_known)
    return LinkColumns(head.layout(wanted), len(ends) == 2, lost, numbered, doubtful)


def _by_names(head: _Head, target_given: bool) -> list[int]:
    source, target = head.matching(_SOURCE), head.matching(_TARGET)
    if target is not None and source in head.hosts and target not in head.hosts and head.matching(_LINK) in head.hosts:
        target = None  # It is the attribute that holds `_blank`.
    if source is None or target is None:
        page, link = head.matching(_PAGE), head.matching(_LINK)
        if source is None and (target is not None or link is not None):
            source = page
        if target is None and source is not None and not target_given:
            if link in head.hosts:
                target = link
            elif page != source and page in head.hosts:
                target = page
    if source is not None and target is not None:
        return [source, target]
    if target is None and source is not None and (target_given or len(head.hosts) < 2):
        return [source]
    if target is None and len(head.hosts) == 1:
        return head.hosts
    raise head.refusal("its header does not say which way the links run")


def _by_values(head: _Head) -> list[int]:
    if len(head.hosts) > 2:
        raise head.refusal("it has no header, and more than two columns hold hosts")
    if len(head.hosts) == 2:
        return head.hosts
    if len(head.hosts) == 1:
        if head.width == 2:
            # The other column is an end too if it is mostly names of one label.
            words = [cell for cell in head.column(1 - head.hosts[0]) if host_in(cell) and re.search("[a-zA-Z]", cell)]
            if 2 * len(words) > len(head.rows):
                return [0, 1]
        return head.hosts
    # Any word may be a host's name, so only its shape tells a list of them from prose.
    pairs = [
        row
        for row in head.rows
        if _is_pair(row) and (_is_number(row[0]) or not re.search("[a-z]{2}", "".join(row[2:])))
    ]
    if 2 * len(pairs) <= len(head.rows):
        raise head.refusal("it holds no links: no column has host names, URLs or ids")
    return [0, 1]


def node_columns(table: Table) -> Layout:
    """It wants the id and then the name."""
    head = _Head(table)
    labels = [head.names.index(name) for name in _LABEL if name in head.names]
    label = next((at for at in labels + head.hosts if at in head.hosts), labels[0] if labels else 1)
    ids = [at for at, name in enumerate(head.names) if _ID.fullmatch(name) and at != label]
    ids.sort(key=lambda at: head.names[at] != "id")
    if table.named and head.names[0] == "name" and (0 in head.hosts or not ids):
        return head.layout([0, 0])
    if head.width < 2:
        raise head.refusal("a table of names needs two columns", "Give each row an id and a host name.")
    first_other = 1 if label == 0 else 0
    return head.layout([ids[0] if ids else first_other, label])
