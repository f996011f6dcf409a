"""The words that link to a host, and its pages that are linked to. What the most hosts have comes first."""

from collections import Counter
from dataclasses import replace
from functools import partial

from wholinks.backlinks import with_host
from wholinks.engine.answer import Note
from wholinks.engine.backlinks import LARGEST_STEP, Scan, flags_of, looks_at_neighbours
from wholinks.engine.columns import Column
from wholinks.engine.feeds import Feed, Listed
from wholinks.engine.headlines import rows_that
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.links import COUNT, FOLLOW, KIND, Links, Wanted
from wholinks.engine.options import COMMON, ORDER
from wholinks.engine.question import Kind, Tab
from wholinks.fetch.query import Query, ready
from wholinks.format.evidence import HAS_ANCHOR, Lacks, Tally
from wholinks.graph.rows import Rows
from wholinks.graph.tables import Span
from wholinks.questions.backlinks import links_with_pages, lists_backlinks

_HOSTS = Column("hosts", "Sites")
_OPTIONS = (FOLLOW, KIND, *(option for option in COMMON if option is not ORDER))
_LACKING = {
    "anchors": (Lacks.ANCHORS, "For some links this site has no anchors."),
    "targets": (Lacks.URLS, "For some links this site does not have the page that they lead to."),
}


class _Stored(Feed[Rows]):
    """Tallies that the build made. Skipping is free."""

    def __init__(self, links: Links, tally: Tally, span: Span) -> None:
        self._links, self._tally = links, tally
        self._at, self._stop = span
        self.total = self._stop - self._at

    @property
    def more(self) -> bool:
        return self._at < self._stop

    def take(self, count: int) -> Query[Rows]:
        start, self._at = self._at, min(self._at + count, self._stop)
        (rows,) = yield from self._links.evidence.tables[self._tally].rows([(start, self._at)])
        name, by_domain = self._links.hosts[0].host.name, self._links.subject.inquiry.level == "domain"
        if self._tally == "anchors":
            texts = [text for text, *_ in rows]
        else:
            texts = [with_host(url, prefix + name if by_domain else name) for url, prefix, *_ in rows]
        return _as_rows(self._tally, texts, [row[2] for row in rows], [row[3] for row in rows])

    def skip(self, count: int) -> Query[None]:
        self._at = min(self._at + count, self._stop)
        return ready(None)


def _rows(tally: Tally, inquiry: Inquiry) -> Query[Feed[Rows]]:
    links = yield from links_with_pages(inquiry, "in")
    start, stop = links.hosts[0].tally_rows(tally)
    feed: Feed[Rows]
    if start < stop and len(links.hosts) == 1 and not looks_at_neighbours(inquiry) and not Wanted(inquiry):
        links.subject.note_what_lacks("in")
        feed, flags = _Stored(links, tally, (start, stop)), flags_of(links)
    else:
        scan = yield from Scan.begin(inquiry, links, only_listed=False)
        feed, flags = Listed((yield from _tallied(inquiry, scan, tally))), scan.flags
    Wanted(inquiry).note_unknown(flags)
    lacking, text = _LACKING[tally]
    if flags & lacking:
        inquiry.note(Note("lacking", text))
    if not inquiry.answer.exact and feed.total:
        inquiry.note(Note("meaning", "So each figure is the least that it can be."))
    return feed


def _tallied(inquiry: Inquiry, scan: Scan, tally: Tally) -> Query[Rows]:
    counts: Counter[str | None] = Counter()
    hosts: Counter[str | None] = Counter()
    # A linker's backlinks come one after another.
    last_linker: dict[str | None, int] = {}
    by_domain = inquiry.level == "domain"
    while scan.more:
        for stretch, _, backlinks in (yield from scan.step(LARGEST_STEP, named=False, is_search=True)):
            for each in backlinks:
                if tally == "anchors":
                    text = each.anchor if each.marks & HAS_ANCHOR else None
                else:
                    text = with_host(each.url, each.target_prefix + stretch.own if by_domain else stretch.own)
                counts[text] += each.stands_for
                if last_linker.get(text) != stretch.position:
                    last_linker[text] = stretch.position
                    hosts[text] += 1
    counts.pop(None, None)
    texts = sorted(counts, key=lambda text: (-hosts[text], -counts[text], text))
    return _as_rows(tally, texts, [hosts[text] for text in texts], [counts[text] for text in texts])


def _as_rows(tally: Tally, texts: list[str | None], hosts: list[int], counts: list[int]) -> Rows:
    return Rows(**{"anchor" if tally == "anchors" else "url": texts}, hosts=hosts, count=counts)


ANCHORS = Kind(
    "anchors",
    "The words that link to HOST, by how many hosts use them. Needs a site that was built with --evidence.",
    "example.com --follow",
    partial(_rows, "anchors"),
    rows_that("is used to link to {host}", "are used to link to {host}", "anchor"),
    options=_OPTIONS,
    columns=(Column("anchor", "Anchor", is_number=False, is_free_text=True), _HOSTS, COUNT),
    tabs=(Tab("anchors", "Anchors"),),
    reads_evidence=True,
    lists_hosts=False,
    reads_heads_only=lambda question: not any(question.own.values()),
    can_answer=lists_backlinks,
)
TARGETS = replace(
    ANCHORS,
    name="targets",
    help="HOST's pages, by how many hosts link to them. Needs a site that was built with --evidence.",
    example="example.com --level domain",
    rows=partial(_rows, "targets"),
    headline=rows_that("is linked to on {host}", "are linked to on {host}", "page"),
    columns=(Column("url", "Page", is_number=False, is_free_text=True, is_url=True), _HOSTS, COUNT),
    tabs=(Tab("targets", "Top pages"),),
)
