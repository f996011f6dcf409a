"""advertools' crawl files, which have a row for each page and join the page's links with `@@`."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from wholinks_build.sources.tables.table import Cells, Rows

PAGE, LINKS = "url", "linksurl"
"""The plain names of its two columns."""
ANCHORS, NOFOLLOW = "linkstext", "linksnofollow"
"""These are joined as the links are."""

# Its URLs are absolute, and some hold the sign themselves, as Plone's `/@@images/` does.
_JOINT = re.compile(r"@@(?=[a-zA-Z][a-zA-Z0-9+.-]{0,30}:|//)")


def joins_links(cells: list[str]) -> bool:
    return any("@@http" in cell for cell in cells)


def one_link_a_row(rows: Rows, also_joined: Iterable[int]) -> Rows:
    """The second column holds the links. Each is given its own part of `also_joined`, and its page's other cells."""
    links = [_JOINT.split(cell) for cell in rows.columns[1].texts()]
    pages = np.repeat(np.arange(len(links)), [len(urls) for urls in links])
    columns = [cells.take(pages) for cells in rows.columns]
    columns[1] = Cells.of([url.rstrip("@") for urls in links for url in urls])
    for at in also_joined:
        cells = zip(rows.columns[at].texts(), links, strict=True)
        columns[at] = Cells.with_nulls([part for cell, urls in cells for part in _parts(cell, urls)])
    return Rows(columns, lambda row: rows.place(int(pages[row])))


def _parts(cell: str, urls: list[str]) -> Sequence[str | None]:
    """One for each URL. Where they do not line up, as when an anchor holds the sign, none is known."""
    parts = cell.split("@@")
    if len(parts) == len(urls):
        return parts
    # A link without a URL leaves its sign at the end of the one before.
    places = [0, *accumulate(1 + (len(url) - len(url.rstrip("@"))) // 2 for url in urls)]
    return [parts[at] for at in places[:-1]] if len(parts) == places[-1] else [None] * len(urls)
