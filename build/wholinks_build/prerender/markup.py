"""Writes the page's element trees as HTML."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from html import escape
from itertools import chain

from wholinks.page.tree import Node

# The view layer hands out the same node for each of these on every page.
_REUSED = frozenset({"tr", "thead", "label"})
_LINK = re.compile(r'href="(\?[^"]*)"')
_SLOT = re.compile(r"\{(\d)\}")
_needs_escape = re.compile("[&<>\"']").search


def hash_source(content: bytes) -> str:
    """How a content security policy names an inline script or style."""
    return f"'sha256-{b64encode(sha256(content).digest()).decode()}'"


class Markup:
    def __init__(self, pages: Mapping[str, str]) -> None:
        """`pages` gives the pre-rendered file that a link leads to until Python is up."""
        self._links = {escape(link): f'href="{file}" data-live="{escape(link)}"' for link, file in pages.items()}
        # The node is kept so that its id stays its own.
        self._written: dict[int, tuple[str, Node]] = {}

    def write(self, content: Sequence[Node | str]) -> str:
        # Quotes in text are escaped, so only real attributes match.
        parts = _LINK.split("".join(map(self._text, content)))
        parts[1::2] = [self._links.get(link) or f'href="{link}"' for link in parts[1::2]]
        return "".join(parts)

    def _text(self, node: Node | str) -> str:
        if isinstance(node, str):
            return escape(node) if _needs_escape(node) else node
        tag = opening = node[0]
        if tag == "each":
            return self._rows(node[2], node[3])
        if tag in _REUSED and (known := self._written.get(id(node))):
            return known[0]
        for name, value in node[1].items():
            opening += f' {name}="{escape(value) if _needs_escape(value) else value}"'
        text = f"<{opening}>" if tag == "input" else f"<{opening}>{''.join(map(self._text, node[2:]))}</{tag}>"
        if tag in _REUSED:
            self._written[id(node)] = (text, node)
        return text

    def _rows(self, pattern: Node, rows: Sequence[Sequence[str]]) -> str:
        """Filled a column at a time, which keeps the loop over the rows out of the interpreter."""
        if _needs_escape("".join(chain.from_iterable(rows))):
            rows = [[escape(value) for value in row] for row in rows]
        pieces = _SLOT.split(self._text(pattern))
        parts, columns = pieces * len(rows), list(zip(*rows, strict=True))
        for slot in range(1, len(pieces) if rows else 0, 2):
            parts[slot :: len(pieces)] = columns[int(pieces[slot])]
        return "".join(parts)
