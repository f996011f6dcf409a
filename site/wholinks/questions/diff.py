"""Linkers gained and lost between two releases."""

from dataclasses import replace

from wholinks.engine.answer import Answer
from wholinks.engine.asking import describe
from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.feeds import Feed, Listed
from wholinks.engine.headlines import sentence
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.options import COMMON, Option
from wholinks.engine.question import Kind, Tab
from wholinks.engine.subjects import unknown_hosts
from wholinks.errors import CannotTellError, InputError
from wholinks.fetch.query import Query, together
from wholinks.format.manifest import withholds
from wholinks.graph.releases import OpenRelease, withhold_alike
from wholinks.graph.rows import Rows
from wholinks.provenance import Level
from wholinks.questions.comparing import LOST_NOTE, WITHHELD_NOTE, WWW_NOTE, Linkers, find_spellings, www_folding
from wholinks.suffixes import without_www

CHANGE = Option("change", str, "Change", "Only this kind of change.", choices={"new": "New", "lost": "Lost"})
SINCE = Option("since", str, "Compared with")
# A history compares all its releases in one way, and the list behind one of its counts must do the same.
FOLD_WWW = Option("fold_www", bool, "Without www.", default=False)

_COMPARED_LINKERS = 2_000
_VISITS = {"yes": "visited again, and the link is gone", "no": "not visited", "probably not": "probably not visited"}
_COLUMNS = (
    *OF_A_HOST,
    Column("change", "Change", is_number=False),
    Column("visited", "Visited", is_number=False, shown=_VISITS.__getitem__, under_name=True),
)


class _Changes(Listed[Rows]):
    """Only the lost linkers that are taken are looked up in the newer release."""

    def __init__(self, rows: Rows, now: Linkers) -> None:
        super().__init__(rows)
        self._now = now

    def take(self, count: int) -> Query[Rows]:
        rows = yield from super().take(count)
        names = rows.column("compared_as")
        lost = [name for name, change in zip(names, rows.column("change"), strict=True) if change == "lost"]
        visited = dict(zip(lost, (yield from self._now.visited(lost)), strict=True))
        shown = {name: values for name, values in rows.columns.items() if name != "compared_as"}
        return Rows(**shown, visited=list(map(visited.get, names))) if rows else Rows()

    def skip(self, count: int) -> Query[None]:
        yield from super().take(count)


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    question, answer = inquiry.question, inquiry.answer
    older = question.older or inquiry.release.to_compare_with(question.own["since"])
    if not withhold_alike(older, inquiry.release):
        raise CannotTellError(
            "One release withholds some hosts and the other does not, so those would pass for new or lost. "
            "Build both with the same --drop list."
        )
    before, after = yield from _at_one_level(inquiry, older)
    answer.compared_with, answer.level = older.name, after.level
    folding = yield from www_folding(after, [before.graph, after.graph], question.own["fold_www"])
    (host,) = question.hosts
    if any(folding):
        inquiry.note(WWW_NOTE)
        host = without_www(host)
    was, now = yield from together(
        _linkers(side, host, folds) for side, folds in zip((before, after), folding, strict=True)
    )
    if not was.subject.members and not now.subject.members:
        raise (yield from unknown_hosts(after, [now.subject]))
    gained, lost = yield from together([was.lacks(list(now.row_of)), now.lacks(list(was.row_of))])
    describe(inquiry, [now.subject])
    for side in (was, now):
        side.subject.note_what_lacks("in", f"The release {side.subject.inquiry.release.name}")
    inquiry.note(LOST_NOTE)
    changes = {"new": _changed(now, gained, "new"), "lost": _changed(was, lost, "lost")}
    wanted = question.own["change"]
    rows = changes[wanted] if wanted else changes["new"] + changes["lost"]
    if rows and withholds([older.entry]):
        inquiry.note(WITHHELD_NOTE)
    return _Changes(rows, now)


def _changed(side: Linkers, names: list[str], change: str) -> Rows:
    return side.rows.pick(side.row_of[name] for name in names).extended(change=[change] * len(names), compared_as=names)


def _at_one_level(inquiry: Inquiry, older: OpenRelease) -> Query[list[Inquiry]]:
    """An inquiry into each release. Both write their notes into the one answer."""
    question, levels = inquiry.question, older.graphs.keys() & inquiry.release.graphs.keys()
    if not levels:
        raise InputError("One release has only hosts and the other only domains. Build them at the same --level.")
    if question.level is None and "host" not in levels:
        question = replace(question, level="domain", subdomains=False)
    sides = yield from together(Inquiry.begin(release, question) for release in (older, inquiry.release))
    return [replace(side, answer=inquiry.answer) for side in sides]


def _linkers(inquiry: Inquiry, host: str, folds_www: bool) -> Query[Linkers]:
    subject = yield from find_spellings(inquiry, host, folds_www, ["in"])
    most = inquiry.page_cap(_COMPARED_LINKERS)
    linkers = yield from Linkers.read(subject, folds_www, most)
    if not linkers.all_read:
        inquiry.note_cap(f"Only the best {most:,} linkers of each release were compared.", page_only=True)
    return linkers


def _headline(answer: Answer) -> str:
    one, several = {
        "new": ("links to {host} that did not in {older}", "link to {host} that did not in {older}"),
        "lost": ("has stopped linking to {host} since {older}", "have stopped linking to {host} since {older}"),
        None: ("began or ceased to link to {host} since {older}",) * 2,
    }[answer.question.own["change"]]
    return sentence(answer, one, several, older=answer.compared_with)


def _can_answer(release: OpenRelease, level: Level, host: str) -> bool:
    if not release.earlier() or not withhold_alike(release, release.to_compare_with()):
        return False
    graphs = [each.graphs.get(level) for each in (release, release.to_compare_with())]
    return all(graph and (graph.may_have_all_of(host) or graph.is_cut_to_the_best) for graph in graphs)


DIFF = Kind(
    "diff",
    "Linkers of HOST that were gained and lost.\n\nOLD and NEW are two sites, or two releases as SITE#NAME.",
    "example.com",
    _rows,
    _headline,
    options=(CHANGE, SINCE, FOLD_WWW, *COMMON),
    columns=_COLUMNS,
    tabs=(Tab("new", "New", {"change": "new"}), Tab("lost", "Lost", {"change": "lost"})),
    compares_releases=True,
    can_answer=_can_answer,
)
