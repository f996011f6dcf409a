"""What a collector keeps of its rows' dates: their range, or every row with its dates, for a choice among them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wholinks_build.indexing.raw import DATED_ROW
from wholinks_build.sources.tables.dates import DateColumns, sure_dates
from wholinks_build.sources.tables.interner import Numbers
from wholinks_build.sources.tables.lookup import Values
from wholinks_build.work.arrays import spans

_STEP = 1 << 16


def date_range(dates: tuple[Values, Values], used: NDArray[np.bool_]) -> list[int]:
    """The earliest and the latest of the dates that are known, or nothing."""
    columns = dates[:1] if dates[0] is dates[1] else dates
    known = [sure_dates(column[used & (column != 0)]) for column in columns]
    return [int(end) for column in known if len(column) for end in (column.min(), column.max())]


class DatedRows:
    """Writes a `Part.dated`. Dates that read two ways do not fit there, and wait beside it."""

    def __init__(self, path: Path) -> None:
        self.path, self._waiting = path, path.with_suffix(".waiting")

    def add(self, pairs: Numbers, ratings: Values, dates: tuple[Values, Values], used: NDArray[np.bool_]) -> None:
        is_open = min(column.min(initial=0) for column in dates) < 0
        rows = np.empty((len(pairs), DATED_ROW), np.int64 if is_open else np.int32)
        for at, column in enumerate((pairs[:, 0], pairs[:, 1], ratings, *dates)):
            rows[:, at] = column
        with (self._waiting if is_open else self.path).open("ab") as file:
            file.write((rows if used.all() else rows[used]).ravel().data)

    def settle(self, dates: DateColumns) -> set[int]:
        """Once all is read. Gives the numbers of the columns in which dates kept only their year."""
        unsure: set[int] = set()
        with self.path.open("ab") as file:
            count = self._waiting.stat().st_size // 8 if self._waiting.exists() else 0
            for start, stop in spans(count, DATED_ROW * _STEP):
                rows = np.fromfile(self._waiting, np.int64, stop - start, offset=8 * start)
                # Only dates are ever negative.
                rows, columns = dates.settled(rows)
                unsure.update(np.unique(columns).tolist())
                file.write(rows.astype(np.int32).data)
        self._waiting.unlink(missing_ok=True)
        return unsure
