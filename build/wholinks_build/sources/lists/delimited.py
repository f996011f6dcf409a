"""Tables whose cells are separated by tabs, commas, semicolons, bars or runs of spaces.

A block without quotes is only split. One with quotes goes to Arrow's CSV reader, and if anything about it is
irregular, to the standard library's, which can name the line.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import numpy as np

from wholinks.errors import InputError
from wholinks_build.sources.limits import LONGEST_LINE
from wholinks_build.sources.lists.columns import looks_like_host
from wholinks_build.sources.lists.table import HEAD_ROWS, PADDING, Batch, Cells, Layout, Rows, Table
from wholinks_build.sources.lists.text import NEWLINE, Block, after_last_line, blocks, refuse_long_lines, without_lines
from wholinks_build.work.arrays import Bytes, Offsets

_SPACES = " "
_YEAR_AND_HOSTS = "|\t"
_UK_WEB_ARCHIVE = re.compile(r"\d{4}\|[^|\t]*\|[^|\t]*\t")
_QUOTE, _RETURN = b'"\r'

csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))


def delimited_table(first: bytes, chunks: Iterator[bytes], label: str, line: int = 1, delimiter: str = "") -> Table:
    """`first` is the start of the text, and `chunks` the rest of it."""
    lines = [text.decode(errors="replace") for text in islice(io.BytesIO(first), HEAD_ROWS)]
    refuse_long_lines(first, label, line)
    delimiter = delimiter or _delimiter(lines)
    head, ends = _head(lines, delimiter)

    def batches(layout: Layout) -> Iterator[Batch]:
        skipped = ends[layout.skip - 1] if layout.skip else 0
        text = chain([without_lines(first, skipped)], chunks)
        cut = partial(_after_last_row, delimiter) if _has_quoting(delimiter) else after_last_line
        return (partial(_rows, block, delimiter, layout) for block in blocks(text, label, line + skipped, cut))

    return Table(label, head, batches, ("2", "3") if delimiter == _YEAR_AND_HOSTS else None)


def tab_separated(block: Block) -> Rows:
    """Two columns and nothing else."""
    return _Grid(block, "\t").rows(Layout(0, (0, 1), 2, None))


def _has_quoting(delimiter: str) -> bool:
    return delimiter not in (_SPACES, _YEAR_AND_HOSTS)


def _head(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the number of lines up to the end of each."""
    if _has_quoting(delimiter):
        reader = csv.reader((line.replace("\r", "") for line in lines), delimiter=delimiter, skipinitialspace=True)
        rows = [(row, reader.line_num) for row in reader]
        return [row for row, _ in rows], [end for _, end in rows]
    cells = [line.split() if delimiter == _SPACES else re.split(r"[|\t]", line.rstrip()) for line in lines]
    return cells, list(range(1, len(lines) + 1))


def _delimiter(lines: list[str]) -> str:
    """The one that sets the most hosts apart in rows of one width."""
    if declared := re.match(r'"?sep=([,;|\t])', lines[0] if lines else ""):
        return declared[1]
    lines = [line[:4096] for line in lines if line.strip() and line[0] not in "#%"][:50]
    if 2 * sum(bool(_UK_WEB_ARCHIVE.match(line)) for line in lines) > len(lines):
        return _YEAR_AND_HOSTS

    def merit(delimiter: str) -> tuple[int, int]:
        rows = _head(lines, delimiter)[0]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        even = max(widths.values(), default=0)
        return sum(min(2, sum(map(looks_like_host, row))) for row in rows) + even, -(delimiter == _SPACES)

    def splits_urls(delimiter: str) -> bool:
        """A list of single URLs may hold commas, and they separate nothing."""
        return 2 * sum(delimiter in line for line in lines) < len(lines)

    return max((mark for mark in "\t,;| " if mark == "\t" or not splits_urls(mark)), key=merit)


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
    if (grid.widths != layout.width).any():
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
        marks = data == NEWLINE
        for mark in " \t\r" if delimiter == _SPACES else delimiter:
            marks |= data == ord(mark)
        stops = np.flatnonzero(marks)
        starts = np.concatenate(([0], stops[:-1] + 1))
        ends_line = data.take(stops) == NEWLINE
        if delimiter == _SPACES:
            filled = (stops > starts) | ends_line
            starts, stops, ends_line = starts[filled], stops[filled], ends_line[filled]
        self._starts, self._stops = starts, stops
        self._lasts = np.flatnonzero(ends_line)
        self.widths = np.diff(self._lasts, prepend=-1)

    def rows(self, layout: Layout) -> Rows:
        widths, lasts = self.widths, self._lasts
        firsts = lasts - widths + 1
        leads = self._data.take(self._starts.take(firsts))
        lines = np.arange(len(lasts))
        # Comments and empty rows begin with a sign or a separator, and hardly any other row does.
        if len(doubtful := np.flatnonzero((leads < ord("0")) | (leads == ord(self._delimiter[0])))):
            comments = np.isin(leads[doubtful], list(b"#%"))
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
            columns.append(Cells(self._data, starts, stops))
        return Rows(columns, lambda row: self._block.place(lines[row]))

    def _are_blank(self, firsts: Offsets, lasts: Offsets) -> np.ndarray:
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
    if len(table) != block.line_count and not _quotes_pair_up(np.frombuffer(block.text, np.uint8), delimiter):
        return None
    columns = [Cells.from_arrow(column) for column in table.columns]
    if _open_quote(block.text, len(block.text), delimiter) >= 0 or _may_hide_rows(columns[:2]):
        return None
    return Rows(columns, lambda row: block.place(next(islice(_records(block, delimiter, layout), row, None))[0]))


def _quotes_pair_up(data: Bytes, delimiter: str) -> bool:
    quotes = np.flatnonzero(data == _QUOTE)
    edges = np.zeros(256, np.bool_)
    edges[[ord(delimiter), NEWLINE, _RETURN, _QUOTE]] = True
    return bool(edges.take(data.take(quotes[::2] - 1)).all() and edges.take(data.take(quotes[1::2] + 1)).all())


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


def _by_csv(block: Block, delimiter: str, layout: Layout) -> Rows:
    records = list(_records(block, delimiter, layout))
    return Rows.of([row for _, row in records], layout.wanted, lambda row: block.place(records[row][0]))


def _records(block: Block, delimiter: str, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """The rows that are neither empty nor comments, each with the number of its first line in the block."""
    lines = [line.replace("\r", "") for line in block.lines()]
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    line = 0
    while line < len(lines):
        if lines[line][0] in "#%" and (layout.header is None or lines[line].count(delimiter) + 1 < layout.width):
            line += 1
            continue
        # The line after the last shows a quote that is still open.
        reader = read(lines[at] if at < len(lines) else "\n" for at in range(line, len(lines) + 1))
        row = next(reader)
        if reader.line_num > 1:
            try:
                next(read(lines[line : line + reader.line_num], strict=True))
            except csv.Error:
                raise _QuoteError(block.place(line)) from None
            if any("\n" in row[at].strip() for at in layout.wanted[:2] if at < len(row) and delimiter in row[at]):
                raise _QuoteError(block.place(line))
        if _fixes_width(delimiter, layout) and "".join(row[layout.width :]).strip():
            raise _too_wide(block.place(line), len(row), layout)
        if "".join(row).strip():
            yield line, row
        line += reader.line_num
