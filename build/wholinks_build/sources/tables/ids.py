"""Tables that give a host name for each id."""

import numpy as np

from wholinks.errors import InputError, quoted
from wholinks_build.sources.tables.hosts import trimmed
from wholinks_build.sources.tables.interner import Interner
from wholinks_build.sources.tables.table import Cells, Rows


def as_ids(cells: Cells) -> Cells:
    """pandas writes the id 12 as 12.0 when its column has a gap."""
    cells = trimmed(cells)
    data, stops = cells.data, cells.stops
    ends_in_point_zero = (data.take(stops - 2) == ord(".")) & (data.take(stops - 1) == ord("0"))
    ends_in_point_zero &= stops - cells.starts > 2
    return Cells(data, cells.starts, np.where(ends_in_point_zero, stops - 2, stops), cells.bare)


class IdNames:
    def __init__(self, label: str, batches: list[Rows]) -> None:
        """Each batch has the columns id and name."""
        self._label = label
        self._ids = Interner()
        numbers = [self._ids.add(as_ids(rows.columns[0])) for rows in batches]
        names = Interner()
        given = [names.add(trimmed(rows.columns[1])) for rows in batches]
        name_of_id = np.zeros(self._ids.count, np.int32)
        # Backwards, so that an id's first name is the one that stays.
        for ids, own in zip(reversed(numbers), reversed(given), strict=True):
            name_of_id[ids[::-1]] = own[::-1]
        for rows, ids, own in zip(batches, numbers, given, strict=True):
            if len(clashes := np.flatnonzero(name_of_id[ids] != own)):
                row = int(clashes[0])
                raise InputError(f"{rows.place(row)}: the id {quoted(rows.columns[0][row])} has another name already.")
        self._names = names.strings().take(name_of_id)

    def named(self, rows: Rows, column: int) -> Cells:
        ids = as_ids(rows.columns[column])
        numbers = self._ids.find(ids)
        empty = ids.starts == ids.stops
        if len(unknown := np.flatnonzero((numbers < 0) & ~empty)):
            row = int(unknown[0])
            raise InputError(f"{rows.place(row)}: the id {quoted(ids[row])} is not among those of {self._label}.")
        names = self._names.take(numbers)
        names.stops[empty] = names.starts[empty]
        return names
