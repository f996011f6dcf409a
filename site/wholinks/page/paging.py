"""The controls around a list: its pages, their size, and its downloads."""

from functools import lru_cache

from wholinks.engine.answer import Answer
from wholinks.page.address import MOST_ROWS, ROWS, Address, href
from wholinks.page.tree import Node, chips, el, link

SKIP_LINK: Node = ("a", {"class": "skip", "href": "#list"}, "Skip to paging and downloads")
_FORMATS = ("csv", "tsv", "json")
_NAMES = {"graphml": "GraphML"}
_SIZES = (ROWS, 200, MOST_ROWS)


def above(answer: Answer, address: Address) -> Node:
    # A cap on a page alone does not hold for a download.
    is_partial = any(note.kind in ("cut", "capped", "lacking") for note in answer.remarks)
    buttons = downloads("Download this partial list" if is_partial else "Download all", _FORMATS)
    return ("div", {"class": "controls", "id": "list", "tabindex": "-1"}, _pages(answer, address, True), buttons)


def below(answer: Answer, address: Address) -> Node | None:
    size = answer.question.limit
    if size is None or not (answer.more or answer.offset or len(answer) > ROWS):
        return None
    sizes = [
        link(href(address, limit="" if each == ROWS else str(each), offset=""), f"{each:,}", current=each == size)
        for each in _SIZES
    ]
    return el("div", {"class": "controls"}, _pages(answer, address, False), chips("Rows a page", sizes))


def _pages(answer: Answer, address: Address, is_above: bool) -> Node:
    def turn(relation: str, label: str, offset: int) -> Node:
        attributes = {"class": "button plain", "href": href(address, offset=str(offset or ""))}
        return ("a", attributes | {"rel": relation} if is_above else attributes, label)

    step, first, last = answer.question.limit or ROWS, answer.offset, answer.reached
    of = "" if answer.total is None else f" of {answer.total:,}"
    return el(
        "nav",
        {"aria-label": "Pages" if is_above else "Pages, after the list"},
        turn("prev", "Previous", max(0, first - step)) if first else None,
        ("span", {"class": "quiet"}, f"{first + 1:,} to {last:,}{of}"),
        turn("next", "Next", last) if answer.more else None,
    )


@lru_cache(4)
def downloads(label: str, formats: tuple[str, ...]) -> Node:
    buttons = [
        ("button", {"class": "plain", "data-export": style}, _NAMES.get(style, style.upper())) for style in formats
    ]
    return el("div", {}, ("span", {"class": "quiet"}, label), *buttons)
