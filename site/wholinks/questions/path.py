"""A shortest chain of links, searched breadth first from both ends."""

from collections.abc import Sequence

from wholinks.engine.answer import Answer
from wholinks.engine.feeds import Feed, Listed, Named
from wholinks.engine.following import follow
from wholinks.engine.inquiry import Inquiry, Window
from wholinks.engine.options import SCOPE
from wholinks.engine.overlap import Overlap
from wholinks.engine.question import HostsField, Kind, Tab
from wholinks.engine.subjects import Subject
from wholinks.fetch.query import Query, together
from wholinks.format.chunks import require
from wholinks.format.layout import DIRECTIONS, Direction
from wholinks.graph.rows import Rows
from wholinks.names import is_under, unicode_form
from wholinks.questions.links import would_show_a_link
from wholinks.wording import counted

# What one step may follow. It starts with a few of the best hosts, since those most often meet the other end.
_HOSTS_A_STEP = 2048
_LINKS_A_STEP = 400_000
_FIRST_BATCH = 32
_BATCH_GROWTH = 8
_MOST_HOSTS = 4 * _HOSTS_A_STEP
_MOST_STEPS = 64
_STATUSES = {"found": 0, "none": 1, "gave up": 4}


class _Search:
    """From one end. Its first hop stays on the disk, where it can be probed whatever its size."""

    def __init__(self, subject: Subject, direction: Direction) -> None:
        self.subject, self.direction = subject, direction
        self.side = subject.unchecked_side(direction)
        self.own = subject.positions
        self.came_from: dict[int, int] = {}
        """For each host beyond the first hop, the one that it was reached from."""
        self.first_hop: set[int] = set()
        self.frontier: list[int] | None = None
        """None until the first hop is read."""
        self.depth = 1
        self.whole_depth = 1 if subject.is_whole(direction) else 0
        """Every host up to this many links away has been reached."""
        self.capped = self.cut = False

    @property
    def size(self) -> int:
        return self.side.size if self.frontier is None else len(self.frontier)

    @property
    def is_whole(self) -> bool:
        return self.whole_depth == self.depth

    def step(self, other: _Search, most_hosts: int) -> Query[tuple[int | None, int]]:
        """Go one link further. Gives a host that the other search has reached, if any, and the hosts followed."""
        inquiry = self.subject.inquiry
        if self.frontier is None:
            self.frontier, is_all = yield from self.side.first(most_hosts)
            self.first_hop = set(self.frontier)
        else:
            is_all = len(self.frontier) <= most_hosts
        waiting, followed, reached, size = self.frontier[:most_hosts], 0, [], _FIRST_BATCH
        capped, cut = not is_all, False
        while batch := waiting[followed : followed + size]:
            found = yield from follow(inquiry.graph, batch, self.direction, inquiry.cap(_LINKS_A_STEP))
            followed, size = followed + len(batch), size * _BATCH_GROWTH
            capped, cut = capped or found.capped, cut or found.cut
            new = self._reach(found.lists)
            reached += new
            if (meeting := (yield from other.nearest_of(new))) is not None:
                return meeting, followed
        if self.is_whole and not capped and not cut:
            self.whole_depth += 1
        self.depth += 1
        self.frontier = sorted(reached)
        self.capped, self.cut = self.capped or capped, self.cut or cut
        return None, followed

    def _reach(self, lists: dict[int, list[int]]) -> list[int]:
        """Records the neighbours that are new, each as reached from the best host that has it."""
        reached: dict[int, int] = {}
        for position in sorted(lists, reverse=True):
            reached.update(dict.fromkeys(lists[position], position))
        new = sorted(reached.keys() - self.came_from.keys() - self.first_hop - self.own)
        self.came_from.update((position, reached[position]) for position in new)
        return new

    def nearest_of(self, ascending: list[int]) -> Query[int | None]:
        """Of those hosts, the best that is the fewest links from this end."""
        if own := self.own.intersection(ascending):
            return min(own)
        start, size = 0, _FIRST_BATCH * _BATCH_GROWTH
        while batch := ascending[start : start + size]:
            if near := (yield from self.side.keep(batch)):
                self.first_hop.add(best := min(near))
                return best
            start, size = start + size, size * _BATCH_GROWTH
        far = self.came_from.keys() & ascending
        return min(far, key=lambda position: (len(self._way_to_first_hop(position)), position), default=None)

    def way_back(self, position: int) -> Query[list[int]]:
        """From a host that it has reached to one of its subject's own."""
        if position in self.own:
            return [position]
        way = self._way_to_first_hop(position)
        return [*way, (yield from _member_linked(self.subject, self.direction, way[-1]))]

    def _way_to_first_hop(self, position: int) -> list[int]:
        way = [position]
        while way[-1] not in self.first_hop:
            way.append(self.came_from[way[-1]])
        return way


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    chain = yield from _shortest_chain(inquiry, *inquiry.subjects)
    if chain:
        inquiry.answer.outcome = "found"
    else:
        inquiry.answer.outcome = "none" if inquiry.answer.exact else "gave up"
    return Named(inquiry.graph, Listed(chain))


def _shortest_chain(inquiry: Inquiry, start: Subject, goal: Subject) -> Query[list[int]]:
    """The positions along it, both ends included. The answer is marked as partial unless none can be shorter."""
    if common := _common_hosts(start, goal):
        return [min(common)]
    forward, backward = _Search(start, "out"), _Search(goal, "in")
    meeting = yield from _meeting(inquiry, forward, backward)
    chain: list[int] = []
    if meeting is not None:
        before, after = yield from together([forward.way_back(meeting), backward.way_back(meeting)])
        chain = _without_loops(before[::-1] + after[1:], start, goal)
    if not _is_proven(chain, forward, backward):
        for search in (forward, backward):
            search.subject.note_what_lacks(search.direction)
        if forward.cut or backward.cut:
            inquiry.note_cut()
        if forward.capped or backward.capped or inquiry.answer.exact:
            inquiry.note_cap("The search followed only the best hosts at each step.")
    return chain


def _common_hosts(start: Subject, goal: Subject) -> list[int]:
    """By name, since a cap may have left them out of the wider of the two."""
    for inner, outer in ((start, goal), (goal, start)):
        if inner.name == outer.name or (outer.joined and is_under(inner.name, (outer.name,))):
            return list(inner.positions)
    return []


def _meeting(inquiry: Inquiry, forward: _Search, backward: _Search) -> Query[int | None]:
    """A host that both searches reach."""
    if (end := (yield from forward.nearest_of(sorted(backward.own)))) is not None:
        return end
    # One host between is looked for in full, whatever the size of the two lists.
    everyone = Window(0, inquiry.graph.hosts)
    for middle in (yield from Overlap(inquiry, [forward.side, backward.side], 2, window=everyone).take(1)):
        forward.first_hop.add(middle)
        backward.first_hop.add(middle)
        return middle
    hosts_left = inquiry.cap(_MOST_HOSTS)
    for _ in range(inquiry.cap(_MOST_STEPS)):
        searches = [search for search in (forward, backward) if search.size]
        if not searches or _is_exhausted(forward, backward):
            return None
        if hosts_left <= 0:
            break
        search = min(searches, key=lambda search: search.size)
        other = backward if search is forward else forward
        meeting, followed = yield from search.step(other, min(hosts_left, inquiry.cap(_HOSTS_A_STEP)))
        if meeting is not None:
            return meeting
        hosts_left -= followed
    forward.capped = True
    return None


def _is_exhausted(forward: _Search, backward: _Search) -> bool:
    """Whether one search has reached all that its end can."""
    if forward.subject.capped or backward.subject.capped:
        return False
    return any(search.is_whole and not search.size for search in (forward, backward))


def _is_proven(chain: Sequence[int], forward: _Search, backward: _Search) -> bool:
    if not chain:
        return _is_exhausted(forward, backward)
    start, goal, links = forward.subject, backward.subject, len(chain) - 1
    if links == 1 or (links == 2 and would_show_a_link(start, goal)):
        return True
    # No chain is as short as the two depths that were searched in full, or the searches would have met there.
    return start.has_all_members and goal.has_all_members and links <= forward.whole_depth + backward.whole_depth + 1


def _without_loops(chain: list[int], start: Subject, goal: Subject) -> list[int]:
    """Searches that were cut short can cross before they meet."""
    first = max(at for at, position in enumerate(chain) if position in start.positions)
    plain: list[int] = []
    for position in chain[first:]:
        plain = plain[: plain.index(position)] if position in plain else plain
        plain.append(position)
        if position in goal.positions:
            break
    return plain


def _member_linked(subject: Subject, direction: Direction, neighbour: int) -> Query[int]:
    """The best of the subject's hosts that has that neighbour."""
    if len(subject.members) == 1:
        return subject.members[0].position
    found = yield from together(member.neighbours(direction).keep([neighbour]) for member in subject.members)
    linked = [member.position for member, has in zip(subject.members, found, strict=True) if has]
    require(linked, "a link is stored in one direction only")
    return min(linked)


def _headline(answer: Answer) -> str:
    start, goal = map(unicode_form, answer.hosts)
    if answer.outcome == "none":
        return f"No chain of links leads from {start} to {goal}"
    if answer.outcome == "gave up":
        return f"The search gave up: a chain may still lead from {start} to {goal}"
    links = (answer.found or 0) - 1
    if links == 1:
        return f"{start} links straight to {goal}"
    return f"{start} reaches {goal} in {'' if answer.exact else 'at most '}{counted(links, 'link')}"


PATH = Kind(
    "path",
    "A shortest chain of links, both ends included.",
    "example.com example.org",
    _rows,
    _headline,
    usage="FROM TO",
    hosts=(2, 2),
    directions=DIRECTIONS,
    options=SCOPE,
    tabs=(Tab("path", "Path"),),
    others=HostsField("to", "To", "Find a path", "Find a chain of links from {host} to another site."),
    may_repeat_hosts=True,
    status=lambda answer: _STATUSES[answer.outcome or "none"],
)
