"""Tables whose cells are separated by tabs, commas, semicolons, bars or runs of spaces.

The first lines tell the delimiter and the columns. The rest is cut into blocks of whole rows for `splitter`.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from wholinks_build.sources.limits import LONGEST_LINE
from wholinks_build.sources.tables.head import count_link_ends
from wholinks_build.sources.tables.splitter import SPACES, QuoteError, allows_quotes, lines_are_rows, split, unquote
from wholinks_build.sources.tables.table import HEAD_ROWS, Batch, Layout, Rows, Table
from wholinks_build.sources.tables.text import NEWLINE, Block, after_last_line, blocks, refuse_long_lines, without_lines

# Its rows are `year|source|target`, a separator and a count. Both signs together stand as their delimiter.
_UK_WEB_ARCHIVE = re.compile(r'"?\d{4}\|[^|\t]*\|[^|\t,;]*([\t,;])"?\d[^|]*$')
_UK_WEB_ARCHIVE_COLUMNS = ("2", "3")
_QUOTE = ord('"')
# How much of the text is looked at to tell its delimiter.
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _SAMPLE_CELLS = 50, 4096, 100
# In tab-separated text, a quote that stays open for longer is only a character.
_LONGEST_TAB_QUOTE = LONGEST_LINE // 8

csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))


class _Head(NamedTuple):
    rows: list[list[str]]
    ends: list[int]
    """The number of lines up to the end of each row."""


def delimited_table(
    first: bytes, chunks: Iterator[bytes], label: str, line: int = 1, delimiter: str = "", lenient: bool = False
) -> Table:
    """`first` is the start of the text, and `chunks` the rest of it. `lenient` is as for `split`."""
    lines = [text.decode(errors="replace") for text in islice(io.BytesIO(first), HEAD_ROWS)]
    refuse_long_lines(first, label, line)
    delimiter = delimiter or _delimiter(lines)
    head = _head(lines, delimiter)

    def batches(layout: Layout) -> Iterator[Batch]:
        skipped = head.ends[layout.skip - 1] if layout.skip else 0
        if skipped > layout.skip and not _is_strict_csv(lines[:skipped], delimiter):
            first_long_row = next(at for at, end in enumerate(head.ends) if end > at + 1)
            raise QuoteError(f"{label}, line {line + first_long_row}")
        text = chain([without_lines(first, skipped)], chunks)
        cut = partial(_after_last_row, delimiter) if allows_quotes(delimiter) else after_last_line
        return (partial(_rows, block, delimiter, layout, lenient) for block in blocks(text, label, line + skipped, cut))

    columns = _UK_WEB_ARCHIVE_COLUMNS if len(delimiter) == 2 else None
    return Table(label, head.rows, batches, columns, spaced=delimiter == SPACES)


def tab_separated(block: Block, width: int) -> Rows:
    """So many columns and nothing else."""
    return split(block, "\t", Layout(skip=0, wanted=tuple(range(width)), width=width, header=None), quoting=False)


def _rows(block: Block, delimiter: str, layout: Layout, lenient: bool) -> Rows:
    quoting = allows_quotes(delimiter) and b'"' in block.text
    if quoting and delimiter == "\t":
        # Most tab-separated files know no quoting. Quotes count only where lines are not rows, and if all close.
        if not lines_are_rows(block, delimiter, layout.width):
            with suppress(QuoteError):
                return split(block, delimiter, layout, quoting=True)
        rows = split(block, delimiter, layout, quoting=False, lenient=lenient)
        unquote(rows, layout)
        return rows
    return split(block, delimiter, layout, quoting, lenient)


def _head(lines: list[str], delimiter: str) -> _Head:
    if not allows_quotes(delimiter):
        rows = [line.split() if delimiter == SPACES else re.split(f"[{delimiter}]", line.rstrip()) for line in lines]
        return _Head(rows, list(range(1, len(lines) + 1)))
    head = _Head([], [])
    reader = csv.reader(_without_returns(lines), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        head.rows.append(row)
        head.ends.append(reader.line_num)
    return head


def _is_strict_csv(lines: list[str], delimiter: str) -> bool:
    try:
        list(csv.reader(_without_returns(lines), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _without_returns(lines: list[str]) -> list[str]:
    return [line.replace("\r", "") for line in lines]


def _delimiter(lines: list[str]) -> str:
    """The one that sets the most hosts apart in rows of one width."""
    if declared := re.match(r'"?sep=([,;|\t])', lines[0] if lines else ""):
        return declared[1]
    lines = [line[:_SAMPLE_CHARACTERS] for line in lines if line.strip() and line[0] not in "#%"][:_SAMPLE_LINES]
    dated = [found[1] for line in lines if (found := _UK_WEB_ARCHIVE.match(line))]
    if 2 * len(dated) > len(lines):
        return f"|{dated[0]}"

    def merit(delimiter: str) -> tuple[int, int]:
        rows = _head(lines, delimiter).rows
        widths = Counter(len(row) for row in rows if len(row) > 1)
        hosts = sum(count_link_ends(row[:_SAMPLE_CELLS]) for row in rows)
        # A list of single URLs may hold a few commas, which separate nothing.
        if delimiter != "\t" and 2 * widths.total() < len(rows):
            return 0, 0
        return hosts, max(widths.values(), default=0)

    return max("\t,;| ", key=merit)


def _after_last_row(delimiter: str, text: bytes) -> int:
    end = after_last_line(text)
    while end and (opening := _open_quote(text, end, delimiter)) >= 0:
        end = text.rfind(b"\n", 0, opening) + 1
    if delimiter == "\t" and len(text) - end > _LONGEST_TAB_QUOTE:
        return after_last_line(text)
    return end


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
        run_length = last - end + 1
        if run_length % 2:
            if end and text[end - 1] not in (NEWLINE, ord(delimiter)):
                break
            opening, is_open = max(opening, end), not is_open
    return opening if is_open else -1
