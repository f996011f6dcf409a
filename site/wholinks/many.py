"""`in` or `out` for many hosts. Each gets the answer that it would get alone, and they share their rounds.

Hosts are taken a group at a time, by what they would hold in memory. A list too long for a group is streamed alone.
"""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

from wholinks.engine.answer import Answer, Note
from wholinks.engine.asking import CHUNKS_A_BATCH, Listing, describe, rank_window
from wholinks.engine.columns import Column
from wholinks.engine.feeds import Batched, Feed
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.question import Question
from wholinks.engine.subjects import Subject, find_subject
from wholinks.errors import InputError, Offer, Setting, quoted
from wholinks.fetch.query import Query, together
from wholinks.graph.rows import Rows
from wholinks.questions.lookup import EMPTY, FOUND, NO_HOST, OUTSIDE_CUT, UNKNOWN, find_instead
from wholinks.typed import host_in_row
from wholinks.wording import counted

QUESTIONS_FOR_MANY = ("in", "out")
REPEATED = "repeated"
SUBJECT = Column("subject", "Subject", is_number=False)

_LINES_A_GROUP = 2048
_JOINED_HOSTS_A_GROUP = 1 << 20
_ROWS_A_GROUP = 1 << 18
# What a row weighs where it leads to a list of its own, and where the hosts under a suffix may be read in its place.
_WEIGHT_OF_A_HOP, _WEIGHT_UNDER_A_SUFFIX = 1024, 8
# Even a short list may name a hub, whose own list is then followed.
_FEWEST_FOLLOWED = 16


class Line(NamedTuple):
    """What became of one line. The figures are those of its host's own answer."""

    input: str
    subject: str | None
    status: str
    exact: bool | None = None
    total: int | None = None
    more: bool | None = None


@dataclass
class ManyAnswer(Answer):
    """The rows of each host in turn. It is exact if the answer for each of them is."""

    lines: list[Line] = field(default_factory=list, repr=False)

    @property
    def offset(self) -> int:
        return _for_one(self.question).offset

    def header(self) -> dict[str, Any]:
        return super().header() | {"lines": [line._asdict() for line in self.lines]}


def for_many(question: Question) -> Question:
    """The question for each of its `hosts`, which are any lines. Its filters and its page hold for each."""
    if question.kind.name not in QUESTIONS_FOR_MANY:
        raise InputError(f"Only {' and '.join(QUESTIONS_FOR_MANY)} can be asked for many hosts.")
    kind = replace(
        question.kind, rows=_rows, headline=_headline, status=_status, hosts=None, options=(), lists_hosts=False
    )
    return Question(kind, question.hosts, release=question.release, own={"for_one": replace(question, hosts=())})


def _for_one(question: Question) -> Question:
    one: Question = question.own["for_one"]
    return one


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    # A host without links gives the columns, and has wrong options refused, whatever the lines hold.
    model = yield from Inquiry.begin(
        inquiry.release, replace(_for_one(inquiry.question), hosts=("nobody.invalid",)).checked()
    )
    model.window = yield from rank_window(model)
    describe(model, [Subject(model, model.question.hosts[0], [], None)])
    yield from model.question.kind.rows(model)
    answer = ManyAnswer(inquiry.question, model.level, inquiry.release.name, (SUBJECT, *model.answer.columns))
    inquiry.answer = answer
    return _EachHost(model, answer)


@dataclass
class _Asked:
    line: str
    host: str | None
    weight: int = 0
    """Of the next step: first the hosts to be joined, then the rows."""
    subject: Subject | None = None
    status: str = NO_HOST
    listing: Listing | None = None
    offers: tuple[Offer, ...] = ()


class _EachHost(Batched[Rows]):
    def __init__(self, model: Inquiry, answer: ManyAnswer) -> None:
        super().__init__(Rows())
        self._model, self._answer = model, answer
        self._lines = deque(answer.question.hosts)
        self._to_find: deque[_Asked] = deque()
        self._to_list: deque[_Asked] = deque()
        self._seen: set[str] = set()
        self._rows_in_all: int | None = 0
        self._some_have_more = False
        # In a vast graph each row may bring a chunk of names with it.
        self._most_rows = _ROWS_A_GROUP if model.graph.card_chunks <= CHUNKS_A_BATCH else CHUNKS_A_BATCH

    @property
    def more(self) -> bool:
        return super().more or self._some_have_more

    def take(self, count: int) -> Query[Rows]:
        rows = yield from super().take(count)
        self.total = self._rows_in_all if self.ended else None
        return rows

    def _work(self, wanted: int) -> Query[Rows]:
        if not self._to_list:
            if not self._to_find:
                yield from self._read_lines()
            yield from self._find(_next_group(self._to_find, _JOINED_HOSTS_A_GROUP))
        group = _next_group(self._to_list, self._most_rows)
        batches = yield from together(map(self._next_rows, group))
        if len(group) == 1 and group[0].weight > self._most_rows and batches[0]:
            self._to_list.appendleft(group[0])
        else:
            for asked in group:
                self._record(asked)
        self.ended = not (self._lines or self._to_find or self._to_list)
        return _joined(batches, self._answer.columns)

    def _read_lines(self) -> Query[None]:
        lines = [self._lines.popleft() for _ in range(min(_LINES_A_GROUP, len(self._lines)))]
        self._to_find += [_Asked(line, host_in_row(line)) for line in lines]
        if self._model.joins:
            named = [asked for asked in self._to_find if asked.host]
            sizes = yield from together(self._model.graph.most_hosts_under(asked.host or "") for asked in named)
            for asked, size in zip(named, sizes, strict=True):
                asked.weight = size

    def _find(self, group: list[_Asked]) -> Query[None]:
        named = [asked for asked in group if asked.host]
        subjects = yield from together(self._subject(asked.host or "") for asked in named)
        for asked, subject in zip(named, subjects, strict=True):
            asked.subject, asked.weight = subject, 0
            if subject.name in self._seen:
                asked.status = REPEATED
            elif subject.members:
                asked.status, asked.weight = FOUND, self._weight(subject)
            else:
                asked.status = OUTSIDE_CUT if subject.cut_away else UNKNOWN
            self._seen.add(subject.name)
        if absent := [asked for asked in named if asked.status in (UNKNOWN, OUTSIDE_CUT)]:
            yield from self._find_offers(absent)
        self._to_list += group

    def _find_offers(self, absent: list[_Asked]) -> Query[None]:
        model = self._model
        rules = yield from model.graph.suffix_rules()
        nearby = yield from find_instead(model.release, (asked.host or "" for asked in absent), rules)
        for asked in absent:
            if instead := nearby[asked.host or ""]:
                setting = None if instead.level == model.level else Setting("level", instead.level)
                asked.offers = (Offer(instead.host, setting),)

    def _subject(self, host: str) -> Query[Subject]:
        inquiry = yield from Inquiry.begin(self._model.release, replace(self._model.question, hosts=(host,)))
        # One more round for a whole group costs less than a guess for each host.
        inquiry.window, inquiry.guesses_tails = self._model.window, False
        subject = yield from find_subject(inquiry, host, inquiry.question.kind.directions)
        describe(inquiry, [subject])
        return subject

    def _weight(self, subject: Subject) -> int:
        """About how many rows its answer may hold at once."""
        question = self._model.question
        (direction,) = question.kind.directions
        size = sum(member.degree(direction) - member.missing(direction) for member in subject.members)
        if question.own["hops"] == 2:
            return (size + _FEWEST_FOLLOWED) * _WEIGHT_OF_A_HOP * self._most_rows // _ROWS_A_GROUP
        if question.only:
            return size * _WEIGHT_UNDER_A_SUFFIX
        scans = question.filters_rows or question.filters_links or question.order != "rank" or len(subject.members) > 1
        return size if scans or question.limit is None else min(size, question.limit)

    def _next_rows(self, asked: _Asked) -> Query[Rows]:
        if asked.status != FOUND or asked.subject is None:
            return Rows()
        if asked.listing is None:
            inquiry = asked.subject.inquiry
            asked.listing = Listing(inquiry, (yield from inquiry.question.kind.rows(inquiry)))
        if asked.weight > self._most_rows:
            rows = yield from asked.listing.next_batch(_ROWS_A_GROUP)
        else:
            rows = yield from asked.listing.next()
        return rows.extended(subject=[asked.subject.name] * len(rows)) if rows else rows

    def _record(self, asked: _Asked) -> None:
        lines, remarks, subject = self._answer.lines, self._answer.remarks, asked.subject
        if subject is None:
            lines.append(Line(asked.line, None, NO_HOST if asked.line.strip() else EMPTY))
            if lines[-1].status == NO_HOST:
                remarks.append(Note("unknown", f"Line {len(lines):,}, {quoted(asked.line)}, names no host."))
            return
        inquiry, line = subject.inquiry, Line(asked.line, subject.name, asked.status)
        own = inquiry.answer
        if asked.status == FOUND:
            line = line._replace(exact=own.exact, total=own.total, more=own.more)
            remarks += [note._replace(text=f"{subject.name}: {note.text}") for note in own.remarks]
            self._some_have_more |= own.more
            if own.found is None or self._rows_in_all is None:
                self._rows_in_all = None
            else:
                self._rows_in_all += own.found
        elif asked.status == UNKNOWN:
            remarks.append(Note("unknown", f"{subject.name} is {UNKNOWN}.", offers=asked.offers))
        elif asked.status == OUTSIDE_CUT:
            line = line._replace(exact=False)
            text = f"{subject.name} is {OUTSIDE_CUT}, though the whole graph may have it."
            remarks.append(Note("cut", text, offers=asked.offers))
        lines.append(line)
        # The subject and its inquiry point at each other, and the collector is paused while an answer is written.
        inquiry.subjects, asked.listing = [], None


def _next_group(waiting: deque[_Asked], most: int) -> list[_Asked]:
    """As many as weigh `most` together, or else the first alone."""
    group: list[_Asked] = []
    while waiting and (not group or waiting[0].weight <= most):
        group.append(waiting.popleft())
        most -= group[-1].weight
    return group


def _joined(batches: list[Rows], columns: Iterable[Column]) -> Rows:
    names, filled = [column.name for column in columns], [rows for rows in batches if rows]
    return Rows(**{name: list(chain.from_iterable(rows.column(name) for rows in filled)) for name in names})


def _headline(answer: Answer) -> str:
    assert isinstance(answer, ManyAnswer)
    statuses = Counter(line.status for line in answer.lines)
    rows = counted(answer.reached, "row")
    if answer.total is not None and answer.total > answer.reached:
        rows = f"{answer.reached:,} of {counted(answer.total, 'row')}"
    partial_answers = sum(line.exact is False and line.status == FOUND for line in answer.lines)
    counts = {"with a partial answer": partial_answers} | {
        status: statuses[status] for status in (UNKNOWN, OUTSIDE_CUT)
    }
    others = [f"{count:,} {words}" for words, count in counts.items() if count]
    return "; ".join([f"{rows} for {counted(statuses[FOUND], answer.level)}", *others])


def _status(answer: Answer) -> int:
    assert isinstance(answer, ManyAnswer)
    return int(any(line.status in (NO_HOST, UNKNOWN, OUTSIDE_CUT) for line in answer.lines))
