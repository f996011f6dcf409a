"""The best-ranked hosts."""

from wholinks.engine.answer import Answer
from wholinks.engine.feeds import Feed, Named
from wholinks.engine.headlines import sentence
from wholinks.engine.inquiry import Inquiry
from wholinks.engine.options import EFFORT, FILTERS, LEVEL, PAGING, RELEASE
from wholinks.engine.overlap import positions_in
from wholinks.engine.question import Kind, Tab
from wholinks.engine.sides import Side
from wholinks.fetch.query import Query
from wholinks.graph.rows import Rows


def _rows(inquiry: Inquiry) -> Query[Feed[Rows]]:
    if not inquiry.window_is_uncut:
        inquiry.note_cut()
    return Named(inquiry.graph, (yield from positions_in(inquiry, Side.at_hand(range(inquiry.graph.hosts)))))


def _headline(answer: Answer) -> str:
    return sentence(answer, "is in the graph", "are in the graph")


TOP = Kind(
    "top",
    "The best-ranked hosts.",
    "--level domain --only org",
    _rows,
    _headline,
    usage="",
    hosts=(0, 0),
    options=(LEVEL, RELEASE, EFFORT, *FILTERS, *PAGING),
    tabs=(Tab("top", "The best-ranked sites"),),
)
