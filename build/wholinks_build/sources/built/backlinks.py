"""The backlinks of a site's release, as batches. They are stored without their hosts, which its links give back."""

from itertools import chain
from pathlib import Path

import numpy as np

from wholinks.format.chunks import require
from wholinks.graph.graph import Graph
from wholinks.graph.releases import OpenRelease
from wholinks.names import reverse
from wholinks.reader import SiteReader
from wholinks_build.csr.evidence_files import NO_FIRST_DATE
from wholinks_build.csr.name_table import NameTable
from wholinks_build.sources.built.links import every_batch
from wholinks_build.work.arrays import Ids, offsets_of, spans, zeros_within
from wholinks_build.work.progress import progress
from wholinks_build.work.records import as_records
from wholinks_build.work.workers import Workers
lazy from wholinks_build.evidence.batches import save_batch

_ROWS_A_BATCH = 1 << 15
# For each backlink: one more than the number of a graph that has its link, and the positions of both ends there.
_GRAPH, _LINKER, _TARGET = range(3)


def read_backlinks(site: SiteReader, release: OpenRelease, workers: Workers, folder: Path) -> list[Path]:
    graphs = [graph for graph in release.graphs.values() if graph.evidence]
    if not graphs or not (evidence := graphs[0].evidence):
        return []
    site.run(evidence.prepare())
    table = evidence.tables["backlinks"]
    ends = zeros_within(workers.task_memory, folder, 3 * table.size, np.uint32).reshape(-1, 3)
    for number, graph in enumerate(graphs):
        _find_ends(site, graph, number, ends)
    batches, done = [], 0
    with progress("Reading backlinks", table.size) as bar:
        while done < table.size:
            chunks = site.run(table.chunks([(done, min(done + _ROWS_A_BATCH, table.size))]))
            columns = [list(chain(*parts)) for parts in zip(*(each.columns() for each in chunks.values()), strict=True)]
            pages, urls, anchors, rels, linker_prefixes, target_prefixes, marks, firsts, lasts, counts = columns
            these = ends[done : done + len(pages)]
            targets = _hosts(site, graphs, these, _TARGET, target_prefixes)
            linkers = _hosts(site, graphs, these, _LINKER, linker_prefixes)
            texts = {"hosts": [*targets, *linkers], "pages": pages, "urls": urls, "anchors": anchors, "rels": rels}
            tables, numbers = zip(*map(_numbered, texts.values()), strict=True)
            dates = np.where(firsts, firsts, NO_FIRST_DATE), np.array(lasts)
            records = as_records(*numbers[0].reshape(2, -1), *numbers[1:], np.array(marks), *dates, np.array(counts))
            batches.append(save_batch(records, dict(zip(texts, tables, strict=True)), folder / str(done)))
            done += len(pages)
            bar.update(len(pages))
    return batches


def _find_ends(site: SiteReader, graph: Graph, number: int, ends: Ids) -> None:
    assert graph.evidence is not None
    site.run(graph.evidence.prepare())
    table, done = graph.evidence.tables["outlinks"], 0
    for batch in every_batch(site, graph):
        sources, targets = batch()
        for start, stop in spans(len(sources), _ROWS_A_BATCH):
            (summaries,) = site.run(table.rows([(done + start, done + stop)]))
            starts, stops = np.array([summary[:2] for summary in summaries]).T
            require(starts.min() >= 0 and stops.max() <= len(ends), "a row lies outside its table")
            sizes = stops - starts
            rows = np.arange(sizes.sum()) + np.repeat(starts - offsets_of(sizes)[:-1], sizes)
            links = np.repeat(as_records(number + 1, sources[start:stop], targets[start:stop]), sizes, axis=0)
            is_new = ends[rows, _GRAPH] == 0
            ends[rows[is_new]] = links[is_new]
        done += len(sources)


def _hosts(site: SiteReader, graphs: list[Graph], ends: Ids, end: int, prefixes: list[str]) -> list[str]:
    """The key of that end of each backlink."""
    require(ends[:, _GRAPH].all(), "a backlink belongs to no link")
    names: dict[tuple[int, int], str] = {}
    for number, graph in enumerate(graphs, 1):
        positions = np.unique(ends[ends[:, _GRAPH] == number, end]).tolist()
        hosts = site.run(graph.rows_at(positions)).hosts
        names |= {(number, position): host for position, host in zip(positions, hosts, strict=True)}
    rows = list(zip(ends[:, _GRAPH].tolist(), ends[:, end].tolist(), prefixes, strict=True))
    keys = {
        (number, position, prefix): reverse((prefix if is_domain else "") + names[number, position])
        for number, position, prefix in set(rows)
        for is_domain in [graphs[number - 1].level == "domain"]
    }
    return list(map(keys.__getitem__, rows))


def _numbered(texts: list[str]) -> tuple[NameTable, Ids]:
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    return NameTable.of(numbers), np.fromiter(map(numbers.__getitem__, texts), np.uint32)
