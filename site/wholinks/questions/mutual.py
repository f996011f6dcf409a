"""Hosts that link to a host and get a link back."""

from wholinks.engine.answer import Answer
from wholinks.engine.feeds import Feed, Named
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.overlap import Overlap
from wholinks.engine.question import Kind, Tab
from wholinks.fetch.query import Query, ready
from wholinks.format.layout import DIRECTIONS
from wholinks.graph.rows import Rows
from wholinks.questions.neighbours import headline_of_links_out, note_if_uncaptured


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    (host,) = inquiry.subjects
    note_if_uncaptured(inquiry)
    return ready(Named(inquiry.graph, Overlap(inquiry, list(map(host.listed, DIRECTIONS)), 2)))


def _headline(answer: Answer) -> str:
    return headline_of_links_out(answer, "links to {host} and gets a link back", "link to {host} and get a link back")


MUTUAL = Kind(
    "mutual",
    "Hosts that link to HOST and that it links to.",
    "example.com",
    _rows,
    _headline,
    directions=DIRECTIONS,
    tabs=(Tab("mutual", "Mutual"),),
)
