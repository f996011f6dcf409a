"""Writes the page's element trees as HTML."""

import re
from collections.abc import Mapping
from html import escape

from wholinks.page.tree import Node

_VOID = ("input",)
# The view layer hands out one node for each of these again and again.
_REUSED = frozenset({"tr", "thead", "label"})
_needs_escape = re.compile("[&<>\"']").search


class Markup:
    def __init__(self, pages: Mapping[str, str]) -> None:
        """`pages` gives the pre-rendered file that a link leads to until Python is up."""
        self._pages = pages
        # The node is kept so that its id stays its own.
        self._written: dict[int, tuple[str, Node]] = {}

    def write(self, children: "list[Node | str] | Node") -> str:
        written, parts = self._written, []
        for child in children:
            if isinstance(child, str):
                parts.append(escape(child) if _needs_escape(child) else child)
            elif known := written.get(id(child)):
                parts.append(known[0])
            else:
                parts.append(self._element(child))
        return "".join(parts)

    def _element(self, node: Node) -> str:
        tag, attributes = node[0], node[1]
        opening = tag
        for name, value in attributes.items():
            if name == "href" and value in self._pages:
                opening += f' href="{self._pages[value]}"'
                name = "data-live"
            opening += f' {name}="{escape(value) if _needs_escape(value) else value}"'
        text = f"<{opening}>" if tag in _VOID else f"<{opening}>{self.write(node[2:])}</{tag}>"
        if tag in _REUSED:
            self._written[id(node)] = (text, node)
        return text
