"""Every link of a site's graph as arrays of positions, decoded a run of blocks at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wholinks.fetch.query import Query, together
from wholinks.format.chunks import Heads, require
from wholinks.format.fields import Field
from wholinks.format.layout import HEAD
from wholinks.graph.blocks import Block
from wholinks.graph.graph import Graph
from wholinks.graph.scan import every_block
from wholinks.reader import SiteReader
from wholinks_build.work.arrays import Offsets, offsets_of, spans
from wholinks_build.work.batches import in_batches

_LINKS_A_BATCH = 1 << 18
_TOKENS = 64
# A token below this is the gap itself.
_FIRST_LONG_TOKEN = 4


class Links(NamedTuple):
    sources: Offsets
    targets: Offsets


class _TailPiece(NamedTuple):
    row: int
    size: int
    query: Query[list[int]]


def every_link(graph: SiteReader, reader: Graph) -> Iterator[Links]:
    """Sources and targets, in the order that they are stored."""
    for blocks in graph.each(every_block(reader, ["out"])):
        for run in in_batches(filter(_links_from, blocks), _links_from, _LINKS_A_BATCH):
            for sources, targets in _links_of(graph, run):
                known = max(sources.max(initial=0), targets.max(initial=0)) < reader.hosts
                require(known, "a list names a host that is not in the graph")
                yield Links(sources, targets)


def _links_from(block: Block) -> int:
    return sum(block.names.counts["out"])


def _links_of(graph: SiteReader, blocks: list[Block]) -> Iterator[Links]:
    positions = np.concatenate([numbers_of(block.names.positions) for block in blocks])
    counts = np.concatenate([numbers_of(block.names.counts["out"]) for block in blocks])
    first_rows = offsets_of(np.array([len(block.names.keys) for block in blocks]))
    lengths = np.minimum(counts, HEAD)
    starts = offsets_of(lengths)
    require(all("out" in block.heads for block in blocks), "a block lacks its lists")
    sources = np.repeat(positions, lengths)
    targets = decode_heads([block.heads["out"] for block in blocks], starts, np.diff(starts[first_rows]))

    # The reader decodes the rest of each long list. They are asked for together, a batch at a time.
    long_rows = np.flatnonzero(counts > HEAD)
    pieces = []
    for row, number in zip(long_rows, np.searchsorted(first_rows, long_rows, "right") - 1, strict=True):
        neighbours = blocks[number].neighbours(int(row - first_rows[number]), "out")
        for start, stop in spans(neighbours.count - HEAD, _LINKS_A_BATCH):
            pieces.append(_TailPiece(int(row), stop - start, neighbours.between(HEAD + start, HEAD + stop)))
    done = 0
    for batch in in_batches(pieces, lambda piece: piece.size, _LINKS_A_BATCH):
        rows, sizes, queries = zip(*batch, strict=True)
        (tails,) = graph.each([together(queries)])
        places = np.repeat(starts[np.array(rows) + 1], sizes)
        stop = places[-1]
        yield Links(
            np.insert(sources[done:stop], places - done, np.repeat(positions[np.array(rows)], sizes)),
            np.insert(targets[done:stop], places - done, np.concatenate(tails)),
        )
        done = stop
    yield Links(sources[done:], targets[done:])


def decode_heads(heads: list[Heads], starts: Offsets, sizes: Offsets) -> Offsets:
    """What `Heads.head` gives, for all lists at once. They begin at `starts`, and the blocks hold `sizes` entries."""
    tokens = np.frombuffer(b"".join(each.tokens for each in heads), np.uint8).astype(np.int64)
    fits = [len(each.tokens) for each in heads] == sizes.tolist() and tokens.max() < _TOKENS
    require(fits, "a block's lists do not match its counts")
    widths = np.maximum(tokens // 2 - 1, 0)
    bits, firsts = offsets_of(widths), offsets_of(sizes)
    room = 8 * np.array([len(each.low_bits) for each in heads])
    require((np.diff(bits[firsts]) <= room).all(), "a block's lists do not match its counts")
    # Each block's bits start on a byte of their own.
    at = bits[:-1] + np.repeat((offsets_of(room) - bits[firsts])[:-1], sizes)
    packed = b"".join([*(each.low_bits for each in heads), bytes(8)])
    # Word `i` is the 8 bytes from byte `i` on.
    words: Offsets = np.ndarray(len(packed) - 7, "<i8", packed, strides=(1,))
    # See "Lists" in docs/format.md.
    high_bits = np.where(tokens < _FIRST_LONG_TOKEN, tokens, 2 + (tokens & 1))
    low_bits = (words[at >> 3] >> (at & 7)) & ((1 << widths) - 1)
    gaps = (high_bits << widths) | low_bits
    sums = offsets_of(gaps + 1)
    positions: Offsets = sums[1:] - 1 - np.repeat(sums[starts[:-1]], np.diff(starts))
    return positions


def numbers_of(field: Field) -> Offsets:
    return np.asarray(memoryview(field), np.int64)  # type: ignore[arg-type]
