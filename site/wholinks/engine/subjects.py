"""From the name that someone typed to the hosts that it stands for, and to their lists.

A question gets at a subject's links only through `side`, `listed` and `excluded`. Each knows what a cut or a cap took
from the list, and marks the answer as partial or refuses it. So no question can pass a part off as the whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wholinks.engine.answer import Note
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.sides import Side
from wholinks.engine.suggestions import suggest
from wholinks.errors import CannotTellError, InputError, Setting, UnknownHostError
from wholinks.fetch.query import Query, ready, together
from wholinks.format.layout import Direction
from wholinks.format.manifest import withholds
from wholinks.graph.blocks import Host
from wholinks.names import is_under, range_under, reverse
from wholinks.suffixes import domain_of, site_of, without_www

_JOINED_BLOCKS = 512
_JOINED_BLOCKS_FOR_A_WHOLE_LIST = 4096


@dataclass(eq=False, repr=False)
class Subject:
    inquiry: Inquiry
    name: str
    members: list[Host]
    itself: Host | None
    joined: bool = False
    capped: bool = False
    """Some of its subdomains were left out for want of effort."""
    cut_away: bool = False
    """The whole graph may have hosts of it that this site lacks."""

    @property
    def positions(self) -> frozenset[int]:
        return frozenset(member.position for member in self.members)

    @property
    def has_all_members(self) -> bool:
        return not self.capped and not self.cut_away

    def missing(self, direction: Direction) -> int:
        return sum(member.missing(direction) for member in self.members)

    def is_whole(self, direction: Direction) -> bool:
        return self.has_all_members and not self.missing(direction)

    def is_whole_here(self, direction: Direction) -> bool:
        """Whether it has every link with the hosts that this site holds."""
        return self.is_whole(direction) or (self.has_all_members and self.inquiry.graph.is_cut_to_the_best)

    def side(self, direction: Direction) -> Side:
        """Its neighbours. If some may be lacking, the answer becomes partial."""
        self.note_what_lacks(direction)
        return self.unchecked_side(direction)

    def listed(self, direction: Direction) -> Side:
        """`side`, for neighbours that are themselves the rows. It is no loss if only filtered ones are lacking."""
        if self.is_whole_here(direction) and self.inquiry.window_is_uncut:
            return self.unchecked_side(direction)
        return self.side(direction)

    def excluded(self, direction: Direction) -> Side:
        """Its neighbours, to show that a host is not one. If some may be lacking, the question is refused."""
        if not self.is_whole_here(direction):
            which = f"who does not link to {self.name}" if direction == "in" else f"what {self.name} does not link to"
            raise self.cannot_tell(which)
        return self.unchecked_side(direction)

    def unchecked_side(self, direction: Direction) -> Side:
        """For a question that proves its answer exact in its own way, and otherwise calls `note_what_lacks`."""
        return Side.of([member.neighbours(direction) for member in self.members], self.positions)

    def note_what_lacks(self, direction: Direction, where: str = "This site") -> None:
        inquiry = self.inquiry
        if self.capped:
            inquiry.note_cap(f"Only {len(self.members):,} hosts of {self.name} were joined, the best first.")
        if missing := self.missing(direction):
            whole = sum(member.degree(direction) for member in self.members)
            links = f"links {'to' if direction == 'in' else 'from'} {self.name}"
            inquiry.note(Note("cut", f"{where} holds {whole - missing:,} of {whole:,} {links}: the rest were cut."))
        elif self.cut_away:
            inquiry.note(Note("cut", f"{where} is cut from a larger graph, which may have more of {self.name}."))

    def cannot_tell(self, what: str) -> CannotTellError:
        if self.capped:
            cause = f"{self.name} has more subdomains than were joined, so it is not known {what}. Ask with "
            return CannotTellError(cause, self.inquiry.more_effort, ".")
        return CannotTellError(
            f"This site is cut from a larger graph, so it cannot tell {what}. "
            f"Build it with {self.name} in the --around list, or without a cut."
        )


def find_subjects(inquiry: Inquiry) -> Query[list[Subject]]:
    """The subject of each host of the question. Raises `UnknownHostError` with all that are not in the graph."""
    kind = inquiry.question.kind
    subjects = yield from together(find_subject(inquiry, host, kind.directions) for host in inquiry.question.hosts)
    if unknown := [subject for subject in subjects if not subject.members]:
        error = yield from unknown_hosts(inquiry, unknown)
        first = subjects[0]
        if not (kind.first_may_be_unknown and len(unknown) == 1 and unknown[0] is first and first.has_all_members):
            raise error
        text = f"{first.name} is not in {error.graph}, so it is taken to have no links yet."
        if withholds([inquiry.release.entry]):
            text += " If it is among the hosts that this site withholds, some of these may link to it."
        inquiry.note(Note("unknown", text, offers=tuple(error.offers)))
    return subjects


def find_subject(inquiry: Inquiry, host: str, directions: Sequence[Direction]) -> Query[Subject]:
    graph = inquiry.graph
    name, joins = yield from _meaning(inquiry, host)
    reads: list[Query[Any]] = [
        graph.find([name], directions, inquiry.needs_tails),
        _hosts_under(inquiry, name, directions) if joins else ready(([], False)),
    ]
    if graph.evidence and (inquiry.question.kind.reads_evidence or inquiry.question.kind.draws):
        reads.append(graph.read_totals_ahead(name))
    (itself,), (under, capped), *_ = yield from together(reads)
    members = [itself, *under] if itself else under
    cut_away = (joins or not members) and not graph.has_all_of(name)
    return Subject(inquiry, name, members, itself, joins, capped, cut_away)


def _meaning(inquiry: Inquiry, host: str) -> Query[tuple[str, bool]]:
    """The name that the host has in this graph, and whether all under that name is meant too."""
    graph = inquiry.graph
    if graph.level == "host" and not inquiry.as_sites:
        return host, inquiry.joins
    rules = yield from graph.suffix_rules()
    domain = domain_of(host, rules)
    if graph.level == "host":
        # A public suffix can be a host, but all that is under it is no site.
        return site_of(host, rules), domain is not None
    if domain in (None, host):
        return host, False
    # Common Crawl folded its domains by another copy of the list, so it may keep apart what ours would fold.
    if graph.release["provenance"].get("icann_domains") and (yield from graph.find([host]))[0]:
        return host, False
    assert domain is not None
    if domain != without_www(host):
        inquiry.note(
            Note("meaning", f"In a graph of domains {host} is part of {domain}, so this is about all of that.")
        )
    return domain, False


def _hosts_under(inquiry: Inquiry, name: str, directions: Sequence[Direction]) -> Query[tuple[list[Host], bool]]:
    """The hosts under the name, and whether the cap left some out."""
    graph, (low, high) = inquiry.graph, range_under(reverse(name))
    most = inquiry.cap(_JOINED_BLOCKS_FOR_A_WHOLE_LIST if inquiry.question.limit is None else _JOINED_BLOCKS)
    blocks, whole = yield from graph.blocks_between(low, high, most)
    yield from together(block.load(directions, inquiry.needs_tails and len(blocks) <= 2) for block in blocks)
    hosts = [host for block in blocks for host in block.hosts_between(low, high)]
    if whole:
        return hosts, False
    best = [other for other in (yield from graph.best_names()) if other.endswith(f".{name}")]
    found = yield from graph.find([f"www.{name}", *best], directions)
    return list({host.position: host for host in [*hosts, *found] if host}.values()), True


def unknown_hosts(inquiry: Inquiry, subjects: list[Subject]) -> Query[UnknownHostError]:
    graph, name = inquiry.graph, subjects[0].name
    if graph.level == "domain" or inquiry.as_sites:
        rules = yield from graph.suffix_rules()
        is_word = "." not in name and not any(is_under(reverse(rule), (name,)) for rule in rules)
        if domain_of(name, rules) is None and not is_word:
            fix = Setting("level", "host"), " and ", Setting("subdomains")
            ways = (
                ("ask with ", *fix)
                if "host" in inquiry.release.graphs
                else ("filter a list by ", Setting("only", name))
            )
            raise InputError(f"{name} is a public suffix, not a domain. For all under it, ", *ways, ".")
    where = "the domain graph" if graph.level == "domain" else "the graph"
    may_exist = any(subject.cut_away for subject in subjects)
    if graph.cut and may_exist:
        where = f"this site's part of {where} ({graph.hosts:,} of {graph.cut['hosts']:,})"
    offers = yield from suggest(inquiry.release, graph, name)
    return UnknownHostError([subject.name for subject in subjects], offers, where, may_exist)
