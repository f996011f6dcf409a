"""Turns batches of links into parts of a raw graph, and accounts for every row."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from threading import Event, Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError, quoted
from wholinks_build.indexing.raw import UNRATED, LeftOut, PairFile, Part, RawGraph
from wholinks_build.sources.periods import date_in_words
from wholinks_build.sources.tables.dated_rows import DatedRows, date_range
from wholinks_build.sources.tables.dates import DateColumns
from wholinks_build.sources.tables.evidence_rows import EvidenceRows
from wholinks_build.sources.tables.hosts import NOT_TEXT, Hosts
from wholinks_build.sources.tables.interner import Numbers, with_room
from wholinks_build.sources.tables.lookup import Values
from wholinks_build.sources.tables.relative import RelativeLinks
from wholinks_build.sources.tables.table import Cells
from wholinks_build.sources.tally import (
    LOST,
    NO_DATE,
    OTHER_KINDS,
    REPEATED,
    TOO_WIDE,
    UNKNOWN_KIND,
    WITHIN_ONE_HOST,
    WITHOUT_A_HOST,
)
from wholinks_build.work.arrays import save
from wholinks_build.work.workers import Workers
lazy from wholinks_build.sources.tables.evidence_keeper import Keeper, finish_all

Flags = NDArray[np.bool_]

# Repeats are counted when the links are sorted. Here, one is only looked for among so many, as an example.
_SEARCHED_FOR_REPEATS = 200_000
# A table's places are 32-bit.
_LARGEST_TABLE = 4 << 30
_FEWEST_BYTES_A_THREAD = 1 << 20
_THREADS_BESIDE_A_CLUSTER = 2


@dataclass(frozen=True)
class LinkRows:
    sources: Cells
    targets: Cells | None
    """None if the rows only declare hosts."""
    place: Callable[[int], str]
    lost: Flags | None = None
    header: Sequence[str] = ()
    """The names of the two columns. Files that were joined end to end have them again among their rows."""
    direction: str = ""
    """Which columns these are, in the summary's words."""
    url_ends: Sequence[int] = ()
    """As in `LinkColumns`."""
    unwanted: Mapping[str, Flags] = field(default_factory=dict)
    """The rows that --kinds leaves out, by the summary's words."""
    evidence: EvidenceRows | None = None
    rated_by: str = UNRATED
    ratings: Values | None = None
    dates: tuple[Values, Values] | None = None
    """Each row's first and last."""
    too_wide: Flags | None = None


class _Example(NamedTuple):
    order: int
    """The number of its batch."""
    text: str


class Collector:
    """One thread's share. When its names outgrow `memory`, it saves them as a part and starts anew."""

    def __init__(self, stem: Path, memory: int, marks_captures: bool, evidence: bool, by_date: bool) -> None:
        self.parts: list[Part] = []
        self.rows = 0
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, _Example] = {}
        self.first_links: dict[str, _Example] = {}
        """By direction."""
        self.dates: set[int] = set()
        """Among them are the earliest and the latest."""
        self._stem, self._marks_captures, self._by_date = stem, marks_captures, by_date
        self.keeper: Keeper | None = None
        if evidence:
            memory //= 2
            self.keeper = Keeper(stem, memory)
        # Growing the table, and saving it, take as much again.
        self._largest = min(memory // 3, _LARGEST_TABLE)
        self._searched = 0
        self._begin()

    def _begin(self) -> None:
        self._hosts = Hosts()
        self._relative = RelativeLinks(self._hosts)
        self._captured: list[Numbers] = []
        self._ratings = np.zeros(0, np.uint32)
        self._rated_by: set[str] = set()
        self._seen = np.zeros(0, np.uint64)
        self._pairs = Path(f"{self._stem}-{len(self.parts)}.pairs")

    def add(self, order: int, rows: LinkRows) -> None:
        relative = np.zeros(len(rows.sources), np.bool_)
        sources = self._number(rows.sources, rows, 0, relative)
        if rows.targets is None:
            self._hosts.keep(sources[sources >= 0])
        else:
            self._add_links(order, rows, sources, self._number(rows.targets, rows, 1, relative), relative)
        if self._hosts.size > self._largest:
            self.flush()
        elif self.keeper and self.keeper.is_full:
            self.keeper.flush(self._hosts)

    def _number(self, cells: Cells, rows: LinkRows, end: int, relative: Flags) -> Numbers:
        """Marks in `relative` the rows whose cell is a relative link."""
        numbers, urls = self._hosts.number_and_count(cells)
        if len(numbers) and numbers.min() == NOT_TEXT:
            row = int(numbers.argmin())
            raise InputError(
                f"{rows.place(row)}: the host in {quoted(cells[row])} is not UTF-8. Save the file as UTF-8."
            )
        if end in rows.url_ends and urls < len(cells):
            relative[self._relative.rows_in(cells, numbers)] = True
        return numbers

    def _add_links(self, order: int, rows: LinkRows, sources: Numbers, targets: Numbers, relative: Flags) -> None:
        def leave_out(kind: str, flags: Flags) -> None:
            if found := int(np.count_nonzero(flags := flags & used)):
                self.counts[kind] += found
                self._show(kind, order, rows, int(flags.argmax()))
                np.logical_and(used, ~flags, out=used)

        used = np.ones(len(sources), np.bool_)
        if rows.header:
            source, target = self._hosts.number(Cells.of(rows.header))
            if min(source, target) >= 0:
                used = (sources != source) | (targets != target)
        self.rows += int(np.count_nonzero(used))
        if rows.too_wide is not None:
            leave_out(TOO_WIDE, rows.too_wide)
        if rows.lost is not None:
            leave_out(LOST, rows.lost)
        leave_out(WITHOUT_A_HOST, (np.minimum(sources, targets) < 0) | relative)
        for kind, flags in rows.unwanted.items():
            leave_out(kind, flags & (sources != targets))
        pairs = np.stack((sources, targets), axis=1)
        if rows.dates and self._by_date:
            leave_out(NO_DATE, (rows.dates[0] | rows.dates[1]) == 0)
            ratings = np.zeros(len(pairs), np.int64) if rows.ratings is None else rows.ratings * (sources != targets)
            DatedRows(self._pairs.with_suffix(".dated")).add(pairs, ratings, rows.dates, used)
        elif rows.dates:
            self.dates.update(date_range(rows.dates, used))
        self._hosts.keep(_where(used, pairs).ravel())
        if self._marks_captures:
            self._captured.append(sources[sources == targets])
        leave_out(WITHIN_ONE_HOST, sources == targets)
        pairs = _where(used, pairs)
        if len(pairs):
            self._add_details(order, rows, pairs, used)
        if not self._by_date:
            with self._pairs.open("ab") as file:
                file.write(pairs.ravel().data)
        if REPEATED not in self.examples and self._searched < _SEARCHED_FOR_REPEATS and not self._marks_captures:
            self._look_for_a_repeat(order, rows, pairs, used)

    def _add_details(self, order: int, rows: LinkRows, pairs: Numbers, used: Flags) -> None:
        if rows.direction and rows.direction not in self.first_links:
            self.first_links[rows.direction] = _example(order, rows, int(used.argmax()))
        self._rated_by.add(rows.rated_by)
        if rows.ratings is not None:
            self._ratings = with_room(self._ratings, int(pairs.max()) + 1)
            np.maximum.at(self._ratings, pairs[:, 0], rows.ratings[used].astype(np.uint32))
        if self.keeper and rows.evidence:
            self.keeper.add(order, rows.evidence, np.flatnonzero(used), pairs, rows.place)

    def _look_for_a_repeat(self, order: int, rows: LinkRows, pairs: Numbers, used: Flags) -> None:
        self._searched += len(pairs)
        known = len(self._seen)
        keys = np.concatenate((self._seen, pairs.view(np.uint64).ravel()))
        self._seen = np.sort(keys)
        if (self._seen[1:] == self._seen[:-1]).any():
            _, firsts = np.unique(keys, return_index=True)
            repeats = np.delete(np.arange(len(keys)), firsts)
            self._show(REPEATED, order, rows, int(np.flatnonzero(used)[repeats[0] - known]))

    def _show(self, kind: str, order: int, rows: LinkRows, row: int) -> None:
        if kind not in self.examples:
            self.examples[kind] = _example(order, rows, row)

    def flush(self) -> None:
        if self.keeper:
            self.keeper.flush(self._hosts)
        names = self._hosts.names()
        if len(names.text):
            self._pairs.touch()
            captured = self._pairs.with_suffix(".captured") if self._marks_captures else None
            if captured:
                save(captured, np.concatenate([np.zeros(0, np.int32), *self._captured]))
            ratings = self._pairs.with_suffix(".ratings") if len(self._ratings) else None
            if ratings:
                save(ratings, with_room(self._ratings, len(names))[: len(names)])
            stem, rated_by = names.save(self._pairs.with_suffix("")), frozenset(self._rated_by)
            part = Part((stem,), (PairFile(self._pairs),), captured, ratings=ratings, rated_by=rated_by)
            self.parts.append(replace(part, dated=self._pairs.with_suffix(".dated")) if self._by_date else part)
        self._begin()


def _example(order: int, rows: LinkRows, row: int) -> _Example:
    ends = " -> ".join(quoted(cells[row].strip()) for cells in (rows.sources, rows.targets) if cells is not None)
    return _Example(order, f"{rows.place(row)}: {ends}")


def _where(flags: Flags, pairs: Numbers) -> Numbers:
    return pairs if flags.all() else pairs.take(np.flatnonzero(flags), axis=0)


def collect(
    batches: Iterator[Callable[[], LinkRows]],
    size: int,
    workers: Workers,
    stem: Path,
    evidence: bool,
    by_date: bool,
    marks_captures: bool = False,
) -> list[Collector]:
    """Each thread takes the next batch when it is free. `size` is about how many bytes the batches come from.
    With `by_date`, the parts have their rows as `Part.dated`.

    A stream cannot be shared out to other machines, so this runs here even when the workers are a cluster.
    """
    local = isinstance(workers.executor, ThreadPoolExecutor)
    most_threads = workers.jobs if local else _THREADS_BESIDE_A_CLUSTER
    threads = max(1, min(most_threads, size // _FEWEST_BYTES_A_THREAD))
    collectors = [
        Collector(Path(f"{stem}-{n}"), workers.task_memory, marks_captures, evidence, by_date) for n in range(threads)
    ]
    turn, stop, orders = Lock(), Event(), count()
    failures: dict[int, Exception] = {}

    def run(collector: Collector) -> None:
        order = 0
        try:
            while not stop.is_set():
                with turn:
                    order = next(orders)
                    batch = next(batches, None)
                if batch is None:
                    collector.flush()
                    return
                collector.add(order, batch())
        except Exception as error:
            failures[order] = error
            stop.set()

    with ThreadPoolExecutor(threads) as pool:
        try:
            list(pool.map(run, collectors))
        finally:
            stop.set()
    if failures:
        raise failures[min(failures)]
    return collectors


def hand_over(collectors: list[Collector], dates: DateColumns, graph: RawGraph) -> None:
    parts = [part for collector in collectors for part in collector.parts]
    graph.parts += parts
    graph.dates += [date_in_words(day) for collector in collectors for day in collector.dates]
    unsure = {column for part in parts if part.dated for column in DatedRows(part.dated).settle(dates)}
    if keepers := [collector.keeper for collector in collectors if collector.keeper]:
        finish_all(keepers, dates, graph)
    else:
        graph.notes += [f"{dates.unsure_note(column)}. Write them as YYYY-MM-DD." for column in sorted(unsure)]


def account(collectors: list[Collector], graph: RawGraph) -> None:
    def example(kind: str) -> str:
        examples = [each.examples[kind] for each in collectors if kind in each.examples]
        return min(examples).text if examples else ""

    graph.rows += sum(each.rows for each in collectors)
    graph.repeat_example = example(REPEATED)
    for kind in (WITHIN_ONE_HOST, LOST, TOO_WIDE, WITHOUT_A_HOST, OTHER_KINDS, UNKNOWN_KIND, NO_DATE):
        if found := sum(each.counts[kind] for each in collectors):
            graph.left_out[kind] = LeftOut(found, example(kind))
    first_links: dict[str, str] = {}
    for link, direction in sorted((link, key) for each in collectors for key, link in each.first_links.items()):
        first_links.setdefault(direction, link.text)
    graph.notes += [f"Links run {direction}, such as {link}." for direction, link in first_links.items()]
