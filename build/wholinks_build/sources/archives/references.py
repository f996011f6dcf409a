"""Finds what a page refers to, in its HTML or in a WAT record's summary of it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from html import unescape
from typing import Any

import webencodings
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from wholinks_build.sources.archives.elements import (
    REDIRECT,
    Description,
    describe_in_wat,
    describe_node,
    is_empty_copy,
)
from wholinks_build.sources.limits import MIB

# Besides `href` and `src`, which count on every element.
_OWN_ATTRIBUTE = {"form": "action", "object": "data"}
_SPECIAL = frozenset({"base", "meta", *_OWN_ATTRIBUTE})
_OTHER_REFERENCES = "[src], base[href], form[action], object[data], meta[http-equiv]"
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
# A tree takes many times its text in memory, and time by the square of its depth.
_PIECE, _PIECE_IF_DEEP = 2 * MIB, 32 << 10
_LARGEST_UNCHECKED, _MOST_UNCLOSED = 256 << 10, 20_000
# Without its semicolon, `&copy` is as a rule the start of a parameter.
_ENTITY = re.compile(r"&#[xX]?[0-9a-fA-F]{1,8};?|&[a-zA-Z0-9]{2,32};")
_REDIRECTS = range(300, 400)


class _Elements:
    """Those of one piece of HTML that refer to something."""

    def __init__(self, piece: bytes, detects_encoding: bool) -> None:
        tree = LexborHTMLParser(piece, encoding=detects_encoding, options=LexborDocumentOptions.WO_EVENTS)
        self.base: str | None = None
        self._nodes = tree.css("[href]")
        self.urls = [node.attrs["href"] or "" for node in self._nodes]
        self._hrefs = len(self._nodes)
        for node in tree.css(_OTHER_REFERENCES):
            if (tag := node.tag) not in _SPECIAL:
                self.urls.append(node.attrs["src"] or "")
            elif tag == "base" and "href" in node.attrs:
                self._take_out_base(node)
                continue
            elif tag != "meta":
                self.urls.append(node.attrs.get(_OWN_ATTRIBUTE.get(tag or "", "src")) or "")
            elif urls := _meta_target(node.attrs.get("http-equiv"), node.attrs.get("content")):
                self.urls += urls
            else:
                continue
            self._nodes.append(node)

    def _take_out_base(self, base: LexborNode) -> None:
        at = next((at for at in range(self._hrefs) if self._nodes[at].mem_id == base.mem_id), None)
        if at is not None:
            url = self.urls.pop(at)
            del self._nodes[at]
            self._hrefs -= 1
            self.base = url if self.base is None else self.base

    def describe(self, chosen: list[int]) -> list[Description]:
        nodes, urls = self._nodes, self.urls
        described: dict[int, Description] = {}
        for at in chosen:
            if at - 1 in described and urls[at] == urls[at - 1] and is_empty_copy(nodes[at], nodes[at - 1]):
                described[at] = described[at - 1]
            else:
                described[at] = describe_node(nodes[at], self._attribute(at))
        return list(described.values())

    def _attribute(self, at: int) -> str:
        if at < self._hrefs:
            return "href"
        tag = self._nodes[at].tag or ""
        return "content" if tag == "meta" else _OWN_ATTRIBUTE.get(tag, "src")


_Describer = Callable[[list[int]], list[Description]]


@dataclass
class References:
    urls: list[str] = field(default_factory=list)
    base: str | None = None
    redirects: list[str] = field(default_factory=list)
    """From HTTP headers, so `base` does not apply to them."""
    _runs: list[tuple[range, _Describer]] = field(default_factory=list)
    """Stretches of `urls`, each with what describes its own by their places in it."""

    def describe(self, chosen: list[int]) -> list[Description]:
        """Those of `urls` at these ascending places. Most stay within their host, and are never asked for."""
        descriptions = []
        for run, describe in self._runs:
            if own := chosen[bisect_left(chosen, run.start) : bisect_left(chosen, run.stop)]:
                descriptions += describe([at - run.start for at in own])
        return descriptions

    def add_headers(self, status: int, location: str | None, refresh: str | None) -> None:
        if status in _REDIRECTS and location:
            self.redirects.append(location)
        if refresh:
            self.redirects += _refresh_target(refresh)

    def add_html(self, html: bytes, charset: str | None) -> None:
        encoding = webencodings.lookup(charset or "")
        if encoding and encoding.name != "utf-8":
            html = webencodings.decode(html, encoding)[0].encode()
        for piece in _pieces(html):
            elements = _Elements(piece, encoding is None)
            self.base = elements.base if self.base is None else self.base
            # The trees of a huge page are not all kept.
            is_whole = len(piece) == len(html)
            self._add(elements.urls, elements.describe if is_whole else partial(_parse_again, piece, encoding is None))

    def add_wat(self, response: dict[str, Any]) -> None:
        headers = {name.lower(): _first(value) for name, value in response.get("Headers", {}).items()}
        status = str(response.get("Response-Message", {}).get("Status"))
        self.add_headers(int(status) if status.isdecimal() else 0, headers.get("location"), headers.get("refresh"))
        html = response.get("HTML-Metadata", {})
        head = html.get("Head", {})
        self.base = _unescaped(head.get("Base")) or None
        links, urls = [], []
        for link in (*html.get("Links", ()), *head.get("Link", ()), *head.get("Scripts", ())):
            tag, _, attribute = link.get("path", "").lower().partition("@/")
            if attribute in ("href", "src", _OWN_ATTRIBUTE.get(tag)):
                links.append(link)
                urls.append(_unescaped(link.get("url") or link.get("href")))
        self._add(urls, lambda chosen: [_describe_wat_link(links[at]) for at in chosen])
        for meta in head.get("Metas", ()):
            urls = _meta_target(meta.get("http-equiv"), _unescaped(meta.get("content")))
            self._add(urls, lambda _: [REDIRECT])

    def _add(self, urls: list[str], describe: _Describer) -> None:
        self._runs.append((range(len(self.urls), len(self.urls) + len(urls)), describe))
        self.urls += urls


def _parse_again(piece: bytes, detects_encoding: bool, chosen: list[int]) -> list[Description]:
    return _Elements(piece, detects_encoding).describe(chosen)


def _describe_wat_link(link: dict[str, Any]) -> Description:
    tag, _, attribute = link["path"].lower().partition("@/")
    text, alt, rel = (unescape(str(link.get(key) or "")) for key in ("text", "alt", "rel"))
    return describe_in_wat(tag, attribute, text, alt, rel)


def _meta_target(name: str | None, content: str | None) -> list[str]:
    return _refresh_target(content) if name and content and name.lower() == "refresh" else []


def _unescaped(attribute: str | None) -> str:
    """WAT files hold an attribute as the page spelled it."""
    return _ENTITY.sub(lambda found: unescape(found[0]), attribute or "")


def _first(value: Any) -> str:
    """WAT files hold a repeated header as a list."""
    return str(value[0] if isinstance(value, list) and value else value)


def _refresh_target(content: str) -> list[str]:
    return [found[1]] if (found := _REFRESH.match(content)) else []


def _pieces(html: bytes) -> Iterator[bytes]:
    """The page whole, unless it is huge or has a great many open elements. Pieces are cut before a tag."""
    deep = len(html) > _LARGEST_UNCHECKED and html.count(b"<") - 2 * html.count(b"</") > _MOST_UNCLOSED
    size = _PIECE_IF_DEEP if deep else _PIECE
    start = 0
    while (end := html.find(b"<", start + size)) >= 0:
        yield html[start:end]
        start = end
    yield html[start:]
