"""Reads a release, and holds it to what it claims. No graph is made from part of one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from wholinks.errors import InputError, quoted
from wholinks.rankings import COMMON_CRAWL
from wholinks_build.csr.files import Csr
from wholinks_build.indexing.raw import Part, RawGraph
from wholinks_build.sources.checksums import describe
from wholinks_build.sources.commoncrawl.naming import Named, join_ranks, read_ranks, read_vertices
from wholinks_build.sources.commoncrawl.release import ReleaseFiles
from wholinks_build.sources.commoncrawl.text import BLOCK, bad_line, line_blocks, parse_edges
from wholinks_build.work.arrays import Ids, spans
from wholinks_build.work.workers import Workers

_SHORTEST_LINE = len("0\t1\n")
_HOSTS_A_STEP = 1 << 20


@dataclass(frozen=True)
class _EdgePart:
    path: Path
    hosts: int

    def batches(self, size: int) -> Iterator[tuple[Ids, Ids]]:
        columns, lines = np.empty((2, BLOCK // _SHORTEST_LINE + 1), np.uint32), 0
        for block in line_blocks(self.path):
            if (count := parse_edges(block, columns[0], columns[1])) < 0:
                raise bad_line(self.path, block, ~count, lines, "is not two ids with a tab between them")
            if columns[:, :count].max() >= self.hosts:
                line = int(np.argmax(columns[:, :count].max(axis=0) >= self.hosts))
                cause = f"has an id out of range: there are {self.hosts:,} vertices, so a part of them may be missing"
                raise bad_line(self.path, block, line, lines, cause)
            lines += count
            for start, stop in spans(count, size):
                yield columns[0, start:stop], columns[1, start:stop]


def read_release(files: ReleaseFiles, with_ranks: bool, workers: Workers, folder: Path) -> RawGraph:
    claims = files.claims()
    ranks_file = files.ranks if with_ranks else None
    # The ranks are the longest task, so they go first.
    named = [ranks_file, *files.vertices] if ranks_file else files.vertices
    everything = [*named, *files.edges]
    tasks = [
        partial(read_ranks if path == ranks_file else read_vertices, path, folder / str(n))
        for n, path in enumerate(named)
    ]
    results = workers.call([*tasks, *(partial(describe, path) for path in everything)], "Reading names")
    name_files: list[Named] = results[: len(named)]
    descriptions = results[len(named) :]
    vertices = sorted(name_files[1:] if ranks_file else name_files, key=lambda part: part.first)
    hosts = 0
    for part in (part for part in vertices if part.count):
        if part.first != hosts:
            raise InputError(
                f"{part.path} starts at id {part.first:,}, not {hosts:,}: the part before it is missing or cut."
            )
        hosts += part.count
    if not hosts or hosts != claims.get("nodes", hosts):
        claimed = f"{files.stats} counts {claims['nodes']:,} nodes" if files.stats else "a graph needs some"
        raise InputError(
            f"The vertices end at {hosts:,} in {vertices[-1].path}, but {claimed}. A part is missing or cut."
        )
    ranks = join_ranks(vertices, name_files[0], workers, folder) if ranks_file else None
    for part in name_files:
        part.hashes.unlink()
    tables = tuple(table for part in vertices for table in part.tables)
    graph = RawGraph(
        [Part(tables, tuple(_EdgePart(path, hosts) for path in files.edges), ranks=ranks.places if ranks else None)],
        {"sources": descriptions, "commoncrawl": files.id},
        level=files.level,
        ranking=COMMON_CRAWL,
    )
    if files.level == "domain":
        graph.provenance["icann_domains"] = True
    graph.check = partial(_check_counts, files, hosts)
    if respelled := sum(part.respelled for part in vertices):
        graph.notes.append(f"Names that were put in their ASCII form: {respelled:,}.")
    if nameless := [name for part in vertices for name in part.nameless]:
        graph.notes.append(
            f"Vertices that name no host, left out with their links: {len(nameless):,}, such as {quoted(nameless[0])}."
        )
    if ranks and ranks.passed_over:
        graph.notes.append(
            f"Rows of the ranks that were passed over, as their name is repeated or garbled: {ranks.passed_over:,}. "
            f"Vertices left without a rank, which come last: {ranks.unranked:,}."
        )
    if not files.listed and not files.stats:
        graph.notes.append(
            f"The release came without its list of parts and its stats, "
            f"so nothing shows that its {len(files.edges)} edge parts are all."
        )
    return graph


def _check_counts(files: ReleaseFiles, vertices: int, index: Path, rows: list[int]) -> None:
    claims, lines = files.claims(), rows[: len(files.edges)]
    outbound, inbound = Csr.open(index, "out"), Csr.open(index, "in")
    if not sum(lines):
        raise InputError(f"{files.edges[0]} holds no links.")
    if claims.get("arcs", sum(lines)) != sum(lines):
        shortest = files.edges[int(np.argmin(lines))]
        raise InputError(
            f"{files.stats} counts {claims['arcs']:,} arcs, but the {len(lines)} edge parts hold {sum(lines):,}. "
            f"A part is missing, cut or of another release. "
            f"The last is {files.edges[-1].name}; the shortest is {shortest.name}, with {min(lines):,}."
        )
    if len(rows) > len(lines):
        return
    # Merged names and dropped self-links change the degrees, so those are checked only where there were none.
    if (outbound.hosts, len(outbound.ids)) == (vertices, sum(lines)):
        found = {"dangling": 0, "maxoutdegree": 0, "maxindegree": 0}
        for span in spans(vertices, _HOSTS_A_STEP):
            degrees = outbound.degrees(*span)
            found["dangling"] += int(np.count_nonzero(degrees == 0))
            found["maxoutdegree"] = max(found["maxoutdegree"], int(degrees.max()))
            found["maxindegree"] = max(found["maxindegree"], int(inbound.degrees(*span).max()))
        for key, count in found.items():
            if claims.get(key, count) != count:
                raise InputError(
                    f"{files.stats} says {key}={claims[key]}, but the edge parts give {count}. Are they of one release?"
                )
    elif outbound.hosts == vertices and claims.get("loops") == 0:
        raise InputError(
            f"{sum(lines) - len(outbound.ids):,} links are repeated among the edge parts, "
            f"which {files.stats} does not allow. A part is there twice."
        )
