"""Parquet files and the sheets of workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO, Any

lazy import pyarrow as pa
lazy from pyarrow import parquet
lazy from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from wholinks.errors import InputError, quoted
from wholinks_build.sources.limits import FREELY_UNPACKED, LARGEST_WORKBOOK, MIB, MOST_CELLS, MOST_GROWTH
from wholinks_build.sources.tables.table import HEAD_ROWS, Batch, Cells, Layout, Rows, Table, cell_text

_BATCH_ROWS = 1 << 14
# A sheet declares its range of cells within so many bytes.
_SHEET_START = 4096
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="([A-Z]+)([0-9]+):([A-Z]+)([0-9]+)"')


@contextmanager
def _reading(label: str, kind: str, *errors: type[Exception]) -> Iterator[None]:
    failures: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except InputError:
        raise
    except failures as error:
        raise InputError(f"{label}: it cannot be read as {kind}; it may be cut short: {quoted(error, 160)}.") from None


def parquet_table(file: IO[bytes], label: str) -> Table:
    reading = partial(_reading, label, "Parquet", pa.ArrowException, ValueError, OverflowError)
    with reading():
        source = parquet.ParquetFile(file, buffer_size=MIB, pre_buffer=False)
        groups = [source.metadata.row_group(number) for number in range(source.num_row_groups)]
        if sum(group.total_byte_size for group in groups) > max(FREELY_UNPACKED, MOST_GROWTH * file.seek(0, 2)):
            raise InputError(f"{label}: it unpacks to more than {MOST_GROWTH} times its size, which is the limit.")
        names = [field.name for field in source.schema_arrow if not pa.types.is_nested(field.type)]
        start = next(source.iter_batches(HEAD_ROWS, columns=names), None)
        columns = [Cells.from_arrow(column) for column in start.columns] if start else []

    def rows(batch: Any, wanted: list[str], before: int) -> Rows:
        with reading():
            return Rows(
                [Cells.from_arrow(batch[name]) for name in wanted], lambda row: f"{label}, row {before + row + 1}"
            )

    def batches(layout: Layout) -> Iterator[Batch]:
        wanted, before = [names[at] for at in layout.wanted], 0
        with reading():
            for batch in source.iter_batches(_BATCH_ROWS, columns=wanted, use_threads=False):
                yield partial(rows, batch, wanted, before)
                before += len(batch)

    head = [[cells[row] for cells in columns] for row in range(len(start) if start else 0)]
    return Table(label, [names, *head], batches, named=True)


def sheets(file: IO[bytes], label: str) -> Iterator[Table]:
    with _reading(label, "a workbook", CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        if zipfile.is_zipfile(file):
            _refuse_large(file, label)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is not None:
                place = f"{label}, sheet {quoted(name)}"
                head = [[cell_text(value) for value in row] for row in islice(sheet.iter_rows(), HEAD_ROWS)]
                yield Table(place, head, partial(_sheet_batches, sheet, place), optional=len(names) > 1)


def _refuse_large(file: IO[bytes], label: str) -> None:
    """A sheet is loaded whole, as a rectangle that takes in its farthest cell."""
    with zipfile.ZipFile(file) as book:
        entries = book.infolist()
        if not any(entry.filename.startswith("xl/") or entry.filename == "content.xml" for entry in entries):
            raise InputError(f"{label}: it is a ZIP inside another packed file. Unpack it first.")
        packed = sum(entry.compress_size for entry in entries)
        limit = min(LARGEST_WORKBOOK, max(FREELY_UNPACKED, MOST_GROWTH * packed))
        if sum(entry.file_size for entry in entries) > limit:
            raise InputError(
                f"{label}: the workbook unpacks to more than the limit of {limit // MIB} MiB. Save it as CSV."
            )
        for entry in entries:
            with book.open(entry) as part:
                extent = _EXTENT.search(part.read(_SHEET_START))
            if extent and _cells(*extent.groups()) > MOST_CELLS:
                raise InputError(f"{label}: a sheet spans more than the limit of {MOST_CELLS:,} cells. Save it as CSV.")


def _cells(left: bytes, top: bytes, right: bytes, bottom: bytes) -> int:
    columns = _column_number(right) - _column_number(left) + 1
    rows = int(bottom) - int(top) + 1
    return columns * rows


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_batches(sheet: Any, label: str, layout: Layout) -> Iterator[Batch]:
    def rows(found: list[tuple[int, list[object]]]) -> Rows:
        texts = [[cell_text(row[at]) for at in layout.wanted] for _, row in found]
        return Rows.of(texts, range(len(layout.wanted)), lambda row: f"{label}, row {found[row][0]}")

    numbered = islice(enumerate(sheet.iter_rows(), 1), layout.skip, None)
    filled = ((number, row) for number, row in numbered if row.count("") < len(row))
    while found := list(islice(filled, _BATCH_ROWS)):
        yield partial(rows, found)
