"""Hosts that several lists have in common. The short lists propose and the long ones are only probed."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from wholinks.engine.feeds import Batched
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.subjects import Side
from wholinks.fetch.query import Query, both, together
from wholinks.graph.neighbours import NeighbourList

# Lists up to this size together are read at once, which gives an exact total.
_READ_AT_ONCE = 100_000
_FIRST_WINDOW = 16_384
_LATER_WINDOW = 1 << 21


class Overlap(Batched[int]):
    """The positions in `window`, ascending, that are in at least `fewest` of the sides and not in `unless`."""

    def __init__(
        self, inquiry: Inquiry, window: range, sides: Sequence[Side], fewest: int, unless: Side | None = None
    ) -> None:
        super().__init__()
        by_size = sorted(sides, key=lambda side: side.size)
        # Whatever is in `fewest` sides is in one of these.
        self._proposing = by_size[: len(sides) - fewest + 1]
        self._probed = by_size[len(sides) - fewest + 1 :]
        self._fewest = fewest
        self._unless = unless or Side([])
        self._low, self._end = window.start, window.stop
        at_once = sum(side.size for side in self._proposing) <= inquiry.cap(_READ_AT_ONCE)
        self._step = _LATER_WINDOW if at_once or inquiry.question.limit is None else _FIRST_WINDOW

    def _work(self, wanted: int) -> Query[list[int]]:
        found = yield from self.next_window()
        return sorted(set().union(*found) if self._fewest == 1 else found_in(found, self._fewest))

    def next_window(self) -> Query[list[set[int]]]:
        """For each side, its entries among those proposed in the next stretch of positions."""
        proposing = [neighbours for side in self._proposing for neighbours in side.lists]
        ends = [neighbours.end_of_next(self._low, self._step) for neighbours in proposing]
        low, high = self._low, min([self._end, *(end for end in ends if end is not None)])
        self._low, self._step, self.ended = high, _LATER_WINDOW, high >= self._end
        proposals = sum(neighbours.size_within(low, high) for neighbours in proposing)
        others = [*self._probed, self._unless]

        def worth_reading(neighbours: NeighbourList) -> bool:
            """With more proposals than chunks nearly all would be probed, so reading them now saves a round."""
            return len(neighbours.pieces_within(low, high)) <= max(2, proposals // 4)

        proposed, _ = yield from both(
            together(_within(side, low, high) for side in self._proposing),
            together(
                neighbours.prefetch(low, high)
                for side in others
                for neighbours in side.lists
                if worth_reading(neighbours)
            ),
        )
        candidates = sorted(set().union(*proposed))
        *confirmed, barred = yield from together(side.keep(candidates) for side in others)
        return [entries - barred for entries in [*proposed, *confirmed]] if barred else [*proposed, *confirmed]


def _within(side: Side, low: int, high: int) -> Query[set[int]]:
    found = yield from together(neighbours.within(low, high) for neighbours in side.lists)
    return set().union(*found) - side.without


def found_in(sets: list[set[int]], fewest: int) -> set[int]:
    if fewest == len(sets):
        return set.intersection(*sets)
    return {position for position, count in Counter(chain.from_iterable(sets)).items() if count >= fewest}


class Gap(Batched[int]):
    """Positions that are in a rival's side and not in `own`: in the most sides first, then ascending."""

    def __init__(self, inquiry: Inquiry, window: range, rivals: Sequence[Side], own: Side) -> None:
        super().__init__()
        self._rivals = len(rivals)
        at_once = sum(side.size for side in rivals) <= inquiry.page_cap(_READ_AT_ONCE)
        # With a hub among them, those that link to one rival alone come last, and are read only if it comes to that.
        self._fewest = 1 if at_once else min(2, len(rivals))
        self._several = Overlap(inquiry, window, rivals, self._fewest, own)
        self._single = Overlap(inquiry, window, rivals, 1, own) if self._fewest > 1 else None
        self._held_back: dict[int, list[int]] = {count: [] for count in range(len(rivals), self._fewest - 1, -1)}

    def _work(self, wanted: int) -> Query[list[int]]:
        if self._several.ended:
            assert self._single is not None
            counts = Counter(chain.from_iterable((yield from self._single.next_window())))
            self.ended = self._single.ended
            return sorted(position for position, count in counts.items() if count == 1)
        counts = Counter(chain.from_iterable((yield from self._several.next_window())))
        for position in sorted(position for position, count in counts.items() if count >= self._fewest):
            self._held_back[counts[position]].append(position)
        found, self._held_back[self._rivals] = self._held_back[self._rivals], []
        if self._several.ended:
            found += chain.from_iterable(self._held_back.values())
            self.ended = self._single is None
        return found


def memberships(names: Sequence[str], sides: Sequence[Side], positions: Sequence[int]) -> Query[list[tuple[str, ...]]]:
    """For each position, the names whose side has it."""
    ascending = sorted(positions)
    found = list(zip(names, (yield from together(side.keep(ascending) for side in sides)), strict=True))
    return [tuple([name for name, entries in found if position in entries]) for position in positions]
