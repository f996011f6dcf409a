"""Questions whose answer is no list of neighbours: many hosts' ranks, and whether one host links to another."""

from collections.abc import Sequence

from wholinks.engine.answer import Answer
from wholinks.engine.inquiry import Graphs, Inquiry
from wholinks.engine.question import Question
from wholinks.engine.subjects import find_subjects
from wholinks.errors import InputError
from wholinks.fetch.query import Query
from wholinks.format.layout import DIRECTIONS
from wholinks.names import require_host
from wholinks.provenance import Level
from wholinks.suffixes import domain_of


def lookup(graphs: Graphs, hosts: Sequence[str], level: Level | None = None) -> Query[Answer]:
    """A row for each host, in the order given. One that is not in the graph has no rank."""
    inquiry = Inquiry.begin(graphs, Question("top", level=level).checked())
    names = [require_host(host) for host in hosts]
    if inquiry.by_domain:
        rules = yield from inquiry.graph.suffix_rules()
        names = [domain_of(name, rules) or name for name in names]
    answer = inquiry.answer
    answer.question, answer.total = "lookup", len(names)
    answer.records = [
        (name, host.rank, host.degree("in"), host.degree("out")) if host else (name, None, None, None)
        for name, host in zip(names, (yield from inquiry.graph.find(names)), strict=True)
    ]
    if cut := inquiry.graph.cut:
        inquiry.note(f"This site holds {inquiry.graph.hosts:,} of the graph's {cut['hosts']:,} {answer.level}s.")
    return answer


def link(graphs: Graphs, question: Question) -> Query[Answer]:
    """Its outcome says whether the first host of a `path` question links straight to the second."""
    inquiry = Inquiry.begin(graphs, question.checked())
    source, target = yield from find_subjects(inquiry, DIRECTIONS)
    outbound, inbound = source.side("out"), target.side("in")
    if outbound.size <= inbound.size:
        found = yield from outbound.keep(sorted(target.positions))
    else:
        found = yield from inbound.keep(sorted(source.positions))
    cut = inquiry.graph.cut
    if not found and cut and cut["kind"] == "around" and source.missing("out") and target.missing("in"):
        raise InputError(f"This site cannot tell: it was cut around other hosts than {source.name} and {target.name}.")
    if not found and not (source.whole and target.whole):
        raise InputError(inquiry.answer.notes[0])
    inquiry.answer.question, inquiry.answer.hosts = "link", [source.name, target.name]
    inquiry.answer.outcome = "found" if found else "none"
    return inquiry.answer
