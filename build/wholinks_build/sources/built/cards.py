"""Every host of a site's graph in rank order, decoded a run of chunks at a time."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from wholinks.format.layout import Kind
from wholinks.graph.graph import Graph
from wholinks.reader import SiteReader
from wholinks_build.sources.built.fields import Fields, Lines
from wholinks_build.sources.built.streams import StreamReader, Stretch
from wholinks_build.work.arrays import Ids, Offsets, offsets_of, spans
from wholinks_build.work.threads import in_threads

_CHUNKS_A_RUN = 256


class Cards(NamedTuple):
    positions: Offsets
    in_degrees: Ids
    out_degrees: Ids
    skipped_ranks: Ids
    names: Lines


def every_card(site: SiteReader, graph: Graph) -> Iterator[Cards]:
    return in_threads(partial(_decode, graph), _runs(site, graph))


def _runs(site: SiteReader, graph: Graph) -> Iterator[tuple[Stretch, Offsets, Offsets, Offsets]]:
    root = site.run(graph.root())
    stream, group_size = StreamReader(site, graph, "cards"), graph.entry["card_group"]
    stream.require_within(root.stride_sums[-1])
    strides = np.array(list(root.strides))
    group_addresses = offsets_of(strides) * group_size
    for start, stop in spans(graph.card_chunks, _CHUNKS_A_RUN):
        numbers = np.arange(start, stop)
        groups, slots = np.divmod(numbers, group_size)
        sizes = strides[groups]
        addresses = group_addresses[groups] + slots * sizes
        yield stream.read(int(addresses[0]), int(addresses[-1] + sizes[-1])), numbers, addresses, sizes


def _decode(graph: Graph, run: tuple[Stretch, Offsets, Offsets, Offsets]) -> Cards:
    stretch, numbers, addresses, sizes = run
    fields = Fields(stretch.chunks(Kind.CARDS, numbers, addresses, sizes), 4)
    firsts = numbers * graph.entry["card_hosts"]
    rows = np.minimum(graph.entry["card_hosts"], graph.hosts - firsts)
    names = fields.names(3, rows)
    positions = np.arange(firsts[0], firsts[-1] + rows[-1])
    return Cards(positions, fields.column(0, rows), fields.column(1, rows), fields.column(2, rows), names)
