"""The `names`, `in` and `out` streams: hosts in name order, cut into the same blocks in all three."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks.format.layout import DIRECTIONS, HEAD, Kind
from wholinks_build.csr.files import IN_DEGREE, OUT_DEGREE, RANK, IndexFiles
from wholinks_build.csr.tails import tail_chunks_of
from wholinks_build.shards.adjacency import code_lists
from wholinks_build.shards.packing import SMALL_GRAPH, Column, Packer, front_coded
from wholinks_build.shards.writer import Frames, ShardWriter
from wholinks_build.work.arrays import Ids, Offsets, spans
from wholinks_build.work.kernel import kernel
from wholinks_build.work.workers import Workers

# These keep a block's three chunks under about 30 KB together.
_BLOCK_HOSTS, _BLOCK_HOSTS_IF_SMALL = 256, 640
_BLOCK_VALUES = 4096
_BLOCK_NAME_BYTES = 14_000
_LINKS_A_TASK = 1 << 20
_MEMORY_A_LINK = 24
# A host is as much work to pack as so many links.
_HOST_WEIGHT = 8
_HOSTS_A_STEP = 1 << 18
# A tail chunk's span and size.
_VALUES_A_TAIL_CHUNK = 2


@dataclass(frozen=True)
class Blocks:
    bounds: Offsets
    """The first id of each block, then the number of hosts."""
    sections: Offsets
    """A row for each block: the bytes of its names, in heads, in tails, out heads and out tails."""


def write_blocks(
    index: IndexFiles, packer: Packer, writers: list[ShardWriter], common: Ids, workers: Workers, scratch: Path
) -> Blocks:
    bounds = _block_bounds(index)
    weight = index.inbound.offsets[bounds] + index.outbound.offsets[bounds] + _HOST_WEIGHT * bounds
    cuts = np.searchsorted(weight, np.arange(0, weight[-1], workers.items_a_task(_MEMORY_A_LINK, _LINKS_A_TASK)))
    # A hub's block is a task of its own, so that it comes on top of nothing.
    heavy = np.flatnonzero(np.diff(weight) > _LINKS_A_TASK)
    tasks = [bounds[low : high + 1] for low, high in pairwise(np.unique([*cuts, *heavy, len(bounds) - 1]))]
    sections = []
    for frames, sizes in workers.map(
        partial(_code_blocks, index, common, packer, workers.task_memory // 2, scratch), tasks, "Packing links"
    ):
        for writer, its_frames in zip(writers, frames, strict=True):
            writer.append(its_frames)
        sections.append(sizes)
    return Blocks(bounds, np.concatenate(sections))


def _block_bounds(index: IndexFiles) -> Offsets:
    found, filled = [np.zeros(1, np.int64)], np.zeros(4, np.int64)
    most_hosts = _BLOCK_HOSTS_IF_SMALL if len(index.names) <= SMALL_GRAPH else _BLOCK_HOSTS
    for start, stop in spans(len(index.names), _HOSTS_A_STEP):
        weights = []
        for counts in (index.inbound.degrees(start, stop), index.outbound.degrees(start, stop)):
            long = np.flatnonzero(counts > HEAD)
            counts[long] = HEAD + _VALUES_A_TAIL_CHUNK * tail_chunks_of(counts[long]).counts
            weights.append(counts)
        opens = np.zeros(stop - start, np.bool_)
        _open_blocks(weights[0], weights[1], index.names.slice(start, stop).lengths, most_hosts, filled, opens)
        found.append(np.flatnonzero(opens) + start)
    return np.concatenate([*found, [len(index.names)]])


@kernel
def _open_blocks(
    inward: Offsets, outward: Offsets, name_bytes: Offsets, most_hosts: int, filled: Offsets, opens: np.ndarray
) -> None:
    """Marks each host that opens a block. `filled` carries the last block's four sums from call to call."""
    hosts, values_in, values_out, text = filled
    for host in range(len(opens)):
        hosts += 1
        values_in += inward[host]
        values_out += outward[host]
        text += name_bytes[host]
        is_too_large = hosts > most_hosts or max(values_in, values_out) > _BLOCK_VALUES or text > _BLOCK_NAME_BYTES
        if hosts > 1 and is_too_large:
            opens[host] = True
            hosts, values_in, values_out, text = 1, inward[host], outward[host], name_bytes[host]
    filled[0], filled[1], filled[2], filled[3] = hosts, values_in, values_out, text


def _code_blocks(
    index: IndexFiles, common: Ids, packer: Packer, memory: int, scratch: Path, bounds: Offsets
) -> tuple[list[Frames], Offsets]:
    names = _code_names(index, packer, bounds)
    streams, sizes = [Frames.of(names)], [list(map(len, names))]
    for direction in DIRECTIONS:
        its_common = common if direction == "in" else common[:0]
        heads, tails = code_lists(index, direction, its_common, bounds, packer, memory, scratch)
        streams.append(Frames.of([frame for head, tail in zip(heads, tails, strict=True) for frame in (head, *tail)]))
        sizes += [list(map(len, heads)), [sum(map(len, tail)) for tail in tails]]
    return streams, np.array(sizes, np.int64).T


def _code_names(index: IndexFiles, packer: Packer, bounds: Offsets) -> list[bytes]:
    start, stop = int(bounds[0]), int(bounds[-1])
    column = partial(Column.cut_at, bounds=bounds - start)
    ranks = index.ranks[start:stop]
    nothing: NDArray[Any] = np.zeros(stop - start, np.uint8)
    inward, outward = (lists.degrees(start, stop).astype(np.uint32) for lists in (index.inbound, index.outbound))
    in_missing = out_missing = skipped = nothing
    if index.whole is not None:
        whole = index.whole[start:stop]
        in_missing, out_missing = whole[:, IN_DEGREE] - inward, whole[:, OUT_DEGREE] - outward
        skipped = whole[:, RANK] - ranks
    uncaptured = nothing if index.uncaptured is None else index.uncaptured[start:stop]
    shared, rests = front_coded(index.names.slice(start, stop), bounds - start)
    columns = [
        shared,
        column(inward),
        column(outward),
        column(in_missing),
        column(out_missing),
        column(skipped),
        column(uncaptured, blocks=1),
        column(ranks - np.uint32(1), blocks=1),
        rests,
    ]
    return packer.frames(Kind.NAMES, bounds[:-1], columns)
