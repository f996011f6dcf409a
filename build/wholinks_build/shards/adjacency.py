"""The lists of a run of blocks in one direction: renumbered to positions, sorted, and coded as heads and tails."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from wholinks.format.layout import HEAD, HEADS, TAILS, Direction
from wholinks_build.csr.files import IndexFiles
from wholinks_build.csr.tails import tail_chunks_of
from wholinks_build.shards.packing import SMALL_GRAPH, Column, Packer
from wholinks_build.work.arrays import Bytes, Ids, Offsets, frozen, offsets_of, spans, zeros_within
from wholinks_build.work.kernel import kernel

_TAIL_VALUES_A_BATCH = 1 << 21
_MOST_COMMON_LINKERS = 8192
_FEWEST_LINKS_OF_A_COMMON_LINKER = 8
# Values that one vector instruction compares.
_LANES = 16
_ABOVE_ALL = 0xFFFFFFFF
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_WORD_BITS, _WORD_BYTES = 32, 4


def common_linkers(index: IndexFiles) -> Ids:
    """The ids of the hosts that link most, which get the shortest codes in the heads of in-lists.

    In a crawl of a few thousand sites they make nearly all links. In a large graph they make too few to matter.
    """
    if len(index.names) > SMALL_GRAPH:
        return np.empty(0, np.uint32)
    degrees = index.outbound.degrees()
    ids = np.argsort(-degrees, kind="stable")[:_MOST_COMMON_LINKERS]
    return ids[degrees[ids] >= _FEWEST_LINKS_OF_A_COMMON_LINKER].astype(np.uint32)


def code_lists(
    index: IndexFiles, direction: Direction, common: Ids, bounds: Offsets, packer: Packer, memory: int, scratch: Path
) -> tuple[list[bytes], list[list[bytes]]]:
    """For each block between `bounds`: its heads frame, empty where it has no links, and its tail frames."""
    first = int(bounds[0])
    lists = index.inbound if direction == "in" else index.outbound
    offsets = lists.offsets[first : bounds[-1] + 1] - lists.offsets[first]
    counts, blocks = np.diff(offsets), bounds - first
    values = zeros_within(memory, scratch, int(offsets[-1]), np.uint32)
    ids = lists.ids[lists.offsets[first] : lists.offsets[bounds[-1]]]
    _rank_lists(ids, index.ranks, offsets, values)
    long = np.flatnonzero(counts > HEAD)
    for start, stop in zip(offsets[long].tolist(), offsets[long + 1].tolist(), strict=True):
        values[start:stop].sort()
    codes = values
    if len(common):
        # Codes count from 1 here, as ranks do.
        by_id, codes = index.ranks + np.uint32(len(common)), np.empty_like(values)
        by_id[common] = np.arange(1, len(common) + 1)
        _rank_lists(ids, frozen(by_id), offsets, codes)
        heads_of_long = offsets[long, None] + np.arange(HEAD)
        codes[heads_of_long] = np.sort(by_id[index.order[values[heads_of_long]]] - 1)

    sizes, chunks = tail_chunks_of(counts[long])
    owners = np.repeat(long, chunks)
    pieces = np.arange(len(owners)) - np.repeat(offsets_of(chunks)[:-1], chunks)
    starts = offsets[owners] + HEAD + pieces * np.repeat(sizes, chunks)
    stops = np.minimum(starts + np.repeat(sizes, chunks), offsets[owners + 1])
    tail_spans = values[stops - 1] - values[starts - 1]

    head_values = int(np.minimum(counts, HEAD).sum())
    tokens, low_bits = np.empty(head_values, np.uint8), np.empty(head_values + 2, np.uint32)
    token_bounds, byte_starts, byte_stops = np.zeros((3, len(blocks)), np.int64)
    _code_heads(codes, values, offsets, blocks, tokens, token_bounds, low_bits, byte_starts, byte_stops)

    tails: list[bytes] = []
    for low, high in spans(len(owners), max(1, _TAIL_VALUES_A_BATCH // int(sizes.max(initial=1)))):
        column = Column(values, starts[low:high], stops[low:high], blocks=4)
        tails += packer.frames(TAILS[direction], owners[low:high] + first, [column], pieces[low:high])
    tail_bounds = np.searchsorted(owners, blocks)
    heads = packer.frames(
        HEADS[direction],
        bounds[:-1],
        [
            Column.cut_at(tail_spans, tail_bounds),
            Column.cut_at(np.fromiter(map(len, tails), np.uint32, len(tails)), tail_bounds, blocks=1),
            Column.cut_at(tokens, token_bounds, blocks=1),
            Column(low_bits.view(np.uint8), byte_starts[:-1], byte_stops[:-1]),
        ],
    )
    heads = [head if links else b"" for head, links in zip(heads, np.diff(token_bounds).tolist(), strict=True)]
    return heads, [tails[low:high] for low, high in pairwise(tail_bounds.tolist())]


@kernel
def _rank_lists(ids: Ids, ranks: Ids, offsets: Offsets, values: Ids) -> None:
    """Write each neighbour's position, and sort the lists that are all head."""
    for link in range(len(ids)):
        values[link] = ranks[ids[link]] - np.uint32(1)
    held = np.empty(HEAD + _LANES, np.uint32)
    for host in range(len(offsets) - 1):
        start, count = np.uint64(offsets[host]), offsets[host + 1] - offsets[host]
        if 1 < count <= HEAD:
            for place in range(np.uint64(count)):
                held[place] = values[start + place]
            for place in range(np.uint64(count), np.uint64(count + _LANES)):
                held[place] = _ABOVE_ALL
            # A value's place is the number of smaller ones. That is quadratic, but has no branch and uses vectors.
            padded = np.uint64((count + _LANES - 1) // _LANES * _LANES)
            for place in range(np.uint64(count)):
                value, smaller = held[place], np.uint32(0)
                for other in range(padded):
                    smaller = np.uint32(smaller + (held[other] < value))
                values[start + smaller] = value


@kernel
def _code_heads(
    codes: Ids,
    values: Ids,
    offsets: Offsets,
    blocks: Offsets,
    tokens: Bytes,
    token_bounds: Offsets,
    words: Ids,
    starts: Offsets,
    stops: Offsets,
) -> None:
    """Write the gaps of the heads' codes as tokens and low bits, and turn the tails' values into gaps in place."""
    token = word = 0
    for block in range(len(blocks) - 1):
        starts[block] = _WORD_BYTES * word
        pending = filled = 0
        for host in range(blocks[block], blocks[block + 1]):
            start, stop = offsets[host], offsets[host + 1]
            previous = -1
            for at in range(np.uint64(start), np.uint64(min(stop, start + HEAD))):
                gap, previous = codes[at] - previous - 1, codes[at]
                # The exponent of a float is the number of bits, without a loop.
                top_bit = int(np.float64(gap | 1).view(np.int64) >> _MANTISSA_BITS) - _EXPONENT_BIAS
                # The token holds the gap's top two bits. See "Lists" in docs/format.md.
                width = max(0, top_bit - 1)
                tokens[np.uint64(token)] = 2 * width + (gap >> width)
                token += 1
                low_bits = gap & ((1 << width) - 1)
                pending |= low_bits << filled
                filled += width
                words[np.uint64(word)] = pending
                # If that filled the word, go on to the next, without a branch.
                written = filled & _WORD_BITS
                word += written != 0
                pending >>= written
                filled -= written
            for at in range(stop - 1, start + HEAD - 1, -1):
                values[np.uint64(at)] -= values[np.uint64(at - 1)] + 1
        words[word] = pending
        stops[block] = _WORD_BYTES * word + (filled + 7) // 8
        if filled:
            word += 1
        token_bounds[block + 1] = token
