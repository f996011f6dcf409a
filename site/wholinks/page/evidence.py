"""Backlinks, anchors and linked pages as tables, and a row of a list that is opened to its pages."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from wholinks.engine.answer import Answer
from wholinks.engine.asking import ask
from wholinks.fetch.query import Query
from wholinks.graph.releases import OpenRelease
from wholinks.graph.rows import Row
from wholinks.names import unicode_form
from wholinks.page.address import OPEN, PAGE, SUBJECT, Address, href
from wholinks.page.tree import Child, Node, aside, el, link, link_away, paragraph
from wholinks.questions.backlinks import BACKLINKS, BACKLINKS_OUT

_OPENED_ROWS = 10
_LONGEST_SHOWN = 120
_WEB = re.compile("https?://")
_DEEP_URL = re.compile(r"\s*(?:https?://)?(?:[^/?#\s]*@)?([^/?#\s]+(?:/[^#\s]|/?\?)[^#\s]*)(?:#\S*)?\s*", re.I)


def table(answer: Answer, address: Address, replay_url: str) -> Node:
    if answer.question.kind is BACKLINKS:
        return _backlinks(answer, address, replay_url)
    first, *numbers = answer.columns
    rows = [
        el(
            "tr",
            {},
            el("td", {}, _anchor(row.anchor) if first.name == "anchor" else _url(row.url)),
            el("td", {}, f"{row.hosts:,}"),
            el("td", {}, f"{row.count:,}" if first.name == "anchor" else _to_the_page(row, address)),
        )
        for row in answer
    ]
    head = el("tr", {}, *[el("th", {}, column.heading) for column in (first, *numbers)])
    return el("table", {"class": "evidence"}, ("thead", {}, head), ("tbody", {}, *rows))


def _to_the_page(row: Row, address: Address) -> Node:
    target = href(address, view="backlinks", to=row.url, offset="")
    return ("a", {"href": target, "aria-label": f"{row.count:,}: show the backlinks"}, f"{row.count:,}")


def _backlinks(answer: Answer, address: Address, replay_url: str) -> Node:
    items = []
    for row in answer:
        linker = link(href(address, ("level", "release"), host=row.host), unicode_form(row.host))
        items.append(el("li", {}, el("b", {}, linker), *_backlink(row, replay_url)))
    return el("ol", {"class": "backlinks"}, *items)


def _backlink(row: Row, replay_url: str) -> Iterator[Child]:
    page, live = _url(row.source_url) if row.source_url else aside("The page is not known."), None
    stamp = (row.last_seen or row.first_seen or "").replace("-", "")
    if replay_url and stamp and _WEB.match(row.source_url or ""):
        capture = replay_url.replace("{timestamp}", stamp).replace("{url}", row.source_url)
        page, live = link_away(capture, _shortened(row.source_url)), link_away(row.source_url, "The page today")
    yield el("div", {}, page)
    anchor = _anchor(row.anchor) if row.anchor or (row.anchor is not None and row.kind == "link") else None
    target = el("span", {"class": "quiet"}, " → ", _url(row.target_url)) if row.target_url else None
    yield el("div", {}, anchor, target)
    facts = [seen(row.first_seen, row.last_seen), row.kind != "link" and row.kind, row.rel and f"rel={row.rel}"]
    yield el("small", {}, " · ".join(filter(None, facts)), live and " · ", live)


def seen(first: str | None, last: str | None) -> str:
    if first and last:
        return first if first == last else f"{first} to {last}"
    if first:
        return f"first seen {first}"
    return f"last seen {last}" if last else ""


def _anchor(text: str) -> Node:
    return el("q", {}, ("bdi", {}, text)) if text else el("span", {"class": "quiet"}, "(no text)")


def _url(url: str) -> Node:
    """Only what a browser would fetch becomes a link."""
    return link_away(url, _shortened(url)) if _WEB.match(url) else el("span", {}, _shortened(url))


def _shortened(url: str) -> str:
    shown = unquote(url.removeprefix("https://"))
    # Marks that turn text around could make a URL read as another.
    shown = shown if shown.isprintable() and "\ufffd" not in shown else ascii(url)[1:-1]
    return shown if len(shown) <= _LONGEST_SHOWN else shown[: _LONGEST_SHOWN - 1] + "…"


def opened_row(release: OpenRelease, address: Address, answer: Answer) -> Query[list[Child]]:
    """The first backlinks of the row that the address opens, if it is on this page."""
    neighbour, question, subject = address.get(OPEN), answer.question, answer.hosts[0]
    if "listed" not in answer.rows.columns or neighbour not in answer.rows.hosts:
        return []
    is_in = question.kind.directions == ("in",)
    scope = {"level": answer.level, "subdomains": question.subdomains, "effort": question.effort}
    wanted = {name: question.own[name] for name in ("follow", "kind")}
    kind = BACKLINKS if is_in else BACKLINKS_OUT
    found = yield from ask(release, kind.ask([subject], limit=_OPENED_ROWS, **{"from": neighbour}, **scope, **wanted))
    replay_url = release.site.manifest.get("replay_url", "")
    ends = {"from": neighbour} if is_in else {"host": neighbour, "subdomains": "", "from": subject}
    if not is_in and answer.joined:
        ends |= {"from": "", "only": subject}
    rest = link(href(address, (*SUBJECT, "follow", "kind"), view="backlinks", **ends), "All these backlinks")
    return [
        el("ol", {"class": "backlinks"}, *[el("li", {}, *_backlink(row, replay_url)) for row in found]),
        *[aside(note.text) for note in found.remarks],
        paragraph(rest) if found.more else None,
    ]


def deep_url(typed: str) -> str:
    """What someone pasted, without its scheme, if it names a page and not just a site."""
    found = _DEEP_URL.fullmatch(typed)
    return found[1] if found else ""


def offer_of_the_page(release: OpenRelease, address: Address, answer: Answer) -> Node | None:
    if PAGE not in address or not BACKLINKS.can_answer(release, answer.level, ""):
        return None
    target = href(address, SUBJECT, view="backlinks", to=address[PAGE])
    offer = link(target, f"See the links to {_shortened(address[PAGE])}")
    return el("div", {"class": "notice"}, paragraph("This is about the whole site. ", offer))
