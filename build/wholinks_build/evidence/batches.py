"""How a source hands over its backlinks: a batch at a time, each in a folder of its own."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wholinks.backlinks import DAYS, MONTHS
from wholinks.format.evidence import COUNTED, HAS_ANCHOR, HAS_REL
from wholinks_build.csr import evidence_files as column
from wholinks_build.csr.name_table import NameTable
from wholinks_build.work.arrays import Ids, Offsets, save


@dataclass(frozen=True)
class Backlinks:
    """Columns of one length, with a row for each reference between two different hosts. Rows may repeat.

    Texts are Arrow strings, plain or as a dictionary, without control characters. A null is not known.
    """

    targets: pa.Array
    linkers: pa.Array
    """Names that follow the name rule, reversed."""
    pages: pa.Array
    urls: pa.Array
    """The linking page and what it links to, as `wholinks.backlinks.with_host` takes them."""
    anchors: pa.Array
    rels: pa.Array
    """Lower-case words, sorted, each once. The empty text is a link that is known to have none."""
    kinds: NDArray[Any]
    """Places in `KIND_CODES`."""
    firsts: NDArray[Any]
    lasts: NDArray[Any]
    """As the number YYYYMMDD, with zeros for what is not known."""
    counts: NDArray[Any]
    """For a row without a page: how many backlinks the source says it stands for, or 0. Such counts are added up."""

    def save(self, folder: Path) -> Path:
        """Any thread may save a batch. The folder goes into `RawGraph.backlinks`."""
        records = np.empty((len(self.kinds), column.WIDTH), np.uint32)
        tables: dict[str, list[NameTable]] = {table: [] for table in column.TABLES}
        texts = (self.targets, self.linkers, self.pages, self.urls, self.anchors, self.rels)
        for (place, table), values in zip(column.TEXTS.items(), texts, strict=True):
            distinct, numbers = _encoded(values)
            records[:, place] = numbers + sum(map(len, tables[table]))
            tables[table].append(distinct)
        counted = (self.counts > 0) & ~_known(self.pages)
        marks = HAS_ANCHOR * _known(self.anchors) + HAS_REL * _known(self.rels) + COUNTED * counted
        records[:, column.MARKS] = self.kinds + marks
        records[:, column.FIRST] = np.where(self.firsts, _date_codes(self.firsts, 0, 0), column.NO_FIRST_DATE)
        records[:, column.LAST] = np.where(self.lasts, _date_codes(self.lasts, MONTHS - 1, DAYS - 1), 0)
        records[:, column.COUNT] = np.where(counted, self.counts, 0)
        return save_batch(records, {table: NameTable.joined(parts) for table, parts in tables.items()}, folder)


def save_batch(records: Ids, tables: dict[str, NameTable], folder: Path) -> Path:
    """The files are those of an index's evidence, but in any order and with repeats."""
    folder.mkdir()
    save(folder / column.RECORDS, records)
    for table, texts in tables.items():
        texts.save(folder / table)
    return folder


def deal_batches(
    batches: list[Path], choose: Callable[[NDArray[Any], NDArray[Any]], Iterable[tuple[int, Offsets]]], folder: Path
) -> dict[int, Path]:
    """One batch for each period. `choose` is given first and last dates, and gives each period with its rows."""
    dealt: dict[int, _GrowingBatch] = {}
    for files in map(column.EvidenceFiles.open, batches):
        firsts, lasts = files.records[:, column.FIRST], files.records[:, column.LAST]
        firsts = _dates(np.where(firsts == column.NO_FIRST_DATE, 0, firsts), 0, 0)
        for period, rows in choose(firsts, _dates(lasts, MONTHS - 1, DAYS - 1)):
            if period not in dealt:
                dealt[period] = _GrowingBatch(folder / f"backlinks-of-{period}")
            dealt[period].add(files.records.take(rows, axis=0), files.texts)
    return {period: batch.folder for period, batch in dealt.items()}


class _GrowingBatch:
    """Many small batches would be slow to merge."""

    def __init__(self, folder: Path) -> None:
        self.folder = save_batch(np.zeros(0, np.uint32), dict.fromkeys(column.TABLES, NameTable.of([])), folder)
        self._texts: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()

    def add(self, records: Ids, tables: dict[str, NameTable]) -> None:
        """Takes over the records, and only the texts that they name."""
        for table, texts in tables.items():
            places = [place for place, name in column.TEXTS.items() if name == table]
            used, numbers = np.unique(records[:, places].ravel(), return_inverse=True)
            records[:, places] = numbers.reshape(-1, len(places)) + self._texts[table]
            own = texts.take(used)
            self._append(f"{table}.dat", own.text)
            self._append(f"{table}.off", own.offsets[1:] + self._bytes[table])
            self._texts[table] += len(own)
            self._bytes[table] += len(own.text)
        self._append(column.RECORDS, records)

    def _append(self, name: str, array: NDArray[Any]) -> None:
        with (self.folder / name).open("ab") as file:
            file.write(array.data)


def _known(texts: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(texts.is_valid().to_numpy(zero_copy_only=False))


def _encoded(texts: pa.Array) -> tuple[NameTable, Ids]:
    """The distinct texts, then the empty one for the nulls, and each row's number among them."""
    encoded = texts.dictionary_encode()
    distinct = pa.concat_arrays([encoded.dictionary.cast(pa.large_string()), pa.array([""], pa.large_string())])
    _, offsets, data = distinct.fill_null("").buffers()
    table = NameTable(np.frombuffer(data or b"", np.uint8), np.frombuffer(offsets, np.int64)[: len(distinct) + 1])
    return table, encoded.indices.cast(pa.uint32()).fill_null(len(distinct) - 1).to_numpy()


def _date_codes(dates: NDArray[Any], unknown_month: int, unknown_day: int) -> NDArray[Any]:
    years, months, days = dates // 10_000, dates // 100 % 100, dates % 100
    months, days = np.where(months, months, unknown_month), np.where(days, days, unknown_day)
    return np.asarray((years * MONTHS + months) * DAYS + days)


def _dates(codes: NDArray[Any], unknown_month: int, unknown_day: int) -> NDArray[Any]:
    """Undoes `_date_codes`."""
    years, months, days = codes // (MONTHS * DAYS), codes // DAYS % MONTHS, codes % DAYS
    months, days = np.where(months == unknown_month, 0, months), np.where(days == unknown_day, 0, days)
    return np.asarray(years * 10_000 + months * 100 + days, np.int32)
