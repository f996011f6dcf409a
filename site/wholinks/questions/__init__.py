"""Every question, written once as a query, and the table that the commands, the page and the downloads read."""

from wholinks.engine.question import Kind
from wholinks.errors import InputError, quoted
from wholinks.questions.backlinks import BACKLINKS
from wholinks.questions.diff import DIFF
from wholinks.questions.gap import GAP
from wholinks.questions.history import HISTORY
from wholinks.questions.links import LINKS
from wholinks.questions.lookup import LOOKUP
from wholinks.questions.map import MAP
from wholinks.questions.mutual import MUTUAL
from wholinks.questions.neighbours import INBOUND, OUTBOUND
from wholinks.questions.path import PATH
from wholinks.questions.shared import SHARED
from wholinks.questions.similar import SIMILAR
from wholinks.questions.tallies import ANCHORS, TARGETS
from wholinks.questions.top import TOP

# In the order of the page's tabs.
QUESTIONS = {
    kind.name: kind
    for kind in (
        INBOUND,
        BACKLINKS,
        ANCHORS,
        TARGETS,
        OUTBOUND,
        MUTUAL,
        MAP,
        SIMILAR,
        GAP,
        SHARED,
        PATH,
        DIFF,
        HISTORY,
        LINKS,
        TOP,
        LOOKUP,
    )
}


def kind_named(name: str) -> Kind:
    if name not in QUESTIONS:
        raise InputError(f"There is no question called {quoted(name)}. There are {', '.join(QUESTIONS)}.")
    return QUESTIONS[name]
