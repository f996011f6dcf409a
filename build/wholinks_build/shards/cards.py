"""The `cards` stream: hosts in rank order, with what a result row shows. A chunk's address needs no directory."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from wholinks.format.layout import Kind
from wholinks.graph.graph import BEST_NAMES
from wholinks_build.csr.files import IndexFiles
from wholinks_build.shards.packing import SMALL_GRAPH, Column, Packer
from wholinks_build.shards.writer import Frames, ShardWriter
from wholinks_build.work.arrays import Bytes, Offsets, spans
from wholinks_build.work.kernel import kernel
from wholinks_build.work.workers import Workers

# The root has an entry for each group, and is boot data.
_MOST_GROUPS = 1 << 15
_TEXT_A_CHUNK = 4_000
_SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18"
_SMALLEST_PADDING = 8
_DOT, _NEWLINE = b".\n"


@dataclass(frozen=True)
class CardLayout:
    hosts: int
    """In a chunk."""
    group: int
    """Chunks that are padded to one stride. 1 means no padding."""

    @classmethod
    def of(cls, hosts: int, name_bytes: int) -> "CardLayout":
        """A page reads 50 chunks, so they are smaller where names are long or padding adds to them."""
        size = 176 if hosts <= SMALL_GRAPH else 128 if hosts <= 128 * _MOST_GROUPS else 64
        size = min(size, _TEXT_A_CHUNK * hosts // name_bytes)
        return cls(size, -(-hosts // (size * _MOST_GROUPS)))


def write_cards(
    index: IndexFiles, layout: CardLayout, packer: Packer, writer: ShardWriter, workers: Workers
) -> Offsets:
    """Returns the stride of each group."""
    hosts, span = len(index.names), layout.hosts * layout.group
    # A task passes over the index once, so a graph that outgrows the page cache needs large ones.
    size = max(1, workers.items_a_task(160, max(1 << 16, hosts // 32)) // span) * span
    strides = []
    writer.end_shard_after(-(-BEST_NAMES // layout.hosts))
    for frames, group_strides in workers.map(
        partial(_code_cards, index, layout, packer), spans(hosts, size), "Packing names"
    ):
        writer.append(frames)
        strides.append(group_strides)
    return np.concatenate(strides)


def _code_cards(index: IndexFiles, layout: CardLayout, packer: Packer, span: tuple[int, int]) -> tuple[Frames, Offsets]:
    start, stop = span
    count = stop - start
    keys = np.sort(index.order[start:stop].astype(np.uint64) << np.uint64(32) | np.arange(count, dtype=np.uint64))
    ids, back = (keys >> np.uint64(32)).astype(np.int64), np.empty(count, np.int64)
    back[keys.astype(np.uint32)] = np.arange(count)
    names, whole = index.names.take(ids), index.in_the_whole(ids)[back]
    bounds = np.append(np.arange(0, count, layout.hosts), count)
    text, ends = np.empty(len(names.text) + count, np.uint8), np.zeros(count + 1, np.int64)
    _unreverse(names.data, names.offsets, back, text, ends)
    columns = [
        Column.cut_at(whole[:, 1], bounds),
        Column.cut_at(whole[:, 2], bounds),
        Column.cut_at(whole[:, 0] - np.arange(start + 1, stop + 1, dtype=np.uint32), bounds, blocks=1),
        Column.cut_at(text, ends[bounds]),
    ]
    frames = packer.frames(Kind.CARDS, (bounds[:-1] + start) // layout.hosts, columns)
    padded, strides = [], []
    for low, high in spans(len(frames), layout.group):
        stride = max(map(len, frames[low:high]))
        if any(0 < stride - len(frame) < _SMALLEST_PADDING for frame in frames[low:high]):
            stride += _SMALLEST_PADDING
        padded += [frame + _padding(stride - len(frame)) for frame in frames[low:high]]
        strides.append(stride)
    return Frames.of(padded), np.array(strides, np.int64)


def _padding(size: int) -> bytes:
    inner = size - _SMALLEST_PADDING
    return _SKIPPABLE_FRAME + inner.to_bytes(4, "little") + bytes(inner) if size else b""


@kernel
def _unreverse(data: Bytes, offsets: Offsets, order: Offsets, text: Bytes, ends: Offsets) -> None:
    """The names in that order as lines, written as people write them, so that the reader need not turn each."""
    end = 0
    for line in range(len(order)):
        start, label_end = offsets[order[line]], offsets[order[line] + 1]
        for at in range(label_end - 1, start - 2, -1):
            if at < start or data[np.uint64(at)] == _DOT:
                for byte in range(np.uint64(at + 1), np.uint64(label_end)):
                    text[np.uint64(end)] = data[byte]
                    end += 1
                text[np.uint64(end)] = _DOT
                end, label_end = end + 1, at
        text[end - 1] = _NEWLINE
        ends[line + 1] = end
