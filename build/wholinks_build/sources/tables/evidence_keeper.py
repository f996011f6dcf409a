"""Gathers the evidence of one thread's links, and saves it in batches."""

import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from wholinks.backlinks import LONGEST_URL, is_followed
from wholinks.errors import quoted
from wholinks_build.evidence.batches import Backlinks
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.sources.tables.dates import DateColumns, are_later
from wholinks_build.sources.tables.evidence_rows import EvidenceRows, NumberColumn
from wholinks_build.sources.tables.evidence_texts import Flags, Texts, anchor_texts, garbled_rows, strings, url_texts
from wholinks_build.sources.tables.hosts import Hosts, trimmed
from wholinks_build.sources.tables.interner import Interner, Numbers
from wholinks_build.sources.tables.lookup import Values
from wholinks_build.sources.tables.table import Cells
from wholinks_build.sources.tables.values import NOT_FOLLOWED, REL_KNOWN, REL_WORDS
from wholinks_build.sources.texts import rel_text
from wholinks_build.work.arrays import Offsets

_MOST_ROWS = 150_000
# Saving a batch takes about so many times the size of its texts, and so many bytes a row.
_COPIES, _BYTES_A_ROW = 6, 300
_NULL, _EMPTY = 0, 1
_FLAG_VALUES = 2 * REL_KNOWN

_NO_DATE = "Dates left empty, as they are missing or odd"
_BACKWARDS = "Rows left without dates, as the first is after the last"
_NO_COUNT = "Counts left empty, as they are missing or no whole numbers above 0"
_GARBLED = "Anchors and URLs with bytes that are not UTF-8"
_LONG_URL = f"URLs left empty, as they are longer than {LONGEST_URL:,} bytes"


class _TextColumn:
    """Each different cell once, and each row's number among them."""

    def __init__(self) -> None:
        self.cells = Interner()
        # The first holds the place of the nulls. No cell equals it once it is trimmed.
        self.cells.add(Cells.of(["\r", ""]))
        self._numbers: list[Numbers] = []

    def add(self, cells: Cells | None, rows: Offsets) -> None:
        if cells is None:
            self._numbers.append(np.full(len(rows), _NULL, np.int32))
            return
        cells = cells.take(rows)
        numbers = self.cells.add(trimmed(cells))
        if cells.nulls is not None:
            numbers[cells.nulls] = _NULL
        self._numbers.append(numbers)

    def numbers(self) -> Numbers:
        return np.concatenate(self._numbers)


class Keeper:
    def __init__(self, stem: Path, memory: int) -> None:
        self.saved: list[Path] = []
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, tuple[int, str]] = {}
        """Each with the number of its batch of rows."""
        self.unsure_dates: Counter[int] = Counter()
        """By the number of their column."""
        self._waiting: list[Path] = []
        """Batches with dates that read two ways."""
        self._folders = (Path(f"{stem}-backlinks-{number}") for number in count())
        self._memory = memory
        self._begin()

    def _begin(self) -> None:
        self._pages, self._urls, self._anchors, self._rels = self._texts = [_TextColumn() for _ in range(4)]
        self._numbers: list[tuple[Any, ...]] = []
        self._rows = 0

    @property
    def is_full(self) -> bool:
        size = _COPIES * sum(column.cells.size for column in self._texts) + _BYTES_A_ROW * self._rows
        return self._rows >= _MOST_ROWS or size > self._memory

    def add(
        self, order: int, evidence: EvidenceRows, rows: Offsets, pairs: Numbers, place: Callable[[int], str]
    ) -> None:
        """`rows` are those that became links, and `pairs` the numbers of their hosts."""

        def read(column: NumberColumn | None, flaw: str) -> Values:
            if column is None:
                return np.zeros(len(rows), np.int64)
            numbers = column.values.take(rows)
            if empty := len(numbers) - np.count_nonzero(numbers):
                self.counts[flaw] += int(empty)
                if flaw not in self.examples:
                    row = int(rows[np.argmax(numbers == 0)])
                    self.examples[flaw] = order, f"{place(row)}: {quoted(column.cells[row].strip())}"
            return numbers

        texts = (evidence.pages, evidence.urls, evidence.anchors, evidence.rels)
        for column, cells in zip(self._texts, texts, strict=True):
            column.add(cells, rows)
        self._count_garbled(order, [cells.take(rows) for cells in texts[:3] if cells is not None], rows, place)
        firsts = read(evidence.firsts, _NO_DATE)
        lasts = firsts if evidence.lasts is evidence.firsts else read(evidence.lasts, _NO_DATE)
        counts = read(evidence.counts, _NO_COUNT)
        self._numbers.append((pairs, evidence.rel_flags.take(rows), evidence.kinds.take(rows), firsts, lasts, counts))
        self._rows += len(rows)

    def _count_garbled(self, order: int, columns: list[Cells], rows: Offsets, place: Callable[[int], str]) -> None:
        found = [(row, at) for at, cells in enumerate(columns) for row in garbled_rows(cells)]
        self.counts[_GARBLED] += len(found)
        if found and _GARBLED not in self.examples:
            row, at = min(found)
            example = f"{place(int(rows[row]))}: {quoted(columns[at][row].strip())}"
            self.examples[_GARBLED] = order, f"{example}. Save the file as UTF-8"

    def flush(self, hosts: Hosts) -> None:
        batch = self._batch(hosts) if self._rows else None
        self._begin()
        if batch is None:
            return
        folder = next(self._folders)
        if min(batch.firsts.min(), batch.lasts.min()) < 0:
            self._waiting.append(folder)
            folder.with_suffix(".open").write_bytes(pickle.dumps(batch))
        else:
            self._save(batch, folder)

    def finish(self, dates: DateColumns) -> None:
        """Once every thread has read its rows."""
        for folder in self._waiting:
            batch = pickle.loads(folder.with_suffix(".open").read_bytes())
            firsts, unsure_firsts = dates.settled(batch.firsts)
            lasts, _ = dates.settled(batch.lasts)
            # A lone date is both the first and the last, and counts once.
            _, unsure_lasts = dates.settled(batch.lasts[batch.lasts != batch.firsts])
            self.unsure_dates.update(np.concatenate((unsure_firsts, unsure_lasts)).tolist())
            self._save(replace(batch, firsts=firsts, lasts=lasts), folder)
            folder.with_suffix(".open").unlink()

    def _save(self, batch: Backlinks, folder: Path) -> None:
        backwards = are_later(batch.firsts, batch.lasts)
        self.counts[_BACKWARDS] += int(np.count_nonzero(backwards))
        batch.firsts[backwards] = batch.lasts[backwards] = 0
        self.saved.append(batch.save(folder))

    def _batch(self, hosts: Hosts) -> Backlinks | None:
        """Without the rows that say no more than that the two hosts are linked."""
        pairs, rel_flags, kinds, firsts, lasts, counts = map(np.concatenate, zip(*self._numbers, strict=True))
        (pages, has_page), (urls, has_url) = self._url_column(self._pages), self._url_column(self._urls)
        anchor_numbers, rel_numbers = self._anchors.numbers(), self._rels.numbers()
        # Of a link on no known page, an empty cell does not say that there is no anchor or `rel`.
        has_anchor, has_rel = (
            np.where(has_page, each >= _EMPTY, each > _EMPTY) for each in (anchor_numbers, rel_numbers)
        )
        has_rel |= rel_flags > 0
        rows = np.flatnonzero(has_page | has_url | has_anchor | has_rel | ((kinds | firsts | lasts | counts) != 0))
        if not len(rows):
            return None
        texts = [
            pages,
            urls,
            _column(anchor_texts(self._anchors.cells.strings()), anchor_numbers, has_anchor),
            _rel_column(self._rels.cells.strings(), rel_numbers, rel_flags, has_rel),
        ]
        pages, urls, anchors, rels = texts if len(rows) == len(kinds) else [column.take(rows) for column in texts]
        linkers, targets = (_host_column(hosts, pairs[rows, end]) for end in range(2))
        return Backlinks(
            targets, linkers, pages, urls, anchors, rels, kinds[rows], firsts[rows], lasts[rows], counts[rows]
        )

    def _url_column(self, column: _TextColumn) -> tuple[pa.Array, Flags]:
        cells, numbers = column.cells.strings(), column.numbers()
        texts = url_texts(cells)
        if (too_long := texts.lengths > LONGEST_URL).any():
            self.counts[_LONG_URL] += int(np.count_nonzero(too_long[numbers]))
            texts = url_texts(replace(cells, stops=np.where(too_long, cells.starts, cells.stops)))
        known = (texts.lengths > 0)[numbers]
        return _column(texts, numbers, known), known


def _dictionary(values: pa.Array, places: Any, known: Flags | None = None) -> pa.Array:
    validity = None if known is None else pa.py_buffer(np.packbits(known, bitorder="little"))
    indices = pa.Array.from_buffers(pa.int32(), len(places), [validity, pa.py_buffer(places.astype(np.int32))])
    return pa.DictionaryArray.from_arrays(indices, values, safe=False)


def _column(texts: Texts, numbers: Numbers, known: Flags) -> pa.Array:
    return _dictionary(texts.values, texts.places[numbers], known)


def _host_column(hosts: Hosts, numbers: Numbers) -> pa.Array:
    distinct, places = np.unique(numbers, return_inverse=True)
    names = hosts.names(distinct)
    return _dictionary(strings(names.data, names.offsets), places)


def _rel_column(cells: Cells, numbers: Numbers, flags: Values, known: Flags) -> pa.Array:
    distinct, places = np.unique(numbers.astype(np.int64) * _FLAG_VALUES + flags, return_inverse=True)
    rels = [_rel(cells[each // _FLAG_VALUES], each % _FLAG_VALUES) for each in distinct.tolist()]
    return _dictionary(pa.array(rels, pa.large_string()), places, known)


def _rel(cell: str, flags: int) -> str:
    rel = rel_text(" ".join([cell, *(word for word, bit in REL_WORDS.items() if flags & bit)]))
    return rel_text(f"{rel} nofollow") if flags & NOT_FOLLOWED and is_followed(rel) else rel


def finish_all(keepers: Sequence[Keeper], dates: DateColumns, graph: RawGraph) -> None:
    for keeper in keepers:
        keeper.finish(dates)
        graph.backlinks += keeper.saved
    for flaw in (_NO_DATE, _BACKWARDS, _NO_COUNT, _LONG_URL, _GARBLED):
        if total := sum(keeper.counts[flaw] for keeper in keepers):
            examples = [keeper.examples[flaw] for keeper in keepers if flaw in keeper.examples]
            graph.notes.append(f"{flaw}: {total:,}{f', such as {min(examples)[1]}' if examples else ''}.")
    for number, total in sorted(sum((keeper.unsure_dates for keeper in keepers), Counter[int]()).items()):
        graph.notes.append(f"{dates.unsure_note(number)}: {total:,}. Write them as YYYY-MM-DD.")
