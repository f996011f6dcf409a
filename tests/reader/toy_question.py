"""A question that the product does not have."""

from wholinks.engine.columns import OF_A_HOST, Column
from wholinks.engine.feeds import Listed
from wholinks.engine.headlines import rows_that
from wholinks.engine.options import COMMON, Option
from wholinks.engine.question import Kind, Tab

MOST_LINKS = Option("most_links", int, "Most links", "A leaf has at most N links.", 0, "N", hint="none")


def rows(inquiry):
    (host,) = inquiry.subjects
    positions, _ = yield from host.side("out").first(inquiry.graph.hosts)
    found = yield from inquiry.graph.rows_at(positions)
    most = inquiry.question.own["most_links"]
    leaves = found.pick(at for at, degree in enumerate(found.column("out_degree")) if degree <= most)
    return Listed(leaves.extended(letters=list(map(len, leaves.hosts))))


LEAVES = Kind(
    "leaves",
    "Hosts that HOST links to and that link to few.",
    "example.com",
    rows,
    rows_that("leads little further from {host}", "lead little further from {host}"),
    directions=("out",),
    options=(MOST_LINKS, *COMMON),
    columns=(*OF_A_HOST, Column("letters", "Letters")),
    tabs=(Tab("leaves", "Leaves"),),
)
