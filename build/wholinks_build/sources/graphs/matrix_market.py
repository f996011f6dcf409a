"""Matrix Market's coordinate files: a banner, comments, the matrix's size, and then a row and a column a line."""

import re
from collections.abc import Iterator
from dataclasses import replace

from wholinks.errors import InputError
from wholinks_build.sources.tables.delimited import delimited_table
from wholinks_build.sources.tables.splitter import SPACES
from wholinks_build.sources.tables.table import Table

START = re.compile(rb"(?i)\s*%+ ?MatrixMarket([^\n]*)\n")
_SIZE = re.compile(rb"(?:\s++|%[^\n]*+)*+([0-9]+)[ \t]+([0-9]+)[ \t]+[0-9]+[ \t\r]*\n")


def matrix_table(banner: re.Match[bytes], chunks: Iterator[bytes], label: str) -> Table:
    """`banner` is the match of `START` in the first chunk."""
    words, size = banner[1].lower().split(), _SIZE.match(banner.string, banner.end())
    if {b"symmetric", b"skew-symmetric", b"hermitian"}.intersection(words):
        raise InputError(f"{label}: its matrix is symmetric, so its edges are undirected: it does not say who links.")
    if not {b"coordinate", b"general"}.issubset(words) or size is None or size[1] != size[2]:
        raise InputError(f"{label}: it is Matrix Market, but its first lines declare no square matrix of coordinates.")
    line = banner.string.count(b"\n", 0, size.end()) + 1
    return replace(delimited_table(banner.string[size.end() :], chunks, label, line, SPACES), columns=("1", "2"))
