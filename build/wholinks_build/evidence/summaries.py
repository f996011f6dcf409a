"""Each pair of hosts in the order in which its backlinks are stored, and the summary of each link of a graph."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from wholinks.backlinks import is_followed
from wholinks.format.evidence import COUNTED, FOLDED, FOLLOWED_SHIFT, HAS_ANCHOR, HAS_REL, KIND_BITS, Lacks
from wholinks.format.layout import Direction
from wholinks_build.csr import evidence_files as backlink
from wholinks_build.csr.evidence_files import NO_FIRST_DATE, EvidenceFiles
from wholinks_build.csr.files import IndexFiles
from wholinks_build.evidence.listing import UNLISTED
from wholinks_build.evidence.placing import Placing
from wholinks_build.indexing.numbering import NO_HOST
from wholinks_build.work.arrays import Ids, Offsets, mapped, spans
from wholinks_build.work.records import (
    EITHER,
    LARGEST,
    LEAST,
    MOST,
    SUM,
    RecordFile,
    Shape,
    as_records,
    in_order,
    record_spans,
    sort_records,
)
from wholinks_build.work.workers import Workers

# A record ends with these columns, after its key. START is a row among the stored backlinks.
START, STORED, LISTED, COUNT, FIRST, LAST, FLAGS = range(-7, 0)
_MERGING = (LEAST, SUM, SUM, SUM, LEAST, MOST, EITHER)
# A link's key is its host's id and its neighbour's position.
_LINK = Shape(2, _MERGING)
# A pair's key is the domains' link, the target, the linker's position, and the linker.
PAIR_TARGET, PAIR_LINKER = 2, 4
_PAIR = Shape(5, _MERGING)
_STEP = 1 << 18


@dataclass(frozen=True)
class Pairs:
    """In this order the backlinks of a link lie together at both levels, and a target's best linkers come first."""

    file: RecordFile
    """Here START is a row of `stored`, which is in name order."""
    stored: RecordFile

    @classmethod
    def of(
        cls, evidence: EvidenceFiles, stored: RecordFile, placings: list[Placing], workers: Workers, path: Path
    ) -> Pairs:
        rels = evidence.texts["rels"]
        followed = np.array([is_followed(rels[number]) for number in range(len(rels))])
        tasks = [
            partial(_pairs, stored, followed, placings, *span) for span in record_spans(len(stored.open()), workers)
        ]
        file = sort_records(tasks, _PAIR, workers, path)
        sizes, done = file.open()[:, STORED], 0
        with Path(f"{path}.starts").open("wb") as starts:
            starts.write(np.zeros(1, np.int64).data)
            for start, stop in spans(len(sizes), _STEP):
                starts.write((ends := np.cumsum(sizes[start:stop], dtype=np.int64) + done).data)
                done = int(ends[-1])
        return cls(file, stored)

    def starts(self) -> Offsets:
        """Each pair's first row in the site, then the number of rows."""
        return mapped(Path(f"{self.file.path}.starts"), np.int64)

    def backlinks(self, start: int, stop: int) -> Ids:
        """The records of those rows of the site."""
        rows, starts = np.arange(start, stop), self.starts()
        first, last = np.searchsorted(starts, [start, stop - 1], "right") - 1
        shifts = self.file.open()[first : last + 1, START] - starts[first : last + 1]
        rows += np.repeat(shifts, np.diff(starts[first : last + 2].clip(start, stop)))
        return self.stored.open().take(rows, axis=0)


def stored_counts(records: Ids) -> Ids:
    """How many backlinks each stored record stands for."""
    is_counted = records[:, backlink.MARKS] & COUNTED
    return np.where(is_counted, records[:, backlink.COUNT], records[:, backlink.PAGE] != UNLISTED)


def _pairs(stored: RecordFile, followed: np.ndarray, placings: list[Placing], start: int, stop: int) -> Ids:
    records = stored.open()[start:stop]
    targets, linkers, pages, urls, _, rels, marks, firsts, lasts, _ = np.ascontiguousarray(records.T)
    is_listed, is_folded, has_rel = pages != UNLISTED, (marks & FOLDED) > 0, (marks & HAS_REL) > 0
    kinds = np.uint32(1) << (marks & KIND_BITS)
    flags = kinds | (kinds << FOLLOWED_SHIFT) * (has_rel & followed[rels])
    lacking = {
        Lacks.THE_REST: is_folded,
        Lacks.BACKLINKS: ~is_listed & ~is_folded,
        Lacks.ANCHORS: (marks & HAS_ANCHOR) == 0,
        Lacks.URLS: urls == 0,
        Lacks.RELS: ~has_rel,
    }
    for flag, rows in lacking.items():
        flags |= np.uint32(flag) * rows
    summed = (np.arange(start, stop), 1, is_listed, stored_counts(records), firsts, lasts, flags)
    pairs = in_order(as_records(targets, linkers, *summed), _LINK)

    targets, linkers = pairs[:, 0], pairs[:, 1]
    places: dict[str, tuple[Ids | int, Ids | int]] = {"host": (NO_HOST, NO_HOST), "domain": (NO_HOST, NO_HOST)}
    for placing in placings:
        linker_ids, target_ids, found = placing.links(linkers, targets)
        ranks = placing.graph.ranks[np.where(found, linker_ids, 0)]
        places[placing.graph.facts["level"]] = np.where(found, target_ids, NO_HOST), np.where(found, ranks, NO_HOST)
    return as_records(*places["domain"], targets, places["host"][1], linkers, *pairs[:, START:].T)


def link_summaries(pairs: Pairs, placing: Placing, direction: Direction, workers: Workers, path: Path) -> RecordFile:
    """A record for each link of the graph, in the order of its lists."""
    graph = placing.graph
    known = [partial(_known, pairs, placing, direction, *s) for s in record_spans(len(pairs.file.open()), workers)]
    blank = [partial(_blank, graph, direction, *span) for span in record_spans(graph.facts["links"], workers)]
    return sort_records([*known, *blank], _LINK, workers, path)


def _known(pairs: Pairs, placing: Placing, direction: Direction, start: int, stop: int) -> Ids:
    records = pairs.file.open()[start:stop]
    linkers, targets, found = placing.links(records[:, PAIR_LINKER], records[:, PAIR_TARGET])
    hosts, neighbours = (targets, linkers) if direction == "in" else (linkers, targets)
    starts = pairs.starts()[start:stop][found]
    return as_records(hosts[found], placing.graph.ranks[neighbours[found]], starts, *records[found, STORED:].T)


def _blank(graph: IndexFiles, direction: Direction, start: int, stop: int) -> Ids:
    """These give a row to each link that has no evidence, and change no other."""
    hosts, neighbours = (graph.inbound if direction == "in" else graph.outbound).pairs(start, stop)
    return as_records(hosts, graph.ranks[neighbours], LARGEST, 0, 0, 0, NO_FIRST_DATE, 0, 0)
