"""A release's date, as YYYY, YYYY-MM or YYYY-MM-DD: as much of it as is known."""

import re

from wholinks.format.manifest import Release

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_DAYS_IN_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_YEAR = "(?P<year>199[0-9]|20[0-9]{2})"
_MONTH = "(?P<month>0[1-9]|1[0-2])"
_DAY = "(?P<day>0[1-9]|[12][0-9]|3[01])"
_NAMED_MONTH = f"(?<![a-z])(?P<month>{'|'.join([*_MONTHS, 'sept', *(month[:3] for month in _MONTHS)])})(?![a-z])"
_IN_A_NAME = (
    rf"(?<![0-9]){_YEAR}[-_. ](?P<month>0?[1-9]|1[0-2])(?:[-_. ](?P<day>0?[1-9]|[12][0-9]|3[01]))?(?![0-9])",
    rf"(?<![0-9])(?<![0-9][-_. ]){_MONTH}[-_. ]{_YEAR}(?![0-9])",
    rf"(?<![0-9]){_YEAR}{_MONTH}(?:{_DAY}(?:[0-9]{{6}})?)?(?![0-9])",
    rf"(?<![0-9]){_YEAR}[-_. ]?{_NAMED_MONTH}",
    rf"{_NAMED_MONTH}[-_. ]?{_YEAR}(?![0-9])",
    rf"(?<![a-z0-9])(?<!top[-_. ]){_YEAR}(?![a-z0-9])",
)
# The months are those of its crawls, as in cc-main-2025-26-nov-dec-jan.
_COMMON_CRAWL = r"cc-main-([0-9]{4})(?:-([0-9]{2}))?(?:-([a-z]{3}))+"


def release_date(release: Release) -> str | None:
    """The date that it was given, else Common Crawl's, else its last capture, else a plain date in its name."""
    provenance = release["provenance"]
    return (
        release.get("date")
        or common_crawl_date(provenance.get("commoncrawl", ""))
        or provenance.get("last_capture")
        or date_in(release["name"])
    )


def common_crawl_date(release_id: str) -> str | None:
    """The month of its last crawl."""
    found = re.fullmatch(_COMMON_CRAWL, release_id.lower())
    if found is None or (month := _month_number(found[3])) is None:
        return None
    year = found[1][:2] + found[2] if found[2] else found[1]
    return f"{year}-{month:02}"


def date_in(name: str) -> str | None:
    """The latest one. Of 01-02-2024, which reads two ways, it takes only the year."""
    dates = []
    for pattern in _IN_A_NAME:
        for found in re.finditer(pattern, name.lower()):
            parts = found.groupdict()
            month = _month_number(parts.get("month") or "")
            dates.append(_written(parts["year"], month, parts.get("day")))
    return max(dates, default=None)


def parse_date(text: str) -> str | None:
    """A year, a month or a day as people type it, year first. None if it is not one."""
    found = re.fullmatch(r"([12][0-9]{3})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?|([0-9]{2})([0-9]{2})?)?", text)
    if found is None:
        return None
    month, day = found[2] or found[4], found[3] or found[5]
    if month and not 1 <= int(month) <= 12:
        return None
    if day and not 1 <= int(day) <= _DAYS_IN_MONTH[int(month) - 1]:
        return None
    return _written(found[1], int(month) if month else None, day)


def is_later(date: str | None, other: str | None) -> bool:
    """Whether it surely is. A month is neither before nor after its own year."""
    if date is None or other is None:
        return False
    known = min(len(date), len(other))
    return date[:known] > other[:known]


def _month_number(text: str) -> int | None:
    if text.isdecimal():
        return int(text)
    return next((number for number, month in enumerate(_MONTHS, 1) if text and month.startswith(text)), None)


def _written(year: str, month: int | None, day: str | None) -> str:
    if month is None:
        return year
    return f"{year}-{month:02}-{int(day):02}" if day else f"{year}-{month:02}"
