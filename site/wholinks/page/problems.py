"""The three ways in which a question gets no answer. Each looks different from the others, and from an empty list."""

from wholinks.errors import DataError, UnknownHostError, WholinksError
from wholinks.page.address import Address, href, others_of
from wholinks.page.results import both_forms, in_page_words
from wholinks.page.tree import Node, chips, link, listed, notice, paragraph


def problem(error: WholinksError, address: Address, heading: str = "h1") -> tuple[str, Node]:
    """The state of the page, and the message."""
    if isinstance(error, UnknownHostError):
        return "missing", _unknown(error, address, heading)
    if isinstance(error, DataError):
        return "error", notice(
            "error",
            (heading, {}, "The data could not be read"),
            paragraph(str(error)),
            paragraph("This says nothing about the site that you asked for. ", link(href(address), "Try again")),
        )
    return "error", notice("error", (heading, {}, "That cannot be asked"), paragraph(in_page_words(str(error))))


def _unknown(error: UnknownHostError, address: Address, heading: str) -> Node:
    verb = "is" if len(error.hosts) == 1 else "are"
    offers = [
        link(href(address, ("release",), host=name, level="domain"), f"Whole domain {both_forms(name)}")
        if name == error.domain
        else link(href(address, ("release",), q=name), both_forms(name))
        for name in error.suggestions
    ]
    if heading != "h1" and others_of(address):
        # A rival is mended in its field, not by leaving for its page.
        offered = paragraph(f"Did you mean {listed(error.suggestions, 'or')}?") if offers else None
    else:
        offered = chips("Did you mean", offers)
    return notice(
        "missing",
        (heading, {}, f"{listed([both_forms(host) for host in error.hosts])} {verb} not in {error.graph}"),
        paragraph("No link to or from it is recorded here. The web may well have some."),
        offered,
    )
