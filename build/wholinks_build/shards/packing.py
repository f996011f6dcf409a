"""Packs columns into the fields of many chunks at once, and compresses each chunk into a frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks.format.layout import PIECE_SHIFT, Kind, stamp
from wholinks.format.zstd import zstd
from wholinks_build.csr.name_table import NameTable
from wholinks_build.work.arrays import Bytes, Keys, Offsets, frozen, offsets_of
from wholinks_build.work.kernel import kernel

# Up to this many hosts, names outweigh links, and it is cheap to pack them harder and in larger chunks.
SMALL_GRAPH = 500_000
_NEWLINE = ord("\n")
_LONGEST_HEADER = 4
# A zstd block has its own statistics, and their table costs more than it saves on fewer bytes.
_SMALLEST_BLOCK = 64


@dataclass(frozen=True)
class Column:
    """One field of each chunk: chunk `c` holds `values[starts[c]:stops[c]]`."""

    values: NDArray[Any]
    starts: Offsets
    stops: Offsets
    blocks: int = 0
    """0 shares a zstd block with the next field, 1 ends one, and 4 gives each byte plane its own."""

    @classmethod
    def cut_at(cls, values: NDArray[Any], bounds: Offsets, blocks: int = 0) -> "Column":
        return cls(values, bounds[:-1], bounds[1:], blocks)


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
        options = zstd.CompressionParameter
        settings: dict[int, int] = {options.compression_level: self.level, options.checksum_flag: 1}
        if kind in (Kind.IN_HEADS, Kind.OUT_HEADS, Kind.IN_TAIL, Kind.OUT_TAIL):
            # Gaps have few repeats, and short ones cost more than they save.
            settings |= {options.compression_level: 1, options.min_match: 7, options.hash_log: 8}
        compressor = zstd.ZstdCompressor(options=settings)
        compress, view, frames = compressor.compress, content.data, []
        for start, *inner, stop in breaks.tolist():
            compressor.set_pledged_input_size(stop - start)
            frame = b""
            for end in inner:
                if start + _SMALLEST_BLOCK <= end < stop:
                    frame += compress(view[start:end], zstd.ZstdCompressor.FLUSH_BLOCK)
                    start = end
            frames.append(frame + compress(view[start:stop], zstd.ZstdCompressor.FLUSH_FRAME))
        return frames


def _contents(stamps: Keys, columns: list[Column]) -> tuple[Bytes, Offsets]:
    """The chunks' contents, and for each a row of where it starts, where zstd blocks may end, and where it ends."""
    room = 8 + sum((column.stops - column.starts) * column.values.itemsize + _LONGEST_HEADER for column in columns)
    starts = offsets_of(np.asarray(room))
    content = np.empty(starts[-1], np.uint8)
    content[starts[:-1, None] + np.arange(8)] = stamps.view(np.uint8).reshape(-1, 8)
    ends, breaks = starts[:-1] + 8, [starts[:-1]]
    for column in columns:
        before = ends.copy()
        values = frozen(np.ascontiguousarray(column.values))
        _write_field(values, column.starts.astype(np.int64), column.stops.astype(np.int64), content, ends)
        breaks += [
            np.maximum(before, ends - back * (column.stops - column.starts)) for back in reversed(range(column.blocks))
        ]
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
        at, header = ends[chunk], len(field) << 4 | width
        while header >= 0x80:
            content[at] = header & 0x7F | 0x80
            at, header = at + 1, header >> 7
        content[at] = header
        at += 1
        for plane in range(width):
            target = content[at : at + len(field)]
            for place in range(len(field)):
                target[place] = field[place] >> (8 * plane)
            at += len(field)
        ends[chunk] = at


def front_coded(names: NameTable, bounds: Offsets) -> tuple[Column, Column]:
    """How many bytes each name shares with the one before in its chunk, and the rest of each as a line."""
    shared = np.zeros(len(names), np.uint8)
    text, text_bounds = np.empty(len(names.text) + len(names), np.uint8), np.zeros(len(bounds), np.int64)
    _front_code(names.data, names.offsets, np.array(bounds, np.int64), shared, text, text_bounds)
    return Column.cut_at(shared, bounds), Column.cut_at(text, text_bounds, blocks=1)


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
