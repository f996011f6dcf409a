"""Hosts that several lists have in common. The short lists propose and the long ones are only probed."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from wholinks.engine.feeds import Batched, Feed, Stretch
from wholinks.engine.inquiry import Inquiry, Window
from wholinks.engine.sides import Side
from wholinks.fetch.query import Query, both, together
from wholinks.graph.neighbours import NeighbourList

# Lists up to this size together are read at once, which gives an exact total.
READ_AT_ONCE = 100_000
_FIRST_STEP = 16_384
_LATER_STEP = 1 << 21


def positions_in(inquiry: Inquiry, side: Side) -> Query[Feed[list[int]]]:
    """Those of one side that are in the inquiry's window."""
    window = inquiry.window
    if len(side.lists) != 1 or window.among is not None:
        return Overlap(inquiry, [side], 1)
    (only,) = side.lists
    start, stop = yield from together([only.count_below(window.start), only.count_below(window.stop)])
    return Stretch(only, start, stop)


class Overlap(Batched[list[int]]):
    """The positions in the window, ascending, that are in at least `fewest` of the sides and not in `unless`."""

    in_window = True

    def __init__(
        self,
        inquiry: Inquiry,
        sides: Sequence[Side],
        fewest: int,
        unless: Side | None = None,
        window: Window | None = None,
    ) -> None:
        super().__init__([])
        self._low, self._end, self._among = window or inquiry.window
        by_size = sorted(sides, key=lambda side: side.size)
        # Whatever is in `fewest` sides is in one of the others. A window that lists its hosts proposes them itself.
        probed = fewest - 1 if self._among is None else len(sides)
        self._proposing, self._probed = by_size[: len(sides) - probed], by_size[len(sides) - probed :]
        self._fewest = fewest
        self._unless = unless or Side([])
        at_once = sum(side.size for side in self._proposing) <= inquiry.cap(READ_AT_ONCE)
        self._step = _LATER_STEP if at_once or inquiry.question.limit is None else _FIRST_STEP

    def _work(self, wanted: int) -> Query[list[int]]:
        found = yield from self.next_step()
        return sorted(set().union(*found) if self._fewest == 1 else _found_in(found, self._fewest))

    def next_step(self) -> Query[list[set[int]]]:
        """For each side, its entries among those proposed in the next stretch of positions."""
        proposing = [neighbours for side in self._proposing for neighbours in side.lists]
        ends = [neighbours.end_of_next(self._low, self._step) for neighbours in proposing]
        low, high = self._low, min([self._end, *(end for end in ends if end is not None)])
        self._low, self._step, self.ended = high, _LATER_STEP, high >= self._end
        proposals = sum(neighbours.size_within(low, high) for neighbours in proposing)
        others = [*self._probed, self._unless]

        def worth_reading(neighbours: NeighbourList) -> bool:
            """With more proposals than chunks nearly all would be probed, so reading them now saves a round."""
            return len(neighbours.pieces_within(low, high)) <= max(2, proposals // 4)

        read_ahead = [neighbours for side in others for neighbours in side.lists if worth_reading(neighbours)]
        proposed, _ = yield from both(
            together(side.within(low, high) for side in self._proposing),
            together(neighbours.prefetch(low, high) for neighbours in read_ahead),
        )
        if self._among is None:
            candidates = sorted(set().union(*proposed))
        else:
            candidates = self._among[bisect_left(self._among, low) : bisect_left(self._among, high)]
        *confirmed, barred = yield from together(side.keep(candidates) for side in others)
        return [entries - barred for entries in [*proposed, *confirmed]] if barred else [*proposed, *confirmed]


def _found_in(sets: list[set[int]], fewest: int) -> set[int]:
    if fewest == len(sets):
        return set.intersection(*sets)
    return {position for position, count in Counter(chain.from_iterable(sets)).items() if count >= fewest}


def memberships(names: Sequence[str], sides: Sequence[Side], positions: Sequence[int]) -> Query[list[tuple[str, ...]]]:
    """For each position, the names whose side has it."""
    ascending = sorted(positions)
    found = list(zip(names, (yield from together(side.keep(ascending) for side in sides)), strict=True))
    return [tuple([name for name, entries in found if position in entries]) for position in positions]
