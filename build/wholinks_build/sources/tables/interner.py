"""Numbers distinct byte strings in the order of their first appearance, in an open-addressing table.

An entry in the arena is one word (its number above its length) and then its bytes, padded to whole words.
A slot holds the upper half of an entry's hash above the entry's place in the arena; 0 is a free slot.
"""

import secrets

import numpy as np
from numpy.typing import NDArray

from wholinks_build.sources.tables.table import Cells
from wholinks_build.work.arrays import Keys, Offsets
from wholinks_build.work.kernel import kernel

Numbers = NDArray[np.int32]

_ONE, _HALF, _LOWER = np.uint64(1), np.uint64(32), np.uint64(0xFFFFFFFF)
_FIRST_SIZE = 1 << 10
# Odd multipliers whose bits are well spread.
_MIX = np.uint64(0x9E3779B97F4A7C15)
_MIXES = np.array([_MIX, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xFF51AFD7ED558CCD], np.uint64)
# Numbers do not depend on it. It keeps a prepared file from filling one run of slots.
_SEED = np.uint64(secrets.randbits(64))
# Strings are looked up so many at a time.
_GROUP = 256
# A string's first words are handled all at once, whatever its length: a loop's end would be mispredicted.
_WORDS = 4
_HEAD_BYTES = 8 * _WORDS
# Row `n` keeps the first `n` bytes of those words.
_MASKS = np.array([np.frombuffer((b"\xff" * n).ljust(_HEAD_BYTES, b"\0"), np.uint64) for n in range(_HEAD_BYTES + 1)])


class Interner:
    def __init__(self) -> None:
        self.count = 0
        self._slots = np.zeros(_FIRST_SIZE, np.uint64)
        self._arena = np.zeros(_FIRST_SIZE, np.uint64)
        self._places = np.zeros(_FIRST_SIZE, np.int64)
        self._filled = 1

    @property
    def size(self) -> int:
        """The bytes in use."""
        return self._slots.nbytes + 8 * (self._filled + self.count)

    def add(self, cells: Cells) -> Numbers:
        most = self.count + len(cells)
        if 2 * most > len(self._slots):
            slots = np.zeros(1 << (2 * most).bit_length(), np.uint64)
            _move_slots(self._slots, slots)
            self._slots = slots
        words = 2 * len(cells) + int(cells.stops.sum() - cells.starts.sum()) // 8
        self._arena = with_room(self._arena, self._filled + words + 2 * _WORDS)
        self._places = with_room(self._places, most)
        numbers, self.count, self._filled = self._look_up(cells, insert=True)
        return numbers

    def find(self, cells: Cells) -> Numbers:
        """-1 for a string that was never added. Several threads may call this at once."""
        numbers, _, _ = self._look_up(cells, insert=False)
        return numbers

    def strings(self, first: int = 0) -> Cells:
        return self.chosen(slice(first, self.count))

    def chosen(self, numbers: Numbers | slice) -> Cells:
        places = self._places[numbers]
        starts = 8 * places + 8
        return Cells(self._arena.view(np.uint8), starts, starts + (self._arena[places] & _LOWER).view(np.int64))

    def _look_up(self, cells: Cells, insert: bool) -> tuple[Numbers, int, int]:
        numbers = np.empty(len(cells), np.int32)
        table = (self._slots, self._arena, self._places, self.count, self._filled)
        count, filled, _ = _intern(cells.words, cells.starts, cells.stops, *table, _SEED, insert, numbers)
        return numbers, count, filled


def with_room[Scalar: np.generic](array: NDArray[Scalar], length: int) -> NDArray[Scalar]:
    """The array, or a copy with zeros after it, so that it has at least that length."""
    if length <= len(array):
        return array
    larger = np.zeros(max(length, 2 * len(array)), array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _first_bytes(word: np.uint64, count: int) -> np.uint64:
    return word if count >= 8 else word & ((_ONE << np.uint64(8 * count)) - _ONE)


@kernel
def _home(hashed: np.uint64, slots: int) -> np.uint64:
    """The slot where the search for a hash starts."""
    return ((hashed >> _HALF) * np.uint64(slots)) >> _HALF


@kernel
def _intern(
    words: Keys,
    starts: Offsets,
    stops: Offsets,
    slots: Keys,
    arena: Keys,
    places: Offsets,
    count: int,
    filled: int,
    seed: np.uint64,
    insert: bool,
    numbers: Numbers,
) -> tuple[int, int, np.uint64]:
    """Returns the new `count` and `filled`, and a sum that only keeps the compiler from dropping the prefetches."""
    last = np.uint64(len(slots) - 1)
    hashes, likely, rows = np.empty(_GROUP, np.uint64), np.empty(_GROUP, np.uint64), np.empty(_GROUP + 1, np.int64)
    heads = np.zeros((_GROUP + 1, _WORDS), np.uint64)
    touched = np.uint64(0)
    for first in range(0, len(starts), _GROUP):
        # Lists come sorted by one end, so a string that equals the one before it is not looked up.
        size, stop, before = 0, min(first + _GROUP, len(starts)), -1
        for row in range(first, stop):
            start = starts[np.uint64(row)]
            length = stops[np.uint64(row)] - start
            differs = np.uint64((length != before) | (length > _HEAD_BYTES))
            for at in range(_WORDS):
                word = words[np.uint64(start + 8 * at)] & _MASKS[np.uint64(min(length, _HEAD_BYTES)), at]
                differs |= word ^ heads[np.uint64(size), at]
                heads[np.uint64(size + 1), at] = word
            rows[np.uint64(size)], before = row, length
            size += differs != 0
            numbers[np.uint64(row)] = size - 1
        for item in range(size):
            hashed, row = np.uint64(0), int(rows[item])
            for at in range(_WORDS):
                mixed = (heads[item + 1, at] ^ seed) * _MIXES[at]
                hashed += mixed ^ (mixed >> _HALF)
            for at in range(starts[row] + _HEAD_BYTES, stops[row], 8):
                hashed = (hashed ^ _first_bytes(words[at], stops[row] - at)) * _MIX
                hashed ^= hashed >> _HALF
            hashes[item] = hashed * _MIX
        # The first and the third loop only fetch memory. Nothing in them waits for a load, so cache misses overlap.
        for item in range(size):
            touched += slots[_home(hashes[item], len(slots))]
        for item in range(size):
            slot = _home(hashes[item], len(slots))
            while slots[slot] and (slots[slot] ^ hashes[item]) >> _HALF:
                slot = (slot + _ONE) & last
            likely[item] = slot
        for item in range(size):
            entry = slots[likely[item]] & _LOWER
            touched += arena[entry] + arena[entry + np.uint64(_WORDS)]
        for item in range(size):
            start, hashed = starts[np.uint64(rows[item])], hashes[item]
            length = stops[np.uint64(rows[item])] - start
            slot, number = likely[item], -1
            while slots[slot]:
                entry = slots[slot] & _LOWER
                same_hash = ((slots[slot] ^ hashed) >> _HALF) == 0
                if same_hash and (arena[entry] & _LOWER) == np.uint64(length):
                    differs = np.uint64(0)
                    for at in range(_WORDS):
                        mask = _MASKS[np.uint64(min(length, _HEAD_BYTES)), at]
                        differs |= (arena[entry + np.uint64(at + 1)] & mask) ^ heads[item + 1, at]
                    for at in range(_HEAD_BYTES, length, 8):
                        differs |= arena[entry + np.uint64(at // 8 + 1)] ^ _first_bytes(words[start + at], length - at)
                    if not differs:
                        number = int(np.int64(arena[entry] >> _HALF))
                        break
                slot = (slot + _ONE) & last
            if number < 0 and insert:
                number, places[count] = count, filled
                slots[slot] = (hashed & ~_LOWER) | np.uint64(filled)
                arena[filled] = (np.uint64(count) << _HALF) | np.uint64(length)
                count, filled = count + 1, filled + 1
                for at in range(0, length, 8):
                    arena[filled] = _first_bytes(words[np.uint64(start + at)], length - at)
                    filled += 1
            rows[item] = number
        for row in range(first, stop):
            numbers[np.uint64(row)] = rows[np.uint64(numbers[np.uint64(row)])]
    return count, filled, touched


@kernel
def _move_slots(old: Keys, new: Keys) -> None:
    for held in old:
        if held:
            slot = _home(held, len(new))
            while new[slot]:
                slot = (slot + _ONE) & np.uint64(len(new) - 1)
            new[slot] = held
