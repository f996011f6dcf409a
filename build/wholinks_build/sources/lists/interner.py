"""Numbers distinct byte strings in the order of their first appearance, in an open-addressing table.

An entry in the arena is one word (its number above its length) and then its bytes, padded to whole words.
A slot holds the upper half of an entry's hash above the entry's place in the arena; 0 is a free slot.
"""

import secrets

import numpy as np
from numpy.typing import NDArray

from wholinks_build.sources.lists.table import Cells
from wholinks_build.work.arrays import Keys, Offsets, Scalar
from wholinks_build.work.kernel import kernel

Numbers = NDArray[np.int32]

_ONE, _HALF, _LOWER = np.uint64(1), np.uint64(32), np.uint64(0xFFFFFFFF)
_MIX = np.uint64(0x9E3779B97F4A7C15)
# Numbers do not depend on it. It keeps a prepared file from filling one run of slots.
_SEED = np.uint64(secrets.randbits(64))
_GROUP = 128


class Interner:
    def __init__(self) -> None:
        self.count = 0
        self._slots = np.zeros(1 << 10, np.uint64)
        self._arena = np.zeros(1 << 10, np.uint64)
        self._places = np.zeros(1 << 10, np.int64)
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
        self._arena = with_room(self._arena, self._filled + words + 1)
        self._places = with_room(self._places, most)
        numbers, self.count, self._filled = self._look_up(cells, True)
        return numbers

    def find(self, cells: Cells) -> Numbers:
        """-1 for a string that was never added. Several threads may call this at once."""
        return self._look_up(cells, False)[0]

    def strings(self, first: int = 0) -> Cells:
        places = self._places[first : self.count]
        starts = 8 * places + 8
        return Cells(self._arena.view(np.uint8), starts, starts + (self._arena[places] & _LOWER).view(np.int64))

    def _look_up(self, cells: Cells, insert: bool) -> tuple[Numbers, int, int]:
        numbers = np.empty(len(cells), np.int32)
        table = (self._slots, self._arena, self._places, self.count, self._filled)
        count, filled, _ = _intern(cells.words, cells.starts, cells.stops, *table, _SEED, insert, numbers)
        return numbers, count, filled


def with_room(array: NDArray[Scalar], length: int) -> NDArray[Scalar]:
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
    last = np.uint64(len(slots) - 1)
    hashes, seen = np.empty(_GROUP, np.uint64), np.empty(_GROUP, np.uint64)
    touched = np.uint64(0)
    for first in range(0, len(starts), _GROUP):
        size = min(_GROUP, len(starts) - first)
        for row in range(size):
            hashed, stop = seed, stops[first + row]
            for at in range(starts[first + row], stop, 8):
                hashed = (hashed ^ _first_bytes(words[np.uint64(at)], stop - at)) * _MIX
                hashed ^= hashed >> _HALF
            hashes[row] = hashed * _MIX
        # These two loops only fetch memory. Nothing in them waits for a load, so the cache misses overlap.
        for row in range(size):
            seen[row] = slots[_home(hashes[row], len(slots))]
        for row in range(size):
            entry = seen[row] & _LOWER
            touched += arena[entry] + arena[min(entry + np.uint64(3), np.uint64(filled))]
        for row in range(size):
            start, hashed = starts[first + row], hashes[row]
            length = stops[first + row] - start
            slot, number = _home(hashed, len(slots)), -1
            while slots[slot]:
                entry = slots[slot] & _LOWER
                if (slots[slot] ^ hashed) >> _HALF == 0 and arena[entry] & _LOWER == np.uint64(length):
                    differs, word = np.uint64(0), entry
                    for at in range(0, length, 8):
                        word += _ONE
                        differs |= arena[word] ^ _first_bytes(words[np.uint64(start + at)], length - at)
                    if not differs:
                        number = int(np.int64(arena[entry] >> _HALF))
                        break
                slot = (slot + _ONE) & last
            if number < 0 and insert:
                number, places[count] = count, filled
                slots[slot] = (hashed & ~_LOWER) | np.uint64(filled)
                arena[filled] = np.uint64(count << 32 | length)
                count, filled = count + 1, filled + 1
                for at in range(0, length, 8):
                    arena[filled] = _first_bytes(words[np.uint64(start + at)], length - at)
                    filled += 1
            numbers[first + row] = number
    return count, filled, touched


@kernel
def _move_slots(old: Keys, new: Keys) -> None:
    for held in old:
        if held:
            slot = _home(held, len(new))
            while new[slot]:
                slot = (slot + _ONE) & np.uint64(len(new) - 1)
            new[slot] = held
