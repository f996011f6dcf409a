"""Results that are worked out only as far as they are taken: positions first, then records."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from wholinks.fetch.query import Query, both, ready
from wholinks.graph.graph import Graph, Record
from wholinks.graph.neighbours import NeighbourList

Item = TypeVar("Item")


class Feed(ABC, Generic[Item]):
    total: int | None = None
    """How many items it gives in all, once that is known."""

    @property
    @abstractmethod
    def more(self) -> bool:
        """False once it is sure that nothing is left."""

    @abstractmethod
    def take(self, count: int) -> Query[list[Item]]:
        """The next `count` items. Fewer means that they are the last."""

    def skip(self, count: int) -> Query[None]:
        while count > 0 and self.more:
            count -= len((yield from self.take(min(count, 1 << 18))))


class Stretch(Feed[int]):
    """The entries `start` to `stop` of one list. Skipping is free."""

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


class Batched(Feed[Item]):
    """A feed that works out a batch at a time. `_work` sets `ended` with the last."""

    def __init__(self) -> None:
        self.ended = False
        self.countable = True
        self._waiting: list[Item] = []
        self._at = 0
        self._made = 0

    @abstractmethod
    def _work(self, wanted: int) -> Query[list[Item]]: ...

    @property
    def more(self) -> bool:
        return self._at < len(self._waiting) or not self.ended

    def take(self, count: int) -> Query[list[Item]]:
        # Working once even for no items gives the total, where one batch holds it all.
        while not self.ended and len(self._waiting) - self._at < max(count, 1):
            batch = yield from self._work(max(count, 1) - len(self._waiting) + self._at)
            self._waiting, self._at = self._waiting[self._at :] + batch, 0
            self._made += len(batch)
            if self.ended and self.countable:
                self.total = self._made
        taken = self._waiting[self._at : self._at + count]
        self._at += len(taken)
        return taken


class Listed(Batched[Item]):
    """Items that are all at hand."""

    def __init__(self, items: list[Item]) -> None:
        super().__init__()
        self._items = items
        self.total = len(items)

    def _work(self, wanted: int) -> Query[list[Item]]:
        self.ended = True
        return ready(self._items)


class Named(Feed[Record]):
    """The records of a feed of positions, with one more column if `detail` is given."""

    def __init__(
        self,
        graph: Graph,
        positions: Feed[int],
        detail: Callable[[Sequence[int]], Query[list[Any]]] | None = None,
    ) -> None:
        self._graph = graph
        self._positions = positions
        self._detail = detail
        self.total = positions.total

    @property
    def more(self) -> bool:
        return self._positions.more

    def take(self, count: int) -> Query[list[Record]]:
        positions = yield from self._positions.take(count)
        self.total = self._positions.total
        if self._detail is None:
            return (yield from self._graph.records(positions))
        records, details = yield from both(self._graph.records(positions), self._detail(positions))
        return [(*record, detail) for record, detail in zip(records, details, strict=True)]

    def skip(self, count: int) -> Query[None]:
        return self._positions.skip(count)
