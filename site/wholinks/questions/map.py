"""A host, its best neighbours, every link among them, and their communities."""

from collections import Counter
from dataclasses import replace

from wholinks.engine.among import links_among
from wholinks.engine.answer import Answer, Note
from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.feeds import Feed, Listed, Named, themselves
from wholinks.engine.filters import refined
from wholinks.engine.headlines import subject
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.links import Links
from wholinks.engine.options import COMMON, Option
from wholinks.engine.overlap import Overlap, positions_in
from wholinks.engine.question import Kind, Question, Tab
from wholinks.engine.sides import Side
from wholinks.errors import InputError, Setting
from wholinks.fetch.query import Query, both, together
from wholinks.format.layout import DIRECTIONS, HEAD, Direction
from wholinks.graph.rows import Rows
from wholinks.maps.communities import communities
from wholinks.maps.layout import layout
from wholinks.maps.model import Link, Map, MapHost
from wholinks.names import reverse
from wholinks.questions.neighbours import note_if_uncaptured
from wholinks.wording import counted

_LARGEST = 500
_SIZE = Option(
    "size", int, "Neighbours", f"Map the best N neighbours, up to {_LARGEST}.  [default: 100]", 100, "N", hint="100"
)
_DIRECTION = Option(
    "direction",
    str,
    "Direction",
    "Which neighbours: linkers, those linked to, or those that are both.  [default: either]",
    "either",
    choices={"either": "In or out", "in": "Links in", "out": "Links out", "mutual": "Mutual"},
)
_COLUMNS = (*OF_A_HOST, Column("community", "Community"))
_NOUNS = {"either": "neighbour", "in": "linker", "out": "linked site", "mutual": "mutual neighbour"}


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    question = inquiry.question
    if not 1 <= question.own["size"] <= _LARGEST:
        raise InputError(Setting("size"), f" is from 1 to {_LARGEST}.")
    if question.own["direction"] != "in":
        note_if_uncaptured(inquiry)
    rows = yield from _best_neighbours(inquiry)
    positions = rows.column("position")
    of_the_middle = together(_of_the_middle(inquiry, side, positions) for side in DIRECTIONS)
    among, (inbound, outbound) = yield from both(links_among(inquiry, rows), of_the_middle)
    if among.capped:
        inquiry.note_cap("Some links from the neighbours with the longest lists are left out, and so are communities.")
    if among.cut:
        lack = "This site was cut without the links among the neighbours, so it cannot tell their communities."
        inquiry.note(Note("cut", f"{lack} A new build from the whole graph keeps them."))

    places = {position: place for place, position in enumerate(positions, 1)}
    counts = {(places[source], places[target]): count for (source, target), count in among.counts.items()}
    counts |= {(places[source], 0): count for source, count in inbound.items()}
    counts |= {(0, places[target]): count for target, count in outbound.items()}
    drawn = inquiry.answer.map = _map(inquiry, rows, counts, knows_communities=not among.capped and not among.cut)
    hosts = sorted(drawn.hosts, key=lambda host: reverse(host.host)) if question.order == "name" else drawn.hosts
    return Listed(Rows(**{column.name: [getattr(host, column.name) for host in hosts] for column in _COLUMNS}))


def _best_neighbours(asked: Inquiry) -> Query[Rows]:
    """They are the first page of a list, whatever page of the map's rows is asked for."""
    (host,), size, direction = asked.subjects, asked.question.own["size"], asked.question.own["direction"]
    inquiry = replace(asked, question=replace(asked.question, order="rank", offset=0, limit=size))
    directions = [each for each in DIRECTIONS if direction in (each, "either", "mutual")]
    sides = [host.unchecked_side(each) for each in directions]
    either = Side([each for side in sides for each in side.lists], host.positions)

    def listed() -> Query[Feed[Rows]]:
        positions: Feed[list[int]]
        if direction == "mutual":
            positions = Overlap(inquiry, sides, 2)
        elif inquiry.question.filters_hosts or host.capped:
            positions = yield from positions_in(inquiry, either)
        else:
            positions = Listed((yield from either.first(size))[0])
        return Named(inquiry.graph, positions, position=themselves)

    rows = yield from refined(inquiry, (yield from listed()), listed).take(size)
    if len(rows) == size:
        # A cap on the rows that were tried took nothing from the best ones.
        asked.answer.remarks = [note for note in asked.answer.remarks if note.kind != "capped page"]
    # All that a cut to the best hosts lacks would come after those that it has.
    has_the_best = inquiry.window_is_uncut or (inquiry.graph.is_cut_to_the_best and len(rows) == size)
    for each in directions:
        if not (has_the_best and host.is_whole_here(each)):
            host.note_what_lacks(each)
    return rows


def _of_the_middle(inquiry: Inquiry, direction: Direction, positions: list[int]) -> Query[dict[int, int | None]]:
    """Those of the neighbours that it has a link with in that direction, each with its backlinks if they are known."""
    (host,), graph = inquiry.subjects, inquiry.graph
    is_whole = host.is_whole(direction) or (host.has_all_members and graph.has_all_links_among_its_hosts)
    if not is_whole:
        host.note_what_lacks(direction)
    linked = sorted((yield from host.unchecked_side(direction).keep(positions)))
    if not graph.evidence or (host.joined and not is_whole):
        return dict.fromkeys(linked)
    summaries = yield from (yield from Links.of(inquiry, direction)).summed(linked)
    return {position: summary.backlinks or None for position, summary in zip(linked, summaries, strict=True)}


def _map(inquiry: Inquiry, rows: Rows, counts: dict[Link, int | None], knows_communities: bool) -> Map:
    """Every neighbour is tied to the middle, so that has no say in the communities or the layout."""
    (host,), facts, links = inquiry.subjects, inquiry.answer.facts, sorted(counts)
    ties: list[set[int]] = [set() for _ in rows.hosts]
    for source, target in links:
        if source and target:
            ties[source - 1].add(target - 1)
            ties[target - 1].add(source - 1)
    tied = [sorted(others) for others in ties]
    on_the_map = Counter(source - 1 for source, _ in links)
    inward = {node for node, degree in enumerate(rows.column("out_degree")) if 0 < degree == on_the_map[node]}
    found = communities(tied, inward)
    if facts and not host.joined:
        hosts = [MapHost(host.name, facts.rank, facts.in_degree, facts.out_degree, None, 0, 0)]
    else:
        hosts = [MapHost(host.name, None, None, None, None, 0, 0)]
    for row, community, place in zip(rows, found, layout(tied, found), strict=True):
        shown = community if knows_communities else None
        hosts.append(MapHost(row.host, row.rank, row.in_degree, row.out_degree, shown, *place))
    return Map(hosts, links, [counts[link] for link in links] if inquiry.graph.evidence else None, knows_communities)


def _headline(answer: Answer) -> str:
    assert answer.map is not None
    question, host, count = answer.question, subject(answer), len(answer.map.hosts) - 1
    noun = _NOUNS[question.own["direction"]]
    within = " within the filters" if question.filters_hosts else ""
    if not count and answer.exact and answer.captured is False and question.own["direction"] in ("out", "mutual"):
        return f"What {host} links to is not known"
    if not count:
        return f"{host} has no {noun}s{within}" if answer.exact else f"This answer is too partial to map {host}"
    links = sum(1 for link in answer.map.links if 0 not in link)
    if not answer.exact:
        at_least = "" if answer.map.knows_communities else "at least "
        among = f", with {at_least}{counted(links, 'link')} among them" if links else ""
        return f"At least {counted(count, noun)} of {host}{within}{among}. Better ones may be missing"
    best = " best" if count == question.own["size"] else ""
    if count == 1:
        return f"The{best or ' one'} {noun} of {host}{within}"
    found = len(answer.map.communities().keys() - {None})
    among = f"{counted(links, 'link')} among them, in {found} {'community' if found == 1 else 'communities'}"
    return f"The {count}{best} {noun}s of {host}{within} have {among if links else 'no links among them'}"


def _reads_heads_only(question: Question) -> bool:
    return bool(question.own["size"] < HEAD and question.own["direction"] != "mutual")


MAP = Kind(
    "map",
    "HOST, its best neighbours, the links among them, and their communities.",
    "example.com --format svg > map.svg",
    _rows,
    _headline,
    directions=DIRECTIONS,
    options=(_SIZE, _DIRECTION, *COMMON),
    columns=_COLUMNS,
    tabs=(Tab("map", "Map"),),
    lists_hosts=False,
    draws=True,
    is_short=lambda question: True,
    reads_heads_only=_reads_heads_only,
)
