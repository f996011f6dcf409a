"""Applies the rules for URLs and anchors to millions of cells.

A kernel takes the cells whose result is plain to see. Only the others reach `wholinks_build.sources.texts`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wholinks.backlinks import LONGEST_ANCHOR
from wholinks_build.sources.tables.hosts import HTTP, HTTPS, SEVEN_BYTES, TOP_BITS, byte_set
from wholinks_build.sources.tables.interner import Numbers
from wholinks_build.sources.tables.table import Cells
from wholinks_build.sources.texts import anchor_text, has_stray_bytes, hostless
from wholinks_build.work.arrays import Bytes, Keys, Offsets, frozen
from wholinks_build.work.kernel import kernel

Flags = NDArray[np.bool_]

_SPACE, _HASH, _SLASH, _QUESTION_MARK, _DELETE = b" #/?\x7f"
_AT, _PERCENT, _ZERO, _TWO, _FOUR, _FIVE = b"@%0245"
_IN_HOST = byte_set(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.")
_PLAIN_IN_URL = byte_set(bytes(range(_SPACE, _DELETE)).translate(None, b"#%@"))
# No character above these is white space.
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3001)])
_LAST_CONTROL, _LAST_CHARACTER = 0x9F, 0x10FFFF


class Texts(NamedTuple):
    values: pa.Array
    places: Numbers
    """Where among them each cell's text is."""
    lengths: Offsets
    """Of each cell's text, in bytes."""


def url_texts(cells: Cells) -> Texts:
    """The empty text for a bare host."""
    text, offsets, odd = _room(cells)
    _copy_urls(frozen(cells.data), cells.words, cells.starts, cells.stops, text, offsets, odd)
    return _completed(cells, text, offsets, odd, _url_in)


def anchor_texts(cells: Cells) -> Texts:
    text, offsets, odd = _room(cells)
    _copy_anchors(frozen(cells.data), cells.starts, cells.stops, text, offsets, odd)
    return _completed(cells, text, offsets, odd, anchor_text)


def garbled_rows(cells: Cells) -> list[int]:
    """Those with bytes that are not UTF-8."""
    odd = np.zeros(len(cells), np.bool_)
    _find_odd_bytes(frozen(cells.data), cells.words, cells.starts, cells.stops, odd)
    rows = np.flatnonzero(odd)
    texts = zip(rows.tolist(), cells.take(rows).texts("surrogateescape"), strict=True)
    return [row for row, text in texts if has_stray_bytes(text)]


def strings(text: Bytes, offsets: Offsets) -> pa.Array:
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(text)])


def _url_in(cell: str) -> str:
    """The cell may still wear its quotes, as for `host_in`."""
    cell = cell.lstrip().removeprefix("\ufeff")
    return hostless(cell.rstrip().strip("\"'").lstrip() if cell.startswith(('"', "'")) else cell)


def _room(cells: Cells) -> tuple[Bytes, Offsets, Flags]:
    """A URL may gain a slash."""
    size = int(cells.stops.sum() - cells.starts.sum()) + len(cells)
    return np.empty(size, np.uint8), np.zeros(len(cells) + 1, np.int64), np.zeros(len(cells), np.bool_)


def _completed(cells: Cells, text: Bytes, offsets: Offsets, odd: Flags, rule: Callable[[str], str]) -> Texts:
    """The texts of the odd cells follow the others."""
    rows = np.flatnonzero(odd)
    others = Cells.of([rule(cell) for cell in cells.take(rows).texts("surrogateescape")])
    text = np.concatenate((text[: offsets[-1]], others.data)) if len(rows) else text
    offsets = np.concatenate((offsets, offsets[-1] + others.stops))
    places = np.arange(len(cells), dtype=np.int32)
    places[rows] = len(cells) + np.arange(len(rows))
    return Texts(strings(text, offsets), places, np.diff(offsets)[places])


@kernel
def _character(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The code and the size of the character past ASCII at that place. The code is 0 for a control or a bad byte."""
    lead = np.int64(data[at])
    if not 0xC2 <= lead <= 0xF4:
        return 0, 1
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if at + size > stop:
        return 0, 1
    code = lead & (0x7F >> size)
    for following in range(at + 1, at + size):
        if data[following] & 0xC0 != 0x80:
            return 0, 1
        code = (code << 6) | (data[following] & 0x3F)
    is_shortest = size == 2 + (code >= 0x800) + (code >= 0x10000)
    is_surrogate = 0xD800 <= code <= 0xDFFF
    if not is_shortest or is_surrogate or not _LAST_CONTROL < code <= _LAST_CHARACTER:
        return 0, 1
    return int(code), int(size)


@kernel
def _is_at_sign(data: Bytes, at: int, stop: int) -> bool:
    """Whether an @, which may end a password, begins there: as it is, or percent-encoded any number of times."""
    if data[at] != _PERCENT:
        return bool(data[at] == _AT)
    at += 1
    while at + 1 < stop and data[at] == _TWO and data[at + 1] == _FIVE:
        at += 2
    return bool(at + 1 < stop and data[at] == _FOUR and data[at + 1] == _ZERO)


@kernel
def _find_odd_bytes(data: Bytes, words: Keys, starts: Offsets, stops: Offsets, odd: Flags) -> None:
    for row in range(len(starts)):
        at, stop = starts[row], stops[row]
        while at < stop and not odd[row]:
            if not words[np.uint64(at)] & TOP_BITS:
                at += 8
            elif data[np.uint64(at)] <= _DELETE:
                at += 1
            else:
                code, size = _character(data, at, stop)
                at, odd[row] = at + size, code == 0


@kernel
def _append(data: Bytes, start: int, stop: int, text: Bytes, filled: int) -> int:
    source, target = np.uint64(start), np.uint64(filled)
    for step in range(np.uint64(stop - start)):
        text[target + step] = data[source + step]
    return filled + stop - start


@kernel
def _copy_urls(
    data: Bytes, words: Keys, starts: Offsets, stops: Offsets, text: Bytes, offsets: Offsets, odd: Flags
) -> None:
    filled = 0
    for row in range(len(starts)):
        start, stop = starts[row], stops[row]
        host = start
        if stop - start > 8 and words[start] == HTTPS:
            host += 8
        elif stop - start > 7 and (words[start] & SEVEN_BYTES) == HTTP:
            host += 7
        path = host
        while path < stop and _IN_HOST[data[np.uint64(path)]]:
            path += 1
        end = path
        while end < stop:
            if _PLAIN_IN_URL[data[np.uint64(end)]]:
                end += 1
                continue
            if data[end] == _PERCENT and not _is_at_sign(data, end, stop):
                end += 1
                continue
            code, size = _character(data, end, stop)
            if code == 0:
                break
            end += size
        has_slash = path < stop and data[path] == _SLASH
        is_bare = host == start and path == stop
        host_ends = has_slash or (host > start and (path == end or data[path] == _QUESTION_MARK))
        if path > host and host_ends and (end == stop or data[end] == _HASH) and data[stop - 1] != _SPACE:
            filled = _append(data, start, host, text, filled)
            text[filled] = _SLASH
            filled = _append(data, path + has_slash, end, text, filled + 1)
        else:
            odd[row] = not is_bare
        offsets[row + 1] = filled


@kernel
def _copy_anchors(data: Bytes, starts: Offsets, stops: Offsets, text: Bytes, offsets: Offsets, odd: Flags) -> None:
    filled = 0
    for row in range(len(starts)):
        at, stop = starts[row], stops[row]
        characters, after_space, is_plain = 0, True, True
        while at < stop and is_plain:
            byte, size = data[np.uint64(at)], 1
            if byte < _DELETE:
                is_plain = byte > _SPACE or (byte == _SPACE and not after_space)
                if byte in (_AT, _PERCENT):
                    is_plain = not _is_at_sign(data, at, stop)
            else:
                code, size = _character(data, at, stop)
                is_plain = code != 0 and not (code < len(_IS_SPACE) and _IS_SPACE[code])
            at, characters, after_space = at + size, characters + 1, byte == _SPACE
        if is_plain and characters <= LONGEST_ANCHOR and not (characters and after_space):
            filled = _append(data, starts[row], stop, text, filled)
        else:
            odd[row] = True
        offsets[row + 1] = filled
