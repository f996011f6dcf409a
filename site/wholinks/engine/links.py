"""A subject's links with their evidence: the filters on it, and the columns that it adds to a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from wholinks.backlinks import KIND_CODES, KINDS, date_text
from wholinks.engine.answer import Note
from wholinks.engine.columns import Column
from wholinks.engine.feeds import Batched, Feed
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.options import Option
from wholinks.engine.subjects import Subject
from wholinks.errors import CannotTellError, Setting
from wholinks.fetch.query import Query
from wholinks.format.evidence import ANY_KIND, FOLLOWED_SHIFT, Lacks, Summary
from wholinks.format.layout import Direction
from wholinks.format.manifest import has_evidence
from wholinks.graph.blocks import Host
from wholinks.graph.evidence import Evidence, HostEvidence

FOLLOW = Option(
    "follow",
    bool,
    "Followed",
    "Only links that are not nofollow, sponsored or ugc. Needs a site with evidence.",
    False,
    choices={0: "Followed or not", 1: "Followed only"},
    needs_evidence=True,
)
KIND = Option(
    "kind",
    str,
    "Kind",
    "Only references of this kind. Needs a site with evidence.",
    choices=dict(zip(KINDS, ("Hyperlinks", "Scripts, images and frames", "Redirects"), strict=True)),
    hint="Any kind",
    needs_evidence=True,
)
COUNT = Column("count", "Backlinks")
FIRST_SEEN = Column("first_seen", "First seen", is_number=False)
LAST_SEEN = Column("last_seen", "Last seen", is_number=False)
OF_A_LINK = (COUNT, FIRST_SEEN, LAST_SEEN, Column("follow", "Followed", is_number=False))

_FOLLOWED = ANY_KIND << FOLLOWED_SHIFT
_UNKNOWN_KIND = 1
_SCANNED_LINKS = 100_000
_FIRST_STEP, _LARGEST_STEP = 256, 1 << 16


@dataclass(eq=False, repr=False)
class Links:
    subject: Subject
    direction: Direction
    evidence: Evidence
    hosts: list[HostEvidence]

    @classmethod
    def of(cls, inquiry: Inquiry, direction: Direction) -> Query[Links]:
        (subject,), evidence = inquiry.subjects, inquiry.graph.evidence
        if evidence is None:
            raise no_evidence(inquiry)
        return cls(subject, direction, evidence, (yield from evidence.of_hosts(subject.members)))

    def with_neighbours(self, positions: Sequence[int]) -> Query[dict[int, list[tuple[Host, Summary]]]]:
        """For each, its link with each of the subject's hosts that has one."""
        return self.evidence.summaries(self.hosts, self.direction, positions)

    def summed(self, positions: Sequence[int]) -> Query[list[Summary]]:
        links = yield from self.with_neighbours(positions)
        return [each[0][1] if len(each) == 1 else _sum([summary for _, summary in each]) for each in links.values()]

    def columns(self, positions: Sequence[int]) -> Query[dict[str, list[Any]]]:
        if self.subject.joined and not self.subject.is_whole_here(self.direction):
            # The hosts that are lacking could change each of them.
            return {column.name: [None] * len(positions) for column in OF_A_LINK} | {"listed": [1] * len(positions)}
        summaries = yield from self.summed(positions)
        return {
            "count": [each.backlinks or None for each in summaries],
            "first_seen": [date_text(each.first) for each in summaries],
            "last_seen": [date_text(each.last) for each in summaries],
            "follow": [_is_followed(each.flags) for each in summaries],
            "listed": [each.listed for each in summaries],
        }


def no_evidence(inquiry: Inquiry) -> CannotTellError:
    releases = inquiry.release.site.manifest["releases"]
    what = "This site" if len(releases) == 1 else f"The release {inquiry.release.name}"
    cause = f"{what} has no evidence: it knows which sites link, but not from which pages, how or when. "
    if others := [release["name"] for release in releases if has_evidence(release)]:
        return CannotTellError(cause, "Ask with ", Setting("release", others[0]), ", which has.")
    return CannotTellError(cause, "Build it with --evidence, from web archives, a crawl or a backlink export.")


def _sum(summaries: list[Summary]) -> Summary:
    _, _, listed, backlinks, firsts, lasts, flags = zip(*summaries, strict=True)
    first = min(filter(None, firsts), default=0)
    return Summary(0, 0, sum(listed), sum(backlinks), first, max(lasts), reduce(or_, flags))


def _is_followed(flags: int) -> bool | None:
    if flags & _FOLLOWED:
        return True
    return None if flags & Lacks.RELS else False


class Wanted:
    """What --follow and --kind ask for, as flags."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self.follow, self.kind = inquiry.question.own["follow"], inquiry.question.own["kind"]
        kinds = 1 << KIND_CODES.index(self.kind) if self.kind else ANY_KIND
        self._flags = kinds << FOLLOWED_SHIFT if self.follow else kinds

    def __bool__(self) -> bool:
        return bool(self.follow or self.kind)

    def has_some(self, flags: int) -> bool:
        """Whether a link with those flags surely has such a backlink."""
        return not self or bool(flags & self._flags)

    def note_unknown(self, flags: int) -> None:
        """The flags are of links that were passed over, or of which every backlink matters."""
        if self.follow and flags & Lacks.RELS:
            self._inquiry.note(Note("lacking", "For some links the sources do not say whether they are followed."))
        if self.kind and flags & _UNKNOWN_KIND:
            self._inquiry.note(Note("lacking", "For some links the sources do not say of what kind they are."))


class Chosen(Batched[list[int]]):
    """The neighbours that have a backlink as it is wanted, in their order or with the most backlinks first."""

    in_window = True

    def __init__(self, inquiry: Inquiry, links: Links, source: Feed[list[int]]) -> None:
        super().__init__([])
        self._inquiry, self._links, self._source = inquiry, links, source
        self._wanted = Wanted(inquiry)
        self._scanned = 0

    def _work(self, wanted: int) -> Query[list[int]]:
        if self._inquiry.question.order != "count":
            return list((yield from self._next(min(max(wanted, self._scanned, _FIRST_STEP), _LARGEST_STEP))))
        counts: dict[int, int] = {}
        while not self.ended:
            counts |= yield from self._next(_LARGEST_STEP)
        return sorted(counts, key=counts.__getitem__, reverse=True)

    def _next(self, count: int) -> Query[dict[int, int]]:
        """The number of backlinks of each of the next neighbours that pass."""
        most, wanted = self._inquiry.page_cap(_SCANNED_LINKS), self._wanted
        positions = yield from self._source.take(min(count, most - self._scanned))
        links = list(zip(positions, (yield from self._links.summed(positions)), strict=True))
        self._scanned += len(positions)
        self.ended = not self._source.more or self._scanned >= most
        if self.ended and self._source.more:
            self._inquiry.note_cap(f"Only the links of the best {most:,} rows were looked at.", page_only=True)
        wanted.note_unknown(reduce(or_, (link.flags for _, link in links if not wanted.has_some(link.flags)), 0))
        return {position: link.backlinks for position, link in links if wanted.has_some(link.flags)}


def chosen(inquiry: Inquiry, links: Links, source: Feed[list[int]]) -> Feed[list[int]]:
    return Chosen(inquiry, links, source) if Wanted(inquiry) or inquiry.question.order == "count" else source
