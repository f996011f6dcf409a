"""From a question to its rows: the subjects, the feed that answers it, the filters and the page."""

from wholinks.engine.answer import Answer, HostFacts
from wholinks.engine.feeds import Feed
from wholinks.engine.filters import refined
from wholinks.engine.inquiry import UNCAPPED, Inquiry, Window
from wholinks.engine.question import Question
from wholinks.engine.subjects import Subject, find_subjects
from wholinks.engine.suggestions import relatives
from wholinks.errors import InputError, Setting
from wholinks.fetch.query import Query, both, ready
from wholinks.graph.releases import OpenRelease
from wholinks.graph.rows import Rows

CHUNKS_A_BATCH = 1 << 14
_LONG_ROWS_A_BATCH = 1 << 15


class Listing:
    """An answer whose rows are read a batch at a time. Its total and notes are final after the last."""

    def __init__(self, inquiry: Inquiry, rows: Feed[Rows]) -> None:
        question = inquiry.question
        self._rows = refined(inquiry, rows, lambda: question.kind.rows(inquiry)) if question.kind.lists_hosts else rows
        self.answer = inquiry.answer
        self._card_chunks = inquiry.graph.card_chunks
        self._to_skip = question.offset
        self._left = UNCAPPED if question.limit is None else question.limit

    def next_batch(self, most: int) -> Query[Rows]:
        """As many more rows as keep memory bounded. In a vast graph each row may bring a chunk of names with it."""
        if not self.answer.question.kind.lists_hosts:
            most = min(most, _LONG_ROWS_A_BATCH)
        if self._card_chunks > CHUNKS_A_BATCH:
            rows_a_chunk = (self._rows.total or 0) // self._card_chunks
            most = min(most, CHUNKS_A_BATCH * max(1, rows_a_chunk // 4))
        return self.next(most)

    def next(self, count: int = UNCAPPED) -> Query[Rows]:
        """Up to `count` more rows. None are left when it gives none."""
        yield from self._rows.skip(self._to_skip)
        rows = yield from self._rows.take(min(count, self._left))
        answer = self.answer
        if rows:
            answer.reached += self._to_skip + len(rows)
        self._to_skip = 0
        self._left -= len(rows)
        answer.found, answer.more = self._rows.total, self._rows.more
        return rows


def ask(release: OpenRelease, question: Question) -> Query[Answer]:
    """The answer with all the rows that were asked for."""
    listing = yield from begin(release, question)
    listing.answer.rows = yield from listing.next()
    return listing.answer


def begin(release: OpenRelease, question: Question) -> Query[Listing]:
    question, kind = question.checked(), question.kind
    for graph in release.graphs.values():
        yield from graph.prepare()
    inquiry = yield from Inquiry.begin(release, question)
    if kind.hosts is not None and not kind.compares_releases and not kind.spans_releases:
        (subjects, related), inquiry.window = yield from both(
            both(
                find_subjects(inquiry), relatives(release, question.hosts[0]) if len(question.hosts) == 1 else ready([])
            ),
            rank_window(inquiry),
        )
        describe(inquiry, subjects)
        answer = inquiry.answer
        answer.related = [facts for facts in related if (facts.host, facts.level) != (answer.host, answer.level)]
    return Listing(inquiry, (yield from kind.rows(inquiry)))


def describe(inquiry: Inquiry, subjects: list[Subject]) -> None:
    """Fill in what the answer says of its subjects."""
    answer = inquiry.answer
    inquiry.subjects, answer.hosts = subjects, [subject.name for subject in subjects]
    twice = [name for name in answer.hosts if answer.hosts.count(name) > 1]
    if twice and not inquiry.question.kind.may_repeat_hosts:
        was_folded = len(set(inquiry.question.hosts)) == len(subjects) and "host" in inquiry.release.graphs
        fix = (", or compare hosts with ", Setting("level", "host")) if was_folded else ()
        raise InputError(f"{twice[0]} is in the question twice. Give it once", *fix, ".")
    if subjects:
        first = subjects[0]
        answer.facts = HostFacts.of(first.itself, first.inquiry.level) if first.itself else None
        answer.joined = len(first.members) if first.joined else None


def rank_window(inquiry: Inquiry) -> Query[Window]:
    question, graph = inquiry.question, inquiry.graph
    low, high = yield from both(
        graph.hosts_up_to(question.skip_top) if question.skip_top else ready(0),
        graph.hosts_up_to(question.max_rank) if question.max_rank else ready(graph.hosts),
    )
    return Window(low, high)
