"""A release's gzipped text, a block of whole lines at a time, and the two kinds of line in it."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from isal import igzip
from isal.igzip_lib import IsalError

from wholinks.errors import InputError, quoted
from wholinks_build.work.arrays import Bytes, Ids, Offsets
from wholinks_build.work.kernel import kernel
from wholinks_build.work.progress import report

# Small enough to stay in the processor's cache between inflating and parsing.
BLOCK = 1 << 19
_TAB, _NEWLINE, _RETURN, _ZERO, _NINE = b"\t\n\r09"
_LARGEST_ID = 0xFFFFFFFE
_MOST_DIGITS = len(str(_LARGEST_ID))
_START = 512


def line_blocks(path: Path) -> Iterator[Bytes]:
    """Each block ends with a newline, and is overwritten by the next."""
    buffer = bytearray(BLOCK)
    view, held = memoryview(buffer), 0
    try:
        if not (size := path.stat().st_size):
            raise InputError(f"{path} is empty. Download it again.")
        with path.open("rb") as stored:
            file: Any = igzip.open(stored) if path.suffix == ".gz" else stored  # type: ignore[no-untyped-call]
            while count := file.readinto(view[held:]):
                report(stored.tell() / size)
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
    if held and path.suffix != ".gz":
        raise InputError(f"{path} is cut short: its last line has no end.")
    if held:
        yield np.frombuffer(buffer[:held] + b"\n", np.uint8)


def first_bytes(path: Path) -> bytes:
    with closing(line_blocks(path)) as blocks:  # type: ignore[type-var]
        return next((block[:_START].tobytes() for block in blocks), b"")


def bad_line(path: Path, block: Bytes, in_block: int, before: int, cause: str) -> InputError:
    line = block.tobytes().split(b"\n")[in_block].decode(errors="replace")
    return InputError(f"{path}, line {before + in_block + 1:,}: {quoted(line)} {cause}.")


@kernel
def parse_edges(block: Bytes, sources: Ids, targets: Ids) -> int:
    """Lines of two numbers. Returns how many, or the complement of the index of the first that is not."""
    at, line, end = np.uint64(0), np.uint64(0), np.uint64(len(block))
    one, ten, zero = np.uint64(1), np.uint64(10), np.uint64(_ZERO)
    most_digits = np.uint64(_MOST_DIGITS)
    # Unsigned differences wrap around, so one comparison tests both ends of a range.
    while at < end:
        start, source, target = at, np.uint64(0), np.uint64(0)
        while np.uint64(block[at]) - zero < ten:
            source, at = source * ten + np.uint64(block[at]) - zero, at + one
        if block[at] != _TAB or at - start - one >= most_digits:
            return ~int(np.int64(line))
        start = at = at + one
        while np.uint64(block[at]) - zero < ten:
            target, at = target * ten + np.uint64(block[at]) - zero, at + one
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
