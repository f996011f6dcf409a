"""Writes tables: numbered rows, in chunks whose places are listed in pages, whose places are listed in one chunk."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholinks.format.layout import TABLES, Kind
from wholinks.format.manifest import Build
from wholinks_build.csr.name_table import NameTable
from wholinks_build.shards.directory import LEAF_BLOCKS
from wholinks_build.shards.packing import Column, Packer
from wholinks_build.shards.writer import Frames, ShardWriter
from wholinks_build.work.arrays import Bytes, Offsets, offsets_of
from wholinks_build.work.kernel import kernel

# So the pages of the table of totals go with the leaves of the directory, and are read in the same round.
_CHUNKS_A_PAGE = LEAF_BLOCKS
_NEWLINE = ord("\n")


class Chunks(NamedTuple):
    frames: list[bytes]
    rows: Offsets
    """How many each holds."""


@dataclass
class TableWriter:
    site: Path
    build: Build
    shard_size: int
    sizes: dict[str, Offsets] = field(default_factory=dict)
    """Of each chunk of the tables that are written."""
    rows: dict[str, Offsets] = field(default_factory=dict)

    def write(self, table: str, pieces: Iterable[Chunks]) -> None:
        writer = ShardWriter(self.site, self.build, table, self.shard_size)
        sizes, rows = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for chunks in pieces:
            writer.append(frames := Frames.of(chunks.frames))
            sizes.append(np.diff(frames.bounds))
            rows.append(chunks.rows)
        self.sizes[table], self.rows[table] = np.concatenate(sizes), np.concatenate(rows)
        if not len(self.sizes[table]):
            del self.build["streams"][table]

    def finish(self, packer: Packer) -> None:
        nothing = np.zeros(0, np.int64)
        sizes, rows = ([each.get(table, nothing) for table in TABLES] for each in (self.sizes, self.rows))
        firsts = offsets_of(np.array(list(map(len, sizes))))
        starts = [
            np.arange(first, first + len(each), _CHUNKS_A_PAGE) for first, each in zip(firsts, sizes, strict=False)
        ]
        bounds = np.concatenate([*starts, firsts[-1:]])
        chunks = [np.concatenate(rows), np.concatenate(sizes)]
        columns = [Column.cut_at(values, bounds, blocks=2) for values in chunks]
        pages = packer.frames(Kind.OFFSETS, np.arange(len(bounds) - 1), columns)
        fields = [
            np.array(list(map(len, starts))),
            np.array(list(map(len, pages))),
            *(np.add.reduceat(values, bounds[:-1]) for values in chunks),
        ]
        root = packer.frames(
            Kind.TABLES, np.zeros(1), [Column.cut_at(each, np.array([0, len(each)])) for each in fields]
        )
        ShardWriter(self.site, self.build, "offsets", self.shard_size).append(Frames.of(pages))
        ShardWriter(self.site, self.build, "tables", self.shard_size).append(Frames.of(root))


def chunk_bounds(weights: Offsets, most_rows: int, most_weight: int) -> Offsets:
    """Each chunk's first row, then the number of rows."""
    sums, bounds = offsets_of(weights), [0]
    while (start := bounds[-1]) < len(weights):
        by_weight = int(np.searchsorted(sums, sums[start] + most_weight, "right")) - 1
        bounds.append(max(start + 1, min(by_weight, start + most_rows)))
    return np.array(bounds)


def as_lines(texts: NameTable, bounds: Offsets) -> Column:
    lines = np.empty(len(texts.text) + len(texts), np.uint8)
    _end_lines(texts.data, texts.offsets, lines)
    return Column.cut_at(lines, texts.offsets[bounds] - texts.offsets[0] + bounds, blocks=1)


def distinct_in_chunks(numbers: NDArray[Any], bounds: Offsets) -> tuple[Offsets, Offsets, Column]:
    """Each chunk's distinct numbers, their bounds, and each row's place among those of its chunk."""
    chunks = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    keys, places = np.unique(chunks << 32 | numbers, return_inverse=True)
    firsts = np.searchsorted(keys, np.arange(len(bounds)) << 32)
    return keys & 0xFFFFFFFF, firsts, Column.cut_at((places - firsts[chunks]).astype(np.uint32), bounds, blocks=2)


@kernel
def _end_lines(data: Bytes, offsets: Offsets, lines: Bytes) -> None:
    for text in range(len(offsets) - 1):
        start, end = np.uint64(offsets[text]), np.uint64(offsets[text + 1])
        written = np.uint64(offsets[text] - offsets[0] + text)
        for step in range(end - start):
            lines[written + step] = data[start + step]
        lines[written + end - start] = _NEWLINE
