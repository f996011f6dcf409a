"""Applies the name rule to millions of cells, and numbers the hosts.

A kernel cuts each cell to a key that names the same host as the cell: the bare name where that is plain to
see, or else the cell up to the end of its authority. Only distinct keys that are no plain names reach `host_of`.
"""

import re

import numpy as np
from numpy.typing import NDArray

from wholinks.names import LONGEST_NAME, host_of
from wholinks_build.csr.name_table import NameTable, reverse_labels
from wholinks_build.sources.tables.bits import trailing_zeros
from wholinks_build.sources.tables.interner import Interner, Numbers, with_room
from wholinks_build.sources.tables.table import Cells
from wholinks_build.work.arrays import Bytes, Keys, Offsets, frozen, offsets_of
from wholinks_build.work.kernel import kernel

NO_HOST = -1
NOT_TEXT = -2
"""The name holds bytes that are not UTF-8."""

# How spreadsheets, R, SQL and pandas write an empty cell or mark a row of sums. In lower case, crawls do hold most.
_PLACEHOLDERS = {"NA", "NULL", "None", "NaN", "Total", "Totals", "TOTAL"}
# Browsers drop tabs and line ends in a URL. Before another URL they part the two, and the cell names no one host.
_BREAK_IN_URL = re.compile(r"[\t\r\n](?!https?:)", re.I)
# A word holds 8 bytes, which are tested all at once.
_EACH_BYTE, TOP_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
HTTP, HTTPS = (np.uint64(int.from_bytes(scheme, "little")) for scheme in (b"http://", b"https://"))
SEVEN_BYTES = np.uint64((1 << 56) - 1)
_HYPHEN, _DOT, _SLASH, _ZERO, _NINE, _UNDERSCORE, _A, _Z = b"-./09_az"


def byte_set(members: bytes) -> NDArray[np.bool_]:
    return np.isin(np.arange(256), list(members))


_ALPHANUMERIC = byte_set(bytes(byte for byte in range(128) if chr(byte).isalnum()))
_IN_LABEL = byte_set(b"abcdefghijklmnopqrstuvwxyz0123456789_-")
ENDS_AUTHORITY = byte_set(b"/\\?#")
_BLANK = byte_set(b" \t\r")


def host_in(cell: str) -> str | None:
    """The name rule, for a cell that may still wear its quotes."""
    text = cell.strip().strip("\"'\ufeff")
    if not text.isprintable() and text[:8].lower().startswith(("http://", "https://")):
        text = _BREAK_IN_URL.sub("", text)
    return None if text in _PLACEHOLDERS or text[:2] in ("N/", "n/") else host_of(text)


def trimmed(cells: Cells) -> Cells:
    return _cut_cells(cells, to_hosts=False)[0]


def _cut_cells(cells: Cells, to_hosts: bool) -> tuple[Cells, int]:
    if cells.bare:
        return cells, 0
    starts, stops = cells.starts.copy(), cells.stops.copy()
    urls = _cut(frozen(cells.data), cells.words, starts, stops, to_hosts)
    return Cells(cells.data, starts, stops), urls


class Hosts:
    """Gives cells that name the same host the same number."""

    def __init__(self) -> None:
        self._keys = Interner()
        self._host_of_key = np.zeros(0, np.int32)
        self._kept = np.zeros(0, np.bool_)
        self._any_odd = False

    @property
    def size(self) -> int:
        return self._keys.size + (self._host_of_key.itemsize + self._kept.itemsize) * self._keys.count

    def number(self, cells: Cells) -> Numbers:
        return self.number_and_count(cells)[0]

    def number_and_count(self, cells: Cells) -> tuple[Numbers, int]:
        """Also gives how many of the cells start with `http://` or `https://`."""
        known = self._keys.count
        cut, urls = _cut_cells(cells, to_hosts=True)
        keys = self._add(cut)
        new = self._keys.strings(known)
        odd = np.flatnonzero(~_are_names(frozen(new.data), new.starts, new.stops))
        if len(odd):
            texts = [new[key] for key in odd.tolist()]
            names = [host_in(text) or "" for text in texts]
            failures = [NOT_TEXT if _garbled(text) else NO_HOST for text in texts]
            named = np.array([bool(name) for name in names])
            hosts = np.array(failures, np.int32)
            hosts[named] = self._add(Cells.of([name for name in names if name]))
            self._host_of_key[known + odd] = hosts
            self._any_odd = True
        return self._host_of_key.take(keys) if self._any_odd else keys, urls

    def keep(self, hosts: Numbers) -> None:
        """Only hosts that were kept are in `names`."""
        self._kept[hosts.astype(np.intp)] = True

    def names(self, numbers: Numbers | None = None) -> NameTable:
        """Reversed, for those numbers or for all. A number that is no kept host has an empty name."""
        chosen = slice(self._keys.count) if numbers is None else numbers
        keys = self._keys.chosen(chosen)
        lengths = np.where(self._kept[chosen], keys.stops - keys.starts, 0)
        offsets = offsets_of(lengths)
        text = np.empty(offsets[-1], np.uint8)
        reverse_labels(frozen(keys.data), keys.starts, lengths, text, offsets)
        return NameTable(text, offsets)

    def texts(self, numbers: Numbers) -> list[str]:
        return self._keys.chosen(numbers).texts()

    def _add(self, cells: Cells) -> Numbers:
        known = self._keys.count
        numbers = self._keys.add(cells)
        count = self._keys.count
        self._host_of_key, self._kept = with_room(self._host_of_key, count), with_room(self._kept, count)
        self._host_of_key[known:count] = np.arange(known, count)
        return numbers


def _garbled(text: str) -> bool:
    """Whether the text would name a host but for bytes that could not be decoded."""
    return "\ufffd" in text and host_in(text.replace("\ufffd", "x")) is not None and host_in(text) is None


@kernel
def _between(word: np.uint64, low: int, high: int) -> np.uint64:
    """Sets the top bit of each byte from `low` to `high`. No byte may have it set already."""
    from_low = word + _EACH_BYTE * np.uint64(128 - low)
    above_high = word + _EACH_BYTE * np.uint64(127 - high)
    return from_low & ~above_high


@kernel
def _plain_bytes(word: np.uint64) -> int:
    """How many of the 8 bytes, from the first on, are among `-.`, `0-9`, `_` and `a-z`."""
    low = word & ~TOP_BITS
    plain = _between(low, _HYPHEN, _DOT) | _between(low, _UNDERSCORE, _UNDERSCORE)
    plain |= _between(low, _ZERO, _NINE) | _between(low, _A, _Z)
    others = (~plain | word) & TOP_BITS
    return int(trailing_zeros(others)) >> 3


@kernel
def _cut(data: Bytes, words: Keys, starts: Offsets, stops: Offsets, to_hosts: bool) -> int:
    """With `to_hosts`, returns how many cells start with `http://` or `https://`."""
    urls = 0
    for row in range(len(starts)):
        start, stop = starts[row], stops[row]
        while start < stop and _BLANK[data[np.uint64(start)]]:
            start += 1
        while start < stop and _BLANK[data[np.uint64(stop - 1)]]:
            stop -= 1
        if to_hosts:
            word = words[np.uint64(start)]
            scheme_length = 0
            if word == HTTPS:
                scheme_length = 8
            elif (word & SEVEN_BYTES) == HTTP:
                scheme_length = 7
            urls += scheme_length > 0 and start + scheme_length <= stop
            name = end = min(stop, start + scheme_length)
            step = 8
            while step == 8 and end < stop:
                step = _plain_bytes(words[np.uint64(end)])
                end += step
            if name < stop and end >= stop:
                start = name
            elif end > name + 1 and ENDS_AUTHORITY[data[end]]:  # One letter may be the start of `n/a`.
                start, stop = name, end
            elif stop > start + 1 and data[start] == _SLASH and _ALPHANUMERIC[data[start + 1]]:
                stop = start
            else:
                for at in range(start + 1, stop):
                    if ENDS_AUTHORITY[data[at]] and _ALPHANUMERIC[data[at - 1]]:
                        stop = at + 1
                        break
        starts[row], stops[row] = start, stop
    return urls


@kernel
def _are_names(data: Bytes, starts: Offsets, stops: Offsets) -> NDArray[np.bool_]:
    """Which strings the name rule leaves as they are, as far as that is plain to see."""
    answers = np.empty(len(starts), np.bool_)
    for row in range(len(starts)):
        fits, in_label = stops[row] - starts[row] <= LONGEST_NAME, False
        for at in range(np.uint64(starts[row]), np.uint64(stops[row])):
            fits &= _IN_LABEL[data[at]] | (in_label & (data[at] == _DOT))
            in_label = data[at] != _DOT
        answers[row] = fits and in_label
    return answers
