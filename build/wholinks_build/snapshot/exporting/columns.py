"""Hosts and links as Arrow's tables."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholinks_build.sources.built.cards import Cards
from wholinks_build.sources.built.fields import Lines
from wholinks_build.sources.built.links import Links

FIGURES = ("rank", "in_degree", "out_degree")
HOSTS = pa.schema([("host", pa.string()), *((name, pa.int64()) for name in FIGURES)])
LINKS = pa.schema([("source", pa.string()), ("target", pa.string())])


def host_table(cards: Cards) -> pa.Table:
    ranks = cards.positions + 1 + cards.skipped_ranks
    return pa.table(
        [_without_newlines(_as_array(cards.names)), ranks, cards.in_degrees, cards.out_degrees], schema=HOSTS
    )


def link_table(names: Lines, links: Links) -> pa.Table:
    return pa.table([_without_newlines(_as_array(names).take(positions)) for positions in links], schema=LINKS)


def joined(*parts: str | pa.Array | pa.ChunkedArray) -> memoryview:
    """The bytes of row after row, each made of those parts."""
    texts = [part if isinstance(part, str) else part.cast(pa.string()) for part in parts]
    rows = pa.chunked_array(pc.binary_join_element_wise(*texts, "")).combine_chunks()
    _, offsets, text = rows.buffers()
    return memoryview(text)[: np.frombuffer(offsets, np.int32)[len(rows)]]


def _as_array(names: Lines) -> pa.LargeBinaryArray:
    buffers = [None, pa.py_buffer(names.starts), pa.py_buffer(names.text)]
    return pa.Array.from_buffers(pa.large_binary(), len(names.starts) - 1, buffers)


def _without_newlines(lines: pa.LargeBinaryArray) -> pa.StringArray:
    return pc.binary_slice(lines, 0, -1).cast(pa.string())
