"""Cuts a stream of text into blocks of whole rows, as UTF-8."""

import codecs
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import webencodings

from wholinks.errors import InputError
from wholinks_build.sources.limits import LONGEST_LINE, MIB

# The same for every budget, so that no result can depend on where blocks end.
BLOCK = MIB
NEWLINE = ord("\n")
_LIMIT = f"the limit of {LONGEST_LINE // MIB} MiB"
_SAMPLE = 1 << 16
_DOS_END_OF_FILE = b"\x1a"


@dataclass(frozen=True)
class Block:
    text: bytes
    """It ends in a newline."""
    label: str
    first_line: int
    line_count: int

    def place(self, line: int) -> str:
        """Where the block's line of that number, from 0, is."""
        return f"{self.label}, line {self.first_line + line}"

    def lines(self) -> Iterator[str]:
        return (line.decode(errors="replace") for line in io.BytesIO(self.text))


def utf8_chunks(stream: io.BufferedReader) -> Iterator[bytes]:
    chunks = iter(partial(stream.read, BLOCK), b"")
    first = next(chunks, b"")
    _, encoding = webencodings.decode(first[:3], "utf-8")
    if encoding.name == "utf-8":
        chunks = chain([first.removeprefix(codecs.BOM_UTF8)], chunks)
    else:
        chunks = (text.encode() for text in webencodings.iter_decode(chain([first], chunks), encoding)[0])
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    # Excel for Mac ends rows with a carriage return alone, and has newlines only inside cells.
    sample = first[:_SAMPLE]
    if sample.count(b"\r") > 2 * sample.count(b"\n") + sample.count(b"\r\r\n"):
        return (chunk.replace(b"\r", b"\n") for chunk in chunks)
    return chunks


def after_last_line(text: bytes) -> int:
    return text.rfind(b"\n") + 1


def blocks(
    chunks: Iterator[bytes], label: str, line: int = 1, after_last_row: Callable[[bytes], int] = after_last_line
) -> Iterator[Block]:
    rest = b""
    for chunk in chunks:
        text = rest + chunk
        end = after_last_row(text)
        refuse_long_lines(text, label, line)
        if len(text) - end > LONGEST_LINE:
            place = line + text.count(b"\n", 0, end)
            raise InputError(f"{label}, line {place}: a quote opens a cell and does not close it within {_LIMIT}.")
        rest = text[end:]
        if end:
            block = _block(text[:end], label, line)
            line += block.line_count
            yield block
    if rest:
        yield _block(rest.removesuffix(_DOS_END_OF_FILE).removesuffix(b"\n") + b"\n", label, line)


def refuse_long_lines(text: bytes, label: str, line: int) -> None:
    if len(text) > LONGEST_LINE:
        for number, found in enumerate(io.BytesIO(text), line):
            if len(found) > LONGEST_LINE:
                raise InputError(f"{label}, line {number}: the line is longer than {_LIMIT}.")


def _block(text: bytes, label: str, line: int) -> Block:
    return Block(text, label, line, int(np.count_nonzero(np.frombuffer(text, np.uint8) == NEWLINE)))


def without_lines(first: bytes, count: int) -> bytes:
    return b"".join(first.split(b"\n", count)[count:])
