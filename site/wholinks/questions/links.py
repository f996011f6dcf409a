"""Whether one host links straight to another."""

from typing import Any

from wholinks.engine.answer import Answer
from wholinks.engine.feeds import Feed, Listed
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.options import SCOPE
from wholinks.engine.question import Kind
from wholinks.engine.subjects import Subject
from wholinks.fetch.query import Query
from wholinks.format.layout import DIRECTIONS
from wholinks.graph.rows import Rows
from wholinks.names import unicode_form


def has_link(source: Subject, target: Subject) -> Query[bool]:
    """As far as this site shows. The shorter list is probed."""
    outbound, inbound = source.unchecked_side("out"), target.unchecked_side("in")
    if outbound.size <= inbound.size:
        return bool((yield from outbound.keep(sorted(target.positions - source.positions))))
    return bool((yield from inbound.keep(sorted(source.positions - target.positions))))


def would_show_a_link(source: Subject, target: Subject) -> bool:
    """Whether this site holds a link between the two if the whole graph does."""
    if source.capped or target.capped:
        return False
    if source.is_whole("out") or target.is_whole("in"):
        return True
    return source.is_whole_here("out") and target.is_whole_here("in")


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    source, target = inquiry.subjects
    found = yield from has_link(source, target)
    if not found and not would_show_a_link(source, target):
        raise (target if target.capped else source).cannot_tell(f"whether {source.name} links to {target.name}")
    inquiry.answer.outcome = "found" if found else "none"
    return Listed(Rows())


def _headline(answer: Answer) -> str:
    source, target = map(unicode_form, answer.hosts)
    return f"{source} {'links' if answer.outcome == 'found' else 'does not link'} to {target}"


def _verdict(answer: Answer) -> dict[str, Any]:
    source, target = answer.hosts
    return {
        "from": source,
        "to": target,
        "level": answer.level,
        "links": answer.outcome == "found",
        "exact": answer.exact,
    }


LINKS = Kind(
    "links",
    "Whether FROM links straight to TO: yes or no.",
    "example.com example.org",
    _rows,
    _headline,
    usage="FROM TO",
    hosts=(2, 2),
    directions=DIRECTIONS,
    options=SCOPE,
    may_repeat_hosts=True,
    verdict=_verdict,
)
