import itertools
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from wholinks.backlinks import KIND_CODES, date_text, with_host
from wholinks.format.evidence import HAS_ANCHOR, HAS_REL, KIND_BITS
from wholinks.names import reverse
from wholinks_build.csr.evidence_files import NO_FIRST_DATE, EvidenceFiles
from wholinks_build.csr.name_table import NameTable
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.sources.files import read_files
from wholinks_build.sources.options import SourceOptions
from wholinks_build.work.workers import start_workers


@dataclass
class Reading:
    """A raw graph as plain sets."""

    raw: RawGraph
    links: set
    hosts: set
    captured: set

    @property
    def left_out(self):
        return {kind: found.count for kind, found in self.raw.left_out.items()}

    @property
    def notes(self):
        return "\n".join(self.raw.notes)

    @property
    def rows(self):
        """Each saved row: linker, target, page, URL, anchor, kind, rel, first date, last date and count."""
        return [row for folder in self.raw.backlinks for row in batch_rows(EvidenceFiles.open(folder))]

    @property
    def backlinks(self):
        """As `support.backlinks` gives them."""
        dates = defaultdict(list)
        for row in self.rows:
            dates[row[:7]].append(row[7:9])
        return {
            key: tuple(
                pick(filter(None, each), default=None)
                for pick, each in zip((min, max), zip(*seen, strict=True), strict=True)
            )
            for key, seen in dates.items()
        }


def batch_rows(files):
    hosts, pages, urls, anchors, rels = (files.texts[name] for name in ("hosts", "pages", "urls", "anchors", "rels"))
    for target, linker, page, url, anchor, rel, marks, first, last, count in files.records.tolist():
        linker, target = reverse(hosts[linker]), reverse(hosts[target])
        yield (
            linker,
            target,
            with_host(pages[page], linker),
            with_host(urls[url], target),
            anchors[anchor] if marks & HAS_ANCHOR else None,
            KIND_CODES[marks & KIND_BITS],
            rels[rel] if marks & HAS_REL else None,
            None if first == NO_FIRST_DATE else date_text(first),
            date_text(last),
            count,
        )


def decode(raw):
    reading = Reading(raw, set(), set(), set())
    for part in raw.parts:
        names = [reverse(table[at]) for table in map(NameTable.open, part.names) for at in range(len(table))]
        reading.hosts |= set(names) - {""}
        for links in part.links:
            for sources, targets in links.batches(1 << 16):
                reading.links |= {(names[a], names[b]) for a, b in zip(sources.tolist(), targets.tolist(), strict=True)}
        if part.captured:
            reading.captured |= {names[at] for at in np.fromfile(part.captured, np.uint32)}
    return reading


@pytest.fixture
def read(tmp_path):
    """Reads paths, or text or bytes as a file `links.txt`."""
    numbers = itertools.count()

    def read(*sources, jobs=2, memory=None, task_memory=None, allow_empty=False, **options):
        folder = tmp_path / f"scratch-{next(numbers)}" / "parts"
        folder.mkdir(parents=True)
        if not isinstance(sources[0], Path):
            content, sources = sources[0], [folder.with_name("links.txt")]
            sources[0].write_bytes(content.encode() if isinstance(content, str) else content)
        with start_workers(memory, jobs) as workers:
            workers = type(workers)(workers.executor, workers.jobs, task_memory or workers.task_memory)
            return decode(
                read_files(sources, SourceOptions(**options), workers, folder, tmp_path / "cache", allow_empty)
            )

    return read


@pytest.fixture(scope="session")
def expected(inputs):
    return {tuple(line.split("\t")) for line in (inputs / "expected.tsv").read_text().splitlines()}
