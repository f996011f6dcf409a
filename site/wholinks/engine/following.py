"""Goes on from hosts that a list names to their own lists."""

from collections.abc import Sequence
from typing import NamedTuple

from wholinks.fetch.query import Query, both, together
from wholinks.format.chunks import require
from wholinks.format.layout import HEAD, Direction
from wholinks.graph.blocks import Host
from wholinks.graph.graph import Graph

_MOST_GUESSES = 32


class Followed(NamedTuple):
    lists: dict[int, list[int]]
    """The best neighbours of the host at each position that has any."""
    capped: bool
    cut: bool
    """The site lacks some of their links."""


def follow(graph: Graph, positions: Sequence[int], direction: Direction, most_links: int) -> Query[Followed]:
    """Short lists are read whole, and long ones share what is left of `most_links`. A head is always read."""
    rows = yield from graph.rows_at(positions)
    # Most hosts link nowhere, which their cards show.
    degrees = dict(zip(rows.hosts, rows.column(f"{direction}_degree"), strict=True))
    names = [name for name, degree in degrees.items() if degree]
    long = [name for name in names if degrees[name] > HEAD]
    # Where a few lists will be read whole, their tails come with their heads, which saves a round.
    guessed = long if len(long) <= _MOST_GUESSES and sum(degrees.values()) <= most_links else []
    hosts, _ = yield from both(hosts_named(graph, names, direction), graph.find(guessed, [direction], tails=True))
    lists = [host.neighbours(direction) for host in hosts]
    most_each = max(HEAD, _fair_share([neighbours.count for neighbours in lists], most_links))
    found = yield from together(neighbours.between(0, most_each) for neighbours in lists)
    return Followed(
        {host.position: neighbours for host, neighbours in zip(hosts, found, strict=True)},
        capped=any(neighbours.count > most_each for neighbours in lists),
        cut=any(host.missing(direction) for host in hosts),
    )


def hosts_named(graph: Graph, names: Sequence[str], direction: Direction) -> Query[list[Host]]:
    """For names that came from the graph itself."""
    hosts = yield from graph.find(names, [direction])
    require(None not in hosts, "a host of the rank order is missing from the name order")
    return [host for host in hosts if host]


def _fair_share(sizes: list[int], total: int) -> int:
    """The largest length to which all can be cut and then come to no more than `total`."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > total:
            return total // (len(sizes) - done)
        total -= size
    return max(sizes, default=0)
