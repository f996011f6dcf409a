"""Reads a whole release into a raw graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from wholinks.rankings import COMMON_CRAWL
from wholinks_build.csr.files import Csr
from wholinks_build.indexing.raw import Part, RawGraph
from wholinks_build.sources.checksums import describe
from wholinks_build.sources.commoncrawl.claims import check_arcs, check_degrees, count_vertices, notes_on, provenance_of
from wholinks_build.sources.commoncrawl.naming import Saved, join_ranks, read_ranks, read_vertices
from wholinks_build.sources.commoncrawl.release import ReleaseFiles
from wholinks_build.sources.commoncrawl.text import edge_blocks
from wholinks_build.work.arrays import Ids, spans
from wholinks_build.work.workers import Workers

_HOSTS_A_STEP = 1 << 20


@dataclass(frozen=True)
class _EdgePart:
    path: Path
    hosts: int

    def batches(self, size: int) -> Iterator[tuple[Ids, Ids]]:
        for sources, targets in edge_blocks(self.path, self.hosts):
            for start, stop in spans(len(sources), size):
                yield sources[start:stop], targets[start:stop]


def read_release(files: ReleaseFiles, with_ranks: bool, workers: Workers, folder: Path) -> RawGraph:
    ranks_file = files.ranks if with_ranks else None
    # The ranks are the longest task, so they go first.
    named = [ranks_file, *files.vertices] if ranks_file else files.vertices
    everything = [*named, *files.edges]
    tasks = [
        partial(read_ranks if path == ranks_file else read_vertices, path, folder / str(n))
        for n, path in enumerate(named)
    ]
    results = workers.call([*tasks, *(partial(describe, path) for path in everything)], "Reading names")
    name_files: list[Saved] = results[: len(named)]
    descriptions = results[len(named) :]
    vertices = sorted(name_files[1:] if ranks_file else name_files, key=lambda part: part.first)
    hosts = count_vertices(files, vertices)
    places, flaws = join_ranks(vertices, name_files[0], workers, folder) if ranks_file else (None, None)
    for part in name_files:
        part.hashes.unlink()
    tables = tuple(table for part in vertices for table in part.tables)
    return RawGraph(
        [Part(tables, tuple(_EdgePart(path, hosts) for path in files.edges), ranks=places)],
        provenance_of(files, descriptions),
        notes=notes_on(files, vertices, flaws),
        level=files.level,
        ranking=COMMON_CRAWL,
        check=partial(_check_counts, files, hosts),
    )


def _check_counts(files: ReleaseFiles, vertices: int, index: Path, rows: list[int]) -> None:
    check_arcs(files, lines := rows[: len(files.edges)])
    outbound, inbound = Csr.open(index, "out"), Csr.open(index, "in")
    # Other sources and merged names change the degrees.
    if len(rows) == len(lines) and outbound.hosts == vertices:
        check_degrees(files, sum(lines) - len(outbound.ids), partial(_degree_figures, outbound, inbound))


def _degree_figures(outbound: Csr, inbound: Csr) -> dict[str, int]:
    found = {"dangling": 0, "maxoutdegree": 0, "maxindegree": 0}
    for span in spans(outbound.hosts, _HOSTS_A_STEP):
        degrees = outbound.degrees(*span)
        found["dangling"] += int(np.count_nonzero(degrees == 0))
        found["maxoutdegree"] = max(found["maxoutdegree"], int(degrees.max()))
        found["maxindegree"] = max(found["maxindegree"], int(inbound.degrees(*span).max()))
    return found
