"""From the name that someone typed to the hosts that it stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wholinks.engine.inquiry import Inquiry
from wholinks.engine.suggestions import suggest
from wholinks.errors import InputError, UnknownHostError
from wholinks.fetch.query import Query, both, ready, together
from wholinks.format.layout import Direction
from wholinks.graph.blocks import Host
from wholinks.graph.neighbours import NeighbourList
from wholinks.names import range_under, reverse
from wholinks.suffixes import domain_of, without_www

_JOINED_BLOCKS, _JOINED_BLOCKS_FOR_A_WHOLE_LIST = 128, 4096


class Side(NamedTuple):
    """A subject's neighbours in one direction: all that are in any of `lists`, but not in `without`."""

    lists: list[NeighbourList]
    without: frozenset[int] = frozenset()

    @property
    def size(self) -> int:
        """At most this many."""
        return sum(neighbours.count for neighbours in self.lists)

    def keep(self, candidates: Sequence[int]) -> Query[set[int]]:
        found = yield from together(neighbours.keep(candidates) for neighbours in self.lists)
        return set().union(*found) - self.without

    def first(self, count: int) -> Query[list[int]]:
        found = yield from together(neighbours.between(0, count) for neighbours in self.lists)
        return sorted(set().union(*found) - self.without)[:count]


@dataclass
class Subject:
    name: str
    members: list[Host]
    itself: Host | None
    whole: bool = True
    """No subdomain was left out for want of effort."""

    @property
    def positions(self) -> frozenset[int]:
        return frozenset(member.position for member in self.members)

    def missing(self, direction: Direction) -> int:
        return sum(member.missing(direction) for member in self.members)

    def side(self, direction: Direction) -> Side:
        lists = [member.neighbours(direction) for member in self.members]
        if len(lists) == 1:
            return Side(lists)
        members = self.positions
        short = set().union(*(neighbours.head for neighbours in lists if neighbours.in_memory))
        long = [neighbours for neighbours in lists if not neighbours.in_memory]
        return Side([NeighbourList(sorted(short - members)), *long], members if long else frozenset())


def find_subjects(inquiry: Inquiry, directions: Sequence[Direction]) -> Query[list[Subject]]:
    """The subject of each host of the question. Raises `UnknownHostError` with all that are not in the graph."""
    names = yield from subject_names(inquiry)
    subjects = yield from together(find_subject(inquiry, name, directions) for name in names)
    if unknown := [subject.name for subject in subjects if not subject.members]:
        raise (yield from unknown_hosts(inquiry, unknown))
    return subjects


def subject_names(inquiry: Inquiry) -> Query[list[str]]:
    hosts = list(inquiry.question.hosts)
    if not inquiry.by_domain:
        return hosts
    rules = yield from inquiry.graph.suffix_rules()
    domains = []
    for host in hosts:
        if (domain := domain_of(host, rules)) is None:
            if "." not in host and not any(rule.partition(".")[0] == host for rule in rules):
                raise (yield from unknown_hosts(inquiry, [host]))
            raise InputError(
                f"{host} is a public suffix, not a domain. Ask for a domain under it, "
                f"or for the host with --level host (add --subdomains for all under it)."
            )
        if domain != without_www(host) and inquiry.graph.release["provenance"].get("icann_domains"):
            inquiry.note(
                f"Common Crawl's domain graph counts {host} as part of {domain}, as it does every blog on a platform."
            )
        domains.append(domain)
    return domains


def find_subject(inquiry: Inquiry, name: str, directions: Sequence[Direction]) -> Query[Subject]:
    under = _hosts_under(inquiry, name, directions) if inquiry.joins else ready(([], True))
    (itself,), (members, whole) = yield from both(inquiry.graph.find([name], directions, inquiry.needs_tails), under)
    if not whole:
        inquiry.note_cap(f"Only the first {len(members):,} subdomains of {name} were joined.")
    return Subject(name, [itself, *members] if itself else members, itself, whole)


def _hosts_under(inquiry: Inquiry, name: str, directions: Sequence[Direction]) -> Query[tuple[list[Host], bool]]:
    low, high = range_under(reverse(name))
    most = inquiry.cap(_JOINED_BLOCKS_FOR_A_WHOLE_LIST if inquiry.question.limit is None else _JOINED_BLOCKS)
    blocks, whole = yield from inquiry.graph.blocks_between(low, high, most)
    yield from together(block.load(directions, inquiry.needs_tails and len(blocks) <= 2) for block in blocks)
    return [host for block in blocks for host in block.hosts_between(low, high)], whole


def unknown_hosts(inquiry: Inquiry, names: list[str]) -> Query[UnknownHostError]:
    graph = inquiry.graph
    where = "the domain graph" if graph.level == "domain" else "the graph"
    if graph.cut:
        where = f"this site's part of {where} ({graph.hosts:,} of {graph.cut['hosts']:,}); the whole may have it"
    suggestions, domain = yield from suggest(inquiry.graphs, graph, names[0])
    return UnknownHostError(names, suggestions, where, domain)
