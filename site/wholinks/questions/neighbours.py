"""Who links to a host, and what it links to: directly, or within two hops."""

from collections.abc import Sequence
from functools import partial

from wholinks.engine.answer import Answer, Note
from wholinks.engine.columns import Column
from wholinks.engine.feeds import Feed, Named
from wholinks.engine.following import follow
from wholinks.engine.headlines import sentence, subject
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.links import FOLLOW, KIND, OF_A_LINK, Links, chosen
from wholinks.engine.options import COMMON, Option
from wholinks.engine.overlap import Overlap, positions_in
from wholinks.engine.question import Kind, Tab
from wholinks.engine.sides import Side
from wholinks.errors import InputError, Setting
from wholinks.fetch.query import Query
from wholinks.format.layout import Direction
from wholinks.graph.rows import Rows

HOPS = Option(
    "hops", int, "Reach", "2 adds the hosts that are two links away.", 1, "N", {1: "Direct links", 2: "Two hops"}
)
_HOPS_COLUMN = Column("hops", "Hops")
_FOLLOWED_HOSTS = 100
_FOLLOWED_LINKS = 25_600


def _rows(direction: Direction, inquiry: Inquiry) -> Query[Feed[Rows]]:
    (host,), answer, question = inquiry.subjects, inquiry.answer, inquiry.question
    if direction == "out":
        note_if_uncaptured(inquiry)
    needs_evidence = question.filters_links or question.order == "count"
    if question.own["hops"] == 2:
        if needs_evidence:
            raise InputError(Setting("hops", 2), " gives rows that are not links, so they have no kind or count.")
        answer.columns = (*question.kind.columns, _HOPS_COLUMN)
        near = host.side(direction)
        far = yield from _second_hop(inquiry, near, direction)
        return Named(inquiry.graph, Overlap(inquiry, [near, Side.at_hand(far)], 1), hops=partial(_hops, near))
    is_filtered = question.filters_hosts or question.filters_links
    if host.missing(direction) and not host.joined and not is_filtered:
        answer.whole_total = host.members[0].degree(direction)
    positions = yield from positions_in(inquiry, host.listed(direction))
    if not inquiry.graph.evidence and not needs_evidence:
        return Named(inquiry.graph, positions)
    links = yield from Links.of(inquiry, direction)
    answer.columns = (*question.kind.columns, *OF_A_LINK)
    return Named(inquiry.graph, chosen(inquiry, links, positions), links.columns)


def _second_hop(inquiry: Inquiry, near: Side, direction: Direction) -> Query[list[int]]:
    (host,) = inquiry.subjects
    if not host.is_whole_here(direction):
        inquiry.note(Note("meaning", "The second hop is left out, since a host there might really be one link away."))
        return []
    followed, is_all = yield from near.first(inquiry.cap(_FOLLOWED_HOSTS))
    further = yield from follow(inquiry.graph, followed, direction, inquiry.cap(_FOLLOWED_LINKS))
    if further.capped or not is_all:
        inquiry.note_cap(f"The second hop follows the best {len(followed):,} hosts, and the best links of each.")
    if further.cut:
        inquiry.note_cut()
    return sorted(set().union(*further.lists.values()) - host.positions)


def _hops(near: Side, positions: Sequence[int]) -> Query[list[int]]:
    direct = yield from near.keep(positions)
    return [1 if position in direct else 2 for position in positions]


def note_if_uncaptured(inquiry: Inquiry) -> None:
    (host,) = inquiry.subjects
    if not any(member.captured for member in host.members):
        inquiry.note(Note("meaning", f"{host.name} was not captured, so its own links were never seen."))


def headline_of_links_out(answer: Answer, one: str, several: str) -> str:
    if answer.captured is False and not answer.found and not answer.rows:
        return f"What {subject(answer)} links to is not known"
    return sentence(answer, one, several)


def _reach(answer: Answer) -> str:
    return " within two hops" if answer.question.own["hops"] == 2 else ""


INBOUND = Kind(
    "in",
    "Who links to HOST, best first.",
    "example.com --only edu --format csv",
    partial(_rows, "in"),
    lambda answer: sentence(answer, "links to {host}", "link to {host}") + _reach(answer),
    options=(HOPS, FOLLOW, KIND, *COMMON),
    reads_evidence=True,
    tabs=(Tab("in", "Links in"),),
    reads_heads_only=lambda question: question.own["hops"] == 1,
)
OUTBOUND = Kind(
    "out",
    "What HOST links to, best first.",
    "example.com --subdomains",
    partial(_rows, "out"),
    lambda answer: headline_of_links_out(answer, "gets a link from {host}", "get a link from {host}") + _reach(answer),
    directions=("out",),
    options=(HOPS, FOLLOW, KIND, *COMMON),
    reads_evidence=True,
    tabs=(Tab("out", "Links out"),),
    reads_heads_only=lambda question: question.own["hops"] == 1,
)
