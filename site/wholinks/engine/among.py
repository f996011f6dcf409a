"""The links among some hosts. Long lists are only probed, each link from the end at which that is cheaper."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from wholinks.engine.following import hosts_named
from wholinks.engine.inquiry import Inquiry
from wholinks.fetch.query import Query, both, together
from wholinks.format.layout import DIRECTIONS, HEAD, SMALLEST_TAIL_CHUNK, SUMMARIES, Direction, tail_chunks
from wholinks.graph.blocks import Host
from wholinks.graph.evidence import Evidence, HostEvidence
from wholinks.graph.neighbours import NeighbourList
from wholinks.graph.rows import Rows

# A block's heads are about as large as this many tail chunks.
_HEADS_IN_CHUNKS = 3
_CHUNKS_A_HOST = 3
_FEWEST_CHUNKS = 300


class Among(NamedTuple):
    counts: dict[tuple[int, int], int | None]
    """Each link, by the positions of its ends, with its backlinks where those are known."""
    capped: bool
    cut: bool
    """The site may lack some."""


class _Probe(NamedTuple):
    host: Host
    direction: Direction
    neighbours: NeighbourList
    candidates: list[int]


def links_among(inquiry: Inquiry, rows: Rows) -> Query[Among]:
    """`rows` are best first, and have a `position`. It takes three rounds at most, and one more for evidence."""
    graph = inquiry.graph
    if len(rows) < 2:
        return Among({}, False, False)
    linking = [host for host, degree in zip(rows.hosts, rows.column("out_degree"), strict=True) if degree]
    linked = _better_asked_themselves(rows)
    reads: list[Query[Any]] = [hosts_named(graph, linking, "out"), hosts_named(graph, linked, "in")]
    reads += [graph.read_totals_ahead(*linking, *linked)] if graph.evidence else []
    sources, targets, *_ = yield from together(reads)

    everyone = [at for at, degree in zip(rows.column("position"), rows.column("in_degree"), strict=True) if degree]
    unasked = sorted(set(everyone) - {host.position for host in targets})
    hubs = [host.position for host in sources if host.degree("out") > HEAD]
    probes = [
        _Probe(host, "out", host.neighbours("out"), unasked if host.degree("out") > HEAD else everyone)
        for host in sources
    ]
    probes += [_Probe(host, "in", host.neighbours("in"), hubs) for host in targets]
    affordable = _within(probes, inquiry.cap(max(_FEWEST_CHUNKS, _CHUNKS_A_HOST * len(rows))))
    is_cut = not graph.has_all_links_among_its_hosts and any(host.missing("out") for host in sources)
    owners = (yield from graph.evidence.of_hosts([*sources, *targets])) if graph.evidence else []
    totals = {owner.host.position: owner for owner in owners}
    one, other = yield from together(_found(graph.evidence, affordable, totals, side) for side in DIRECTIONS)
    return Among(one | other, affordable != probes, is_cut)


def _better_asked_themselves(rows: Rows) -> list[str]:
    """A host far down the ranks has a chunk to itself in each hub's list of links out, and few linkers of its own."""
    chunks = [tail_chunks(degree) for degree in rows.column("out_degree") if degree > HEAD]
    in_the_hubs = sum(min(count, len(rows)) for count in chunks) / len(rows)
    return [
        host
        for host, position, degree in zip(rows.hosts, rows.column("position"), rows.column("in_degree"), strict=True)
        if degree
        and position >= HEAD + SMALLEST_TAIL_CHUNK
        and _HEADS_IN_CHUNKS + min(tail_chunks(degree), len(chunks)) < in_the_hubs
    ]


def _within(probes: list[_Probe], most_chunks: int) -> list[_Probe]:
    """If they need more tail chunks than that, the dearest look for their best candidates only."""
    starts = [each.neighbours.first_in_each_piece(each.candidates) for each in probes]
    allowed = max(map(len, starts), default=0)
    while sum(min(len(firsts), allowed) for firsts in starts) > most_chunks:
        allowed -= 1
    return [
        probe._replace(candidates=probe.candidates[: firsts[allowed]]) if len(firsts) > allowed else probe
        for probe, firsts in zip(probes, starts, strict=True)
    ]


def _found(
    evidence: Evidence | None, probes: Sequence[_Probe], totals: dict[int, HostEvidence], direction: Direction
) -> Query[dict[tuple[int, int], int | None]]:
    """Where the summaries of a long list lie is read beside its tail, so that they all follow in one round."""
    probes = [probe for probe in probes if probe.direction == direction]
    probing = together(probe.neighbours.places(probe.candidates) for probe in probes)
    counts: list[int | None]
    if evidence:
        table, owners = evidence.tables[SUMMARIES[direction]], [totals[probe.host.position] for probe in probes]
        firsts = [owner.first_link(direction) for owner in owners]
        spans = [(first, first + probe.neighbours.count) for first, probe in zip(firsts, probes, strict=True)]
        found, of_tails = yield from both(probing, table.places(span for span in spans if span[1] - span[0] > HEAD))
        known = {*of_tails, *(place for owner in owners for place in owner.totals.head_chunks[direction])}
        rows = [first + place for first, places in zip(firsts, found, strict=True) for place in places.values()]
        summaries = yield from table.rows([(row, row + 1) for row in rows], sorted(known))
        counts = [summary.backlinks or None for (summary,) in summaries]
    else:
        found = yield from probing
        counts = [None] * sum(map(len, found))
    links = [
        (probe.host.position, other) if direction == "out" else (other, probe.host.position)
        for probe, places in zip(probes, found, strict=True)
        for other in places
    ]
    return dict(zip(links, counts, strict=True))
