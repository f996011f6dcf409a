"""Hosts that link to a rival and not to the host."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain

from wholinks.engine import overlap
from wholinks.engine.columns import OF_A_HOST
from wholinks.engine.feeds import Batched, Feed, Named
from wholinks.engine.headlines import rows_that
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.overlap import Overlap, memberships
from wholinks.engine.question import MOST_HOSTS, HostsField, Kind, Tab
from wholinks.engine.sides import Side
from wholinks.fetch.query import Query, ready
from wholinks.graph.neighbours import NeighbourList
from wholinks.graph.releases import OpenRelease
from wholinks.graph.rows import Rows
from wholinks.provenance import Level
from wholinks.questions.shared import LINKS_TO


class _Gap(Batched[list[int]]):
    """Positions that are in a rival's side and not in `own`: in the most sides first, then ascending."""

    in_window = True

    def __init__(self, inquiry: Inquiry, rivals: Sequence[Side], own: Side) -> None:
        super().__init__([])
        self._rivals = len(rivals)
        at_once = sum(side.size for side in rivals) <= inquiry.page_cap(overlap.READ_AT_ONCE)
        # With a hub among them, those that link to one rival alone come last, and are read only if it comes to that.
        self._fewest = 1 if at_once else min(2, len(rivals))
        self._several = Overlap(inquiry, rivals, self._fewest, own)
        self._single = Overlap(inquiry, rivals, 1, own) if self._fewest > 1 else None
        self._held_back: dict[int, list[int]] = {count: [] for count in range(len(rivals), self._fewest - 1, -1)}

    def _work(self, wanted: int) -> Query[list[int]]:
        if self._several.ended:
            assert self._single is not None
            once, _ = _counted((yield from self._single.next_step()))
            self.ended = self._single.ended
            return sorted(once)
        once, counts = _counted((yield from self._several.next_step()))
        if self._fewest == 1:
            self._held_back[1] += sorted(once)
        for position in sorted(counts):
            self._held_back[counts[position]].append(position)
        found, self._held_back[self._rivals] = self._held_back[self._rivals], []
        if self._several.ended:
            found += chain.from_iterable(self._held_back.values())
            self.ended = self._single is None
        return found


def _counted(sides: list[set[int]]) -> tuple[set[int], Counter[int]]:
    """The positions in just one side, which are most, and for each of the others how many sides have it."""
    seen: set[int] = set()
    again: set[int] = set()
    for side in sides:
        again |= seen & side
        seen |= side
    seen -= again
    return seen, Counter(chain.from_iterable(side & again for side in sides))


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    host, *others = inquiry.subjects
    # A site is no prospect for a link to itself.
    own = Side([*host.excluded("in").lists, NeighbourList(sorted(host.positions))])
    rivals = [rival.listed("in") for rival in others]
    links_to = partial(memberships, inquiry.answer.hosts[1:], rivals)
    return ready(Named(inquiry.graph, _Gap(inquiry, rivals, own), links_to=links_to))


def _can_answer(release: OpenRelease, level: Level, host: str) -> bool:
    graph = release.graphs[level]
    # A cut to the best hosts has all links among those, but may lack any of a site's subdomains.
    is_best_domains = graph.is_cut_to_the_best and level == "domain"
    return is_best_domains or graph.may_have_all_of(host)


GAP = Kind(
    "gap",
    "Sites that link to a rival and not to HOST.\n\nThose that link to the most rivals come first, then the best.",
    "example.com example.org example.net --max-out 1000",
    _rows,
    rows_that("links to {others} but not to {host}", "link to {others} but not to {host}"),
    usage="HOST RIVAL...",
    hosts=(2, MOST_HOSTS),
    columns=(*OF_A_HOST, LINKS_TO),
    tabs=(Tab("gap", "Link gap"),),
    others=HostsField(
        "with",
        "Rivals",
        "Find the gap",
        "Find the sites that link to your rivals but not to {host}. Those that link to the most rivals come first.",
    ),
    compares_sites=True,
    first_may_be_unknown=True,
    can_answer=_can_answer,
)
