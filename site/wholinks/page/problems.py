"""The ways in which a question gets no answer. Each looks different from the others, and from an empty list."""

from wholinks.errors import (
    CannotTellError,
    DataError,
    InputError,
    Offer,
    Setting,
    UnknownHostError,
    WholinksError,
    quoted,
)
from wholinks.page.address import Address, declared, href, others_of, with_setting
from wholinks.page.results import both_forms
from wholinks.page.tree import Child, Node, chips, link, notice, paragraph
from wholinks.wording import listed


def problem(error: WholinksError, address: Address, heading: str = "h1") -> tuple[str, Node]:
    """The state of the page, and the message."""
    if isinstance(error, UnknownHostError):
        return "missing", _unknown(error, address, heading)
    if isinstance(error, DataError):
        return "error", notice(
            "error failure",
            (heading, {}, "The data could not be read"),
            paragraph(str(error)),
            paragraph("This says nothing about the site that you asked for. ", link(href(address), "Try again")),
        )
    title = "This site cannot tell" if isinstance(error, CannotTellError) else "That cannot be asked"
    pieces = error.args if isinstance(error, InputError) else [str(error)]
    return "error", notice("error", (heading, {}, title), paragraph(*(worded(piece, address) for piece in pieces)))


def worded(piece: str | Setting, address: Address) -> Child:
    if not isinstance(piece, Setting):
        return piece
    if piece.option == "effort" and piece.value:
        return link(href(with_setting(address, piece)), "more effort")
    option = declared().options[piece.option.replace("_", "-")]
    if piece.value is None:
        return f"“{option.label}”"
    return f"“{option.choices[piece.value]}”" if option.choices else f"“{option.label} {piece.value}”"


def _unknown(error: UnknownHostError, address: Address, heading: str) -> Node:
    verb = "is" if len(error.hosts) == 1 else "are"
    offers = [_offer(offer, address) for offer in error.offers]
    if heading != "h1" and others_of(address):
        # A rival is mended in its field, not by leaving for its page.
        offered = paragraph(f"Did you mean {listed(error.suggestions, 'or')}?") if offers else None
    else:
        offered = chips("Did you mean", offers)
    if error.may_exist:
        meaning = "This site is cut from a larger graph, which may well have it."
    elif any(offer.host in error.hosts for offer in error.offers):
        meaning = "That name alone is not a host here, but there are hosts under it."
    else:
        meaning = "No link to or from it is recorded here. The web may well have some."
    is_new_site = heading == "h1" and not error.may_exist and "." in error.hosts[0]
    gap = link(href(address, ("level", "release"), host=error.hosts[0], view="gap"), "Find who links to its rivals")
    return notice(
        "missing",
        (heading, {}, f"{listed([both_forms(host) for host in error.hosts])} {verb} not in {error.graph}"),
        paragraph(meaning),
        offered,
        paragraph(gap) if is_new_site else None,
    )


def _offer(offer: Offer, address: Address) -> Node:
    name = both_forms(offer.host)
    if offer.setting is None:
        return link(href(address, ("release",), q=offer.host), name)
    if offer.setting.option == "subdomains":
        name += " with its subdomains"
    elif offer.setting.value == "domain":
        name = f"Whole domain {name}"
    return link(href(with_setting({"release": address.get("release", "")}, offer.setting), host=offer.host), name)


def removed_releases(names: list[str], shown: str) -> Node:
    """For a link that was given out before `--keep` removed its release."""
    absent = listed([quoted(name) for name in names], "or")
    return notice("partial", paragraph(f"This site has no release {absent} now. You are looking at release {shown}."))
