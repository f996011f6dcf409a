"""An answer's rows as a table, with its notes, its paging and its downloads."""

import re
from functools import lru_cache
from typing import Any

from wholinks.names import unicode_form
from wholinks.page.address import ROWS, Address, href
from wholinks.page.tree import Child, Node, aside, el, link, link_away, listed, notice, paragraph
from wholinks.questions.answer import Answer
from wholinks.stored.reader import Record

_HEADINGS = {
    "links_to": "Links to",
    "hops": "Hops",
    "score": "Likeness",
    "shared": "Linkers in common",
    "change": "Change",
}
# These read better under the name than in a column.
_UNDER_THE_NAME = ("links_to", "shared")
_TO_GO_FURTHER = re.compile(r" To go further, ask with --effort ([0-9]+)\.$")
_OPTION = re.compile(r"(?<![\w'-])--(?=[a-z])")
_PLAIN: dict[str, str] = {}
_DOWNLOADS = el(
    "div",
    {},
    ("span", {"class": "quiet"}, "Download all"),
    *[("button", {"class": "plain", "data-export": style}, style.upper()) for style in ("csv", "tsv", "json")],
)


def in_page_words(message: str) -> str:
    """The reader names options as the command line does. The page's parameters have those names without the dashes."""
    return _OPTION.sub("", message).replace("`", "")


def both_forms(host: str) -> str:
    shown = unicode_form(host)
    return host if shown == host else f"{shown} ({host})"


def visit(host: str, text: str) -> Node:
    return link_away(f"http://{host}/" if host[-1] == "]" else f"https://{host}/", text, f"Visit {host}")


def table(answer: Answer, address: Address) -> Node:
    level = "domain" if answer.level == "domain" else ""
    rest = href(address, ("release",), level=level).replace("?", "&").rstrip("&")
    extra = answer.columns[4:]
    rows = [_row(record, extra, rest) for record in answer.records]
    head = _head(answer.level, extra)
    return ("table", {"class": "extra"} if len(head[2]) > 7 else _PLAIN, head, ("tbody", _PLAIN, *rows))


@lru_cache(16)
def _head(level: str, extra: tuple[str, ...]) -> Node:
    names = [level.title(), *(_HEADINGS[name] for name in extra if name not in _UNDER_THE_NAME)]
    cells = [("th", _PLAIN, name) for name in (*names, "Rank", "Links in", "Links out")]
    return ("thead", _PLAIN, ("tr", _PLAIN, *cells, ("th", _PLAIN, ("span", {"class": "unseen"}, "Visit"))))


# The best hosts are in most lists, so the builder makes and writes each of their rows once.
@lru_cache(4096)
def _row(record: Record, extra: tuple[str, ...], rest: str) -> Node:
    host, rank, in_degree, out_degree = record[:4]
    shown = unicode_form(host)
    name: Node = ("td", _PLAIN, ("a", {"href": f"?host={host}{rest}"}, shown))
    if shown != host:
        name += (("small", _PLAIN, host),)
    cells = []
    for column, value in zip(extra, record[4:], strict=True):
        if column in _UNDER_THE_NAME:
            name += (("small", _PLAIN, _detail(column, value)),)
        else:
            cells.append(("td", _PLAIN, _detail(column, value)))
    if rank is None:
        name += (("small", _PLAIN, "not in this graph"),)
    numbers = ("-", "-", "-") if rank is None else (f"{rank:,}", f"{in_degree:,}", f"{out_degree:,}")
    cells += [("td", _PLAIN, number) for number in numbers]
    return ("tr", {"data-host": host}, name, *cells, ("td", _PLAIN, visit(host, "↗")))


def _detail(column: str, value: Any) -> str:
    if column == "links_to":
        return f"links to {listed(value)}"
    if column == "shared":
        return f"{value:,} in common"
    return f"{value:.0%}" if column == "score" else str(value)


def notes(answer: Answer, address: Address) -> list[Child]:
    shown: list[Child] = []
    for note in answer.notes:
        if further := _TO_GO_FURTHER.search(note):
            more = link(href(address, effort=further[1]), "Look further")
            shown.append(el("p", {"class": "notice partial"}, note[: further.start()], " ", more))
        else:
            shown.append(aside(in_page_words(note)))
    return shown


def rows(answer: Answer, address: Address, if_none: str, why_none: str = "") -> list[Child]:
    if answer.records:
        return [table(answer, address), _paging_and_downloads(answer, address)]
    if answer.offset and answer.total != 0:
        start = link(href(address, offset=""), "Go to its start")
        return [notice("empty", ("h2", {}, "The list ends before this page"), paragraph(start))]
    return [notice("empty", ("h2", {}, if_none), paragraph(why_none) if why_none else None)]


def _paging_and_downloads(answer: Answer, address: Address) -> Node:
    step, first, last = int(address.get("limit", ROWS)), answer.offset, answer.offset + len(answer)
    of = "" if answer.total is None else f" of {answer.total:,}"
    pages = el(
        "nav",
        {"aria-label": "Pages"},
        _turn(address, "prev", "Previous", max(0, first - step)) if first else None,
        ("span", {"class": "quiet"}, f"{first + 1:,} to {last:,}{of}"),
        _turn(address, "next", "Next", last) if answer.more else None,
    )
    return ("div", {"class": "below"}, pages, _DOWNLOADS)


def _turn(address: Address, relation: str, label: str, offset: int) -> Node:
    target = href(address, offset=str(offset or ""))
    return ("a", {"class": "button plain", "rel": relation, "href": target}, label)
