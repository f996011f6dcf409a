"""Puts the hosts in rank order, ties by name, and writes `order.dat` and `rank.dat`."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks_build.indexing.runs import KeyRange, key_ranges, save_run
from wholinks_build.work.arrays import Ids, mapped, spans
from wholinks_build.work.kernel import kernel
from wholinks_build.work.workers import Workers

_MEMORY_A_HOST, _HOSTS_A_RUN = 32, 1 << 22
_ID_BYTES = 4
_LARGEST_KEY = (1 << 64) - 1


def write_order(values: NDArray[Any], highest_first: bool, index: Path, workers: Workers, scratch: Path) -> None:
    size = workers.items_a_task(_MEMORY_A_HOST, _HOSTS_A_RUN)
    runs = []
    for start, stop in spans(len(values), size):
        scores = _sortable(values[start:stop])
        if highest_first:
            scores = ~scores
        keys = scores.astype(np.uint64) << np.uint64(32)
        runs.append(save_run(scratch / str(start), keys | np.arange(start, stop, dtype=np.uint64)))
    ranges = key_ranges(runs, size, np.array([0, _LARGEST_KEY], np.uint64))
    with (index / "order.dat").open("wb") as file:
        file.writelines(ids.data for ids in workers.map(_ids_in, ranges, "Ordering hosts"))
    order = mapped(index / "order.dat", np.uint32)
    write_inverse(order, its_first=0, path=index / "rank.dat", first=1, workers=workers)


def _sortable(values: NDArray[Any]) -> Ids:
    if values.dtype.kind != "f":
        return values.astype(np.uint32)
    # Single precision is coarser than the noise of an iteration, and its bits sort as the numbers do.
    bits: Ids = np.abs(values).astype(np.float32).view(np.uint32)
    return bits


def _ids_in(key_range: KeyRange) -> Ids:
    return key_range.read().astype(np.uint32)


def write_inverse(permutation: Ids, its_first: int, path: Path, first: int, workers: Workers) -> None:
    """Each of the two counts from its own first number. One block of the result is in memory at a time."""
    with path.open("wb") as file:
        for start, stop in spans(len(permutation), workers.task_memory // _ID_BYTES):
            block = np.zeros(stop - start, np.uint32)
            _invert(permutation, start + its_first, first, block)
            file.write(block.data)


@kernel
def _invert(permutation: Ids, start: int, first: int, block: Ids) -> None:
    for place in range(len(permutation)):
        slot = np.uint64(permutation[place] - start)
        if slot < len(block):
            block[slot] = place + first
