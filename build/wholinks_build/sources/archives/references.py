"""Finds what a page refers to, in its HTML or in a WAT record's summary of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from typing import Any

import webencodings
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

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


@dataclass
class References:
    urls: list[str] = field(default_factory=list)
    base: str | None = None
    redirects: list[str] = field(default_factory=list)
    """From HTTP headers, so `base` does not apply to them."""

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
            tree = LexborHTMLParser(piece, encoding=encoding is None, options=LexborDocumentOptions.WO_EVENTS)
            urls = [node.attrs["href"] or "" for node in tree.css("[href]")]
            for node in tree.css(_OTHER_REFERENCES):
                if (tag := node.tag) not in _SPECIAL:
                    urls.append(node.attrs["src"] or "")
                elif tag == "base" and "href" in node.attrs:
                    urls.remove(base := node.attrs["href"] or "")
                    if self.base is None:
                        self.base = base
                elif tag == "meta":
                    self._add_meta(node.attrs.get("http-equiv"), node.attrs.get("content"))
                else:
                    urls.append(node.attrs.get(_OWN_ATTRIBUTE.get(tag or "", "src")) or "")
            self.urls += urls

    def add_wat(self, response: dict[str, Any]) -> None:
        headers = {name.lower(): _first(value) for name, value in response.get("Headers", {}).items()}
        status = str(response.get("Response-Message", {}).get("Status"))
        self.add_headers(int(status) if status.isdecimal() else 0, headers.get("location"), headers.get("refresh"))
        html = response.get("HTML-Metadata", {})
        head = html.get("Head", {})
        self.base = _unescaped(head.get("Base")) or None
        for link in (*html.get("Links", ()), *head.get("Link", ()), *head.get("Scripts", ())):
            tag, _, attribute = link.get("path", "").lower().partition("@/")
            if attribute in ("href", "src", _OWN_ATTRIBUTE.get(tag)):
                self.urls.append(_unescaped(link.get("url") or link.get("href")))
        for meta in head.get("Metas", ()):
            self._add_meta(meta.get("http-equiv"), _unescaped(meta.get("content")))

    def _add_meta(self, name: str | None, content: str | None) -> None:
        if name and content and name.lower() == "refresh":
            self.urls += _refresh_target(content)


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
