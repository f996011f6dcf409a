"""Reads link lists of every format into a raw graph."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wholinks.backlinks import KIND_CODES
from wholinks.errors import InputError, quoted
from wholinks.typed import require_host
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.sources.finding import find
from wholinks_build.sources.members import Member
from wholinks_build.sources.options import SourceOptions
from wholinks_build.sources.tables.advertools import one_link_a_row
from wholinks_build.sources.tables.collector import LinkRows, account, collect, hand_over
from wholinks_build.sources.tables.columns import LinkColumns, link_columns, node_columns
from wholinks_build.sources.tables.dates import DateColumn, DateColumns
from wholinks_build.sources.tables.evidence_columns import DATE_ROLES, KIND_ROLES
from wholinks_build.sources.tables.evidence_rows import EvidenceReader
from wholinks_build.sources.tables.head import NoColumnsError
from wholinks_build.sources.tables.hosts import trimmed
from wholinks_build.sources.tables.ids import IdNames, as_ids
from wholinks_build.sources.tables.lookup import Lookup
from wholinks_build.sources.tables.lost import lost_rows
from wholinks_build.sources.tables.sniffing import tables
from wholinks_build.sources.tables.table import HEAD_ROWS, Batch, Cells, Rows, Table
from wholinks_build.sources.tables.values import rating_of
from wholinks_build.sources.tally import OTHER_KINDS, UNKNOWN_KIND
from wholinks_build.work.progress import progress
from wholinks_build.work.workers import Workers

LinkBatch = Callable[[], LinkRows]

_UNQUOTED_COMMA = "a comma without quotes gives their line too many cells"
_EMPTY_NAME = "their name is empty"


def read_lists(
    members: list[Member], options: SourceOptions, workers: Workers, folder: Path, graph: RawGraph, allow_empty: bool
) -> list[str]:
    """Gives what evidence the lists have, in the summary's words."""
    if not members:
        return []
    size = sum(member.size for member in members)
    with progress("Reading links", size) as bar:
        reader = _Reader(options, folder, graph.notes, allow_empty, bar.update)
        with closing(reader.batches(members)) as batches:
            collectors = collect(batches, size, workers, folder / "list", options.evidence, bool(options.date_option))
    for dated in reader.dated_tables if options.date_option else ():
        if not any(column.has_dates for column in dated):
            raise InputError(
                f"No cell in {' or '.join(column.label for column in dated)} is a date, which {options.date_option} "
                "needs. Write dates as YYYY-MM-DD, or as a month or a year, from 1989 on."
            )
    account(collectors, graph)
    hand_over(collectors, reader.dates, graph)
    return reader.offers


class _Refusal(NamedTuple):
    label: str
    error: NoColumnsError


@dataclass(frozen=True)
class _Reader:
    options: SourceOptions
    scratch: Path
    notes: list[str]
    allow_empty: bool
    advance: Callable[[int], object]
    dates: DateColumns = field(default_factory=DateColumns)
    dated_tables: list[list[DateColumn]] = field(default_factory=list)
    offers: list[str] = field(default_factory=list)

    def batches(self, members: list[Member]) -> Generator[LinkBatch]:
        names = None
        if self.options.names:
            (scratch := self.scratch / "names").mkdir()
            files = find([self.options.names], scratch).lists
            nodes = [rows for file in files for table in tables(file, scratch) for rows in _nodes(table)]
            if not any(len(rows.columns[0]) for rows in nodes):
                raise InputError(f"{self.options.names}: it holds no ids and names.")
            names = IdNames(str(self.options.names), nodes)
            self.notes.extend(_nameless(nodes))
            yield from _declared(nodes)
        for member in members:
            yield from self._member(member, names)

    def _member(self, member: Member, names: IdNames | None) -> Iterator[LinkBatch]:
        options = self.options
        refusals: list[_Refusal] = []
        any_read = False
        for table in tables(member, self.scratch, self.advance):
            if len(table.head) < HEAD_ROWS and not any("".join(row).strip() for row in table.head):
                continue
            try:
                columns = link_columns(table, options)
                if columns and table.optional and columns.numbered and columns.layout.header is None:
                    raise NoColumnsError(f"{table.label}: it holds no links.")
            except NoColumnsError as refusal:
                refusals.append(_Refusal(table.label, refusal))
                continue
            any_read = True
            if columns:
                yield from self._table(table, columns, names)
        if refusals and not any_read:
            raise refusals[0].error
        self.notes.extend(f"Passed over, as it has no link columns: {label}." for label, _ in refusals)
        if not any_read and not self.allow_empty:
            raise InputError(f"{member.label}: it holds no links: it is empty.")

    def _table(self, table: Table, columns: LinkColumns, names: IdNames | None) -> Iterator[LinkBatch]:
        if table.nodes and not names and (nodes := _nodes(table.nodes)):
            yield from _declared(nodes)
            if len(set(node_columns(table.nodes, must_be_hosts=True).wanted)) == 2:
                names = IdNames("its nodes", nodes)
                self.notes.extend(_nameless(nodes))
        if columns.numbered and not names:
            self._note("The links are between numbers, which stand as the hosts' names. --names FILE gives them names.")
        if columns.doubtful_header:
            self._note(f"Taken as a header in {table.label}: {quoted(', '.join(columns.layout.header or ()))}.")
        if columns.has_target and self.options.target:
            self._note("--target was not applied to lists that have a target column.")
        self._note_evidence(columns)
        dated = sorted({at for role, at in columns.evidence.roles.items() if role in DATE_ROLES})
        dates = {at: self.dates.add(f"{columns.name(at)} of {table.label}") for at in dated}
        self.dated_tables.append(list(dates.values()))
        if self.options.date_option:
            self._note(f"Dates are read from {' and '.join(map(columns.name, dated))}.")
        if self.options.looks_back and columns.marks_lost:
            self._note("Rows that are marked lost count too, for the time in which they were seen.")
        reader = _LinkReader(columns, self.options, names, dates)
        for batch in table.batches(columns.layout):
            yield partial(reader.links, batch)

    def _note_evidence(self, columns: LinkColumns) -> None:
        self.offers.extend(columns.offers)
        evidence = columns.evidence
        if self.options.kinds and not evidence.roles.keys() & set(KIND_ROLES):
            self._note("A list of backlinks that has no column for their kind counts as all of the kind link.")
        if self.options.evidence and columns.offers:
            urls = columns.layout.wanted[: evidence.url_ends] if evidence.shows_urls else ()
            places = sorted({*urls, *evidence.roles.values()})
            self._note(f"Evidence is read from {', '.join(map(columns.name, places))}.")

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _nodes(table: Table) -> list[Rows]:
    if not any("".join(row).strip() for row in table.head):
        return []
    return [batch() for batch in table.batches(node_columns(table))]


def _declared(nodes: list[Rows]) -> Iterator[LinkBatch]:
    return (partial(LinkRows, rows.columns[1], None, rows.place) for rows in nodes)


def _nameless(nodes: list[Rows]) -> Iterator[str]:
    """An edge of such a node shows only an empty name, and its own line."""
    counts: Counter[str] = Counter()
    places: dict[str, str] = {}
    for rows in nodes:
        labels = trimmed(rows.columns[1])
        is_empty = labels.starts == labels.stops
        too_wide = np.zeros_like(is_empty) if rows.too_wide is None else rows.too_wide
        for cause, flags in ((_UNQUOTED_COMMA, too_wide), (_EMPTY_NAME, is_empty & ~too_wide)):
            counts[cause] += int(np.count_nonzero(flags))
            if cause not in places and flags.any():
                places[cause] = rows.place(int(flags.argmax()))
    for cause, place in places.items():
        yield f"Nodes left out with their edges, as {cause}: {counts[cause]:,}, such as {place}."


class _LinkReader:
    """Of one table, for any thread."""

    def __init__(
        self, columns: LinkColumns, options: SourceOptions, names: IdNames | None, dates: Mapping[int, DateColumn]
    ) -> None:
        self._columns, self._options, self._names = columns, options, names
        self._target = None if columns.has_target else Cells.of([require_host(options.target or "")])
        self._evidence, self._ratings = EvidenceReader(columns.evidence, dates), Lookup(rating_of)

    def links(self, batch: Batch) -> LinkRows:
        columns, options, layout = self._columns, self._options, self._columns.layout
        rows = batch()
        if columns.joined:
            joined = [at for role, at in columns.evidence.roles.items() if role in ("anchor", "nofollow")]
            rows = one_link_a_row(rows, map(layout.wanted.index, joined))
        ends, cells = self._ends(rows), dict(zip(layout.wanted, rows.columns, strict=True))
        header = [layout.header[at] for at in layout.wanted[:2]] if layout.header and columns.has_target else []
        lost = lost_rows(rows, columns.lost) if columns.lost else None
        dates = self._evidence.dates(cells)
        links = LinkRows(ends[0], ends[1], rows.place, lost, header, str(columns), columns.url_ends, dates=dates.values)
        links = replace(links, too_wide=rows.too_wide)
        if columns.rating:
            links = replace(links, rated_by=columns.rating.ranking, ratings=self._ratings(cells[columns.rating.at]))
        if options.kinds or options.evidence:
            kinds = self._evidence.kinds(cells, len(ends[0]))
            if options.kinds:
                is_wanted = np.array([kind in options.kinds for kind in KIND_CODES])
                links = replace(links, unwanted={UNKNOWN_KIND: kinds == 0, OTHER_KINDS: ~is_wanted[kinds]})
            if options.evidence:
                links = replace(links, evidence=self._evidence.rows(cells, ends, kinds, dates))
        return links

    def _ends(self, rows: Rows) -> list[Cells]:
        ends = rows.columns[: self._columns.layout.ends]
        if self._names:
            ends = [self._names.named(rows, at) for at in range(len(ends))]
        elif self._columns.numbered:
            ends = [as_ids(cells) for cells in ends]
        if self._target is not None:
            ends.append(self._target.take(np.zeros(len(ends[0]), np.int64)))
        return ends
