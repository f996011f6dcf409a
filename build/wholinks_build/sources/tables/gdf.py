"""GDF: a table of nodes and then a table of edges, each under a line that defines its columns."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from wholinks.errors import InputError
from wholinks_build.sources.tables.delimited import delimited_table
from wholinks_build.sources.tables.table import Table
from wholinks_build.sources.tables.text import blocks

_EDGES = re.compile(rb"(?im)^[ \t]*edgedef>")
# A cell in single quotes, which GDF allows and readers of CSV do not know.
_SINGLY_QUOTED = re.compile(rb"(?m)(?:^|(?<=,)) *'([^'\"\n]*)'(?= *(?:,|\r?$))")


def gdf_table(first: bytes, chunks: Iterator[bytes], label: str) -> Table:
    texts = (
        _SINGLY_QUOTED.sub(rb'"\1"', block.text) if b"'" in block.text else block.text
        for block in blocks(chain([first], chunks), label)
    )
    before: list[bytes] = []
    for text in texts:
        if found := _EDGES.search(text):
            nodes = b"".join([*before, text[: found.start()]])
            edges = _section(text[found.start() :] + next(texts, b""), texts, label, nodes.count(b"\n") + 1)
            names = edges.head[0]
            ends = ("source", "target") if "source" in names and "target" in names else ("1", "2")
            return replace(edges, columns=ends, nodes=_section(nodes, iter(()), label, 1) if nodes.strip() else None)
        before.append(text)
    raise InputError(f"{label}: it holds no links: the GDF file has no line that begins with edgedef>.")


def _section(first: bytes, chunks: Iterator[bytes], label: str, line: int) -> Table:
    before, _, rest = first.partition(b">")
    definitions, _, rows = rest.partition(b"\n")
    names = [b"".join(definition.split()[:1]).lower() for definition in definitions.split(b",")]
    # Those who write GDF seldom quote, so a name with a comma is common, and is no host.
    text = b",".join(names) + b"\n" + rows
    table = delimited_table(text, chunks, label, line + before.count(b"\n"), ",", lenient=True)
    return replace(table, named=True)
