"""Mutual links, two hops and subgraphs, for a batch of hosts at once."""

from typing import NamedTuple

import numpy as np

from wholinks.errors import InputError
from wholinks.format.layout import Direction
from wholinks_build.live.batches import Lists, among, pack, run_starts
from wholinks_build.live.links import Links
from wholinks_build.work.arrays import Ids, Offsets, offsets_of


class TwoHops[Found: (Ids, Lists)](NamedTuple):
    ids: Found
    """The hosts that are two links away and no nearer."""
    skipped: Found
    """The neighbours whose links were not followed, because of the cap. If there is none, `ids` is complete."""


def mutuals(links: Links, hosts: Ids) -> Lists:
    """Reads only the shorter of a host's two lists, so a hub costs no more than its links out."""
    out_is_shorter = links.degrees(hosts, "out") <= links.degrees(hosts, "in")
    found = []
    for outward in (True, False):
        rows = np.flatnonzero(out_is_shorter == outward)
        if len(rows):
            lists = links.many(hosts[rows], "out" if outward else "in")
            rows = rows[lists.rows]
            back = links.exist(lists.ids, hosts[rows]) if outward else links.exist(hosts[rows], lists.ids)
            found.append(pack(rows[back], lists.ids[back]))
    return Lists.of_keys(np.sort(np.concatenate([np.empty(0, np.uint64), *found])), len(hosts))


def two_hops(links: Links, hosts: Ids, direction: Direction, cap: int | None) -> TwoHops[Lists]:
    if cap is not None and cap < 0:
        raise InputError(f"The cap must be at least 0, or None, not {cap}.")
    near = links.many(hosts, direction)
    rows, near_keys = near.rows, near.packed
    followed = np.ones(len(rows), np.bool_)
    if cap is not None:
        degrees = links.degrees(near.ids, direction)
        if degrees.sum() > cap:
            shortest_first = np.lexsort((degrees, rows))
            spent = offsets_of(degrees[shortest_first])
            spent_by_host = spent[1:] - spent[near.offsets[rows]]
            followed[shortest_first] = spent_by_host <= cap
    far = links.many(near.ids[followed], direction)
    keys = pack(np.repeat(rows[followed], far.lengths), far.ids)
    keys.sort()
    keys = keys[run_starts(keys)]
    nearer = np.concatenate([near_keys, pack(np.arange(len(hosts)), hosts)])
    keys = np.delete(keys, np.searchsorted(keys, nearer[among(nearer, keys)]))
    return TwoHops(Lists.of_keys(keys, len(hosts)), Lists.of_keys(near_keys[~followed], len(hosts)))


def links_among(links: Links, hosts: Ids) -> Offsets:
    """The links between ascending `hosts`, one a row, as places in `hosts`."""
    lists = links.many(hosts, "out")
    inside = among(lists.ids, hosts)
    return np.column_stack([lists.rows[inside], np.searchsorted(hosts, lists.ids[inside])])
