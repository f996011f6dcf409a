"""Each host's anchors and linked pages, with how many hosts and backlinks have each."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from wholinks.format.evidence import HAS_ANCHOR, NOTHING_KNOWN, Tally
from wholinks.format.layout import HEAD
from wholinks_build.csr.evidence_files import ANCHOR, LINKER, MARKS, TARGET, URL
from wholinks_build.evidence import summaries as link
from wholinks_build.evidence.placing import Placing
from wholinks_build.evidence.summaries import stored_counts
from wholinks_build.work.arrays import Ids, Offsets, spans, zeros_within
from wholinks_build.work.records import LARGEST, SUM, RecordFile, Shape, as_records, record_spans, sort_records
from wholinks_build.work.workers import Workers

# The columns of a tally. The two counts are inverted, so that the largest sort first.
SUBJECT, HOSTS, COUNT, TEXT, TEXT_HOST = range(5)
# A reader tallies for itself where a host's backlinks lie within so many rows.
_TALLIED_BY_THE_READER = 256
_STEP = 1 << 18


@dataclass(frozen=True)
class Totals:
    """By id, over each host's links in."""

    counts: Offsets
    listed: Offsets
    flags: Ids
    tallied: Path
    """A byte for each host: whether the site stores its tallies."""

    @classmethod
    def of(cls, inbound: RecordFile, placing: Placing, workers: Workers, folder: Path) -> Totals:
        links, graph = inbound.open(), placing.graph
        zeros = partial(zeros_within, workers.task_memory // 4, folder, len(graph.names))
        counts, listed, flags = zeros(np.int64), zeros(np.int64), zeros(np.uint32)
        firsts, ends = zeros(np.int64), zeros(np.int64)
        firsts[:] = LARGEST
        for start, stop in spans(len(links), _STEP):
            records = links[start:stop]
            hosts, at = np.unique(records[:, 0], return_index=True)
            starts, stored = records[:, link.START].astype(np.int64), records[:, link.STORED]
            counts[hosts] += np.add.reduceat(records[:, link.COUNT], at, dtype=np.int64)
            listed[hosts] += np.add.reduceat(records[:, link.LISTED], at, dtype=np.int64)
            flags[hosts] |= np.bitwise_or.reduceat(np.where(stored, records[:, link.FLAGS], NOTHING_KNOWN), at)
            firsts[hosts] = np.minimum(firsts[hosts], np.minimum.reduceat(starts, at))
            ends[hosts] = np.maximum(ends[hosts], np.maximum.reduceat((starts + stored) * (stored > 0), at))
        with (folder / "tallied").open("wb") as file:
            for start, stop in spans(len(counts), _STEP):
                is_wide = ends[start:stop] - firsts[start:stop] > _TALLIED_BY_THE_READER
                file.write((is_wide | (graph.inbound.degrees(start, stop) > HEAD)).data)
        return cls(counts, listed, flags, folder / "tallied")


def tallies(
    stored: RecordFile, placing: Placing, tallied: Path, tally: Tally, workers: Workers, path: Path
) -> RecordFile:
    """By host, and then with the most linkers first."""
    spans_of = partial(record_spans, workers=workers)
    tasks = [partial(_uses, stored, placing, tallied, tally, *span) for span in spans_of(len(stored.open()))]
    by_linker = sort_records(tasks, Shape(4, (SUM,)), workers, Path(f"{path}-linkers"))
    tasks = [partial(_linkers, by_linker, *span) for span in spans_of(len(by_linker.open()))]
    by_text = sort_records(tasks, Shape(3, (SUM, SUM)), workers, Path(f"{path}-texts"))
    tasks = [partial(_ranked, by_text, *span) for span in spans_of(len(by_text.open()))]
    ranked = sort_records(tasks, Shape(5), workers, path)
    by_linker.path.unlink()
    by_text.path.unlink()
    return ranked


def _uses(stored: RecordFile, placing: Placing, tallied: Path, tally: Tally, start: int, stop: int) -> Ids:
    records = stored.open()[start:stop]
    linkers, targets, kept = placing.links(records[:, LINKER], records[:, TARGET])
    kept &= np.memmap(tallied, np.bool_, "r")[targets * kept]
    if tally == "anchors":
        kept &= (records[:, MARKS] & HAS_ANCHOR) > 0
        uses = as_records(targets, records[:, ANCHOR], 0, linkers, stored_counts(records))
    else:
        kept &= records[:, URL] > 0
        uses = as_records(targets, records[:, URL], records[:, TARGET], linkers, stored_counts(records))
    return uses if kept.all() else uses[kept]


def _linkers(by_linker: RecordFile, start: int, stop: int) -> Ids:
    records = np.array(by_linker.open()[start:stop])
    records[:, 3] = 1
    return records


def _ranked(by_text: RecordFile, start: int, stop: int) -> Ids:
    subjects, texts, text_hosts, hosts, counts = by_text.open()[start:stop].T
    return as_records(subjects, ~hosts, ~counts, texts, text_hosts)
