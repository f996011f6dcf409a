"""What a site stores of the backlinks: the first of each pair of hosts, then the rest without their pages."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wholinks.backlinks import MOST_LISTED
from wholinks.format.evidence import COUNTED, FOLDED
from wholinks_build.csr.evidence_files import (
    ANCHOR,
    COUNT,
    FIRST,
    LAST,
    LINKER,
    MARKS,
    NO_FIRST_DATE,
    PAGE,
    TARGET,
    EvidenceFiles,
    counts_of,
    has_details,
)
from wholinks_build.evidence.merging import BACKLINKS
from wholinks_build.work.arrays import Ids, frozen
from wholinks_build.work.kernel import kernel
from wholinks_build.work.records import LARGEST, RecordFile, record_spans, sort_records
from wholinks_build.work.workers import Workers

# The page of a record that is not listed, which puts it after those that are.
UNLISTED = LARGEST


def stored_backlinks(evidence: EvidenceFiles, workers: Workers, path: Path) -> RecordFile:
    sources, state = [], np.zeros(3, np.int64)
    for start, stop in record_spans(len(evidence.records), workers):
        sources.append(partial(_shortened, evidence, start, stop, state.copy()))
        _first_of_each_pair(_telling(evidence, start, stop), state)
    return sort_records(sources, BACKLINKS, workers, path)


def _telling(evidence: EvidenceFiles, start: int, stop: int) -> Ids:
    """Without the bare pairs of URLs that another source has told more of. Such a pair sorts just before the other."""
    records = evidence.records[start:stop]
    is_undated = (records[:, FIRST] == NO_FIRST_DATE) & (records[:, LAST] == 0)
    bare = np.flatnonzero(is_undated & (records[:, MARKS] == 0) & (records[:, PAGE] > 0))
    bare = bare[start + bare + 1 < len(evidence.records)]
    repeated = bare[(records[bare, :ANCHOR] == evidence.records[start + bare + 1, :ANCHOR]).all(axis=1)]
    return np.delete(records, repeated, axis=0) if len(repeated) else records


def _shortened(evidence: EvidenceFiles, start: int, stop: int, state: NDArray[np.int64]) -> Ids:
    records = np.array(_telling(evidence, start, stop))
    is_listed = _first_of_each_pair(records, state.copy())
    is_folded = has_details(records) & ~is_listed
    records[is_folded, COUNT] = counts_of(records[is_folded])
    records[is_folded, MARKS] |= COUNTED | FOLDED
    records[~is_listed, PAGE] = UNLISTED
    return records


def _first_of_each_pair(records: Ids, state: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which are listed. `state` carries the last pair, and how many it has listed, from one call to the next."""
    is_listed = has_details(records)
    is_listed &= (records[:, MARKS] & FOLDED) == 0
    _keep_the_first(frozen(records), state, is_listed)
    return is_listed


@kernel
def _keep_the_first(records: Ids, state: NDArray[np.int64], is_listed: NDArray[np.bool_]) -> None:
    target, linker, listed = state
    for row in range(len(records)):
        if records[row, TARGET] != target or records[row, LINKER] != linker:
            target, linker, listed = records[row, TARGET], records[row, LINKER], 0
        is_listed[row] &= listed < MOST_LISTED
        listed += is_listed[row]
    state[0], state[1], state[2] = target, linker, listed
