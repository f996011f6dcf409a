"""From a question to its rows: the subjects, the feed that answers it, the filters and the page."""

from collections.abc import Sequence
from functools import partial

from wholinks.engine.answer import Answer, HostFacts
from wholinks.engine.feeds import Feed, Listed, Named, Stretch
from wholinks.engine.filters import ByName, Filtered
from wholinks.engine.inquiry import UNCAPPED, Graphs, Inquiry
from wholinks.engine.overlap import Gap, Overlap, memberships
from wholinks.engine.question import Question
from wholinks.engine.subjects import Side, Subject, find_subjects
from wholinks.engine.suggestions import relatives
from wholinks.errors import InputError
from wholinks.fetch.query import Query, both, ready, together
from wholinks.format.layout import DIRECTIONS, Direction
from wholinks.graph.graph import Record
from wholinks.graph.neighbours import NeighbourList
from wholinks.questions import similar
from wholinks.questions.walks import shortest_path, within_two_hops

_DIRECTIONS: dict[str, Sequence[Direction]] = {"out": ["out"], "mutual": DIRECTIONS, "path": DIRECTIONS}
_CHUNKS_A_BATCH = 1 << 14


class Listing:
    """An answer whose rows are read a batch at a time. Its total and notes are final after the last."""

    def __init__(self, inquiry: Inquiry, rows: Feed[Record], ranks_applied: bool, hidden: tuple[str, ...] = ()) -> None:
        question = inquiry.question
        by_rank = not ranks_applied and (question.skip_top or question.max_rank)
        if question.filters_rows or hidden or by_rank:
            rows = Filtered(inquiry, rows, hidden)
        self._rows = ByName(inquiry, rows) if question.order == "name" else rows
        self.answer = inquiry.answer
        self._card_chunks = 1 + inquiry.graph.hosts // inquiry.graph.entry["card_hosts"]
        self._to_skip = question.offset
        self._left = UNCAPPED if question.limit is None else question.limit

    def next_batch(self, most: int) -> Query[list[Record]]:
        """As many more rows as keep memory bounded. In a vast graph each row may bring a chunk of names with it."""
        rows_a_chunk = (self._rows.total or 0) // self._card_chunks
        return self.next(
            most if self._card_chunks <= _CHUNKS_A_BATCH else min(most, _CHUNKS_A_BATCH * max(1, rows_a_chunk // 4))
        )

    def next(self, count: int = UNCAPPED) -> Query[list[Record]]:
        """Up to `count` more rows. None are left when it gives none."""
        yield from self._rows.skip(self._to_skip)
        records = yield from self._rows.take(min(count, self._left))
        self._to_skip = 0
        self._left -= len(records)
        self.answer.total, self.answer.more = self._rows.total, self._rows.more
        return records


def page(listing: Query[Listing]) -> Query[Answer]:
    """The answer with all the rows that were asked for."""
    begun = yield from listing
    begun.answer.records = yield from begun.next()
    return begun.answer


def ask(graphs: Graphs, question: Question) -> Query[Answer]:
    return page(begin(graphs, question))


def begin(graphs: Graphs, question: Question) -> Query[Listing]:
    inquiry = Inquiry.begin(graphs, question := question.checked())
    directions = _DIRECTIONS.get(question.kind, ["in"])
    for graph in graphs.values():
        yield from graph.prepare()
    (subjects, related), window = yield from both(
        both(
            find_subjects(inquiry, directions),
            relatives(graphs, question.hosts[0]) if len(question.hosts) == 1 else ready([]),
        ),
        _rank_window(inquiry),
    )
    describe(inquiry, subjects, directions)
    answer = inquiry.answer
    answer.related = [facts for facts in related if (facts.host, facts.level) != (answer.host, answer.level)]
    rows = yield from _rows(inquiry, subjects, window)
    # Subdomains that were not joined must still not pass for outside linkers.
    hidden = tuple(subject.name for subject in subjects if not subject.whole and question.kind != "path")
    return Listing(inquiry, rows, question.kind != "similar", hidden)


def describe(inquiry: Inquiry, subjects: list[Subject], directions: Sequence[Direction]) -> None:
    """Fill in what the answer says of its subjects, and of what a cut took from them."""
    answer, graph, question = inquiry.answer, inquiry.graph, inquiry.question
    answer.hosts = [subject.name for subject in subjects]
    if question.kind != "path" and (twice := [name for name in answer.hosts if answer.hosts.count(name) > 1]):
        fix = "Give it once" + (", or compare hosts with --level host." if inquiry.by_domain else ".")
        raise InputError(f"{twice[0]} is in the question twice. {fix}")
    if subjects:
        first = subjects[0]
        answer.facts = HostFacts.of(first.itself, graph.level) if first.itself else None
        answer.joined = len(first.members) if inquiry.joins else None
        if question.kind in ("out", "mutual") and not any(member.captured for member in first.members):
            inquiry.note(f"{first.name} was not captured, so what it links to is not known.")
    if graph.cut is None:
        return
    for subject in subjects:
        for direction in directions:
            if missing := subject.missing(direction):
                whole = sum(member.degree(direction) for member in subject.members)
                links = f"links {'to' if direction == 'in' else 'from'} {subject.name}"
                inquiry.note(f"This site holds {whole - missing:,} of {whole:,} {links}: the rest were cut.")
                if question.kind == direction and question.hops == 1 and len(subject.members) == 1:
                    answer.whole_total = whole
    if question.kind in ("similar", "path", "top") or question.hops > 1 or inquiry.joins:
        inquiry.note(f"This site answers from {graph.hosts:,} of the graph's {graph.cut['hosts']:,} {graph.level}s.")


def _rank_window(inquiry: Inquiry) -> Query[range]:
    """The positions that the rank filters leave."""
    question, graph = inquiry.question, inquiry.graph
    low, high = yield from both(
        graph.hosts_up_to(question.skip_top) if question.skip_top else ready(0),
        graph.hosts_up_to(question.max_rank) if question.max_rank else ready(graph.hosts),
    )
    return range(low, high)


def _rows(inquiry: Inquiry, subjects: list[Subject], window: range) -> Query[Feed[Record]]:
    question, graph, answer = inquiry.question, inquiry.graph, inquiry.answer
    direction: Direction = "out" if question.kind == "out" else "in"
    match question.kind:
        case "top":
            return Named(graph, Stretch(NeighbourList(range(graph.hosts)), window.start, window.stop))
        case "in" | "out" if question.hops == 1:
            return Named(graph, (yield from neighbours(inquiry, subjects[0].side(direction), window)))
        case "in" | "out":
            near = subjects[0].side(direction)
            far = Side([NeighbourList((yield from within_two_hops(inquiry, subjects[0], direction)))])
            answer.columns += ("hops",)
            return Named(graph, Overlap(inquiry, window, [near, far], 1), partial(_hops, near))
        case "mutual":
            return Named(graph, Overlap(inquiry, window, [subjects[0].side(side) for side in DIRECTIONS], 2))
        case "shared":
            sides = [subject.side("in") for subject in subjects]
            answer.columns += ("links_to",)
            found = Overlap(inquiry, window, sides, question.at_least or len(sides))
            return Named(graph, found, partial(memberships, answer.hosts, sides))
        case "gap":
            if graph.cut and graph.cut["kind"] == "around" and subjects[0].missing("in"):
                raise InputError(
                    f"This site lacks some links to {answer.host}, so it cannot tell who does not link to it. "
                    "Build the site with that name in the --around list."
                )
            own, *rivals = [subject.side("in") for subject in subjects]
            # A site is no prospect for a link to itself.
            own = Side([*own.lists, NeighbourList(sorted(subjects[0].positions))])
            answer.columns += ("links_to",)
            return Named(graph, Gap(inquiry, window, rivals, own), partial(memberships, answer.hosts[1:], rivals))
        case "similar":
            answer.columns += similar.COLUMNS
            return (yield from similar.similar_to(inquiry, subjects[0]))
        case "path":
            return Named(graph, Listed((yield from shortest_path(inquiry, *subjects))))
    raise InputError("`diff` needs two releases.")


def neighbours(inquiry: Inquiry, side: Side, window: range) -> Query[Feed[int]]:
    if len(side.lists) > 1:
        return Overlap(inquiry, window, [side], 1)
    (only,) = side.lists
    start, stop = yield from together([only.count_below(window.start), only.count_below(window.stop)])
    return Stretch(only, start, stop)


def _hops(near: Side, positions: Sequence[int]) -> Query[list[int]]:
    direct = yield from near.keep(positions)
    return [1 if position in direct else 2 for position in positions]
