"""Finds characters in a block of text, by way of one bit for each of its bytes."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from wholinks_build.work.arrays import Bytes, Keys, Offsets
from wholinks_build.work.kernel import kernel

_WORD_BITS = 64
_UNROLLED = 4


@intrinsic  # type: ignore[untyped-decorator]
def trailing_zeros(_: Any, word: Any = None) -> Any:
    """For kernels: the place of a word's lowest set bit, or 64 if it has none."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        zero_is_undefined = context.get_constant(types.boolean, False)
        return builder.cttz(arguments[0], zero_is_undefined)

    return types.int64(types.uint64), generate


def places_of(data: Bytes, characters: bytes) -> Offsets:
    """Where those characters are, ascending, and then the length of `data`."""
    bits = np.zeros(len(data) // _WORD_BITS + 1, np.uint64)
    for character in characters:
        packed = np.packbits(data == character, bitorder="little")
        bits.view(np.uint8)[: len(packed)] |= packed
    counts = np.bitwise_count(bits)
    total = int(counts.sum())
    places = np.empty(total + _UNROLLED, np.int64)
    _list_bits(bits, counts, places)
    places[total] = len(data)
    return places[: total + 1]


@kernel
def _list_bits(bits: Keys, counts: Bytes, places: Offsets) -> None:
    filled = 0
    for number in range(len(bits)):
        word, at = bits[number], filled
        filled += counts[number]
        # Several at a time, whether or not there are so many: a branch for each would be mispredicted.
        while at < filled:
            for _ in range(_UNROLLED):
                places[np.uint64(at)] = _WORD_BITS * number + trailing_zeros(word)
                word &= word - np.uint64(1)  # Clears the lowest set bit.
                at += 1
