"""Linkers gained and lost between two releases. Ids differ between them, so names are compared."""

from dataclasses import dataclass, replace

from wholinks.engine.answer import Answer, Note
from wholinks.engine.asking import describe
from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.feeds import Feed, Listed
from wholinks.engine.headlines import sentence
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.options import COMMON, Option
from wholinks.engine.question import Kind, Tab
from wholinks.engine.subjects import Subject, find_subject, unknown_hosts
from wholinks.errors import CannotTellError, InputError
from wholinks.fetch.query import Query, together
from wholinks.format.manifest import withholds
from wholinks.graph.releases import OpenRelease
from wholinks.graph.rows import Rows
from wholinks.provenance import Level
from wholinks.suffixes import without_www, www_twin

CHANGE = Option("change", str, "Change", "Only this kind of change.", choices={"new": "New", "lost": "Lost"})
SINCE = Option("since", str, "Compared with")

_COMPARED_LINKERS = 2_000
# Among the best names, a graph that strips `www.` has next to none that start with it.
_STRIPPED_SHARE = 0.005
_KEPT_SHARE = 0.05


@dataclass
class _Linkers:
    """One release's side of the comparison."""

    subject: Subject
    folds_www: bool
    rows: Rows
    row_of: dict[str, int]
    """By the name that is compared."""
    all_read: bool

    def lacks(self, names: list[str]) -> Query[list[str]]:
        """Those of the other release's linkers that surely do not link to the subject in this one."""
        subject = self.subject
        names = [name for name in names if name not in self.row_of]
        if subject.capped:
            return []
        if self.all_read and subject.is_whole("in"):
            return names
        spellings = [[name, f"www.{name}"] if self.folds_www else [name] for name in names]
        found = yield from together(subject.inquiry.graph.find(forms) for forms in spellings)
        positions = sorted({host.position for hosts in found for host in hosts if host})
        linking = yield from subject.unchecked_side("in").keep(positions)
        is_whole, is_whole_here = subject.is_whole("in"), subject.is_whole_here("in")
        return [
            name
            for name, hosts in zip(names, found, strict=True)
            if not any(host and host.position in linking for host in hosts)
            and (is_whole or all(host and (is_whole_here or not host.missing("out")) for host in hosts))
        ]

    def changed(self, names: list[str], change: str) -> Rows:
        return self.rows.pick(self.row_of[name] for name in names).extended(change=[change] * len(names))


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
    best = yield from together([before.graph.best_names(), after.graph.best_names()])
    shares = [sum(without_www(name) != name for name in names) / len(names) for names in best]
    folds = after.level == "host" and min(shares) <= _STRIPPED_SHARE and max(shares) >= _KEPT_SHARE
    (host,) = question.hosts
    if folds:
        text = "One release strips www. from names and the other keeps it, so they are compared without it."
        inquiry.note(Note("meaning", text))
        host = without_www(host)
    was, now = yield from together(
        _linkers(side, host, folds and share == max(shares))
        for side, share in zip((before, after), shares, strict=True)
    )
    if not was.subject.members and not now.subject.members:
        raise (yield from unknown_hosts(after, [now.subject]))
    gained, lost = yield from together([was.lacks(list(now.row_of)), now.lacks(list(was.row_of))])
    describe(inquiry, [now.subject])
    for side in (was, now):
        side.subject.note_what_lacks("in", f"The release {side.subject.inquiry.release.name}")
    inquiry.note(Note("meaning", '"Lost" means not seen in this crawl. The link may still be there.'))
    changes = {"new": now.changed(gained, "new"), "lost": was.changed(lost, "lost")}
    return Listed(changes[question.own["change"]] if question.own["change"] else changes["new"] + changes["lost"])


def withhold_alike(one: OpenRelease, other: OpenRelease) -> bool:
    return withholds([one.entry]) == withholds([other.entry])


def _at_one_level(inquiry: Inquiry, older: OpenRelease) -> Query[list[Inquiry]]:
    """An inquiry into each release. Both write their notes into the one answer."""
    question, levels = inquiry.question, older.graphs.keys() & inquiry.release.graphs.keys()
    if not levels:
        raise InputError("One release has only hosts and the other only domains. Build them at the same --level.")
    if question.level is None and "host" not in levels:
        question = replace(question, level="domain", subdomains=False)
    sides = yield from together(Inquiry.begin(release, question) for release in (older, inquiry.release))
    return [replace(side, answer=inquiry.answer) for side in sides]


def _linkers(inquiry: Inquiry, host: str, folds_www: bool) -> Query[_Linkers]:
    graph = inquiry.graph
    subject = yield from find_subject(inquiry, host, ["in"])
    if folds_www and not subject.joined and (twin := www_twin(host)):
        subject.members += [found for found in (yield from graph.find([twin], ["in"])) if found]
        # A cut may have taken one of the two away altogether, and its linkers with it.
        subject.cut_away = len(subject.members) < 2 and not graph.has_all_of(host)
    most = inquiry.page_cap(_COMPARED_LINKERS)
    positions, all_read = yield from subject.unchecked_side("in").first(most)
    if not all_read:
        inquiry.note_cap(f"Only the best {most:,} linkers of each release were compared.", page_only=True)
    rows = yield from graph.rows_at(positions)
    row_of: dict[str, int] = {}
    for row, name in enumerate(rows.hosts):
        # Subdomains that were not joined are no outside linkers.
        if not (subject.capped and name.endswith(f".{subject.name}")):
            row_of.setdefault(without_www(name) if folds_www else name, row)
    return _Linkers(subject, folds_www, rows, row_of, all_read)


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
    options=(CHANGE, SINCE, *COMMON),
    columns=(*OF_A_HOST, Column("change", "Change", is_number=False)),
    tabs=(Tab("new", "New", {"change": "new"}), Tab("lost", "Lost", {"change": "lost"})),
    compares_releases=True,
    can_answer=_can_answer,
)
