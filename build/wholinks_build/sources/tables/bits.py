"""Questions about a block of text, answered on one bit for each of its bytes."""

from functools import reduce

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from wholinks_build.work.arrays import Bytes, Keys, Offsets
from wholinks_build.work.kernel import kernel

_ONE = np.uint64(1)


def bits_of(data: Bytes, characters: str) -> Keys:
    """Bit `i` says whether byte `i` is one of the characters. At least one bit is spare."""
    return reduce(np.bitwise_or, (_packed(data == ord(character)) for character in characters))


def _packed(flags: NDArray[np.bool_]) -> Keys:
    bits = np.zeros(len(flags) // 64 + 1, np.uint64)
    bits.view(np.uint8)[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
    return bits


def pieces_between(bits: Keys) -> tuple[Offsets, Offsets]:
    """The start and the stop of each stretch that ends at a set bit."""
    counts = np.bitwise_count(bits)
    stops = np.empty(int(counts.sum()) + 5, np.int64)
    stops[0] = -1
    _list_bits(bits, counts, stops[1:])
    return stops[:-5] + 1, stops[1:-4]


def quotes_pair_up(data: Bytes, delimiter: str) -> bool:
    """Whether every other quote begins a cell and the rest end one. A doubled quote does both."""
    quotes = bits_of(data, '"')
    edges = bits_of(data, delimiter) | _packed(data <= ord("\r")) | quotes
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    inside[1:] ^= -np.bitwise_xor.accumulate(inside >> 63)[:-1]
    after_edge = edges << 1 | np.roll(edges, 1) >> 63
    after_edge[0] |= _ONE
    before_edge = edges >> 1 | np.roll(edges, -1) << 63
    return not (quotes & ~(inside & after_edge | ~inside & before_edge)).any()


@kernel
def _list_bits(bits: Keys, counts: Bytes, places: Offsets) -> None:
    filled = 0
    for number in range(len(bits)):
        word, at = bits[number], filled
        filled += counts[number]
        # Four at a time, whether or not there are so many: a branch for each would be mispredicted.
        while at < filled:
            for _ in range(4):
                places[np.uint64(at)] = 64 * number + np.int64(trailing_zeros(word))
                word &= word - _ONE
                at += 1
