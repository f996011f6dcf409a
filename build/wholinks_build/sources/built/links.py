"""The lists of a run of blocks as arrays of positions. See "Lists" in docs/format.md."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wholinks.errors import DataError
from wholinks.format.chunks import require
from wholinks.format.layout import HEAD, HEADS, TAILS, Direction
from wholinks.graph.graph import Graph
from wholinks.reader import SiteReader
from wholinks_build.csr.tails import tail_chunks_of
from wholinks_build.sources.built.blocks import Hosts, Run, every_run
from wholinks_build.sources.built.fields import Fields
from wholinks_build.work.arrays import Bytes, Ids, Offsets, offsets_of
from wholinks_build.work.kernel import kernel
from wholinks_build.work.threads import in_threads

_LINKS_A_BATCH = 1 << 16
_TOKENS = 64
_WORD_BYTES = 8
_UNFIT = "a block's lists do not match its counts, or name a host that is not in the graph"


class Links(NamedTuple):
    owners: Ids
    """The host whose list has each link."""
    neighbours: Ids


type Batch = Callable[[], Links]


def every_batch(site: SiteReader, graph: Graph) -> Iterator[Batch]:
    """The links from each host, in the order that they are stored. Any thread may call a batch for its links."""
    found = 0
    for lists in in_threads(lambda run: Lists(run, Hosts(run), "out"), every_run(site, graph, ["out"])):
        found += lists.links
        yield from lists.batches()
    if found != graph.entry["links"]:
        raise DataError(f"{site.location} is damaged: its links are not as many as its manifest says.")


class _Tails(NamedTuple):
    """An entry for each tail chunk."""

    rows: Offsets
    pieces: Offsets
    counts: Offsets
    addresses: Offsets
    sizes: Offsets
    lasts: Offsets
    spans: Offsets


class Lists:
    """The heads are decoded at once, and the tails a batch at a time, so that a hub takes little memory."""

    def __init__(self, run: Run, hosts: Hosts, direction: Direction) -> None:
        self._run, self._direction, self._positions = run, direction, hosts.positions
        counts = hosts.counts[direction].astype(np.int64)
        self.links = int(counts.sum())
        self._head_counts = np.minimum(counts, HEAD)
        stretch, addresses, sizes = run.sections[direction]
        stored = sizes > 0
        require(not np.add.reduceat(counts, hosts.first_rows[:-1])[~stored].any(), "a block lacks its lists")
        fields = Fields(
            stretch.chunks(HEADS[direction], run.first_ids[:-1][stored], addresses[stored], sizes[stored]), 4
        )
        first_rows = np.append(hosts.first_rows[:-1][stored], len(counts))
        common = np.array(list(run.root.common_linkers) if direction == "in" else [], np.int64)
        self._heads, head_lasts = decode_heads(fields, first_rows, self._head_counts, common, run.graph.hosts)
        self._tails = _skip_tables(fields, first_rows, counts, head_lasts, (addresses + sizes)[stored])
        require((self._tails.lasts < run.graph.hosts).all(), _UNFIT)

    def batches(self) -> Iterator[Batch]:
        """Host after host. Each list ascends, but for the head of an in-list where the graph has common linkers."""
        linked = np.flatnonzero(self._head_counts)
        rows = np.concatenate([linked, self._tails.rows])
        # A segment is a head or a tail chunk.
        order = np.argsort(rows, kind="stable")
        rows, is_tail = rows[order], order >= len(linked)
        sizes = np.concatenate([self._head_counts[linked], self._tails.counts])[order]
        starts, heads, tails = offsets_of(sizes), offsets_of(sizes * ~is_tail), offsets_of(is_tail)
        cuts = np.searchsorted(starts, range(0, self.links, _LINKS_A_BATCH)).tolist()
        for low, high in pairwise(sorted({*cuts, len(rows)})):
            segments = rows[low:high], sizes[low:high], is_tail[low:high]
            yield partial(self._links, *segments, slice(heads[low], heads[high]), slice(tails[low], tails[high]))

    def _links(self, rows: Offsets, sizes: Offsets, is_tail: np.ndarray, heads: slice, tails: slice) -> Links:
        in_tail = np.repeat(is_tail, sizes)
        neighbours = np.empty(len(in_tail), np.uint32)
        neighbours[~in_tail] = self._heads[heads]
        neighbours[in_tail] = self._decode_tails(_Tails(*(column[tails] for column in self._tails)))
        return Links(np.repeat(self._positions[rows], sizes), neighbours)

    def _decode_tails(self, tails: _Tails) -> Ids:
        stretch, ids = self._run.sections[self._direction].stretch, self._run.first_ids[0] + tails.rows
        chunks = stretch.chunks(TAILS[self._direction], ids, tails.addresses, tails.sizes, tails.pieces)
        values = Fields(chunks, 1).column(0, tails.counts)
        fits = _add_up_gaps(values, offsets_of(tails.counts), tails.lasts, tails.spans)
        require(fits, "a list does not match its skip table")
        return values


def _skip_tables(fields: Fields, first_rows: Offsets, counts: Offsets, head_lasts: Ids, after_heads: Offsets) -> _Tails:
    long = np.flatnonzero(counts > HEAD)
    chunk_sizes, chunks = tail_chunks_of(counts[long])
    rows = np.repeat(long, chunks)
    block_firsts = np.searchsorted(rows, first_rows)
    each_block = np.diff(block_firsts)
    spans, sizes = (fields.column(field, each_block).astype(np.int64) for field in (0, 1))
    list_firsts, full = np.repeat(offsets_of(chunks)[:-1], chunks), np.repeat(chunk_sizes, chunks)
    pieces = np.arange(len(rows)) - list_firsts
    span_sums, size_sums = offsets_of(spans), offsets_of(sizes)
    return _Tails(
        rows,
        pieces,
        counts=np.minimum(full, counts[rows] - HEAD - pieces * full),
        addresses=size_sums[:-1] + np.repeat(after_heads - size_sums[block_firsts[:-1]], each_block),
        sizes=sizes,
        lasts=head_lasts[rows] + span_sums[1:] - span_sums[list_firsts],
        spans=spans,
    )


def decode_heads(fields: Fields, first_rows: Offsets, counts: Offsets, common: Offsets, hosts: int) -> tuple[Ids, Ids]:
    """What `Heads.head` gives for all lists at once, but unsorted, and the highest position in each."""
    tokens, starts = fields.bytes(2), offsets_of(counts)
    require(np.array_equal(fields.counts[2], np.diff(starts[first_rows])) and tokens.max(initial=0) < _TOKENS, _UNFIT)
    require(((common >= 0) & (common < hosts)).all(), _UNFIT)
    packed = np.concatenate([fields.bytes(3), np.zeros(_WORD_BYTES, np.uint8)])
    # Word `i` is the 8 bytes from byte `i` on.
    words: Offsets = np.ndarray(len(packed) - _WORD_BYTES + 1, "<i8", packed, strides=(1,))
    heads, lasts = np.empty(len(tokens), np.uint32), np.zeros(len(counts), np.uint32)
    bit_starts = 8 * offsets_of(fields.counts[3])
    require(_decode_heads(tokens, words, bit_starts, first_rows, starts, common, hosts, heads, lasts), _UNFIT)
    return heads, lasts


@kernel
def _decode_heads(
    tokens: Bytes,
    words: Offsets,
    bit_starts: Offsets,
    first_rows: Offsets,
    starts: Offsets,
    common: Offsets,
    hosts: int,
    heads: Ids,
    lasts: Ids,
) -> bool:
    for block in range(len(first_rows) - 1):
        bit, end_bit = bit_starts[block], bit_starts[block + 1]
        for row in range(first_rows[block], first_rows[block + 1]):
            code, highest = -1, 0
            for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                token = int(tokens[at])
                width = max(0, (token >> 1) - 1)
                if bit + width > end_bit:
                    return False
                high_bits = token - 2 * width
                low_bits = (words[np.uint64(bit >> 3)] >> (bit & 7)) & ((1 << width) - 1)
                bit += width
                code += ((high_bits << width) | low_bits) + 1
                position = common[np.uint64(code)] if code < len(common) else code - len(common)
                heads[at] = position
                highest = max(highest, position)
            if highest >= hosts:
                return False
            lasts[row] = highest
    return True


@kernel
def _add_up_gaps(values: Ids, starts: Offsets, lasts: Offsets, spans: Offsets) -> bool:
    """Turns gaps into positions, in place. False if a chunk does not end where the skip table says."""
    for chunk in range(len(lasts)):
        position = lasts[chunk] - spans[chunk]
        for at in range(np.uint64(starts[chunk]), np.uint64(starts[chunk + 1])):
            position += values[at] + 1
            values[at] = position
        if position != lasts[chunk]:
            return False
    return True
