"""The `cards` stream: hosts in rank order, with what a result row shows. A chunk's address needs no directory."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from wholinks.format.layout import Kind
from wholinks.graph.graph import BEST_NAMES
from wholinks_build.csr.files import IN_DEGREE, OUT_DEGREE, RANK, IndexFiles
from wholinks_build.csr.name_table import reverse_labels
from wholinks_build.shards.packing import SMALL_GRAPH, Column, Packer
from wholinks_build.shards.writer import Frames, ShardWriter
from wholinks_build.work.arrays import Offsets, ceil_div, offsets_of, spans
from wholinks_build.work.workers import Workers

# The root has an entry for each group, and is boot data.
_MOST_GROUPS = 1 << 15
_CHUNK_HOSTS, _CHUNK_HOSTS_IF_SMALL, _CHUNK_HOSTS_IF_PADDED = 128, 176, 64
_TEXT_A_CHUNK = 4_000
_MEMORY_A_HOST = 160
_FEWEST_HOSTS_A_TASK, _MOST_TASKS = 1 << 16, 32
_HALF = np.uint64(32)
_SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18"
_SMALLEST_PADDING = 8
_NEWLINE = ord("\n")


@dataclass(frozen=True)
class CardLayout:
    hosts: int
    """In a chunk."""
    group: int
    """Chunks that are padded to one stride. 1 means no padding."""

    @classmethod
    def of(cls, hosts: int, name_bytes: int) -> CardLayout:
        """A page reads 50 chunks, so they are smaller where names are long or padding adds to them."""
        if hosts <= SMALL_GRAPH:
            size = _CHUNK_HOSTS_IF_SMALL
        elif hosts <= _CHUNK_HOSTS * _MOST_GROUPS:
            size = _CHUNK_HOSTS
        else:
            size = _CHUNK_HOSTS_IF_PADDED
        size = min(size, _TEXT_A_CHUNK * hosts // name_bytes)
        return cls(size, ceil_div(hosts, size * _MOST_GROUPS))


def write_cards(
    index: IndexFiles, layout: CardLayout, packer: Packer, writer: ShardWriter, workers: Workers
) -> Offsets:
    """Returns the stride of each group."""
    hosts, span = len(index.names), layout.hosts * layout.group
    # A task passes over the index once, so a graph that outgrows the page cache needs large ones.
    wanted = workers.items_a_task(_MEMORY_A_HOST, max(_FEWEST_HOSTS_A_TASK, hosts // _MOST_TASKS))
    size = max(1, wanted // span) * span
    strides = []
    writer.end_shard_after(ceil_div(BEST_NAMES, layout.hosts))
    for frames, group_strides in workers.map(
        partial(_code_cards, index, layout, packer), spans(hosts, size), "Packing names"
    ):
        writer.append(frames)
        strides.append(group_strides)
    return np.concatenate(strides)


def _code_cards(index: IndexFiles, layout: CardLayout, packer: Packer, span: tuple[int, int]) -> tuple[Frames, Offsets]:
    start, stop = span
    count = stop - start
    # The index is read in id order. `back` puts what was read in rank order.
    keys = np.sort((index.order[start:stop].astype(np.uint64) << _HALF) | np.arange(count, dtype=np.uint64))
    ids, back = (keys >> _HALF).astype(np.int64), np.empty(count, np.int64)
    back[keys.astype(np.uint32)] = np.arange(count)
    names, whole = index.names.take(ids), index.in_the_whole(ids)[back]
    bounds = np.append(np.arange(0, count, layout.hosts), count)
    # Names are written as people write them, so that the reader need not turn each.
    lengths = names.lengths[back]
    line_starts = offsets_of(lengths + 1)
    text = np.full(line_starts[-1], _NEWLINE, np.uint8)
    reverse_labels(names.data, names.offsets[back], lengths, text, line_starts)
    columns = [
        Column.cut_at(whole[:, IN_DEGREE], bounds),
        Column.cut_at(whole[:, OUT_DEGREE], bounds),
        Column.cut_at(whole[:, RANK] - np.arange(start + 1, stop + 1, dtype=np.uint32), bounds, blocks=1),
        Column.cut_at(text, line_starts[bounds]),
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
    if not size:
        return b""
    inner = size - _SMALLEST_PADDING
    return _SKIPPABLE_FRAME + inner.to_bytes(4, "little") + bytes(inner)
