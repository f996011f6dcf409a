"""Ranks the hosts of backlink exports by the tool's own rating of each linker.

An export does not rate its own subject. So hosts that link to none come first, where they disturb no list of linkers
and outlive --top. Linkers follow by their best rating, the unrated last. Among equals, more linkers win.
"""

from pathlib import Path

import numpy as np

from wholinks.rankings import RATINGS
from wholinks_build.csr.files import Csr
from wholinks_build.indexing.numbering import NO_HOST, Numbering
from wholinks_build.indexing.raw import UNRATED, Part, RawGraph
from wholinks_build.work.arrays import Ids, mapped, spans, zeros_within
from wholinks_build.work.workers import Workers

_STEP = 1 << 20
_DEGREE_BITS = 21
_ABOVE_EVERY_RATING = 1 << 10


def common_rating(parts: list[Part]) -> str | None:
    """The rating that every source has. Those of two tools are not on one scale."""
    ratings = _ratings(parts)
    return ratings.pop() if len(ratings) == 1 and UNRATED not in ratings else None


def rating_notes(raw: RawGraph, rank_by: str | None) -> list[str]:
    ratings = _ratings([part for part in raw.parts if not part.ranks])
    ratings |= {ranking.kind for ranking in raw.merged_rankings if ranking.kind in RATINGS}
    names = " and ".join(sorted(ratings - {UNRATED}))
    if not names or rank_by:
        return []
    if common_rating(raw.parts):
        return [
            f"Linkers are ranked by {names}, after the hosts that are only linked to. --rank-by chooses another way."
        ]
    causes = {
        "a site or an index keeps the order of its hosts, not their ratings": raw.merged_rankings,
        "some sources have no rating": UNRATED in ratings,
        "they are not on one scale": len(ratings - {UNRATED}) > 1,
    }
    return [f"Ranked by PageRank and not by {names}, as {', and '.join(filter(causes.get, causes))}."]


def merits(
    parts: list[Part], numberings: list[Numbering], hosts: int, index: Path, workers: Workers, scratch: Path
) -> Ids:
    """By id, higher for a better host."""
    merit = zeros_within(workers.task_memory, scratch, hosts, np.uint32)
    for part, numbering in zip(parts, numberings, strict=True):
        if part.ratings:
            ids, ratings = numbering.ids(), mapped(part.ratings, np.uint32)
            for start, stop in spans(len(ids), _STEP):
                named = ids[start:stop] != NO_HOST
                np.maximum.at(merit, ids[start:stop][named], ratings[start:stop][named])
    outbound, inbound = Csr.open(index, "out"), Csr.open(index, "in")
    for start, stop in spans(hosts, _STEP):
        linkers = np.minimum(inbound.degrees(start, stop), (1 << _DEGREE_BITS) - 1).astype(np.uint32)
        only_linked_to = (outbound.degrees(start, stop) == 0) & (linkers > 0)
        merit[start:stop] = (np.where(only_linked_to, _ABOVE_EVERY_RATING, merit[start:stop]) << _DEGREE_BITS) | linkers
    return merit


def _ratings(parts: list[Part]) -> set[str]:
    return {rating for part in parts for rating in part.rated_by}
