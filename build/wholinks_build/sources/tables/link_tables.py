"""Reads link lists of every format into a raw graph."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wholinks.errors import InputError, quoted
from wholinks.typed import require_host
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.sources.finding import find
from wholinks_build.sources.members import Member
from wholinks_build.sources.options import SourceOptions
from wholinks_build.sources.tables.advertools import one_link_a_row
from wholinks_build.sources.tables.collector import LinkRows, account, collect
from wholinks_build.sources.tables.columns import LinkColumns, link_columns, node_columns
from wholinks_build.sources.tables.head import NoColumnsError
from wholinks_build.sources.tables.ids import IdNames, as_ids
from wholinks_build.sources.tables.lost import lost_rows
from wholinks_build.sources.tables.sniffing import tables
from wholinks_build.sources.tables.table import HEAD_ROWS, Batch, Cells, Rows, Table
from wholinks_build.work.progress import progress
from wholinks_build.work.workers import Workers

LinkBatch = Callable[[], LinkRows]


def read_lists(
    members: list[Member], options: SourceOptions, workers: Workers, folder: Path, graph: RawGraph, allow_empty: bool
) -> None:
    if not members:
        return
    size = sum(member.size for member in members)
    with progress("Reading links", size) as bar:
        reader = _Reader(options, folder, graph.notes, allow_empty, bar.update)
        with closing(reader.batches(members)) as batches:
            collectors = collect(batches, size, workers, folder / "list")
    graph.parts += [part for collector in collectors for part in collector.parts]
    account(collectors, graph)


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

    def batches(self, members: list[Member]) -> Generator[LinkBatch, None, None]:
        names = None
        if self.options.names:
            (scratch := self.scratch / "names").mkdir()
            files = find([self.options.names], scratch).lists
            nodes = [rows for file in files for table in tables(file, scratch) for rows in _nodes(table)]
            if not any(len(rows.columns[0]) for rows in nodes):
                raise InputError(f"{self.options.names}: it holds no ids and names.")
            names = IdNames(str(self.options.names), nodes)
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
        if columns.numbered and not names:
            self._note("The links are between numbers, which stand as the hosts' names. --names FILE gives them names.")
        if columns.doubtful_header:
            self._note(f"Taken as a header in {table.label}: {quoted(', '.join(columns.layout.header or ()))}.")
        if columns.has_target and self.options.target:
            self._note("--target was not applied to lists that have a target column.")
        target = None if columns.has_target else Cells.of([require_host(self.options.target or "")])
        for batch in table.batches(columns.layout):
            yield partial(_links, batch, columns, names, target)

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _nodes(table: Table) -> list[Rows]:
    if not any("".join(row).strip() for row in table.head):
        return []
    return [batch() for batch in table.batches(node_columns(table))]


def _declared(nodes: list[Rows]) -> Iterator[LinkBatch]:
    return (partial(LinkRows, rows.columns[1], None, rows.place) for rows in nodes)


def _links(batch: Batch, columns: LinkColumns, names: IdNames | None, target: Cells | None) -> LinkRows:
    rows = one_link_a_row(batch()) if columns.joined else batch()
    ends = rows.columns[: 2 if columns.has_target else 1]
    if names:
        ends = [names.named(rows, at) for at in range(len(ends))]
    elif columns.numbered:
        ends = [as_ids(cells) for cells in ends]
    if target is not None:
        ends.append(target.take(np.zeros(len(ends[0]), np.int64)))
    layout = columns.layout
    header = [layout.header[at] for at in layout.wanted[:2]] if layout.header and columns.has_target else []
    lost = lost_rows(rows, columns.lost) if columns.lost else None
    return LinkRows(ends[0], ends[1], rows.place, lost, header, str(columns))
