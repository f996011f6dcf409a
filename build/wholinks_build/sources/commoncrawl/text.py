"""A release's gzipped text, a block of whole lines at a time, and the two kinds of line in it."""

import io
from collections.abc import Buffer, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from isal import igzip
from isal.igzip_lib import IsalError

from wholinks.errors import InputError, quoted
from wholinks_build.sources.checksums import Checksum
from wholinks_build.sources.commoncrawl.transfer import RemoteFile, RemoteReader
from wholinks_build.sources.tables.bits import trailing_zeros
from wholinks_build.work.arrays import Bytes, Ids, Offsets
from wholinks_build.work.kernel import inlined, kernel
from wholinks_build.work.progress import report

# Small enough to stay in the processor's cache between inflating and parsing.
BLOCK = 1 << 19
_TAB, _NEWLINE, _RETURN, _ZERO, _NINE = b"\t\n\r09"
_LARGEST_ID = 0xFFFFFFFE
_MOST_DIGITS = len(str(_LARGEST_ID))
_START = 512
_WORD = np.uint64(8)
_EACH_BYTE = 0x0101010101010101
_ZEROS, _PAST_NINE, _TOP_BITS = (np.uint64(byte * _EACH_BYTE) for byte in (_ZERO, 0x80 - 10, 0x80))
_SHORTEST_EDGE = len("0\t1\n")

type Published = Path | RemoteFile


class _Stored(io.RawIOBase):
    """A file's bytes as they are published. Reading them moves the progress bar and feeds the checksum."""

    def __init__(self, file: io.RawIOBase, size: int, checksum: Checksum | None) -> None:
        self._file, self._size, self._checksum, self._done = file, size, checksum, 0

    def readinto(self, buffer: Buffer) -> int:
        count = self._file.readinto(buffer) or 0
        self._done += count
        if self._checksum:
            self._checksum.update(memoryview(buffer)[:count])
        size = self._file.size if isinstance(self._file, RemoteReader) else self._size
        report(self._done / size if size else 0)
        return count


def line_blocks(path: Published, checksum: Checksum | None = None) -> Iterator[Bytes]:
    """Each block ends with a newline, and is overwritten by the next."""
    buffer = bytearray(BLOCK)
    view, held, is_gzipped = memoryview(buffer), 0, path.name.endswith(".gz")
    try:
        size = path.stat().st_size if isinstance(path, Path) else 0
        if isinstance(path, Path) and not size:
            raise InputError(f"{path} is empty. Download it again.")
        with path.open("rb", buffering=0) if isinstance(path, Path) else RemoteReader(path.url) as opened:
            stored = _Stored(opened, size, checksum)
            file: Any = igzip.open(stored) if is_gzipped else stored  # type: ignore[no-untyped-call]
            while count := file.readinto(view[held:]):
                end = buffer.rfind(b"\n", 0, held + count) + 1
                if end:
                    yield np.frombuffer(buffer, np.uint8, end)
                held += count - end
                buffer[:held] = buffer[end : end + held]
                if held == BLOCK:
                    raise InputError(f"{path} has a line of over {BLOCK:,} bytes, so it is no file of a release.")
    except EOFError:
        raise InputError(f"{path} is cut short: the gzip stream ends early. Download it again.") from None
    except (OSError, IsalError) as error:  # type: ignore[misc]
        raise InputError(
            f"{path} cannot be read: {getattr(error, 'strerror', None) or error}. Download it again."
        ) from None
    if held and not is_gzipped:
        raise InputError(f"{path} is cut short: its last line has no end.")
    if held:
        yield np.frombuffer(buffer[:held] + b"\n", np.uint8)


def first_bytes(path: Path) -> bytes:
    with closing(line_blocks(path)) as blocks:  # type: ignore[type-var]
        return next((block[:_START].tobytes() for block in blocks), b"")


def bad_line(path: Published, block: Bytes, in_block: int, before: int, cause: str) -> InputError:
    line = block.tobytes().split(b"\n")[in_block].decode(errors="replace")
    return InputError(f"{path}, line {before + in_block + 1:,}: {quoted(line)} {cause}.")


def edge_blocks(path: Published, hosts: int, checksum: Checksum | None = None) -> Iterator[tuple[Ids, Ids]]:
    """Sources and targets, all below `hosts`. Each block is overwritten by the next."""
    columns, lines = np.empty((2, BLOCK // _SHORTEST_EDGE + 1), np.uint32), 0
    for block in line_blocks(path, checksum):
        if (count := parse_edges(block, columns[0], columns[1])) < 0:
            raise bad_line(path, block, ~count, lines, "is not two ids with a tab between them")
        if columns[:, :count].max() >= hosts:
            line = int(np.argmax(columns[:, :count].max(axis=0) >= hosts))
            cause = f"has an id out of range: there are {hosts:,} vertices, so a part of them may be missing"
            raise bad_line(path, block, line, lines, cause)
        lines += count
        yield columns[0, :count], columns[1, :count]


@inlined
def _number_at(block: Bytes, at: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The number, and where its digits end. Up to eight are read at once, which spares a branch on their count."""
    number, ten = np.uint64(0), np.uint64(10)
    if at + _WORD <= np.uint64(len(block)):
        word = np.uint64(0)
        for byte in range(8):
            word |= np.uint64(block[at + np.uint64(byte)]) << np.uint64(8 * byte)
        word ^= _ZEROS
        digits = np.uint64(trailing_zeros((word | (word + _PAST_NINE)) & _TOP_BITS) >> 3)
        if not digits:
            return number, at
        # The digits go to the top of the word, and are joined in twos, fours and eights.
        word <<= (_WORD - digits) * _WORD
        word = (word * ten + (word >> np.uint64(8))) & np.uint64(0x00FF00FF00FF00FF)
        word = (word * np.uint64(100) + (word >> np.uint64(16))) & np.uint64(0x0000FFFF0000FFFF)
        number = (word * np.uint64(10_000) + (word >> np.uint64(32))) & np.uint64(0xFFFFFFFF)
        at += digits
    while np.uint64(block[at]) - np.uint64(_ZERO) < ten:
        number, at = number * ten + np.uint64(block[at]) - np.uint64(_ZERO), at + np.uint64(1)
    return number, at


@kernel
def parse_edges(block: Bytes, sources: Ids, targets: Ids) -> int:
    """Lines of two numbers. Returns how many, or the complement of the index of the first that is not."""
    at, line, end = np.uint64(0), np.uint64(0), np.uint64(len(block))
    one, most_digits = np.uint64(1), np.uint64(_MOST_DIGITS)
    # Unsigned differences wrap around, so one comparison tests both ends of a range.
    while at < end:
        start = at
        source, at = _number_at(block, start)
        if block[at] != _TAB or at - start - one >= most_digits:
            return ~int(np.int64(line))
        start = at + one
        target, at = _number_at(block, start)
        if at - start - one >= most_digits or max(source, target) > _LARGEST_ID:
            return ~int(np.int64(line))
        if block[at] != _NEWLINE:
            at += one
            if block[at - one] != _RETURN or block[at] != _NEWLINE:
                return ~int(np.int64(line))
        sources[line], targets[line] = source, target
        at, line = at + one, line + one
    return int(np.int64(line))


@kernel
def parse_named(block: Bytes, column: int, numbers: Offsets, starts: Offsets, lengths: Offsets) -> int:
    """Lines that start with a number and have a name in `column`. Returns as `parse_edges` does."""
    at = line = 0
    while at < len(block):
        start, number = at, 0
        while _ZERO <= block[at] <= _NINE:
            number, at = number * 10 + block[at] - _ZERO, at + 1
        if block[at] != _TAB or not 0 < at - start <= _MOST_DIGITS:
            return ~line
        tabs = 0
        while tabs < column and block[np.uint64(at)] != _NEWLINE:
            tabs, at = tabs + (block[np.uint64(at)] == _TAB), at + 1
        if tabs < column:
            return ~line
        numbers[line], starts[line] = number, at
        while block[np.uint64(at)] > _RETURN:
            at += 1
        lengths[line] = at - starts[line]
        while block[np.uint64(at)] != _NEWLINE:
            at += 1
        at, line = at + 1, line + 1
    return line
