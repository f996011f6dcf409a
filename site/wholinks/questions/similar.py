"""Hosts that the same hosts link to, by the cosine of the two sets of linkers.

score = linkers in common / sqrt(linkers of the one * linkers of the other), so a giant needs many in common.

Where not all linkers can be followed, a sample of them proposes hosts. Each that is shown is then counted in full.
"""

from collections import Counter
from itertools import accumulate, chain
from math import sqrt

from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.feeds import Batched, Feed, Listed
from wholinks.engine.following import follow, hosts_named
from wholinks.engine.headlines import rows_that
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.question import Kind, Tab
from wholinks.engine.subjects import Subject
from wholinks.errors import CannotTellError
from wholinks.fetch.query import Query, together
from wholinks.graph.graph import Graph
from wholinks.graph.rows import Rows

_SCORE = Column("score", "Likeness", shown=lambda score: f"{score:.0%}")
_SHARED = Column("shared", "Linkers in common", shown=lambda count: f"{count:,} in common", under_name=True)

_MOST_LINKERS = 2_000_000
_SAMPLED_LINKERS = 256
_FOLLOWED_LINKS = 600_000
_SCORED_HOSTS = 2048
_COUNTED_HOSTS = 100
_COUNTED_LINKS = 4_000_000
_FIRST_BATCH = 512


class _AllCounted(Batched[Rows]):
    """Scores hosts in the order of their linkers in common, which bounds the score of all that follow."""

    def __init__(self, graph: Graph, in_common: Counter[int], candidates: list[int], linkers: int) -> None:
        super().__init__(Rows())
        self._graph, self._in_common, self._candidates, self._linkers = graph, in_common, candidates, linkers
        self.total = len(candidates)
        self._looked_at = 0
        self._scored = Rows()

    def _work(self, wanted: int) -> Query[Rows]:
        batch = self._candidates[self._looked_at :][: max(_FIRST_BATCH, wanted, 3 * self._looked_at)]
        self._looked_at += len(batch)
        rows = yield from self._graph.rows_at(batch)
        self._scored = _best_first(self._scored + _scored(rows, [self._in_common[at] for at in batch], self._linkers))
        self.ended = self._looked_at == len(self._candidates)
        if self.ended:
            return self._scored
        shared = self._in_common[self._candidates[self._looked_at]]
        best_to_come = _score(shared, self._linkers, shared)
        sure = sum(score > best_to_come for score in self._scored.column("score"))
        given, self._scored = self._scored[:sure], self._scored[sure:]
        return given


def _score(shared: float, linkers: int, its_linkers: int) -> float:
    return round(shared / sqrt(linkers * max(its_linkers, 1)), 6)


def _scored(rows: Rows, shared: list[int], linkers: int) -> Rows:
    scores = [_score(count, linkers, degree) for count, degree in zip(shared, rows.column("in_degree"), strict=True)]
    return rows.extended(score=scores, shared=shared)


def _best_first(rows: Rows) -> Rows:
    scores, ranks = rows.column("score"), rows.column("rank")
    return rows.pick(sorted(range(len(rows)), key=lambda at: (-scores[at], ranks[at])))


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    (host,), graph = inquiry.subjects, inquiry.graph
    if graph.cut:
        raise CannotTellError(
            "This site is cut from a larger graph, so it lacks most of the links that would show which sites are "
            "alike. Build it without --top or --around."
        )
    linkers = yield from _all_linkers(inquiry, host)
    count = min(len(linkers), inquiry.cap(_SAMPLED_LINKERS))
    # Spread over the list, since the best linkers alone are hubs that link to everyone.
    sample = [linkers[number * len(linkers) // count] for number in range(count)]
    followed = yield from follow(graph, sample, "out", inquiry.cap(_FOLLOWED_LINKS))
    in_common = Counter(chain.from_iterable(followed.lists.values()))
    for position in host.positions:
        del in_common[position]
    candidates = sorted(sorted(in_common), key=in_common.__getitem__, reverse=True)
    if len(candidates) > (most := inquiry.cap(_SCORED_HOSTS)):
        inquiry.note_cap(f"Only the {most:,} hosts with the most linkers in common were scored.")
        del candidates[most:]
    if count == len(linkers) and not followed.capped:
        return _AllCounted(graph, in_common, candidates, len(linkers))
    inquiry.note_cap(f"The hosts were proposed by {count:,} of {len(linkers):,} linkers. Their figures are exact.")
    rows = yield from graph.rows_at(candidates)
    hits = [in_common[position] for position in candidates]
    return Listed((yield from _counted(inquiry, _likeliest(rows, hits, count, len(linkers)), linkers)))


def _all_linkers(inquiry: Inquiry, host: Subject) -> Query[list[int]]:
    """Every figure rests on them all."""
    side, most = host.excluded("in"), inquiry.cap(_MOST_LINKERS)
    if side.size > most:
        cause = f"{host.name} has over {most:,} linkers to compare, which takes a while. Ask with "
        raise CannotTellError(cause, inquiry.more_effort, ".")
    return (yield from side.first(most))[0]


def _likeliest(rows: Rows, hits: list[int], sampled: int, linkers: int) -> Rows:
    """By the score that their hits in the sample promise. One hit says little, so it is scaled up least."""
    scale, promised = linkers / sampled, []
    for count, degree in zip(hits, rows.column("in_degree"), strict=True):
        shared = count + (scale - 1) * (count - 1)
        promised.append(_score(min(shared, degree), linkers, degree))
    return rows.pick(sorted(range(len(rows)), key=lambda at: -promised[at]))


def _counted(inquiry: Inquiry, rows: Rows, linkers: list[int]) -> Query[Rows]:
    """As many of the first rows as the caps allow, and at least one, with their true figures."""
    rows = rows[: inquiry.cap(_COUNTED_HOSTS)]
    affordable = sum(links <= inquiry.cap(_COUNTED_LINKS) for links in accumulate(rows.column("in_degree")))
    rows = rows[: max(1, affordable)]
    hosts = yield from hosts_named(inquiry.graph, rows.hosts, "in")
    in_common = yield from together(host.neighbours("in").keep(linkers) for host in hosts)
    return _best_first(_scored(rows, list(map(len, in_common)), len(linkers)))


SIMILAR = Kind(
    "similar",
    "Sites that the same sites link to.",
    "example.com",
    _rows,
    rows_that("has linkers in common with {host}", "have linkers in common with {host}"),
    columns=(*OF_A_HOST, _SCORE, _SHARED),
    tabs=(Tab("similar", "Similar"),),
    compares_sites=True,
    can_answer=lambda release, level, host: release.graphs[level].cut is None,
)
