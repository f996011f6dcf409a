"""Groups links by host into a CSR pair of files. A link is one key: its host in the high half, its neighbour below."""

from functools import partial
from pathlib import Path

import numpy as np

from wholinks.errors import DataError
from wholinks.format.layout import Direction
from wholinks_build.csr.files import Csr
from wholinks_build.indexing.numbering import NO_HOST, Numbering
from wholinks_build.indexing.raw import Links
from wholinks_build.indexing.runs import KeyRange, key_ranges, save_run
from wholinks_build.work.arrays import Ids, Keys, Offsets, ceil_div, frozen, spans
from wholinks_build.work.kernel import kernel
from wholinks_build.work.workers import Workers

_BATCH = 1 << 18
_HALF = np.uint64(32)
_KEYS_A_HOST = 1 << 32
_KEY_BYTES = 8
_MEMORY_A_LINK = 12
_SMALLEST_RUN = 1 << 20
_RUN_BY_ROOT_OF_LINKS = 256
# A guess, for when the links have not been counted yet.
_LINKS_A_HOST = 16


def _run_size(workers: Workers, links: int) -> int:
    """Small runs sort in the cache, but a large graph needs few: each range reads a stretch of each."""
    return workers.items_a_task(_MEMORY_A_LINK, max(_SMALLEST_RUN, int(links**0.5) * _RUN_BY_ROOT_OF_LINKS))


def deal_outbound(
    sources: list[tuple[Links, Numbering]], hosts: int, workers: Workers, folder: Path
) -> tuple[list[Path], list[int]]:
    """Sorted runs of the sources' links, and the rows that each source gave."""
    deal = partial(_deal_source, folder, _run_size(workers, _LINKS_A_HOST * hosts))
    dealt = list(workers.map(deal, list(enumerate(sources)), "Reading links"))
    return [run for runs, _ in dealt for run in runs], [rows for _, rows in dealt]


def _deal_source(folder: Path, size: int, numbered: tuple[int, tuple[Links, Numbering]]) -> tuple[list[Path], int]:
    number, (links, numbering) = numbered
    keys, ids = np.empty(size, np.uint64), numbering.ids()
    runs: list[Path] = []
    held = rows = 0
    for sources, targets in links.batches(min(size, _BATCH)):
        if held + len(sources) > size:
            runs.append(save_run(folder / f"{number}-{len(runs)}", keys[:held]))
            held = 0
        sources, targets = (frozen(np.ascontiguousarray(column, np.uint32)) for column in (sources, targets))
        if (held := _pack(sources, targets, ids, numbering.unchanged, keys, held)) < 0:
            raise DataError("A link refers to a host that its source does not name. The source is damaged.")
        rows += len(sources)
    return [*runs, save_run(folder / f"{number}-{len(runs)}", keys[:held])], rows


@kernel
def _pack(sources: Ids, targets: Ids, ids: Ids, unchanged: bool, keys: Keys, held: int) -> int:
    """Appends the links between two hosts to the `held` keys. Returns how many there are then, or -1 at a bad id."""
    for link in range(len(sources)):
        source, target = sources[link], targets[link]
        if max(source, target) >= len(ids):
            return -1
        if not unchanged:
            source, target = ids[source], ids[target]
        keys[np.uint64(held)] = (np.uint64(source) << _HALF) | np.uint64(target)
        held += (source != target) & (source != NO_HOST) & (target != NO_HOST)
    return held


def deal_inbound(index: Path, workers: Workers, folder: Path) -> list[Path]:
    """Sorted runs of the index's outbound links, turned around."""
    links = len(Csr.open(index, "out").ids)
    return list(
        workers.map(partial(_deal_turned, index, folder), spans(links, _run_size(workers, links)), "Turning links")
    )


def _deal_turned(index: Path, folder: Path, span: tuple[int, int]) -> Path:
    start, stop = span
    outbound, keys = Csr.open(index, "out"), np.empty(stop - start, np.uint64)
    first_host = int(np.searchsorted(outbound.offsets, start, "right")) - 1
    _turn(outbound.offsets, outbound.ids, first_host, start, keys)
    return save_run(folder / str(start), keys)


@kernel
def _turn(offsets: Offsets, ids: Ids, host: int, start: int, keys: Keys) -> None:
    at, stop = start, start + len(keys)
    while at < stop:
        end = min(offsets[host + 1], stop)
        for link in range(np.uint64(at), np.uint64(end)):
            keys[link - np.uint64(start)] = (np.uint64(ids[link]) << _HALF) | np.uint64(host)
        at = end
        host += 1


def write_lists(runs: list[Path], hosts: int, index: Path, direction: Direction, workers: Workers) -> int:
    """Merge runs into `.dat` and `.off`, each written from start to end. Returns the number of links."""
    size = _run_size(workers, sum(path.stat().st_size for path in runs) // _KEY_BYTES) // 2
    bounds = np.array([*range(0, hosts, size), hosts], np.uint64) << _HALF
    links = 0
    with (index / f"{direction}.dat").open("wb") as ids_file, (index / f"{direction}.off").open("wb") as offsets_file:
        for ids, offsets in workers.map(_lists_in, key_ranges(runs, size, bounds), f"Grouping links {direction}"):
            ids_file.write(ids.data)
            offsets_file.write((offsets + links).data)
            links += len(ids)
        offsets_file.write(links.to_bytes(8, "little"))
    return links


def _lists_in(key_range: KeyRange) -> tuple[Ids, Offsets]:
    """The neighbours in a range, and where among them each list starts that starts in it."""
    keys = key_range.read()
    first, stop = ceil_div(key_range.low, _KEYS_A_HOST), ceil_div(key_range.high, _KEYS_A_HOST)
    ids, ends = np.empty(len(keys), np.uint32), np.zeros(stop - first + 1, np.int64)
    count = _unpack(keys, first, ids, ends)
    return ids[:count], np.maximum.accumulate(ends[:-1])


@kernel
def _unpack(keys: Keys, first: int, ids: Ids, ends: Offsets) -> int:
    """`ends[0]` is for the list that began in an earlier range. An empty list's end stays 0."""
    count, previous = 0, ~np.uint64(0)
    for key in keys:
        ids[np.uint64(count)] = np.uint32(key)
        count += key != previous
        ends[np.uint64(np.int64(key >> _HALF) - first + 1)] = count
        previous = key
    return count
