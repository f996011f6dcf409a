"""Finds the column in which a backlink tool rates each linker."""

from typing import NamedTuple

from wholinks.rankings import AHREFS, MAJESTIC, MOZ, SEMRUSH
from wholinks_build.sources.tables.head import Head
from wholinks_build.sources.tables.hosts import host_in
from wholinks_build.sources.tables.values import rating_of

# A rating of the whole site comes before one of the page.
RATING_NAMES = {
    AHREFS: ("domainrating", "domainratingsource", "dr"),
    SEMRUSH: ("domainascore", "domainauthorityscore", "authorityscore", "ascore", "pageascore", "pageauthorityscore"),
    MAJESTIC: ("sourcedomaintrustflow", "domaintrustflow", "sourcetrustflow", "sourceurltrustflow", "trustflow"),
    MOZ: ("domainauthority", "da"),
}


class RatingColumn(NamedTuple):
    at: int
    ranking: str


def rating_column(head: Head, ends: list[int]) -> RatingColumn | None:
    if len(ends) == 2:
        sources, targets = ({host_in(cell) for cell in head.column(at)} for at in ends)
        # In an export of one site's outgoing links, it is the targets that are rated.
        if len(sources) == 1 and len(targets) > 1:
            return None
    for ranking, names in RATING_NAMES.items():
        at = head.find(names, ends, lambda cells: 2 * sum(rating_of(cell) > 0 for cell in cells) > len(cells))
        if at is not None:
            return RatingColumn(at, ranking)
    return None
