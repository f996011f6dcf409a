"""What kind of reference an element of a page is, and what its anchor and its `rel` are."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from wholinks.backlinks import LinkKind

# A `link` element with one of these leads to another document. Any other is for the browser's own use.
_DOCUMENT_RELS = re.compile(
    r"(?<!\S)(?:alternate|amphtml|author|bookmark|canonical|contents|copyright|first|help|home|index|last|license|me|"
    r"next|prev|previous|privacy-policy|publisher|related|shortlink|start|terms-of-service|up)(?!\S)"
)
_RESOURCE_RELS = re.compile("stylesheet|icon")
# In SVG these load what their `href` names.
_LOADING = frozenset({"image", "use", "script", "feimage"})
_WITH_ALT = frozenset({"img", "area"})
_MAY_BE_CODE = re.compile("[{(=;]")


class Description(NamedTuple):
    """The texts are as the page has them."""

    kind: LinkKind
    anchor: str = ""
    rel: str = ""


REDIRECT = Description("redirect")


def kind_of(tag: str, attribute: str, rel: str) -> LinkKind:
    if attribute != "href":
        return "link" if attribute == "action" else "resource"
    if tag == "link":
        rel = rel.lower()
        return "link" if _DOCUMENT_RELS.search(rel) and not _RESOURCE_RELS.search(rel) else "resource"
    return "resource" if tag.lower() in _LOADING else "link"


def describe_node(node: LexborNode, attribute: str) -> Description:
    tag, attributes = node.tag or "", node.attributes
    if attribute == "content":
        return REDIRECT
    rel = attributes.get("rel") or ""
    if tag == "a" and attribute == "href":
        return Description("link", _anchor(node), rel)
    return Description(kind_of(tag, attribute, rel), (tag in _WITH_ALT and attributes.get("alt")) or "", rel)


def is_empty_copy(node: LexborNode, before: LexborNode) -> bool:
    """The parser opens a link that was never closed again in the blocks after it, though the page has it once."""
    return node.tag == before.tag == "a" and node.attributes == before.attributes and not _anchor(node)


def describe_in_wat(tag: str, attribute: str, text: str, alt: str, rel: str) -> Description:
    anchor = text if tag == "a" else alt if tag in _WITH_ALT else ""
    return Description(kind_of(tag, attribute, rel), anchor, rel)


def _anchor(link: LexborNode) -> str:
    text = link.text()
    if _MAY_BE_CODE.search(text):
        # An icon in SVG often brings its styles along.
        texts = (node for node in link.traverse(include_text=True) if node.is_text_node)
        text = "".join(node.text() for node in texts if node.parent and node.parent.tag not in ("script", "style"))
    if text.strip():
        return text
    alts = (node.attributes.get("alt") or "" for node in link.traverse() if node.tag == "img")
    return next((alt for alt in alts if alt.strip()), "")
