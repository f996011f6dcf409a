"""Element trees, and the few shapes that every view uses. The page draws a tree; the builder writes it as HTML."""

from collections.abc import Sequence
from typing import Any, NamedTuple

# A tag, its attributes, then its children, each a node or a text.
Node = tuple[Any, ...]
Child = Node | str | None


def el(tag: str, attributes: dict[str, str], *children: Child) -> Node:
    """Children that are None or empty are left out."""
    return (tag, attributes, *filter(None, children))


def each(pattern: Node, values: Sequence[Sequence[str]]) -> Node:
    """The pattern once for each of `values`, which fill its `{0}`, `{1}`, ... It is far cheaper than a tree a row."""
    return ("each", {}, pattern, values)


def paragraph(*children: Child) -> Node:
    return el("p", {}, *children)


def aside(*children: Child) -> Node:
    return el("p", {"class": "quiet"}, *children)


def link(address: str, *children: Child, current: bool = False) -> Node:
    return ("a", {"href": address, "aria-current": "page"} if current else {"href": address}, *children)


def link_away(url: str, text: str, label: str = "") -> Node:
    attributes = {"href": url, "rel": "nofollow noopener noreferrer"}
    return ("a", attributes | {"aria-label": label} if label else attributes, text)


def notice(kind: str, heading: Node, *children: Child) -> Node:
    return el("div", {"class": f"notice {kind}"}, heading, *children)


def chips(label: str, links: Sequence[Node], style: str = "chips") -> Node | None:
    return el("p", {"class": style}, label and ("span", {}, label), *links) if links else None


def card(heading: str, *children: Child) -> Node:
    return el("section", {"class": "card"}, ("h2", {}, heading), *children)


def figures(*entries: tuple[str, str]) -> Node:
    pairs: list[Node] = [("div", {}, ("dt", {}, name), ("dd", {}, value)) for name, value in entries]
    return ("dl", {"class": "figures"}, *pairs)


class Bar(NamedTuple):
    name: str
    size: int
    exact: bool = True
    """Otherwise it is at least that large."""
    target: str = ""
    """The list of what it counts."""


def bar_chart(heading: str, bars: Sequence[Bar], note: str = "", full: int = 1) -> Node:
    """A full bar stands for `full`, or for the largest if that is more."""
    longest = max([1, full, *(bar.size for bar in bars)])
    rows: list[Node] = []
    for name, size, exact, target in bars:
        width = max(100 * size / longest, 1) if size else 0
        drawn = ("svg", {"aria-hidden": "true"}, ("rect", {"width": f"{width:.1f}%", "height": "100%"}))
        figure = f"{size:,}"
        if not exact:
            figure = f"at least {figure}" if size else "unknown"
        cells: list[Node] = [("span", {}, name), drawn, ("span", {}, figure)]
        rows.append(link(target, *cells) if target and size else ("div", {}, *cells))
    return card(heading, el("div", {"class": "bars"}, *rows), aside(note) if note else None)
