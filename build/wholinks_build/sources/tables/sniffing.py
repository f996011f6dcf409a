"""Tells a link list's format from its first bytes, and opens its tables."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO

from wholinks.errors import InputError
from wholinks_build.sources.graphs import gml, matrix_market
from wholinks_build.sources.graphs.xml_graphs import xml_table
from wholinks_build.sources.limits import LONGEST_LINE
from wholinks_build.sources.members import Member
from wholinks_build.sources.tables.delimited import delimited_table
from wholinks_build.sources.tables.gdf import gdf_table
from wholinks_build.sources.tables.json_lines import json_table
from wholinks_build.sources.tables.table import HEAD_ROWS, Table
from wholinks_build.sources.tables.text import utf8_chunks
lazy from wholinks_build.sources.tables.binary import parquet_table, sheets

_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SNIFFED_BYTES = 4096
_XML = re.compile(rb"\s*<(?:\?xml|!--|!DOCTYPE|(?:\w+:)?(?:graphml|gexf|svg))")
_HTML = rb"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype html|html|head|body)"
_NOT_LISTS = {
    _HTML: "it is an HTML page, not a link list. A download may have failed",
    rb"\s*(?:\[\s*[\[{\"\]]|\{\s*\n)": "it is one JSON document, not JSON Lines. Write one object a line",
    rb"%PDF-": "it is a PDF, not a link list",
    rb"version https://git-lfs": "it is a Git LFS pointer. `git lfs pull` fetches the file itself",
    rb" ?CDX [A-Za-z] ": "it is a CDX index, which holds no links. Give the archive that it belongs to",
    rb"(?s).{257}ustar": "it is a tar file. Unpack it, and give the folder",
    rb"(?:[^\0]*\0){8}": "it is not text in UTF-8, or in UTF-16 with a byte-order mark, nor any other known format",
}


def tables(member: Member, scratch: Path, advance: Callable[[int], object] = int) -> Iterator[Table]:
    """A table can be read until the next one is asked for."""
    label = member.label
    with member.open(advance) as stream, ExitStack() as stack:
        start = stream.peek(4)[:4]
        if start == _PARQUET or start in _WORKBOOKS:
            file: IO[bytes] = stack.enter_context(member.path.open("rb"))
            if member.entry is not None or file.read(4) != start:
                file = stack.enter_context(tempfile.TemporaryFile(dir=scratch))
                shutil.copyfileobj(stream, file)
            file.seek(0)
            if start == _PARQUET:
                yield parquet_table(file, label)
            else:
                yield from sheets(file, label)
            return
        chunks = utf8_chunks(stream)
        first = _head_text(chunks)
        for pattern, cause in _NOT_LISTS.items():
            if re.match(pattern, first[:_SNIFFED_BYTES]):
                raise InputError(f"{label}: {cause}.")
        if _XML.match(first):
            # From its own bytes, since XML declares its encoding.
            yield xml_table(stack.enter_context(member.open()), label)
        elif gml.START.match(first):
            yield gml.gml_table(chain([first], chunks), label)
        elif banner := matrix_market.START.match(first):
            yield matrix_market.matrix_table(banner, chunks, label)
        elif re.match(rb'\s*(?:\{|[^\n]*\n\{")', first):
            yield json_table(first, chunks, label)
        elif re.match(rb"(?i)\s*(?:node|edge)def>", first):
            yield gdf_table(first, chunks, label)
        else:
            yield delimited_table(first, chunks, label)


def _head_text(chunks: Iterator[bytes]) -> bytes:
    """Enough chunks for the head to be whole lines, however long they are."""
    text = b""
    for chunk in chunks:
        text += chunk
        if text.count(b"\n") > HEAD_ROWS or len(text) > LONGEST_LINE:
            break
    return text
