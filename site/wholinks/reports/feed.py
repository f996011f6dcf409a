"""The Atom feed of a site's new linkers (RFC 4287). Neither the clock nor the site's address has a say in an entry."""

import datetime
from typing import NamedTuple
from uuid import NAMESPACE_DNS, uuid5

from wholinks.names import unicode_form
from wholinks.questions.comparing import WITHHELD_NOTE
from wholinks.reports.findings import Findings
from wholinks.suffixes import without_www

_UNDATED = "1970"


class Entry(NamedTuple):
    id: str
    updated: str
    title: str
    url: str
    text: str


class Feed(NamedTuple):
    id: str
    updated: str
    entries: list[Entry]
    caveat: str | None


def feed_of(found: Findings) -> Feed:
    """A linker has one id for good, so one that a crawl missed and the next found again is not announced twice."""
    own_id = uuid5(NAMESPACE_DNS, found.site)
    entries: dict[str, Entry] = {}
    for gained in reversed(found.gains):
        updated = _timestamp(found.release.site.open(gained.release).date)
        name = unicode_form(gained.hosts[0])
        earlier, entries = entries, {}
        for row in gained:
            entry_id, linker = uuid5(own_id, without_www(row.host)).urn, unicode_form(row.host)
            text = f"{linker} (rank {row.rank:,}) links to {name} in release {gained.release}."
            if entry_id not in earlier:
                entry = Entry(entry_id, updated, f"{linker} links to {name}", f"https://{row.host}/", text)
                entries.setdefault(entry_id, entry)
        entries |= earlier
    updated = max([_timestamp(found.release.date), *(entry.updated for entry in entries.values())])
    caveat = WITHHELD_NOTE.text if any(WITHHELD_NOTE in gained.remarks for gained in found.gains) else None
    return Feed(own_id.urn, updated, list(entries.values()), caveat)


def _timestamp(date: str | None) -> str:
    """The start of that year, month or day. A release's name may hold a day that its month lacks."""
    year, month, day = (*map(int, (date or _UNDATED).split("-")), 1, 1)[:3]
    return f"{datetime.date(year, month, 1) + datetime.timedelta(day - 1)}T00:00:00Z"
