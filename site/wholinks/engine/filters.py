"""Filters and orders that need each row's name or degree."""

from wholinks.engine.feeds import Batched, Feed
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.question import is_under
from wholinks.fetch.query import Query
from wholinks.graph.graph import Record
from wholinks.names import reverse

_COUNTED_ROWS = 400
_SCANNED_ROWS = 5_000
_SORTED_ROWS = 5_000
_BATCH = 1 << 14


class Filtered(Batched[Record]):
    def __init__(self, inquiry: Inquiry, source: Feed[Record], hidden: tuple[str, ...]) -> None:
        super().__init__()
        self._inquiry = inquiry
        self._source = source
        self._hidden = inquiry.question.exclude + hidden
        self._scanned = self._passed = 0

    def _work(self, wanted: int) -> Query[list[Record]]:
        inquiry, source = self._inquiry, self._source
        most = inquiry.page_cap(_SCANNED_ROWS) + inquiry.question.offset + (inquiry.question.limit or 0)
        if inquiry.question.limit is not None and (source.total or inquiry.graph.hosts) <= inquiry.cap(_COUNTED_ROWS):
            count = most  # All of it, for the exact total.
        else:
            # Each try is a round, so take well over what the share that has passed so far calls for.
            likely = wanted * (self._scanned + 2) // (self._passed + 1)
            count = min(max(likely * 3 // 2, self._scanned), _BATCH, most - self._scanned)
        records = yield from source.take(count)
        self._scanned += len(records)
        self.ended = not source.more or self._scanned >= most
        if self.ended and source.more:
            self.countable = False
            inquiry.note_cap(f"The filters were tried on the best {self._scanned:,} rows only.")
        records = self._passing(records)
        self._passed += len(records)
        return records

    def _passing(self, records: list[Record]) -> list[Record]:
        question = self._inquiry.question
        if question.only:
            records = [record for record in records if is_under(record[0], question.only)]
        if self._hidden:
            records = [record for record in records if not is_under(record[0], self._hidden)]
        if question.max_out is not None:
            records = [record for record in records if record[3] <= question.max_out]
        if question.skip_top or question.max_rank:
            records = [
                record for record in records if question.skip_top < record[1] <= (question.max_rank or record[1])
            ]
        return records


class ByName(Batched[Record]):
    def __init__(self, inquiry: Inquiry, source: Feed[Record]) -> None:
        super().__init__()
        self._inquiry = inquiry
        self._source = source

    def _work(self, wanted: int) -> Query[list[Record]]:
        records = yield from self._source.take(self._inquiry.page_cap(_SORTED_ROWS))
        self.ended = True
        self.countable = not self._source.more and self._source.total is not None
        if self._source.more:
            self._inquiry.note_cap(f"Only the best {len(records):,} rows were put in name order.")
        return sorted(records, key=lambda record: reverse(record[0]))
