"""Hosts that link to all of several hosts, or to enough of them."""

from functools import partial

from wholinks.engine.answer import Answer
from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.feeds import Feed, Named
from wholinks.engine.headlines import sentence
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.options import COMMON, Option
from wholinks.engine.overlap import Overlap, memberships
from wholinks.engine.question import MOST_HOSTS, HostsField, Kind, Tab
from wholinks.errors import InputError, Setting
from wholinks.fetch.query import Query, ready
from wholinks.graph.rows import Rows
from wholinks.wording import listed

AT_LEAST = Option(
    "at_least", int, "Linking to at least", "Linking to K of them is enough.", None, "K", hint="all of them"
)
LINKS_TO = Column(
    "links_to", "Links to", is_number=False, shown=lambda names: f"links to {listed(names)}", under_name=True
)


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    sides = [subject.listed("in") for subject in inquiry.subjects]
    fewest = inquiry.question.own["at_least"]
    if fewest is not None and not 1 <= fewest <= len(sides):
        raise InputError(Setting("at_least"), f" must be from 1 to the number of hosts, {len(sides)}.")
    linkers = Overlap(inquiry, sides, fewest or len(sides))
    return ready(Named(inquiry.graph, linkers, links_to=partial(memberships, inquiry.answer.hosts, sides)))


def _headline(answer: Answer) -> str:
    fewest = answer.question.own["at_least"]
    some = f"{fewest} or more of " if fewest else ""
    return sentence(answer, "links to {some}{all}", "link to {some}{all}", some=some)


SHARED = Kind(
    "shared",
    "Sites that link to all of the hosts.",
    "example.com example.org example.net --at-least 2",
    _rows,
    _headline,
    usage="HOST HOST...",
    hosts=(2, MOST_HOSTS),
    options=(AT_LEAST, *COMMON),
    columns=(*OF_A_HOST, LINKS_TO),
    tabs=(Tab("shared", "Shared"),),
    others=HostsField("with", "Other sites", "Compare", "Find the sites that link to {host} and also to others."),
    compares_sites=True,
)
