"""Linkers gained and lost between two releases. Ids differ between them, so names are compared."""

from dataclasses import dataclass, replace

from wholinks.engine.asking import Listing, describe
from wholinks.engine.feeds import Listed
from wholinks.engine.inquiry import Graphs, Inquiry
from wholinks.engine.question import Question
from wholinks.engine.subjects import Subject, find_subject, subject_names, unknown_hosts
from wholinks.errors import InputError
from wholinks.fetch.query import Query, together
from wholinks.graph.graph import Record
from wholinks.suffixes import without_www, www_twin

_COMPARED_LINKERS = 2_000
# Among the best names, a graph that strips `www.` has next to none that start with it.
_STRIPPED_SHARE = 0.005
_KEPT_SHARE = 0.05


@dataclass
class _Linkers:
    """One release's side of the comparison."""

    inquiry: Inquiry
    subject: Subject
    folds_www: bool
    records: dict[str, Record]
    all_read: bool

    def lacks(self, names: list[str]) -> Query[list[str]]:
        """Those of the other release's linkers that surely do not link to the subject in this one."""
        graph, subject = self.inquiry.graph, self.subject
        names = [name for name in names if name not in self.records]
        # A cut may have taken one of two twins away altogether, and its linkers with it.
        none_cut = not subject.missing("in") and not (
            graph.cut and graph.cut["kind"] == "top" and self.folds_www and len(subject.members) < 2
        )
        if self.all_read and none_cut:
            return names
        spellings = [[name, f"www.{name}"] if self.folds_www else [name] for name in names]
        found = yield from together(graph.find(forms) for forms in spellings)
        linking = yield from subject.side("in").keep(sorted(host.position for hosts in found for host in hosts if host))
        top = graph.cut is not None and graph.cut["kind"] == "top"
        return [
            name
            for name, hosts in zip(names, found, strict=True)
            if not any(host and host.position in linking for host in hosts)
            and (none_cut or all(host and (top or not host.missing("out")) for host in hosts))
        ]


def begin_diff(old: Graphs, new: Graphs, question: Question) -> Query[Listing]:
    question = question.checked()
    if not old.keys() & new.keys():
        raise InputError("One release has only hosts and the other only domains. Build them at the same --level.")
    if question.level is None and "host" not in old.keys() & new.keys():
        question = replace(question, level="domain", subdomains=False)
    before, after = Inquiry.begin(old, question), Inquiry.begin(new, question)
    # Notes from both sides go to the one answer.
    before.answer = answer = after.answer
    (name,) = yield from subject_names(after)
    shares = [
        _www_share(names) for names in (yield from together([before.graph.best_names(), after.graph.best_names()]))
    ]
    folds = after.graph.level == "host" and min(shares) <= _STRIPPED_SHARE and max(shares) >= _KEPT_SHARE
    if folds:
        after.note("One release strips `www.` from names and the other keeps it, so they are compared without it.")
        name = without_www(name)
    was, now = yield from together(
        _linkers(inquiry, name, folds and share == max(shares))
        for inquiry, share in zip((before, after), shares, strict=True)
    )
    for side in (was, now):
        if not side.subject.members and (side.inquiry.graph.cut or not (was.subject.members or now.subject.members)):
            raise (yield from unknown_hosts(side.inquiry, [name]))
    gained, lost = yield from together([was.lacks(list(now.records)), now.lacks(list(was.records))])
    describe(after, [now.subject], [])
    if was.subject.missing("in") or now.subject.missing("in"):
        after.note("A release was cut: linkers are compared only where both releases could show them.")
    after.note('"Lost" means not seen in this crawl. The link may still be there.')
    rows = [(*now.records[name], "new") for name in gained] + [(*was.records[name], "lost") for name in lost]
    answer.columns += ("change",)
    return Listing(after, Listed([row for row in rows if question.change in (None, row[-1])]), ranks_applied=False)


def _linkers(inquiry: Inquiry, name: str, folds_www: bool) -> Query[_Linkers]:
    subject = yield from find_subject(inquiry, name, ["in"])
    if folds_www and not inquiry.joins and (twin := www_twin(name)):
        subject.members += [host for host in (yield from inquiry.graph.find([twin], ["in"])) if host]
    most = inquiry.page_cap(_COMPARED_LINKERS)
    side = subject.side("in")
    if side.size > most:
        inquiry.note_cap(f"Only the best {most:,} linkers of each release were compared.")
    records: dict[str, Record] = {}
    for record in (yield from inquiry.graph.records((yield from side.first(most)))):
        records.setdefault(without_www(record[0]) if folds_www else record[0], record)
    return _Linkers(inquiry, subject, folds_www, records, side.size <= most)


def _www_share(names: list[str]) -> float:
    return sum(without_www(name) != name for name in names) / len(names)
