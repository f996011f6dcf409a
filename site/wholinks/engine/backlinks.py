"""A subject's stored backlinks, read neighbour after neighbour, and only as far as they are taken."""

from collections import deque
from functools import reduce
from operator import or_
from typing import NamedTuple

from wholinks.backlinks import KIND_CODES, is_followed
from wholinks.engine.feeds import Feed, Listed, Named, themselves
from wholinks.engine.filters import refined
from wholinks.engine.inquiry import UNCAPPED, Inquiry
from wholinks.engine.links import Links, Wanted, chosen
from wholinks.engine.overlap import positions_in
from wholinks.fetch.query import Query, both, ready
from wholinks.format.evidence import HAS_REL, KIND_BITS, Backlink
from wholinks.graph.rows import Rows

_SCANNED_ROWS = 100_000
_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 50, 1 << 13
# Scattered links each bring a chunk with them, so this bounds the memory of one step.
_MOST_STRETCHES = 2048
LARGEST_STEP = 1 << 15


class Stretch(NamedTuple):
    """Rows of one link."""

    position: int
    """The neighbour's."""
    own: str
    """The subject's host."""
    start: int
    stop: int
    listed: int
    """How many of them are listed, at most."""


class Found(NamedTuple):
    stretch: Stretch
    neighbour: str
    """Empty unless names were asked for."""
    backlinks: list[Backlink]


class Scan:
    def __init__(self, inquiry: Inquiry, links: Links, neighbours: Feed[list[int]], only_listed: bool) -> None:
        self._inquiry, self._links, self._neighbours, self._only_listed = inquiry, links, neighbours, only_listed
        self._wanted = Wanted(inquiry)
        self._waiting: deque[Stretch] = deque()
        self._is_capped = False
        self.scanned = 0
        self.listed = self.backlinks = self.flags = 0
        """Of the links that have been reached."""

    @classmethod
    def begin(cls, inquiry: Inquiry, links: Links, only_listed: bool, among: list[int] | None = None) -> Query[Scan]:
        """`among` stands in for the subject's neighbours."""

        def neighbours() -> Query[Feed[list[int]]]:
            if among is not None:
                return Listed(among)
            return chosen(inquiry, links, (yield from positions_in(inquiry, links.subject.listed(links.direction))))

        def rows() -> Query[Feed[Rows]]:
            return Named(inquiry.graph, (yield from neighbours()), position=themselves)

        if looks_at_neighbours(inquiry):
            return cls(inquiry, links, _Positions(refined(inquiry, (yield from rows()), rows)), only_listed)
        return cls(inquiry, links, (yield from neighbours()), only_listed)

    @property
    def has_reached_all(self) -> bool:
        return not self._neighbours.more

    @property
    def more(self) -> bool:
        return not self._is_capped and (bool(self._waiting) or self._neighbours.more)

    def reach(self, count: int) -> Query[None]:
        """Go on to about so many more neighbours, unless some are still waiting."""
        while not self._waiting and self._neighbours.more:
            positions = yield from self._neighbours.take(min(max(count, _FEWEST_NEIGHBOURS), _MOST_NEIGHBOURS))
            for position, links in (yield from self._links.with_neighbours(positions)).items():
                for host, link in links:
                    self.listed += link.listed
                    self.backlinks += link.backlinks
                    self.flags |= link.flags
                    has_rows = link.listed if self._only_listed else link.start < link.stop
                    if has_rows and self._wanted.has_some(link.flags):
                        self._waiting.append(Stretch(position, host.name, link.start, link.stop, link.listed))

    def pass_over(self, count: int) -> Query[int]:
        """Leave out whole links with up to so many listed backlinks, unread. Gives how many that was."""
        passed = 0
        while True:
            yield from self.reach(count - passed)
            if not self._waiting or passed + self._waiting[0].listed > count:
                return passed
            passed += self._waiting.popleft().listed

    def step(self, count: int, named: bool, is_search: bool) -> Query[list[Found]]:
        """Read about so many more rows. Only a search through them is capped."""
        most = self._inquiry.page_cap_on_evidence(_SCANNED_ROWS) if is_search else UNCAPPED
        yield from self.reach(count)
        stretches = self._next_stretches(min(count, LARGEST_STEP, most - self.scanned))
        graph, positions = self._inquiry.graph, list(dict.fromkeys(each.position for each in stretches))
        rows, names = yield from both(
            self._links.evidence.tables["backlinks"].rows([(each.start, each.stop) for each in stretches]),
            graph.rows_at(positions) if named else ready(Rows(host=[""] * len(positions))),
        )
        name_of = dict(zip(positions, names.hosts, strict=True))
        self.scanned += sum(map(len, rows))
        if self._only_listed:
            rows = [[backlink for backlink in each if backlink.is_listed] for each in rows]
            self._settle(stretches, rows)
        if self.scanned >= most and self.more:
            self._is_capped = True
            self._inquiry.note_cap(f"Only the first {most:,} backlinks were looked at, the best linkers' first.", True)
        return [
            Found(each, name_of[each.position], self._kept(found)) for each, found in zip(stretches, rows, strict=True)
        ]

    def _next_stretches(self, count: int) -> list[Stretch]:
        stretches: list[Stretch] = []
        while self._waiting and count > 0 and len(stretches) < _MOST_STRETCHES:
            whole = self._waiting.popleft()
            # A link's listed rows mostly come first, and a great many may follow them.
            size = min(whole.stop - whole.start, count, max(whole.listed, self.scanned) if self._only_listed else count)
            stretches.append(whole._replace(stop=whole.start + size))
            count -= size
            if whole.start + size < whole.stop:
                self._waiting.appendleft(whole._replace(start=whole.start + size))
                break
        return stretches

    def _settle(self, stretches: list[Stretch], listed: list[list[Backlink]]) -> None:
        """Of a link that was read in part, the rest waits only if it lists any more."""
        if stretches and self._waiting and self._waiting[0][:2] == stretches[-1][:2]:
            rest = self._waiting.popleft()
            if left := rest.listed - len(listed[-1]):
                self._waiting.appendleft(rest._replace(listed=left))

    def _kept(self, backlinks: list[Backlink]) -> list[Backlink]:
        if kind := self._wanted.kind:
            backlinks = [each for each in backlinks if KIND_CODES[each.marks & KIND_BITS] == kind]
        if self._wanted.follow:
            backlinks = [each for each in backlinks if each.marks & HAS_REL and is_followed(each.rel)]
        return backlinks


def looks_at_neighbours(inquiry: Inquiry) -> bool:
    """Whether their names or degrees decide which neighbours count, or in what order."""
    question = inquiry.question
    return question.filters_hosts or question.order == "name" or inquiry.subjects[0].capped


def flags_of(links: Links) -> int:
    """Of all the subject's links in."""
    return reduce(or_, (host.flags for host in links.hosts), 0)


class _Positions(Feed[list[int]]):
    def __init__(self, rows: Feed[Rows]) -> None:
        self._rows = rows

    @property
    def more(self) -> bool:
        return self._rows.more

    def take(self, count: int) -> Query[list[int]]:
        return (yield from self._rows.take(count)).column("position")
