"""Results that are worked out only as far as they are taken: positions first, then rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from wholinks.fetch.query import Query, both, ready, together
from wholinks.graph.graph import Graph
from wholinks.graph.neighbours import NeighbourList
from wholinks.graph.rows import Rows

# The values of one more column, for those positions.
Detail = Callable[[Sequence[int]], Query[list[Any]]]

# The same for several columns, by name.
Details = Callable[[Sequence[int]], Query[dict[str, list[Any]]]]

_SKIPPED_AT_ONCE = 1 << 18


class Feed[Batch: (list[int], Rows)](ABC):
    total: int | None = None
    """How many items it gives in all, once that is known."""
    in_window = False
    """It gives only hosts in the inquiry's window. Otherwise the engine filters its rows by rank."""

    @property
    @abstractmethod
    def more(self) -> bool:
        """False once it is sure that nothing is left."""

    @abstractmethod
    def take(self, count: int) -> Query[Batch]:
        """The next `count` items. Fewer means that they are the last."""

    def skip(self, count: int) -> Query[None]:
        while count > 0 and self.more:
            count -= len((yield from self.take(min(count, _SKIPPED_AT_ONCE))))


class Stretch(Feed[list[int]]):
    """The entries `start` to `stop` of one list. Skipping is free."""

    in_window = True

    def __init__(self, neighbours: NeighbourList, start: int, stop: int) -> None:
        self._neighbours = neighbours
        self._at = start
        self._stop = max(start, stop)
        self.total = self._stop - start

    @property
    def more(self) -> bool:
        return self._at < self._stop

    def take(self, count: int) -> Query[list[int]]:
        start, self._at = self._at, min(self._at + count, self._stop)
        return self._neighbours.between(start, self._at)

    def skip(self, count: int) -> Query[None]:
        self._at = min(self._at + count, self._stop)
        return ready(None)


class Batched[Batch: (list[int], Rows)](Feed[Batch]):
    """A feed that works out a batch at a time. `_work` sets `ended` with the last."""

    def __init__(self, nothing: Batch) -> None:
        self.ended = False
        self._waiting: Batch = nothing
        self._at = 0
        self._made = 0

    @abstractmethod
    def _work(self, wanted: int) -> Query[Batch]: ...

    @property
    def more(self) -> bool:
        return self._at < len(self._waiting) or not self.ended

    def take(self, count: int) -> Query[Batch]:
        # Working once even for no items gives the total, where one batch holds it all.
        while not self.ended and (lacking := max(count, 1) - (len(self._waiting) - self._at)) > 0:
            batch = yield from self._work(lacking)
            self._waiting, self._at = self._waiting[self._at :] + batch, 0
            self._made += len(batch)
            if self.ended:
                self.total = self._made
        taken = self._waiting[self._at : self._at + count]
        self._at += len(taken)
        return taken


class Listed[Batch: (list[int], Rows)](Feed[Batch]):
    """Items that are all at hand."""

    def __init__(self, items: Batch) -> None:
        self._items: Batch = items
        self._at = 0
        self.total = len(items)

    @property
    def more(self) -> bool:
        return self._at < len(self._items)

    def take(self, count: int) -> Query[Batch]:
        start, self._at = self._at, self._at + count
        return ready(self._items[start : self._at])


class Named(Feed[Rows]):
    """The rows of a feed of positions, with one more column for each of `details`."""

    def __init__(
        self, graph: Graph, positions: Feed[list[int]], several: Details | None = None, **details: Detail
    ) -> None:
        self._graph = graph
        self._positions = positions
        self._several = several
        self._details = details
        self.total = positions.total
        self.in_window = positions.in_window

    @property
    def more(self) -> bool:
        return self._positions.more

    def take(self, count: int) -> Query[Rows]:
        positions = yield from self._positions.take(count)
        self.total = self._positions.total
        if not self._details and not self._several:
            return (yield from self._graph.rows_at(positions))
        details = together(detail(positions) for detail in self._details.values())
        several = self._several(positions) if self._several else ready({})
        rows, (columns, more) = yield from both(self._graph.rows_at(positions), both(details, several))
        extended: Rows = rows.extended(**dict(zip(self._details, columns, strict=True)), **more)
        return extended

    def skip(self, count: int) -> Query[None]:
        return self._positions.skip(count)


def themselves(positions: Sequence[int]) -> Query[list[int]]:
    """The `Detail` that keeps each row's position."""
    return ready(list(positions))
