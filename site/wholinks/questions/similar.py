"""Hosts that the same hosts link to, by the cosine of the two sets of linkers.

score = linkers in common / sqrt(linkers of the one * linkers of the other), so a giant needs many in common.
"""

from collections import Counter
from itertools import chain
from math import sqrt

from wholinks.engine.feeds import Batched
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.subjects import Subject
from wholinks.fetch.query import Query
from wholinks.format.layout import HEAD
from wholinks.graph.graph import Record
from wholinks.questions.walks import follow

COLUMNS = ("score", "shared")
_SAMPLED_LINKERS = 64
_SAMPLED_FROM = 8192
_SCORED_HOSTS = 256


class Similar(Batched[Record]):
    """Scores hosts in the order of their linkers in common, which bounds the score of all that follow."""

    def __init__(self, inquiry: Inquiry, in_common: Counter[int], linkers: int, scale: float) -> None:
        super().__init__()
        self._graph = inquiry.graph
        self._in_common = in_common
        self._linkers = linkers
        self._scale = scale
        self._candidates = sorted(sorted(in_common), key=in_common.__getitem__, reverse=True)
        if len(self._candidates) > (most := inquiry.cap(_SCORED_HOSTS)):
            inquiry.note_cap(f"Only the {most:,} hosts with the most linkers in common were scored.")
            del self._candidates[most:]
        self.total = len(self._candidates)
        self._looked_at = 0
        self._scored: list[Record] = []

    def _work(self, wanted: int) -> Query[list[Record]]:
        batch = self._candidates[
            self._looked_at : self._looked_at + max(2 * _SCORED_HOSTS, wanted, 3 * self._looked_at)
        ]
        self._looked_at += len(batch)
        for position, record in zip(batch, (yield from self._graph.records(batch)), strict=True):
            shared = min(self._shared(position), record[2])
            self._scored.append((*record, self._score(shared, record[2]), shared))
        self._scored.sort(key=lambda record: (-record[4], record[1]))
        self.ended = self._looked_at == len(self._candidates)
        if self.ended:
            return self._scored
        shared = self._shared(self._candidates[self._looked_at])
        best_to_come = self._score(shared, shared)
        sure = [record for record in self._scored if record[4] > best_to_come]
        del self._scored[: len(sure)]
        return sure

    def _shared(self, position: int) -> int:
        return round(self._in_common[position] * self._scale)

    def _score(self, shared: int, linkers: int) -> float:
        return round(shared / sqrt(self._linkers * max(linkers, 1)), 6)


def similar_to(inquiry: Inquiry, subject: Subject) -> Query[Similar]:
    side, most_linkers, most_links = subject.side("in"), inquiry.cap(_SAMPLED_LINKERS), inquiry.cap(HEAD)
    linkers = yield from side.first(inquiry.cap(_SAMPLED_FROM))
    known = len(linkers) if side.size <= inquiry.cap(_SAMPLED_FROM) else side.size
    # Spread over the list, since the best linkers alone are hubs that link to everyone.
    sample = (
        linkers
        if len(linkers) <= most_linkers
        else [linkers[n * len(linkers) // most_linkers] for n in range(most_linkers)]
    )
    lists, whole = yield from follow(inquiry.graph, sample, "out", most_links)
    if len(sample) < known or not whole:
        inquiry.note_cap(
            f"Estimated from {len(sample):,} of {known:,} linkers, and the best {most_links:,} links of each."
        )
    in_common = Counter(chain.from_iterable(lists))
    for position in subject.positions:
        del in_common[position]
    return Similar(inquiry, in_common, known + subject.missing("in"), known / max(len(sample), 1))
