"""Years and months as periods, and dates as the number YYYYMMDD, with zeros for what is not known.

The processes that read archives import this, so it imports nothing heavy.
"""

from calendar import monthrange
from datetime import date
from typing import Literal

Unit = Literal["year", "month"]

MOST_PERIODS = 240
# Earlier and later years stand for no date, as 1970 and 9999 do.
YEARS = range(1989, 2100)
NAME_LENGTH: dict[Unit, int] = {"year": len("YYYY"), "month": len("YYYY-MM")}


def days_of(period: str) -> tuple[date, date]:
    """The first and the last day of YYYY, YYYY-MM or YYYY-MM-DD."""
    year, *rest = map(int, period.split("-"))
    if not rest:
        return date(year, 1, 1), date(year, 12, 31)
    if len(rest) == 1:
        return date(year, rest[0], 1), date(year, rest[0], monthrange(year, rest[0])[1])
    return date(year, *rest), date(year, *rest)


def period_name(number: int, unit: Unit) -> str:
    """Periods are numbered from the year 0 on."""
    return str(number) if unit == "year" else f"{number // 12}-{number % 12 + 1:02}"


def date_in_words(number: int) -> str:
    return f"{number // 10_000}-{number // 100 % 100:02}-{number % 100:02}".replace("-00", "")


def in_runs(names: list[str], among: list[str]) -> str:
    """Some of the periods, with three or more that follow each other as "1996 to 1999". Both are sorted."""
    runs: list[list[str]] = []
    for name in names:
        if runs and among.index(name) == among.index(runs[-1][-1]) + 1:
            runs[-1].append(name)
        else:
            runs.append([name])
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)
