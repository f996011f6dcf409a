"""A short list of sites that a person made, for `--around` and `--drop`.

A misread line would publish a site that was to be withheld, or delete one that was not. So nothing is guessed.
"""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wholinks.errors import InputError, quoted
from wholinks.names import host_of
from wholinks.suffixes import without_www
from wholinks_build.sources.members import Member
lazy from wholinks_build.sources.tables.head import looks_like_host, plain
lazy from wholinks_build.sources.tables.sniffing import tables
lazy from wholinks_build.sources.tables.table import Layout
lazy from wholinks_build.sources.tables.text import utf8_chunks

_LARGEST_FILE = 64 << 20
_BINARY_TABLES = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# In a table a cell may hold a #, so only a host that stands alone can have a comment after it.
_COMMENTED_HOST = re.compile(r'\s*([^\s,;|"#]+\.[^\s,;|"]+)\s+#.*')
_CELL = re.compile(r'(?:^|[\t,;|]) *("(?:[^"]|"")*"|[^\t,;|]*)')
_HOST_COLUMN = re.compile(r"(?:host|hostname|domain|domainname|site|website|homepage|url|link|address)s?")
_HEADING = re.compile(r"(?i)(?:\w+ )?(?:host|domain|site|website|url)s?(?: \w+){0,2}")
# These say that a word without a dot is meant as a name.
_MARKS = ("*.", ".", "//")


class _Row(NamedTuple):
    place: str
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")

    def refusal(self, cause: str, fix: str = "Put one host or URL on each line.") -> InputError:
        return InputError(f"{self.place}: {quoted(', '.join(filter(None, self.cells)))} {cause}. {fix}")


def read_host_list(path: Path) -> list[str]:
    """One host or URL a row, in any column. Blank rows, `#` comments, a header and its title are passed over."""
    everything = [row for row in _rows(path) if any(row.cells)]
    rows = [row for row in everything if not row.is_comment]
    first_host = next((at for at, row in enumerate(rows) if any(map(_hosts_in, row.cells))), None)
    headers = [at for at, row in enumerate(rows[:first_host]) if _is_header(row)]
    header = rows[headers[-1]].cells if headers else []
    for row in everything:
        if row.is_comment and len(row.cells) == len(header) > 1 and any(map(_hosts_in, row.cells)):
            raise row.refusal("may be a comment or a row of the table", "Take out the #, or the whole row.")
    rows = rows[headers[-1] + 1 :] if headers else rows
    hosts = [_host_of_row(row, header, words_are_names=first_host is None) for row in rows if row.cells != header]
    if not hosts:
        raise InputError(f"{path} names no host. Put one host or URL on each line.")
    return list(dict.fromkeys(hosts))


def _rows(path: Path) -> Iterator[_Row]:
    try:
        member = Member(path, str(path), path.stat().st_size)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if path.is_fifo():  # Such as <(sort list.txt), which has no size and cannot be read twice.
        with path.open("rb") as pipe, tempfile.NamedTemporaryFile() as copy:
            copy.write(pipe.read(_LARGEST_FILE + 1))
            copy.flush()
            yield from _rows_of(Member(Path(copy.name), str(path), copy.tell()))
    else:
        yield from _rows_of(member)


def _rows_of(member: Member) -> Iterator[_Row]:
    if member.start().startswith(_BINARY_TABLES):
        yield from _binary_rows(member)
        return
    text = bytearray()
    with member.open() as stream:
        for chunk in utf8_chunks(stream):
            text += chunk
            if len(text) > _LARGEST_FILE:
                raise InputError(f"{member.label} is over {_LARGEST_FILE >> 20} MiB, the limit for a list of hosts.")
    for number, line in enumerate(text.decode(errors="replace").split("\n"), 1):
        if not line.startswith(("sep=", '"sep=')):
            commented = _COMMENTED_HOST.fullmatch(line.rstrip())
            cells = _CELL.findall(commented[1] if commented else line)
            yield _Row(f"{member.label}, line {number}", [cell.strip().strip("\"'<>").strip() for cell in cells])


def _binary_rows(member: Member) -> Iterator[_Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for table in tables(member, Path(scratch)):
            width = max(map(len, table.head), default=0)
            if table.named:
                yield _Row(table.label, table.head[0])
            for batch in table.batches(Layout(0, tuple(range(width)), width, None)):
                rows = batch()
                for row in range(len(rows.columns[0])):
                    yield _Row(rows.place(row), [cells[row].strip() for cells in rows.columns])


def _is_header(row: _Row) -> bool:
    names = [plain(cell) for cell in row.cells if cell]
    if any("." in cell for cell in row.cells):
        return False
    return any(map(_HOST_COLUMN.fullmatch, names)) or any(map(_HEADING.fullmatch, row.cells)) or names == ["name"]


def _hosts_in(cell: str) -> list[str]:
    """The hosts of a cell that holds nothing else. A URL's path may hold spaces."""
    words = [word.strip("\"'<>") for word in re.split(r"[\s,;]+", cell) if word]
    hosts = [_marked(word) or (host_of(word) if looks_like_host(word) else None) for word in words]
    if hosts and hosts[0] and (all(hosts) or "/" in words[0]):
        return [host for host in hosts if host]
    return []


def _marked(word: str) -> str | None:
    return host_of(word.removeprefix("*").removeprefix(".")) if word.startswith(_MARKS) else None


def _host_of_row(row: _Row, header: list[str], words_are_names: bool) -> str:
    columns = [at for at, name in enumerate(header) if _HOST_COLUMN.fullmatch(plain(name))]
    named_column = len(columns) == 1 and len(row.cells) == len(header)
    cells = [row.cells[columns[0]]] if named_column else [cell for cell in row.cells if cell]
    hosts = [host for cell in cells for host in _hosts_in(cell)]
    if len(set(map(without_www, hosts))) > 1:
        raise row.refusal("names several hosts", "Put one on each line, or call its column `host` in a header.")
    if hosts:
        return hosts[0]
    word = host_of(cells[0]) if len(cells) == 1 else None
    if word is None:
        raise row.refusal("names no host", "Put one host or URL on each line. In a header, call their column `host`.")
    if not words_are_names:
        # A heading such as "News" is also a top-level domain.
        raise row.refusal("may be a heading", f"Put # before it, or write *.{word} if it is a name.")
    return word
