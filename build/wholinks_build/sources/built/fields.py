"""The fields of many chunks of one kind, each as one array. It mirrors `wholinks.format.fields`."""

from typing import NamedTuple

import numpy as np

from wholinks.format.chunks import MOST_LINES, NAME_BYTES, require
from wholinks.format.layout import MOST_FIELD_VALUES
from wholinks_build.work.arrays import Bytes, Ids, Offsets, offsets_of
from wholinks_build.work.kernel import kernel

_STAMP_BYTES = 8
_ID_BYTES = 4
_WIDEST = 8
_LONGEST_HEADER_BITS = 28
_NEWLINE = ord("\n")


class Lines(NamedTuple):
    text: Bytes
    starts: Offsets
    """Of each line, which ends in a newline, and then the end of the last."""


class Fields:
    def __init__(self, contents: list[bytes], count: int) -> None:
        """Each of the chunks must have `count` fields."""
        self._content = np.frombuffer(b"".join(contents), np.uint8)
        bounds = offsets_of(np.fromiter(map(len, contents), np.int64))
        self._starts, self._widths, self.counts = np.zeros((3, count, len(contents)), np.int64)
        sound = _find_fields(self._content, bounds, self._starts, self._widths, self.counts)
        require(sound, "a chunk has a malformed field, or the wrong fields")

    def numbers(self, field: int) -> Ids:
        """That field of all the chunks, end to end."""
        values = np.zeros(self.counts[field].sum(), np.uint32)
        fits = _join_planes(self._content, self._starts[field], self._widths[field], self.counts[field], values)
        require(fits, "a chunk holds too large a number")
        return values

    def column(self, field: int, rows: Offsets) -> Ids:
        """A field of which each chunk must have that many `rows`."""
        require(np.array_equal(self.counts[field], rows), "a chunk's columns have the wrong length")
        return self.numbers(field)

    def bytes(self, field: int) -> Bytes:
        require((self._widths[field] <= 1).all(), "a chunk has numbers where bytes belong")
        values = np.zeros(self.counts[field].sum(), np.uint8)
        _join_planes(self._content, self._starts[field], self._widths[field], self.counts[field], values)
        return values

    def names(self, field: int, rows: Offsets) -> Lines:
        text = self.bytes(field)
        # This is what lets every output format write names without escaping them.
        require(not text.tobytes().translate(None, NAME_BYTES), "a chunk holds something that is not a host name")
        starts = np.concatenate([[0], np.flatnonzero(text == _NEWLINE) + 1])
        firsts = offsets_of(rows)
        require(((rows > 0) & (rows <= MOST_LINES)).all(), "a chunk holds no names, or too many")
        is_whole = firsts[-1] + 1 == len(starts) and np.array_equal(starts[firsts], offsets_of(self.counts[field]))
        require(is_whole, "a chunk of names has the wrong length")
        return Lines(text, starts)


@kernel
def _find_fields(content: Bytes, bounds: Offsets, starts: Offsets, widths: Offsets, counts: Offsets) -> bool:
    for chunk in range(len(bounds) - 1):
        at, end = bounds[chunk] + _STAMP_BYTES, bounds[chunk + 1]
        for field in range(len(starts)):
            # The header is an unsigned LEB128 number: seven bits a byte.
            header, shift, goes_on = 0, 0, True
            while goes_on:
                if at >= end or shift == _LONGEST_HEADER_BITS:
                    return False
                header |= (content[at] & 0x7F) << shift
                goes_on = content[at] > 0x7F
                at, shift = at + 1, shift + 7
            count, width = header >> 4, header & 15
            if width > _WIDEST or count > MOST_FIELD_VALUES:
                return False
            starts[field, chunk], widths[field, chunk], counts[field, chunk] = at, width, count
            at += count * width
        if at != end:
            return False
    return True


@kernel
def _join_planes(content: Bytes, starts: Offsets, widths: Offsets, counts: Offsets, values: Ids | Bytes) -> bool:
    """False if a value takes over 32 bits."""
    done = 0
    for chunk in range(len(starts)):
        count = counts[chunk]
        target = values[done : done + count]
        for number in range(widths[chunk]):
            plane = content[starts[chunk] + number * count :][:count]
            if number < _ID_BYTES:
                for place in range(len(plane)):
                    target[place] |= plane[place] << (8 * number)
            elif plane.any():
                return False
        done += count
    return True
