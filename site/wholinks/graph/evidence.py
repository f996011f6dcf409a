"""A graph's evidence: each host's totals and tallies, each link's summary, and the release's backlinks."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from wholinks.fetch.places import Place
from wholinks.fetch.query import Chunk, Query, Stream, together
from wholinks.format.chunks import require
from wholinks.format.evidence import Backlinks, Summaries, Summary, Tables, Tallies, Tally, Totals, UrlTallies
from wholinks.format.layout import SUMMARIES, Direction, Kind, stamp
from wholinks.format.manifest import Build
from wholinks.graph.blocks import Host
from wholinks.graph.tables import Span, Table

_DECODED: dict[str, Callable[..., Any]] = {
    "totals": Totals,
    "inlinks": Summaries,
    "outlinks": Summaries,
    "anchors": Tallies,
    "targets": UrlTallies,
    "backlinks": Backlinks,
}


class HostEvidence(NamedTuple):
    host: Host
    totals: Totals

    @property
    def listed(self) -> int:
        return self.totals.listed[self.host.row]

    @property
    def backlinks(self) -> int:
        return self.listed + self.totals.unlisted[self.host.row]

    @property
    def flags(self) -> int:
        return self.totals.flags[self.host.row]

    def tally_rows(self, tally: Tally) -> Span:
        """Empty where there is so little that a reader tallies it."""
        start, stop = self.totals.tally_rows[tally][self.host.row : self.host.row + 2]
        return start, stop

    def first_link(self, direction: Direction) -> int:
        return self.totals.first_links[direction] + sum(self.host.block.names.counts[direction][: self.host.row])


class Evidence:
    def __init__(self, place: Place, own: Build, first: Build) -> None:
        """`first` is the build of the release's first graph, which holds the backlinks."""
        self._place = place
        self._builds = {name: first if name == "backlinks" else own for name in _DECODED}
        self.tables: dict[str, Table] = {}
        """Empty until `prepare` has run."""

    def prepare(self) -> Query[None]:
        if not self.tables:
            roots = yield [self._root(build) for build in self._builds.values()]
            self.tables = {
                name: Table(self._place, build, root, name, _DECODED[name])
                for (name, build), root in zip(self._builds.items(), roots, strict=True)
            }

    def _root(self, build: Build) -> Chunk:
        require("tables" in build["streams"], "a release lacks its backlinks")
        stream = Stream(self._place, build, "tables")
        return Chunk(stream, 0, stream.size, stamp(int(build["id"], 16), Kind.TABLES), Tables)

    def of_hosts(self, hosts: Sequence[Host]) -> Query[list[HostEvidence]]:
        chunks = yield from self.tables["totals"].chunks([(id, id + 1) for id in {h.block.first_id for h in hosts}])
        fit = (getattr(chunks.get(host.block.first_id), "size", 0) == len(host.block.names.keys) for host in hosts)
        require(all(fit), "the totals do not match their block")
        return [HostEvidence(host, chunks[host.block.first_id]) for host in hosts]

    def summaries(
        self, hosts: Sequence[HostEvidence], direction: Direction, positions: Sequence[int]
    ) -> Query[dict[int, list[tuple[Host, Summary]]]]:
        """For the neighbour at each position, the link that each of the hosts has with it."""
        ascending = sorted(positions)
        hosts = [each for each in hosts if each.host.block.names.counts[direction][each.host.row]]
        found = yield from together(each.host.neighbours(direction).places(ascending) for each in hosts)
        spans: list[Span] = []
        for each, places in zip(hosts, found, strict=True):
            spans += _runs(each.first_link(direction), list(places.values())) if places else []
        known = sorted({place for totals in {each.totals for each in hosts} for place in totals.head_chunks[direction]})
        rows = chain.from_iterable((yield from self.tables[SUMMARIES[direction]].rows(spans, known)))
        links: dict[int, list[tuple[Host, Summary]]] = {position: [] for position in positions}
        for each, places in zip(hosts, found, strict=True):
            for position, summary in zip(places, rows, strict=False):
                links[position].append((each.host, summary))
        return links


def _runs(first: int, places: list[int]) -> list[Span]:
    """The rows at those ascending places after `first`."""
    if places[-1] - places[0] == len(places) - 1:
        return [(first + places[0], first + places[-1] + 1)]
    return [(first + place, first + place + 1) for place in places]
