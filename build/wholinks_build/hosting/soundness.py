"""Checks that every chunk of a graph decodes, and that what the graph stores twice agrees.

Each host is stored by name and by rank, and each link at both its ends. The copies are compared by sums of
hashes, which need no memory and do not depend on the order.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wholinks.format.chunks import require
from wholinks.format.layout import DIRECTIONS, Direction
from wholinks.graph.graph import Graph
from wholinks.reader import SiteReader
from wholinks_build.sources.built.blocks import Hosts, Run, every_run
from wholinks_build.sources.built.cards import every_card
from wholinks_build.sources.built.links import Lists
from wholinks_build.work.arrays import Bytes, Ids, ceil_div
from wholinks_build.work.kernel import inlined, kernel
from wholinks_build.work.threads import in_threads

_MIX = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_HASHES = 1 << 64


class _Sums(NamedTuple):
    positions: Ids
    host_hashes: int
    links: dict[Direction, int]
    link_hashes: dict[Direction, int]


def check_graph(site: SiteReader, graph: Graph) -> Iterator[int]:
    """Yields the number of hosts in each run that is done."""
    site.run(graph.suffix_rules())
    by_rank, by_name = _check_cards(site, graph), 0
    seen = np.zeros(ceil_div(graph.hosts, 8), np.uint8)
    links, link_hashes = Counter[Direction](), Counter[Direction]()
    for sums in in_threads(_check_run, every_run(site, graph, DIRECTIONS)):
        require(_mark_new(sums.positions, seen), "Two hosts have the same rank.")
        by_name += sums.host_hashes
        links.update(sums.links)
        link_hashes.update(sums.link_hashes)
        yield len(sums.positions)
    require(
        (by_rank - by_name) % _HASHES == 0, "A host's rank or degrees differ between the name order and the rank order."
    )
    require(
        links["in"] == links["out"] == graph.entry["links"],
        "Its lists do not hold the number of links that the manifest gives.",
    )
    require((link_hashes["in"] - link_hashes["out"]) % _HASHES == 0, "Its links in and its links out differ.")


def _check_cards(site: SiteReader, graph: Graph) -> int:
    """Returns the sum of the hosts' hashes."""
    most_skipped = graph.cut["hosts"] - graph.hosts if graph.cut else 0
    hashes = skipped_before = 0
    for cards in every_card(site, graph):
        skipped = cards.skipped_ranks
        require(int(skipped.max()) <= most_skipped, "A rank is past the number of hosts.")
        require(skipped[0] >= skipped_before and (skipped[1:] >= skipped[:-1]).all(), "The ranks are out of order.")
        skipped_before = int(skipped[-1])
        hashes += _hash_hosts(cards.positions.astype(np.uint32), skipped, cards.in_degrees, cards.out_degrees)
    return hashes


def _check_run(run: Run) -> _Sums:
    hosts = Hosts(run)
    inward, outward = Lists(run, hosts, "in"), Lists(run, hosts, "out")
    return _Sums(
        hosts.positions,
        _hash_hosts(hosts.positions, hosts.skipped_ranks, hosts.degrees("in"), hosts.degrees("out")),
        {"in": inward.links, "out": outward.links},
        {
            "in": sum(_hash_links(*reversed(batch())) for batch in inward.batches()),
            "out": sum(_hash_links(*batch()) for batch in outward.batches()),
        },
    )


@inlined
def _hash(before: np.uint64, high: np.uint32, low: np.uint32) -> np.uint64:
    value = (before + ((np.uint64(high) << _HALF) | np.uint64(low))) * _MIX
    value = (value ^ (value >> _HALF)) * _MIX
    return value ^ (value >> _HALF)


@kernel
def _hash_hosts(positions: Ids, skipped: Ids, in_degrees: Ids, out_degrees: Ids) -> int:
    total = np.uint64(0)
    for row in range(len(positions)):
        total += _hash(_hash(_MIX, positions[row], skipped[row]), in_degrees[row], out_degrees[row])
    return int(total)


@kernel
def _hash_links(sources: Ids, targets: Ids) -> int:
    total = np.uint64(0)
    for link in range(len(sources)):
        total += _hash(_MIX, sources[link], targets[link])
    return int(total)


@kernel
def _mark_new(positions: Ids, seen: Bytes) -> bool:
    """Sets the bit of each position. False if one was set already."""
    for position in positions:
        bit = 1 << (position & 7)
        if seen[position >> 3] & bit:
            return False
        seen[position >> 3] |= bit
    return True
