"""Hosts with the same linkers, or with the same links out, by the cosine of the two sets.

score = neighbours in common / sqrt(those of the one * those of the other), so a giant needs many in common.

Where not all neighbours can be followed, a sample of them proposes hosts. Each that is shown is then counted in full.
"""

from collections import Counter
from itertools import accumulate, chain
from math import sqrt
from typing import Literal, NamedTuple

from wholinks.engine.answer import Answer, Note
from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.feeds import Batched, Feed, Listed
from wholinks.engine.following import follow, hosts_named
from wholinks.engine.headlines import sentence
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.options import COMMON, Option
from wholinks.engine.question import Kind, Tab
from wholinks.engine.subjects import Subject, find_subject
from wholinks.errors import CannotTellError
from wholinks.fetch.query import Query, together
from wholinks.format.layout import Direction
from wholinks.graph.graph import Graph
from wholinks.graph.rows import Rows
from wholinks.questions.neighbours import headline_of_links_out, note_if_uncaptured

BY = Option(
    "by",
    str,
    "Alike in their",
    "Compare who links to them, or what they link to.  [default: linkers, unless they show nothing]",
    choices={"linkers": "Linkers", "links": "Links out"},
)
_SCORE = Column("score", "Likeness", shown=lambda score: f"{score:.0%}")
_SHARED = Column("shared", "Linkers in common", shown=lambda count: f"{count:,} in common", under_name=True)

# One in common makes all that a single page happens to link to look alike.
_FEWEST_IN_COMMON = 2
_MOST_NEIGHBOURS = 2_000_000
_SAMPLED_NEIGHBOURS = 256
_FOLLOWED_LINKS = 600_000
_SCORED_HOSTS = 2048
_COUNTED_HOSTS = 100
_COUNTED_LINKS = 4_000_000
_FIRST_BATCH = 512


class _Basis(NamedTuple):
    """What is compared."""

    name: Literal["linkers", "links"]
    direction: Direction
    back: Direction
    degree: str


_LINKERS = _Basis("linkers", "in", "out", "in_degree")
_LINKS = _Basis("links", "out", "in", "out_degree")


class _AllCounted(Batched[Rows]):
    """Scores hosts in the order of their neighbours in common, which bounds the score of all that follow."""

    def __init__(self, graph: Graph, basis: _Basis, in_common: Counter[int], candidates: list[int], own: int) -> None:
        super().__init__(Rows())
        self._graph, self._basis, self._in_common, self._candidates, self._own = (
            graph,
            basis,
            in_common,
            candidates,
            own,
        )
        self.total = len(candidates)
        self._looked_at = 0
        self._scored = Rows()

    def _work(self, wanted: int) -> Query[Rows]:
        batch = self._candidates[self._looked_at :][: max(_FIRST_BATCH, wanted, 3 * self._looked_at)]
        self._looked_at += len(batch)
        rows = yield from self._graph.rows_at(batch)
        scored = _scored(rows, self._basis, [self._in_common[at] for at in batch], self._own)
        self._scored = _best_first(self._scored + scored)
        self.ended = self._looked_at == len(self._candidates)
        if self.ended:
            return self._scored
        shared = self._in_common[self._candidates[self._looked_at]]
        best_to_come = _score(shared, self._own, shared)
        sure = sum(score > best_to_come for score in self._scored.column("score"))
        given, self._scored = self._scored[:sure], self._scored[sure:]
        return given


def _score(shared: float, own: int, theirs: int) -> float:
    return round(shared / sqrt(own * max(theirs, 1)), 6)


def _scored(rows: Rows, basis: _Basis, shared: list[int], own: int) -> Rows:
    scores = [_score(count, own, degree) for count, degree in zip(shared, rows.column(basis.degree), strict=True)]
    return rows.extended(score=scores, shared=shared)


def _best_first(rows: Rows) -> Rows:
    scores, ranks = rows.column("score"), rows.column("rank")
    return rows.pick(sorted(range(len(rows)), key=lambda at: (-scores[at], ranks[at])))


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    (host,), answer, by = inquiry.subjects, inquiry.answer, inquiry.question.own["by"]
    if inquiry.graph.cut:
        raise CannotTellError(
            "This site is cut from a larger graph, so it lacks most of the links that would show which sites are "
            "alike. Build it without --top or --around."
        )
    if by != "links":
        rows = yield from _alike(inquiry, host, _LINKERS)
        if by or rows.total or answer.capped:
            return rows
    # Few hosts get this far, so their links out were not read with their linkers.
    host = yield from find_subject(inquiry, inquiry.question.hosts[0], ["out"])
    if not by:
        if not any(member.degree("out") for member in host.members):
            return rows
        inquiry.note(Note("meaning", f"No site shares two linkers with {host.name}, so its links out are compared."))
    note_if_uncaptured(inquiry)
    answer.columns = (*OF_A_HOST, _SCORE, _SHARED._replace(heading="Links in common"))
    return (yield from _alike(inquiry, host, _LINKS))


def _alike(inquiry: Inquiry, host: Subject, basis: _Basis) -> Query[Feed[Rows]]:
    graph, inquiry.answer.by = inquiry.graph, basis.name
    own = yield from _all_neighbours(inquiry, host, basis)
    if len(own) < _FEWEST_IN_COMMON:
        return Listed(Rows())
    count = min(len(own), inquiry.cap(_SAMPLED_NEIGHBOURS))
    # Spread over the list, since the best alone are hubs that have links with everyone.
    sample = [own[number * len(own) // count] for number in range(count)]
    followed = yield from follow(graph, sample, basis.back, inquiry.cap(_FOLLOWED_LINKS))
    in_common = Counter(chain.from_iterable(followed.lists.values()))
    for position in host.positions:
        del in_common[position]
    is_all = count == len(own) and not followed.capped
    fewest = _FEWEST_IN_COMMON if is_all else 1
    candidates = sorted(position for position, shared in in_common.items() if shared >= fewest)
    candidates.sort(key=in_common.__getitem__, reverse=True)
    if len(candidates) > (most := inquiry.cap(_SCORED_HOSTS)):
        inquiry.note_cap(f"Only the {most:,} hosts with the most {basis.name} in common were scored.")
        del candidates[most:]
    if is_all:
        return _AllCounted(graph, basis, in_common, candidates, len(own))
    inquiry.note_cap(f"The hosts were proposed by {count:,} of {len(own):,} {basis.name}. Their figures are exact.")
    rows = yield from graph.rows_at(candidates)
    hits = [in_common[position] for position in candidates]
    return Listed((yield from _counted(inquiry, basis, _likeliest(rows, basis, hits, count, len(own)), own)))


def _all_neighbours(inquiry: Inquiry, host: Subject, basis: _Basis) -> Query[list[int]]:
    """Every figure rests on them all."""
    side, most = host.excluded(basis.direction), inquiry.cap(_MOST_NEIGHBOURS)
    if side.size > most:
        cause = f"{host.name} has over {most:,} {basis.name} to compare, which takes a while. Ask with "
        raise CannotTellError(cause, inquiry.more_effort, ".")
    return (yield from side.first(most))[0]


def _likeliest(rows: Rows, basis: _Basis, hits: list[int], sampled: int, own: int) -> Rows:
    """By the score that their hits in the sample promise. One hit says little, so it is scaled up least."""
    scale, promised = own / sampled, {}
    for at, (count, degree) in enumerate(zip(hits, rows.column(basis.degree), strict=True)):
        if degree >= _FEWEST_IN_COMMON:
            promised[at] = _score(min(count + (scale - 1) * (count - 1), degree), own, degree)
    return rows.pick(sorted(promised, key=lambda at: -promised[at]))


def _counted(inquiry: Inquiry, basis: _Basis, rows: Rows, own: list[int]) -> Query[Rows]:
    """As many of the first rows as the caps allow, and at least one, with their true figures."""
    rows = rows[: inquiry.cap(_COUNTED_HOSTS)]
    affordable = sum(links <= inquiry.cap(_COUNTED_LINKS) for links in accumulate(rows.column(basis.degree)))
    rows = rows[: max(1, affordable)]
    hosts = yield from hosts_named(inquiry.graph, rows.hosts, basis.direction)
    in_common = yield from together(host.neighbours(basis.direction).keep(own) for host in hosts)
    rows = _scored(rows, basis, list(map(len, in_common)), len(own))
    return _best_first(rows.pick(at for at, shared in enumerate(in_common) if len(shared) >= _FEWEST_IN_COMMON))


def _headline(answer: Answer) -> str:
    if answer.by == "links":
        if answer.exact and answer.total == 0:
            return headline_of_links_out(answer, "links to two or more of the same places as {host}", "")
        return headline_of_links_out(answer, "links to the same places as {host}", "link to the same places as {host}")
    if answer.exact and answer.total == 0:
        return sentence(answer, "has two or more linkers in common with {host}", "")
    return sentence(answer, "has linkers in common with {host}", "have linkers in common with {host}")


SIMILAR = Kind(
    "similar",
    "Sites that the same sites link to, or that link to the same places.",
    "example.com",
    _rows,
    _headline,
    options=(BY, *COMMON),
    columns=(*OF_A_HOST, _SCORE, _SHARED),
    tabs=(Tab("similar", "Similar"),),
    compares_sites=True,
    can_answer=lambda release, level, host: release.graphs[level].cut is None,
)
