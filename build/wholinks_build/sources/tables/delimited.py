"""Tables whose cells are separated by tabs, commas, semicolons, bars or runs of spaces.

A block without quotes is only split. One with quotes goes to Arrow's CSV reader, and if anything about it is
irregular, to the standard library's, which can name the line.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError
from wholinks_build.sources.limits import LONGEST_LINE
from wholinks_build.sources.tables.bits import bits_of, pieces_between, quotes_pair_up
from wholinks_build.sources.tables.columns import looks_like_host
from wholinks_build.sources.tables.table import HEAD_ROWS, PADDING, Batch, Cells, Layout, Rows, Table
from wholinks_build.sources.tables.text import NEWLINE, Block, after_last_line, blocks, refuse_long_lines, without_lines
from wholinks_build.work.arrays import Offsets

if TYPE_CHECKING:
    from _csv import Reader

_SPACES = " "
# Its rows are `year|source|target`, a separator and a count. Both signs together stand as their delimiter.
_UK_WEB_ARCHIVE = re.compile(r'"?\d{4}\|[^|\t]*\|[^|\t,;]*([\t,;])"?\d[^|]*$')
_QUOTE = ord('"')

csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))


def delimited_table(first: bytes, chunks: Iterator[bytes], label: str, line: int = 1, delimiter: str = "") -> Table:
    """`first` is the start of the text, and `chunks` the rest of it."""
    lines = [text.decode(errors="replace") for text in islice(io.BytesIO(first), HEAD_ROWS)]
    refuse_long_lines(first, label, line)
    delimiter = delimiter or _delimiter(lines)
    head, ends = _head(lines, delimiter)

    def batches(layout: Layout) -> Iterator[Batch]:
        skipped = ends[layout.skip - 1] if layout.skip else 0
        if skipped > layout.skip and not _is_strict_csv(lines[:skipped], delimiter):
            raise _QuoteError(f"{label}, line {line + next(at for at, end in enumerate(ends) if end > at + 1)}")
        text = chain([without_lines(first, skipped)], chunks)
        cut = partial(_after_last_row, delimiter) if _has_quoting(delimiter) else after_last_line
        return (partial(_rows, block, delimiter, layout) for block in blocks(text, label, line + skipped, cut))

    return Table(label, head, batches, ("2", "3") if len(delimiter) == 2 else None)


def tab_separated(block: Block) -> Rows:
    """Two columns and nothing else."""
    return _Grid(block, "\t").rows(Layout(0, (0, 1), 2, None))


def _has_quoting(delimiter: str) -> bool:
    return len(delimiter) == 1 and delimiter != _SPACES


def _head(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the number of lines up to the end of each."""
    if _has_quoting(delimiter):
        reader = _csv_reader(lines, delimiter)
        rows = [(row, reader.line_num) for row in reader]
        return [row for row, _ in rows], [end for _, end in rows]
    cells = [line.split() if delimiter == _SPACES else re.split(f"[{delimiter}]", line.rstrip()) for line in lines]
    return cells, list(range(1, len(lines) + 1))


def _delimiter(lines: list[str]) -> str:
    """The one that sets the most hosts apart in rows of one width."""
    if declared := re.match(r'"?sep=([,;|\t])', lines[0] if lines else ""):
        return declared[1]
    lines = [line[:4096] for line in lines if line.strip() and line[0] not in "#%"][:50]
    dated = [found[1] for line in lines if (found := _UK_WEB_ARCHIVE.match(line))]
    if 2 * len(dated) > len(lines):
        return f"|{dated[0]}"

    def merit(delimiter: str) -> tuple[int, int]:
        rows = _head(lines, delimiter)[0]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        hosts = sum(min(2, sum(map(looks_like_host, row[:100]))) for row in rows)
        # A list of single URLs may hold a few commas, which separate nothing.
        if delimiter != "\t" and 2 * widths.total() < len(rows):
            return 0, 0
        return hosts, max(widths.values(), default=0)

    return max("\t,;| ", key=merit)


def _after_last_row(delimiter: str, text: bytes) -> int:
    end = after_last_line(text)
    while end and (opening := _open_quote(text, end, delimiter)) >= 0:
        end = text.rfind(b"\n", 0, opening) + 1
    # In tab-separated text, a quote that stays open for so long is only a character.
    return after_last_line(text) if delimiter == "\t" and len(text) - end > LONGEST_LINE // 8 else end


def _open_quote(text: bytes, end: int, delimiter: str) -> int:
    """Where the quoted cell that `end` lies in begins, or -1. It looks back only as far as it must.

    An even run of quotes changes nothing. An odd run opens or closes a cell if it follows a separator, and
    anywhere else it leaves no cell open.
    """
    opening, is_open = -1, False
    while (last := text.rfind(b'"', 0, end)) >= 0:
        end = last
        while end and text[end - 1] == _QUOTE:
            end -= 1
        if (last - end) % 2 == 0:
            if end and text[end - 1] not in (NEWLINE, ord(delimiter)):
                break
            opening, is_open = max(opening, end), not is_open
    return opening if is_open else -1


def _rows(block: Block, delimiter: str, layout: Layout) -> Rows:
    if not _has_quoting(delimiter) or b'"' not in block.text:
        return _Grid(block, delimiter).rows(layout)
    if delimiter != "\t":
        return _by_arrow(block, delimiter, layout) or _by_csv(block, delimiter, layout)
    # Most tab-separated files know no quoting. Quotes count only where the lines are not whole rows without them.
    grid = _Grid(block, delimiter)
    if not grid.is_even(layout.width):
        with suppress(_QuoteError):
            return _by_arrow(block, delimiter, layout) or _by_csv(block, delimiter, layout)
    return grid.rows(layout)


def _too_wide(place: str, width: int, layout: Layout) -> InputError:
    return InputError(
        f"{place}: the row has {width} cells and the table has {layout.width} columns, so its link cannot be told. "
        "Put quotes around a cell that holds the separator."
    )


def _fixes_width(delimiter: str, layout: Layout) -> bool:
    return _has_quoting(delimiter) and (delimiter != "\t" or layout.header is not None)


class _Grid:
    """The cells of a block in which every separator separates."""

    def __init__(self, block: Block, delimiter: str) -> None:
        self._block, self._delimiter = block, delimiter
        self._data = data = np.frombuffer(block.text + PADDING, np.uint8)
        self._bare = not any(sign in block.text for sign in (b"/", b"\r", b" ") if sign.decode() != delimiter)
        self._starts, self._stops = pieces_between(
            bits_of(data, " \t\r\n" if delimiter == _SPACES else delimiter + "\n")
        )

    def is_even(self, width: int) -> bool:
        """Whether every line has that many cells."""
        if len(self._stops) != width * self._block.line_count:
            return False
        return bool((self._data.take(self._stops[width - 1 :: width]) == NEWLINE).all())

    def rows(self, layout: Layout) -> Rows:
        width, data = layout.width, self._data
        aligned = self._delimiter == _SPACES and (self._starts == self._stops).any()
        if not aligned and self.is_even(width) and not self._doubtful(self._starts[::width]).any():
            spans = [(self._starts[at::width].copy(), self._stops[at::width].copy()) for at in layout.wanted]
            return Rows([Cells(data, *span, self._bare) for span in spans], self._block.place)
        return self._uneven_rows(layout)

    def _doubtful(self, line_starts: Offsets) -> NDArray[np.bool_]:
        """Comments and empty rows begin with a sign or a separator, and hardly any other row does."""
        leads = self._data.take(line_starts)
        separators: NDArray[np.bool_] = leads == ord(self._delimiter[0])
        return separators | (leads < ord("0"))

    def _uneven_rows(self, layout: Layout) -> Rows:
        ends_line = self._data.take(self._stops) == NEWLINE
        if self._delimiter == _SPACES:
            filled = np.flatnonzero((self._stops > self._starts) | ends_line)
            self._starts, self._stops, ends_line = self._starts[filled], self._stops[filled], ends_line[filled]
        lasts = np.flatnonzero(ends_line)
        widths = np.diff(lasts, prepend=-1)
        firsts = lasts - widths + 1
        lines = np.arange(len(lasts))
        if len(doubtful := np.flatnonzero(self._doubtful(self._starts.take(firsts)))):
            comments = np.isin(self._data[self._starts[firsts[doubtful]]], list(b"#%"))
            if layout.header is not None:
                comments &= widths[doubtful] != layout.width
            empty = self._are_blank(firsts[doubtful], lasts[doubtful])
            lines = np.delete(lines, doubtful[comments | empty])
            widths, firsts, lasts = widths[lines], firsts[lines], lasts[lines]
        if _fixes_width(self._delimiter, layout) and len(wide := np.flatnonzero(widths > layout.width)):
            wide = wide[~self._are_blank(firsts[wide] + layout.width, lasts[wide])]
            if len(wide):
                raise _too_wide(self._block.place(lines[wide[0]]), widths[wide[0]], layout)
        columns = []
        for column in layout.wanted:
            cells = np.minimum(firsts + column, lasts)
            starts, stops = self._starts.take(cells), self._stops.take(cells)
            np.copyto(starts, stops, where=widths <= column)
            columns.append(Cells(self._data, starts, stops, self._bare))
        return Rows(columns, lambda row: self._block.place(lines[row]))

    def _are_blank(self, firsts: Offsets, lasts: Offsets) -> NDArray[np.bool_]:
        """Which runs of cells hold nothing but spaces."""
        filled = (self._data > ord(" ")) & (self._data != ord(self._delimiter[0]))
        bounds = np.stack((self._starts[firsts], self._stops[lasts] + 1), axis=1).ravel()
        return ~np.logical_or.reduceat(filled, bounds)[::2]


def _by_arrow(block: Block, delimiter: str, layout: Layout) -> Rows | None:
    """None unless the block is so regular that every reader of CSV finds the same rows."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    if layout.header is None and (block.text.startswith((b"#", b"%")) or re.search(rb"\n[#%]", block.text)):
        return None
    wanted = [str(column) for column in layout.wanted]
    names = [str(column) for column in range(layout.width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block.text),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block.text) + 1),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.binary())),
        )
    except pa.ArrowException:
        return None
    if len(table) != block.line_count and not quotes_pair_up(np.frombuffer(block.text, np.uint8), delimiter):
        return None
    columns = [Cells.from_arrow(column) for column in table.columns]
    if _open_quote(block.text, len(block.text), delimiter) >= 0 or _may_hide_rows(columns[:2]):
        return None
    return Rows(columns, lambda row: block.place(next(islice(_records(block, delimiter, layout), row, None))[0]))


def _may_hide_rows(columns: list[Cells]) -> bool:
    """Whether a row may be an empty one, or an end of a link runs over several lines."""
    empty = np.logical_and.reduce([cells.stops - cells.starts < 2 for cells in columns])
    return bool(empty.any() or any((cells.data == NEWLINE).any() for cells in columns))


class _QuoteError(InputError):
    def __init__(self, place: str) -> None:
        super().__init__(
            f"{place}: a quote opens a cell and does not close it, so rows would be lost. "
            "The file is cut short, or the quote is a stray one."
        )


def _csv_reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> "Reader":
    lines = (line.replace("\r", "") for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _is_strict_csv(lines: list[str], delimiter: str) -> bool:
    try:
        list(_csv_reader(lines, delimiter, strict=True))
    except csv.Error:
        return False
    return True


def _by_csv(block: Block, delimiter: str, layout: Layout) -> Rows:
    records = list(_records(block, delimiter, layout))
    return Rows.of([row for _, row in records], layout.wanted, lambda row: block.place(records[row][0]))


def _records(block: Block, delimiter: str, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """The rows that are neither empty nor comments, each with the number of its first line in the block."""
    lines = list(block.lines())
    line = 0
    while line < len(lines):
        if lines[line][0] in "#%" and (layout.header is None or lines[line].count(delimiter) + 1 < layout.width):
            line += 1
            continue
        # The line after the last shows a quote that is still open.
        reader = _csv_reader((lines[at] if at < len(lines) else "\n" for at in range(line, len(lines) + 1)), delimiter)
        row = next(reader)
        if reader.line_num > 1:
            ends = [row[at] for at in layout.wanted[:2] if at < len(row)]
            swallows = any("\n" in end.strip() and delimiter in end for end in ends)
            if swallows or not _is_strict_csv(lines[line : line + reader.line_num], delimiter):
                raise _QuoteError(block.place(line))
        if _fixes_width(delimiter, layout) and "".join(row[layout.width :]).strip():
            raise _too_wide(block.place(line), len(row), layout)
        if "".join(row).strip():
            yield line, row
        line += reader.line_num
