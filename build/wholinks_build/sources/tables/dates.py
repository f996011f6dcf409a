"""Finds a table's columns of dates, and reads them as the number YYYYMMDD, with zeros for what is not known.

A date such as 01/02/2024 reads two ways. It stays open, as a negative number, until its whole column has been read.
"""

import re
from datetime import UTC, date, datetime

import numpy as np
from numpy.typing import NDArray

from wholinks_build.sources.periods import YEARS
from wholinks_build.sources.tables.head import Head, is_number
from wholinks_build.sources.tables.lookup import Lookup, Values
from wholinks_build.sources.tables.table import Cells
from wholinks_build.work.arrays import Bytes, Offsets, frozen
from wholinks_build.work.kernel import kernel

# In the order in which they are trusted. In Ahrefs' API, `last_seen` is empty until a link is lost.
_FIRST = ("firstseen", "firstseenlink", "firstseendate", "datefirstseen", "firstindexeddate", "firstindexed")
_LAST = ("lastvisited", "lastseen", "lastseendate", "datelastseen", "lastcheck", "lastcrawled", "lastcrawldate")
_BOTH = ("date", "crawldate", "crawltime", "capturedate", "timestamp", "year")
_MONTHS = re.compile(
    "(jan|january)|(feb|february)|(mar|march)|(apr|april)|(may)|(june?)|(july?)|(aug|august)|(sept?|september)"
    "|(oct|october)|(nov|november)|(dec|december)"
)
_YEAR, _MONTH, _DAY = "(?P<year>[0-9]{4})", "(?P<month>[0-9]{1,2})", "(?P<day>[0-9]{1,2})"
_NAMED_MONTH, _WEEKDAY = r"(?P<month>[a-z]{3,9})\.?", "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_ONE_WAY = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}(?:\.0|[-/.]{_MONTH}(?:[-/.]{_DAY})?)?",
        rf"{_YEAR}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})?(?:\.0)?",
        rf"{_MONTH}[-/.]{_YEAR}",
        rf"{_WEEKDAY}(?:{_DAY}(?:st|nd|rd|th|\.)?[- /])?{_NAMED_MONTH},?[- /]{_YEAR}",
        rf"{_WEEKDAY}{_NAMED_MONTH} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
    )
]
_TWO_WAYS = re.compile(r"([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4})")
# Seconds or milliseconds since 1970, from 2001 on. Those that begin with 19 could be a year and an hour.
_UNIX_TIME = re.compile(r"(1[0-8][0-9]{8})(?:[0-9]{3}|\.[0-9]+)?")
_OPEN = 10**8
_TIMESTAMP_DIGITS, _DATE_DIGITS = 14, 8
_COLON, _SPACE, _T, _ZERO, _NINE = b": T09"


def date_columns(head: Head, ends: list[int]) -> tuple[int | None, int | None]:
    """The columns of the first and the last date. A lone date is both."""
    if is_yearly_table(head, ends):
        return 0, 0
    first, last = head.find(_FIRST, ends), head.find(_LAST, ends)
    if first is None and last is None:
        first = last = head.find(_BOTH, ends)
    return first, last


def is_yearly_table(head: Head, ends: list[int]) -> bool:
    """The UK Web Archive's have no header: a year, the source, the target and a count."""
    if head.header or head.width != 4 or ends != [1, 2]:
        return False
    years, counts = ([cell.strip('"') for cell in head.column(at)] for at in (0, 3))
    return all(map(is_number, years + counts)) and all(float(year) in YEARS for year in years)


class DateColumn:
    """One column of one table. `number` tells its open dates from those of other columns."""

    def __init__(self, number: int, label: str) -> None:
        self.label = label
        self.has_dates = False
        self._number = number
        self._day_first: set[bool] = set()
        """What the dates that read only one way have shown."""
        self._lookup = Lookup(self._parse)

    def read(self, cells: Cells) -> Values:
        stops = _before_times(frozen(cells.data), cells.starts, cells.stops)
        dates = self._lookup(Cells(cells.data, cells.starts, stops))
        if dates.any():
            self.has_dates = True
        return dates

    @property
    def day_first(self) -> bool | None:
        """Once all is read. None unless the column proves it."""
        return next(iter(self._day_first)) if len(self._day_first) == 1 else None

    def _parse(self, text: str) -> int:
        text = " ".join(text.lower().strip('",').split())
        if found := _TWO_WAYS.fullmatch(text):
            left, right, year = map(int, found.groups())
            day_first, month_first = _number(year, right, left), _number(year, left, right)
            if day_first and month_first:
                return day_first if left == right else -(self._number * _OPEN + month_first)
            if day_first or month_first:
                self._day_first.add(bool(day_first))
            return day_first or month_first
        if found := _UNIX_TIME.fullmatch(text):
            return int(datetime.fromtimestamp(int(found[1]), UTC).strftime("%Y%m%d"))
        for pattern in _ONE_WAY:
            if found := pattern.fullmatch(text):
                month, day = found["month"], found.groupdict().get("day")
                return _number(int(found["year"]), _month(month) if month else None, int(day) if day else None)
        return 0


class DateColumns:
    """Those of all tables that are read together."""

    def __init__(self) -> None:
        self.columns: list[DateColumn] = []

    def add(self, label: str) -> DateColumn:
        self.columns.append(DateColumn(len(self.columns), label))
        return self.columns[-1]

    def unsure_note(self, column: int) -> str:
        return (
            f"Dates that keep only their year, as nothing in {self.columns[column].label} shows whether the day or "
            "the month comes first"
        )

    def settled(self, dates: Values) -> tuple[Values, Values]:
        """Once all is read: the dates, and for each open one that keeps only its year, the number of its column."""
        rows = np.flatnonzero(dates < 0)
        columns, month_first = np.divmod(-dates[rows], _OPEN)
        year = month_first // 10_000 * 10_000
        day_first = year + month_first % 100 * 100 + month_first // 100 % 100
        is_day_first = np.array([column.day_first is True for column in self.columns], np.bool_)[columns]
        is_month_first = np.array([column.day_first is False for column in self.columns], np.bool_)[columns]
        dates = dates.copy()
        dates[rows] = np.select([is_day_first, is_month_first], [day_first, month_first], year)
        return dates, columns[~is_day_first & ~is_month_first]


def are_later(firsts: Values, lasts: Values) -> NDArray[np.bool_]:
    """Which first dates are surely after their last. A month is neither before nor after its own year."""
    return np.asarray((lasts > 0) & (firsts > latest_days(lasts)))


def latest_days(dates: Values) -> Values:
    """With 99 for a month or a day that is not known."""
    return np.asarray(dates + np.where(dates % 100, 0, 99) + np.where(dates % 10_000, 0, 9900))


def sure_dates(dates: Values) -> Values:
    """Of an open date, only its year."""
    return np.where(dates < 0, -dates % _OPEN // 10_000 * 10_000, dates) if dates.min(initial=0) < 0 else dates


def _month(text: str) -> int:
    if text.isdecimal():
        return int(text)
    found = _MONTHS.fullmatch(text)
    return (found and found.lastindex) or 0


def _number(year: int, month: int | None, day: int | None) -> int:
    """0 if there is no such date."""
    try:
        date(year, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        return 0
    return year * 10_000 + (month or 0) * 100 + (day or 0) if year in YEARS else 0


@kernel
def _before_times(data: Bytes, starts: Offsets, stops: Offsets) -> Offsets:
    """Where each cell stops without its time of day, which would make every cell a different one."""
    cut = stops.copy()
    for row in range(len(starts)):
        start, digits = starts[row], 0
        for at in range(start, stops[row]):
            byte = data[np.uint64(at)]
            if byte == _COLON:
                before_hour = at - digits - 1
                if before_hour > start and data[before_hour] in (_SPACE, _T):
                    cut[row] = before_hour
                break
            digits = digits + 1 if _ZERO <= byte <= _NINE else 0
            if digits == _TIMESTAMP_DIGITS:
                cut[row] = at + 1 - _TIMESTAMP_DIGITS + _DATE_DIGITS
                break
    return cut
