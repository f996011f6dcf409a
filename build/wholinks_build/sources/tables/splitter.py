"""Splits a block of delimited text into rows and cells. Comments and empty rows are left out.

A quote at the start of a cell, or after spaces there, opens it. The next quote that is not doubled closes it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError
from wholinks.wording import counted
from wholinks_build.sources.tables.bits import places_of
from wholinks_build.sources.tables.table import PADDING, Cells, Layout, Rows
from wholinks_build.sources.tables.text import NEWLINE, Block
from wholinks_build.work.arrays import Bytes, Offsets
from wholinks_build.work.kernel import kernel

SPACES = " "
"""The delimiter that stands for any run of spaces and tabs."""

_QUOTE, _SPACE, _RETURN, _HASH, _PERCENT = b'" \r#%'
_NO_FAULT, _STRAY_QUOTE, _TOO_WIDE = range(3)


class QuoteError(InputError):
    def __init__(self, place: str) -> None:
        super().__init__(
            f"{place}: a quote opens a cell and does not close it, so rows would be lost. "
            "The file is cut short, or the quote is a stray one."
        )


class _Dialect(NamedTuple):
    delimiter: int
    width: int
    ends: int
    has_header: bool
    refuses_wider_rows: bool
    empties_wider_rows: bool


def allows_quotes(delimiter: str) -> bool:
    return len(delimiter) == 1 and delimiter != SPACES


def lines_are_rows(block: Block, delimiter: str, width: int) -> bool:
    """Whether every line has that many cells, if quotes are only characters."""
    data = np.frombuffer(block.text, np.uint8)
    separators = places_of(data, _separators(delimiter))[:-1]
    if len(separators) != width * block.line_count:
        return False
    return bool((data.take(separators[width - 1 :: width]) == NEWLINE).all())


def split(block: Block, delimiter: str, layout: Layout, quoting: bool, lenient: bool = False) -> Rows:
    """Without `quoting`, a quote is only a character.

    With `lenient`, a row with too many cells is no error. It keeps its first wanted cell, and so gives no link.
    `Rows.too_wide` marks it.
    """
    data = np.concatenate([np.frombuffer(part, np.uint8) for part in (block.text, PADDING)])
    separators = places_of(data, _separators(delimiter))
    quotes = places_of(data, b'"') if quoting else separators[:0]
    has_header = layout.header is not None
    refuses_wider_rows = allows_quotes(delimiter) and (delimiter != "\t" or has_header)
    dialect = _Dialect(
        ord(delimiter[0]), layout.width, layout.ends, has_header, refuses_wider_rows and not lenient, lenient
    )
    row_starts = np.empty(block.line_count, np.int64)
    starts, stops = np.empty((2, len(layout.wanted), block.line_count), np.int64)
    wanted, emptied = np.array(layout.wanted), np.zeros(block.line_count, np.bool_)
    count, fault, width = _split(data, separators, quotes, dialect, wanted, row_starts, starts, stops, emptied)

    def place(row: int) -> str:
        return block.place(block.text.count(b"\n", 0, row_starts[row]))

    if fault == _STRAY_QUOTE:
        raise QuoteError(place(count))
    if fault == _TOO_WIDE:
        raise InputError(
            f"{place(count)}: the row has {width} cells and the table has {counted(layout.width, 'column')}, "
            "so its link cannot be told. Put quotes around a cell that holds the separator."
        )
    bare = not any(sign.encode() in block.text for sign in "/\r " if sign != delimiter)
    columns = [Cells(data, starts[at, :count], stops[at, :count], bare) for at in range(len(starts))]
    return Rows(columns, place, emptied[:count] if lenient else None)


def unquote(rows: Rows, layout: Layout) -> None:
    """For rows that were split without quoting: takes the quotes off each cell that is quoted whole, in place."""
    done: dict[int, Cells] = {}
    for at, cells in zip(layout.wanted, rows.columns, strict=True):
        if at in done:
            cells.starts[:], cells.stops[:] = done[at].starts, done[at].stops
        else:
            _unquote(cells.data, cells.starts, cells.stops)
            done[at] = cells


def _separators(delimiter: str) -> bytes:
    return b" \t\r\n" if delimiter == SPACES else f"{delimiter}\n".encode()


@kernel
def _split(
    data: Bytes,
    separators: Offsets,
    quotes: Offsets,
    dialect: _Dialect,
    wanted: Offsets,
    row_starts: Offsets,
    starts: Offsets,
    stops: Offsets,
    emptied: NDArray[np.bool_],
) -> tuple[int, int, int]:
    """Returns the number of good rows, and the fault and the width of the row after them.

    Quoted cells are unescaped in place. Indices are unsigned, which spares Numba's test for negative ones.
    """
    cell_starts, cell_stops = np.empty(dialect.width, np.int64), np.empty(dialect.width, np.int64)
    text_end = len(data) - len(PADDING)
    at = rows = separator = quote = 0
    while at < text_end:
        row_starts[np.uint64(rows)] = at
        if dialect.delimiter == _SPACE:
            while at == separators[np.uint64(separator)] and data[np.uint64(at)] != NEWLINE:
                at, separator = at + 1, separator + 1

        # Under a header, a line with a comment's sign is a row if it has the table's width.
        has_comment_sign = data[np.uint64(at)] in (_HASH, _PERCENT)
        if has_comment_sign:
            last = separator
            while data[separators[last]] != NEWLINE:
                last += 1
            if not dialect.has_header or last - separator + 1 < dialect.width:
                at, separator = separators[last] + 1, last + 1
                continue

        width = filled_width = 0
        spans_lines = is_malformed = ends_row = False
        while not ends_row:
            start = opening = at
            stop = separators[np.uint64(separator)]
            while len(quotes) and data[np.uint64(opening)] == _SPACE:
                opening += 1
            if len(quotes) and data[np.uint64(opening)] == _QUOTE:
                while quotes[np.uint64(quote)] <= opening:
                    quote += 1
                first_quote = quote
                while quotes[np.uint64(quote)] < text_end and data[np.uint64(quotes[np.uint64(quote)] + 1)] == _QUOTE:
                    quote += 2
                closing = quotes[np.uint64(quote)]
                if closing >= text_end:
                    return rows, _STRAY_QUOTE, width
                while stop < closing:
                    spans_lines |= data[np.uint64(stop)] == NEWLINE
                    separator += 1
                    stop = separators[np.uint64(separator)]
                for after in range(closing + 1, stop):
                    is_malformed |= data[after] != _RETURN
                start = opening + 1
                is_plain = quote == first_quote and stop == closing + 1
                stop = closing if is_plain else _unescape(data, start, closing, stop)

            at = separators[np.uint64(separator)] + 1
            ends_row = data[np.uint64(at - 1)] == NEWLINE
            separator += 1
            if dialect.delimiter == _SPACE and start == stop:
                continue
            if width < dialect.width:
                cell_starts[np.uint64(width)], cell_stops[np.uint64(width)] = start, stop
            width += 1
            while start < stop and data[np.uint64(start)] <= _SPACE:
                start += 1
            if start < stop:
                filled_width = width

        is_emptied = dialect.empties_wider_rows and filled_width > dialect.width
        for column in range(len(wanted)):
            cell = wanted[column]
            start = stop = at - 1
            if cell < width and not (is_emptied and column):
                start, stop = cell_starts[np.uint64(cell)], cell_stops[np.uint64(cell)]
            starts[column, np.uint64(rows)], stops[column, np.uint64(rows)] = start, stop
            is_link_end = column < dialect.ends
            if spans_lines and is_link_end:
                is_malformed |= _holds_rows(data[start:stop], dialect.delimiter)
        if spans_lines and is_malformed:
            return rows, _STRAY_QUOTE, width
        if filled_width == 0 or (has_comment_sign and width != dialect.width):
            continue
        if dialect.refuses_wider_rows and filled_width > dialect.width:
            return rows, _TOO_WIDE, width
        if is_emptied:
            emptied[rows] = True
        rows += 1
    return rows, _NO_FAULT, 0


@kernel
def _unquote(data: Bytes, starts: Offsets, stops: Offsets) -> None:
    for row in range(len(starts)):
        start, closing = starts[row], stops[row] - 1
        if closing > start and data[closing] == _RETURN:
            closing -= 1
        if closing <= start or data[start] != _QUOTE or data[closing] != _QUOTE:
            continue
        at, is_plain = start + 1, True
        while at < closing and (data[np.uint64(at)] != _QUOTE or data[np.uint64(at + 1)] == _QUOTE):
            is_doubled = data[np.uint64(at)] == _QUOTE
            is_plain &= not is_doubled
            at += 1 + is_doubled
        if at == closing:
            starts[row] = start + 1
            stops[row] = closing if is_plain else _unescape(data, start + 1, closing, closing + 1)


@kernel
def _unescape(data: Bytes, start: int, closing: int, stop: int) -> int:
    """Makes doubled quotes single and takes out the closing one. Returns where the cell now stops."""
    read = written = start
    while read < stop:
        if read != closing:
            data[written] = data[read]
            written += 1
        is_doubled = read < closing and data[read] == _QUOTE
        read += 2 if is_doubled else 1
    return written


@kernel
def _holds_rows(cell: Bytes, delimiter: int) -> bool:
    """Whether a cell has a delimiter, and text on several lines."""
    has_delimiter = has_text = has_break = has_several_lines = False
    for byte in cell:
        has_delimiter |= byte == delimiter
        has_break |= has_text and byte == NEWLINE
        has_several_lines |= has_break and byte > _SPACE
        has_text |= byte > _SPACE
    return has_delimiter and has_several_lines
