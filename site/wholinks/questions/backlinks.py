"""The pages that link to a host, each with its anchor and dates. The best linker's come first."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from urllib.parse import unquote

from wholinks.backlinks import KIND_CODES, MOST_LISTED, date_text, with_host
from wholinks.engine.answer import Answer, Note
from wholinks.engine.backlinks import Found, Scan, flags_of, looks_at_neighbours
from wholinks.engine.columns import HOST, Column
from wholinks.engine.feeds import Batched, Feed
from wholinks.engine.headlines import sentence
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.links import FIRST_SEEN, FOLLOW, KIND, LAST_SEEN, Links, Wanted
from wholinks.engine.options import COMMON, Option
from wholinks.engine.question import Kind, Tab
from wholinks.errors import CannotTellError, InputError, Setting, quoted
from wholinks.fetch.query import Query
from wholinks.format.evidence import FOLDED, HAS_ANCHOR, HAS_REL, KIND_BITS, Lacks
from wholinks.format.layout import Direction
from wholinks.graph.releases import OpenRelease
from wholinks.graph.rows import Rows
from wholinks.names import host_of, unicode_form
from wholinks.provenance import Level
from wholinks.suffixes import domain_of, without_www
from wholinks.typed import typed_host

FROM = Option("from", str, "From the site", "Only the backlinks on this linker.", metavar="HOST", hint="example.org")
TO = Option(
    "to",
    str,
    "To the page",
    "Only those to this URL. Without a scheme, http and https, www. and a last slash make no difference.",
    metavar="URL",
    hint="example.com/page",
)
_COLUMNS = (
    HOST,
    Column("source_url", "Page", is_number=False, is_free_text=True, is_url=True),
    Column("target_url", "Links to", is_number=False, is_free_text=True, is_url=True),
    Column("anchor", "Anchor", is_number=False, is_free_text=True),
    Column("kind", "Kind", is_number=False),
    Column("rel", "Rel", is_number=False, is_free_text=True),
    FIRST_SEEN,
    LAST_SEEN,
)
_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]*://)?(?P<authority>[^/?#]*)(?P<rest>[^#]*)", re.I)
_DEFAULT_PORTS = {"http://": ":80", "https://": ":443"}
_FIRST_SEARCH = 2048


class _Backlinks(Batched[Rows]):
    def __init__(self, inquiry: Inquiry, scan: Scan, direction: Direction, unseen_flags: int) -> None:
        super().__init__(Rows())
        self._inquiry, self._scan, self._direction = inquiry, scan, direction
        self._is_target = _test_of(to) if (to := inquiry.question.own["to"]) else None
        self._is_search = _is_search(inquiry)
        self._unseen_flags = unseen_flags
        self._found_unlisted = False

    def take(self, count: int) -> Query[Rows]:
        rows, scan = (yield from super().take(count)), self._scan
        # A whole list goes by what it finds, and a page by what its later pages might.
        if self._inquiry.question.limit is not None or not self.more:
            flags = scan.flags if scan.has_reached_all else self._unseen_flags
            if self._is_search and not scan.more and not self._found_unlisted:
                flags &= ~Lacks.THE_REST
            _note_what_lacks(self._inquiry, flags)
        return rows

    def skip(self, count: int) -> Query[None]:
        if count and not self._is_search:
            passed = yield from self._scan.pass_over(count)
            self._made += passed
            count -= passed
        yield from super().skip(count)

    def _work(self, wanted: int) -> Query[Rows]:
        scan = self._scan
        count = max(wanted, scan.scanned, _FIRST_SEARCH) if self._is_search else wanted
        # A search finds few, so only those are named.
        found = yield from scan.step(count, not self._is_target, self._is_search)
        if self._is_target:
            found = yield from self._to_the_page(found, self._is_target)
        if self._is_search:
            self._found_unlisted |= any(row.marks & FOLDED for each in found for row in each.backlinks)
            found = [each._replace(backlinks=[row for row in each.backlinks if row.is_listed]) for each in found]
        self.ended = not scan.more
        if scan.has_reached_all and not self._is_search:
            self.total = scan.listed
        return self._rows(found)

    def _to_the_page(self, found: list[Found], is_target: Callable[[str, str], bool]) -> Query[list[Found]]:
        kept, by_domain = [], self._inquiry.level == "domain"
        for stretch, _, backlinks in found:
            hosts = (each.target_prefix * by_domain + stretch.own for each in backlinks)
            if matches := [each for each, host in zip(backlinks, hosts, strict=True) if is_target(each.url, host)]:
                kept.append((stretch, matches))
        names = yield from self._inquiry.graph.rows_at([stretch.position for stretch, _ in kept])
        return [Found(stretch, name, matches) for (stretch, matches), name in zip(kept, names.hosts, strict=True)]

    def _rows(self, found: list[Found]) -> Rows:
        linkers: list[str] = []
        targets: list[str] = []
        for stretch, neighbour, backlinks in found:
            linker, target = (neighbour, stretch.own) if self._direction == "in" else (stretch.own, neighbour)
            linkers += [linker] * len(backlinks)
            targets += [target] * len(backlinks)
        if not linkers:
            return Rows()
        columns = zip(*(backlink for each in found for backlink in each.backlinks), strict=True)
        pages, urls, anchors, rels, linker_prefixes, target_prefixes, marks, firsts, lasts, _ = columns
        page_hosts = linkers
        if self._inquiry.level == "domain":
            page_hosts = list(map(str.__add__, linker_prefixes, linkers, strict=True))
            targets = list(map(str.__add__, target_prefixes, targets, strict=True))
        return Rows(
            host=linkers,
            source_url=list(map(with_host, pages, page_hosts, strict=True)),
            target_url=list(map(with_host, urls, targets, strict=True)),
            anchor=[anchor if mark & HAS_ANCHOR else None for anchor, mark in zip(anchors, marks, strict=True)],
            kind=[KIND_CODES[mark & KIND_BITS] for mark in marks],
            rel=[rel if mark & HAS_REL else None for rel, mark in zip(rels, marks, strict=True)],
            first_seen=list(map(date_text, firsts)),
            last_seen=list(map(date_text, lasts)),
        )


def _rows(direction: Direction, inquiry: Inquiry) -> Query[Feed[Rows]]:
    links, question = (yield from links_with_pages(inquiry, direction)), inquiry.question
    among = (yield from _named_neighbour(inquiry, links, question.own["from"])) if question.own["from"] else None
    # A search also looks at what is only counted, which tells it whether it misses any.
    scan = yield from Scan.begin(inquiry, links, not _is_search(inquiry), among)
    feed = _Backlinks(inquiry, scan, direction, flags_of(links))
    yield from scan.reach(question.limit or 0)
    if _is_search(inquiry):
        return feed
    listed = in_all = 0
    if scan.has_reached_all:
        listed, in_all, flags = scan.listed, scan.backlinks, scan.flags
    elif len(links.hosts) == 1 and not looks_at_neighbours(inquiry):
        listed, in_all, flags = links.hosts[0].listed, links.hosts[0].backlinks, flags_of(links)
        feed.total = listed
    if listed < in_all and inquiry.answer.exact and not flags & Lacks.BACKLINKS:
        inquiry.answer.whole_total = in_all
    return feed


def links_with_pages(inquiry: Inquiry, direction: Direction) -> Query[Links]:
    links = yield from Links.of(inquiry, direction)
    if inquiry.graph.entry["links"] and not lists_backlinks(inquiry.release, inquiry.level, ""):
        raise CannotTellError(
            "The sources gave only counts or dates, and no pages or anchors. The lists of links in and out show those."
        )
    return links


def _is_search(inquiry: Inquiry) -> bool:
    return bool(inquiry.question.own["to"] or Wanted(inquiry))


def _named_neighbour(inquiry: Inquiry, links: Links, text: str) -> Query[list[int]]:
    graph, subject, name = inquiry.graph, links.subject, typed_host(text)
    if name is None:
        raise InputError(Setting("from"), f" takes a host such as example.org, not {quoted(text)}.")
    if graph.level == "domain":
        name = domain_of(name, (yield from graph.suffix_rules())) or name
    inquiry.answer.question = replace(inquiry.question, own={**inquiry.question.own, "from": name})
    position = yield from graph.position_of(name)
    found = [] if position is None else sorted((yield from subject.unchecked_side(links.direction).keep([position])))
    if position is None:
        inquiry.note(Note("unknown", f"{name} is not among this site's {graph.level}s."))
    if subject.joined or not found:
        subject.note_what_lacks(links.direction)
    return found


def _note_what_lacks(inquiry: Inquiry, flags: int) -> None:
    Wanted(inquiry).note_unknown(flags)
    if flags & Lacks.THE_REST:
        text = f"The list is shortened: it has only the first {MOST_LISTED:,} backlinks from one host to another."
        in_all = inquiry.answer.whole_total
        inquiry.note(Note("lacking", f"{text} There are {in_all:,} in all." if in_all else text))
    if flags & Lacks.BACKLINKS:
        inquiry.note(Note("lacking", "For some links this site has no pages, and at most their number and dates."))
    elif flags & Lacks.URLS and inquiry.question.own["to"]:
        inquiry.note(Note("lacking", "For some links the sources do not say which page they lead to."))


def _test_of(url: str) -> Callable[[str, str], bool]:
    """Whether a URL without its host, on that host, is the one that was asked for."""
    parts = _URL.match(url.strip())
    assert parts is not None
    scheme, authority, rest = (parts["scheme"] or "").lower(), parts["authority"], parts["rest"]
    host = host_of(f"//{authority}")
    if host is None and (scheme or authority):
        raise InputError(Setting("to"), f" takes a URL such as example.com/page, or a path, not {quoted(url)}.")
    port = found[0] if (found := re.search(":[0-9]+$", authority)) and found[0] != _DEFAULT_PORTS.get(scheme) else ""
    wanted = unquote(port + rest if rest.startswith("/") else f"{port}/{rest}")

    @lru_cache(1 << 14)
    def is_it(hostless: str, its_host: str) -> bool:
        if scheme:
            return its_host == host and unquote(hostless) == scheme + wanted
        path = unquote(re.sub("^https?://", "", hostless))
        is_on_the_host = host is None or without_www(its_host) == without_www(host)
        return is_on_the_host and bool(hostless) and path.removesuffix("/") == wanted.removesuffix("/")

    return is_it


def _headline(answer: Answer) -> str:
    own = answer.question.own
    linker = f" from {unicode_form(own['from'])}" if own["from"] else ""
    target = "{page}" if own["to"] else "{host}"
    return sentence(answer, f"leads to {target}", f"lead to {target}", "backlink", page=own["to"]) + linker


def lists_backlinks(release: OpenRelease, level: Level, host: str) -> bool:
    """Whether any of that level's backlinks are more than counted."""
    entry = release.graphs[level].entry
    return "evidence" in entry and entry["evidence"]["listed"] > 0


BACKLINKS = Kind(
    "backlinks",
    "The pages that link to HOST, with their anchors and dates. Needs a site that was built with --evidence.",
    "example.com --from example.org",
    partial(_rows, "in"),
    _headline,
    options=(FROM, TO, FOLLOW, KIND, *COMMON),
    columns=_COLUMNS,
    tabs=(Tab("backlinks", "Backlinks"),),
    reads_evidence=True,
    lists_hosts=False,
    reads_heads_only=lambda question: not any(question.own[name] for name in ("to", "follow", "kind")),
    can_answer=lists_backlinks,
)
# The same rows, reached from the linker. Here `from` names the other end, whose own lists are then not needed.
BACKLINKS_OUT = replace(BACKLINKS, rows=partial(_rows, "out"), directions=("out",))
