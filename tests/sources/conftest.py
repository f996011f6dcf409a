import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from wholinks.names import reverse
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
