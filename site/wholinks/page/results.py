"""An answer's rows as a table, with its notes, its paging and its downloads."""

import re
from functools import lru_cache
from typing import Any

from wholinks.engine.answer import Answer
from wholinks.names import unicode_form
from wholinks.page.address import ROWS, Address, href
from wholinks.page.tree import Child, Node, aside, each, el, link, link_away, listed, notice, paragraph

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
    return link_away(f"https://{host}/", text, f"Visit {host}")


def table(answer: Answer, address: Address) -> Node:
    level = "domain" if answer.level == "domain" else ""
    rest = href(address, ("release",), level=level).replace("?", "&").rstrip("&")
    extra = answer.columns[4:]
    head, row = _shape(answer.level, extra, rest)
    values = [
        (host, host, "", f"{rank:,}", f"{in_degree:,}", f"{out_degree:,}")
        if rank and not extra and "xn--" not in host
        else _values(extra, host, rank, in_degree, out_degree, *details)
        for host, rank, in_degree, out_degree, *details in answer.records
    ]
    has_column = any(name not in _UNDER_THE_NAME for name in extra)
    return ("table", {"class": "extra"} if has_column else {}, head, ("tbody", {}, each(row, values)))


@lru_cache(16)
def _shape(level: str, extra: tuple[str, ...], rest: str) -> tuple[Node, Node]:
    """The head, and the pattern of a row. Its values are the host, its shown name, a remark, then the cells."""
    names = [*(_HEADINGS[name] for name in extra if name not in _UNDER_THE_NAME), "Rank", "Links in", "Links out"]
    labels: list[Child] = [level.title(), *names, el("span", {"class": "unseen"}, "Visit")]
    headings = [el("th", {}, label) for label in labels]
    name = el("td", {}, link(f"?host={{0}}{rest}", "{1}"), el("small", {}, "{2}"))
    cells = [el("td", {}, f"{{{place}}}") for place in range(3, 3 + len(names))]
    row = el("tr", {"data-host": "{0}"}, name, *cells, el("td", {}, visit("{0}", "↗")))
    return el("thead", {}, el("tr", {}, *headings)), row


def _values(extra: tuple[str, ...], host: str, rank: int | None, *rest: Any) -> tuple[str, ...]:
    shown = unicode_form(host)
    details = {column: _detail(column, value) for column, value in zip(extra, rest[2:], strict=True)}
    remarks = [host * (shown != host), "not in this graph" * (rank is None)]
    remarks += [details.pop(column, "") for column in _UNDER_THE_NAME]
    numbers = ["-" if number is None else f"{number:,}" for number in (rank, *rest[:2])]
    return (host, shown, " · ".join(filter(None, remarks)), *details.values(), *numbers)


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
