"""Packs columns into the fields of many chunks at once, and compresses each chunk into a frame."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from wholinks.format.layout import PIECE_SHIFT, Kind, stamp
from wholinks_build.csr.name_table import NameTable
from wholinks_build.work.arrays import Bytes, Keys, Offsets, frozen, offsets_of
from wholinks_build.work.kernel import kernel

# Up to this many hosts, names outweigh links, and it is cheap to pack them harder and in larger chunks.
SMALL_GRAPH = 500_000
_NEWLINE = ord("\n")
_STAMP_BYTES = 8
_LONGEST_HEADER = 4
_MORE_FOLLOWS = 0x80
_KINDS_OF_GAPS = (Kind.IN_HEADS, Kind.OUT_HEADS, Kind.IN_TAIL, Kind.OUT_TAIL)
# A zstd block has its own statistics, and their table costs more than it saves on fewer bytes.
_SMALLEST_BLOCK = 64


@dataclass(frozen=True)
class Column:
    """One field of each chunk: chunk `c` holds `values[starts[c]:stops[c]]`."""

    values: NDArray[Any]
    starts: Offsets
    stops: Offsets
    blocks: int = 0
    """How many of its last byte planes end a zstd block. With 0 it shares one with the next field."""

    @classmethod
    def cut_at(cls, values: NDArray[Any], bounds: Offsets, blocks: int = 0) -> Column:
        return cls(values, bounds[:-1], bounds[1:], blocks)

    @property
    def counts(self) -> Offsets:
        return self.stops - self.starts


@dataclass(frozen=True)
class Packer:
    build: int
    level: int

    def frames(
        self, kind: Kind, numbers: NDArray[Any], columns: list[Column], pieces: Offsets | None = None
    ) -> list[bytes]:
        """A frame for each of `numbers`."""
        stamps = numbers.astype(np.uint64) ^ np.uint64(stamp(self.build, kind))
        if pieces is not None:
            stamps ^= pieces.astype(np.uint64) << np.uint64(PIECE_SHIFT)
        content, breaks = _contents(stamps, columns)
        compressor = zstandard.ZstdCompressor(compression_params=self._parameters(kind))
        view, frames = content.data, []
        for start, *block_ends, stop in breaks.tolist():
            stream, frame = compressor.compressobj(stop - start), b""
            for end in block_ends:
                if start + _SMALLEST_BLOCK <= end < stop:
                    frame += stream.compress(view[start:end]) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
                    start = end
            frames.append(frame + stream.compress(view[start:stop]) + stream.flush())
        return frames

    def _parameters(self, kind: Kind) -> zstandard.ZstdCompressionParameters:
        if kind in _KINDS_OF_GAPS:
            # Gaps have few repeats, and short ones cost more than they save.
            return zstandard.ZstdCompressionParameters(compression_level=1, min_match=7, hash_log=8, write_checksum=1)
        return zstandard.ZstdCompressionParameters(compression_level=self.level, write_checksum=1)


def _contents(stamps: Keys, columns: list[Column]) -> tuple[Bytes, Offsets]:
    """The chunks' contents, and for each a row of where it starts, where zstd blocks may end, and where it ends."""
    room = _STAMP_BYTES + sum(column.counts * column.values.itemsize + _LONGEST_HEADER for column in columns)
    starts = offsets_of(np.asarray(room))
    content = np.empty(starts[-1], np.uint8)
    content[starts[:-1, None] + np.arange(_STAMP_BYTES)] = stamps.view(np.uint8).reshape(-1, _STAMP_BYTES)
    ends, breaks = starts[:-1] + _STAMP_BYTES, [starts[:-1]]
    for column in columns:
        before = ends.copy()
        values = frozen(np.ascontiguousarray(column.values))
        _write_field(values, column.starts.astype(np.int64), column.stops.astype(np.int64), content, ends)
        for later_planes in reversed(range(column.blocks)):
            breaks.append(np.maximum(before, ends - later_planes * column.counts))
    return content, np.column_stack([*breaks, ends])


@kernel
def _write_field(values: NDArray[Any], starts: Offsets, stops: Offsets, content: Bytes, ends: Offsets) -> None:
    for chunk in range(len(starts)):
        field = values[starts[chunk] : stops[chunk]]
        bits = np.uint64(0)
        for place in range(len(field)):
            bits |= np.uint64(field[place])
        width = 0
        while width < 8 and bits >> np.uint64(8 * width):
            width += 1
        # The header is an unsigned LEB128 number: seven bits a byte.
        at, header = ends[chunk], 16 * len(field) + width
        while header >= _MORE_FOLLOWS:
            content[at] = (header & 0x7F) | _MORE_FOLLOWS
            at, header = at + 1, header >> 7
        content[at] = header
        at += 1
        for plane in range(width):
            target = content[at : at + len(field)]
            for place in range(len(field)):
                target[place] = field[place] >> (8 * plane)
            at += len(field)
        ends[chunk] = at


class FrontCoded(NamedTuple):
    shared: Column
    """How many bytes each name shares with the one before in its chunk."""
    rests: Column
    """The rest of each name, as a line."""


def front_coded(names: NameTable, bounds: Offsets) -> FrontCoded:
    shared = np.zeros(len(names), np.uint8)
    text, text_bounds = np.empty(len(names.text) + len(names), np.uint8), np.zeros(len(bounds), np.int64)
    _front_code(names.data, names.offsets, np.array(bounds, np.int64), shared, text, text_bounds)
    return FrontCoded(Column.cut_at(shared, bounds), Column.cut_at(text, text_bounds, blocks=1))


@kernel
def _front_code(
    data: Bytes, offsets: Offsets, bounds: Offsets, shared: Bytes, text: Bytes, text_bounds: Offsets
) -> None:
    end = 0
    for chunk in range(len(bounds) - 1):
        previous = data[:0]
        for number in range(bounds[chunk], bounds[chunk + 1]):
            name = data[offsets[number] : offsets[number + 1]]
            same, most = 0, min(len(name), len(previous))
            while same < most and name[same] == previous[same]:
                same += 1
            shared[number] = same
            for at in range(same, len(name)):
                text[end] = name[at]
                end += 1
            text[end] = _NEWLINE
            end += 1
            previous = name
        text_bounds[chunk + 1] = end
