"""Reads a column of few different values as numbers, by parsing each value once."""

from collections.abc import Callable
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from wholinks_build.sources.limits import MIB
from wholinks_build.sources.tables.interner import Interner, with_room
from wholinks_build.sources.tables.table import Cells

Values = NDArray[np.int64]

_LARGEST = 2 * MIB


class Lookup:
    """Any thread may call it. `parse` is given a cell without the white space around it."""

    def __init__(self, parse: Callable[[str], int]) -> None:
        self._parse, self._turn = parse, Lock()
        self._texts, self._values = Interner(), np.zeros(0, np.int64)

    def __call__(self, cells: Cells) -> Values:
        with self._turn:
            known = self._texts.count
            numbers = self._texts.add(cells)
            if (count := self._texts.count) > known:
                self._values = with_room(self._values, count)
                self._values[known:count] = [self._parse(text.strip()) for text in self._texts.strings(known).texts()]
            values = self._values.take(numbers)
            if self._texts.size > _LARGEST:
                self._texts = Interner()
            return values
