"""The streams of evidence: the backlinks once for a release, and each graph's summaries, tallies and totals."""

import shutil
from bisect import bisect_left
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks.format.evidence import SUMMARIES_A_CHUNK, TALLIES, Tally
from wholinks.format.layout import DIRECTIONS, HEAD, SUMMARIES, TABLES
from wholinks.format.manifest import EvidenceEntry
from wholinks_build.csr import evidence_files as backlink
from wholinks_build.csr.digest import digest_of
from wholinks_build.csr.evidence_files import EVIDENCE_FILES, NO_FIRST_DATE, EvidenceFiles
from wholinks_build.csr.files import IndexFiles
from wholinks_build.csr.name_sort import distinct
from wholinks_build.csr.name_table import NameTable, reverse_labels
from wholinks_build.evidence import summaries as link
from wholinks_build.evidence import tallies as tally
from wholinks_build.evidence.listing import UNLISTED, stored_backlinks
from wholinks_build.evidence.placing import Placing
from wholinks_build.evidence.summaries import Pairs, link_summaries
from wholinks_build.evidence.tallies import Totals, tallies
from wholinks_build.indexing.numbering import NO_HOST
from wholinks_build.shards.packing import Column, Packer
from wholinks_build.shards.tables import Chunks, TableWriter, as_lines, chunk_bounds, distinct_in_chunks
from wholinks_build.work.arrays import Ids, Offsets, offsets_of, spans
from wholinks_build.work.records import RecordFile
from wholinks_build.work.workers import Workers

# Two chunks of backlinks or of tallies come to under 64 KB, even where their texts hardly compress.
_ROWS_A_CHUNK, _TEXT_A_CHUNK = 512, 48_000
# Chunks start anew with each task, so this shapes the bytes and cannot follow the budget.
_ROWS_A_TASK = 1 << 15
_BLOCKS_A_STEP = 256
_BYTES_A_BACKLINK, _BYTES_A_LINK = 15, 8


@dataclass(frozen=True)
class Evidence:
    """A release's evidence, ready to be written with each of its graphs."""

    files: EvidenceFiles
    pairs: Pairs
    placings: list[Placing]
    digest: str
    """Of all that the streams depend on."""

    @classmethod
    def of(
        cls, files: EvidenceFiles, graphs: list[IndexFiles], rules: list[str], workers: Workers, folder: Path
    ) -> Evidence:
        placings = [Placing.of(files.texts["hosts"], graph, rules, folder) for graph in graphs]
        pairs = Pairs.of(
            files, stored_backlinks(files, workers, folder / "stored"), placings, workers, folder / "pairs"
        )
        sizes = {name: (files.folder / name).stat().st_size for name in EVIDENCE_FILES}
        digests = [digest_of(files.folder, sizes, workers), *(graph.facts["digest"] for graph in graphs), *rules]
        return cls(files, pairs, placings, " ".join(digests))

    def estimated_size(self, graph: IndexFiles) -> int:
        """What it adds to that graph's data files, roughly."""
        rows = len(self.pairs.stored.open()) if graph.folder == self.placings[0].graph.folder else 0
        return _BYTES_A_BACKLINK * rows + _BYTES_A_LINK * min(graph.facts["links"], len(self.pairs.file.open()))

    def write(
        self, graph: IndexFiles, blocks: Offsets, writer: TableWriter, packer: Packer, workers: Workers
    ) -> EvidenceEntry:
        """`blocks` are the bounds of the graph's blocks. The first graph holds the backlinks."""
        (placing,) = [each for each in self.placings if each.graph.folder == graph.folder]
        (scratch := writer.site / "scratch").mkdir()

        def write(table: str, rows: int, code: partial[Chunks]) -> None:
            writer.write(table, workers.map(code, spans(rows, _ROWS_A_TASK), "Packing evidence"))

        if placing is self.placings[0]:
            write("backlinks", len(self.pairs.stored.open()), partial(self._backlinks, packer))
        for direction in DIRECTIONS:
            links = link_summaries(self.pairs, placing, direction, workers, scratch / direction)
            write(SUMMARIES[direction], graph.facts["links"], partial(_summaries, links, SUMMARIES[direction], packer))
        totals = Totals.of(RecordFile(scratch / "in", links.width), placing, workers, scratch)
        subjects = []
        for name in TALLIES:
            ranked = tallies(self.pairs.stored, placing, totals.tallied, name, workers, scratch / name)
            write(name, len(ranked.open()), partial(self._tallies, ranked, name, packer))
            subjects.append(ranked.open()[:, tally.SUBJECT])
        steps = spans(len(blocks) - 1, _BLOCKS_A_STEP)
        code = partial(_totals, graph, totals, subjects, {table: offsets_of(s) for table, s in writer.sizes.items()})
        writer.write("totals", (code(packer, blocks[start : stop + 1]) for start, stop in steps))
        writer.finish(packer)
        shutil.rmtree(scratch)
        return {"backlinks": int(totals.counts.sum()), "listed": int(totals.listed.sum())}

    def _backlinks(self, packer: Packer, span: tuple[int, int]) -> Chunks:
        records, texts = self.pairs.backlinks(*span), self.files.texts
        records[records[:, backlink.PAGE] == UNLISTED, backlink.PAGE] = 0
        pages = texts["pages"].take(records[:, backlink.PAGE])
        repeated = {column: texts[backlink.TEXTS[column]] for column in (backlink.URL, backlink.ANCHOR, backlink.REL)}
        weights = pages.lengths + sum(_new_lengths(table, records[:, at]) for at, table in repeated.items())
        bounds = chunk_bounds(weights, _ROWS_A_CHUNK, _TEXT_A_CHUNK)
        columns = [as_lines(pages, bounds)]
        for column, table in repeated.items():
            numbers, firsts, places = distinct_in_chunks(records[:, column], bounds)
            columns += [as_lines(table.take(numbers), firsts), places]
        for column in (backlink.LINKER, backlink.TARGET):
            columns += self._subdomains(records[:, column], bounds)
        dates = _dates(records[:, backlink.FIRST], records[:, backlink.LAST])
        columns += _numbers(bounds, records[:, backlink.MARKS], *dates, records[:, backlink.COUNT])
        return _chunks("backlinks", packer, span[0], bounds, columns)

    def _tallies(self, ranked: RecordFile, name: Tally, packer: Packer, span: tuple[int, int]) -> Chunks:
        records = ranked.open()[span[0] : span[1]]
        texts = self.files.texts["anchors" if name == "anchors" else "urls"].take(records[:, tally.TEXT])
        bounds = chunk_bounds(texts.lengths, _ROWS_A_CHUNK, _TEXT_A_CHUNK)
        hosts, counts = ~records[:, tally.HOSTS], ~records[:, tally.COUNT]
        columns = [
            as_lines(texts, bounds),
            *self._subdomains(records[:, tally.TEXT_HOST], bounds),
            *_numbers(bounds, hosts, counts - hosts),
        ]
        return _chunks(name, packer, span[0], bounds, columns)

    def _subdomains(self, hosts: Ids, bounds: Offsets) -> list[Column]:
        """What each host has before its domain, such as `www.`. It is empty where the release lacks the domain."""
        hosts, rows = np.unique(hosts, return_inverse=True)
        keys, domains = self.files.texts["hosts"].take(hosts), self.placings[-1]
        ids, lengths = domains.ids()[hosts], np.zeros(len(hosts), np.int64)
        if domains.graph.facts["level"] == "domain":
            held = ids != NO_HOST
            lengths[held] = keys.lengths[held] - domains.graph.names.take(ids[held]).lengths
        text, offsets = np.empty(lengths.sum(), np.uint8), offsets_of(lengths)
        reverse_labels(keys.data, keys.offsets[1:] - lengths, lengths, text, offsets)
        prefixes, places = distinct(NameTable(text, offsets))
        numbers, firsts, column = distinct_in_chunks(rows if places is None else places[rows], bounds)
        return [as_lines(prefixes.take(numbers), firsts), column]


def _new_lengths(texts: NameTable, numbers: Ids) -> Offsets:
    """No less than each row adds to a chunk that holds the row before it."""
    lengths = texts.offsets[1:][numbers] - texts.offsets[:-1][numbers]
    lengths[1:] *= numbers[1:] != numbers[:-1]
    return lengths


def _summaries(links: RecordFile, table: str, packer: Packer, span: tuple[int, int]) -> Chunks:
    records = links.open()[span[0] : span[1]].astype(np.int64)
    bounds = np.append(np.arange(0, len(records), SUMMARIES_A_CHUNK), len(records))
    stored, listed, counts = (records[:, column] for column in (link.STORED, link.LISTED, link.COUNT))
    starts = records[:, link.START] * (stored > 0)
    previous_ends = np.roll(starts + stored, 1)
    previous_ends[bounds[:-1]] = 0
    jumps = starts - previous_ends
    columns = _numbers(
        bounds,
        np.where(jumps < 0, -2 * jumps - 1, 2 * jumps),
        listed,
        stored - listed,
        counts - listed,
        *_dates(records[:, link.FIRST], records[:, link.LAST]),
        records[:, link.FLAGS],
    )
    return _chunks(table, packer, span[0], bounds, columns)


def _totals(
    graph: IndexFiles,
    totals: Totals,
    subjects: list[Ids],
    addresses: dict[str, Offsets],
    packer: Packer,
    blocks: Offsets,
) -> Chunks:
    start, stop = int(blocks[0]), int(blocks[-1])
    bounds, ids = blocks - start, np.arange(start, stop + 1)
    lists = [graph.inbound.offsets[start : stop + 1], graph.outbound.offsets[start : stop + 1]]
    tallied = []
    for hosts in subjects:
        low, high = bisect_left(hosts, start), bisect_left(hosts, stop)
        tallied.append(low + np.searchsorted(hosts[low:high], ids))
    first_rows = np.column_stack([offsets[bounds[:-1]] for offsets in (*lists, *tallied)])
    listed = totals.listed[start:stop]
    columns = [
        Column.cut_at(first_rows.ravel(), first_rows.shape[1] * np.arange(len(bounds))),
        *_numbers(bounds, listed, totals.counts[start:stop] - listed, totals.flags[start:stop], *map(np.diff, tallied)),
    ]
    for direction, offsets in zip(DIRECTIONS, lists, strict=True):
        columns += _head_chunks(offsets, bounds, addresses[SUMMARIES[direction]])
    return _chunks("totals", packer, start, bounds, columns)


def _head_chunks(offsets: Offsets, bounds: Offsets, addresses: Offsets) -> list[Column]:
    """For each block, the chunks of summaries that go with its heads. Knowing them saves a first page a round."""
    linked = np.flatnonzero(np.diff(offsets))
    blocks = np.searchsorted(bounds, linked, "right") - 1
    ends = (offsets[linked], np.minimum(offsets[linked] + HEAD, offsets[linked + 1]) - 1)
    keys = np.unique([blocks << 32 | rows // SUMMARIES_A_CHUNK for rows in ends])
    numbers, firsts = keys & 0xFFFFFFFF, np.searchsorted(keys, np.arange(len(bounds)) << 32)
    return _numbers(firsts, numbers, addresses[numbers], addresses[numbers + 1] - addresses[numbers])


def _dates(firsts: NDArray[Any], lasts: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    firsts = firsts * (firsts != NO_FIRST_DATE)
    return firsts, np.where(lasts, (lasts ^ firsts) + 1, 0)


def _numbers(bounds: Offsets, *columns: NDArray[Any]) -> list[Column]:
    return [Column.cut_at(values.astype(np.int64), bounds, blocks=3) for values in columns]


def _chunks(table: str, packer: Packer, first_row: int, bounds: Offsets, columns: list[Column]) -> Chunks:
    return Chunks(packer.frames(TABLES[table], first_row + bounds[:-1], columns), np.diff(bounds))
