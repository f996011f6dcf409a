"""Gives every name its id: sorts the names of all parts into `names.dat` and `names.off`, within the budget."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wholinks.errors import InputError
from wholinks_build.csr.name_sort import distinct, positions
from wholinks_build.csr.name_table import NameTable
from wholinks_build.indexing.raw import Part
from wholinks_build.work.arrays import Ids, mapped, save, spans
from wholinks_build.work.workers import Workers

NO_HOST = 0xFFFFFFFF
_BYTES_A_NAME = 160
_COPIES_OF_A_TEXT = 5
_NAMES_A_TASK = 1 << 19
_SAMPLES_A_RANGE = 256
_ID_BYTES, _OFFSET_BYTES = 4, 8


@dataclass(frozen=True)
class Numbering:
    """The id of each name of one part, or `NO_HOST`."""

    file: Path
    start: int
    stop: int
    unchanged: bool
    """Each number is its own id."""

    def ids(self) -> Ids:
        return mapped(self.file, np.uint32)[self.start : self.stop]


@dataclass(frozen=True)
class _Run:
    """A stretch of a saved table. Once sorted, `places` says where each of the original names went."""

    stem: Path
    start: int
    stop: int
    places: Path | None = None

    def names(self) -> NameTable:
        return NameTable.open(self.stem).slice(self.start, self.stop)


class _Stretch(NamedTuple):
    """The names of one run that fall in one range."""

    run: int
    low: int
    high: int


def number_names(parts: list[Part], index: Path, workers: Workers, scratch: Path) -> tuple[int, list[Numbering]]:
    """The number of hosts, and each part's numbering."""
    return number_texts([part.names for part in parts], index / "names", workers, scratch)


def number_texts(
    parts: list[tuple[Path, ...]], output: Path, workers: Workers, scratch: Path, keeps_empty: bool = False
) -> tuple[int, list[Numbering]]:
    """Each part is stems of saved tables. With `keeps_empty`, the empty text gets an id like any other."""
    sizes = {stem: _sizes(NameTable.open(stem)) for part in parts for stem in part}
    usual_length = sum(text for _, text in sizes.values()) // max(1, sum(count for count, _ in sizes.values()))
    size = workers.items_a_task(max(_BYTES_A_NAME, _COPIES_OF_A_TEXT * usual_length), _NAMES_A_TASK)
    pieces = [[_Run(stem, *span) for stem in part for span in spans(sizes[stem][0], size)] for part in parts]
    unsorted = [piece for part in pieces for piece in part]
    runs = list(workers.map(partial(_sort_run, scratch), list(enumerate(unsorted)), "Sorting names"))
    hosts = _merge_runs(runs, size, output, workers, scratch / "run-ids", keeps_empty)
    run_ids, numberings = mapped(scratch / "run-ids", np.uint32), []
    remaining, at, written = iter(runs), 0, 0
    with (scratch / "ids").open("wb") as file:
        for part in pieces:
            start, unchanged = written, True
            for _, run in zip(part, remaining, strict=False):
                ids = run_ids[at : at + run.stop - run.start]
                at += len(ids)
                ids = ids[mapped(run.places, np.uint32)] if run.places else ids
                unchanged = unchanged and np.array_equal(ids, np.arange(len(ids), dtype=np.uint32) + (written - start))
                file.write(ids.data)
                written += len(ids)
            numberings.append(Numbering(scratch / "ids", start, written, unchanged))
    return hosts, numberings


def _sizes(names: NameTable) -> tuple[int, int]:
    return len(names), len(names.text)


def _sort_run(scratch: Path, numbered: tuple[int, _Run]) -> _Run:
    number, run = numbered
    names, places = distinct(run.names())
    if places is None:
        return run
    save(scratch / f"{number}.places", places)
    return _Run(names.save(scratch / str(number)), 0, len(names), scratch / f"{number}.places")


def _merge_runs(runs: list[_Run], size: int, output: Path, workers: Workers, run_ids: Path, keeps_empty: bool) -> int:
    """Write the names, and the id of each name of each run. Returns the number of hosts."""
    step = max(1, size // _SAMPLES_A_RANGE)
    samples = [NameTable.of([""]), *(run.names().take(np.arange(0, run.stop - run.start, step)) for run in runs)]
    _, places = distinct(sample := NameTable.joined(samples))
    # Repeats count, since a name that is in every run weighs that much.
    ordered = np.arange(len(sample)) if places is None else np.argsort(places)
    splitters = sample.take(ordered[:: max(1, size // step)])
    bounds = np.array([[*positions(run.names(), splitters), run.stop - run.start] for run in runs], np.int64)
    firsts = np.cumsum([0, *(run.stop - run.start for run in runs)])
    ranges = [
        [_Stretch(int(number), int(low[number]), int(high[number])) for number in np.flatnonzero(high > low)]
        for low, high in pairwise(bounds.T)
        if (high > low).any()
    ]
    tasks = [[_Run(runs[n].stem, runs[n].start + low, runs[n].start + high) for n, low, high in cut] for cut in ranges]
    hosts = text_size = 0
    with (
        Path(f"{output}.dat").open("wb") as text,
        Path(f"{output}.off").open("wb") as offsets,
        run_ids.open("wb") as ids,
    ):
        offsets.write(bytes(_OFFSET_BYTES))
        for cut, (names, places) in zip(ranges, workers.map(_merge, tasks, "Merging names"), strict=True):
            nameless = 1 if names.offsets[0] == names.offsets[1] and not keeps_empty else 0
            if hosts + len(names) >= NO_HOST:
                raise InputError(f"The graph has more than {NO_HOST - 1:,} hosts, which is the limit.")
            # The empty name sorts first, so this wraps its id around to NO_HOST.
            places += np.uint32((hosts - nameless) % (NO_HOST + 1))
            for number, low, high in cut:
                ids.seek(_ID_BYTES * (firsts[number] + low))
                ids.write(places[: high - low].data)
                places = places[high - low :]
            text.write(names.text.data)
            offsets.write((names.offsets[1 + nameless :] + (text_size - names.offsets[0])).data)
            hosts += len(names) - nameless
            text_size += len(names.text)
    return hosts


def _merge(runs: list[_Run]) -> tuple[NameTable, Ids]:
    names, places = distinct(NameTable.joined([run.names().copy() for run in runs]))
    if places is None:
        places = np.arange(len(names), dtype=np.uint32)
    return names, places
