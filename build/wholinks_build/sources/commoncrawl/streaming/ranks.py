"""The ranks of a few hosts, from one pass over the file of ranks.

A host's rank is its row's place, less the rows before it that stand for no host. So the rows are picked that belong
to the wanted vertices, and to those that are withheld, nameless or share a name. Sums of hashes show in which buckets
the ranks and the vertices differ, which is where the flawed rows are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wholinks.provenance import SourceFile
from wholinks_build.csr.name_sort import distinct
from wholinks_build.sources.checksums import Checksum
from wholinks_build.sources.commoncrawl.naming import (
    UNRANKED,
    Flaws,
    Named,
    held_in,
    join_some,
    numbers_of,
    rank_hashes,
    table_of,
)
from wholinks_build.sources.commoncrawl.streaming.vertices import BUCKETS, Picked, add_to_sums, buckets_of
from wholinks_build.sources.commoncrawl.text import Published
from wholinks_build.work.arrays import Ids, Keys


@dataclass
class Rows:
    named: Named
    described: SourceFile
    sums: Keys
    picked: Keys
    is_dense: bool
    """The places run from 1, with no gap or tie."""


def pick_rows(path: Published, vertices: Picked, buckets: NDArray[np.bool_] | None = None) -> Rows:
    """Those that name the vertices, and all in the buckets."""
    found, checksum, is_dense = Named(path), Checksum(path.name), True
    # The id 0 would look like a free slot.
    table, _ = table_of(vertices.hashes | np.array([0, 1], np.uint64))
    sums, picked = np.zeros(BUCKETS, np.uint64), [np.empty((0, 2), np.uint64)]
    for hashes in rank_hashes(found, checksum):
        add_to_sums(sums, hashes)
        is_dense &= np.array_equal(numbers_of(hashes), np.arange(len(hashes)) + found.count + 1)
        held_in(table, hashes, chosen := np.empty(len(hashes), np.bool_))
        picked.append(hashes[chosen if buckets is None else chosen | buckets[buckets_of(hashes)]])
    return Rows(found, checksum.described(), sums, np.concatenate(picked), is_dense)


def ranks_of(picked: Picked, rows: Rows, parts: Sequence[Named], left_out: Ids) -> tuple[Ids, Flaws]:
    """The rank of each picked vertex, in the graph without those that are `left_out`."""
    places, flaws = join_some(parts, rows.named, picked.hashes, rows.picked)
    names, hosts = distinct(picked.names)
    if hosts is None:
        hosts = np.arange(len(names), dtype=np.uint32)
    best, is_there = np.full(len(names), UNRANKED), np.zeros(len(names), np.bool_)
    np.minimum.at(best, hosts, places)
    is_there[hosts[~np.isin(picked.ids, left_out)]] = True
    unused = np.sort(np.setdiff1d(numbers_of(rows.picked), best[is_there]))
    ranks = best - np.searchsorted(unused, best).astype(np.uint32)
    # Hosts without a row come last, by name.
    last = np.flatnonzero(is_there & (best == UNRANKED))
    ranks[last] = np.arange(len(last)) + rows.named.count - len(unused) + 1
    return ranks[hosts], flaws
