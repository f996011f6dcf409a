"""The neighbours of one or more hosts in one direction, read only as far as a question needs them."""

from collections.abc import Sequence
from typing import NamedTuple

from wholinks.fetch.query import Query, together
from wholinks.graph.neighbours import NeighbourList


class Side(NamedTuple):
    """All that are in any of `lists`, but not in `without`."""

    lists: list[NeighbourList]
    without: frozenset[int] = frozenset()

    @classmethod
    def of(cls, lists: list[NeighbourList], own: frozenset[int]) -> Side:
        """`own` are the hosts whose lists they are. Links among those do not count."""
        if len(lists) == 1:
            return cls(lists)
        short = set().union(*(neighbours.head for neighbours in lists if neighbours.in_memory))
        long = [neighbours for neighbours in lists if not neighbours.in_memory]
        return cls([NeighbourList(sorted(short - own)), *long], own if long else frozenset())

    @classmethod
    def at_hand(cls, ascending: Sequence[int]) -> Side:
        return cls([NeighbourList(ascending)])

    @property
    def size(self) -> int:
        """At most this many."""
        return sum(neighbours.count for neighbours in self.lists)

    def keep(self, ascending: Sequence[int]) -> Query[set[int]]:
        found = yield from together(neighbours.keep(ascending) for neighbours in self.lists)
        return set().union(*found) - self.without

    def within(self, low: int, high: int) -> Query[set[int]]:
        found = yield from together(neighbours.within(low, high) for neighbours in self.lists)
        return set().union(*found) - self.without

    def first(self, count: int) -> Query[tuple[list[int], bool]]:
        """The best `count`, and whether that is all."""
        # Any of a list's first entries may be among those that do not count.
        enough = count + len(self.without) + 1
        found = yield from together(neighbours.between(0, enough) for neighbours in self.lists)
        best = sorted(set().union(*found) - self.without)
        return best[:count], len(best) <= count
