"""Tells relative links, such as `page.html` and `img/logo.png`, from bare host names in a column of URLs.

A kernel finds the cells without a scheme. Only their distinct names are then judged.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from wholinks.names import is_address
from wholinks_build.derive.suffix_list import suffix_rules
from wholinks_build.sources.tables.hosts import ENDS_AUTHORITY, HTTP, HTTPS, SEVEN_BYTES, Hosts, byte_set
from wholinks_build.sources.tables.interner import Numbers, with_room
from wholinks_build.sources.tables.table import Cells
from wholinks_build.work.arrays import Bytes, Keys, Offsets, frozen
from wholinks_build.work.kernel import kernel

# These are never given out, so the Public Suffix List lacks them.
_RESERVED = {"alt", "corp", "example", "home", "internal", "invalid", "local", "localhost", "test"}
_BEFORE_A_URL = byte_set(b" \t\r\n\"'")
_COLON = ord(":")
_NOT_JUDGED, _HOST, _PATH = range(3)


class RelativeLinks:
    """Keeps a verdict for each name of `hosts`."""

    def __init__(self, hosts: Hosts) -> None:
        self._hosts, self._verdicts = hosts, np.zeros(0, np.int8)

    def rows_in(self, cells: Cells, numbers: Numbers) -> Offsets:
        """`numbers` are those that `hosts` gave the cells."""
        rows = np.flatnonzero(_lack_a_scheme(frozen(cells.data), cells.words, cells.starts, cells.stops))
        rows = rows[numbers[rows] >= 0]
        numbers = numbers[rows]
        self._verdicts = with_room(self._verdicts, int(numbers.max(initial=0)) + 1)
        new = np.unique(numbers[self._verdicts[numbers] == _NOT_JUDGED])
        self._verdicts[new] = [_HOST if _is_plainly_a_host(name) else _PATH for name in self._hosts.texts(new)]
        return np.asarray(rows[self._verdicts[numbers] == _PATH])


def _is_plainly_a_host(name: str) -> bool:
    """A word alone is not, though `blog` and `contact` are top-level domains."""
    _, dot, ending = name.rpartition(".")
    if not dot:
        return name == "localhost" or is_address(name)
    return ending in _top_level_domains() or name.startswith("www.") or is_address(name)


@cache
def _top_level_domains() -> set[str]:
    return {rule.partition(".")[0] for rule in suffix_rules()} | _RESERVED


@kernel
def _lack_a_scheme(data: Bytes, words: Keys, starts: Offsets, stops: Offsets) -> NDArray[np.bool_]:
    """Which cells could be relative paths. Those start with no slash, and have no colon in their first segment."""
    answers = np.zeros(len(starts), np.bool_)
    for row in range(len(starts)):
        start, stop = starts[row], stops[row]
        word = words[np.uint64(start)]
        if word == HTTPS or (word & SEVEN_BYTES) == HTTP:
            continue
        while start < stop and _BEFORE_A_URL[data[start]]:
            start += 1
        end = start
        while end < stop and data[end] != _COLON and not ENDS_AUTHORITY[data[end]]:
            end += 1
        answers[row] = end > start and (end == stop or data[end] != _COLON)
    return answers
