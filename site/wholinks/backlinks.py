"""What is known of a backlink: its kind, its `rel`, its dates, and its URLs, which are kept without their hosts."""

import re
from functools import lru_cache
from typing import Literal, get_args

LinkKind = Literal["link", "resource", "redirect"]
KINDS: tuple[LinkKind, ...] = get_args(LinkKind)
# A kind is stored as its place here.
KIND_CODES: tuple[LinkKind | None, ...] = (None, *KINDS)

# Of one pair of hosts, a site lists this many. The rest are only counted.
MOST_LISTED = 1000
LONGEST_ANCHOR = 200
LONGEST_URL = 4096
LONGEST_REL = 100

# A date is (year * MONTHS + month) * DAYS + day. What is not known of a first date is 0, and of a last date the highest
# value, so that the earliest and the latest of several are plain minimums and maximums.
MONTHS, DAYS = 14, 33

_NOT_FOLLOWED = frozenset({"nofollow", "sponsored", "ugc"})
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://")


def is_followed(rel: str) -> bool:
    """`rel` is lower-case words with spaces between them."""
    return _NOT_FOLLOWED.isdisjoint(rel.split())


def with_host(hostless: str, host: str) -> str | None:
    """`https:///about` and `example.com` give `https://example.com/about`. The empty text is an unknown URL."""
    if hostless.startswith("https://"):
        return f"https://{host}{hostless[8:]}"
    if not hostless:
        return None
    scheme = _SCHEME.match(hostless)
    at = scheme.end() if scheme else 0
    return hostless[:at] + host + hostless[at:]


@lru_cache(1 << 14)
def date_text(code: int) -> str | None:
    """YYYY-MM-DD, or as much of that as is known."""
    if not code:
        return None
    months, day = divmod(code, DAYS)
    year, month = divmod(months, MONTHS)
    if not 1 <= month <= 12:
        return f"{year:04}"
    return f"{year:04}-{month:02}-{day:02}" if 1 <= day <= 31 else f"{year:04}-{month:02}"
