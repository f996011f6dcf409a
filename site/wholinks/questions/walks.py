"""Questions that go on from the neighbours to theirs: two hops, and the shortest chain of links."""

from collections.abc import Sequence
from typing import Any

from wholinks.engine.inquiry import Inquiry
from wholinks.engine.overlap import Overlap
from wholinks.engine.subjects import Subject
from wholinks.fetch.query import Query, together
from wholinks.format.chunks import require
from wholinks.format.layout import HEAD, Direction
from wholinks.graph.graph import Graph

_FOLLOWED_HOSTS = 100
_FOLLOWED_LINKS = HEAD
_PATH_STEPS = 6


def follow(
    graph: Graph, positions: Sequence[int], direction: Direction, most: int
) -> Query[tuple[list[list[int]], bool]]:
    """The best `most` neighbours of the host at each position, and whether none was left out."""
    records = yield from graph.records(positions)
    hosts = yield from graph.find([record[0] for record in records], [direction])
    require(None not in hosts, "a host of the rank order is missing from the name order")
    lists = [host.neighbours(direction) for host in hosts if host]
    found = yield from together(neighbours.between(0, most) for neighbours in lists)
    return found, all(neighbours.count <= most for neighbours in lists)


def within_two_hops(inquiry: Inquiry, subject: Subject, direction: Direction) -> Query[list[int]]:
    side, most_hosts, most_links = subject.side(direction), inquiry.cap(_FOLLOWED_HOSTS), inquiry.cap(_FOLLOWED_LINKS)
    near = yield from side.first(most_hosts + 1)
    further, whole = yield from follow(inquiry.graph, near[:most_hosts], direction, most_links)
    if len(near) > most_hosts or not whole:
        inquiry.note_cap(
            f"The second hop follows the best {most_hosts:,} hosts, and the best {most_links:,} links of each."
        )
    return sorted(set().union(*further) - subject.positions)


class _Search:
    """Breadth first, from one end of a path."""

    def __init__(self, subject: Subject, direction: Direction) -> None:
        self.direction = direction
        self.side = subject.side(direction)
        # Each host that was reached, and the one it was reached from. None stands for the subject.
        self.came_from: dict[int, int | None] = dict.fromkeys(subject.positions)
        self.frontier: list[int] = []
        self.whole = True

    def begin(self, most: int) -> Query[None]:
        self.frontier = yield from self.side.first(most + 1)
        self.whole = len(self.frontier) <= most
        self.came_from.update(dict.fromkeys(self.frontier))

    def step(self, graph: Graph, most_hosts: int, most_links: int) -> Query[None]:
        followed = self.frontier[:most_hosts]
        lists, whole = yield from follow(graph, followed, self.direction, most_links)
        self.whole &= whole and len(followed) == len(self.frontier)
        reached: dict[int, int | None] = {}
        for position, neighbours in zip(reversed(followed), reversed(lists), strict=True):
            reached.update(dict.fromkeys(neighbours, position))
        self.frontier = sorted(reached.keys() - self.came_from.keys())
        self.came_from = reached | self.came_from

    def way_back(self, position: int) -> list[int]:
        """From `position` to the last host before the subject."""
        way = [position]
        while (previous := self.came_from[way[-1]]) is not None:
            way.append(previous)
        return way


def shortest_path(inquiry: Inquiry, start: Subject, goal: Subject) -> Query[list[int]]:
    """The positions along a shortest chain, both ends included. Sets the answer's outcome."""
    inquiry.answer.outcome = "found"
    if common := start.positions & goal.positions:
        return [min(common)]
    if direct := (yield from start.side("out").keep(sorted(goal.positions))):
        return [(yield from _member_linked(start, "out", min(direct))), min(direct)]
    between = yield from _hosts_between(inquiry, start, goal)
    if not between:
        return []
    ends = yield from together([_member_linked(start, "out", between[0]), _member_linked(goal, "in", between[-1])])
    return [ends[0], *between, ends[1]]


def _hosts_between(inquiry: Inquiry, start: Subject, goal: Subject) -> Query[list[int]]:
    forward, backward = _Search(start, "out"), _Search(goal, "in")
    most_hosts, most_links = inquiry.cap(_FOLLOWED_HOSTS), inquiry.cap(8 * _FOLLOWED_LINKS)
    # One host between is looked for in full, whatever the size of the two lists.
    middle = Overlap(inquiry, range(inquiry.graph.hosts), [forward.side, backward.side], 2)
    begun: list[Query[Any]] = [middle.take(1), forward.begin(most_links), backward.begin(most_links)]
    if one := (yield from together(begun))[0]:
        return list(one)
    for steps in range(inquiry.cap(_PATH_STEPS)):
        searches = [search for search in (forward, backward) if search.frontier]
        if not searches or any(search.whole and not search.frontier for search in (forward, backward)):
            break
        sure = steps == 0 or (forward.whole and backward.whole)
        search = min(searches, key=lambda search: len(search.frontier))
        yield from search.step(inquiry.graph, most_hosts, min(most_links, inquiry.cap(_FOLLOWED_LINKS)))
        other = backward if search is forward else forward
        if met := other.came_from.keys() & search.frontier:
            meeting = min(met, key=lambda position: (len(other.way_back(position)), position))
            if not sure:
                inquiry.note_cap("The search followed only the best hosts at each step, so a shorter chain may exist.")
            return forward.way_back(meeting)[::-1] + backward.way_back(meeting)[1:]
    exhausted = any(search.whole and not search.frontier for search in (forward, backward))
    inquiry.answer.outcome = "none" if exhausted and start.whole and goal.whole and not inquiry.graph.cut else "gave up"
    if not exhausted:
        inquiry.note_cap(
            f"The search gave up after following the best {most_hosts:,} hosts at each step. A chain may still exist."
        )
    return []


def _member_linked(subject: Subject, direction: Direction, neighbour: int) -> Query[int]:
    """The best of the subject's hosts that has that neighbour."""
    if len(subject.members) == 1:
        return subject.members[0].position
    found = yield from together(member.neighbours(direction).keep([neighbour]) for member in subject.members)
    linked = [member.position for member, has in zip(subject.members, found, strict=True) if has]
    require(linked, "a link is stored in one direction only")
    return min(linked)
