"""Charts: a host's linkers by rank and by suffix, and how many of them it shares with each rival."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from wholinks.engine.answer import Answer
from wholinks.engine.asking import ask
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.question import Question
from wholinks.fetch.query import Query, together
from wholinks.graph.releases import OpenRelease
from wholinks.names import is_address, is_under
from wholinks.page.address import SUBJECT, Address, href
from wholinks.page.tree import Bar, Node, bar_chart, el
from wholinks.questions.neighbours import INBOUND
from wholinks.questions.shared import SHARED
from wholinks.suffixes import domain_of

_NAMED_LINKERS = 500
_SUFFIXES = 8
_RIVALS = 6


def profile(release: OpenRelease, address: Address, asked: Question) -> Query[tuple[Answer, Node]]:
    """Ranks are counted in the whole list, which needs no names. Suffixes are counted in its best part."""
    question = INBOUND.ask(asked.hosts, level=asked.level, subdomains=asked.subdomains, effort=asked.effort)
    inquiry = yield from Inquiry.begin(release, question.checked())
    graph = inquiry.graph
    hosts = graph.cut["hosts"] if graph.cut else graph.hosts
    bounds = [10**power for power in range(2, 10) if 10**power < hosts] + [hosts]
    bands = list(pairwise([0, *bounds]))
    answer, *counts = yield from together(
        [
            ask(release, replace(question, limit=min(inquiry.cap(_NAMED_LINKERS), graph.hosts))),
            *(ask(release, replace(question, limit=0, skip_top=low, max_rank=high)) for low, high in bands),
        ]
    )
    by_rank = []
    for (low, high), count in zip(bands, counts, strict=True):
        seen = sum(low < rank <= high for rank in answer.rows.column("rank"))
        target = href(address, SUBJECT, view="in", **{"skip-top": str(low or ""), "max-rank": str(high)})
        by_rank.append(Bar(f"{low + 1:,} to {high:,}", count.found or seen, count.total is not None, target))

    rules, is_all = (yield from graph.suffix_rules()), answer.exact and not answer.more
    suffixes = Counter(_suffix(host, rules) for host in answer.rows.hosts).most_common()
    seen_suffixes = [suffix for suffix, _ in suffixes]
    if rest := suffixes[_SUFFIXES:]:
        suffixes[_SUFFIXES:] = [("others", sum(count for _, count in rest))]
    return answer, el(
        "div",
        {"class": "cards"},
        bar_chart("Linkers by their rank", by_rank),
        bar_chart(
            "Linkers by suffix",
            [Bar(suffix, count, is_all, _under(address, suffix, seen_suffixes)) for suffix, count in suffixes],
            f"From the best {len(answer):,} linkers only." if answer.more else "",
        ),
    )


def _suffix(host: str, rules: frozenset[str]) -> str:
    if is_address(host):
        return "IP addresses"
    domain = domain_of(host, rules)
    return "." + (domain.partition(".")[2] if domain else host)


def _under(address: Address, suffix: str, suffixes: list[str]) -> str:
    """The list of a bar. That of `.uk` leaves out `.ac.uk`, which is counted apart."""
    if not suffix.startswith("."):
        return ""
    longer = [other[1:] for other in suffixes if other != suffix and is_under(other[1:], (suffix[1:],))]
    return href(address, SUBJECT, view="in", only=suffix[1:], exclude=",".join(longer))


def overlap(release: OpenRelease, address: Address, answer: Answer) -> Query[Node | None]:
    """The names stand for just what they do in the answer."""
    own, *rivals = answer.hosts
    if not answer.facts and not answer.joined:
        return None
    scope = {"level": answer.level, "subdomains": answer.joined is not None, "effort": answer.question.effort}
    pairs = yield from together(ask(release, SHARED.ask([own, rival], limit=0, **scope)) for rival in rivals[:_RIVALS])
    shared = {"host": own, "view": "shared", "release": address.get("release", "")}
    shared |= {"level": answer.level} if answer.joined is None else {"subdomains": "1"}
    bars = [
        Bar(pair.hosts[1], pair.found or 0, pair.total is not None, href({**shared, "with": pair.hosts[1]}))
        for pair in pairs
    ]
    remarks = [f"For the first {_RIVALS} only."] if rivals[_RIVALS:] else []
    own_linkers = 0 if answer.joined else answer.in_degree or 0
    if own_linkers:
        remarks.append(f"A full bar would be all of its linkers: {own_linkers:,}.")
    return bar_chart(f"Linkers in common with {own}", bars, " ".join(remarks), own_linkers)
