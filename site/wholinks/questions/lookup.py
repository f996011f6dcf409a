"""The rank and degrees of many hosts: one row for each line, in order, whatever the line holds."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from wholinks.engine.answer import Answer, Note
from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.feeds import Feed
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.options import LEVEL, PAGING, RELEASE, Option
from wholinks.engine.question import HostsField, Kind, Tab
from wholinks.fetch.query import Query, ready, together
from wholinks.graph.blocks import Host
from wholinks.graph.releases import OpenRelease
from wholinks.graph.rows import Rows
from wholinks.provenance import Level
from wholinks.suffixes import domain_of, is_whole_domain, www_twin
from wholinks.typed import host_in_row
from wholinks.wording import counted

AS_SEARCHED = Option("as_searched", bool, "As the search field means them", default=False)

FOUND, UNKNOWN, NO_HOST, EMPTY = "found", "not in the graph", "names no host", "empty"
OUTSIDE_CUT = "not in this cut"
_COLUMNS = (
    *OF_A_HOST,
    Column("input", "Input", is_number=False, is_free_text=True, shown=lambda line: "", under_name=True),
    Column(
        "status", "Status", is_number=False, shown=lambda status: "" if status == FOUND else status, under_name=True
    ),
    Column("level", "Level", is_number=False, shown=lambda level: "", under_name=True),
    Column("instead", "Instead", is_number=False, shown=lambda name: f"see {name}", under_name=True),
)


class _Name(NamedTuple):
    host: str
    level: Level


class _Lines(Feed[Rows]):
    """Only the lines that are taken are looked up."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._lines = inquiry.question.hosts
        self._at = 0
        self._statuses: Counter[str] = Counter()
        self.total = len(self._lines)

    @property
    def more(self) -> bool:
        return self._at < len(self._lines)

    def skip(self, count: int) -> Query[None]:
        self._at += count
        return ready(None)

    def take(self, count: int) -> Query[Rows]:
        lines = self._lines[self._at : self._at + count]
        self._at += len(lines)
        release, rules = self._inquiry.release, (yield from self._inquiry.graph.suffix_rules())
        hosts = list(map(host_in_row, lines))
        meanings = {host: self._meanings(host, rules) for host in set(hosts) if host}
        found = yield from _find(release, (name for names in meanings.values() for name in names))
        meant = {host: next((name for name in names if name in found), names[-1]) for host, names in meanings.items()}
        nearby = yield from find_instead(release, [host for host, name in meant.items() if name not in found], rules)

        columns: dict[str, list[Any]] = {column.name: [] for column in _COLUMNS}
        for line, host in zip(lines, hosts, strict=True):
            values: dict[str, Any] = {"input": line, "status": NO_HOST if line.strip() else EMPTY}
            if host and (name := meant[host]) in found:
                facts = found[name]
                values |= {"rank": facts.rank, "in_degree": facts.degree("in"), "out_degree": facts.degree("out")}
                values |= {"host": name.host, "level": name.level, "status": FOUND}
            elif host:
                instead = nearby[host]
                values |= {"host": name.host, "status": UNKNOWN}
                values |= {"instead": instead.host, "level": instead.level} if instead else {}
                if not release.graphs[name.level].has_all_of(name.host):
                    values["status"] = OUTSIDE_CUT
                    self._inquiry.note_cut()
            for column, cells in columns.items():
                cells.append(values.get(column))
        self._count(columns["status"])
        return Rows(**columns)

    def _meanings(self, host: str, rules: frozenset[str]) -> list[_Name]:
        """What the host may stand for. The first that is in its graph counts, and otherwise the last."""
        inquiry = self._inquiry
        if inquiry.level == "domain":
            domain = domain_of(host, rules) or host
            keeps_apart = domain != host and inquiry.graph.release["provenance"].get("icann_domains")
            return [_Name(host, "domain"), _Name(domain, "domain")] if keeps_apart else [_Name(domain, "domain")]
        as_searched = inquiry.question.own["as_searched"] and inquiry.question.level is None
        if as_searched and "domain" in inquiry.release.graphs and is_whole_domain(host, rules):
            return [_Name(domain_of(host, rules) or host, "domain"), _Name(host, "host")]
        return [_Name(host, "host")]

    def _count(self, statuses: list[str]) -> None:
        self._statuses.update(statuses)
        counts = {UNKNOWN: "Not in the graph", OUTSIDE_CUT: "Not in this cut", NO_HOST: "Naming no host"}
        parts = [f"{words}: {self._statuses[status]:,}." for status, words in counts.items() if self._statuses[status]]
        if parts:
            remarks = self._inquiry.answer.remarks
            remarks[:] = [note for note in remarks if note.kind != "unknown"]
            remarks.append(Note("unknown", " ".join([f"Lines read: {self._statuses.total():,}.", *parts])))


def find_instead(release: OpenRelease, hosts: Iterable[str], rules: frozenset[str]) -> Query[dict[str, _Name | None]]:
    """Where to point each of those hosts, which are not in the graph."""
    others = {host: _others(host, rules) for host in hosts}
    found = yield from _find(release, (name for names in others.values() for name in names))
    return {host: next((name for name in names if name in found), None) for host, names in others.items()}


def _others(host: str, rules: frozenset[str]) -> list[_Name]:
    twin, domain = www_twin(host), domain_of(host, rules)
    others = [_Name(twin, "host")] if twin else []
    return [*others, _Name(domain, "domain"), _Name(domain, "host")] if domain else others


def _find(release: OpenRelease, names: Iterable[_Name]) -> Query[dict[_Name, Host]]:
    wanted, graphs = set(names), release.graphs
    by_level = [[name for name in wanted if name.level == level] for level in graphs]
    found = yield from together(
        graph.find([name.host for name in its]) for graph, its in zip(graphs.values(), by_level, strict=True)
    )
    pairs = (pair for its, hosts in zip(by_level, found, strict=True) for pair in zip(its, hosts, strict=True))
    return {name: host for name, host in pairs if host}


def _headline(answer: Answer) -> str:
    lines, read = answer.found or 0, max(0, answer.reached - answer.offset)
    if read < lines:
        return f"{read:,} of {counted(lines, 'line')} looked up"
    return f"{counted(lines, 'line')} looked up"


LOOKUP = Kind(
    "lookup",
    "The rank and degrees of each host.\n\nA - reads lines from standard input. Each gets one row, whatever it holds.",
    "example.com example.org --format csv",
    lambda inquiry: ready(_Lines(inquiry)),
    _headline,
    usage="HOST...",
    hosts=None,
    options=(LEVEL, RELEASE, AS_SEARCHED, *PAGING),
    columns=_COLUMNS,
    tabs=(Tab("lookup", "Look up many sites", {"as_searched": True}),),
    others=HostsField("hosts", "Sites or URLs, one to a line", "Look them up"),
    status=lambda answer: int(any(note.kind == "unknown" for note in answer.remarks)),
)
