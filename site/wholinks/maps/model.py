"""A map as every format gets it."""

from collections.abc import Sequence
from typing import NamedTuple

from wholinks.names import unicode_form

# From one host to another, by their places in the map.
Link = tuple[int, int]

_NAMING_HOSTS = 3


class MapHost(NamedTuple):
    host: str
    rank: int | None
    in_degree: int | None
    out_degree: int | None
    """These three are None for a host that is joined with its subdomains."""
    community: int | None
    """From 1, the largest first. None for the middle, for a host with no other link, and where links are lacking."""
    x: int
    y: int


class Map(NamedTuple):
    hosts: list[MapHost]
    """The host in the middle, then its neighbours, best first."""
    links: list[Link]
    counts: list[int | None] | None
    """With evidence: the backlinks of each link, where that is known."""
    knows_communities: bool

    def named_links(self) -> list[tuple[str, str]]:
        return [(self.hosts[source].host, self.hosts[target].host) for source, target in self.links]

    def communities(self) -> dict[int | None, list[MapHost]]:
        """The neighbours in each, best first. Those in none come last."""
        found: dict[int | None, list[MapHost]] = {}
        for host in sorted(self.hosts[1:], key=lambda host: host.community or len(self.hosts)):
            found.setdefault(host.community, []).append(host)
        return found

    def name_of(self, members: Sequence[MapHost]) -> str:
        """A community is named by its best hosts."""
        if members[0].community is None:
            middle = unicode_form(self.hosts[0].host)
            return f"Linked only with {middle} here" if self.knows_communities else f"Neighbours of {middle}"
        return ", ".join(unicode_form(member.host) for member in members[:_NAMING_HOSTS])
