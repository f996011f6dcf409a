"""A host through all of a site's releases: its figures in each, or the releases in which each linker was seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter
from typing import Any

from wholinks.engine.answer import Answer, Note
from wholinks.engine.asking import describe
from wholinks.engine.columns import HOST, IN_DEGREE, OUT_DEGREE, RANK, Column
from wholinks.engine.feeds import Feed, Listed
from wholinks.engine.filters import Filtered
from wholinks.engine.headlines import sentence, subject
from wholinks.engine.inquiry import UNCAPPED, Inquiry
from wholinks.engine.options import COMMON, Option
from wholinks.engine.question import Kind, Question, Tab
from wholinks.engine.subjects import Subject, unknown_hosts
from wholinks.errors import InputError, Setting
from wholinks.fetch.query import Query, both, ready, together
from wholinks.format.layout import DIRECTIONS, Direction
from wholinks.format.manifest import withholds
from wholinks.graph.releases import OpenRelease, withhold_alike
from wholinks.graph.rows import Rows
from wholinks.names import reverse
from wholinks.questions.comparing import LOST_NOTE, WITHHELD_NOTE, WWW_NOTE, Linkers, find_spellings, www_folding
from wholinks.suffixes import without_www
from wholinks.wording import counted, listed

LINKERS = Option("linkers", bool, "Each linker", "A row for each linker, with its first and last release.", False)
COUNTS_ONLY = Option(
    "counts_only", bool, "Counts only", "Leave out new and lost, which take reading every linker's name.", False
)

# Caps in large graphs, which the releases share. Each of these costs a read of its own.
_NAMED_LINKERS = 3_000
_CHECKED_VISITS = 600
# For each release. A list's entry costs about a byte.
_MERGED_LINKS = 50_000


def _text(name: str, heading: str) -> Column:
    return Column(name, heading, is_number=False, is_free_text=True)


_COUNTS = (_text("release", "Release"), Column("date", "Date", is_number=False), RANK, IN_DEGREE, OUT_DEGREE)
_CHANGES = (Column("new", "New"), Column("lost", "Lost"), Column("unvisited", "Unvisited"))
_GRAPH_SIZE = Column("graph_size", "Graph size")
_OF_A_LINKER = (
    HOST,
    _text("first_release", "First release"),
    _text("last_release", "Last release"),
    Column("releases", "Releases"),
)


@dataclass(eq=False, repr=False)
class _Moment:
    """The host in one release."""

    subject: Subject
    folds_www: bool

    @property
    def release(self) -> OpenRelease:
        return self.subject.inquiry.release


@dataclass(eq=False, repr=False)
class _Seen:
    """Its linkers there, and the names of those that pass the filters."""

    linkers: Linkers
    passing: set[str]


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    own = inquiry.question.own
    if own["linkers"] and own["counts_only"]:
        raise InputError("Give ", Setting("linkers"), " or ", Setting("counts_only"), ", not both.")
    moments = yield from _moments(inquiry)
    asked = next(moment.subject for moment in moments if moment.release.name == inquiry.release.name)
    if not any(moment.subject.members for moment in moments):
        error = yield from unknown_hosts(asked.inquiry, [asked])
        error.may_exist = any(moment.subject.cut_away for moment in moments)
        raise error
    describe(inquiry, [asked])
    if capped := [moment for moment in moments if moment.subject.capped]:
        inquiry.note_cap(f"In {_named(capped)}, {asked.name} has more subdomains than were joined.")
    for one, other in pairwise(moments):
        dates = sorted(each.release.date or "" for each in (one, other))
        if all("since" in each.release.entry["provenance"] for each in (one, other)) and dates[1].startswith(dates[0]):
            inquiry.note(Note("meaning", f"The {_named([one, other])} overlap in time."))
    return Listed((yield from (_by_linker if own["linkers"] else _by_release)(inquiry, moments)))


def _moments(inquiry: Inquiry) -> Query[list[_Moment]]:
    """In three rounds, however many releases there are: their roots, their leaves, and the host's blocks."""
    question, level, site = inquiry.question, inquiry.level, inquiry.release.site
    releases = site.with_level(level)
    if lacking := [name for name in reversed(site.names) if level not in site.open(name).graphs]:
        inquiry.note(Note("meaning", f"Left out, for want of a {level} level: {listed(lacking)}."))
    # Asked as for a first page, so that no tails are read on a guess.
    limit = None if question.own["linkers"] and question.limit is None else 1
    plain = Question(question.kind, level=level, subdomains=inquiry.joins, effort=question.effort, limit=limit)
    sides = yield from together(Inquiry.begin(release, plain) for release in releases)
    graphs, (host,) = [side.graph for side in sides], question.hosts
    if level == "domain":
        yield from together(graph.prepare() for graph in graphs)
    else:
        yield from together(graph.root() for graph in graphs)
    # The leaves come in the same round as the names that tell how `www.` was treated.
    key = reverse(without_www(host))
    leaves = together(graph.blocks_between(key, f"{key}/", 1) for graph in graphs if level == "host")
    folding, _ = yield from both(www_folding(inquiry, graphs), leaves)
    if any(folding):
        inquiry.note(WWW_NOTE)
        host = without_www(host)
    lists: Sequence[Direction] = ["in"] if _needs_names(question) else []
    subjects = yield from together(
        find_spellings(
            replace(side, answer=inquiry.answer),
            host,
            folds,
            DIRECTIONS if (folds or side.joins) and not question.own["linkers"] else lists,
        )
        for side, folds in zip(sides, folding, strict=True)
    )
    return list(map(_Moment, subjects, folding, strict=True))


def _needs_names(question: Question) -> bool:
    return not question.own["counts_only"] or question.filters_hosts


def _share(cap: int, moments: Sequence[_Moment]) -> int:
    return max(1, cap // len(moments))


def _named(moments: Sequence[_Moment]) -> str:
    return ("release " if len(moments) == 1 else "releases ") + listed([moment.release.name for moment in moments])


def _seen(inquiry: Inquiry, moment: _Moment, most: int) -> Query[_Seen]:
    linkers = yield from Linkers.read(moment.subject, moment.folds_www, most)
    if not inquiry.question.filters_hosts:
        return _Seen(linkers, set(linkers.row_of))
    whole_list = replace(inquiry, question=replace(inquiry.question, limit=None))
    passed = set((yield from Filtered(whole_list, Listed(linkers.rows), ()).take(UNCAPPED)).hosts)
    hosts = linkers.rows.hosts
    return _Seen(linkers, {name for name, row in linkers.row_of.items() if hosts[row] in passed})


def _note_cuts(inquiry: Inquiry, cut: Sequence[_Moment]) -> None:
    if cut:
        text = f"A cut took links of {cut[0].subject.name} from {_named(cut)}. What depends on those is left blank."
        inquiry.note(Note("cut", text))


def _note_withholding(inquiry: Inquiry, moments: Sequence[_Moment]) -> list[_Moment]:
    """The releases that withhold hosts, unless all do."""
    withholding = [moment for moment in moments if withholds([moment.release.entry])]
    if len(withholding) > 1:
        inquiry.note(WITHHELD_NOTE)
    if len(withholding) in (0, len(moments)):
        return []
    text = f"Hosts are withheld only from {_named(withholding)}. Where they would pass for changes, there is a blank."
    inquiry.note(Note("cut", text))
    return withholding


def _by_release(inquiry: Inquiry, moments: list[_Moment]) -> Query[Rows]:
    question = inquiry.question
    inquiry.answer.columns = (*_COUNTS, *(() if question.own["counts_only"] else _CHANGES), _GRAPH_SIZE)
    subjects = [moment.subject for moment in moments]
    ins, outs = yield from both(
        together(_degree(each, "in") for each in subjects), together(_degree(each, "out") for each in subjects)
    )
    is_cut = [
        each.cut_away
        or (len(each.members) > 1 and any(map(each.missing, DIRECTIONS)))
        or (_needs_names(question) and each.missing("in"))
        for each in subjects
    ]
    _note_cuts(inquiry, [moment for moment, cut in zip(moments, is_cut, strict=True) if cut])
    changes: dict[str, list[Any]] = {}
    if _needs_names(question):
        seen = yield from _whole_lists(inquiry, moments, ins)
        if question.filters_hosts:
            inquiry.note(Note("meaning", "Linkers are counted only if they pass the filters in that release."))
            ins = [len(each.passing) if each else None for each in seen]
        if not question.own["counts_only"]:
            changes = yield from _changes(inquiry, moments, seen)
    _note_meaning_of_ranks(inquiry, subjects)
    graphs = [each.inquiry.graph for each in subjects]
    return Rows(
        release=[moment.release.name for moment in moments],
        date=[moment.release.date for moment in moments],
        rank=list(map(_rank, subjects)),
        in_degree=[count if each.members else None for each, count in zip(subjects, ins, strict=True)],
        out_degree=[count if each.members else None for each, count in zip(subjects, outs, strict=True)],
        **changes,
        graph_size=[graph.cut["hosts"] if graph.cut else graph.hosts for graph in graphs],
        best_host=[min(each.members, key=attrgetter("rank")).name if each.members else None for each in subjects],
        absent=[not each.members and each.has_all_members for each in subjects],
    )


def _rank(host: Subject) -> int | None:
    """That of its best host."""
    has_the_best = not host.capped and (not host.cut_away or host.inquiry.graph.is_cut_to_the_best)
    return min(member.rank for member in host.members) if host.members and has_the_best else None


def _degree(host: Subject, direction: Direction) -> Query[int | None]:
    """One host's is stored, as it is in the whole graph. Several hosts' lists must be merged."""
    if not host.has_all_members:
        return None
    if len(host.members) < 2:
        return sum(member.degree(direction) for member in host.members)
    if host.missing(direction):
        return None
    side, most = host.unchecked_side(direction), host.inquiry.cap(_MERGED_LINKS)
    if side.size > most:
        host.inquiry.note_cap(f"Where the hosts of {host.name} have over {most:,} links, those were not counted.")
        return None
    return len((yield from side.within(0, host.inquiry.graph.hosts)))


def _note_meaning_of_ranks(inquiry: Inquiry, subjects: list[Subject]) -> None:
    if any(len(each.members) > 1 or (each.members and not each.itself) for each in subjects):
        inquiry.note(Note("meaning", "Where the name stands for several hosts, the rank is that of the best."))
    if len({each.inquiry.graph.entry["ranking"].partition(" (")[0] for each in subjects}) > 1:
        inquiry.note(Note("meaning", "These releases were not all ranked by the same method."))


def _whole_lists(inquiry: Inquiry, moments: list[_Moment], sizes: list[int | None]) -> Query[list[_Seen | None]]:
    """A count needs all of a list, so one that cannot be had whole is not read at all."""
    queries: list[Query[_Seen | None]] = []
    too_long = []
    for moment, size in zip(moments, sizes, strict=True):
        most = moment.subject.inquiry.cap(_share(_NAMED_LINKERS, moments))
        if size is None or not moment.subject.is_whole("in"):
            queries.append(ready(None))
        elif size > most:
            too_long.append(moment)
            queries.append(ready(None))
        else:
            queries.append(_seen(inquiry, moment, most))
    if too_long:
        most = too_long[0].subject.inquiry.cap(_share(_NAMED_LINKERS, moments))
        inquiry.note_cap(f"In {_named(too_long)} it has over {most:,} linkers, so those were not compared.")
    return (yield from together(queries))


def _changes(inquiry: Inquiry, moments: list[_Moment], seen: list[_Seen | None]) -> Query[dict[str, list[Any]]]:
    _note_withholding(inquiry, moments)
    visits = _share(_CHECKED_VISITS, moments)
    steps = yield from together(_step(was, now, visits) for was, now in pairwise([None, *seen]))
    new, lost, unvisited = map(list, zip(*steps, strict=True))
    if any(lost):
        inquiry.note(LOST_NOTE)
    return {"new": new, "lost": lost, "unvisited": unvisited}


def _step(was: _Seen | None, now: _Seen | None, visits: int) -> Query[tuple[int | None, int | None, int | None]]:
    """How many linkers are new, how many are lost, and how many of the lost show no sign of a visit."""
    if not was or not now or not withhold_alike(*(each.linkers.subject.inquiry.release for each in (was, now))):
        return None, None, None
    new, lost = now.passing - was.linkers.row_of.keys(), was.passing - now.linkers.row_of.keys()
    inquiry = now.linkers.subject.inquiry
    if len(lost) > (most := inquiry.cap(visits)):
        inquiry.note_cap(f"Where over {most:,} linkers were lost, it was not checked which of them were visited.")
        return len(new), len(lost), None
    visited = yield from now.linkers.visited(list(lost))
    if None in visited:
        inquiry.note(Note("cut", "A cut hides whether some of the lost linkers were visited."))
        return len(new), len(lost), None
    return len(new), len(lost), len(lost) - visited.count("yes")


def _by_linker(inquiry: Inquiry, moments: list[_Moment]) -> Query[Rows]:
    """The longest-standing first. Then come the more recent, and then the better ranked."""
    inquiry.answer.columns = _OF_A_LINKER
    caps = [moment.subject.inquiry.page_cap(_share(_NAMED_LINKERS, moments)) for moment in moments]
    seen = yield from together(_seen(inquiry, moment, most) for moment, most in zip(moments, caps, strict=True))
    if not all(each.linkers.all_read for each in seen):
        inquiry.note_cap(f"Only the best {min(caps):,} linkers of each release were compared.", page_only=True)
    _note_cuts(inquiry, [moment for moment in moments if moment.subject.cut_away or moment.subject.missing("in")])
    withholding = {moment.release.name for moment in _note_withholding(inquiry, moments)}
    names = [moment.release.name for moment in moments]
    # What it means that a release does not show a linker: that it does not link there, or nothing.
    unseen = [
        False if each.linkers.is_whole and name not in withholding else None
        for each, name in zip(seen, names, strict=True)
    ]
    latest = {name: (at, row) for at, each in enumerate(seen) for name, row in each.linkers.row_of.items()}
    found = []
    for name in set().union(*(each.passing for each in seen)):
        presence = tuple(name in each.linkers.row_of or absent for each, absent in zip(seen, unseen, strict=True))
        at, row = latest[name]
        found.append((-presence.count(True), -at, row, seen[at].linkers.rows.hosts[row], presence))
    found.sort(key=(lambda entry: reverse(entry[3])) if inquiry.question.order == "name" else None)
    presences = [entry[4] for entry in found]
    return Rows(
        host=[entry[3] for entry in found],
        first_release=[_first(names, presence) for presence in presences],
        last_release=[_first(names[::-1], presence[::-1]) for presence in presences],
        releases=[None if None in presence else presence.count(True) for presence in presences],
        presence=presences,
    )


def _first(releases: list[str], presence: tuple[bool | None, ...]) -> str | None:
    """The first release with the link, unless one before it may have it too."""
    at = presence.index(True)
    return None if None in presence[:at] else releases[at]


def _headline(answer: Answer) -> str:
    if answer.question.own["linkers"]:
        return sentence(answer, "has linked to {host} in some release", "have linked to {host} in some release")
    about = f"{subject(answer)} over {counted(answer.found or 0, 'release')}"
    return f"The history of {about}" if answer.exact else f"At least this is known of {about}"


HISTORY = Kind(
    "history",
    "HOST's rank and linkers in each release.\n\nThe oldest comes first. New and lost are since the release before.",
    "example.com --linkers --format csv",
    _rows,
    _headline,
    options=(LINKERS, COUNTS_ONLY, *COMMON),
    columns=(*_COUNTS, *_CHANGES, _GRAPH_SIZE),
    tabs=(Tab("history", "History"),),
    spans_releases=True,
    lists_hosts=False,
    is_short=lambda question: not question.own["linkers"],
    reads_heads_only=lambda question: True,
    can_answer=lambda release, level, host: len(release.site.names) > 1,
)
