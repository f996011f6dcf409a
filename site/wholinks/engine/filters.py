"""Filters and orders that need each row's name or degree."""

from collections.abc import Callable, Iterable

from wholinks.engine.feeds import Batched, Feed
from wholinks.engine.inquiry import UNCAPPED, Inquiry
from wholinks.fetch.query import Query, together
from wholinks.graph.rows import Rows
from wholinks.names import is_under, reverse

# A list up to this long is read whole even for one page, which gives its total.
_COUNTED_ROWS = 400
_SCANNED_ROWS = 5_000
_SORTED_ROWS = 5_000
_LARGEST_BATCH = 1 << 14
# Hosts under a suffix lie together, so this many cost about as much to read as one scattered row.
_HOSTS_FOR_A_ROW = 128
_MOST_HOSTS_UNDER_SUFFIXES = 2_000_000


Restart = Callable[[], Query[Feed[Rows]]]


def refined(inquiry: Inquiry, rows: Feed[Rows], restart: Restart) -> Feed[Rows]:
    """Rows of hosts as the question filters and orders them. `restart` gives them anew, for a narrower window."""
    question = inquiry.question
    # Subdomains that were not joined must still not pass for outside linkers.
    hidden = tuple(each.name for each in inquiry.subjects if each.capped and not question.kind.may_repeat_hosts)
    if question.filters_rows or hidden or (question.filters_ranks and not rows.in_window):
        rows = Filtered(inquiry, rows, hidden, restart)
    return ByName(inquiry, rows) if question.order == "name" else rows


class Filtered(Batched[Rows]):
    """Tries the rows of a list in turn. For `only`, it reads the hosts under the suffixes once that is less work."""

    def __init__(
        self, inquiry: Inquiry, source: Feed[Rows], hidden: tuple[str, ...], restart: Restart | None = None
    ) -> None:
        super().__init__(Rows())
        self._inquiry = inquiry
        self._source = source
        self._restart = restart
        self._hidden = inquiry.question.exclude + hidden
        self._scanned = self._passed = self._to_repeat = 0
        self._may_narrow = bool(inquiry.question.only) and source.in_window and restart is not None
        self._under_suffixes: int | None = None

    def _work(self, wanted: int) -> Query[Rows]:
        inquiry, question = self._inquiry, self._inquiry.question
        if self._may_narrow and (yield from self._is_time_to_narrow(wanted)):
            yield from self._narrow()
        most = inquiry.page_cap(_SCANNED_ROWS) + question.offset + (question.limit or 0)
        if self._may_narrow:
            most = UNCAPPED  # Narrowing bounds the work, and keeps the answer exact.
        if self._reads_all():
            count = most
        else:
            # Each try is a round, so take well over what the share that has passed so far calls for.
            likely = wanted * (self._scanned + 2) // (self._passed + 1)
            count = min(max(likely * 3 // 2, self._scanned), _LARGEST_BATCH, most - self._scanned)
        rows = yield from self._source.take(count)
        self._scanned += len(rows)
        self.ended = not self._source.more or self._scanned >= most
        if self.ended and self._source.more:
            left_out = "what the filters hide" if question.filters_rows else "its own subdomains"
            inquiry.note_cap(f"Only the best {self._scanned:,} rows were tried, less {left_out}.", page_only=True)
        if inquiry.window.among is not None and not self._hidden and question.max_out is None:
            self.total = self._source.total
        rows = rows.pick(self._passing(rows))
        repeated = min(self._to_repeat, len(rows))
        self._to_repeat -= repeated
        self._passed += len(rows)
        return rows[repeated:]

    def _reads_all(self) -> bool:
        inquiry = self._inquiry
        size = inquiry.graph.hosts if self._source.total is None else self._source.total
        return inquiry.question.limit is not None and size <= inquiry.cap(_COUNTED_ROWS)

    def _is_time_to_narrow(self, wanted: int) -> Query[bool]:
        inquiry, graph, total = self._inquiry, self._inquiry.graph, self._source.total
        if total is not None and total <= _COUNTED_ROWS:
            return False
        if self._under_suffixes is None:
            self._under_suffixes = sum((yield from together(map(graph.most_hosts_under, inquiry.question.only))))
        if self._under_suffixes > inquiry.page_cap(_MOST_HOSTS_UNDER_SUFFIXES):
            self._may_narrow = False
            return False
        if self._reads_all() or inquiry.question.limit is None:
            rows = graph.hosts
        else:
            by_share = wanted * graph.hosts // self._under_suffixes
            rows = self._scanned + max(by_share, self._scanned)
        # Rows that share a chunk of names are read together.
        cost = min(rows, graph.hosts if total is None else total)
        if self._scanned == 0:
            cost = min(cost, graph.card_chunks)
        return cost * _HOSTS_FOR_A_ROW > self._under_suffixes

    def _narrow(self) -> Query[None]:
        """Start the question again on those hosts alone. It gives the rows that have passed already once more."""
        inquiry = self._inquiry
        assert self._restart is not None
        found = yield from together(map(inquiry.graph.positions_under, inquiry.question.only))
        inquiry.window = inquiry.window._replace(among=sorted(set().union(*found)))
        self._source = yield from self._restart()
        self._to_repeat, self._scanned, self._passed, self._may_narrow = self._passed, 0, 0, False

    def _passing(self, rows: Rows) -> Iterable[int]:
        question, hosts = self._inquiry.question, rows.hosts
        numbers: Iterable[int] = range(len(rows))
        if question.only:
            numbers = [at for at in numbers if is_under(hosts[at], question.only)]
        if self._hidden:
            numbers = [at for at in numbers if not is_under(hosts[at], self._hidden)]
        if question.max_out is not None:
            degrees = rows.column("out_degree")
            numbers = [at for at in numbers if degrees[at] <= question.max_out]
        if question.filters_ranks:
            ranks, worst = rows.column("rank"), question.max_rank or UNCAPPED
            numbers = [at for at in numbers if question.skip_top < ranks[at] <= worst]
        return numbers


class ByName(Batched[Rows]):
    def __init__(self, inquiry: Inquiry, source: Feed[Rows]) -> None:
        super().__init__(Rows())
        self._inquiry = inquiry
        self._source = source

    def _work(self, wanted: int) -> Query[Rows]:
        most = self._inquiry.page_cap(_SORTED_ROWS)
        rows = yield from self._source.take(most + 1)
        self.ended = True
        if len(rows) > most:
            self._inquiry.note_cap(f"Only the best {most:,} rows were put in name order.", page_only=True)
        keys = list(map(reverse, rows.hosts[:most]))
        return rows.pick(sorted(range(len(keys)), key=keys.__getitem__))
