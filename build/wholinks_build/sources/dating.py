"""Decides by a row's first and last date whether it counts, and in which periods.

A row was seen on both dates, and all the time between them. One date alone is both.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks_build.sources.options import SourceOptions
from wholinks_build.sources.periods import Unit, days_of
from wholinks_build.sources.tables.dates import are_later, latest_days
from wholinks_build.sources.tally import COARSE_DATE, NO_DATE, OUTSIDE_THE_DATES
from wholinks_build.work.arrays import Offsets

Dates = NDArray[Any]

FATES = ("", NO_DATE, OUTSIDE_THE_DATES, COARSE_DATE)
"""The first is that of a row that counts."""


@dataclass(frozen=True)
class Dated:
    """For each row, its place in `FATES` and the numbers of its first and last period."""

    fates: NDArray[np.int8]
    starts: NDArray[np.int16]
    ends: NDArray[np.int16]

    @classmethod
    def of(cls, firsts: Dates, lasts: Dates, options: SourceOptions) -> Dated:
        """Without --split-by, every row that counts is in the period 0."""
        firsts, lasts = np.where(firsts, firsts, lasts), np.where(lasts, lasts, firsts)
        undated = firsts == 0
        if (firsts > lasts).any():
            undated |= are_later(firsts, lasts)
        outside, coarse = np.zeros((2, len(firsts)), np.bool_)
        if options.split_by == "month":
            coarse |= (firsts // 10_000 * 10_000 == firsts) | (lasts // 10_000 * 10_000 == lasts)
        if options.since:
            outside |= latest_days(lasts) < _number(options.since)
            coarse |= _earliest_days(lasts) < _number(options.since)
        if options.until:
            outside |= _earliest_days(firsts) > _number(options.until)
            coarse |= latest_days(firsts) > _end_of(options.until)
        firsts = np.maximum(firsts, _number(options.since or date.min))
        lasts = np.minimum(lasts, _number(options.until or date.max))
        fates = np.select([undated, outside, coarse], np.arange(1, len(FATES), dtype=np.int8), np.int8(0))
        return cls(fates, _periods(firsts, options.split_by), _periods(lasts, options.split_by))

    def by_period(self) -> Iterator[tuple[int, Offsets]]:
        """Each period that has rows, with those rows."""
        counts = self.fates == 0
        if not counts.any():
            return
        brief = np.flatnonzero(counts & (self.starts == self.ends))
        brief = brief[np.argsort(self.starts[brief], kind="stable")]
        lasting = np.flatnonzero(counts & (self.starts != self.ends))
        only, starts, ends = self.starts[brief], self.starts[lasting], self.ends[lasting]
        periods = np.arange(self.starts[counts].min(), self.ends[counts].max() + 2, dtype=np.int16)
        bounds = np.searchsorted(only, periods)
        for period, low, high in zip(periods.tolist(), bounds, bounds[1:], strict=False):
            rows = np.concatenate((brief[low:high], lasting[(starts <= period) & (period <= ends)]))
            if len(rows):
                yield period, rows


def _number(day: date) -> int:
    return day.year * 10_000 + day.month * 100 + day.day


def _end_of(until: date) -> int:
    """As `latest_days` has it, so that the last day of a month or a year takes in that whole month or year."""
    _, last_of_month = days_of(until.isoformat()[: len("YYYY-MM")])
    if until != last_of_month:
        return _number(until)
    return until.year * 10_000 + (99 if until.month == 12 else until.month) * 100 + 99


def _earliest_days(dates: Dates) -> Dates:
    return np.asarray(dates + np.where(dates % 100, 0, 1) + np.where(dates % 10_000, 0, 100))


def _periods(dates: Dates, unit: Unit | None) -> NDArray[np.int16]:
    if unit is None:
        return np.zeros(len(dates), np.int16)
    years = dates // 10_000
    return np.asarray(years if unit == "year" else 12 * years + (dates // 100 - 100 * years) - 1, np.int16)
