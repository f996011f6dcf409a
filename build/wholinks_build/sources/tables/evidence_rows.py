"""Reads the columns of evidence in a batch of rows. Texts are left as they are until they are saved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wholinks_build.sources.tables import values
from wholinks_build.sources.tables.dates import DateColumn
from wholinks_build.sources.tables.evidence_columns import EvidenceColumns, Role
from wholinks_build.sources.tables.hosts import trimmed
from wholinks_build.sources.tables.lookup import Lookup, Values
from wholinks_build.sources.tables.table import Cells
from wholinks_build.sources.tables.values import NOFOLLOW, NOT_FOLLOWED, REL_KNOWN, SPONSORED, UGC

# What a true and a false flag say. That a link is not sponsored does not say that it is followed.
_REL_FLAGS: dict[Role, tuple[int, int]] = {
    "nofollow": (NOFOLLOW | REL_KNOWN, REL_KNOWN),
    "sponsored": (SPONSORED | REL_KNOWN, 0),
    "ugc": (UGC | REL_KNOWN, 0),
    "follow": (REL_KNOWN, NOT_FOLLOWED | REL_KNOWN),
}
_KIND_FLAGS: dict[Role, int] = {"frame": values.RESOURCE, "redirect": values.REDIRECT}
_APOSTROPHE = ord("'")
_BEGINS_A_FORMULA = np.isin(np.arange(256), list(b"=+-@"))


@dataclass(frozen=True)
class NumberColumn:
    cells: Cells
    values: Values
    """0 for a cell that is empty or odd."""


@dataclass(frozen=True)
class RowDates:
    firsts: NumberColumn | None
    lasts: NumberColumn | None

    @property
    def values(self) -> tuple[Values, Values] | None:
        """A lone column is both."""
        firsts, lasts = self.firsts or self.lasts, self.lasts or self.firsts
        return (firsts.values, lasts.values) if firsts and lasts else None


@dataclass(frozen=True)
class EvidenceRows:
    """None is a column that the table does not have."""

    pages: Cells | None
    urls: Cells | None
    anchors: Cells | None
    rels: Cells | None
    rel_flags: Values
    kinds: Values
    firsts: NumberColumn | None
    lasts: NumberColumn | None
    counts: NumberColumn | None


class EvidenceReader:
    """Of one table, for any thread. Its methods take a batch's columns by their places in the table."""

    def __init__(self, columns: EvidenceColumns, dates: Mapping[int, DateColumn]) -> None:
        self._columns, self._roles, self._dates = columns, columns.roles, dates
        self._type = Lookup(self._kind)
        self._is_true = Lookup(lambda cell: values.truth(cell) is True)
        self._rel_flags = {
            role: Lookup(partial(values.rel_in_flag, if_true=if_true, if_false=if_false))
            for role, (if_true, if_false) in _REL_FLAGS.items()
            if role in self._roles
        }
        self._count = Lookup(values.whole_number if "weight" in self._roles else values.count_of)

    def _kind(self, cell: str) -> int:
        image = values.LINK if self._columns.is_export else values.RESOURCE
        return values.kind_of(cell, image) if cell else self._columns.usual_kind

    def kinds(self, cells: Mapping[int, Cells], count: int) -> Values:
        roles = self._roles
        kinds = self._type(cells[roles["type"]]) if "type" in roles else np.full(count, self._columns.usual_kind)
        for role, kind in _KIND_FLAGS.items():
            if role in roles:
                kinds[self._is_true(cells[roles[role]]) > 0] = kind
        return kinds

    def dates(self, cells: Mapping[int, Cells]) -> RowDates:
        dates = {at: NumberColumn(cells[at], column.read(cells[at])) for at, column in self._dates.items()}
        return RowDates(dates.get(self._roles.get("first", -1)), dates.get(self._roles.get("last", -1)))

    def rows(
        self, cells: Mapping[int, Cells], ends: list[Cells], kinds: Values, dates: RowDates
    ) -> EvidenceRows | None:
        """None if there is plainly nothing to keep."""
        urls = [end if at < self._columns.url_ends and not end.bare else None for at, end in enumerate(ends)]
        if not self._roles and not self._columns.usual_kind and all(end is None for end in urls):
            return None
        given = {role: cells[at] for role, at in self._roles.items()}
        rel_flags = np.zeros(len(kinds), np.int64)
        for role, lookup in self._rel_flags.items():
            rel_flags |= lookup(given[role])
        counts = given.get("count", given.get("weight"))
        return EvidenceRows(
            pages=urls[0],
            urls=urls[1],
            anchors=self._anchors(given.get("anchor"), given.get("alt")),
            rels=given.get("rel"),
            rel_flags=rel_flags,
            kinds=kinds,
            firsts=dates.firsts,
            lasts=dates.lasts,
            counts=None if counts is None else NumberColumn(counts, self._count(counts)),
        )

    def _anchors(self, anchors: Cells | None, alts: Cells | None) -> Cells | None:
        if anchors is None:
            return alts
        if self._columns.is_our_own:
            return _as_they_were(anchors)
        return anchors if alts is None else _first_filled(anchors, alts)


def _as_they_were(cells: Cells) -> Cells:
    """Our CSV has an apostrophe before what a spreadsheet would take for a formula."""
    data, starts = cells.data, cells.starts
    escaped = (data.take(starts) == _APOSTROPHE) & _BEGINS_A_FORMULA[data.take(starts + 1)] & (cells.stops > starts + 1)
    return replace(cells, starts=starts + escaped)


def _first_filled(first: Cells, second: Cells) -> Cells:
    text = trimmed(first)
    is_empty = text.starts == text.stops
    shift = 0 if second.data is first.data else len(first.data)
    data = np.concatenate((first.data, second.data)) if shift else first.data
    nulls = None if first.nulls is None else first.nulls & (second.starts == second.stops)
    starts = np.where(is_empty, second.starts + shift, first.starts)
    return Cells(data, starts, np.where(is_empty, second.stops + shift, first.stops), nulls=nulls)
