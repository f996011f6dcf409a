"""Records are rows of uint32. This sorts any number of them within the budget, and merges those with one key."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError
from wholinks_build.work.arrays import Ids, Keys, Offsets, frozen, mapped, save, spans
from wholinks_build.work.kernel import kernel
from wholinks_build.work.workers import Workers

LARGEST = 0xFFFFFFFF
# How two records with one key give the value of a column.
LEAST, MOST, SUM, EITHER = range(4)
_BYTES_A_RECORD = 200
_RECORDS_A_TASK = 1 << 18
_SAMPLES_A_RANGE = 64


@dataclass(frozen=True)
class RecordFile:
    path: Path
    width: int

    def open(self) -> Ids:
        return mapped(self.path, np.uint32).reshape(-1, self.width)


@dataclass(frozen=True)
class Shape:
    key: int
    """How many columns, from the first, records are sorted by."""
    merging: tuple[int, ...] = ()
    """One rule for each other column."""

    @property
    def width(self) -> int:
        return self.key + len(self.merging)


def record_spans(count: int, workers: Workers) -> list[tuple[int, int]]:
    return spans(count, workers.items_a_task(_BYTES_A_RECORD, _RECORDS_A_TASK))


def as_records(*columns: NDArray[Any] | int) -> Ids:
    """A number stands for a column that holds it in every row."""
    records = np.empty((np.broadcast(*columns).size, len(columns)), np.uint32)
    for place, values in enumerate(columns):
        records[:, place] = values
    return records


def sort_records(sources: Sequence[Callable[[], Ids]], shape: Shape, workers: Workers, path: Path) -> RecordFile:
    """Each source is a task that gives a few records, such as those of one of `record_spans`."""
    files = [RecordFile(Path(f"{path}.{number}"), shape.width) for number in range(len(sources))]
    tasks = [partial(_write_run, source, shape, file.path) for source, file in zip(sources, files, strict=True)]
    workers.call(tasks, "Sorting backlinks")
    ranges = _ranges(files, shape, workers.items_a_task(_BYTES_A_RECORD, _RECORDS_A_TASK))
    with path.open("wb") as output:
        for records in workers.map(partial(_merge_range, shape), ranges, "Merging backlinks"):
            output.write(records.ravel().data)
    for file in files:
        file.path.unlink()
    return RecordFile(path, shape.width)


def in_order(records: Ids, shape: Shape) -> Ids:
    """Sorted and merged, in memory."""
    records, merged = frozen(np.ascontiguousarray(records)), np.empty(records.shape, np.uint32)
    count = _merge_equals(records, _order(records, shape.key), shape.key, np.array(shape.merging, np.int64), merged)
    if count < 0:
        raise InputError(f"The sources count more than {LARGEST:,} backlinks for one link, which is the limit.")
    return merged[:count]


def _write_run(source: Callable[[], Ids], shape: Shape, path: Path) -> None:
    save(path, in_order(source(), shape).ravel())


def _ranges(files: list[RecordFile], shape: Shape, size: int) -> list[list[tuple[RecordFile, int, int]]]:
    """The runs' stretches, cut at keys that a sample shows to be about `size` records apart."""
    step = max(1, size // _SAMPLES_A_RANGE)
    samples = sorted(key for file in files for key in file.open()[step - 1 :: step, : shape.key].tolist())
    splitters = samples[_SAMPLES_A_RANGE::_SAMPLES_A_RANGE]
    ranges: list[list[tuple[RecordFile, int, int]]] = [[] for _ in range(len(splitters) + 1)]
    for file in files:
        keys = file.open()[:, : shape.key]
        cuts = [bisect_left(keys, splitter, key=np.ndarray.tolist) for splitter in splitters]
        for stretches, (start, stop) in zip(ranges, pairwise([0, *cuts, len(keys)]), strict=True):
            if start < stop:
                stretches.append((file, start, stop))
    return list(filter(None, ranges))


def _merge_range(shape: Shape, stretches: list[tuple[RecordFile, int, int]]) -> Ids:
    records = np.concatenate([file.open()[start:stop] for file, start, stop in stretches])
    return in_order(records, shape) if len(stretches) > 1 else records


def _order(records: Ids, key: int) -> Offsets:
    """NumPy is quickest at plain 64-bit numbers, so key columns are packed into those, above each record's place.

    That makes each sort stable, and the last columns go first.
    """
    order = np.arange(len(records))
    lows, highs = np.full(key, LARGEST, np.int64), np.zeros(key, np.int64)
    if _is_sorted(records, lows, highs):
        return order
    widths = np.array([int(spread).bit_length() for spread in highs - lows])
    place_bits, stop = len(records).bit_length(), key
    words = np.empty(len(records), np.uint64)
    while widths[:stop].any():
        start = int(np.argmax(np.cumsum(widths[:stop][::-1])[::-1] <= 64 - place_bits))
        _pack(records, order, start, stop, lows, widths, place_bits, words)
        words.sort()
        order, stop = order[words.view(np.int64) & ((1 << place_bits) - 1)], start
    return order


@kernel
def _is_sorted(records: Ids, lows: Offsets, highs: Offsets) -> bool:
    """Also finds each key column's least and greatest value."""
    is_sorted = True
    for row in range(len(records)):
        is_tied = row > 0
        for column in range(len(lows)):
            value = records[row, column]
            lows[column], highs[column] = min(lows[column], value), max(highs[column], value)
            if is_sorted and is_tied and value != records[row - 1, column]:
                is_sorted, is_tied = value > records[row - 1, column], False
    return is_sorted


@kernel
def _pack(
    records: Ids, order: Offsets, start: int, stop: int, lows: Offsets, widths: Offsets, place_bits: int, words: Keys
) -> None:
    for place in range(len(order)):
        word = 0
        for column in range(start, stop):
            word = (word << widths[column]) | (records[order[place], column] - lows[column])
        words[place] = (word << place_bits) | place


@kernel
def _merge_equals(records: Ids, order: Offsets, key: int, merging: Offsets, merged: Ids) -> int:
    """The number of merged records, or -1 if a sum is too large."""
    last = -1
    for row in order:
        is_same = last >= 0
        for column in range(key):
            is_same = is_same and records[row, column] == merged[last, column]
        if not is_same:
            last += 1
            for column in range(records.shape[1]):
                merged[last, column] = records[row, column]
            continue
        for column in range(key, records.shape[1]):
            one, other, rule = np.int64(merged[last, column]), np.int64(records[row, column]), merging[column - key]
            if rule == LEAST:
                merged[last, column] = min(one, other)
            elif rule == MOST:
                merged[last, column] = max(one, other)
            elif rule == EITHER:
                merged[last, column] = one | other
            elif one + other <= LARGEST:
                merged[last, column] = one + other
            else:
                return -1
    return last + 1
