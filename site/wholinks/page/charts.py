"""Charts: a host's linkers by rank and by suffix, and how many of them it shares with each rival."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from wholinks.engine.answer import Answer
from wholinks.engine.asking import ask
from wholinks.engine.inquiry import Graphs, Inquiry
from wholinks.engine.question import Question
from wholinks.fetch.query import Query, together
from wholinks.names import is_address
from wholinks.page.tree import Node, bar_chart, el, listed
from wholinks.suffixes import domain_of

_NAMED_LINKERS = 500
_SUFFIXES = 8
_RIVALS = 6


def profile(graphs: Graphs, question: Question) -> Query[tuple[Answer, Node]]:
    """Ranks are counted in the whole list, which needs no names. Suffixes are counted in its best part."""
    question = Question("in", question.hosts, question.level, subdomains=question.subdomains, effort=question.effort)
    inquiry = Inquiry.begin(graphs, question.checked())
    hosts = inquiry.graph.cut["hosts"] if inquiry.graph.cut else inquiry.graph.hosts
    bounds = [10**power for power in range(2, 10) if 10**power < hosts] + [hosts]
    answer, *bands = yield from together(
        ask(graphs, asked)
        for asked in [
            replace(question, limit=min(inquiry.cap(_NAMED_LINKERS), inquiry.graph.hosts)),
            *(replace(question, limit=0, max_rank=bound) for bound in bounds),
        ]
    )
    part = f"From the best {len(answer):,} linkers only." if answer.more else ""
    counted = [band.total for band in bands if band.total is not None]
    if from_part := len(counted) < len(bands):
        counted = [sum(record[1] <= bound for record in answer.records) for bound in bounds]
    labels = [f"{low + 1:,} to {high:,}" for low, high in pairwise([0, *bounds])]
    by_rank = zip(labels, [high - low for low, high in pairwise([0, *counted])], strict=True)

    rules = yield from inquiry.graph.suffix_rules()
    suffixes = Counter(_suffix(record[0], rules) for record in answer.records).most_common()
    rest = [("others", sum(count for _, count in suffixes[_SUFFIXES:]))] if suffixes[_SUFFIXES:] else []
    return answer, el(
        "div",
        {"class": "cards"},
        bar_chart("Linkers by their rank", by_rank, part if from_part else ""),
        bar_chart("Linkers by suffix", suffixes[:_SUFFIXES] + rest, part),
    )


def _suffix(host: str, rules: frozenset[str]) -> str:
    if is_address(host):
        return "IP addresses"
    domain = domain_of(host, rules)
    return "." + (domain.partition(".")[2] if domain else host)


def overlap(graphs: Graphs, question: Question) -> Query[Node]:
    own, *rivals = question.hosts
    pair = Question("shared", level=question.level, subdomains=question.subdomains, effort=question.effort, limit=0)
    answers = yield from together(ask(graphs, replace(pair, hosts=(own, rival))) for rival in rivals[:_RIVALS])
    remarks = [f"For the first {_RIVALS} only."] if rivals[_RIVALS:] else []
    if uncounted := [answer.hosts[1] for answer in answers if answer.total is None]:
        remarks.append(f"Left out, as too long to count here: {listed(uncounted)}.")
    if any(answer.capped for answer in answers):
        remarks.append("From part of the lists only.")
    counts = [(answer.hosts[1], answer.total) for answer in answers if answer.total is not None]
    first = answers[0]
    own_linkers = first.facts.in_degree if first.facts and not first.joined else 0
    if own_linkers:
        remarks.append(f"A full bar would be all {own_linkers:,} of its linkers.")
    return bar_chart(f"Linkers in common with {first.host}", counts, " ".join(remarks), own_linkers)
