"""advertools' crawl files, which have a row for each page and join the page's links with `@@`."""

import re

import numpy as np

from wholinks_build.sources.tables.table import Cells, Rows

PAGE, LINKS = "url", "linksurl"
"""The plain names of its two columns."""

# Its URLs are absolute, and some hold the sign themselves, as Plone's `/@@images/` does.
_JOINT = re.compile(r"@@(?=[a-zA-Z][a-zA-Z0-9+.-]{0,30}:|//)")


def joins_links(cells: list[str]) -> bool:
    return any("@@http" in cell for cell in cells)


def one_link_a_row(rows: Rows) -> Rows:
    """The second column holds the links. Each is given the other cells of its page."""
    joined = rows.columns[1]
    links = [_JOINT.split(joined[row]) for row in range(len(joined))]
    pages = np.repeat(np.arange(len(links)), [len(urls) for urls in links])
    columns = [cells.take(pages) for cells in rows.columns]
    columns[1] = Cells.of([url.rstrip("@") for urls in links for url in urls])
    return Rows(columns, lambda row: rows.place(int(pages[row])))
